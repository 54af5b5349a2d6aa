"""Read the export, and then add what only the journal has. An action that is in both is one event."""

import hashlib
from dataclasses import asdict, dataclass

from workspaces.files.trees import FileTree
from workspaces.text.strings import format_count
from workspaces.text.values import as_integer, as_list, as_object
from workspaces.traces.documents import read_entries
from workspaces.traces.drafts import EventDraft, draft_status
from workspaces.traces.endings import outcome_from_exit_code, outcome_from_success_flag
from workspaces.traces.events import EventOutcome, TouchedPath, at_event
from workspaces.traces.journal import KIND_KEY
from workspaces.traces.judge_view import STAGE_ACTIVITIES, TOOL_ACTIVITIES, StageBudget, length_for_judge
from workspaces.traces.lines import read_records
from workspaces.traces.log import MAX_PATHS_PER_EVENT, EventLog
from workspaces.traces.readers.action_recorder.files import (
    EXPORT_TOOL,
    FORMAT,
    find_recorder_logs,
    is_journal,
)
from workspaces.traces.sources import TraceReader, TraceSource
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import Record, as_string, join_texts, milliseconds_as_seconds, pretty_text

_ACTION_BY_ID = "action"  # the memo's topic
_MAX_CHANGES_SHOWN = 5  # surveys of the folder, for one command
_OUTCOMES_OF_STOPS: dict[str, EventOutcome] = {
    "time-limit": "failed",
    "cancelled": "interrupted",
    "interrupted": "interrupted",
    "unfinished": "running",
}


@dataclass
class _Action:
    """What has been read of an action. The marks tell whether the journal says the same as the export."""

    event: int
    tool: str
    call_mark: str
    result_mark: str = ""  # empty until it has ended
    changes_shown: int = 0


