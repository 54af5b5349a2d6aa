"""A pass that the author's code writes as a constant."""

from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.constants import constant_outcomes
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Finding
from workspaces.text.strings import one_line

MAX_FINDINGS_PER_SCRIPT = 3
MAX_NAME_QUOTED = 80


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the constant passes in the scripts that targets rest on or run, and in those that pages show."""
    for program in workspace.programs:
        if program.is_unit_test or program.cell_starts or not (program.targets or program.title):
            continue
        for outcome in constant_outcomes(program.module)[:MAX_FINDINGS_PER_SCRIPT]:
            name = one_line(outcome.name, MAX_NAME_QUOTED)
            message = f"The script gives “{name}” the constant value {outcome.value}; no test decides it."
            at = at_lines(program.path, program.first_line + outcome.line - 1)
            yield Finding("constant-pass", "warning", message, at, subject=name, targets=program.targets)
