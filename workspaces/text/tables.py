"""Delimited text as people save it: any usual separator, a title above the header, empty rows."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import snake_case

TABLE_SUFFIXES = (".csv", ".tsv")

# Of two that split a text equally well, the first is the less likely to be there by chance.
_SEPARATORS = "\t;|,"
_STARTS_AS_NUMBER = lazy_pattern(r"[-+−(]?[.,]?\d[\d.,]*+(?![^\W\deE]|[-/:]\d)")  # not "2nd", nor a date
# How far to look for the header.
_MAX_ROWS_SEARCHED = 30
_MAX_CHARACTERS_SEARCHED = 100_000
_MAX_HEADING_LENGTH = 100  # a cell of this length or more is no heading

TableRecord = tuple[int, list[str]]
"""The number of the line on which a record starts, and its cells."""


class TableError(ValueError):
    """Text that cannot be split into cells. `line` is where the broken record starts."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class TableRow:
    """A record under a table's header. `row[column]` is its cell, or empty if it has none."""

    line: int
    cells: dict[str, str]
    surplus: bool  # has more cells than the header, as when a separator was not quoted

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Table:
    """A header and the rows under it."""

    line: int  # of the header
    header: list[str]  # as written
    columns: list[str]  # as understood
    rows: list[TableRow]


@dataclass(frozen=True)
class DataTable:
    """A table whose columns are not known in advance. Its rows can be read once."""

    line: int  # of the header, or of the first row if that is all there is
    header: list[str]
    rows: Iterator[TableRecord]
    above: tuple[str, ...] = ()  # the cells above the header that are not empty, such as a title


def split_records(text: str, separator: str, *, strict: bool = False) -> Iterator[TableRecord]:
    """Split `text` into records, each with the line on which it starts.

    With `strict`, broken quoting raises `TableError`. A cell that is too long always does.
    """
    file = io.StringIO(text, newline="")
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"a quotation mark is not closed or a cell is too long ({error})", line) from error


def without_empty_records(records: Iterable[TableRecord]) -> Iterator[TableRecord]:
    return ((line, cells) for line, cells in records if any(cells))


def find_separator(text: str, names: Mapping[str, str] | None = None, *, suffix: str = "") -> str:
    """Return the separator of the table in `text`, which is from a file whose name ends with `suffix`.

    It is the one under which some early row has most of the known column `names`. Failing those, it is the
    one that the ending gives or, since a `.csv` file may have any, the one that makes the most regular rows.
    """
    opening = text[:_MAX_CHARACTERS_SEARCHED]
    if names:
        early_lines = opening.splitlines()[:_MAX_ROWS_SEARCHED]
        return max(reversed(_SEPARATORS), key=lambda mark: _most_known_columns(early_lines, mark, names))
    if suffix == ".tsv" and "\t" in opening:
        return "\t"
    regular_rows = {mark: _count_regular_rows(opening, mark) for mark in _SEPARATORS if mark in opening}
    rows_needed = 2 if "\n" in opening.strip() else 1
    if max(regular_rows.values(), default=0) >= rows_needed:
        return max(regular_rows, key=regular_rows.__getitem__)
    # Otherwise there is one column, in which a comma can only be a decimal one.
    return " " if _is_spaced_table(opening) else "\t"


def _is_spaced_table(text: str) -> bool:
    """Return whether every early line has as many words as the first, and the last has a number."""
    rows = [line.split() for line in text.splitlines()[:_MAX_ROWS_SEARCHED] if line.strip()]
    return len({len(words) for words in rows}) == 1 and holds_number(rows[-1][1:])


def _most_known_columns(lines: list[str], separator: str, names: Mapping[str, str]) -> int:
    return max((_count_known_columns(line.split(separator), names) for line in lines), default=0)


