"""JSON Lines, one record at a time. The same records may be spelt as one array, or each on several lines."""

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

from workspaces.evidence.locators import at_lines, at_pointer
from workspaces.files.trees import FileTree
from workspaces.text.strings import byte_size
from workspaces.traces import streams
from workspaces.traces.documents import MAX_OPENING_BYTES, MAX_OPENING_RECORDS, JsonDocument
from workspaces.traces.markers import has_name_of_log
from workspaces.traces.notes import ReadingNotes
from workspaces.traces.streams import BoundedStream, UnreadableError, open_trace
from workspaces.traces.values import Record

# How many lines of standard error, or of records that tell nothing, may come among a trace's first records.
MAX_OPENING_LINES = 20_000
# With more other lines than this for each record, a file not named as a log is taken to only quote them.
MAX_OTHER_LINES_PER_RECORD = 3

_MAX_OPENING_LINE_BYTES = 8_000_000
_SKIPPED_PIECE_BYTES = 1024 * 1024
_DECODER = json.JSONDecoder(strict=False)
# How a file starts that is an array of objects, or whose first object is indented over several lines.
_DOCUMENT_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:(?P<array>\[)\s*\{|\{\r?\n\s+")')
_DOCUMENT_START_BYTES = 200
_PIECE_OF_RECORD = re.compile(rb'^\{\s*\S|^\[[\[{]|"(?:type|role)": ?"|"\}+\s*$')


def read_records(tree: FileTree, path: str, notes: ReadingNotes) -> Iterator[tuple[int, Record]]:
    """Yield each JSON object with its line number or position, and open it in the ledger.

    Any other line that is not blank is noted.
    """
    if start := _document_start(tree, path):
        yield from _read_document_records(tree, path, notes, is_array=bool(start["array"]))
    else:
        yield from _read_line_records(tree, path, notes)
    notes.ledger.close_record()


def _document_start(tree: FileTree, path: str) -> re.Match[bytes] | None:
    with suppress(UnreadableError), open_trace(tree, path) as file:
        return _DOCUMENT_START.match(file.read(_DOCUMENT_START_BYTES))
    return None


def _read_document_records(
    tree: FileTree, path: str, notes: ReadingNotes, *, is_array: bool
) -> Iterator[tuple[int, Record]]:
    with open_trace(tree, path) as file:
        document = JsonDocument(file)
        try:
            for position, value in enumerate(document.values(), 1):
                at = (
                    at_pointer(path, [str(position - 1)])
                    if is_array
                    else at_lines(path, document.line_number)
                )
                notes.ledger.open_record(at, value)
                if isinstance(value, dict):
                    yield position, value
                else:
                    notes.add_bad_line("This entry is not a JSON object and was left out.", at)
        except UnreadableError as error:
            notes.add_unread_rest(error, at_lines(path, document.line_number))


def _read_line_records(tree: FileTree, path: str, notes: ReadingNotes) -> Iterator[tuple[int, Record]]:
    number = 0
    is_log = has_name_of_log(path)
    try:
        with open_trace(tree, path) as file:
            while line := file.readline(streams.MAX_RECORD_BYTES + 1):
                number += 1
                at = at_lines(path, number)
                if len(line) > streams.MAX_RECORD_BYTES and not line.endswith(b"\n"):
                    _skip_rest_of_line(file)
                    notes.ledger.open_record(at, None)
                    limit = byte_size(streams.MAX_RECORD_BYTES)
                    notes.add_bad_line(f"This line is longer than {limit} and was not read.", at)
                    continue
                record = _parse_record(line)
                if record is None and is_log and (record := _parse_record_among_text(line)):
                    notes.add("trace-stray-text", "Of this line, only the JSON object is shown.", at, "info")
                if record is not None:
                    del line  # it may be huge, and would stay in memory while the caller works
                    notes.ledger.open_record(at, record)
                    yield number, record
                elif line.strip():
                    notes.ledger.open_record(at, line.decode(errors="replace").rstrip())
                    _note_other_line(line, at, notes)
    except UnreadableError as error:
        at = at_lines(path, number + 1)
        notes.ledger.open_record(at, None)
        notes.ledger.leave_out("unreadable")
        notes.add("trace-cut-short", f"{error} The rest was not read.", at)


def _note_other_line(line: bytes, at: str, notes: ReadingNotes) -> None:
    """Warn of a line that may be a damaged record, and only count one of plain text."""
    if _PIECE_OF_RECORD.search(line):
        notes.add_bad_line("This line is not a JSON object and was left out.", at)
    else:
        notes.add_plain_line(at)


def opening_records(
    tree: FileTree, path: str, tells_nothing: Callable[[Record], bool] = lambda _: False
) -> list[Record]:
    """Return the first records of a file, or none if it is prose or code that only quotes some.

    Those for which `tells_nothing` holds are passed over, however large they are.
    """
    records: list[Record] = []
    is_document = bool(_document_start(tree, path))
    with suppress(UnreadableError), open_trace(tree, path) as file:
        if not is_document:
            return _opening_line_records(file, tells_nothing, is_log=has_name_of_log(path))
        opening = io.BufferedReader(BoundedStream(file, MAX_OPENING_BYTES, stop_at_limit=True))
        for value in JsonDocument(opening).values():
            if isinstance(value, dict) and not tells_nothing(value):
                records.append(value)
            if len(records) == MAX_OPENING_RECORDS:
                break
    return records


def _opening_line_records(
    file: IO[bytes], tells_nothing: Callable[[Record], bool], *, is_log: bool
) -> list[Record]:
    records: list[Record] = []
    bytes_kept = 0
    other_lines = 0  # since the first record
    for line in _opening_lines(file):
        record = _parse_record(line)
        if record is None and is_log:
            record = _parse_record_among_text(line)
        if record is None:
            if not records and _opens_quotation(line):
                return []
            other_lines += bool(records and line.strip())
        elif not tells_nothing(record):
            records.append(record)
            bytes_kept += len(line)
            if len(records) == MAX_OPENING_RECORDS or bytes_kept > MAX_OPENING_BYTES:
                break
    return records if is_log or other_lines <= MAX_OTHER_LINES_PER_RECORD * len(records) else []


def _opening_lines(file: IO[bytes]) -> Iterator[bytes]:
    """Yield a file's first lines. Very long ones, as of a document on one line, are passed over unread."""
    with suppress(UnreadableError):
        for _ in range(MAX_OPENING_LINES):
            line = file.readline(_MAX_OPENING_LINE_BYTES)
            if not line:
                return
            if len(line) < _MAX_OPENING_LINE_BYTES:
                yield line
            else:
                _skip_rest_of_line(file)


def _opens_quotation(line: bytes) -> bool:
    """Return whether a line opens a Markdown code block or a Python string of several lines."""
    return line.startswith((b"```", b"~~~")) or line.rstrip().endswith(b'"""')


def _parse_record(line: bytes) -> Record | None:
    """Return the JSON object on a line, or None if the line holds anything else."""
    if b"{" not in line:
        return None
    # Bytes that are not UTF-8 become half surrogates, which are replaced and counted with the rest.
    text = line.decode(errors="surrogateescape").removeprefix("\ufeff")
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _parse_record_among_text(line: bytes) -> Record | None:
    """Return a record that shares its line with standard error or a time stamp, or None if there is none."""
    start = line.find(b'{"')
    if start < 0 or b'"' in line[:start]:  # it would be a part of some larger JSON
        return None
    try:
        value, _ = _DECODER.raw_decode(line[start:].decode(errors="surrogateescape"))
    except (ValueError, RecursionError):
        return None
    return value if "type" in value else None


def _skip_rest_of_line(file: IO[bytes]) -> None:
    while piece := file.readline(_SKIPPED_PIECE_BYTES):
        if piece.endswith(b"\n"):
            return
