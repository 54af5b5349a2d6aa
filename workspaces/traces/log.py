"""Where readers write events. A later record can amend an earlier event, which is known by its id."""

import posixpath
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypedDict, Unpack

from workspaces.text.masking import mask
from workspaces.text.strings import make_storable, one_line
from workspaces.traces.drafts import EventDraft
from workspaces.traces.events import (
    Activity,
    EventKind,
    EventOutcome,
    EventTextField,
    LeftOutReason,
    TouchedPath,
)
from workspaces.traces.ledger import RecordLedger
from workspaces.traces.memo import DiskMemo, MemoKey
from workspaces.traces.merging import content_mark
from workspaces.traces.notes import ReadingNotes
from workspaces.traces.shell import unwrap_script
from workspaces.traces.tables import PREVIEW_HEAD_LENGTH, PREVIEW_TAIL_LENGTH
from workspaces.traces.totals import RunTotals
from workspaces.traces.values import pretty_text

MAX_NESTING = 20
MAX_PATHS_PER_EVENT = 50
MAX_PATH_LENGTH = 1000
MAX_TOOL_NAME_LENGTH = 100
MAX_TITLE_LENGTH = 160
# How much of a call's input is looked at for a title, before its white space is folded.
_MAX_TITLE_SOURCE_LENGTH = 1000
# A longer text is stored with a copy of its two ends, so that a preview need not load all of it.
_MAX_LENGTH_WITHOUT_ENDS = 4 * (PREVIEW_HEAD_LENGTH + PREVIEW_TAIL_LENGTH)
# An event's place is the ids of the calls that it lies beneath and then its own, each in this many bytes.
# Sorting by place therefore puts a sub-agent's events straight after its call, whenever they were read.
_ID_BYTES = 4
# Of a record that is left out, this much is masked, and then this much of that is kept.
_MAX_MASKED_RECORD_LENGTH = 20_000
_MAX_QUOTED_RECORD_LENGTH = 2000

_CALL_BY_KEY = "call"  # the memo's topic for the event id of each call


class EventState(NamedTuple):
    """What the log knows so far about an event, as far as readers need to look back."""

    at: str
    tool: str  # empty for a result whose call has not been read
    is_command: int  # 1 or 0, as SQLite keeps a boolean
    outcome: EventOutcome
    exit_code: int | None
    depth: int
    launched_by: int | None
    ended_by: int | None
    activity: Activity


class EventChanges(TypedDict, total=False):
    """The columns that a reader may amend."""

    activity: Activity
    is_command: bool
    outcome: EventOutcome
    exit_code: int | None
    background: bool
    launched_by: int | None
    ended_by: int
    stepped_in: bool


class _Heading(NamedTuple):
    """The columns that say what sort of event a draft is."""

    kind: EventKind
    activity: Activity
    is_command: bool
    is_call: bool
    tool: str
    title: str


_SELECT_STATE = f"SELECT {', '.join(EventState._fields)} FROM drafts WHERE id = ?"
_INSERT_EVENT = """
    INSERT INTO drafts (
        id, place, at, time, parent, depth, outcome, stepped_in, background,
        kind, activity, is_command, is_call, tool, title
    ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?)"""
_COMPLETE_CALL = """
    UPDATE drafts SET (at, kind, activity, is_command, is_call, tool, title) = (?, ?, ?, ?, ?, ?, ?)
    WHERE id = ?"""
_END_CALL = """
    UPDATE drafts SET
        outcome = :outcome,
        exit_code = :exit_code,
        seconds = coalesce(:seconds, CASE WHEN :time >= time THEN round(:time - time, 3) END)
    WHERE id = :id"""


