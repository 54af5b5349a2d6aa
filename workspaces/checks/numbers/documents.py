"""The values in one data file or output, and how to say where each is.

There can be millions of values, so they are gathered into arrays with as little Python per value as
possible. A value's name and place are worked out only when it is asked for.
"""

import json
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, islice, repeat
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from workspaces.checks.numbers.results import NumberSource
from workspaces.evidence.locators import at_cell, at_lines, at_pointer
from workspaces.text import tables
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import make_storable, one_line, without_terminal_codes
from workspaces.text.typed_numbers import find_decimal_mark

MAX_ROW_LENGTH = 20_000
MAX_NAME_DISTANCE = 60  # how far before a value of a log its name is looked for
MAX_VALUE_LENGTH = 60
MAX_TEXT_KEY_LENGTH = 80
MAX_JSON_KEY_LENGTH = 200
MAX_LABELS_LENGTH = 300  # of what a row says
MAX_LABEL_LENGTH = 50  # a longer cell or string is no label
MAX_LABELLED_OBJECTS = 20_000  # of one JSON text
MAX_TITLE_DISTANCE = 800  # from a line of a log to the title above it
MAX_LABEL_DEPTH = 5
MAX_SETTINGS = 8  # the first values of an object, which may say what it is of
MAX_INTERVAL_LENGTH = 3  # a longer list is a series, which others may run beside

_FIRST_DIGIT = r"\d(?<![\w.]\d)"  # not within a word or another number
_THOUSANDS = r"(?<!,\d)(?<!0)\d{0,2}(?:,\d{3})++(?!\d|,\d)"  # the rest of "1,234,567", but not of a list
_FRACTION_AND_EXPONENT = r"(?:\.\d++)?+(?:[eE][-+]?\d{1,3})?+"
_NUMBER_END = r"(?!\.\d|[^\Wsx%]|[sx]\w)"  # no third part, as a version has, and no letter but "s" or "x"
# Each has one group, so that splitting by it keeps the numbers. In a table, a comma is no part of one.
_NUMBER_IN_TABLE = lazy_pattern(rf"({_FIRST_DIGIT}\d*+{_FRACTION_AND_EXPONENT}{_NUMBER_END})", re.ASCII)
_NUMBER_IN_LOG = lazy_pattern(
    rf"({_FIRST_DIGIT}(?:{_THOUSANDS}|\d*+){_FRACTION_AND_EXPONENT}{_NUMBER_END})", re.ASCII
)
_NUMBER_AS_STRING = lazy_pattern(r"[-+]?(\d{1,40}(?:\.\d{1,40})?(?:[eE][-+]?\d{1,3})?)%?", re.ASCII)
_COMMA_IN_NUMBER = lazy_pattern(r"(\d),(?=\d)")
_COMMA_IN_QUOTED_NUMBER = lazy_pattern(r'("-?\d++),(?=\d[-+\deE% ]*+")')
# Matched on the reversed text before a value: a sign or bracket, "=" or ":", then the name up to a separator.
_REVERSED_NAME = lazy_pattern(r"[-+\[( ]*+[=:]? ?\"?([^,;|=:\"]*)")
_PREVIOUS_VALUE = lazy_pattern(
    r"^[-+\d.e%\]) ]* "
)  # the "2.5 " that "loss=2.5 error=" leaves before the name
# The last line with words and no fraction, matched on the reversed text before a line of a log.
_REVERSED_TITLE = lazy_pattern(r"^(?![^\n]*?\d\.\d)(?=[^\n]*?[A-Za-z])[^\n]++", re.MULTILINE)
_JSON_DECODER = json.JSONDecoder(parse_int=float, parse_constant=str)


class ValueContext(NamedTuple):
    """What a document calls a value, and what the value stands with."""

    name: str  # its column, its key, or the words before it
    labels: str  # what its row says, and the keys or the title above it
    field: Hashable  # shared by the like values of other rows
    block: Hashable  # shared by the rows around it: a row above them, or a position in lists side by side


