"""Tell a recorder's export and its journal, and pair the two."""

import json
import posixpath
import re
from contextlib import suppress
from itertools import islice

from workspaces.files.trees import FileTree
from workspaces.text.values import as_object
from workspaces.traces.documents import MAX_OPENING_BYTES, read_entries
from workspaces.traces.journal import EXPORT_NAME, JOURNAL_START
from workspaces.traces.judge_view import TOOL_ACTIVITIES
from workspaces.traces.lines import opening_records
from workspaces.traces.notes import ReadingNotes
from workspaces.traces.sources import TraceSource
from workspaces.traces.streams import UnreadableError, open_trace
from workspaces.traces.values import Record, as_string, first_string

FORMAT = "action-recorder"
EXPORT_TOOL = "ExportRecord"

_RECORDER_TOOLS = (*TOOL_ACTIVITIES, EXPORT_TOOL)
_MAX_EXAMINED_ENTRIES = 3
_JOURNAL_START_BYTES = 100
# A call of one of the recorder's tools, as an agent's own trace names it.
_CALL_THROUGH_RECORDER = re.compile(rb'(?:__(?:read|write)_file|execute_cmd)"')


def find_recorder_logs(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each export, with the journal in its folder, and for each journal without one."""
    journals = [path for path in paths if is_journal(tree, path)]
    exports = [path for path in paths if path not in journals and _is_export(tree, path)]
    sources = []
    for export in exports:
        folder, name = posixpath.split(export)
        beside = [path for path in journals if posixpath.dirname(path) == folder]
        own_journals = beside[:1] if name.startswith(EXPORT_NAME) else []
        journals = [path for path in journals if path not in own_journals]
        sources.append(TraceSource(FORMAT, (export, *own_journals)))
    return sources + [TraceSource(FORMAT, (path,)) for path in journals]


def is_journal(tree: FileTree, path: str) -> bool:
    return bool(re.match(JOURNAL_START, _first_bytes(tree, path, _JOURNAL_START_BYTES)))


def is_from_reproof(tree: FileTree, source: TraceSource) -> bool:
    """Return whether `reproof record` wrote a trace: its log has a journal, or says where it worked."""
    if source.format != FORMAT:
        return False
    return is_journal(tree, source.files[-1]) or any(
        "cwd" in record for record in opening_records(tree, source.path)
    )


def _is_export(tree: FileTree, path: str) -> bool:
    notes = ReadingNotes()
    first_entries = list(islice(read_entries(tree, path, notes), _MAX_EXAMINED_ENTRIES))
    if first_entries:
        return any(_is_recorded_action(as_object(entry.value)) for entry in first_entries)
    # Only its name tells an empty log from any other empty list.
    is_valid_json = not notes.counts
    return is_valid_json and (path == EXPORT_NAME or f"/{path}".endswith(f"/log/{EXPORT_NAME}"))


def _is_recorded_action(action: Record) -> bool:
    return "arguments" in action and "result" in action and as_string(action.get("tool")) in _RECORDER_TOOLS


def is_driven_by(tree: FileTree, log: TraceSource, trace_path: str) -> bool:
    """Return whether an agent's own trace opens with calls that a recorder's log has among its first."""
    opening = _first_bytes(tree, trace_path, MAX_OPENING_BYTES)
    if not _CALL_THROUGH_RECORDER.search(opening):
        return False
    for record in opening_records(tree, log.files[-1]):  # a journal, if there is one, has all the calls
        argument = first_string(as_object(record.get("arguments")), "cmd", "path")
        if argument and json.dumps(argument)[:-1].encode() in opening:
            return True
    return False


def _first_bytes(tree: FileTree, path: str, count: int) -> bytes:
    with suppress(UnreadableError), open_trace(tree, path) as file:
        return file.read(count)
    return b""
