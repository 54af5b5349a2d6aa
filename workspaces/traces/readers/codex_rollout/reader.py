"""A Codex run's files, with what a fork copies from its parent left out."""

from workspaces.files.trees import FileTree
from workspaces.text.values import as_integer, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import draft_intervention, draft_status
from workspaces.traces.lines import read_records
from workspaces.traces.log import EventLog
from workspaces.traces.readers.codex_rollout.calls import find_spawning_call
from workspaces.traces.readers.codex_rollout.files import CodexThread, examine_thread
from workspaces.traces.readers.codex_rollout.items import RolloutItems
from workspaces.traces.readers.codex_rollout.usage import ThreadUsage
from workspaces.traces.sources import TraceSource
from workspaces.traces.values import Record, as_string, content_text, pretty_text

# Lines of these types are known and tell a reviewer nothing.
_IGNORED_TYPES = ("session_meta", "world_state", "inter_agent_communication_metadata", "security_risk_score")

# The memo's topics.
_PARENT_LINES = "parent lines"  # by thread and content
_SEEN_RESPONSES = "seen responses"


def read_rollout_run(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    """Read each thread of a run, with a sub-agent's events beneath the call that started it."""
    threads = {path: thread for path in source.files if (thread := examine_thread(tree, path))}
    parent_ids = {thread.parent_id for thread in threads.values() if thread.parent_id}
    for path, thread in threads.items():
        cursor = RecordCursor(log, path)
        is_child = path != source.path
        if is_child:
            cursor.parent = find_spawning_call(log, thread.id) or find_spawning_call(log, thread.agent_path)
            cursor.depth = 1 if thread.is_subagent else 0
        elif thread.goes_on_from_base:
            log.notes.add_missing_file("The file with the earlier part of this thread", path)
        elif thread.is_fork and not thread.first_own_ordinal:
            _note_missing_parent(log, path)
        reader = _ThreadReader(cursor, thread, is_child=is_child, has_children=thread.id in parent_ids)
        with log.beneath(cursor.parent):
            for number, line in read_records(tree, path, log.notes):
                reader.read_line(number, line)
            reader.end_inherited_history()
        log.totals.tokens += reader.usage.tokens


def _note_missing_parent(log: EventLog, path: str) -> None:
    log.totals.tokens_uncertain = True
    message = "This run is a fork whose parent is not in the upload. Its tokens may include the parent's."
    log.notes.add("trace-tokens-uncertain", message, path, "info")


class _ThreadReader:
    """The reader of one rollout file. A parent must be read before its children."""

    def __init__(
        self, cursor: RecordCursor, thread: CodexThread, *, is_child: bool, has_children: bool
    ) -> None:
        self.usage = ThreadUsage()
        self._cursor = cursor
        self._log = cursor.log
        self._items = RolloutItems(cursor)
        self._thread = thread
        self._has_children = has_children
        self._may_be_copying = is_child and not thread.goes_on_from_base  # until its own work begins
        self._id_before_inherited: int | None = None  # of the last event before its parent's history

    def read_line(self, number: int, line: Record) -> None:
        payload = as_object(line.get("payload"))
        snapshot = as_object(payload.get("info")) if payload.get("type") == "token_count" else {}
        ordinal = as_integer(line.get("ordinal"))
        is_inherited = ordinal is not None and 0 < ordinal < self._thread.first_own_ordinal
        is_copy = self._compare_with_relatives(payload, snapshot)
        if is_copy or (is_inherited and snapshot):
            self._log.leave_out("repeat")
            if snapshot:
                self.usage.skip_snapshot(snapshot)
            return
        self._cursor.number = number
        if is_inherited:
            self._read_inherited(as_string(line.get("type")), payload)
            return
        self.end_inherited_history()
        self._cursor.time = self._log.totals.add_time(line.get("timestamp"))
        if snapshot:
            self._log.leave_out("usage")
            self.usage.add_snapshot(snapshot)
        else:
            self._read_payload(as_string(line.get("type")), payload)

    def _read_inherited(self, kind: str, payload: Record) -> None:
        """Read a line of the parent's history that no other file shows."""
        if self._id_before_inherited is None:
            self._id_before_inherited = self._log.last_id
        if kind == "token_usage_record":
            self._log.leave_out("repeat")
        else:
            self._read_payload(kind, payload)

    def end_inherited_history(self) -> None:
        """Leave the parent's history, which is shown, out of this thread's counts."""
        if self._id_before_inherited is not None:
            self._log.stop_counting_after(self._id_before_inherited)
            self._id_before_inherited = None

    def _compare_with_relatives(self, payload: Record, snapshot: Record) -> bool:
        """Remember a line for this thread's children, and return whether it is a copy of its parent's.

        Copying is over at the first call or snapshot of tokens that the parent does not have.
        """
        if not self._has_children and not self._may_be_copying:
            return False
        memo = self._log.memo
        content = pretty_text(snapshot.get("total_token_usage") or payload)
        if self._has_children:
            memo.put(_PARENT_LINES, (self._thread.id, content), True)
        if self._may_be_copying and memo.get(_PARENT_LINES, (self._thread.parent_id, content)):
            return True
        if snapshot or "call_id" in payload:
            self._may_be_copying = False
        return False

    def _read_payload(self, kind: str, payload: Record) -> None:
        cursor = self._cursor
        if kind == "response_item":
            if not self._items.read_response_item(payload):
                self._log.notes.add_unknown_record(as_string(payload.get("type")))
        elif kind == "event_msg":
            if not self._items.read_interface_event(payload):
                self._log.notes.add_unknown_record(as_string(payload.get("type")))
        elif kind == "token_usage_record":
            self._log.leave_out("usage")
            response_key = as_string(payload.get("response_id")) or (cursor.path, cursor.number)
            if self._log.memo.mark_if_new(_SEEN_RESPONSES, response_key):
                self.usage.add_response(payload.get("usage"))
        elif kind == "turn_context":
            self._log.leave_out("usage")
            self._log.totals.add_model(as_string(payload.get("model")))
        elif kind == "compacted":
            cursor.add(draft_status("Context compacted", content_text(payload.get("message"))))
        else:
            self._read_other_payload(kind, payload)

    def _read_other_payload(self, kind: str, payload: Record) -> None:
        thread = self._thread
        if kind == "inter_agent_communication":
            title = f"Message from {payload.get('author')} to {payload.get('recipient')}"
            self._cursor.add(draft_status(title, content_text(payload.get("content"))))
        elif kind == "session_meta" and thread.goes_on_from_base and not thread.is_fork:
            self._cursor.add(draft_intervention("Thread reverted to an earlier turn"))
        elif kind == "retained_context":
            self._log.leave_out("context")
        elif kind in _IGNORED_TYPES:
            self._log.leave_out("bookkeeping")
        else:
            self._log.notes.add_unknown_record(kind)
