"""A challenge's leads as rows: one for each model's wording of a lead."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from reviews import access
from reviews.models import Challenge, LeadFiling, Role, Submission, User

LEAD_COLUMNS = (
    "submission",
    "revision",
    "participant",
    "claim",
    "case",
    "lead",
    "state",
    "model",
    "text",
    "places",
    "filed_by",
    "filed_at",
)


def filings_on(submissions: QuerySet[Submission]) -> QuerySet[LeadFiling]:
    """Return what was filed on any revision of these submissions, without the copies on later ones."""
    return LeadFiling.objects.filter(case__revision__submission__in=submissions, carried_from=None)


def lead_rows(user: User, challenge: Challenge) -> Iterator[dict[str, Any]]:
    """Yield a row for each filing on the submissions that an organizer may review, the oldest first."""
    member = access.require_member(user, challenge, Role.ORGANIZER)
    filings = filings_on(access.reviewable_by_member(member))
    related = ("lead", "author", "case__revision__submission__participant")
    for filing in filings.select_related(*related).iterator():
        revision = filing.case.revision
        yield {
            "submission": revision.submission_id,
            "revision": revision.number,
            "participant": revision.submission.participant.name,
            "claim": filing.case.position,
            "case": filing.case_id,
            "lead": str(filing.lead_id),
            "state": filing.lead.state,
            "model": filing.model,
            "text": filing.text,
            "places": [citation["at"] for citation in filing.citations],
            "filed_by": str(filing.author),
            "filed_at": filing.created_at.isoformat(timespec="seconds"),
        }
