"""Tell a file that looks like an agent's trace, so that one which no reader takes is named."""

import re

from workspaces.evidence.model import Finding
from workspaces.traces.markers import has_name_of_log, starts_as_json

ADVICE = "Convert it to ATIF, as Harbor does for many agents, and add that."
MAX_NAMED = 100

# What agents write for a tool call or a session, in the JSON of the formats that are known of.
_AGENT_JSON = re.compile(
    rb"""
    "(?:
        (?:type|kind|event|event_type)"\s*:\s*"(?:
            tool[-_.]?(?:use|call|result)s?(?:[._][a-z]+)? | tool[._]execution[._]\w+ | tool(?:Call|Use)
          | function_call(?:_output)? | step[-_](?:start|finish) | session\.start | agent_start
          | ActionEvent | SystemPromptEvent | AssistantMessage | PLANNER_RESPONSE
          | thread\.started | session_meta | file-history-snapshot
        )"
      | type"\s*:\s*"session",\s*"version"
      | tool_?[cC]alls"\s*:\s*\[\s*\{ | tool_call_id"\s*:\s*" | functionCall"\s*:\s*\{
      | source"\s*:\s*"agent",[^{}]{0,2000}"action" | parentUuid"\s*: | sessionID"\s*:
      | schema_version"\s*:\s*"ATIF- | trajectory_format"\s*:
    )""",
    re.VERBOSE,
)
# A conversation is taken for a trace only under a name that says so, as experiments on models save many.
_CONVERSATION = re.compile(rb'"_?role"\s*:\s*"(?:user|assistant)"')
_TRACE_NAME = re.compile(r"(?<![a-z])(?:traj|trace|transcript|session|rollout)[^/]*\Z", re.IGNORECASE)
# The plain text that Codex and Claude Code print or export, and the name of Aider's history.
_AGENT_TEXT = re.compile(
    rb"OpenAI Codex v[^\n]*\n[^\n]*-{8}\r?\n[^\n]*workdir:|\xe2\x96\x8c +Claude Code v\d"
)
_AGENT_FILE_NAME = re.compile(r"\.aider\.chat\.history\.md\Z")
_OTHER_PACKING = re.compile(r"\.(?:jsonl?|ndjson|traj)\.(?:xz|bz2|lz4|br|7z)\Z")
# What lies here is data or someone else's, whatever it looks like.
_OTHERS_FOLDER = re.compile(
    r"(?:\A|/)(?:data|datasets?|tests?|fixtures|node_modules|site-packages|vendor|third_party|tool-results)/"
)
_JSON_LINE = re.compile(rb'\n\{"')


def is_named_as_trace(path: str) -> bool:
    return bool(_TRACE_NAME.search(path))


def lies_among_data(path: str) -> bool:
    """Return whether a file is in a folder of data, tests or others' code, where chats are no traces."""
    return bool(_OTHERS_FOLDER.search(path))


def looks_like_trace(path: str, head: bytes) -> bool:
    """Return whether a file with these first bytes seems to record what an agent did."""
    head = head.replace(b"\0", b"") if has_name_of_log(path) else head  # UTF-16 without its mark is not read
    if starts_as_json(head) or (has_name_of_log(path) and _JSON_LINE.search(head)):
        is_trace = bool(_AGENT_JSON.search(head) or (is_named_as_trace(path) and _CONVERSATION.search(head)))
        is_trace = is_trace or path.endswith(".traj")
    elif has_name_of_log(path):
        is_trace = bool(_AGENT_TEXT.search(head, 0, 2000))
    else:
        is_inspect_log = path.endswith(".eval") and head.startswith(b"PK")
        is_packed_otherwise = is_named_as_trace(path) and bool(_OTHER_PACKING.search(path))
        is_trace = is_inspect_log or is_packed_otherwise or bool(_AGENT_FILE_NAME.search(path))
    return is_trace and not path.endswith(".ipynb") and not lies_among_data(path)


def unread_trace_findings(paths: list[str]) -> tuple[Finding, ...]:
    """Return a finding for each of the first files that look like traces and are not read."""
    message = f"This file looks like an agent's trace, but Reproof cannot read it. {ADVICE}"
    findings = [Finding("trace-unread", "warning", message, path) for path in paths[:MAX_NAMED]]
    if len(paths) > MAX_NAMED:
        findings.append(
            Finding("trace-unread", "warning", f"And {len(paths) - MAX_NAMED:,} more such files.")
        )
    return tuple(findings)
