"""For each trace format, a quick test of a file's first bytes. It may pass other files too.

These stand apart from the readers, so that an upload without a trace never loads those.
"""

import re

# The start of a file, with any byte order mark and white space.
_START = rb"\A(?:\xef\xbb\xbf)?\s*"

_PATTERNS = {
    # An array that is empty, or that soon has the key "tool" or "arguments".
    "action-recorder": _START + rb'\[\s*(?:\]|.{0,2000}?"(?:tool|arguments)"\s*:)',
    "atif": rb'"(?:ATIF-v|step_id")',
    "claude-code-session": rb'"(?:sessionId|parentUuid|leafUuid|file-history-snapshot)"',
    "claude-code-stream": rb'"(?:session_id|parent_tool_use_id)"',
    "codex-exec": rb'"(?:thread\.started|item\.started|item\.completed)"',
    "codex-rollout": rb'"(?:session_meta|response_item|event_msg|turn_context)"',
    "gemini-cli-stream": rb'"(?:init|tool_id)"',
    # Any zip.
    "inspect-eval": rb"\APK\x03\x04",
    # An object whose first key is "events".
    "trackio-events": _START + rb'\{\s*"events"\s*:',
}

MARKERS = {format: re.compile(pattern, re.DOTALL) for format, pattern in _PATTERNS.items()}
