"""Read which files `reproof record` saw change, and while which actions were at work."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from posixpath import basename
from typing import NamedTuple

from workspaces.files.trees import FileTree
from workspaces.text.values import as_integer, as_list, as_object
from workspaces.traces.documents import read_entries
from workspaces.traces.events import at_event
from workspaces.traces.journal import KIND_KEY
from workspaces.traces.lines import read_records
from workspaces.traces.log import MAX_PATH_LENGTH
from workspaces.traces.notes import ReadingNotes
from workspaces.traces.readers.action_recorder.files import is_journal
from workspaces.traces.sources import TraceSource
from workspaces.traces.values import Record, as_string, as_timestamp

MAX_FILES = 100_000
MAX_ACTIONS = 100_000
_MAX_CHANGES_KEPT = 5  # of one file: the latest
_MAX_ACTIONS_AT_ONCE = 50


class FileChange(NamedTuple):
    """What the recorder saw of a file that had changed."""

    seen_at: float
    by: tuple[int, ...]  # the ids of the actions that were at work
    in_background: tuple[int, ...]  # those of them that had ended, and left a process running
    sha256: str = ""  # empty for a link, or a file that was too large
    size: int | None = None
    is_deleted: bool = False


@dataclass
class RecordedChanges:
    """The changes in one log. Paths start at the recorder's work folder."""

    of_files: dict[str, list[FileChange]] = field(default_factory=dict)  # the earliest first
    locators: dict[int, str] = field(default_factory=dict)  # of each action, by its id
    folders: dict[int, str] = field(default_factory=dict)  # the work folder of each command, by its id
    seen_to_end: set[int] = field(default_factory=set)  # the folder was surveyed after these actions
    with_unlisted_files: set[int] = field(default_factory=set)


def read_changes(tree: FileTree, source: TraceSource, file_names: Container[str]) -> RecordedChanges:
    """Return the changes of the files that have one of these names, in whatever folder."""
    recorded = RecordedChanges()
    for path in source.files:
        for position, record in _records_of(tree, path):
            action_id = as_integer(record.get("id"))
            if action_id is not None and "cwd" in record and len(recorded.locators) < MAX_ACTIONS:
                recorded.locators[action_id] = at_event(path, position)
                if record.get("tool") == "Execute":
                    recorded.folders[action_id] = as_string(record["cwd"])[:MAX_PATH_LENGTH]
            if action_id is not None and action_id in recorded.locators and _is_orderly_ending(record):
                recorded.seen_to_end.add(action_id)
            is_line_of_changes = record.get(KIND_KEY) == "changes"
            for changes in [record] if is_line_of_changes else as_list(record.get("changes")):
                _add_changes(recorded, as_object(changes), file_names)
    return recorded


def _is_orderly_ending(record: Record) -> bool:
    is_ending = record.get(KIND_KEY, "end") == "end"
    return is_ending and record.get("stopped") not in ("interrupted", "unfinished")


def _records_of(tree: FileTree, path: str) -> Iterator[tuple[int, Record]]:
    if is_journal(tree, path):
        return read_records(tree, path, ReadingNotes())
    return ((entry.position, as_object(entry.value)) for entry in read_entries(tree, path, ReadingNotes()))


def _add_changes(recorded: RecordedChanges, changes: Record, file_names: Container[str]) -> None:
    seen_at = as_timestamp(changes.get("seen_at"))
    if seen_at is None:
        return
    change = FileChange(seen_at, _ids_in(changes.get("by")), _ids_in(changes.get("in_background")))
    if changes.get("unlisted"):
        recorded.with_unlisted_files.update(
            action_id for action_id in change.by if action_id in recorded.locators
        )
    for path, described in as_object(changes.get("written")).items():
        if basename(path) in file_names:
            fields = as_object(described)
            sha256 = as_string(fields.get("sha256"))[:64]
            _add_change(recorded, path, change._replace(sha256=sha256, size=as_integer(fields.get("bytes"))))
    for path in map(as_string, as_list(changes.get("deleted"))):
        if basename(path) in file_names:
            _add_change(recorded, path, change._replace(is_deleted=True))


def _add_change(recorded: RecordedChanges, path: str, change: FileChange) -> None:
    """Keep a change once, though the export may give it for several actions. The journal's word is last."""
    has_room = path in recorded.of_files or len(recorded.of_files) < MAX_FILES
    if has_room and len(path) <= MAX_PATH_LENGTH:
        others = [other for other in recorded.of_files.get(path, ()) if other.seen_at != change.seen_at]
        recorded.of_files[path] = sorted([*others, change], key=lambda each: each.seen_at)[
            -_MAX_CHANGES_KEPT:
        ]


def _ids_in(value: object) -> tuple[int, ...]:
    numbers = map(as_integer, as_list(value)[-_MAX_ACTIONS_AT_ONCE:])
    return tuple(number for number in numbers if number is not None)