def read_recorder_log(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    """Add an event for each action."""
    for path in source.files:
        if is_journal(tree, path):
            _JournalReader(log, path).read(tree)
        else:
            _read_export(tree, path, log, has_journal=len(source.files) > 1)


def _read_export(tree: FileTree, path: str, log: EventLog, *, has_journal: bool) -> None:
    """Add an event for each entry, and work out how much of the log the benchmark's judge sees."""
    budgets = [StageBudget(stage) for stage in STAGE_ACTIVITIES]
    for entry in read_entries(tree, path, log.notes):
        log.ledger.open_record(entry.locator(path), entry.value)
        record = as_object(entry.value)
        tool = as_string(record.get("tool"))
        if not tool:
            log.notes.add_bad_line("This entry names no tool.", log.ledger.at)
            continue
        action = _add_entry(log, tool, record, at_event(path, entry.position))
        if has_journal:
            log.memo.put(_ACTION_BY_ID, as_integer(record.get("id")), asdict(action))
        if tool in TOOL_ACTIVITIES:
            length = length_for_judge(tool, record)
            for budget in budgets:
                # Nothing nests in this format, so an event's id is also its sequence number.
                budget.spend(action.event, TOOL_ACTIVITIES[tool], length)
    log.totals.judge_views = tuple(budget.view for budget in budgets)


def _add_entry(log: EventLog, tool: str, record: Record, at: str) -> _Action:
    """Add a call with its result."""
    seconds = milliseconds_as_seconds(record.get("duration_ms"))
    time = log.totals.add_time(record.get("timestamp"))
    if time and seconds:  # the time is taken when the call ends
        time = log.totals.add_time(time - seconds)
    draft = _draft_call(tool, record)
    draft.output = _output_of(tool, record)
    action = _Action(log.add(draft, at, time), tool, _call_mark(record))
    for changes in as_list(record.get("changes")):
        _show_changes(log, action, as_object(changes))
    _end_action(log, action, record)
    return action


class _JournalReader:
    """Adds the lines of a journal to a log that may hold its export already."""

    def __init__(self, log: EventLog, path: str) -> None:
        self._log = log
        self._path = path
        self._unexported = 0
        self._first_unexported_at = ""

    def read(self, tree: FileTree) -> None:
        log = self._log
        for number, line in read_records(tree, self._path, log.notes):
            at = at_event(self._path, number)
            kind = as_string(line.get(KIND_KEY))
            if kind == "start":
                self._read_start(line, at)
            elif kind == "changes":
                self._read_changes(line)
            elif kind not in ("output", "end"):
                log.notes.add_unknown_record(kind)
            elif action := self._find(line.get("id")):
                self._read_result(action, line, at, is_end=kind == "end")
        self._note_what_is_missing()

    def _find(self, action_id: object) -> _Action | None:
        fields = self._log.memo.get(_ACTION_BY_ID, as_integer(action_id))
        return _Action(**fields) if fields else None

    def _keep(self, action_id: object, action: _Action) -> None:
        self._log.memo.put(_ACTION_BY_ID, as_integer(action_id), asdict(action))

    def _read_start(self, line: Record, at: str) -> None:
        known = self._find(line.get("id"))
        if known and known.call_mark == _call_mark(line):
            self._log.add_alias(known.event, at)
            return
        tool = as_string(line.get("tool"))
        time = self._log.totals.add_time(line.get("timestamp"))
        event_id = self._log.add(_draft_call(tool, line), at, time)
        self._keep(line.get("id"), _Action(event_id, tool, _call_mark(line)))
        if known:
            self._note_difference("call", known, at)
        elif tool != EXPORT_TOOL:  # no export holds its own action
            self._unexported += 1
            self._first_unexported_at = self._first_unexported_at or at

    def _read_changes(self, line: Record) -> None:
        self._log.leave_out("repeat")
        for action_id in as_list(line.get("by"))[:MAX_PATHS_PER_EVENT]:
            action = self._find(action_id)
            if action is None:
                continue
            if self._log.state(action.event).at.startswith(self._path) or not action.result_mark:
                self._log.ledger.mark_shown()
            _show_changes(self._log, action, line)
            self._keep(action_id, action)

    def _read_result(self, action: _Action, line: Record, at: str, *, is_end: bool) -> None:
        log = self._log
        if not action.result_mark:
            log.totals.add_time(line.get("timestamp"))
            log.replace_text(action.event, "output", _output_of(action.tool, line))
            if is_end:
                _end_action(log, action, line)
                self._keep(line.get("id"), action)
        elif not is_end:
            log.leave_out("progress")
        elif action.result_mark == _mark(line.get("result")):
            log.add_alias(action.event, at)
        else:
            title = f"The journal's result of {log.state(action.event).tool}"
            log.add(draft_status(title, pretty_text(line.get("result"))), at)
            self._note_difference("result", action, at)

    def _note_difference(self, part: str, action: _Action, at: str) -> None:
        other = self._log.state(action.event).at
        message = f"The recorder's journal gives another {part} for the action at {other}. Both are shown."
        self._log.notes.add("trace-records-differ", message, at)

    def _note_what_is_missing(self) -> None:
        """Note the actions that never ended, and those that the export lacks."""
        log = self._log
        for fields in log.memo.values(_ACTION_BY_ID):
            if not fields["result_mark"]:
                log.amend(fields["event"], outcome="interrupted")
                _note_interruption(log, fields["event"])
        if self._unexported:
            message = (
                f"The recorder's journal has {format_count(self._unexported, 'action')} that no export has. "
                "Reproof shows all of the journal, but AgentActionBench's judge reads only actions.json."
            )
            log.notes.add("trace-not-exported", message, self._first_unexported_at, "info")


def _draft_call(tool: str, record: Record) -> EventDraft:
    draft = draft_call(tool, record.get("arguments"))
    # By the tool alone, so that a stage's filter shows what the benchmark's judge was sent.
    draft.activity = TOOL_ACTIVITIES.get(tool, "other")

    arguments = as_object(record.get("arguments"))
    first_line = as_integer(arguments.get("start_offset"))
    last_line = as_integer(arguments.get("end_offset"))
    if first_line or last_line:
        draft.title += f", lines {first_line or 1} to {last_line or 'the end'}"
    return draft


def _output_of(tool: str, record: Record) -> str:
    result = as_object(record.get("result"))
    if tool not in TOOL_ACTIVITIES or not result:
        return pretty_text(record.get("result"))
    output = result.get("content", result.get("stdout", result.get("output")))
    return join_texts(
        pretty_text(output), pretty_text(result.get("stderr")), pretty_text(result.get("error"))
    )


def _end_action(log: EventLog, action: _Action, record: Record) -> None:
    """Record how an action ended. One that the recorder stopped has no exit code of its own."""
    result = as_object(record.get("result"))
    outcome_of_stop = _OUTCOMES_OF_STOPS.get(as_string(record.get("stopped")))
    exit_code = None if outcome_of_stop else as_integer(result.get("exit_code"))
    outcome = outcome_of_stop or outcome_from_success_flag(result.get("success"))
    seconds = milliseconds_as_seconds(record.get("duration_ms"))
    log.end_call(
        action.event, outcome_from_exit_code(exit_code, otherwise=outcome), exit_code, seconds=seconds
    )
    if outcome == "interrupted":
        _note_interruption(log, action.event)
    if outcome != "running":
        action.result_mark = _mark(record.get("result"))


def _note_interruption(log: EventLog, event_id: int) -> None:
    message = "This action was interrupted, or the log was copied before it ended. It may be partly done."
    log.notes.add("trace-interrupted", message, log.state(event_id).at, "info")


def _show_changes(log: EventLog, action: _Action, changes: Record) -> None:
    """Give a command's event the first of the files that changed while it was at work."""
    if action.tool == "Execute" and action.changes_shown < _MAX_CHANGES_SHOWN:
        action.changes_shown += 1
        paths: list[TouchedPath] = [("changed", path) for path in as_object(changes.get("written"))]
        paths += [("deleted", as_string(path)) for path in as_list(changes.get("deleted"))]
        log.add_paths(action.event, paths)


def _call_mark(record: Record) -> str:
    return _mark([record.get("tool"), record.get("arguments")])


def _mark(value: object) -> str:
    return hashlib.blake2b(pretty_text(value).encode(errors="surrogatepass"), digest_size=16).hexdigest()


READER = TraceReader(FORMAT, "Action Recorder", find_recorder_logs, read_recorder_log)
