"""Read one run, into an index or only for its summary."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from workspaces.files.trees import FileTree
from workspaces.text.masking import mask
from workspaces.text.strings import format_count, one_line
from workspaces.traces import tables
from workspaces.traces.events import JudgeView, TraceSummary
from workspaces.traces.log import EventLog
from workspaces.traces.merging import merge_events, merge_totals
from workspaces.traces.notes import BAD_LINE, UNKNOWN_RECORD
from workspaces.traces.readers import READERS
from workspaces.traces.sources import TraceSource
from workspaces.traces.totals import RunTotals

MAX_RUN_TITLE_LENGTH = 200
_CALLS_UNKNOWN = (
    "Read as a {}, this trace has no tool call, but has records of unknown kinds that may be calls. "
    "If another agent wrote it, convert it to ATIF."
)


def build_index(tree: FileTree, source: TraceSource, path: Path) -> TraceSummary:
    """Write the run's index to `path`, replacing what is there, and return its summary."""
    import msgspec  # noqa: PLC0415 - `reproof check` builds no index, and should not wait for this to load

    path.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(path)) as database:
            summary = _read_run(tree, source, database, keep_text=True)
            tables.put_events_in_order(database)
            database.execute("INSERT INTO summary VALUES (?)", (msgspec.json.encode(summary),))
            database.commit()
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return summary


def summarise_run(tree: FileTree, source: TraceSource) -> TraceSummary:
    """Return the run's summary, without the cost of masking and storing its texts."""
    # SQLite removes a database without a name when it is closed.
    with closing(sqlite3.connect("")) as database:
        return _read_run(tree, source, database, keep_text=False)


def _read_run(
    tree: FileTree, source: TraceSource, database: sqlite3.Connection, *, keep_text: bool
) -> TraceSummary:
    """Read the run's events into the empty `database`, and return its summary."""
    tables.create_tables(database)
    reader = READERS[source.format]
    log = EventLog(database, keep_text=keep_text, keep_marks=bool(source.parts))
    totals = _read_and_merge(tree, source, database, log)
    tables.mark_interventions(database)
    counts = tables.count_drafts(database)
    _add_closing_notes(source, log)
    if log.notes.may_hide_calls and not counts.tool_calls:
        log.notes.add("trace-calls-unknown", _CALLS_UNKNOWN.format(reader.label), source.path)
        totals.records_failures = False
    return TraceSummary(
        format=source.format,
        format_label=reader.label,
        key=source.key,
        path=source.path,
        title=one_line(mask(totals.title), MAX_RUN_TITLE_LENGTH),
        models=tuple(totals.models),
        started=datetime.fromtimestamp(totals.first_time, UTC) if totals.first_time else None,
        seconds=totals.seconds,
        tokens=totals.tokens,
        tokens_uncertain=totals.tokens_uncertain,
        cost_usd=totals.cost_usd,
        events=counts.events,
        tool_calls=counts.tool_calls,
        commands=counts.commands,
        failed_commands=counts.failed_commands if totals.records_failures else None,
        background_jobs=counts.background_jobs,
        failed_background_jobs=counts.failed_background_jobs,
        bad_lines=log.notes.counts[BAD_LINE] + log.notes.plain_lines,
        unknown_records=log.notes.counts[UNKNOWN_RECORD],
        replaced_characters=log.replaced_characters,
        judge_views=totals.judge_views,
        findings=log.notes.findings,
        interventions=counts.interventions,
        records=log.ledger.records,
        left_out=log.ledger.left_out,
    )


def _read_and_merge(
    tree: FileTree, source: TraceSource, database: sqlite3.Connection, log: EventLog
) -> RunTotals:
    """Read each record of the run in its own format, merge their events, and return the totals of all."""
    first, *others = source.parts or (source,)
    totals = _read_part(tree, first, log)
    for part in others:
        last_id = log.last_id
        log.start_over()
        part_totals = _read_part(tree, part, log)
        is_same_agent = READERS[part.format].read is READERS[first.format].read
        shares_work = merge_events(database, last_id, has_same_keys=is_same_agent)
        goes_on = not shares_work and READERS[part.format].counts_each_process
        totals = merge_totals(totals, part_totals, add_up=goes_on)
        message = f"This is another record of the run in {source.path}. The two are merged, and count once."
        log.notes.add("trace-duplicate", message, part.path, "info")
    if others:
        totals.judge_views = tuple(_renumber(view, database) for view in totals.judge_views)
    return totals


def _read_part(tree: FileTree, part: TraceSource, log: EventLog) -> RunTotals:
    READERS[part.format].read(tree, part, log)
    log.ledger.close_record()
    return log.totals


def _renumber(view: JudgeView, database: sqlite3.Connection) -> JudgeView:
    """Return a judge's view with the sequence numbers that its events have among those of other records."""
    ended_at = view.ended_at and tables.sequence_of_draft(database, view.ended_at)
    shortened = tuple(tables.sequence_of_draft(database, event_id) for event_id in view.shortened)
    return replace(view, ended_at=ended_at, shortened=shortened)


def _add_closing_notes(source: TraceSource, log: EventLog) -> None:
    """Add the findings that are the same for every format: replaced characters, and duplicates of the run."""
    if log.replaced_characters:
        characters = format_count(log.replaced_characters, "character")
        message = f"{characters} that cannot be stored as text had to be replaced."
        log.notes.add("trace-bad-characters", message, log.first_replaced_at, "info")
    if source.duplicates:
        message = f"This is a copy of the record in {source.path}, so it is not counted."
        log.notes.add("trace-duplicate", message, source.duplicates[0], "info")
