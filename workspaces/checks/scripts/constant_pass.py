"""A pass, a verdict or a conclusion that the author's code writes as a constant."""

from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.constants import constant_outcomes
from workspaces.checks.scripts.guards import Guards
from workspaces.checks.scripts.printed import printed_outcomes
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, report
from workspaces.evidence.model import Finding

MAX_FINDINGS = 10  # since each claim may have a script of its own

_CAVEAT = "This does not show that it is false: it may have been typed after the results were read."


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the programs that give an outcome which no measurement decides."""
    return report(workspace, "constant-pass", _fixed_outcomes, _CAVEAT, MAX_FINDINGS)


def _fixed_outcomes(program: Program) -> list[Sighting]:
    guards = Guards(program)
    return [*constant_outcomes(program, guards), *printed_outcomes(program, guards)]
