"""A quantity that the write-up gives twice with different values: in two tables, or in a table and prose."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from workspaces.checks.agreement.differences import Difference
from workspaces.checks.agreement.readings import Reading, is_assertion, readings_by_table, readings_of
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.words import Words, without_numbers, word_set
from workspaces.checks.written_numbers import ProseNumber
from workspaces.checks.written_tables import WrittenTable, name_of_row

MAX_TABLES = 60
MAX_CELLS = 3000
MAX_CELLS_PER_WORD = 200
MAX_NAME_DISTANCE = 100  # from a number of a sentence to the names of its cell
MAX_FACTOR = 2  # between two values for one cell
MAX_FACTOR_IN_PROSE = 1.25
MIN_AGREEING_PER_DIFFERENCE = 2  # within one file, which seldom has the same table twice

_SAYS_NOTHING = word_set("ours mine measured reproduced metric")


class _CellName(NamedTuple):
    row: Words
    column: Words
    position: int  # among the cell's numbers


_Cells = dict[_CellName, Reading]


def differences(workspace: CheckedWorkspace) -> Iterator[Difference]:
    """Yield each number that has no source of its own, and whose table cell elsewhere has another value."""
    tables = list(readings_by_table(workspace).items())[:MAX_TABLES]
    named_tables = [_named_cells(table, readings[:MAX_CELLS]) for table, readings in tables]
    for first, second in combinations(filter(None, named_tables), 2):
        yield from _between_tables(first, second)
    yield from _in_prose(workspace, named_tables)


def _named_cells(table: WrittenTable, readings: list[Reading]) -> _Cells:
    """Return the author's own values by their row and column, less any name that two of them share."""
    cells: _Cells = {}
    repeated = set()
    for reading in readings:
        row, place = reading.statement.row, reading.mention.column
        if not place or not place[0] or reading.mention.quoted or not row[place[0]].is_value:
            continue
        heading = word_set(table.heading(row, place[0])) - _SAYS_NOTHING
        name = _CellName(word_set(name_of_row(row)), heading, place[1])
        if name in cells:
            repeated.add(name)
        cells[name] = reading
    return {name: reading for name, reading in cells.items() if name.row and name not in repeated}


def _between_tables(first: _Cells, second: _Cells) -> Iterator[Difference]:
    """Yield the cells in which two tables differ, if enough others agree to show that they are one table."""
    pairs = [(first[name], second[name]) for name in first if name in second]
    differing = [(one, other) for one, other in pairs if not _agree(one.mention.number, other.mention.number)]
    if not differing:
        return
    agreeing = {
        one.mention.number.value for one, other in pairs if _agree(one.mention.number, other.mention.number)
    }
    is_one_file = pairs[0][0].statement.path == pairs[0][1].statement.path
    if len(agreeing - {0}) < len(differing) * (MIN_AGREEING_PER_DIFFERENCE if is_one_file else 1):
        return
    for one, other in differing:
        if one.traced.result == "traced":
            one, other = other, one
        is_like = one.mention.number.factor_from(other.mention.number.size) <= MAX_FACTOR
        if (
            is_like
            and one.traced.result != "traced"
            and not one.mention.is_rough
            and not other.mention.is_rough
        ):
            yield _difference(one, other)


def _in_prose(workspace: CheckedWorkspace, tables: list[_Cells]) -> Iterator[Difference]:
    """Yield each number whose sentence names one cell by its row and its column, and which no table has."""
    cells_by_word: dict[str, list[tuple[_CellName, Reading]]] = {}
    cells = [cell for table in tables for cell in table.items()][:MAX_CELLS]
    for name, reading in cells:
        for word in without_numbers(name.column or name.row) if not name.position else ():
            cells_by_word.setdefault(word, []).append((name, reading))
    for reading in filter(_is_open_in_prose, readings_of(workspace) if cells else ()):
        words = sorted(reading.mention.name)
        namesakes = [cell for word in words for cell in cells_by_word.get(word, [])[:MAX_CELLS_PER_WORD]]
        like = _like_cells_named(reading, namesakes)
        if len(like) == 1 and is_assertion(reading.statement) and _is_left_over(reading, like[0], namesakes):
            yield _difference(reading, like[0])


def _is_open_in_prose(reading: Reading) -> bool:
    """Return whether a sentence gives a number as the author's own, which has no source."""
    statement, mention, traced = reading
    if statement.table or traced.result == "traced" or mention.is_spread:
        return False
    return mention.is_own_and_exact


def _like_cells_named(reading: Reading, cells: list[tuple[_CellName, Reading]]) -> list[Reading]:
    """Return the cells of about a number's size whose row and column are both named near it."""
    number = reading.mention.number
    like = [
        (name, cell)
        for name, cell in cells
        if number.factor_from(cell.mention.number.size) <= MAX_FACTOR_IN_PROSE
    ]
    if not like:
        return []
    said = reading.mention.name | _words_near(reading)
    named = {}
    for name, cell in like:
        words = name.row | name.column
        if len(words) > 1 and words <= said:
            named[cell.traced] = cell
    return list(named.values())


def _words_near(reading: Reading) -> Words:
    statement, number = reading.statement, reading.mention.number
    start = max(statement.start, number.start - MAX_NAME_DISTANCE)
    return word_set(statement.prose.text[start : min(statement.end, number.end + MAX_NAME_DISTANCE // 2)])


def _is_left_over(reading: Reading, cell: Reading, namesakes: list[tuple[_CellName, Reading]]) -> bool:
    """Return whether a sentence does not give a cell's value, and no cell of that name has its number."""
    number = reading.mention.number
    is_given = any(_agree(other, cell.mention.number) for other in reading.statement.numbers)
    is_in_a_table = any(_agree(number, other.mention.number) for _, other in namesakes)
    return (
        not is_given
        and not is_in_a_table
        and not any(_agree(number, other) for other in cell.statement.numbers)
    )


def _agree(one: ProseNumber, other: ProseNumber) -> bool:
    """Return whether either number could be the other, rounded or cut off, or as a percentage."""
    sizes = [(one, other.size * 10.0**shift) for shift in other.shifts]
    sizes += [(other, one.size * 10.0**shift) for shift in one.shifts]
    units = 0.5 if one.unit == other.unit else 1
    return any(number.is_rounded_from(size, units) for number, size in sizes)


def _difference(reading: Reading, cell: Reading) -> Difference:
    row = cell.statement.row
    table, place = cell.statement.table, cell.mention.column
    heading = table.heading(row, place[0]) if table and place else ""
    name = ", ".join(filter(None, [name_of_row(row), heading]))
    return Difference(
        reading.statement, reading.traced.at, reading.traced.text, cell.traced.text, cell.traced.at, name
    )
