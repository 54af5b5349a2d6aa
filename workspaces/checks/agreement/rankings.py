"""A ranking that its table does not show: a bold cell that is not the best, or "A > B > C"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from workspaces.checks.agreement.readings import (
    Reading,
    finding_at,
    leads_own_cell,
    place_in_words,
    quote,
    readings_by_table,
)
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.words import without_numbers, word_set
from workspaces.checks.statements import Statement
from workspaces.checks.written_tables import WrittenTable
from workspaces.evidence.model import Finding
from workspaces.text.patterns import CuedPattern, lazy_pattern

CODE = "ranking-differs"
MAX_SENTENCES = 200  # of a section

_BEST_IN_BOLD = CuedPattern(
    r"\b(?:best|highest|lowest)\b.{0,60}\bbold|\bbold.{0,60}\b(?:best|highest|lowest)\b",
    re.IGNORECASE,
    cues=("bold",),
)
_ORDER = lazy_pattern(r"(?<![\w-])[A-Za-z][\w+-]{0,30}+(?: ?> ?[A-Za-z][\w+-]{0,30}+){2,10}+")
_SAYS_OTHERWISE = lazy_pattern(
    r"\b(?:not|but|except|whereas|while|instead|unlike|expect\w*+|predict\w*+)\b", re.IGNORECASE
)

_Columns = dict[int, list[Reading]]


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each table whose bold cell, or whose section's ranking, its values contradict."""
    for table, readings in readings_by_table(workspace).items():
        columns = _own_columns(readings)
        first = readings[0].statement
        sentences = [
            statement for statement in first.section.statements[:MAX_SENTENCES] if not statement.table
        ]
        if any(
            _BEST_IN_BOLD.search(text[:1000])
            for text in [first.lead_in, *(sentence.text for sentence in sentences)]
        ):
            yield from _bold_but_not_best(workspace, table, columns)
        for sentence in sentences:
            if ">" in sentence.text and not _SAYS_OTHERWISE.search(sentence.text):
                yield from _order_not_shown(workspace, sentence, table, columns)


def _own_columns(readings: list[Reading]) -> _Columns:
    """Return the first number of each cell that gives the author's own value, by its column."""
    columns: _Columns = {}
    for reading in readings:
        if reading.mention.column and leads_own_cell(reading.statement, reading.mention):
            columns.setdefault(reading.mention.column[0], []).append(reading)
    return columns


def _bold_but_not_best(
    workspace: CheckedWorkspace, table: WrittenTable, columns: _Columns
) -> Iterator[Finding]:
    """Report a column's only bold cell if it is neither the greatest nor the least of its column or row."""
    bold_by_column = {
        column: [cell for cell in cells if cell.statement.row[column].is_bold]
        for column, cells in columns.items()
    }
    if any(len(bold) > 1 and len(set(map(_value, bold))) > 1 for bold in bold_by_column.values()):
        return  # bold marks the best of each row, or of each group of rows
    for column, cells in columns.items():
        bold = bold_by_column[column]
        if len(bold) != 1:
            continue
        value = _value(bold[0])
        in_row = [
            _value(cell)
            for others in columns.values()
            for cell in others
            if cell.statement is bold[0].statement
        ]
        is_best_of_row = (
            sum(cell.is_bold for cell in bold[0].statement.row[1:]) == 1
            and len(in_row) > 1
            and value in (min(in_row), max(in_row))
        )
        least, greatest = min(cells, key=_value), max(cells, key=_value)
        if _value(least) < value < _value(greatest) and not is_best_of_row:
            message = (
                f"Bold marks the best here, but {bold[0].traced.text} lies between {least.traced.text} and "
                f"{greatest.traced.text} in its column. It may be the best of only some rows."
            )
            yield finding_at(workspace, CODE, message, bold[0].traced.at, "bold")
            return


def _order_not_shown(
    workspace: CheckedWorkspace, sentence: Statement, table: WrittenTable, columns: _Columns
) -> Iterator[Finding]:
    """Report "A > B > C" if a column that the sentence names neither falls nor rises along those rows."""
    order = _ORDER.search(sentence.plain_text)
    if order is None:
        return
    names = [name.strip().lower() for name in order[0].split(">")]
    said = without_numbers(word_set(sentence.plain_text.replace(order[0], "")))
    for column, cells in columns.items():
        ranked = [cell for name in names for cell in cells if cell.statement.row[0].text.lower() == name]
        heading = table.heading(cells[0].statement.row, column)
        if len(ranked) != len(names) or not (len(columns) == 1 or word_set(heading) & said):
            continue
        steps = [_value(later) - _value(earlier) for earlier, later in pairwise(ranked)]
        if min(steps) < 0 < max(steps):
            values = ", ".join(cell.traced.text for cell in ranked)
            message = (
                f"This says {quote(order[0])}, but in that order {heading or 'the table'} has {values} "
                f"(from {place_in_words(ranked[0].traced.at)}). The differences may be within noise."
            )
            yield finding_at(workspace, CODE, message, sentence.at, "order")
            return


def _value(cell: Reading) -> float:
    return cell.mention.number.signed_value
