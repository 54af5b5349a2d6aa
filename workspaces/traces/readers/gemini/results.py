"""What Gemini CLI tells the model about how a shell command ended."""

import re

from workspaces.traces.endings import CallEnding, outcome_from_exit_code

# The lines that follow a command's output. Newer versions leave out an exit code of 0.
_EXIT_CODE = re.compile(
    r"\nExit Code: (-?\d{1,9})(?:\n(?:Signal|Background PIDs|Process Group PGID): [^\n]*)*\s*(?:</\w+>\s*)?\Z"
)
_SIGNAL = re.compile(r"\nSignal: (?!\(none\))")
_PROCESS_GROUP = re.compile(r"\nProcess Group PGID: \d+\s*(?:</\w+>\s*)?\Z")
_MAX_SEARCHED_END = 300


def stated_exit_code(text: str) -> int | None:
    stated = _EXIT_CODE.search(text[-_MAX_SEARCHED_END:])
    return int(stated[1]) if stated else None


def command_ending(text: str) -> CallEnding:
    """Return how a command ended, given the text of its result."""
    end = text[-_MAX_SEARCHED_END:]
    exit_code = stated_exit_code(text)
    if exit_code is not None:
        return CallEnding(outcome_from_exit_code(exit_code), exit_code)
    if _SIGNAL.search(end):
        return CallEnding("failed")
    if text.startswith(("Command is running in background", "Command moved to background")):
        return CallEnding("running")
    return CallEnding("succeeded" if _PROCESS_GROUP.search(end) else "unknown")
