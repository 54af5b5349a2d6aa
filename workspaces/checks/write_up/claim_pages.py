"""Pages for one claim that disagree, or that the table of contents leaves out."""

from collections.abc import Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.leanings import leaning_of
from workspaces.evidence.model import Finding, Remark, Target
from workspaces.text.strings import one_line

MAX_VERDICT_QUOTED = 80


class _StatedVerdict(NamedTuple):
    """What the author says of a claim on one page."""

    page: Target
    words: Remark


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each claim whose pages disagree or, if they do not, that has an unlisted page."""
    pages_by_claim: dict[int, list[Target]] = {}
    for target in workspace.evidence.targets:
        for claim_number in target.claim_numbers:
            pages_by_claim.setdefault(claim_number, []).append(target)

    for claim_number, pages in sorted(pages_by_claim.items()):
        subject = f"claim {claim_number}"
        targets = tuple(page.id for page in pages)
        verdicts = _first_verdict_of_each_leaning(pages)
        unlisted = [page for page in pages if not page.listed]
        if len(verdicts) > 1:
            quoted = "; ".join(map(_quote_verdict, verdicts))
            message = f"The pages for the author's claim {claim_number} differ: {quoted}."
            first_dissent = verdicts[1]
            yield Finding("pages-conflict", "warning", message, first_dissent.words.at, subject, targets)
        elif unlisted:
            named = first_few([page.id for page in unlisted])
            message = f"The table of contents leaves out {named}, on the author's claim {claim_number}."
            yield Finding("claim-page-unlisted", "info", message, unlisted[0].path, subject, targets)


def _first_verdict_of_each_leaning(pages: list[Target]) -> list[_StatedVerdict]:
    """Return one verdict for each way that the author's words lean.

    Mixed words lean no way, and neither does a page that several claims share.
    """
    verdicts_by_leaning: dict[str, _StatedVerdict] = {}
    for page in pages:
        if not page.recorded or len(page.claim_numbers) != 1:
            continue
        if leaning := leaning_of(page.recorded.text):
            verdicts_by_leaning.setdefault(leaning, _StatedVerdict(page, page.recorded))
    return list(verdicts_by_leaning.values())


def _quote_verdict(verdict: _StatedVerdict) -> str:
    page = verdict.page
    page_name = page.id if page.listed else f"{page.id} (unlisted)"
    return f"{page_name} says “{one_line(verdict.words.text, MAX_VERDICT_QUOTED)}”"
