"""For each trace format, a quick test of a file's first bytes. It may pass other files too."""

import re

MARKERS = {
    format: re.compile(pattern, re.DOTALL)
    for format, pattern in {
        "action-recorder": rb'\A(?:\xef\xbb\xbf)?\s*\[\s*(?:\]|.{0,2000}?"(?:tool|arguments)"\s*:)',
        "atif": rb'"(?:ATIF-v|step_id")',
        "claude-code-session": rb'"(?:sessionId|parentUuid|leafUuid|file-history-snapshot)"',
        "claude-code-stream": rb'"(?:session_id|parent_tool_use_id)"',
        "codex-exec": rb'"(?:thread\.started|item\.started|item\.completed)"',
        "codex-rollout": rb'"(?:session_meta|response_item|event_msg|turn_context)"',
        "inspect-eval": rb"\APK\x03\x04",
        "trackio-events": rb'\A(?:\xef\xbb\xbf)?\s*\{\s*"events"\s*:',
    }.items()
}
