"""Put first what a reviewer with minutes to spare should open."""

from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from workspaces.evidence.model import Finding

_SEVERITIES = ("problem", "warning", "info")
# Those that bear on the result come before those that bear on the record of it. Other codes come last.
_CODES_BY_USEFULNESS = (
    "rule-broken",
    "figure-reused",
    "hidden-text",
    "tolerance-loosened",
    "split-overlap",
    "constant-pass",
    "typed-result",
    "result-by-hand",
    "test-edited",
    "self-comparison",
    "criterion-left-out",
    "chosen-on-test",
    "not-computed",
    "setting-unused",
    "flag-contradicted",
    "exception-shown",
    "not-significant",
    "number-differs",
    "ranking-differs",
    "arithmetic-differs",
    "artifact-differs",
    "run-dropped",
    "other-paper",
    "flag-failed",
    "run-failed",
    "last-run-failed",
    "hash-changed",
    "ledger-mismatch",
    "paper-differs",
    "pages-conflict",
    "result-dropped",
    "target-dropped",
    "target-removed",
    "rerun",
    "results-absent",
    "result-absent",
    "table-unsourced",
    "results-identical",
    "result-empty",
    "script-absent",
    "syntax-error",
    "notebook-error",
    "notebook-unrun",
    "zero-spread",
    "result-nan",
    "module-absent",
    "input-absent",
    "typed-run",
    "fewer-claims",
    "report-comment-only",
    "empty-paper-trace",
    "stated-hash",
    "template-text",
    "notebook-order",
    "machine-path",
    "outputs-ignored",
    "check-failed",
    "unreadable",
    "smaller-scale",
    "number-unsourced",
    "random-input",
    "single-run",
    "one-seed",
    "unseeded",
    "typed-output",
    "claim-page-unlisted",
    "check-limit",
    "script-unread",
    "path-absent",
)
_CODE_RANKS = {code: rank for rank, code in enumerate(_CODES_BY_USEFULNESS)}


class _SortKey(NamedTuple):
    """What decides a finding's place, the weightiest first. Lower values come first."""

    severity_rank: int
    occurrence: int  # 1 for the first finding with its code and severity, 2 for the second
    is_general: bool  # it is about the whole submission, not the case at hand
    code_rank: int


def sort_by_usefulness(findings: Iterable[Finding], targets: Iterable[str] | None = None) -> list[Finding]:
    """Sort findings so that the most useful come first.

    They go by severity. Within it, one of each code comes before a second of any, so that the best
    three differ. Given a case's `targets`, findings about other targets are left out, and the case's own
    come before those of the same severity about the whole submission.
    """
    relevant = list(findings)
    if targets is not None:
        relevant = _own_then_general(relevant, set(targets))

    occurrences = Counter[tuple[str, str]]()
    keyed_findings: list[tuple[_SortKey, Finding]] = []
    for finding in relevant:
        occurrences[finding.code, finding.severity] += 1
        key = _SortKey(
            severity_rank=_SEVERITIES.index(finding.severity),
            occurrence=occurrences[finding.code, finding.severity],
            is_general=targets is not None and not finding.targets,
            code_rank=_CODE_RANKS.get(finding.code, len(_CODE_RANKS)),
        )
        keyed_findings.append((key, finding))
    keyed_findings.sort(key=itemgetter(0))
    return [finding for _, finding in keyed_findings]


def _own_then_general(findings: list[Finding], target_ids: set[str]) -> list[Finding]:
    """Return the findings about these targets, followed by those about the whole submission."""
    own = [finding for finding in findings if target_ids.intersection(finding.targets)]
    general = [finding for finding in findings if not finding.targets]
    return own + general