class DataDocument(Protocol):
    """A text in which the source of a number is looked for."""

    path: str

    @property
    def values(self) -> Sequence[float]:
        """Its values, without their signs."""

    @property
    def rows(self) -> Sequence[int]:
        """The line or JSON object of each value, from 0 and never falling."""

    def source(self, index: int) -> NumberSource:
        """Return the place, the name and the spelling of `values[index]`."""

    def name(self, index: int) -> str:
        """Return the name in the context of `values[index]`, which is quicker than the whole context."""

    def context(self, index: int) -> ValueContext:
        """Return the words and the neighbours of `values[index]`."""


def span_of_row(rows: Sequence[int], row: int) -> range:
    """Return the positions of the values in one row."""
    return range(bisect_left(rows, row), bisect_right(rows, row))


class TextDocument:
    """A log, or with a `separator` a table whose header names its columns."""

    def __init__(self, path: str, text: str, first_line: int = 1, separator: str = "") -> None:
        self.path = path
        self._first_line = first_line
        self._separator = separator
        self._text = without_terminal_codes(text)
        self._header_row = 0
        self._headings: list[str] = []
        if separator:
            self._read_header_and_decimal_commas()
        self._number_pattern = _NUMBER_IN_TABLE if separator else _NUMBER_IN_LOG

        pieces = self._number_pattern.split(self._text)  # a gap, a number, a gap, a number, …, a gap
        spellings = pieces[1::2]
        if not separator:
            spellings = [spelling.replace(",", "") for spelling in spellings]
        self.values: Sequence[float] = array("d", map(float, spellings))

        piece_ends = accumulate(map(len, pieces))
        gap_ends = islice(piece_ends, 0, len(pieces) - 1, 2)
        self._offsets = array("i", gap_ends)

        gaps_before_numbers = pieces[:-1:2]
        line_ends_in_gaps = map(str.count, gaps_before_numbers, repeat("\n"))
        self.rows: Sequence[int] = array("i", accumulate(line_ends_in_gaps))

    def _read_header_and_decimal_commas(self) -> None:
        """Find the table's header, and put points for its decimal commas if its early rows have them."""
        with suppress(tables.TableError):
            table = tables.find_data_table(tables.split_records(self._text[:MAX_ROW_LENGTH], self._separator))
            if table is None:
                return
            self._header_row = table.line - 1
            self._headings = table.header
            if find_decimal_mark(cell for _, cells in table.rows for cell in cells) == ",":
                pattern = _COMMA_IN_QUOTED_NUMBER if self._separator == "," else _COMMA_IN_NUMBER
                self._text = pattern.sub(r"\1.", self._text)

    def source(self, index: int) -> NumberSource:
        offset = self._offsets[index]
        key = self._name(index, self._line_before(offset))
        at = at_lines(self.path, self._first_line + self.rows[index])
        return NumberSource(at, one_line(key, MAX_TEXT_KEY_LENGTH), self._spelling_at(offset))

    def name(self, index: int) -> str:
        return self._name(index, self._line_before(self._offsets[index]))

    def context(self, index: int) -> ValueContext:
        offset = self._offsets[index]
        line_so_far = self._line_before(offset)
        name = self._name(index, line_so_far)
        rest_of_line = self._text[offset : offset + MAX_LABELS_LENGTH].partition("\n")[0]
        line = line_so_far[:MAX_LABELS_LENGTH] + rest_of_line
        if self._headings:
            labels = [cell for cell in line.split(self._separator) if len(cell) <= MAX_LABEL_LENGTH]
            return ValueContext(name, " ".join(labels), field=name, block=None)
        line_start = offset - len(line_so_far)
        above = self._text[max(0, line_start - MAX_TITLE_DISTANCE) : line_start]
        title = _REVERSED_TITLE.search(above[::-1])
        is_named = line_so_far.rstrip("-+[( ").endswith(("=", ":"))
        field = name if is_named else bisect_right(self.rows, self.rows[index]) - index
        if title is None:
            return ValueContext(name, line, field, block=None)
        return ValueContext(
            name, f"{title[0][::-1][:MAX_LABELS_LENGTH]} {line}", field, title.start() - line_start
        )

    def _name(self, index: int, line_so_far: str) -> str:
        if self.rows[index] > self._header_row and self._headings and len(line_so_far) < MAX_ROW_LENGTH:
            return self._heading_of_next_cell(line_so_far)
        return _name_at_end(line_so_far[-MAX_NAME_DISTANCE:])

    def _line_before(self, offset: int) -> str:
        """Return the line up to `offset`, or its last `MAX_ROW_LENGTH` characters if it is longer."""
        earliest = max(0, offset - MAX_ROW_LENGTH)
        previous_line_end = self._text.rfind("\n", earliest, offset)
        start = earliest if previous_line_end == -1 else previous_line_end + 1
        return self._text[start:offset]

    def _heading_of_next_cell(self, line_so_far: str) -> str:
        if '"' in line_so_far or self._separator == " ":
            column = len(self._split_cells(line_so_far + "0")) - 1  # the 0 stands for the value
        else:
            column = line_so_far.count(self._separator)
        return self._headings[column] if 0 <= column < len(self._headings) else ""

    def _spelling_at(self, offset: int) -> str:
        """Return the number that starts at `offset` as it is written, with its minus sign."""
        sign = "-" if self._text[offset - 1 : offset] == "-" else ""
        match = self._number_pattern.match(self._text, offset)
        digits = match[0][:MAX_VALUE_LENGTH] if match else ""
        return sign + digits

    def _split_cells(self, line: str) -> list[str]:
        """Return the cells of one line of the table, or none if it is empty or does not parse."""
        try:
            _, cells = next(tables.split_records(line, self._separator))
        except (StopIteration, tables.TableError):
            return []
        return cells


