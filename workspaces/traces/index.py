"""A trace's index: one SQLite file that serves pages of any trace in bounded time and size.

Its texts are masked, so neither a preview nor a search can give a secret away.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from workspaces.text.strings import make_storable
from workspaces.traces.building import build_index, summarise_run
from workspaces.traces.events import INDEX_VERSION, EventTextField, TextPreview, TraceEvent, TraceSummary
from workspaces.traces.filters import EventFilter
from workspaces.traces.tables import PREVIEW_HEAD_LENGTH, PREVIEW_TAIL_LENGTH

__all__ = [
    "EventFilter",
    "EventPage",
    "LeftOutRecord",
    "OverviewBucket",
    "StaleIndexError",
    "TraceIndex",
    "build_index",
    "summarise_run",
]

MAX_PAGE_EVENTS = 500
EVERYTHING = EventFilter()
# Beyond any trace, and with room to add to it within SQLite's integers.
_MAX_SEQUENCE = 2**62


class StaleIndexError(Exception):
    """The index was written by another version, and must be built again."""


@dataclass(frozen=True, slots=True)
class EventPage:
    """Some consecutive events of those that match a filter."""

    events: tuple[TraceEvent, ...]  # always in the order of the trace
    earlier: int | None  # the nearest match before this page: the `start` for going backwards
    later: int | None  # the nearest match after it


@dataclass(frozen=True, slots=True)
class OverviewBucket:
    """A stretch of a trace, with the number of its events of each sort."""

    first: int  # the sequence number of its first event
    events: int
    reading: int
    writing: int
    executing: int
    failures: int
    person: int  # the times that one stepped in


class LeftOutRecord(NamedTuple):
    """A record that no event shows."""

    at: str  # its locator in the raw files
    text: str  # its start, masked; empty for all but the first records of a reason


class SearchExcerpt(NamedTuple):
    """A match in an event's text, with a little of what surrounds it."""

    before: str
    match: str
    after: str


