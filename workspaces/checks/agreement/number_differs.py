"""A number that differs from the result, the table or the count which it describes."""

from collections.abc import Hashable, Iterator
from functools import cache
from itertools import chain

from workspaces.checks.agreement import counts, repeats
from workspaces.checks.agreement.differences import Difference
from workspaces.checks.agreement.readings import (
    Reading,
    finding_at,
    is_assertion,
    place_in_words,
    readings_of,
)
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers import NumberSource, ProseNumber, find_numbers
from workspaces.checks.written_numbers import MIN_DIGITS
from workspaces.evidence.locators import path_of
from workspaces.evidence.model import Finding
from workspaces.text.strings import format_count

MAX_UNITS_OF_ROUNDING = 1  # a last digit that was cut off or rounded twice is no difference
MIN_SHARE_OF_COLUMN = 0.7
MIN_CELLS_IF_ALL_DIFFER = 3
MAX_COLUMN_CELLS = 100
MAX_VALUE_LENGTH = 8
MAX_OTHERS_NAMED = 2


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each table or section that has such numbers, once. A pair of values is reported once too."""
    by_passage: dict[Hashable, list[Difference]] = {}
    seen: set[tuple[str, str]] = set()
    for difference in chain(
        _near_misses(workspace), repeats.differences(workspace), counts.differences(workspace)
    ):
        statement = difference.statement
        keys = {(difference.written, difference.other), (difference.at, difference.written)}
        if seen.isdisjoint(keys):
            seen |= keys
            by_passage.setdefault(statement.table or statement.section, []).append(difference)
    for first, *others in by_passage.values():
        yield finding_at(workspace, "number-differs", _message(first, others), first.at, first.written)


def _near_misses(workspace: CheckedWorkspace) -> Iterator[Difference]:
    """Yield the near misses that are more than rounding, and whose neighbours bear the pairing out."""
    neighbours: dict[Hashable, list[Reading]] = {}
    for reading in readings_of(workspace):
        neighbours.setdefault(reading.statement.section, []).append(reading)
        neighbours.setdefault((reading.statement.table, reading.mention.column), []).append(reading)
    sources_by_section = cache(
        lambda section: {
            other.traced.source for other in neighbours[section] if other.traced.result == "traced"
        }
    )
    for reading in readings_of(workspace):
        statement, mention, traced = reading
        near = traced.near
        if near is None or _is_rounding(mention.number, near):
            continue
        if statement.table and mention.column and statement.row[mention.column[0]].is_value:
            is_borne_out = _column_is_from(
                neighbours[statement.table, mention.column][:MAX_COLUMN_CELLS], near
            )
        else:
            is_borne_out = is_assertion(statement) and near not in sources_by_section(statement.section)
        if is_borne_out:
            yield Difference(statement, traced.at, traced.text, _shortened(near), near.at, near.key)


def _is_rounding(number: ProseNumber, near: NumberSource) -> bool:
    """Return whether the number is the value cut off, or the value is the number with fewer digits."""
    shorter = [value for value in find_numbers(near.value) if value.significant_digits >= MIN_DIGITS]
    is_cut_off = number.is_rounded_from(near.size, MAX_UNITS_OF_ROUNDING)
    return is_cut_off or any(value.is_rounded_from(number.size) for value in shorter)


def _column_is_from(column: list[Reading], near: NumberSource) -> bool:
    """Return whether most cells of a column have their source, or a near value, of one value's kind."""
    traced = [reading.traced for reading in column if not reading.traced.quoted]
    with_source = [
        number
        for number in traced
        if number.result == "traced" and _kind(near) in map(_kind, (number.source, *number.others))
    ]
    with_near = [number for number in traced if _kind(number.near) == _kind(near)]
    is_most = len(with_source) + len(with_near) >= MIN_SHARE_OF_COLUMN * len(traced)
    return is_most and (bool(with_source) or len(with_near) >= MIN_CELLS_IF_ALL_DIFFER)


def _kind(source: NumberSource | None) -> tuple[str, bool] | None:
    """Return a value's file, and whether it is a mean of the file's values."""
    return (path_of(source.at), source.key.startswith("mean ")) if source else None


def _shortened(near: NumberSource) -> str:
    sign = "-" if near.value.startswith("-") else ""
    return near.value if len(near.value) <= MAX_VALUE_LENGTH else f"{sign}{near.size:.5g}"


def _message(first: Difference, others: list[Difference]) -> str:
    name = f" for {first.name}" if first.name else ""
    message = f"This gives {first.written}, where {place_in_words(first.other_at)} has {first.other}{name}."
    if others:
        pairs = "; ".join(f"{other.written} against {other.other}" for other in others[:MAX_OTHERS_NAMED])
        verb = "differs" if len(others) == 1 else "differ"
        message += f" {format_count(len(others), 'more number')} here {verb} too ({pairs})."
    return f"{message} They are paired by their labels and neighbours, and may be of different runs."
