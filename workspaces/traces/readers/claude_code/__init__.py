"""Claude Code: a saved session with its sub-agents, or the output of `--output-format stream-json`."""

from workspaces.traces.readers.claude_code.files import SESSION, STREAM, find_sessions, find_streams
from workspaces.traces.readers.claude_code.reader import read
from workspaces.traces.sources import TraceReader

SESSION_READER = TraceReader(SESSION, "Claude Code session", find_sessions, read)
STREAM_READER = TraceReader(STREAM, "Claude Code stream", find_streams, read)
