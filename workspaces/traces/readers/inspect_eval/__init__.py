"""Inspect's logs, with one run for each sample and epoch: a zip called `.eval`, or one JSON document."""

from workspaces.traces.readers.inspect_eval import archive, json_log
from workspaces.traces.readers.inspect_eval.reader import read_sample
from workspaces.traces.sources import TraceReader

READER = TraceReader(archive.FORMAT, "Inspect", archive.find_samples, read_sample)
JSON_READER = TraceReader(json_log.FORMAT, "Inspect", json_log.find_samples, read_sample)
