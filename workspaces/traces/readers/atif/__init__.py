"""Harbor's ATIF trajectories, with their continuations and sub-agents."""

from workspaces.traces.readers.atif.files import FORMAT, find
from workspaces.traces.readers.atif.reader import read
from workspaces.traces.sources import TraceReader

READER = TraceReader(FORMAT, "ATIF", find, read)
