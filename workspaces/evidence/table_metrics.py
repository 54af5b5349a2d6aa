"""The named values in a table of results, whether it was saved, printed or shown by a notebook."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from workspaces.evidence.locators import at_lines
from workspaces.evidence.metric_names import MetricName, Sighting, fold_key, is_self_assessment
from workspaces.evidence.model import Metric, Remark
from workspaces.text import numbers, tables
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import make_storable
from workspaces.text.typed_numbers import find_decimal_mark, read_number_in_table

_MAX_NAME_LENGTH = 100
_MAX_LABELS = 100
_MAX_JOINED_LABELS = 4  # in a name that leaves out the later ones, such as a remark in the last column
_MAX_ROWS_SAMPLED = 200
# The heading of a column that only counts the rows, as pandas and R write it.
_INDEX_HEADING = lazy_pattern(r"|#|index|unnamed: ?0|\.\.\.1", re.IGNORECASE)
# The heading of the second of two columns, where the first names the metrics.
_VALUE_HEADING = lazy_pattern(r"|0|values?|results?|scores?", re.IGNORECASE)
_EMPHASIS = lazy_pattern(r"\*\*|`|</?(?:b|i|em|strong)>|\x00")
_SPREAD = lazy_pattern(rf"\s*(?:±|\+/?-|\\pm)\s*{numbers.NUMBER}(?=\s*%?$)")
_BRACKETS_AT_END = lazy_pattern(r" ?[(\[][^()\[\]]*[)\]]$")  # a unit or a setting: "Error (%)"
_LOCAL_NUMBER = lazy_pattern(r"[-+−－(]?[\d.,'’．]+(?:\s\d{3}[\d.,]*)*(?:[eE][-+]?\d+)?\s?[%％]?[-)]?")

LocateLine = Callable[[int], str]
"""Gives the locator of a line of some text."""


@dataclass(frozen=True)
class _Row:
    """A row of values under the headings that apply to it."""

    line: int
    cells: list[str]
    header: list[str]
    is_alone: bool  # the table has no other row
    decimal_mark: str  # empty if the table's numbers do not show it

    @cached_property
    def names(self) -> list[str]:
        """What the row goes by: each label, all or the first few joined, and its first cell. Best first."""
        first = 1 if len(self.header) > 2 and _INDEX_HEADING.fullmatch(self.header[0]) else 0
        labels = [_without_markup(cell) for cell in self.cells[:_MAX_LABELS] if _is_label(cell)]
        leading = [] if _is_label(self.cells[0]) else self.cells[first : first + 1]
        first_few = [".".join(labels[:count]) for count in range(2, min(len(labels), _MAX_JOINED_LABELS + 1))]
        names = [*leading, *labels, ".".join(labels), *first_few, self.cells[0]]
        return [name for name in dict.fromkeys(names) if name]

    def keys(self, column: int, heading: str) -> list[str]:
        """Return the keys of the value in `column`, the best first."""
        names = [name for name in self.names if name != self.cells[column]] or self.cells[:1]
        keys = [f"{name}.{heading}" for name in names if heading]
        if self.is_alone and heading:
            keys.insert(0, heading)
        if column == 1 and len(self.header) == 2 and _VALUE_HEADING.fullmatch(heading):
            keys.append(self.cells[0])
        return keys

    def value(self, column: int) -> str | None:
        """Return the measurement in `column`, or None if it is none or may belong to another column."""
        if tables.filled_width(self.cells) > len(self.header):
            return None
        return _read_cell(self.cells[column], self.decimal_mark)


def _is_label(cell: str) -> bool:
    is_words = len(cell) < _MAX_NAME_LENGTH and any(map(str.isalpha, cell))
    return is_words and not numbers.is_measurement(_without_markup(cell))


def _without_markup(cell: str) -> str:
    """Drop the emphasis with which a table picks out a row or a value: `**ours**`, `<b>0.4</b>`."""
    return _EMPHASIS.sub("", cell)


def _read_cell(cell: str, decimal_mark: str = "") -> str | None:
    """Return the measurement in a cell, less any emphasis and spread, or None if that is in doubt."""
    if len(cell) > _MAX_NAME_LENGTH:
        return None
    text = _SPREAD.sub("", _without_markup(cell).strip("*$"))
    if numbers.is_measurement(text) and not (decimal_mark == "," and "." in text):
        return text
    if _LOCAL_NUMBER.fullmatch(text):
        with suppress(ValueError):
            return read_number_in_table(text, decimal_mark)
    return None


def _rows_of(table: tables.DataTable) -> Iterator[_Row]:
    """Yield a table's rows. A row that repeats a heading starts the table again, with its own headings."""
    header = [table.header[0].removeprefix("# "), *table.header[1:]]
    sample = list(islice(table.rows, _MAX_ROWS_SAMPLED))
    if len(header) == 2 and header[0] and _read_cell(header[1]):  # names and values, with no header
        sample.insert(0, (table.line, header))
        header = ["", ""]
    while sample and _continues_header(header, sample[0][1]):
        header = _join_headings(header, sample.pop(0)[1])
    decimal_mark = find_decimal_mark(cell for _, cells in sample for cell in cells)
    is_alone = sum(1 for _, cells in sample if cells != header and not _is_note(cells, header)) == 1
    for line, cells in chain(sample, table.rows):
        if _is_new_header(cells, header):
            header = cells
        elif not _is_note(cells, header):
            yield _Row(line, cells, header, is_alone, decimal_mark)


