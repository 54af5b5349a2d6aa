"""A Codex rollout, with the forks and sub-agents that descend from it."""

import re

from workspaces.traces.readers.codex_rollout.files import FORMAT, find
from workspaces.traces.readers.codex_rollout.reader import read
from workspaces.traces.sources import TraceReader

_MARKER = re.compile(rb'"(?:session_meta|response_item|event_msg|turn_context)"')
READER = TraceReader(FORMAT, "Codex rollout", _MARKER, find, read)
