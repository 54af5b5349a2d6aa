"""A reported result that is not a number, or whose spread is zero."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.results.rows import ResultFile, ResultRow, words_of_name
from workspaces.evidence.model import Finding, Severity
from workspaces.text.numbers import parse_finite
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count, one_line

_MAX_LINE_LENGTH = 2000
_MAX_ROWS_OF_A_SUMMARY = 50
_MIN_ZERO_SPREADS = 3

_PLUS_MINUS = r"(?:±|\\pm|\+/-|&plusmn;)"
_WITH_SPREAD = lazy_pattern(
    rf"(?<![\d.])(?P<mean>\d++\.\d++)[%$\s*{{}}\\]{{0,5}}{_PLUS_MINUS}[$\s{{}}]{{0,4}}(?P<spread>\d++\.\d++)(?![eE])"
)
_NAN_IN_TABLE = lazy_pattern(
    rf"(?:[|&]|{_PLUS_MINUS})[\s$*]{{0,20}}nan[\s$*%]{{0,20}}(?:[|&±]|\\\\|$)", re.IGNORECASE
)
_SPREAD_WORDS = frozenset({"std", "stdev", "stddev", "sd", "sem", "stderr"})
_NAN = lazy_pattern("nan", re.IGNORECASE)


class _Spread(NamedTuple):
    """A mean with its spread, as the write-up gives it."""

    at: str
    text: str
    is_zero: bool


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report zero spreads and NaN, once each for the write-up and for the result files."""
    spreads: list[_Spread] = []
    places_of_nan = []
    for at, line in _lines_with_spread_or_nan(workspace):
        if _NAN_IN_TABLE.search(line):
            places_of_nan.append(at)
        for match in _WITH_SPREAD.finditer(line):
            if not _is_at_a_limit(match["mean"]):
                spreads.append(_Spread(at, one_line(match[0]), not float(match["spread"])))
    yield from _check_written_spreads(workspace, spreads) or _check_spreads_in_files(workspace)
    if places_of_nan:
        rows = format_count(len(places_of_nan), "row")
        message = f"A table of the write-up has NaN in {rows}. The value may be undefined there."
        targets = workspace.targets_presented_by(places_of_nan[0])
        yield Finding("result-nan", "warning", message, places_of_nan[0], targets=targets)
    else:
        yield from _check_nan_in_files(workspace)


def _lines_with_spread_or_nan(workspace: CheckedWorkspace) -> Iterator[tuple[str, str]]:
    for path, blocks in workspace.prose.items():
        for block in blocks:
            if not any(mark in block.text for mark in ("±", "pm", "+/-", "&plusmn", "nan", "NaN")):
                continue
            for number, line in enumerate(block.text.split("\n"), block.first_line):
                yield block.at_line(path, number), line[:_MAX_LINE_LENGTH]


def _is_at_a_limit(mean: str) -> bool:
    """Return whether a mean is 0, 1 or 100, where every run may well agree."""
    return parse_finite(mean) in (None, 0, 1, 100)


def _check_written_spreads(workspace: CheckedWorkspace, spreads: list[_Spread]) -> list[Finding]:
    """Report zero spreads. A few among many others are most likely rounded, which is only a fact."""
    zeros = [spread for spread in spreads if spread.is_zero]
    if not zeros:
        return []
    severity: Severity = "warning" if 2 * len(zeros) >= len(spreads) else "info"
    message = (
        f"“{zeros[0].text}” has no spread, like {len(zeros):,} of the {format_count(len(spreads), 'value')} "
        "that the write-up gives with one. It may be rounded, or come from one run or from runs that do "
        "not differ."
    )
    targets = workspace.targets_presented_by(zeros[0].at)
    return [Finding("zero-spread", severity, message, zeros[0].at, targets=targets)]


def _check_spreads_in_files(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the first result file in which every standard deviation is exactly zero."""
    for file in workspace.result_files:
        spreads = list(_spreads_in(file))
        if len(spreads) >= _MIN_ZERO_SPREADS and all(
            parse_finite(row.values[name]) == 0 for row, name in spreads
        ):
            row, name = spreads[0]
            message = (
                f"All {len(spreads):,} standard deviations in this file, such as {name}, are exactly 0. "
                "They may come from one run, or from runs that do not differ."
            )
            targets = workspace.targets_resting_on(file.path)
            yield Finding("zero-spread", "warning", message, file.at(row, name), targets=targets)
            return


def _spreads_in(file: ResultFile) -> Iterator[tuple[ResultRow, str]]:
    names = {name for row in file.rows for name in row.values}
    spread_names = {name for name in names if not _SPREAD_WORDS.isdisjoint(words_of_name(name))}
    for row in file.rows if spread_names else ():
        for name, value in row.values.items():
            if name in spread_names and parse_finite(value) is not None:
                yield row, name


def _check_nan_in_files(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report NaN in the short result files. It is a warning if a claim rests on one."""
    found = []
    for file in workspace.result_files:
        if len(file.rows) <= _MAX_ROWS_OF_A_SUMMARY and _NAN.search(file.text):
            cells = [
                (row, name) for row in file.rows for name in row.values if _NAN.fullmatch(row.values[name])
            ]
            found += [(file, cells)] if cells else []
    if not found:
        return
    file, cells = found[0]
    row, name = cells[0]
    others = (
        f", and {format_count(len(found) - 1, 'other file has', 'other files have')} some"
        if found[1:]
        else ""
    )
    message = (
        f"{name or 'A value'} is NaN. This file has {format_count(len(cells), 'such value')}{others}. "
        "It may be undefined there, and unused."
    )
    targets = workspace.targets_resting_on(file.path)
    yield Finding(
        "result-nan", "warning" if targets else "info", message, file.at(row, name), targets=targets
    )