class EventLog:
    """The events of one run while it is read, with the reader's memo, notes and totals.

    Ids count from 1 in the order of adding. Without `keep_text`, only what a summary needs is stored. With
    `keep_marks`, so is what `merging` needs.
    """

    def __init__(self, database: sqlite3.Connection, *, keep_text: bool, keep_marks: bool = False) -> None:
        self.memo = DiskMemo(database)
        self.ledger = RecordLedger(self._store_left_out if keep_text else None)
        self.notes = ReadingNotes(self.ledger)
        self.totals = RunTotals()
        self.replaced_characters = 0
        self.first_replaced_at = ""
        self._execute = database.execute
        self._keep_text = keep_text
        self._keep_marks = keep_marks
        self._last_id = 0
        self._place_prefix = b""

    @property
    def last_id(self) -> int:
        """The id of the latest event, or 0."""
        return self._last_id

    def start_over(self) -> None:
        """Forget what a reader remembered and added up, before another record of the run is read."""
        self._execute("DELETE FROM memo")
        self.totals = RunTotals()

    def leave_out(self, reason: LeftOutReason) -> None:
        """Do `RecordLedger.leave_out`."""
        self.ledger.leave_out(reason)

    def add_alias(self, event_id: int, at: str) -> None:
        """Note that the record at the locator `at` repeats an event."""
        self.ledger.leave_out("repeat")
        self._execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (at, event_id))

    def move_locator(self, event_id: int, at: str) -> None:
        """Give an event the locator of a better record of it. The one that it had still opens it."""
        self.add_alias(event_id, self.state(event_id).at)
        self._execute("UPDATE drafts SET at = ? WHERE id = ?", (at, event_id))

    def stop_counting_after(self, event_id: int) -> None:
        """Leave the events since this one out of the run's calls and commands, as another run's work."""
        self._execute("UPDATE drafts SET is_call = 0, is_command = 0 WHERE id > ?", (event_id,))

    def add(
        self, draft: EventDraft, at: str, time: float | None = None, parent: int | None = None, depth: int = 0
    ) -> int:
        """Add an event and return its id.

        `parent` is the call that started the event's sub-agent. `depth` is for when that call is not known.
        """
        self._last_id += 1
        event_id = self._last_id
        if parent:
            depth = self.state(parent).depth + 1
        place = self._place_prefix + event_id.to_bytes(_ID_BYTES)
        heading = self._store_content(event_id, draft, at)
        row = (event_id, place, at, time, parent, depth, draft.outcome, draft.stepped_in, *heading)
        self._execute(_INSERT_EVENT, row)
        return event_id

    def add_call(
        self,
        key: MemoKey,
        draft: EventDraft,
        at: str,
        time: float | None = None,
        parent: int | None = None,
        depth: int = 0,
    ) -> int:
        """Add a call that its result will find by `key`, and return its id.

        If the result came first, its row is completed instead.
        """
        call_id = self.find_call(key)
        if call_id and not self.state(call_id).tool:
            heading = self._store_content(call_id, draft, at)
            self._execute(_COMPLETE_CALL, (at, *heading, call_id))
            return call_id
        call_id = self.add(draft, at, time, parent, depth)
        self.memo.put(_CALL_BY_KEY, key, call_id)
        is_agents_own_id = isinstance(key, str) and key != at
        if self._keep_marks and is_agents_own_id:
            self._execute("UPDATE marks SET call_key = ? WHERE id = ?", (make_storable(str(key)), call_id))
        return call_id

    def find_call(self, key: MemoKey) -> int | None:
        """Return the id of the call that was added under `key`, if there is one."""
        call_id: int | None = self.memo.get(_CALL_BY_KEY, key)
        return call_id

    def call_for_result(
        self, key: MemoKey, at: str, time: float | None = None, parent: int | None = None
    ) -> int:
        """Return the id of the call that a result belongs to. Without one, the result gets its own row."""
        if call_id := self.find_call(key):
            return call_id
        stand_in = EventDraft("tool", title="Result of a call that is not in the trace")
        return self.add_call(key, stand_in, at, time, parent)

    def state(self, event_id: int) -> EventState:
        """Return what is known about an event now. Later changes do not show in the returned value."""
        return EventState._make(self._execute(_SELECT_STATE, (event_id,)).fetchone())

    def amend(self, event_id: int, **changes: Unpack[EventChanges]) -> None:
        self.ledger.mark_shown()
        assignments = ", ".join(f"{column} = ?" for column in changes)
        self._execute(f"UPDATE drafts SET {assignments} WHERE id = ?", (*changes.values(), event_id))

    def end_call(
        self,
        call_id: int,
        outcome: EventOutcome,
        exit_code: int | None = None,
        *,
        time: float | None = None,
        seconds: float | None = None,
    ) -> None:
        """Record how a call ended. Its duration is `seconds`, else the gap from its start to `time`."""
        self.ledger.mark_shown()
        ending = {"id": call_id, "outcome": outcome, "exit_code": exit_code, "time": time, "seconds": seconds}
        self._execute(_END_CALL, ending)

    def append_text(self, event_id: int, field: EventTextField, text: str) -> None:
        self.ledger.mark_shown()
        self._store_text(event_id, field, self._make_safe(text, event_id))

    def replace_text(self, event_id: int, field: EventTextField, text: str) -> None:
        self._execute("DELETE FROM texts WHERE id = ? AND field = ?", (event_id, field))
        self.append_text(event_id, field, text)

    def add_paths(self, event_id: int, paths: Iterable[TouchedPath]) -> None:
        """Record which files an event read, wrote or ran, so that it can be found by them."""
        if not self._keep_text:
            return
        distinct_paths = list(dict.fromkeys(paths))
        for role, raw_path in distinct_paths[:MAX_PATHS_PER_EVENT]:
            if 0 < len(raw_path) <= MAX_PATH_LENGTH:
                path = posixpath.normpath(self._safe_label(raw_path).replace("\\", "/"))
                row = (event_id, role, path, posixpath.basename(path))
                self._execute("INSERT OR IGNORE INTO paths VALUES (?, ?, ?, ?)", row)

    @contextmanager
    def beneath(self, parent: int | None) -> Iterator[None]:
        """Place the events that are added meanwhile straight after `parent`: for a sub-agent's own file."""
        outer_prefix = self._place_prefix
        self._place_prefix = b""
        if parent:
            (place,) = self._execute("SELECT place FROM drafts WHERE id = ?", (parent,)).fetchone()
            self._place_prefix = place[: _ID_BYTES * MAX_NESTING]
        try:
            yield
        finally:
            self._place_prefix = outer_prefix

    def _store_content(self, event_id: int, draft: EventDraft, at: str) -> _Heading:
        """Store a draft's texts and paths, and return the rest of it for the event's row."""
        self.ledger.mark_shown()
        if self._keep_marks:
            query = "INSERT INTO marks VALUES (?1, NULL, ?2) ON CONFLICT DO UPDATE SET content = ?2"
            self._execute(query, (event_id, content_mark(draft)))
        safe_input = self._make_safe(draft.input, at)
        self._store_text(event_id, "input", safe_input)
        self._store_text(event_id, "output", self._make_safe(draft.output, at))
        self._store_text(event_id, "diff", self._make_safe(draft.diff, at))
        self.add_paths(event_id, draft.paths)
        tool = ""
        if draft.tool or draft.is_call:
            tool = one_line(self._safe_label(draft.tool), MAX_TOOL_NAME_LENGTH) or "unnamed"
        title = self._title(draft, safe_input, tool) if self._keep_text else ""
        return _Heading(draft.kind, draft.activity, draft.is_command, draft.is_call, tool, title)

    def _title(self, draft: EventDraft, safe_input: str, tool: str) -> str:
        """Return the draft's own title, else the start of its input, else the name of its tool."""
        shown_input = unwrap_script(safe_input) if draft.is_command else safe_input
        title = self._safe_label(draft.title) or shown_input[:_MAX_TITLE_SOURCE_LENGTH] or tool
        return one_line(title, MAX_TITLE_LENGTH)

    def _make_safe(self, text: str, event: int | str) -> str:
        """Return a text cleaned and masked, counting the characters that had to be replaced.

        This must come before anything cuts the text. `event` is the id or the locator of its event.
        """
        if "\0" in text or not text.isascii():
            cleaned = make_storable(text)
            if cleaned != text:
                self.replaced_characters += cleaned.count("\ufffd") - text.count("\ufffd")
                if not self.first_replaced_at:
                    self.first_replaced_at = event if isinstance(event, str) else self.state(event).at
                text = cleaned
        return mask(text) if self._keep_text else text

    def _safe_label(self, text: str) -> str:
        """Return a title, a tool's name or a path cleaned and masked, without counting replacements."""
        return mask(make_storable(text)) if self._keep_text else text

    def _store_text(self, event_id: int, field: EventTextField, text: str) -> None:
        """Store a safe text as the next piece of one of an event's fields."""
        if text and self._keep_text:
            ends = (
                text[:PREVIEW_HEAD_LENGTH] + text[-PREVIEW_TAIL_LENGTH:]
                if len(text) > _MAX_LENGTH_WITHOUT_ENDS
                else None
            )
            piece = (event_id, field, len(text), ends, text)
            self._execute("INSERT INTO texts VALUES (?, ?, ?, ?, ?)", piece)

    def _store_left_out(self, reason: LeftOutReason, at: str, record: Any) -> None:
        text = self._safe_label(pretty_text(record)[:_MAX_MASKED_RECORD_LENGTH])
        if len(text) > _MAX_QUOTED_RECORD_LENGTH:
            text = text[:_MAX_QUOTED_RECORD_LENGTH] + "…"
        self._execute("INSERT INTO left_out VALUES (?, ?, ?)", (reason, at, text))
