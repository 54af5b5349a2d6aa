"""A result that is far from the value which the author quotes from the paper."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.paper.pairs import Pair
from workspaces.checks.paper.values import measure_gap, value_pairs
from workspaces.evidence.model import Finding
from workspaces.text.patterns import lazy_pattern

MAX_FINDINGS = 5

_AGREES = lazy_pattern(
    r"\b(?:match(?:es|ed)?|verified|reproduce[ds]|confirmed|pass(?:ed)?|yes|close)\b|[✓✅✔]", re.IGNORECASE
)
_RESERVES = lazy_pattern(
    r"\b(?:not?|partial\w*|toy|direction\w*|qualitativ\w*|trend|order\w*|but|within)\b", re.IGNORECASE
)


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the widest gap of each table or sentence, as a warning only if the author calls it a match."""
    first_copies: dict[tuple[str, str], Pair] = {}
    for pair in value_pairs(workspace):
        first_copies.setdefault((pair.ours.text, pair.paper.text), pair)
    far = [pair for pair in first_copies.values() if measure_gap(pair).is_far]
    groups = [list(pairs) for _, pairs in groupby(far, key=attrgetter("group"))]
    findings = [_finding(workspace, pairs) for pairs in groups]
    findings.sort(key=lambda finding: finding.severity != "warning")
    yield from findings[:MAX_FINDINGS]


def _finding(workspace: CheckedWorkspace, pairs: list[Pair]) -> Finding:
    called_a_match = [pair for pair in pairs if _is_called_a_match(workspace, pair)]
    widest = max(called_a_match or pairs, key=lambda pair: measure_gap(pair).size)
    message = (
        f"“{widest.label}” is {widest.ours.text} here, and the author quotes {widest.paper.text} "
        f"from the paper: {measure_gap(widest).words}."
    )
    if called_a_match:
        message += " The author counts it as agreeing."
    if len(pairs) > 1:
        message += f" The table has {len(pairs):,} such values."
    message += " That does not show which is better, or that the claim depends on it."
    targets = workspace.targets_presented_by(widest.ours.at)
    return Finding(
        "paper-differs", "warning" if called_a_match else "info", message, widest.ours.at, targets=targets
    )


def _is_called_a_match(workspace: CheckedWorkspace, pair: Pair) -> bool:
    """Return whether the pair's row or sentence, or else its claim's verdict, agrees with no reserve."""
    targets = [
        workspace.evidence.linkable[target_id] for target_id in workspace.targets_presented_by(pair.ours.at)
    ]
    verdicts = [target.recorded.text for target in targets if target.recorded]
    for words in (pair.context, *verdicts):
        if _RESERVES.search(words):
            return False
        if _AGREES.search(words):
            return True
    return False
