"""For each trace format, a quick test of a file's first bytes. It may pass other files too.

These stand apart from the readers, so that an upload without a trace never loads those.
"""

import re

from workspaces.traces.journal import JOURNAL_START

# The start of a file, with any byte order mark and white space.
_START = rb"\A(?:\xef\xbb\xbf)?\s*"

# A file may be of a format if it has one of these words in quotes. One search finds them all.
_WORDS = {
    "atif": "step_id",
    "claude-code-session": "sessionId parentUuid leafUuid file-history-snapshot queue-operation",
    "claude-code-stream": "session_id parent_tool_use_id",
    "codex-exec": "thread.started item.started item.completed",
    "codex-rollout": "session_meta response_item event_msg turn_context",
    "cursor-stream": "session_id",
    "gemini-cli-session": "projectHash",
    "gemini-cli-stream": "session_id tool_id",
    "messages": "role mini_version",
    "swe-agent": "trajectory",
}
# These have words that much code has too, so the file must also start as JSON.
_ONLY_AS_JSON = ("messages", "swe-agent")
# Or if it starts like this.
_STARTS = {
    # An array that is empty, or that soon has the key "tool" or "arguments". Or else a journal.
    "action-recorder": _START + rb'\[\s*(?:\]|.{0,2000}?"(?:tool|arguments)"\s*:)|' + JOURNAL_START,
    # Any zip.
    "inspect-eval": rb"\APK\x03\x04",
    # An object that soon has an object under "eval".
    "inspect-json": _START + rb'\{.{0,200}?"eval"\s*:\s*\{',
    # An object whose first key is "events".
    "trackio-events": _START + rb'\{\s*"events"\s*:',
}

_WORDS_BY_FORMAT = {format: set(words.encode().split()) for format, words in _WORDS.items()}
_ALL_WORDS = sorted({word for words in _WORDS_BY_FORMAT.values() for word in words})
_QUOTED_WORD = re.compile(rb'"(' + b"|".join(map(re.escape, _ALL_WORDS)) + rb')"')
_START_PATTERNS = {format: re.compile(pattern, re.DOTALL) for format, pattern in _STARTS.items()}
_JSON_START = re.compile(_START + rb'(?:\[\s*)?\{\s*"')
_LOG_NAME = re.compile(
    r"(?:\A|[./])(?:jsonl?|ndjson|log|txt|out|err|stdout|output)(?:\.gz|\.zst)?\Z", re.IGNORECASE
)


def formats_marked_in(head: bytes) -> list[str]:
    """Return the formats that a file with these first bytes may be of."""
    words = set(_QUOTED_WORD.findall(head))
    formats = [format for format, pattern in _START_PATTERNS.items() if pattern.match(head)]
    if words:
        formats += [format for format, own in _WORDS_BY_FORMAT.items() if not own.isdisjoint(words)]
        if not starts_as_json(head):
            return [format for format in formats if format not in _ONLY_AS_JSON]
    return formats


def starts_as_json(head: bytes) -> bool:
    """Return whether a file starts with a JSON object, or with an array of them."""
    return bool(_JSON_START.match(head))


def has_name_of_log(path: str) -> bool:
    """Return whether a file is named as a program's output is, and so is neither prose nor code."""
    return bool(_LOG_NAME.search(path))
