"""Trackio logbooks, local (in `.trackio/logbook`) or as a published Space."""

from functools import partial

from workspaces.readers.base import WorkspaceReader
from workspaces.readers.trackio.reader import read_logbook
from workspaces.readers.trackio.roots import FORMAT, find_roots

__all__ = ["READER"]

READER = WorkspaceReader(
    format=FORMAT,
    looks_for="a Trackio logbook (logbook.json or pages/index.md)",
    find_roots=find_roots,
    read=read_logbook,
    read_whole_pages=partial(read_logbook, whole_pages=True),
)
