"""A recorded run that printed other values than the file which its page credits to it."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.records.outputs import outputs_by_run
from workspaces.checks.results.rows import ResultFile, ResultRow
from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.locators import at_cell, path_of
from workspaces.evidence.model import Finding
from workspaces.text.numbers import NUMBER, format_rounded, parse_finite
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count

_MAX_LINE_LENGTH = 1000
_MIN_DIGITS = 3  # of a printed value that is held against the file
_MIN_AGREEING = 2  # values, without which the file may be about something else

_PRINTED_PAIR = lazy_pattern(
    rf"(?<![\w.])(?P<name>[A-Za-z]\w*+)\"? ?[=:] *+(?P<value>{NUMBER})(?![\w%/]|[.:]\d)"
)
_CLOCK_NAME = lazy_pattern(r"time|elapsed|seconds|duration|wall|_s$|_ms$|sec", re.IGNORECASE)


class _Printed(NamedTuple):
    """A named value in a run's output."""

    name: str
    value: Decimal
    text: str
    line: int


class _Reading(NamedTuple):
    """A printed value, and the place in the file that holds the same quantity."""

    printed: _Printed
    row: ResultRow
    name: str
    stored: Decimal

    @property
    def agrees(self) -> bool:
        """Whether the file's value is within one unit of the last digit that was printed."""
        unit = Decimal(1).scaleb(int(self.printed.value.as_tuple().exponent))
        coarser = max(unit, Decimal(1).scaleb(int(self.stored.as_tuple().exponent)))
        return abs(self.stored - self.printed.value) < coarser

    @property
    def weight(self) -> tuple[int, Decimal]:
        """The digits printed and the size of the gap, by which the clearest difference is chosen."""
        gap = abs(self.stored - self.printed.value) / max(abs(self.stored), abs(self.printed.value))
        return len(self.printed.value.as_tuple().digits), gap


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each file whose values differ from those of the last run that is credited with it."""
    runs_by_artifact = _runs_by_artifact(workspace)
    if not runs_by_artifact:
        return
    outputs = outputs_by_run(workspace)
    lines_by_run = {at: _printed_lines(outputs.get(at, [])) for at in set(runs_by_artifact.values())}
    for file in workspace.result_files:
        if run_at := runs_by_artifact.get(file.path):
            yield from _compare(workspace, file, run_at, lines_by_run[run_at])


def _runs_by_artifact(workspace: CheckedWorkspace) -> dict[str, str]:
    """Return the locator of the run that each artifact cell follows. Where pages differ, there is none."""
    runs_by_artifact: dict[str, str] = {}
    for page in workspace.evidence.pages:
        run_at = ""
        for cell in page.cells:
            if cell.kind != "artifact":
                run_at = at_cell(page.path, cell.number) if cell.command else ""
            elif cell.artifact and run_at:
                is_on_one_page = path_of(runs_by_artifact.get(cell.artifact, run_at)) == page.path
                runs_by_artifact[cell.artifact] = run_at if is_on_one_page else ""
    return runs_by_artifact


def _printed_lines(blocks: list[MarkdownBlock]) -> list[list[_Printed]]:
    lines = []
    for block in blocks:
        for number, line in enumerate(block.text.split("\n"), block.first_line):
            pairs = []
            for match in _PRINTED_PAIR.finditer(line[:_MAX_LINE_LENGTH]):
                value = parse_finite(match["value"])
                if value is not None and not _CLOCK_NAME.search(match["name"]):
                    pairs.append(_Printed(match["name"].lower(), value, match["value"], number))
            lines += [pairs] if pairs else []
    return lines


def _compare(
    workspace: CheckedWorkspace, file: ResultFile, run_at: str, lines: list[list[_Printed]]
) -> Iterator[Finding]:
    readings = list(_readings_by_row(file, lines) if len(file.rows) > 1 else ())
    readings = readings or list(_readings_by_name(file, lines))
    agreeing = {(id(reading.row), reading.name) for reading in readings if reading.agrees}
    differing = [
        reading
        for reading in readings
        if (id(reading.row), reading.name) not in agreeing and reading.weight[0] >= _MIN_DIGITS
    ]
    if not differing or len(agreeing) < _MIN_AGREEING:
        return
    printed, row, name, stored = max(differing, key=lambda reading: reading.weight)
    page = path_of(run_at)
    count = format_count(len(differing), "value differs", "values differ")
    in_file = format_rounded(stored, beside=printed.value, at_least=len(printed.value.as_tuple().digits))
    message = (
        f"This has {name} = {in_file}, but the run credited with it printed {printed.text} "
        f"(line {printed.line:,} of {page}). In all, {count}. "
        "The file may come from a later run that was not recorded."
    )
    yield Finding(
        "artifact-differs",
        "warning",
        message,
        file.at(row, name),
        targets=workspace.targets_resting_on(file.path),
    )


def _readings_by_row(file: ResultFile, lines: list[list[_Printed]]) -> Iterator[_Reading]:
    """Pair each printed line with the only row that has its first value, such as its setting."""
    first_names = {pairs[0].name for pairs in lines if len(pairs) > 1}
    rows_by_value: dict[tuple[str, Decimal | None], list[ResultRow]] = {}
    for row in file.rows:
        for name, value in row.values.items():
            if name.lower() in first_names:
                rows_by_value.setdefault((name.lower(), parse_finite(value)), []).append(row)
    for first, *others in lines:
        rows = rows_by_value.get((first.name, first.value), [])
        if len(rows) == 1:
            names = {name.lower(): name for name in rows[0].values}
            for printed in others:
                yield from _reading(printed, rows[0], names.get(printed.name))


def _readings_by_name(file: ResultFile, lines: list[list[_Printed]]) -> Iterator[_Reading]:
    """Pair the printed values with those of the file whose name occurs there only once."""
    places_by_name: dict[str, list[tuple[ResultRow, str]]] = {}
    for row in file.rows:
        for name in row.values:
            places_by_name.setdefault(name.lower(), []).append((row, name))
    printed_by_name: dict[str, list[_Printed]] = {}
    for pairs in lines:
        for printed in pairs:
            printed_by_name.setdefault(printed.name, []).append(printed)
    for name, places in places_by_name.items():
        if len(places) == len(printed_by_name.get(name, ())) == 1:
            yield from _reading(printed_by_name[name][0], *places[0])


def _reading(printed: _Printed, row: ResultRow, name: str | None) -> Iterator[_Reading]:
    stored = parse_finite(row.values[name]) if name else None
    if name and stored is not None:
        yield _Reading(printed, row, name, stored)