class TraceIndex:
    """An index file, open for reading. Opening raises `StaleIndexError` if another version wrote it."""

    def __init__(self, path: Path) -> None:
        uri = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
        # A streamed download may be read by another thread than the one that opened the index.
        self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        self._database.row_factory = sqlite3.Row
        self._execute = self._database.execute
        (version,) = self._execute("PRAGMA user_version").fetchone()
        if version != INDEX_VERSION:
            self.close()
            raise StaleIndexError(path.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @cached_property
    def summary(self) -> TraceSummary:
        import msgspec  # noqa: PLC0415 - `reproof check` opens no index, and should not wait for this to load

        (summary_json,) = self._execute("SELECT json FROM summary").fetchone()
        return msgspec.json.decode(summary_json, type=TraceSummary)

    def page(
        self,
        start: int | None = None,
        *,
        limit: int = 50,
        backwards: bool = False,
        where: EventFilter = EVERYTHING,
    ) -> EventPage:
        """Return the matching events from the sequence number `start` on, itself included.

        Without `start`, the page begins at the trace's first event, or at its last when going backwards.
        """
        if start is None:
            start = _MAX_SEQUENCE if backwards else 1
        start = _clamp_sequence(start)
        limit = max(1, min(limit, MAX_PAGE_EVENTS))
        # One row more than the page holds tells where the next page starts.
        rows = self._matching_rows(where, start, backwards=backwards, limit=limit + 1)
        beyond_page = rows.pop()["sequence"] if len(rows) > limit else None
        events = tuple(self._event_from_row(row) for row in rows)
        if backwards:
            later = self._nearest_match(where, start + 1, backwards=False)
            return EventPage(events[::-1], earlier=beyond_page, later=later)
        earlier = self._nearest_match(where, start - 1, backwards=True)
        return EventPage(events, earlier=earlier, later=beyond_page)

    def count(self, where: EventFilter = EVERYTHING) -> int:
        """Return the number of matching events."""
        if where == EVERYTHING:
            return self.summary.events
        condition = where.as_condition()
        query = f"SELECT count(*) FROM events WHERE {condition.sql}"
        (matches,) = self._execute(query, condition.values).fetchone()
        return int(matches)

    def event(self, sequence: int) -> TraceEvent | None:
        query = "SELECT * FROM events WHERE sequence = ?"
        row = self._execute(query, (_clamp_sequence(sequence),)).fetchone()
        return self._event_from_row(row) if row else None

    def event_at(self, locator: str) -> TraceEvent | None:
        """Return the first event with this locator, or else the one that the record there repeats."""
        values = (make_storable(locator),)
        row = self._execute("SELECT * FROM events WHERE at = ? ORDER BY sequence", values).fetchone()
        if row is None:
            query = "SELECT events.* FROM aliases JOIN events USING (id) WHERE aliases.at = ?"
            row = self._execute(query, values).fetchone()
        return self._event_from_row(row) if row else None

    def left_out(self, reason: str, *, skip: int = 0, limit: int = 50) -> list[LeftOutRecord]:
        """Return some of the records that are left out for a reason, in the order of reading."""
        query = "SELECT at, text FROM left_out WHERE reason = ? ORDER BY rowid LIMIT ? OFFSET ?"
        rows = self._execute(query, (make_storable(reason), limit, _clamp_sequence(skip)))
        return [LeftOutRecord(*row) for row in rows]

    def text(self, sequence: int, field: EventTextField) -> str:
        """Return the whole of one of an event's texts."""
        return "".join(self.text_pieces(sequence, field))

    def text_pieces(self, sequence: int, field: EventTextField) -> Iterator[str]:
        """Return the whole of one of an event's texts piece by piece, for a download."""
        query = """
            SELECT body FROM events JOIN texts USING (id)
            WHERE sequence = ? AND field = ? ORDER BY texts.rowid"""
        rows = self._execute(query, (_clamp_sequence(sequence), field))
        return (row["body"] for row in rows)

    def excerpt(self, sequence: int, search: str, margin: int = 60) -> SearchExcerpt | None:
        """Return the first match in an event's texts, with up to `margin` characters on each side."""
        query = """
            SELECT
                substr(body, max(1, place - :margin), min(place - 1, :margin)),
                substr(body, place, length(:search)),
                substr(body, place + length(:search), :margin)
            FROM (
                SELECT body, instr(lower(body), lower(:search)) AS place
                FROM events JOIN texts USING (id) WHERE sequence = :sequence ORDER BY texts.rowid
            )
            WHERE place LIMIT 1"""
        values = {"sequence": sequence, "search": make_storable(search), "margin": margin}
        row = self._execute(query, values).fetchone()
        return SearchExcerpt(*row) if row else None

    def tool_counts(self) -> list[tuple[str, int]]:
        """Return each tool's name with its number of events, the most used first."""
        rows = self._execute("SELECT name, calls FROM tools ORDER BY calls DESC, name")
        return [(name, calls) for name, calls in rows]

    def overview(self, buckets: int = 120) -> list[OverviewBucket]:
        """Divide the whole trace into at most this many stretches of nearly equal length."""
        query = """
            SELECT min(first), sum(events), sum(reading), sum(writing), sum(executing), sum(failures),
                sum(person)
            FROM overview GROUP BY (first - 1) * :buckets / :events ORDER BY 1"""
        rows = self._execute(query, {"buckets": max(1, buckets), "events": self.summary.events})
        return [OverviewBucket(*row) for row in rows]

    def _matching_rows(
        self, where: EventFilter, start: int, *, backwards: bool, limit: int
    ) -> list[sqlite3.Row]:
        """Return the rows that match from `start` on, itself included, the nearest first."""
        condition = where.as_condition()
        comparison = "<=" if backwards else ">="
        order = "DESC" if backwards else "ASC"
        query = f"""
            SELECT * FROM events WHERE sequence {comparison} ? AND {condition.sql}
            ORDER BY sequence {order} LIMIT ?"""
        return self._execute(query, (start, *condition.values, limit)).fetchall()

    def _nearest_match(self, where: EventFilter, start: int, *, backwards: bool) -> int | None:
        """Return the sequence number of the first match from `start` on, itself included."""
        rows = self._matching_rows(where, start, backwards=backwards, limit=1)
        return rows[0]["sequence"] if rows else None

    def _event_from_row(self, row: sqlite3.Row) -> TraceEvent:
        previews = self._previews(row["id"])
        query = "SELECT role, path FROM paths WHERE id = ? ORDER BY rowid"
        paths = self._execute(query, (row["id"],)).fetchall()
        return TraceEvent(
            sequence=row["sequence"],
            at=row["at"],
            kind=row["kind"],
            activity=row["activity"],
            tool=row["tool"],
            title=row["title"],
            input=previews["input"],
            output=previews["output"],
            diff=previews["diff"],
            command=previews["input"].head if row["is_command"] else "",
            outcome=row["outcome"],
            exit_code=row["exit_code"],
            time=None if row["time"] is None else datetime.fromtimestamp(row["time"], UTC),
            seconds=row["seconds"],
            depth=row["depth"],
            parent=row["parent"],
            background=bool(row["background"]),
            launched_by=row["launched_by"],
            ended_by=row["ended_by"],
            read=tuple(path for role, path in paths if role == "read"),
            wrote=tuple(path for role, path in paths if role == "wrote"),
            ran=tuple(path for role, path in paths if role == "ran"),
            folder=next((path for role, path in paths if role == "worked_in"), ""),
            stepped_in=bool(row["stepped_in"]),
            changed=tuple(path for role, path in paths if role == "changed"),
            deleted=tuple(path for role, path in paths if role == "deleted"),
        )

    def _previews(self, event_id: int) -> dict[str, TextPreview]:
        """Return the preview of each of an event's three texts, without loading any long piece."""
        previews = dict.fromkeys(("input", "output", "diff"), TextPreview())
        query = "SELECT field, length, coalesce(ends, body) FROM texts WHERE id = ? ORDER BY field, rowid"
        for field, piece_length, piece in self._execute(query, (event_id,)):
            previews[field] = _extend_preview(previews[field], piece, piece_length)
        return previews


def _extend_preview(preview: TextPreview, piece: str, piece_length: int) -> TextPreview:
    """Return the preview of a text that goes on with `piece`, which may be only the ends of a longer one."""
    text = preview.head + preview.tail + piece
    length = preview.length + piece_length
    if length <= PREVIEW_HEAD_LENGTH + PREVIEW_TAIL_LENGTH:
        return TextPreview(head=text, length=length)
    return TextPreview(head=text[:PREVIEW_HEAD_LENGTH], tail=text[-PREVIEW_TAIL_LENGTH:], length=length)


def _clamp_sequence(sequence: int) -> int:
    """Bring a number from a request within what SQLite can compare."""
    return max(0, min(sequence, _MAX_SEQUENCE))
