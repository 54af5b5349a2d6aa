"""The tables of a trace's index, and the step that puts its events in order.

While a run is read, its events are rows of `drafts`, known by `id` in the order of reading. That table and
the reader's `memo` are in a scratch database, which is not kept. Afterwards the drafts are sorted by `place`
and copied to `events`, where each is known by its `sequence` number. `texts` and `paths` stay keyed by `id`.
"""

import sqlite3
from typing import NamedTuple

from workspaces.traces.events import INDEX_VERSION

# The characters in a preview, from a text's start and from its end. Long output is mostly read for its end.
PREVIEW_HEAD_LENGTH = 1200
PREVIEW_TAIL_LENGTH = 1800
# The stored overview has this many stretches, which `TraceIndex.overview` merges into fewer.
OVERVIEW_BUCKETS = 1200

# The columns that `drafts` and `events` share.
_COLUMNS = """
    at, kind, activity, tool, title, is_command, outcome, exit_code, time, seconds, depth, background,
    stepped_in"""
_CREATE_TABLES = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA temp_store = FILE;
PRAGMA user_version = {INDEX_VERSION};
ATTACH '' AS scratch;
PRAGMA scratch.journal_mode = OFF;
PRAGMA scratch.cache_size = -16000;
CREATE TABLE scratch.memo (topic, key, value, PRIMARY KEY (topic, key));
CREATE TABLE scratch.drafts (
    id INTEGER PRIMARY KEY, place, is_call, parent, launched_by, ended_by, {_COLUMNS}
);
-- How `merging` knows an event in another record of the run. It is filled only if there is one.
CREATE TABLE scratch.marks (id INTEGER PRIMARY KEY, call_key, content);
CREATE TABLE scratch.numbers (id INTEGER PRIMARY KEY, sequence);

CREATE TABLE summary (json);
CREATE TABLE events (sequence INTEGER PRIMARY KEY, id INTEGER, parent, launched_by, ended_by, {_COLUMNS});
-- A text is its pieces in order. `ends` stands for a long `body` and comes first, so previews skip that.
CREATE TABLE texts (id INTEGER, field, length, ends, body);
CREATE INDEX texts_by_event ON texts (id, field);
CREATE TABLE paths (id INTEGER, role, path, name, UNIQUE (id, role, path));
-- The locators of the records that repeat an event, so that a citation of any of them opens it.
CREATE TABLE aliases (at PRIMARY KEY, id INTEGER) WITHOUT ROWID;
CREATE TABLE left_out (reason, at, text);
CREATE TABLE tools (name, calls);
CREATE TABLE overview (first INTEGER PRIMARY KEY, events, reading, writing, executing, failures, person);
"""
_PUT_IN_ORDER = f"""
INSERT INTO numbers SELECT id, row_number() OVER (ORDER BY place) FROM drafts;
INSERT INTO events
SELECT numbers.sequence, drafts.id,
    (SELECT sequence FROM numbers other WHERE other.id = parent),
    (SELECT sequence FROM numbers other WHERE other.id = launched_by),
    (SELECT sequence FROM numbers other WHERE other.id = ended_by), {_COLUMNS}
FROM drafts JOIN numbers USING (id) ORDER BY numbers.sequence;
CREATE INDEX events_by_locator ON events (at);
CREATE INDEX events_by_id ON events (id);
CREATE INDEX failed_events ON events (sequence) WHERE outcome = 'failed';
CREATE INDEX left_out_by_reason ON left_out (reason);
CREATE INDEX paths_by_name ON paths (name);
INSERT INTO tools SELECT tool, count(*) FROM events WHERE tool != '' GROUP BY tool;
INSERT INTO overview
SELECT min(sequence), count(*), sum(activity = 'reading'), sum(activity = 'writing'),
    sum(activity = 'executing'), sum(outcome = 'failed'), count(nullif(stepped_in, 0))
FROM events GROUP BY (sequence - 1) * {OVERVIEW_BUCKETS} / (SELECT max(sequence) FROM events);
"""
_COUNT_DRAFTS = """
SELECT
    count(*),
    total(is_call),
    total(is_command),
    total(is_command AND outcome = 'failed' AND NOT background),
    total(background),
    total(background AND outcome = 'failed'),
    total(stepped_in)
FROM drafts
"""
_MARK_LATER_PROMPTS = """
UPDATE drafts SET stepped_in = 1
WHERE kind = 'user' AND stepped_in IS NULL AND depth = 0
    AND place > (SELECT min(place) FROM drafts WHERE kind IN ('assistant', 'reasoning', 'tool'))
"""


class EventCounts(NamedTuple):
    """How many events of each sort a run has, in the order of `_COUNT_DRAFTS`."""

    events: int
    tool_calls: int
    commands: int
    failed_commands: int
    background_jobs: int
    failed_background_jobs: int
    interventions: int


def create_tables(database: sqlite3.Connection) -> None:
    database.executescript(_CREATE_TABLES)


def mark_interventions(database: sqlite3.Connection) -> None:
    """Mark each prompt to the main agent that follows its first action, unless the reader knew better."""
    database.execute(_MARK_LATER_PROMPTS)


def sequence_of_draft(database: sqlite3.Connection, draft_id: int) -> int:
    """Return the sequence number that a draft will get."""
    query = "SELECT count(*) FROM drafts WHERE place <= (SELECT place FROM drafts WHERE id = ?)"
    (sequence,) = database.execute(query, (draft_id,)).fetchone()
    return int(sequence)


def count_drafts(database: sqlite3.Connection) -> EventCounts:
    counts = database.execute(_COUNT_DRAFTS).fetchone()
    return EventCounts._make(int(count) for count in counts)


def put_events_in_order(database: sqlite3.Connection) -> None:
    """Copy the drafts to `events` in order, then fill the tables that are derived from those."""
    database.executescript(_PUT_IN_ORDER)
