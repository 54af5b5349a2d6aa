"""Comparing JSON, JSON Lines and tables, value by value."""

import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from workspaces.reruns.comparing.lines import LineMatch, match_line
from workspaces.reruns.comparing.tally import NotComparableError, Tally
from workspaces.reruns.comparing.volatile import is_volatile
from workspaces.text.tables import TableError, TableRecord, read_data_table

_ABSENT = object()
_MAX_SENTENCE_LENGTH = 10_000


def compare_json(submitted: str, produced: str, tally: Tally) -> None:
    """Compare two JSON documents. The order of an object's keys does not matter."""
    try:
        _compare_values(json.loads(submitted), json.loads(produced), "", (), tally)
    except (ValueError, RecursionError) as error:
        raise NotComparableError from error


def compare_json_lines(submitted: str, produced: str, tally: Tally) -> None:
    """Compare two files with a JSON value on each line."""
    try:
        pairs = zip_longest(_json_lines(submitted), _json_lines(produced), fillvalue=_ABSENT)
        for number, (one, other) in enumerate(pairs, start=1):
            _compare_values(one, other, f"record {number}", (), tally)
    except (ValueError, RecursionError) as error:
        raise NotComparableError from error


def compare_tables(submitted: str, produced: str, tally: Tally, *, suffix: str) -> None:
    """Compare two tables row by row. The order of columns with distinct headings does not matter."""
    try:
        ours, theirs = read_data_table(submitted, suffix), read_data_table(produced, suffix)
        if ours is None or theirs is None:
            raise NotComparableError
        _compare_texts(" ".join(ours.above), " ".join(theirs.above), "above the table", (), tally)
        header = ours.header
        is_reordered = header != theirs.header and sorted(set(header)) == sorted(theirs.header) == sorted(
            header
        )
        order = [theirs.header.index(heading) for heading in header] if is_reordered else []
        if not is_reordered:
            _compare_rows((ours.line, header), (theirs.line, theirs.header), [], tally)
        for our_row, their_row in zip_longest(ours.rows, theirs.rows):
            if order and their_row and len(their_row[1]) == len(order):
                their_row = their_row[0], [their_row[1][position] for position in order]
            _compare_rows(our_row, their_row, header, tally)
    except TableError as error:
        raise NotComparableError from error


def _json_lines(text: str) -> Iterator[Any]:
    return (json.loads(line) for line in text.split("\n") if line.strip())


def _compare_values(submitted: Any, produced: Any, where: str, names: tuple[str, ...], tally: Tally) -> None:
    if where == "date":  # at the top of a document it is the run's, and anywhere else the data's
        names = ("run_date",)
    if isinstance(submitted, dict) and isinstance(produced, dict):
        for key in submitted | produced:
            inner = f"{where}.{key}" if where else key
            _compare_values(
                submitted.get(key, _ABSENT), produced.get(key, _ABSENT), inner, (*names, key), tally
            )
    elif isinstance(submitted, list) and isinstance(produced, list):
        for position, (one, other) in enumerate(zip_longest(submitted, produced, fillvalue=_ABSENT)):
            _compare_values(one, other, f"{where}[{position}]", names, tally)
    elif isinstance(submitted, str) and isinstance(produced, str):
        _compare_texts(submitted, produced, where, names, tally)
    else:
        tally.compared += 1
        if not _are_same_scalars(submitted, produced, tally):
            ignore = is_volatile(names, submitted, produced)
            tally.record(where or "the whole", _spelled(submitted), _spelled(produced), ignore=ignore)


def _are_same_scalars(submitted: Any, produced: Any, tally: Tally) -> bool:
    are_numbers = type(submitted) in (int, float) and type(produced) in (int, float)  # true is not 1
    return tally.are_same_numbers(submitted, produced) if are_numbers else submitted is produced


def _compare_texts(submitted: str, produced: str, where: str, names: tuple[str, ...], tally: Tally) -> None:
    """Compare two strings or cells, which may spell a number or be a sentence with numbers in it."""
    tally.compared += bool(submitted or produced)
    if tally.are_same_words(submitted, produced):
        return
    match = LineMatch.DIFFERENT
    is_sentence = " " in submitted and not submitted[:4].isdecimal()  # a date is judged by its name
    if (is_sentence or submitted.startswith("/")) and len(submitted) < _MAX_SENTENCE_LENGTH:
        match = match_line(submitted, produced, tally)
    if match is LineMatch.SAME:
        return
    verdicts = [
        text.lower() == "true" if text.lower() in ("true", "false") else text
        for text in (submitted, produced)
    ]
    ignore = match is LineMatch.VOLATILE or is_volatile(names, *verdicts)
    tally.record(where or "the whole", submitted, produced, ignore=ignore)


def _compare_rows(
    submitted: TableRecord | None, produced: TableRecord | None, header: list[str], tally: Tally
) -> None:
    if submitted is None or produced is None:
        line, cells = submitted or produced or (0, [])
        tally.compared += 1
        row = ", ".join(cells)
        tally.record(f"line {line}", row if submitted else None, row if produced else None)
        return
    line, cells = submitted
    if cells == produced[1]:
        tally.compared += len(cells)
        return
    for position, (one, other) in enumerate(zip_longest(cells, produced[1], fillvalue="")):
        heading = header[position] if position < len(header) else ""
        # In a table of names and values, it is the row that says what a value is.
        name = cells[0] if position == 1 and len(cells) == 2 and heading.lower() in ("value", "") else heading
        _compare_texts(one, other, f"line {line}, {heading or f'column {position + 1}'}", (name,), tally)


def _spelled(value: Any) -> str | None:
    return None if value is _ABSENT else json.dumps(value, ensure_ascii=False)
