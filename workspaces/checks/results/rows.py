"""Result files read as rows: a line of a table, or an object of a JSON file, with its plain values."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from workspaces.evidence.json_metrics import parse_json_keeping_digits
from workspaces.evidence.locators import Locator, at_lines, at_pointer, pointer_line
from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree, suffix
from workspaces.readers.repository.inventory import is_result_file
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import make_storable
from workspaces.text.tables import TABLE_SUFFIXES, TableError, holds_number, read_data_table

# A larger file holds raw data rather than what is reported.
MAX_RESULT_FILE_BYTES = 100_000
MAX_RESULT_BYTES = 1_500_000
MAX_RESULT_FILES = 500
_MAX_NAME_LENGTH = 100

_ROW_SUFFIXES = (*TABLE_SUFFIXES, ".json", ".jsonl")
_NAME_WORD = lazy_pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


@dataclass(frozen=True, slots=True)
class ResultRow:
    """The values that stand together in a result file, spelled as they are there."""

    values: dict[str, str]
    line: int | None = None  # in a table or in JSON Lines
    keys: tuple[str, ...] = ()  # that lead to it in JSON


@dataclass(frozen=True)
class ResultFile:
    """A small table or JSON file that a run wrote."""

    path: str
    text: str
    rows: list[ResultRow]

    def at(self, row: ResultRow, name: str) -> str:
        """Return the locator of the line that holds one of a row's values. In JSON that takes a scan."""
        if row.line:
            return at_lines(self.path, row.line)
        pointed = at_pointer(self.path, (*row.keys, name))
        is_one_line = "\n" not in self.text.strip()
        line = None if is_one_line else pointer_line(self.text, Locator.parse(pointed).pointer or "")
        return at_lines(self.path, line) if line else pointed

    def sibling_rows(self) -> list[list[ResultRow]]:
        """Return the rows in groups that are each one table: those of one parent, with the same names."""
        groups: dict[tuple[tuple[str, ...], ...], list[ResultRow]] = {}
        for row in self.rows:
            groups.setdefault((row.keys[:-1], tuple(row.values)), []).append(row)
        return list(groups.values())


def result_paths(evidence: Evidence, own_files: Iterable[str]) -> list[str]:
    """Return the author's files that a run wrote, going by their names, and the data that targets cite."""
    cited = {path for target in evidence.linkable.values() for path in target.files}
    listed = set(evidence.result_files)
    return [
        path
        for path in own_files
        if path in listed or is_result_file(path) or (path in cited and suffix(path) in _ROW_SUFFIXES)
    ]


def read_result_files(tree: FileTree, paths: Iterable[str]) -> list[ResultFile]:
    """Read the small tables and JSON files among `paths`, in that order, as far as the limits allow."""
    files: list[ResultFile] = []
    room = MAX_RESULT_BYTES
    for path in paths:
        size = tree.files[path].size
        if suffix(path) in _ROW_SUFFIXES and size <= min(room, MAX_RESULT_FILE_BYTES):
            room -= size
            files.append(read_result_file(tree, path))
        if len(files) == MAX_RESULT_FILES:
            break
    return files


def read_result_file(tree: FileTree, path: str) -> ResultFile:
    """Read a table or a JSON file. One that is broken has the rows that come before the break."""
    text = tree.text(path, MAX_RESULT_FILE_BYTES)
    rows: list[ResultRow] = []
    with suppress(TableError, ValueError, RecursionError):
        rows.extend(_rows_in(text, suffix(path)))
    return ResultFile(path, text, rows)


def _rows_in(text: str, ending: str) -> Iterator[ResultRow]:
    if ending == ".json":
        yield from _objects_in(parse_json_keeping_digits(text))
    elif ending == ".jsonl":
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield from _objects_in(parse_json_keeping_digits(line), number)
    elif (table := read_data_table(text, ending)) and not all(holds_number([cell]) for cell in table.header):
        header = [heading[:_MAX_NAME_LENGTH] for heading in table.header]
        for number, cells in table.rows:
            yield ResultRow(dict(zip(header, cells, strict=False)), number)


def _objects_in(node: Any, line: int | None = None, keys: tuple[str, ...] = ()) -> Iterator[ResultRow]:
    """Yield a row for each object in a JSON value that has plain values of its own."""
    if isinstance(node, dict):
        members = [(make_storable(name[:_MAX_NAME_LENGTH]), value) for name, value in node.items()]
        values = {name: _spelling(value) for name, value in members if not isinstance(value, dict | list)}
        if values:
            yield ResultRow(values, line, keys)
    else:
        members = [
            (str(position), value) for position, value in enumerate(node if type(node) is list else ())
        ]
    for name, value in members:
        if isinstance(value, dict | list):
            yield from _objects_in(value, line, (*keys, name))


def _spelling(value: str | bool | None) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def words_of_name(name: str) -> list[str]:
    """Split `maxAbsError`, `max_abs_error` or `Max abs. error` into its words, in lower case."""
    return [word.lower() for word in _NAME_WORD.findall(name)]
