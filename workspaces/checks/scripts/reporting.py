"""Turn what a rule noticed in the author's code into a few findings."""

import ast
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.syntax import in_words
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Finding, Severity
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count, one_line

MAX_WARNINGS = 2  # of one code; further programs give facts
MAX_FINDINGS = 6  # of one code; the last names the programs that are left
MAX_QUOTED = 70

_SIDE_NAME = lazy_pattern(
    r"\b(archived?|old|legacy|deprecated|backup|scratch|smoke|debug\w*"
    r"|demos?|examples?|app|tutorials?|integration)\b"
)
_MAIN_NAME = lazy_pattern(
    r"\b(main|run|train\w*|exp|experiments?|repro\w*|simulat\w+|eval\w*|claim\d*|evidence)\b"
)


class Sighting(NamedTuple):
    """A place in a program, and the sentence that says what is there."""

    node: ast.AST
    fact: str
    severity: Severity = "warning"
    is_lesser: bool = False  # it is reported after the program's others, and apart from them


Rule = Callable[[Program], Iterable[Sighting]]


class _Group(NamedTuple):
    """The sightings that one finding reports, the gravest first."""

    program: Program
    sightings: list[Sighting]
    is_further: bool = False  # an earlier group is of the same program


def report(
    workspace: CheckedWorkspace,
    code: str,
    rule: Rule,
    caveat: str,
    max_findings: int = MAX_FINDINGS,
    preferred: Container[Program] = (),
) -> Iterator[Finding]:
    """Apply a rule to each program but unit tests, and yield findings on what it sees.

    Every program has one before any has a second, and the `preferred` ones come before their equals.
    `caveat` says what a finding does not show.
    """
    programs = (program for program in workspace.programs if not program.is_unit_test)
    groups = [group for program in programs for group in _grouped(program, rule(program))]
    groups.sort(key=lambda group: _usefulness(group, preferred))
    for rank, (program, (first, *others), is_further) in enumerate(groups[:max_findings], start=1):
        message = (
            f"{first.fact}{program.line_note(first.node)}{_other_places(program, first, others)} {caveat}"
        )
        if rank == max_findings and groups[rank:]:
            names = dict.fromkeys(later.program.name for later in groups[rank:])
            message += f" There is more of the kind in {first_few(list(names))}."
        may_warn = rank <= MAX_WARNINGS and not is_further and not _is_on_the_side(program)
        severity = first.severity if may_warn else "info"
        yield Finding(code, severity, message, program.at(first.node), targets=program.targets)


def _grouped(program: Program, sightings: Iterable[Sighting]) -> list[_Group]:
    """Gather a program's warnings by their cell or function. Mere facts join the first group."""
    by_place: dict[str | ast.AST | None, list[Sighting]] = {}
    for sighting in sorted(sightings, key=_gravest_then_first):
        node = sighting.node
        place: str | ast.AST | None = program.at(node) if program.cell_starts else program.scope_of(node)
        if sighting.is_lesser:
            place = None
        elif sighting.severity != "warning":
            place = next(iter(by_place), place)
        by_place.setdefault(place, []).append(sighting)
    return [_Group(program, gathered, index > 0) for index, gathered in enumerate(by_place.values())]


def quoted(piece: ast.AST | str) -> str:
    """Return a name, or an expression as Python spells it, cut short and in quotation marks."""
    if isinstance(piece, ast.Constant) and isinstance(piece.value, str):
        piece = piece.value
    return f"“{one_line(piece if isinstance(piece, str) else ast.unparse(piece), MAX_QUOTED)}”"


def _is_on_the_side(program: Program) -> bool:
    """Return whether a program is named as an old version or a demonstration, and no claim cites it."""
    return not program.targets and bool(_SIDE_NAME.search(in_words(program.path)))


def _usefulness(group: _Group, preferred: Container[Program]) -> tuple[bool, ...]:
    """Return a key that puts first the programs that claims rest on, and then those named as experiments."""
    program = group.program
    is_fact = group.sightings[0].severity != "warning"
    is_main = bool(_MAIN_NAME.search(in_words(program.name)))
    is_aside = _is_on_the_side(program)
    return group.is_further, is_fact, not program.targets, is_aside, program not in preferred, not is_main


def _gravest_then_first(sighting: Sighting) -> tuple[bool, bool, int]:
    return sighting.is_lesser, sighting.severity != "warning", getattr(sighting.node, "lineno", 0)


def _other_places(program: Program, first: Sighting, others: list[Sighting]) -> str:
    """Return a sentence that names the other lines or cells with a sighting, if there are any."""
    places = {program.at(other.node) for other in others} - {program.at(first.node)}
    numbers = sorted(span[0] for place in places if (span := Locator.parse(place).span))
    if not numbers:
        return ""
    count = format_count(len(numbers), "more cell" if program.cell_starts else "more line")
    return f" See also {count} ({first_few([str(number) for number in numbers], 5)})."
