"""One of a numbered set of tests that the overall pass leaves out."""

import ast
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, quoted, report
from workspaces.checks.scripts.syntax import Listing, in_words, without_conversions
from workspaces.evidence.model import Finding
from workspaces.text.patterns import lazy_pattern

MAX_USES_READ = 50

_CAVEAT = "This does not show that the test fails, or that it was meant to count."
_OVERALL_NAME = lazy_pattern(r"\b(overall|all|pass(ed)?|verdict|verified|supported|ok)\b")
_NUMBER = lazy_pattern(r"\d+")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report such as `passed = R1 and R2 and R4`, where the code works out `R3` too."""
    return report(workspace, "criterion-left-out", _criteria_left_out, _CAVEAT)


def _criteria_left_out(program: Program) -> Iterator[Sighting]:
    # By scope, and by the pattern that numbered names share.
    tests: dict[tuple[ast.AST, str], list[ast.Name]] = {}
    for assignment in program.nodes(ast.Assign):
        target, value = assignment.targets[0], without_conversions(assignment.value)
        if not isinstance(target, ast.Name) or not isinstance(value, ast.Compare | ast.BoolOp | ast.Call):
            continue
        scope = program.scope_of(assignment)
        joined = _joined_names(value)
        patterns = {_NUMBER.sub("#", name) for name in joined}
        if len(joined) > 1 and len(patterns) == 1 and _OVERALL_NAME.search(in_words(target.id)):
            for test in tests.pop((scope, patterns.pop()), ()):
                if test.id not in joined and not _counts_elsewhere(program, test):
                    yield Sighting(value, f"{quoted(assignment)} leaves out the test {quoted(test)}.")
        elif _NUMBER.search(target.id) and not isinstance(value, ast.Call):
            tests.setdefault((scope, _NUMBER.sub("#", target.id)), []).append(target)


def _joined_names(value: ast.expr) -> set[str]:
    """Return the names in `a and b` or `all([a, b])`, if there is nothing else in it."""
    match value:
        case ast.BoolOp(op=ast.And(), values=parts):
            pass
        case ast.Call(func=ast.Name(id="all"), args=[listing]) if isinstance(listing, Listing):
            parts = listing.elts
        case _:
            return set()
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    return names if len(names) == len(parts) else set()


def _counts_elsewhere(program: Program, test: ast.Name) -> bool:
    uses = program.variables.of(test).loads[:MAX_USES_READ]
    return any(isinstance(program.parent(use), ast.BoolOp | ast.Assert) for use in uses)