def _is_new_header(cells: list[str], header: list[str]) -> bool:
    """Return whether a row has no numbers, and repeats the first heading or any two."""
    repeated = set(header).intersection(cells) - {""}
    repeats_header = len(repeated) > 1 or (cells[0] in repeated and cells[0] == header[0])
    return cells == header or (repeats_header and not tables.holds_number(cells))


def _is_note(cells: list[str], header: list[str]) -> bool:
    """Return whether a row is only words in its first cell, as a footnote is."""
    return len(header) > 1 and tables.filled_width(cells) == 1


def _continues_header(header: list[str], cells: list[str]) -> bool:
    """Return whether `cells` divide a heading that spans several columns, as "mean" and "std" do."""
    later_headings = header[1:]
    has_span = len(set(later_headings)) < len(later_headings)
    is_words = not any(map(numbers.is_measurement, cells)) and not tables.holds_number(cells)
    return has_span and is_words and len(cells) == len(header) and cells[0] in ("", header[0])


def _join_headings(upper: list[str], lower: list[str]) -> list[str]:
    pairs = zip(upper, lower, strict=True)
    return [".".join(dict.fromkeys(heading for heading in pair if heading)) for pair in pairs]


def metrics_in_table(table: tables.DataTable, locate: LocateLine) -> Iterator[Metric]:
    """Yield the measurements of a table, each under its best key.

    That is `ROW.COLUMN`. A lone row needs no name, so its keys are just the columns.
    """
    for row in _rows_of(table):
        for column, heading in enumerate(row.header[: len(row.cells)]):
            value = row.value(column)
            keys = row.keys(column, heading) if value else []
            if value and keys and not is_self_assessment(keys[0]):
                yield Metric(make_storable(keys[0]), value, locate(row.line))


def find_in_table(table: tables.DataTable, name: MetricName, locate: LocateLine) -> Iterator[Sighting]:
    """Yield each value of a table that goes by `name`, and each such cell that cannot be read."""
    if tables.holds_number(table.above) and name.could_be_in(" ".join(table.above)):
        yield Remark("it stands above the table's header", locate(1))
    header: list[str] = []
    columns: list[int] = []
    for row in _rows_of(table):
        if row.header is not header:
            header = row.header
            columns = _columns_that_could_hold(name, header, is_alone=row.is_alone)
        for column in columns:
            if column < len(row.cells) and row.cells[column]:
                yield from _find_in_cell(row, column, name, locate)


def _columns_that_could_hold(name: MetricName, header: list[str], *, is_alone: bool) -> list[int]:
    columns = []
    for column, heading in enumerate(header):
        spellings = {fold_key(heading), fold_key(_BRACKETS_AT_END.sub("", heading[:_MAX_NAME_LENGTH]))}
        ends_key = any(name.folded.endswith(f".{spelling}") for spelling in spellings)
        is_key = is_alone and name.folded in spellings
        if ends_key or is_key or (len(header) == 2 and _VALUE_HEADING.fullmatch(heading)):
            columns.append(column)
    return columns


def _find_in_cell(row: _Row, column: int, name: MetricName, locate: LocateLine) -> Iterator[Sighting]:
    heading = row.header[column]
    bare_heading = _BRACKETS_AT_END.sub("", heading[:_MAX_NAME_LENGTH])
    if key := next((key for key in row.keys(column, heading) if fold_key(key) == name.folded), ""):
        if value := row.value(column):
            yield Metric(make_storable(key), value, locate(row.line))
        elif tables.filled_width(row.cells) > len(row.header):
            yield Remark("the row has more cells than the header", locate(row.line))
        else:
            yield Remark("it is not plainly one number", locate(row.line))
    elif bare_heading != heading and name.folded in map(fold_key, row.keys(column, bare_heading)):
        yield Remark("its heading adds a unit or a setting", locate(row.line))


@dataclass(frozen=True)
class TableText:
    """A CSV or TSV file."""

    text: str
    path: str
    suffix: str

    def metrics(self) -> Iterator[Metric]:
        """Yield every metric, up to any row that cannot be split."""
        with suppress(tables.TableError):
            if table := tables.read_data_table(self.text, self.suffix):
                yield from metrics_in_table(table, self._locate)

    def find(self, name: MetricName) -> Iterator[Sighting]:
        """Yield each value that goes by `name`, and each place where one may be but cannot be read."""
        if not name.could_be_in(self.text):
            return
        separator = tables.find_separator(self.text, suffix=self.suffix)
        try:
            if table := tables.find_data_table(tables.split_records(self.text, separator, strict=True)):
                yield from find_in_table(table, name, self._locate)
        except tables.TableError as error:
            yield Remark("a quotation mark is out of place, or a cell is too long", self._locate(error.line))

    def _locate(self, line: int) -> str:
        return at_lines(self.path, line)
