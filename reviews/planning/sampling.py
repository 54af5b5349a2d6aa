"""What a plan's random sample says of the model's verdicts that nobody read."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import F, OuterRef, QuerySet, Subquery

from reviews import access
from reviews.compiled_queries import compiled_query
from reviews.models import Membership, Pick, Plan
from reviews.planning import intervals
from reviews.query_planner import LookedUpIn


@dataclass(frozen=True)
class SampleEstimate:
    """How often the model is wrong, going by one plan's sample."""

    plan: Plan
    drawn: int  # cases
    rate: intervals.ErrorRate | None  # once cases of two submissions are decided

    @property
    def is_complete(self) -> bool:
        """Whether every drawn case is decided. Until then, those that were quick may weigh too much."""
        return self.rate is not None and self.rate.read == self.drawn


class _DrawnCase(NamedTuple):
    submission_id: int
    opinion: str  # the model's, at the time of the draw
    decision: str  # people's, or "" until they have decided


def sample_estimates(organizer: Membership) -> list[SampleEstimate]:
    """Return an estimate for each plan that drew a sample, the newest first."""
    samples = _samples_by_batch(organizer)
    return [
        SampleEstimate(plan, len(sample), _error_rate(sample))
        for plan in organizer.challenge.plans.order_by("-pk")
        if (sample := samples.get(plan.batch_id))
    ]


def latest_estimate(organizer: Membership) -> SampleEstimate | None:
    """Return the newest estimate that has a figure or, with none, the newest of all."""
    newest_first = sample_estimates(organizer)
    for candidate in newest_first:
        if candidate.rate:
            return candidate
    return newest_first[0] if newest_first else None


def _samples_by_batch(organizer: Membership) -> dict[int, list[_DrawnCase]]:
    """Return the drawn cases that an organizer may review, by the id of their plan's batch."""
    samples = defaultdict(list)
    for batch_id, *facts in _drawn_rows(organizer):
        samples[batch_id].append(_DrawnCase(*facts))
    return samples


@compiled_query
def _drawn_rows(organizer: Membership) -> QuerySet[Any]:
    """Return each drawn case's batch, and then the fields of a `_DrawnCase`."""
    random_picks = Pick.objects.filter(why=Pick.Why.RANDOM)
    drawn = access.listed_cases(organizer).filter(LookedUpIn(F("pk"), random_picks.values("case")))
    its_pick = Pick.objects.filter(case=OuterRef("pk"))
    batch, opinion = Subquery(its_pick.values("batch")), Subquery(its_pick.values("judge_verdict"))
    return drawn.order_by("pk").values_list(batch, "submission", opinion, "value")


def _error_rate(sample: list[_DrawnCase]) -> intervals.ErrorRate | None:
    """Estimate from the decided cases. The model counts as wrong wherever people decided otherwise."""
    is_wrong_by_submission = defaultdict(list)
    for case in sample:
        if case.decision:
            is_wrong_by_submission[case.submission_id].append(case.decision != case.opinion)
    clusters = [(is_wrong.count(True), len(is_wrong)) for is_wrong in is_wrong_by_submission.values()]
    return intervals.estimate_error_rate(clusters)
