"""What the result of a Claude Code tool says about how the call ended."""

import re

from workspaces.traces.events import Outcome, outcome_of

_STATED_FIRST = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,9})\b")
_STATED_LAST = re.compile(r"\[exit[ _]code(?:: *(-?\d{1,9})\]|\] *(-?\d{1,9}))(?:\\n|[\s\"}])*\Z")
_IN_SUMMARY = re.compile(r"exit code:? (-?\d{1,9})\)?\s*\Z")
_NEVER_RAN = re.compile(
    r"<tool_use_error>|The user doesn't want to|Claude requested permissions|Permission to use "
    r"|Permission for this |This command requires approval|\[Request interrupted by user for tool use"
)
_JOB_STATES: dict[str, Outcome] = {"completed": "succeeded", "failed": "failed", "running": "running"}


def ending(text: str, is_error: bool, is_command: bool) -> tuple[Outcome, int | None]:
    """Only failures state a code, except through the Action Recorder, which flags none as an error."""
    if is_error and _NEVER_RAN.match(text):
        return "refused", None
    if is_error:
        found = _STATED_FIRST.match(text)
        return "failed", int(found[1]) if found else None
    if is_command and (found := _STATED_LAST.search(text[-60:])):
        exit_code = int(found[1] or found[2])
        return outcome_of(exit_code), exit_code
    return "succeeded", None


def job_ending(state: str, exit_code: int | None, summary: str = "") -> tuple[Outcome, int | None]:
    """A job that was stopped neither failed nor succeeded."""
    if exit_code is None and (found := _IN_SUMMARY.search(summary[-60:])):
        exit_code = int(found[1])
    if state in ("killed", "stopped"):
        return "unknown", exit_code
    return outcome_of(exit_code, _JOB_STATES.get(state, "unknown")), exit_code


def tag(name: str, text: str) -> str:
    found = re.search(f"<{name}>([^<]*)</{name}>", text[:5000])
    return found[1].strip() if found else ""
