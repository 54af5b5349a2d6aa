"""Turn what a rule noticed in the author's code into a few findings."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.syntax import in_words
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Finding, Severity
from workspaces.text.strings import format_count, one_line

MAX_WARNINGS = 2  # of one code; further programs give facts
MAX_FINDINGS = 6  # of one code; the last names the programs that are left
MAX_QUOTED = 70

_SIDE_NAME = re.compile(
    r"\b(archived?|old|legacy|deprecated|backup|scratch|smoke|debug\w*"
    r"|demos?|examples?|app|tutorials?|integration)\b"
)
_MAIN_NAME = re.compile(
    r"\b(main|run|train\w*|exp|experiments?|repro\w*|simulat\w+|eval\w*|claim\d*|evidence)\b"
)


class Sighting(NamedTuple):
    """A place in a program, and the sentence that says what is there."""

    node: ast.AST
    fact: str
    severity: Severity = "warning"


Rule = Callable[[Program], Iterable[Sighting]]


def report(
    workspace: CheckedWorkspace, code: str, rule: Rule, caveat: str, max_findings: int = MAX_FINDINGS
) -> Iterator[Finding]:
    """Apply a rule to each program but unit tests, and yield one finding for each in which it sees something.

    `caveat` says what the finding does not show.
    """
    seen = []
    for program in workspace.programs:
        if sightings := [] if program.is_unit_test else sorted(rule(program), key=_gravest_then_first):
            seen.append((program, sightings))
    seen.sort(key=lambda pair: (pair[1][0].severity != "warning", *_remoteness(pair[0])))
    for rank, (program, (first, *others)) in enumerate(seen[:max_findings], start=1):
        message = (
            f"{first.fact}{program.line_note(first.node)}{_other_places(program, first, others)} {caveat}"
        )
        if rank == max_findings and seen[rank:]:
            message += f" The like is in {first_few([later.name for later, _ in seen[rank:]])}."
        severity = first.severity if rank <= MAX_WARNINGS and not _is_on_the_side(program) else "info"
        yield Finding(code, severity, message, program.at(first.node), targets=program.targets)


def quoted(piece: ast.AST | str) -> str:
    """Return a name, or an expression as Python spells it, cut short and in quotation marks."""
    if isinstance(piece, ast.Constant) and isinstance(piece.value, str):
        piece = piece.value
    return f"“{one_line(piece if isinstance(piece, str) else ast.unparse(piece), MAX_QUOTED)}”"


def _is_on_the_side(program: Program) -> bool:
    """Return whether a program is named as an old version or a demonstration, and no claim cites it."""
    return not program.targets and bool(_SIDE_NAME.search(in_words(program.path)))


def _remoteness(program: Program) -> tuple[bool, bool, bool]:
    """Return a key that puts first the programs that claims rest on, and then those named as experiments."""
    return not program.targets, _is_on_the_side(program), not _MAIN_NAME.search(in_words(program.name))


def _gravest_then_first(sighting: Sighting) -> tuple[bool, int]:
    return sighting.severity != "warning", getattr(sighting.node, "lineno", 0)


def _other_places(program: Program, first: Sighting, others: list[Sighting]) -> str:
    """Return a sentence that names the other lines or cells with a sighting, if there are any."""
    places = {program.at(other.node) for other in others} - {program.at(first.node)}
    numbers = sorted(span[0] for place in places if (span := Locator.parse(place).span))
    if not numbers:
        return ""
    count = format_count(len(numbers), "more cell" if program.cell_starts else "more line")
    return f" See also {count} ({first_few([str(number) for number in numbers], 5)})."
