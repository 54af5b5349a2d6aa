"""Which cases a finding about a file is shown on."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps

from workspaces.checks.base import CheckedWorkspace
from workspaces.evidence.model import Finding

_Check = Callable[[CheckedWorkspace], Iterator[Finding]]


def on_claims_or_on_all(check: _Check) -> _Check:
    """Make a check's findings bear on claims alone, and on the whole submission if they concern none.

    Otherwise a finding about a file that only a README or a summary cites would be shown on no case.
    """

    @wraps(check)
    def narrowed_check(workspace: CheckedWorkspace) -> Iterator[Finding]:
        claim_ids = {target.id for target in workspace.evidence.targets}
        for finding in check(workspace):
            yield replace(finding, targets=tuple(filter(claim_ids.__contains__, finding.targets)))

    return narrowed_check
