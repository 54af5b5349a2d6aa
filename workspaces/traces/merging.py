"""Merge a second record of a run into the first, once both have been read into one log.

An event that both have is called a twin. It stays once, with whatever either record knows about it. Any other
event of the second record goes after the twin that it followed there.
"""

import hashlib
import posixpath
import sqlite3
from dataclasses import replace

from workspaces.traces.drafts import EventDraft
from workspaces.traces.shell import unwrap_script
from workspaces.traces.totals import RunTotals
from workspaces.traces.values import sum_known

# Formats wrap and cut a message in their own ways, so only its start is compared.
_COMPARED_MESSAGE_LENGTH = 100
_OTHER_CALL = b"other call"
# The ends of a place that come before, and after, any id.
_BEFORE_ALL = b"\0\0\0\0"
_AFTER_ALL = b"\xff\xff\xff\xff"

_PREPARE = """
CREATE INDEX IF NOT EXISTS scratch.marks_by_key ON marks (call_key, id);
CREATE INDEX IF NOT EXISTS scratch.marks_by_content ON marks (content, id);
DROP TABLE IF EXISTS scratch.twins;
DROP TABLE IF EXISTS scratch.free;
DROP TABLE IF EXISTS scratch.second;
CREATE TABLE scratch.twins (id INTEGER PRIMARY KEY, first INTEGER UNIQUE);
CREATE TABLE scratch.free (content, place, id, has_key, PRIMARY KEY (content, place)) WITHOUT ROWID;
"""
_PAIR_BY_KEY = """
INSERT OR IGNORE INTO twins
SELECT second.id, first.id FROM marks second JOIN marks first USING (call_key)
WHERE second.id > :last AND first.id <= :last"""
_LIST_FREE = """
INSERT INTO free SELECT content, place, id, call_key IS NOT NULL FROM marks JOIN drafts USING (id)
WHERE id <= :last AND id NOT IN (SELECT first FROM twins)"""
_LIST_SECOND = """
CREATE TABLE scratch.second AS SELECT id, place, content, call_key IS NOT NULL AS has_key
FROM drafts JOIN marks USING (id) WHERE id > :last ORDER BY place"""
_PLACE_OF_TWIN = "SELECT place FROM twins JOIN drafts ON drafts.id = first WHERE twins.id = ?"
_FOLD_TWINS = """
UPDATE drafts SET
    outcome = iif(drafts.outcome IN ('unknown', 'running') AND other.outcome != 'unknown'
        OR drafts.exit_code IS NULL AND other.exit_code IS NOT NULL, other.outcome, drafts.outcome),
    exit_code = coalesce(drafts.exit_code, other.exit_code),
    time = coalesce(drafts.time, other.time),
    seconds = coalesce(drafts.seconds, other.seconds),
    background = max(drafts.background, other.background),
    launched_by = coalesce(drafts.launched_by, other.launched_by),
    ended_by = coalesce(drafts.ended_by, other.ended_by),
    stepped_in = coalesce(drafts.stepped_in, other.stepped_in)
FROM twins JOIN drafts other USING (id) WHERE drafts.id = twins.first;
UPDATE drafts SET parent = first FROM twins WHERE twins.id = parent;
UPDATE drafts SET launched_by = first FROM twins WHERE twins.id = launched_by;
UPDATE drafts SET ended_by = first FROM twins WHERE twins.id = ended_by;
UPDATE aliases SET id = first FROM twins WHERE twins.id = aliases.id;
INSERT OR IGNORE INTO aliases SELECT at, first FROM twins JOIN drafts USING (id);
INSERT OR IGNORE INTO paths SELECT first, role, path, name FROM twins JOIN paths USING (id);

-- Of each of a twin's texts, the longer is kept.
CREATE TABLE scratch.longer AS
SELECT id, first, field FROM twins JOIN texts USING (id) GROUP BY id, field
HAVING total(length) > (SELECT total(length) FROM texts own WHERE own.id = first AND own.field = texts.field);
DELETE FROM texts WHERE (id, field) IN (SELECT first, field FROM longer);
UPDATE texts SET id = first FROM longer WHERE longer.id = texts.id AND longer.field = texts.field;
DROP TABLE longer;

DELETE FROM texts WHERE id IN (SELECT id FROM twins);
DELETE FROM paths WHERE id IN (SELECT id FROM twins);
DELETE FROM marks WHERE id IN (SELECT id FROM twins);
DELETE FROM drafts WHERE id IN (SELECT id FROM twins);
-- ATIF may have a command's result without the command, which the first record has counted.
UPDATE drafts SET is_command = 0 WHERE kind = 'status' AND id IN (SELECT id FROM second);
"""


