"""How a call ended, for the formats that have no field for it and hold any agent's results."""

import re

from workspaces.text.values import as_integer, as_object
from workspaces.traces.endings import outcome_from_exit_code
from workspaces.traces.events import EventOutcome
from workspaces.traces.log import EventLog
from workspaces.traces.readers.claude_code.results import claude_call_ending
from workspaces.traces.readers.codex_rollout.results import parse_codex_output
from workspaces.traces.readers.gemini.results import stated_exit_code
from workspaces.traces.values import Record, parse_if_json

_EXIT_CODE_KEYS = ("exit_code", "exitCode", "returncode", "return_code", "returnCode", "exit_status")
# `<returncode>2` or `{"returncode": 2`, at the start of a result.
_RETURN_CODE = re.compile(r'\s*(?:<returncode>|\{\s*"returncode": *)(-?\d{1,9})\b')
# `Exit code 2`, as a result's first line.
_FIRST_LINE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,9})\r?$", re.MULTILINE | re.IGNORECASE)
# `[exit_code] 2` or OpenHands' `[Command finished with exit code 2]`, as a line near the end of a result.
_LATE_LINE = re.compile(
    r"^\[(?:exit_code\] *|exit code: |Command finished with exit code )(-?\d{1,9})\]?$", re.MULTILINE
)
_MAX_LATE_LINE_DISTANCE = 2000
_FAILURE_MARK = "\n[error] tool reported failure"
_MAX_FAILURE_MARK_DISTANCE = 200


def is_command_result(text: str) -> bool:
    """Return whether a text is the result of a command, as mini-swe-agent words it."""
    return bool(_RETURN_CODE.match(text))


def end_call_as_stated(
    log: EventLog, call_id: int, text: str, fields: Record, time: float | None = None
) -> None:
    """Record how a call ended, by the text of its result and by the `fields` that stand beside that."""
    call = log.state(call_id)
    is_command = bool(call.is_command)
    exit_code = _exit_code_in_fields(fields)
    if exit_code is None and is_command:
        exit_code = _exit_code_in_text(text)
    elif exit_code is None and call.activity == "other":  # a shell under a name that is not known
        exit_code = _exit_code_in_json(text)
        if exit_code is not None:
            is_command = True
            log.amend(call_id, is_command=True, activity="executing")

    is_error = fields.get("tool_result_is_error", fields.get("is_error"))
    stated_outcome: EventOutcome = "unknown"
    if is_error is True or _FAILURE_MARK in text[-_MAX_FAILURE_MARK_DISTANCE:]:
        failure = claude_call_ending(text, is_error=True)
        stated_outcome = failure.outcome
        if exit_code is None:
            exit_code = failure.exit_code
    elif is_error is False:
        stated_outcome = "succeeded"

    outcome = outcome_from_exit_code(exit_code, otherwise=stated_outcome)
    log.end_call(call_id, outcome, exit_code, time=time)
    if is_command and outcome != "unknown":
        log.totals.records_failures = True


def _exit_code_in_fields(fields: Record) -> int | None:
    for holder in (fields, as_object(fields.get("metadata"))):
        for key in _EXIT_CODE_KEYS:
            exit_code = as_integer(holder[key]) if key in holder else None
            if exit_code is not None:
                return exit_code
    return None


def _exit_code_in_json(text: str) -> int | None:
    return _exit_code_in_fields(as_object(parse_if_json(text)))


def _exit_code_in_text(text: str) -> int | None:
    if stated := _RETURN_CODE.match(text) or _LATE_LINE.search(text[-_MAX_LATE_LINE_DISTANCE:]):
        return int(stated[1])
    for exit_code in (parse_codex_output(text).exit_code, _exit_code_in_json(text), stated_exit_code(text)):
        if exit_code is not None:
            return exit_code
    stated = _FIRST_LINE.match(text)
    return int(stated[1]) if stated else None
