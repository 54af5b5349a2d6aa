"""Trackio's own event files: `traces/<id>/index.json` and the chunks of events beside it."""

import posixpath
import re
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from workspaces.files.trees import FileTree
from workspaces.text.values import as_integer, as_object
from workspaces.traces.documents import read_entries
from workspaces.traces.drafts import draft_message, draft_status
from workspaces.traces.events import at_event
from workspaces.traces.log import MAX_NESTING, EventLog
from workspaces.traces.notes import MAX_QUOTED_NAME_LENGTH, ReadingNotes
from workspaces.traces.readers.claude_code.results import claude_call_ending
from workspaces.traces.readers.codex_rollout.results import parse_codex_output
from workspaces.traces.sources import TraceReader, TraceSource
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import Record, as_string, join_texts, milliseconds_as_seconds, pretty_text

FORMAT = "trackio-events"

_EVENT_KEYS = {"sequence", "kind", "turn", "title"}
# A trace's folder within its logbook: `traces/<id>`, perhaps under `.trackio/logbook/` or `trackio/`.
_TRACE_FOLDER = re.compile(r"(?:\A|/)(?:\.trackio/logbook/|trackio/)?traces/[^/]+\Z")

# The memo's topics: the keys of the calls, and of the results, that have been read.
_SEEN_CALLS = "seen calls"
_SEEN_RESULTS = "seen results"


@dataclass
class _TraceHeader:
    """What a trace's `index.json` says."""

    run_id: str = ""
    title: str = ""
    model: str = ""
    seconds: float | None = None
    started_at: Any = None
    chunk_names: list[str] = field(default_factory=list)


def find_trackio_traces(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each folder of chunks. Of two copies of a trace, the larger is read."""
    # A published logbook and the working copy inside it hold the same traces.
    copies_by_run: dict[tuple[str, str], list[tuple[str, ...]]] = {}
    for folder, chunks in _chunks_by_folder(tree, paths).items():
        header_path = posixpath.join(folder, "index.json")
        run_id = _read_header(tree, header_path).run_id
        if run_id:
            home = _TRACE_FOLDER.sub("", folder)
            files = (header_path, *chunks)
        else:
            home = folder
            files = tuple(chunks)
        copies_by_run.setdefault((home, run_id), []).append(files)

    sources = []
    for (_, run_id), copies in copies_by_run.items():
        largest, *others = sorted(copies, key=lambda files: _total_size(tree, files), reverse=True)
        duplicates = tuple(chain.from_iterable(others))
        sources.append(TraceSource(FORMAT, largest, run_ids=(run_id,), duplicates=duplicates))
    return sources


def _chunks_by_folder(tree: FileTree, paths: list[str]) -> dict[str, list[str]]:
    """Return the files of events in each folder, in the order of their numbers."""
    chunks: dict[str, list[str]] = {}
    for path in sorted(paths, key=lambda path: (len(path), path)):
        if _is_chunk(tree, path):
            chunks.setdefault(posixpath.dirname(path), []).append(path)
    return chunks


def _is_chunk(tree: FileTree, path: str) -> bool:
    first_entry = next(read_entries(tree, path, ReadingNotes()), None)
    if first_entry is None or first_entry.key != "events":
        return False
    return _EVENT_KEYS.issubset(as_object(first_entry.value))


def _total_size(tree: FileTree, paths: tuple[str, ...]) -> int:
    return sum(tree.files[path].size for path in paths)


def _read_header(tree: FileTree, path: str) -> _TraceHeader:
    """Return what an `index.json` says, which is nothing if the file is absent."""
    header = _TraceHeader()
    if path not in tree:
        return header
    for key, _, value in read_entries(tree, path, ReadingNotes()):
        match key:
            case "id":
                header.run_id = as_string(value)
            case "title":
                header.title = as_string(value)
            case "model":
                header.model = as_string(value)
            case "duration_ms":
                header.seconds = milliseconds_as_seconds(value)
            case "started_at":
                header.started_at = value
            case "chunks":
                chunk_path = as_string(as_object(value).get("file"))
                header.chunk_names.append(posixpath.basename(chunk_path))
    return header


def read_trackio_trace(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    if any(source.run_ids):  # only a header gives a run its id
        header = _read_header(tree, source.path)
        chunks = source.files[1:]
    else:
        header = _TraceHeader()
        chunks = source.files
    totals = log.totals
    totals.title = header.title
    totals.stated_seconds = header.seconds
    totals.add_model(header.model)
    totals.add_time(header.started_at)
    totals.records_failures = False  # until a command's result says how it ended

    present_names = {posixpath.basename(path) for path in chunks}
    for name in sorted(set(header.chunk_names) - present_names):
        log.notes.add_missing_file(f"The file of events {name[:MAX_QUOTED_NAME_LENGTH]}", source.path)
    for path in chunks:
        for entry in read_entries(tree, path, log.notes):
            if entry.key == "events":
                log.ledger.open_record(entry.locator(path), entry.value)
                _read_event(log, as_object(entry.value), path, entry.position)


def _read_event(log: EventLog, event: Record, path: str, position: int) -> None:
    at = at_event(path, position)
    kind = event.get("kind")
    text = pretty_text(event.get("text"))
    call_key = as_string(event.get("call_id")) or at
    time = log.totals.add_time(event.get("timestamp"))
    stated_depth = as_integer(event.get("depth")) or 0
    depth = max(0, min(stated_depth, MAX_NESTING))
    if kind in ("user", "assistant", "reasoning"):
        log.add(draft_message(kind, text), at, time, depth=depth)
    elif kind == "status":
        title = as_string(event.get("title")) or "Status"
        details = join_texts(text, pretty_text(event.get("output")))
        log.add(draft_status(title, details), at, time, depth=depth)
    elif kind == "tool_call":
        log.leave_out("repeat")
        if log.memo.mark_if_new(_SEEN_CALLS, call_key):
            draft = draft_call(as_string(event.get("tool_name")), event.get("input"))
            log.add_call(call_key, draft, at, time, depth=depth)
    elif kind == "tool_result":
        log.leave_out("repeat")
        if log.memo.mark_if_new(_SEEN_RESULTS, call_key):
            call_id = log.call_for_result(call_key, at, time)
            output = pretty_text(event.get("output")) or text
            _add_result(log, call_id, output, event.get("status"), time)
    else:
        log.notes.add_unknown_record(as_string(kind))


def _add_result(log: EventLog, call_id: int, output: str, status: object, time: float | None) -> None:
    """Give a call its output and its ending.

    Trackio keeps no exit code, but the agent's own words for one stay in the output. A result with a status
    is read as Claude Code's, and any other as Codex's.
    """
    log.append_text(call_id, "output", output)
    is_command = log.state(call_id).is_command
    if status in ("success", "error"):
        outcome, exit_code = claude_call_ending(output, is_error=status == "error")
        if is_command and output.startswith("Command running in background"):
            outcome = "running"
            log.amend(call_id, background=True)
    else:
        parsed = parse_codex_output(output)
        outcome = parsed.outcome
        exit_code = parsed.exit_code
    log.end_call(call_id, outcome, exit_code, time=time)
    if is_command and outcome != "unknown":
        log.totals.records_failures = True


READER = TraceReader(FORMAT, "Trackio", find_trackio_traces, read_trackio_trace)