def content_mark(draft: EventDraft) -> bytes:
    """Return what an event has in common with its twin in any format."""
    files = sorted(posixpath.basename(path) for _, path in draft.paths if path)
    if draft.kind != "tool":
        words = "".join(draft.output[: 4 * _COMPARED_MESSAGE_LENGTH].split())
        text = f"{draft.kind} {draft.title} {words[:_COMPARED_MESSAGE_LENGTH]}"
    elif draft.is_command:
        text = "".join(character for character in unwrap_script(draft.input) if character.isalnum())
    elif files:
        text = f"{draft.activity} {files[0]}"
    else:
        return _OTHER_CALL  # each format has its own names for these, so they pair up in order
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def merge_events(database: sqlite3.Connection, last_of_first: int, *, has_same_keys: bool) -> bool:
    """Merge the drafts after the id `last_of_first` into the others. Return whether they share any work.

    With `has_same_keys`, the two records are known to give a call the same id.
    """
    boundary = {"last": last_of_first}
    database.executescript(_PREPARE)
    shares_keys = database.execute(_PAIR_BY_KEY, boundary).rowcount > 0
    query = "SELECT 1 FROM marks WHERE id > :last AND call_key IS NOT NULL"
    if has_same_keys and not shares_keys and database.execute(query, boundary).fetchone():
        return False  # all its calls are new, so it goes on where the first ends
    database.execute(_LIST_FREE, boundary)
    database.execute(_LIST_SECOND, boundary)
    _pair_by_content(database, shares_keys=shares_keys)
    _place_the_rest(database, last_of_first)
    query = "SELECT 1 FROM twins JOIN drafts USING (id) WHERE kind IN ('tool', 'assistant')"
    shares_work = database.execute(query).fetchone() is not None
    database.executescript(_FOLD_TWINS)
    return shares_work


def _pair_by_content(database: sqlite3.Connection, *, shares_keys: bool) -> None:
    """Give each event of the second record the next free one of the first that says the same.

    Where the records have the agent's own ids for calls, two calls with different ids are two calls.
    """
    position = b""
    for event_id, content, has_key in database.execute("SELECT id, content, has_key FROM second"):
        if paired := database.execute(_PLACE_OF_TWIN, (event_id,)).fetchone():
            (position,) = paired
            continue
        query = "SELECT id, place, has_key FROM free WHERE content = ? AND place > ? ORDER BY place LIMIT 1"
        found = database.execute(query, (content, position)).fetchone()
        found = found or database.execute(query, (content, b"")).fetchone()
        if found is None:
            continue
        twin_id, twin_place, twin_has_key = found
        if not (shares_keys and has_key and twin_has_key):
            position = twin_place
            database.execute("INSERT INTO twins VALUES (?, ?)", (event_id, twin_id))
            database.execute("DELETE FROM free WHERE content = ? AND place = ?", (content, twin_place))


def _place_the_rest(database: sqlite3.Connection, last_of_first: int) -> None:
    """Move each event that only the second record has to just after the twin before it."""
    anchor = _place_before_first_twin(database, last_of_first)
    if anchor is None:
        return  # the second record goes on where the first ends
    for event_id, place in database.execute("SELECT id, place FROM second"):
        if paired := database.execute(_PLACE_OF_TWIN, (event_id,)).fetchone():
            (anchor,) = paired
        else:
            new_place = anchor + _AFTER_ALL + place
            database.execute("UPDATE drafts SET place = ? WHERE id = ?", (new_place, event_id))


def _place_before_first_twin(database: sqlite3.Connection, last_of_first: int) -> bytes | None:
    """Return the place of the event before the first twin, or None if there is no twin."""
    query = "SELECT min(place) FROM twins JOIN drafts ON drafts.id = first"
    (first_place,) = database.execute(query).fetchone()
    if first_place is None:
        return None
    query = "SELECT max(place) FROM drafts WHERE place < ? AND id <= ?"
    (place,) = database.execute(query, (first_place, last_of_first)).fetchone()
    return bytes(place or _BEFORE_ALL)


def merge_totals(first: RunTotals, second: RunTotals, *, add_up: bool) -> RunTotals:
    """Return a run's totals from those of two records: their sum if `add_up`, or else the fuller figures."""
    merged = replace(
        first,
        title=first.title or second.title,
        models=first.models | second.models,
        records_failures=first.records_failures or second.records_failures,
    )
    merged.add_time(second.first_time)
    merged.add_time(second.last_time)
    if add_up:
        merged.tokens += second.tokens
        merged.tokens_uncertain |= second.tokens_uncertain
        merged.cost_usd = sum_known([first.cost_usd, second.cost_usd])
        merged.stated_seconds = sum_known([first.stated_seconds, second.stated_seconds])
        return merged
    if (second.tokens.total or 0) > (first.tokens.total or 0):
        merged.tokens = second.tokens
        merged.tokens_uncertain = second.tokens_uncertain
    merged.cost_usd = _largest_known(first.cost_usd, second.cost_usd)
    merged.stated_seconds = None
    merged.stated_seconds = _largest_known(merged.seconds, first.seconds, second.seconds)
    return merged


def _largest_known(*amounts: float | None) -> float | None:
    return max((amount for amount in amounts if amount is not None), default=None)
