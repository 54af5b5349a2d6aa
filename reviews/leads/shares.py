"""For each model, the share of its leads that people confirmed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q

from reviews import access
from reviews.models import Lead, LeadFiling, Membership, Role


@dataclass(frozen=True)
class LeadShare:
    """What became of one model's leads. A merged lead counts for each model that made its point."""

    model: str
    open: int
    confirmed: int
    dismissed: int

    @property
    def leads(self) -> int:
        return self.open + self.answered

    @property
    def answered(self) -> int:
        return self.confirmed + self.dismissed

    @property
    def share(self) -> float | None:
        """The part of the answered leads that was confirmed, or None while none is answered."""
        return self.confirmed / self.answered if self.answered else None


def shares_by_model(member: Membership) -> list[LeadShare]:
    """Count each model's leads, on all revisions of what an organizer may review."""
    access.require_role(member, Role.ORGANIZER)
    if not member.challenge.has_leads:
        return []
    filings = LeadFiling.objects.filter(case__revision__submission__in=access.reviewable_by_member(member))
    counts = {state: Count("lead", distinct=True, filter=Q(lead__state=state)) for state in Lead.State.values}
    rows: Iterable[Any] = filings.values("model").annotate(**counts).order_by("model")
    return [LeadShare(**row) for row in rows]