class CellOutputDocument(TextDocument):
    """What a notebook's cell printed. Each of its values is located at the cell."""

    def __init__(self, path: str, cell_number: int, text: str) -> None:
        super().__init__(path, text)
        self._at = at_cell(path, cell_number)

    def source(self, index: int) -> NumberSource:
        return replace(super().source(index), at=self._at)


def _name_at_end(text: str) -> str:
    """Return the name in a text that ends as `loss=2.5 error: ` does, or all of it if it has no name."""
    match = _REVERSED_NAME.match(text[::-1])
    after_separator = match[1][::-1] if match else ""
    name = _PREVIOUS_VALUE.sub("", after_separator)
    return name if any(map(str.isalpha, name)) else text


class JsonDocument:
    """The numbers of a JSON text, also those that are spelled as strings, but none in a sentence or a key.

    With `first_line`, each line of the text is a document, and locators give the line.
    """

    def __init__(self, path: str, text: str, first_line: int | None = None) -> None:
        self.path = path
        self._first_line = first_line
        documents = parse_documents(text, one_per_line=first_line is not None)
        # Each object or list is a row. Row 0 is the list of the text's documents, and has no parent.
        # Only their keys are kept, since the parsed text takes ten times the memory of the text.
        containers: list[Any] = [documents]
        self._parent_rows = array("i", [-1])
        self._keys_in_parents: list[str | int] = [""]
        self._keys: list[str | int] = []
        self._signed_values = array("d")
        self._strings: dict[int, str] = {}  # the values that are spelled as strings, by their index
        self._labels: dict[int, str] = {}  # the short strings of each row
        rows = array("i")
        for row, contents in enumerate(containers):  # the list grows as it is walked
            children = contents.items() if type(contents) is dict else enumerate(contents)
            for key, child in children:
                kind = type(child)
                if kind is dict or kind is list:
                    containers.append(child)
                    self._parent_rows.append(row)
                    self._keys_in_parents.append(key)
                elif kind is float or (kind is str and _NUMBER_AS_STRING.fullmatch(child)):
                    if kind is str:
                        self._strings[len(rows)] = child
                    self._signed_values.append(child if kind is float else float(child.rstrip("%")))
                    rows.append(row)
                    self._keys.append(key)
                elif kind is str and row < MAX_LABELLED_OBJECTS and len(child) <= MAX_LABEL_LENGTH:
                    self._labels[row] = f"{self._labels.get(row, '')} {child}"[:MAX_LABELS_LENGTH]
        self.values: Sequence[float] = array("d", map(abs, self._signed_values))
        self.rows: Sequence[int] = rows

    def source(self, index: int) -> NumberSource:
        row = self.rows[index]
        key = self._keys[index]
        spelling = str(self._strings.get(index, self._signed_values[index])).removesuffix(".0")

        document_number, *steps = self._keys_from_top(row, key)
        names = [make_storable(str(step)) for step in steps]
        if self._first_line is not None:
            at = at_lines(self.path, self._first_line + int(document_number))
        elif names:
            at = at_pointer(self.path, names)
        else:
            at = self.path
        return NumberSource(at, one_line(".".join(names), MAX_JSON_KEY_LENGTH), spelling)

    def name(self, index: int) -> str:
        row, key = self.rows[index], self._keys[index]
        while row > 0 and _is_position(key):
            row, key = self._parent_rows[row], self._keys_in_parents[row]
        return key if isinstance(key, str) else ""

    def context(self, index: int) -> ValueContext:
        row = self.rows[index]
        key = self._keys[index]
        name = self.name(index)
        parent = max(0, self._parent_rows[row])
        labels = [key if isinstance(key, str) else "", *self._labels_from_top(row)]
        in_row = span_of_row(self.rows, row)
        if _is_position(key) and (isinstance(key, str) or len(in_row) > MAX_INTERVAL_LENGTH):
            return ValueContext(name, " ".join(labels), field=row, block=(parent, key))
        record = in_row if isinstance(key, str) else span_of_row(self.rows, parent)
        settings = [f"{self.values[other]:g}" for other in record[:MAX_SETTINGS] if other != index]
        is_within_object = isinstance(self._keys_in_parents[row], str)
        field = key if isinstance(key, str) else (name, key)
        return ValueContext(name, " ".join([*labels, *settings]), field, parent if is_within_object else None)

    def series(self) -> Iterator[tuple[int, Sequence[float]]]:
        """Yield the index of the first value of each list of numbers, and its values with their signs."""
        start = 0
        while start < len(self.rows):
            end = bisect_right(self.rows, self.rows[start], start)
            if isinstance(self._keys[start], int):
                yield start, self._signed_values[start:end]
            start = end

    def _labels_from_top(self, row: int) -> list[str]:
        """Return the keys that lead to a row and the short strings on the way, from the nearest few rows."""
        labels: list[str] = []
        while row > 0 and len(labels) < 2 * MAX_LABEL_DEPTH:
            key = self._keys_in_parents[row]
            labels += [key[:MAX_LABELS_LENGTH] if isinstance(key, str) else "", self._labels.get(row, "")]
            row = self._parent_rows[row]
        return labels

    def _keys_from_top(self, row: int, last_key: str | int) -> list[str | int]:
        """Return the keys and positions that lead from row 0 to `last_key` of `row`."""
        keys = [last_key]
        while row > 0:
            keys.append(self._keys_in_parents[row])
            row = self._parent_rows[row]
        return keys[::-1]


def _is_position(key: str | int) -> bool:
    """Return whether a key only says where in a series a value is, as 3 and "0.5" do."""
    return isinstance(key, int) or key[:MAX_VALUE_LENGTH].replace(".", "", 1).isdecimal()


def parse_documents(text: str, *, one_per_line: bool) -> list[object]:
    """Parse a text as one JSON document, or as one for each line, with None for a damaged line."""
    if not one_per_line:
        return [_JSON_DECODER.decode(text)]
    documents: list[object] = []
    for line in text.split("\n"):
        try:
            documents.append(_JSON_DECODER.decode(line))
        except (ValueError, RecursionError):
            documents.append(None)
    return documents
