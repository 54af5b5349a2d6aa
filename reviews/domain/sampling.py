"""What a plan's random sample says of the model's verdicts that nobody read."""

from collections import defaultdict
from dataclasses import dataclass

from reviews.domain import access
from reviews.models import Membership, Pick, Plan
from reviews.scoring import sampling


@dataclass(frozen=True)
class Estimate:
    plan: Plan
    drawn: int  # cases
    rate: sampling.Rate | None  # once cases of two submissions are decided

    @property
    def is_complete(self) -> bool:
        """Until then, the cases that were quick to decide may weigh too much."""
        return self.rate is not None and self.rate.read == self.drawn


def estimates(member: Membership) -> list[Estimate]:
    """For an organizer: one for each plan that drew a sample, newest first."""
    picks = Pick.objects.filter(why=Pick.Why.RANDOM, case__in=access.present_cases(member))
    rows = picks.values_list(
        "batch",
        "case__revision__submission",
        "judge_verdict",
        "case__decision__state",
        "case__decision__value",
    )
    drawn: dict[int, int] = defaultdict(int)
    wrong: dict[int, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for batch, submission, opinion, state, value in rows:
        drawn[batch] += 1
        if state == "decided":
            wrong[batch][submission].append(value != opinion)
    return [
        Estimate(
            plan,
            drawn[plan.batch_id],
            sampling.estimate([(sum(claims), len(claims)) for claims in wrong[plan.batch_id].values()]),
        )
        for plan in member.challenge.plans.order_by("-pk")
        if plan.batch_id in drawn
    ]


def estimate(member: Membership) -> Estimate | None:
    """The newest that has a figure, else the newest."""
    found = estimates(member)
    return next((one for one in found if one.rate), found[0] if found else None)
