"""What the result of a Claude Code tool says about how the call ended."""

import re

from workspaces.traces.endings import CallEnding, outcome_from_exit_code
from workspaces.traces.events import EventOutcome

# `Exit code 2`, at the start of an error.
_CODE_AT_START = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,9})\b")
# `[exit code: 2]` or `[exit_code] 2` at the end, where only space or the end of a JSON wrapper may follow.
_CODE_AT_END = re.compile(r"\[exit[ _]code(?:: *(-?\d{1,9})\]|\] *(-?\d{1,9}))(?:\\n|[\s\"}])*\Z")
# `exit code 2` or `(exit code: 2)`, at the end of a job's summary.
_CODE_IN_SUMMARY = re.compile(r"exit code:? (-?\d{1,9})\)?\s*\Z")
# The start of an error which means that the tool was never run.
_NEVER_RAN = re.compile(
    r"<tool_use_error>|The user doesn't want to|Claude requested permissions|Permission to use "
    r"|Permission for this |This command requires approval|\[Request interrupted by user for tool use"
)
# How much of a text's end is searched for an exit code, and how much of its start for a tag.
_MAX_SEARCHED_END = 60
_MAX_SEARCHED_START = 5000

_OUTCOME_BY_JOB_STATUS: dict[str, EventOutcome] = {
    "completed": "succeeded",
    "failed": "failed",
    "running": "running",
}


def claude_call_ending(text: str, *, is_error: bool, tool: str = "") -> CallEnding:
    """Return how a call ended, given the text of its result.

    Only failures state an exit code. The exception is a command through the Action Recorder's `execute_cmd`,
    which is never flagged as an error and states its code last.
    """
    if is_error:
        if _NEVER_RAN.match(text):
            return CallEnding("refused")
        stated = _CODE_AT_START.match(text)
        return CallEnding("failed", int(stated[1]) if stated else None)
    stated = _CODE_AT_END.search(text[-_MAX_SEARCHED_END:]) if tool.endswith("execute_cmd") else None
    if stated:
        exit_code = int(stated[1] or stated[2])
        return CallEnding(outcome_from_exit_code(exit_code), exit_code)
    return CallEnding("succeeded")


def job_ending(status: str, exit_code: int | None, summary: str = "") -> CallEnding:
    """Return how a background job ended. One that was stopped neither failed nor succeeded."""
    if exit_code is None:
        stated = _CODE_IN_SUMMARY.search(summary[-_MAX_SEARCHED_END:])
        exit_code = int(stated[1]) if stated else None
    if status in ("killed", "stopped"):
        return CallEnding("unknown", exit_code)
    stated_outcome = _OUTCOME_BY_JOB_STATUS.get(status, "unknown")
    return CallEnding(outcome_from_exit_code(exit_code, otherwise=stated_outcome), exit_code)


def text_in_tag(name: str, text: str) -> str:
    """Return what stands between `<name>` and `</name>` near the start of a text, or ""."""
    element = re.search(f"<{name}>([^<]*)</{name}>", text[:_MAX_SEARCHED_START])
    return element[1].strip() if element else ""


def is_answered_by_person(tool: str, text: str, *, is_error: bool) -> bool:
    """Return whether a result is a person's refusal of a call, or their answer to a question or a plan."""
    if is_error:
        return text.startswith(("The user doesn't want to", "[Request interrupted by user"))
    return tool == "AskUserQuestion" or (tool == "ExitPlanMode" and text.startswith("User has approved"))
