"""The MCP Action Recorder's `log/actions.json`: one array, with a call and its result in each entry."""

import json
import re
from contextlib import suppress
from itertools import islice

from workspaces.files.trees import FileTree
from workspaces.text.values import as_integer, as_object
from workspaces.traces.documents import MAX_OPENING_BYTES, read_entries, read_opening_entries
from workspaces.traces.drafts import EventDraft
from workspaces.traces.endings import outcome_from_exit_code, outcome_from_success_flag
from workspaces.traces.events import at_event
from workspaces.traces.judge_view import STAGE_ACTIVITIES, TOOL_ACTIVITIES, StageBudget, length_for_judge
from workspaces.traces.log import EventLog
from workspaces.traces.notes import ReadingNotes
from workspaces.traces.sources import TraceReader, TraceSource
from workspaces.traces.streams import UnreadableError, open_trace
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import (
    Record,
    as_string,
    first_string,
    join_texts,
    milliseconds_as_seconds,
    pretty_text,
)

FORMAT = "action-recorder"

_RECORDER_TOOLS = (*TOOL_ACTIVITIES, "ExportRecord")
_MAX_EXAMINED_ENTRIES = 3
# A call of one of the recorder's tools, as an agent's own trace names it.
_CALL_THROUGH_RECORDER = re.compile(rb'(?:__(?:read|write)_file|execute_cmd)"')


def find_recorder_logs(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    return [TraceSource(FORMAT, (path,)) for path in paths if _is_recorder_log(tree, path)]


def _is_recorder_log(tree: FileTree, path: str) -> bool:
    notes = ReadingNotes()
    first_entries = list(islice(read_entries(tree, path, notes), _MAX_EXAMINED_ENTRIES))
    if first_entries:
        return any(_is_recorded_action(as_object(entry.value)) for entry in first_entries)
    # Only its name tells an empty log from any other empty list.
    is_valid_json = not notes.counts
    return is_valid_json and (path == "actions.json" or f"/{path}".endswith("/log/actions.json"))


def _is_recorded_action(action: Record) -> bool:
    return "arguments" in action and "result" in action and as_string(action.get("tool")) in _RECORDER_TOOLS


def is_driven_by(tree: FileTree, log_path: str, trace_path: str) -> bool:
    """Return whether an agent's own trace opens with calls that a recorder's log has among its first."""
    opening = b""
    with suppress(UnreadableError), open_trace(tree, trace_path) as file:
        opening = file.read(MAX_OPENING_BYTES)
    if not _CALL_THROUGH_RECORDER.search(opening):
        return False
    for entry in read_opening_entries(tree, log_path):
        argument = first_string(as_object(as_object(entry.value).get("arguments")), "cmd", "path")
        if argument and json.dumps(argument)[:-1].encode() in opening:
            return True
    return False


def read_recorder_log(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    """Add an event for each entry, and work out how much of the log the benchmark's judge sees."""
    budgets = [StageBudget(stage) for stage in STAGE_ACTIVITIES]
    for entry in read_entries(tree, source.path, log.notes):
        log.ledger.open_record(entry.locator(source.path), entry.value)
        action = as_object(entry.value)
        tool = as_string(action.get("tool"))
        if not tool:
            log.notes.add_bad_line("This entry names no tool.", log.ledger.at)
            continue
        # Nothing nests in this format, so an event's id is also its sequence number.
        sequence = _add_action(log, tool, action, at_event(source.path, entry.position))
        if tool in TOOL_ACTIVITIES:
            length = length_for_judge(tool, action)
            for budget in budgets:
                budget.spend(sequence, TOOL_ACTIVITIES[tool], length)
    log.totals.judge_views = tuple(budget.view for budget in budgets)


def _add_action(log: EventLog, tool: str, action: Record, at: str) -> int:
    """Add a call with its result, and return its id."""
    seconds = milliseconds_as_seconds(action.get("duration_ms"))
    time = log.totals.add_time(action.get("timestamp"))
    if time and seconds:  # the time is taken when the call ends
        time = log.totals.add_time(time - seconds)
    call_id = log.add(_draft_action(tool, action), at, time)

    result = as_object(action.get("result"))
    exit_code = as_integer(result.get("exit_code"))
    outcome = outcome_from_exit_code(exit_code, otherwise=outcome_from_success_flag(result.get("success")))
    log.end_call(call_id, outcome, exit_code, seconds=seconds)
    return call_id


def _draft_action(tool: str, action: Record) -> EventDraft:
    draft = draft_call(tool, action.get("arguments"))
    # By the tool alone, so that a stage's filter shows what the benchmark's judge was sent.
    draft.activity = TOOL_ACTIVITIES.get(tool, "other")

    arguments = as_object(action.get("arguments"))
    first_line = as_integer(arguments.get("start_offset"))
    last_line = as_integer(arguments.get("end_offset"))
    if first_line or last_line:
        draft.title += f", lines {first_line or 1} to {last_line or 'the end'}"

    result = as_object(action.get("result"))
    if tool in TOOL_ACTIVITIES and result:
        output = result.get("content", result.get("stdout", result.get("output")))
        draft.output = join_texts(
            pretty_text(output), pretty_text(result.get("stderr")), pretty_text(result.get("error"))
        )
    else:
        draft.output = pretty_text(action.get("result"))
    return draft


READER = TraceReader(FORMAT, "Action Recorder", find_recorder_logs, read_recorder_log)
