"""Trackio logbooks, local (in `.trackio/logbook`) or as a published Space."""

from workspaces.readers.base import Reader
from workspaces.readers.trackio.reader import read
from workspaces.readers.trackio.roots import FORMAT, find_roots

READER = Reader(FORMAT, "a Trackio logbook (logbook.json or pages/index.md)", find_roots, read)
