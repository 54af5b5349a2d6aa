"""Gemini CLI: a recorded session, or the output of `--output-format stream-json`."""

from workspaces.traces.readers.gemini import stream
from workspaces.traces.sources import TraceReader

STREAM_READER = TraceReader(stream.FORMAT, "Gemini CLI stream", stream.find_streams, stream.read_stream)
