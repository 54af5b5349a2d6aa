"""Inspect's `.eval` logs: a zip with one run for each sample and epoch."""

from workspaces.traces.readers.inspect_eval.archive import FORMAT, find
from workspaces.traces.readers.inspect_eval.reader import read
from workspaces.traces.sources import TraceReader

READER = TraceReader(FORMAT, "Inspect", find, read)
