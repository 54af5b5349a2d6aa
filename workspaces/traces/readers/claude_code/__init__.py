"""Claude Code: a saved session with its sub-agents, or the output of `--output-format stream-json`.

Cursor's stream has the same lines for messages and turns, so it is read here too.
"""

from functools import partial

from workspaces.traces.readers.claude_code import files
from workspaces.traces.readers.claude_code.reader import read_claude_run
from workspaces.traces.sources import TraceReader

_stream_reader = partial(TraceReader, read=read_claude_run, is_captured_output=True, counts_each_process=True)

SESSION_READER = TraceReader(
    files.SESSION_FORMAT, "Claude Code session", files.find_sessions, read_claude_run
)
STREAM_READER = _stream_reader(files.STREAM_FORMAT, "Claude Code stream", files.find_streams)
CURSOR_READER = _stream_reader(files.CURSOR_FORMAT, "Cursor stream", files.find_cursor_streams)
