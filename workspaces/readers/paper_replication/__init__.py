"""Workspaces of the Paper-replication harness, in the standard or the flattened layout."""

from workspaces.readers.base import Reader
from workspaces.readers.paper_replication.layout import FORMAT, find_roots
from workspaces.readers.paper_replication.reader import read

READER = Reader(
    FORMAT, "a Paper-replication workspace (paper_manifest.json or reproduction_matrix.csv)", find_roots, read
)
