"""Which revisions a lead stands on.

A lead goes on to the same claim in the next revision while all the lines that it quotes are still there, and
keeps its answers. Once the author has changed one of them, it stays behind.

The caller holds the submission's lock.
"""

from reviews.cases import changes
from reviews.cases.citations import Citation
from reviews.cases.following import follow_citation
from reviews.cases.refreshing import refresh_derived
from reviews.models import Lead, LeadFiling, Revision, Submission


def carry_leads_to(new_revision: Revision) -> None:
    """Copy to a new revision's cases the filings of the one before it that still hold."""
    submission = new_revision.submission
    if new_revision.number == 1:
        return
    earlier = LeadFiling.objects.filter(
        case__revision__submission=submission, case__revision__number=new_revision.number - 1
    )
    filings = list(earlier.select_related("case"))
    if not filings or LeadFiling.objects.filter(case__revision=new_revision).exists():
        return

    previous = filings[0].case.revision
    case_ids = dict(new_revision.cases.values_list("key", "pk"))
    for filing in filings:
        citations = _followed(filing.citations, previous, new_revision)
        if citations and filing.case.key in case_ids:
            LeadFiling.objects.create(
                author_id=filing.author_id,
                lead_id=filing.lead_id,
                case_id=case_ids[filing.case.key],
                model=filing.model,
                text=filing.text,
                citations=citations,
                carried_from=filing.carried_from or previous.number,
            )
    refresh_derived(changes.LeadsChanged(submission))


def drop_leads_quoting(submission: Submission, folder: str) -> None:
    """Delete the filings that quote a file in the folder of a removed attachment, and leads with no other."""
    filings = LeadFiling.objects.filter(case__revision__submission=submission)
    quoting_ids = [
        pk
        for pk, citations in filings.values_list("pk", "citations")
        if any(citation["at"].startswith(f"{folder}/") for citation in citations)
    ]
    if quoting_ids:
        filings.filter(pk__in=quoting_ids).delete()
        Lead.objects.filter(case__revision__submission=submission, filings=None).delete()
        refresh_derived(changes.LeadsChanged(submission))


def _followed(citations: list[Citation], source: Revision, destination: Revision) -> list[Citation] | None:
    """Return the same quotations at their places in another revision, or None if any is not there."""
    followed = []
    for citation in citations:
        at = follow_citation(citation["at"], source, destination)
        if at is None:
            return None
        followed.append(Citation(at=at, text=citation["text"]))
    return followed
