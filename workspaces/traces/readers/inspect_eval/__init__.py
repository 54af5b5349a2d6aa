"""Inspect's `.eval` logs: a zip with one run for each sample and epoch."""

import re

from workspaces.traces.readers.inspect_eval.archive import FORMAT, find
from workspaces.traces.readers.inspect_eval.reader import read
from workspaces.traces.sources import TraceReader

READER = TraceReader(FORMAT, "Inspect", re.compile(rb"\APK\x03\x04"), find, read)
