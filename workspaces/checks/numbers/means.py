"""The means that a write-up may give of a table of runs: of all its rows, and of those that share labels."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.documents import (
    MAX_LABEL_LENGTH,
    JsonDocument,
    ValueContext,
    parse_documents,
)
from workspaces.checks.numbers.pool import ValuePool, pool_of
from workspaces.checks.numbers.results import NumberSource
from workspaces.evidence.locators import at_lines, at_pointer, path_of
from workspaces.files.trees import suffix
from workspaces.text import tables
from workspaces.text.strings import make_storable, one_line

MAX_CELLS = 60_000  # in all the tables together
MAX_VALUES_IN_FILE = 20_000
MAX_FILE_BYTES = 2_000_000
MAX_BYTES = 5_000_000
MAX_COLUMNS = 40
MAX_GROUPS = 60  # into which one column or two divide a table
MAX_GROUPING_COLUMNS = 4
MIN_ROWS = 3

_RECORD_SUFFIXES = (*tables.TABLE_SUFFIXES, ".json", ".jsonl")
_TRUTHS = {"True": 1.0, "true": 1.0, "False": 0.0, "false": 0.0}


class Record(NamedTuple):
    """A row of a table or an object of a list, with its cells as text."""

    at: str
    cells: dict[str, str]


class _Mean(NamedTuple):
    column: str
    labels: tuple[tuple[str, str], ...]  # the columns and the cells that its rows share
    at: str  # of the first of its rows
    derivation: str


class MeansDocument:
    """The means of one file's columns. Each group of rows gives one row of means."""

    def __init__(self, path: str, records: list[Record]) -> None:
        self.path = path
        self.values: list[float] = []
        self.rows: list[int] = []
        self._means: list[_Mean] = []
        self._signed_values: list[float] = []
        columns = {
            name: [record.cells.get(name, "") for record in records]
            for name in islice(records[0].cells, MAX_COLUMNS)
        }
        measured = {name: values for name, cells in columns.items() if (values := _varying_values(cells))}
        for row, (labels, members) in enumerate(_groups(columns, len(records))):
            for name in [name for name in measured if name not in dict(labels)]:
                values = [value for member in members if math.isfinite(value := measured[name][member])]
                if len(values) >= MIN_ROWS:
                    self._add(row, _Mean(name, labels, records[members[0]].at, _derivation(values)), values)

    def _add(self, row: int, mean: _Mean, values: list[float]) -> None:
        self._signed_values.append(sum(values) / len(values))
        self.values.append(abs(self._signed_values[-1]))
        self.rows.append(row)
        self._means.append(mean)

    def derivation(self, index: int) -> str:
        return self._means[index].derivation

    def source(self, index: int) -> NumberSource:
        mean = self._means[index]
        shared = " and ".join(f"{column} = {cell}" for column, cell in mean.labels)
        key = f"mean {mean.column} where {shared}" if shared else f"mean {mean.column}"
        return NumberSource(mean.at, one_line(make_storable(key), 120), f"{self._signed_values[index]:.6g}")

    def name(self, index: int) -> str:
        return self._means[index].column

    def context(self, index: int) -> ValueContext:
        mean = self._means[index]
        grouped_by = tuple(column for column, _ in mean.labels)
        labels = " ".join(cell for _, cell in mean.labels)
        return ValueContext(mean.column, labels, field=(mean.column, grouped_by), block=None)


class SeriesMeansDocument:
    """The mean of each list of numbers in a JSON text, under the list's own name and labels."""

    def __init__(self, document: JsonDocument) -> None:
        self.path = document.path
        self._document = document
        series = [
            (first, values)
            for first, values in document.series()
            if len(set(values)) > 1 and len(values) >= MIN_ROWS
        ]
        self._series = [(first, values) for first, values in series if math.isfinite(sum(values))]
        self.values = [abs(sum(values)) / len(values) for _, values in self._series]
        self.rows = list(range(len(self.values)))

    def derivation(self, index: int) -> str:
        return _derivation(self._series[index][1], "values")

    def source(self, index: int) -> NumberSource:
        first, values = self._series[index]
        source = self._document.source(first)
        at = source.at.removesuffix("/0").removesuffix("#")
        return NumberSource(
            at, f"mean {source.key.removesuffix('0').rstrip('.')}".strip(), f"{sum(values) / len(values):.6g}"
        )

    def name(self, index: int) -> str:
        return self._document.name(self._series[index][0])

    def context(self, index: int) -> ValueContext:
        context = self._document.context(self._series[index][0])
        return context._replace(field=context.name, block=None)


class MeansPool(ValuePool):
    """The means of the tables and the lists among a workspace's sources."""

    def __init__(self, workspace: CheckedWorkspace) -> None:
        of_tables = [MeansDocument(path_of(records[0].at), records) for records in record_lists_of(workspace)]
        documents: list[MeansDocument | SeriesMeansDocument] = [*of_tables, *_means_of_series(workspace)]
        self._means = [means for means in documents if means.values]
        super().__init__(self._means)

    def derivation(self, entry: int) -> str:
        """Say what an entry is the mean of."""
        index = self.document_index(entry)
        return self._means[index].derivation(entry - self.entries_of(index).start)


