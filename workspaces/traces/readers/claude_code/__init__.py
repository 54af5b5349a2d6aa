"""Claude Code: a saved session with its sub-agents, or the output of `--output-format stream-json`."""

import re

from workspaces.traces.readers.claude_code.files import SESSION, STREAM, find_sessions, find_streams
from workspaces.traces.readers.claude_code.reader import read
from workspaces.traces.sources import TraceReader

_SESSION_MARKER = re.compile(rb'"(?:sessionId|parentUuid|leafUuid|file-history-snapshot)"')
_STREAM_MARKER = re.compile(rb'"(?:session_id|parent_tool_use_id)"')

SESSION_READER = TraceReader(SESSION, "Claude Code session", _SESSION_MARKER, find_sessions, read)
STREAM_READER = TraceReader(STREAM, "Claude Code stream", _STREAM_MARKER, find_streams, read)