def _count_regular_rows(text: str, separator: str) -> int:
    """Count the early records that have the commonest number of cells, of two or more."""
    widths: Counter[int] = Counter()
    with suppress(TableError):
        for _, cells in islice(without_empty_records(split_records(text, separator)), _MAX_ROWS_SEARCHED):
            if len(cells) > 1:
                widths[len(cells)] += 1
    return max(widths.values(), default=0)


def read_data_table(text: str, suffix: str = "") -> DataTable | None:
    """Return the table in a file whose name ends with `suffix`, or None if it is empty.

    A cell that is too long raises `TableError`, here or when its row is read.
    """
    return find_data_table(split_records(text, find_separator(text, suffix=suffix)))


def find_data_table(lines: Iterable[TableRecord]) -> DataTable | None:
    """Return the table under the first row that is as wide as the data. Titles and comments are narrower."""
    records = without_empty_records(lines)
    early_records = list(islice(records, _MAX_ROWS_SEARCHED))
    if not early_records:
        return None
    position = _header_position([cells for _, cells in early_records])
    line, header = early_records[position]
    rows = early_records[position + 1 :]
    if _lacks_heading_for_row_names(header, [cells for _, cells in rows]):
        header = ["", *header]
    above = tuple(cell for _, cells in early_records[:position] for cell in cells if cell)
    return DataTable(line, header, chain(rows, records), above)


def _header_position(rows: list[list[str]]) -> int:
    """Return which of a table's early rows is its header."""
    candidates = [position for position, cells in enumerate(rows) if not _is_comment(cells)]
    widths = Counter(filled_width(rows[position]) for position in reversed(candidates))
    data_width = max(widths, key=lambda width: (width > 1, widths[width]), default=0)
    first_wide = next((position for position in candidates if filled_width(rows[position]) >= data_width), 0)
    if first_wide == 0 or not holds_number(rows[first_wide]):
        return first_wide
    # That row is data. Its header may be a comment, as NumPy writes it, or be one cell short, as R's is.
    above = rows[first_wide - 1]
    is_header = filled_width(above) >= max(2, data_width - 1) and not holds_number(above)
    return first_wide - 1 if is_header else first_wide


def _lacks_heading_for_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """Return whether each row has a name before the cells that the header names, as in R's tables.

    A decimal comma that was not quoted also makes one cell more, but then the last two are whole numbers.
    """
    is_each_longer = bool(rows) and all(filled_width(cells) == len(header) + 1 for cells in rows)
    return is_each_longer and not all("".join(cells[-2:]).lstrip("-").isdecimal() for cells in rows)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and cells[0] != "#"


def filled_width(cells: list[str]) -> int:
    """Return the number of cells up to the last that is not empty."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def holds_number(cells: Iterable[str]) -> bool:
    """Return whether any of `cells` starts as a number does."""
    return any(_STARTS_AS_NUMBER.match(cell) for cell in cells)


def find_table(lines: Iterable[TableRecord], names: Mapping[str, str]) -> Table | None:
    """Return the table under the early row that has most of `names`, or None if no row has any.

    `names` maps snake-case headings to columns. Empty rows and repeats of the header are left out.
    """
    records = without_empty_records(lines)
    early_records = list(islice(records, _MAX_ROWS_SEARCHED))
    known_counts = [_count_known_columns(cells, names) for _, cells in early_records]
    if not any(known_counts):
        return None
    header_line, header = early_records[known_counts.index(max(known_counts))]
    columns = [names.get(heading, heading) for heading in map(snake_case, header)]
    rows = []
    for line, cells in chain(early_records, records):
        if line > header_line and cells != header:
            cells_by_column = dict(zip(columns, cells, strict=False))
            rows.append(TableRow(line, cells_by_column, surplus=any(cells[len(columns) :])))
    return Table(header_line, header, columns, rows)


def _count_known_columns(cells: list[str], names: Mapping[str, str]) -> int:
    """Count the different columns that `cells` would name if they were a header."""
    headings = [snake_case(cell) for cell in cells if len(cell) < _MAX_HEADING_LENGTH]
    return len({names[heading] for heading in headings if heading in names})
