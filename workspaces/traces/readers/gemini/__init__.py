"""Gemini CLI: a recorded session, or the output of `--output-format stream-json`."""

from workspaces.traces.readers.gemini import session, session_files, stream
from workspaces.traces.sources import TraceReader

# A session that was saved as one document is copied to a file of lines when it is resumed.
SESSION_READER = TraceReader(
    session_files.FORMAT,
    "Gemini CLI session",
    session_files.find_sessions,
    session.read_session,
    is_captured_output=True,
)
STREAM_READER = TraceReader(
    stream.FORMAT,
    "Gemini CLI stream",
    stream.find_streams,
    stream.read_stream,
    is_captured_output=True,
    counts_each_process=True,
)