def _means_of_series(workspace: CheckedWorkspace) -> Iterator[SeriesMeansDocument]:
    values_left = MAX_CELLS
    for document in pool_of(workspace).documents:
        if isinstance(document, JsonDocument) and len(document.values) <= min(
            values_left, MAX_VALUES_IN_FILE
        ):
            values_left -= len(document.values)
            yield SeriesMeansDocument(document)


def record_lists_of(workspace: CheckedWorkspace) -> list[list[Record]]:
    """Return the tables and lists of objects among the sources of numbers, as far as the limits allow."""
    return workspace.shared(_read_record_lists)


def _read_record_lists(workspace: CheckedWorkspace) -> list[list[Record]]:
    lists = []
    cells_left, bytes_left = MAX_CELLS, MAX_BYTES
    for document in pool_of(workspace).documents:
        size = workspace.tree.files[document.path].size
        if size > min(bytes_left, MAX_FILE_BYTES) or len(document.values) > min(
            cells_left, MAX_VALUES_IN_FILE
        ):
            continue
        bytes_left -= size if suffix(document.path) in _RECORD_SUFFIXES else 0
        for records in _records_in(workspace, document.path):
            cells_left -= len(records) * min(MAX_COLUMNS, len(records[0].cells))
            if cells_left > 0:
                lists.append(records)
    return lists


def _records_in(workspace: CheckedWorkspace, path: str) -> list[list[Record]]:
    """Return a file's table, or its outermost lists of objects. One that cannot be read has none."""
    lists: list[list[Record]] = []
    with suppress(ValueError, RecursionError):
        if suffix(path) in tables.TABLE_SUFFIXES:
            table = tables.read_data_table(workspace.tree.text(path), suffix(path))
            rows = table.rows if table else ()
            header = table.header if table else []
            lists = [
                [Record(at_lines(path, line), dict(zip(header, cells, strict=False))) for line, cells in rows]
            ]
        elif suffix(path) == ".jsonl":
            lines = enumerate(parse_documents(workspace.tree.text(path), one_per_line=True), 1)
            lists = [[_record(at_lines(path, line), item) for line, item in lines if isinstance(item, dict)]]
        elif suffix(path) == ".json":
            [document] = parse_documents(workspace.tree.text(path), one_per_line=False)
            lists = list(_lists_of_objects(path, document, []))
    return [records for records in lists if len(records) >= MIN_ROWS]


def _lists_of_objects(path: str, contents: object, keys: list[str]) -> Iterator[list[Record]]:
    if isinstance(contents, list) and all(isinstance(item, dict) for item in contents):
        at = at_pointer(path, map(make_storable, keys)) if keys else path
        yield [_record(at, item) for item in contents]
    elif isinstance(contents, dict) and not keys:
        for key, child in contents.items():
            yield from _lists_of_objects(path, child, [key])


def _record(at: str, item: dict[str, object]) -> Record:
    scalars = {key: value for key, value in item.items() if isinstance(value, str | float | bool)}
    return Record(at, {key: str(value).removesuffix(".0") for key, value in scalars.items()})


def _varying_values(cells: list[str]) -> list[float]:
    """Return a column's values, with NaN for an empty cell, or none if it has words or only one value."""
    try:
        values = [_TRUTHS[cell] if cell in _TRUTHS else float(cell or "nan") for cell in cells]
    except ValueError:
        return []
    return values if len(set(cells)) > 1 else []


def _groups(
    columns: dict[str, list[str]], size: int
) -> Iterator[tuple[tuple[tuple[str, str], ...], list[int]]]:
    """Yield all rows as one group, and then the rows that share a cell in one labelling column or in two."""
    yield (), list(range(size))
    labelling = [name for name, cells in columns.items() if _is_labelling(cells)][:MAX_GROUPING_COLUMNS]
    for names in [*combinations(labelling, 1), *combinations(labelling, 2)]:
        members_by_cells: dict[tuple[str, ...], list[int]] = {}
        for member, cells in enumerate(zip(*(columns[name] for name in names), strict=True)):
            members_by_cells.setdefault(cells, []).append(member)
        if len(members_by_cells) <= MAX_GROUPS:
            for cells, members in members_by_cells.items():
                yield tuple(zip(names, cells, strict=True)), members


def _is_labelling(cells: list[str]) -> bool:
    """Return whether a column has a few short labels or settings, each in several rows."""
    different = set(cells)
    if not 1 < len(different) <= min(MAX_GROUPS, len(cells) // 2) or different <= {*_TRUTHS, "0", "1"}:
        return False
    return all(len(cell) <= MAX_LABEL_LENGTH for cell in different)


def _derivation(values: Sequence[float], noun: str = "rows") -> str:
    if set(values) <= {0, 1}:
        return f"{sum(values):,.0f} of {len(values):,}"
    return f"the mean of {len(values):,} {noun}"
