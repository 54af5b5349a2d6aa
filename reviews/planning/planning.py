"""Spend the reviewers' hours: flagged cases first, and a random sample of what would stay unread.

Time is counted in *readings*: one person's review of one case. An organizer is shown a proposal, and nothing
changes until they adopt it.
"""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, NotRequired, TypedDict

from django.db import transaction

from reviews import access
from reviews.cases import holds
from reviews.errors import ActionError
from reviews.models import Batch, CaseState, Challenge, Membership, Pick, Plan, Role, User
from reviews.outdated import refuse_if_outdated
from reviews.planning import assigning, batches, intervals
from reviews.scoring.reasons import reasons_in_rank
from reviews.triage import triage
from workspaces.text.strings import format_count

# What the plan's page and the API accept, as arguments for the fields of either.
TERM_LIMITS: dict[str, dict[str, Any]] = {
    "minutes": {"min_value": 0.5, "max_value": 600},
    "sample_percent": {"min_value": 0, "max_value": 100},
    "reserve_percent": {"min_value": 0, "max_value": 90},
    "seed": {"min_value": 0, "max_value": 2**31},
    "hours": {"min_value": 0, "max_value": 10_000},
}
_MAX_SUGGESTED_SEED = 1_000_000


@dataclass(frozen=True)
class PlanTerms:
    """What an organizer enters for a plan. `Plan.terms` stores these fields by name."""

    seed: int  # of the random draw
    minutes: float = assigning.DEFAULT_MINUTES_PER_CASE
    sample_percent: int = 12  # of the readings that are left after the reserve and earlier plans
    reserve_percent: int = 10  # of all readings, kept for disputes and confirmations
    serious_twice: bool = True  # a case with a serious reason gets two reviews
    assigns: bool = True  # else the cases wait in the pool


class PlanToAdopt(TypedDict):
    """A proposal as the JSON that its page carries, so that what is adopted is exactly what was shown."""

    terms: dict[str, Any]  # the fields of `PlanTerms`
    flagged: list[tuple[int, int]]  # a case's id, and its reviews
    drawn: list[tuple[int, str]]  # a case's id, and the model's opinion
    unread: tuple[int, int]  # the cases, and the submissions, that the sample was drawn from
    hours: list[tuple[int, float]]  # a membership's id, and its hours
    offered: NotRequired[list[tuple[int, float]]]  # the same, as they were stored at the time
    pairs: Sequence[Sequence[int]]  # each an `assigning.Pairing`


@dataclass(frozen=True)
class PlanProposal:
    """How the hours would be spent. Its dictionaries are by case id."""

    terms: PlanTerms
    capacity: int  # readings that the hours allow
    promised: int  # of those, what earlier picks still need
    reserve: int
    flagged: dict[int, int]  # each case's reviews
    left_out: int  # flagged cases that do not fit
    drawn: dict[int, str]  # each case's opinion
    drawn_submissions: int
    unread_cases: int  # that the sample was drawn from
    unread_submissions: int
    readers: dict[int, int]  # how many more each flagged or drawn case needs
    assignment: assigning.AssignmentProposal

    @property
    def read_twice(self) -> int:
        """How many flagged cases get more than one review."""
        return sum(1 for reviews in self.flagged.values() if reviews > 1)

    @property
    def flagged_readings(self) -> int:
        return sum(self.readers[case_id] for case_id in self.flagged)

    @property
    def drawn_readings(self) -> int:
        return sum(self.readers[case_id] for case_id in self.drawn)

    @property
    def spare(self) -> int:
        """Readings that are left for the pool."""
        return max(0, self.capacity - self.promised - self.reserve - sum(self.readers.values()))

    @property
    def plan_to_adopt(self) -> PlanToAdopt:
        """All that `adopt_plan` needs of this proposal."""
        members = [workload.member for workload in self.assignment.workloads]
        return {
            "terms": asdict(self.terms),
            "flagged": list(self.flagged.items()),
            "drawn": list(self.drawn.items()),
            "unread": (self.unread_cases, self.unread_submissions),
            "hours": [(workload.member.pk, workload.hours) for workload in self.assignment.workloads],
            "offered": [(member.pk, assigning.offered_hours(member)) for member in members],
            "pairs": self.assignment.pairs,
        }


class _UndecidedCase(NamedTuple):
    """What planning reads of a case. The names are those of the query's columns."""

    pk: int
    submission: int
    rank: int
    readers: int  # who have judged it or hold it
    room: int  # for more of them; negative if there are too many
    seen_state: str
    seen_judge: str


class _Budget(NamedTuple):
    """The readings that the hours allow, and the four things that they are for."""

    capacity: int
    promised: int  # to earlier picks
    reserve: int
    for_flagged: int
    for_sample: int


class _FlaggedCases(NamedTuple):
    """The flagged cases that fit in the budget, by case id."""

    reviews: dict[int, int]  # that each is to have
    readers_needed: dict[int, int]


class _Sample(NamedTuple):
    """The cases that were drawn at random, and what they were drawn from."""

    cases: list[_UndecidedCase]
    submissions: int
    unread_cases: int
    unread_submissions: int


def suggested_terms(challenge: Challenge) -> PlanTerms:
    """Return the terms of a first proposal: a new seed, and the last plan's minutes for a case."""
    return PlanTerms(
        seed=secrets.randbelow(_MAX_SUGGESTED_SEED), minutes=assigning.minutes_per_case(challenge)
    )


def propose_plan(
    user: User, challenge: Challenge, terms: PlanTerms, hours: Mapping[Membership, float]
) -> PlanProposal:
    """Work out a plan for these members' hours, and save nothing."""
    member = access.require_member(user, challenge, Role.ORGANIZER)
    workloads = assigning.current_workloads(challenge, hours, terms.minutes)
    undecided = _undecided_cases(member)
    picked_ids = set(Pick.objects.filter(batch__challenge=challenge).values_list("case", flat=True))
    unpicked = [case for case in undecided if case.pk not in picked_ids]
    budget = _divide_readings(terms, workloads, undecided, picked_ids)

    flagged = _choose_flagged(unpicked, terms, challenge.reviews_needed, budget.for_flagged)
    not_chosen = [case for case in unpicked if case.pk not in flagged.reviews]
    sample = _draw_sample(not_chosen, budget.for_sample / challenge.reviews_needed, terms.seed)
    # The sample is assigned first, as it is of use only if it is finished.
    readers_needed = {case.pk: max(0, case.room) for case in sample.cases} | flagged.readers_needed
    return PlanProposal(
        terms=terms,
        capacity=budget.capacity,
        promised=budget.promised,
        reserve=budget.reserve,
        flagged=flagged.reviews,
        left_out=sum(1 for case in not_chosen if case.rank),
        drawn={case.pk: case.seen_judge for case in sample.cases},
        drawn_submissions=sample.submissions,
        unread_cases=sample.unread_cases,
        unread_submissions=sample.unread_submissions,
        readers=readers_needed,
        assignment=assigning.propose_assignments(member, readers_needed if terms.assigns else {}, workloads),
    )


def _undecided_cases(organizer: Membership) -> list[_UndecidedCase]:
    """Return the cases that need more verdicts, the most urgent first."""
    undecided = triage.triaged_cases(organizer).exclude(
        seen_state__in=(CaseState.DECIDED, CaseState.DISPUTED)
    )
    in_order = triage.most_urgent_first(holds.annotate_room(undecided))
    return [_UndecidedCase(*row) for row in in_order.values_list(*_UndecidedCase._fields)]


def _divide_readings(
    terms: PlanTerms,
    workloads: Sequence[assigning.Workload],
    undecided: Sequence[_UndecidedCase],
    picked_ids: set[int],
) -> _Budget:
    """Set aside the reserve and what earlier picks need, and share the rest between flagged and sample."""
    capacity = sum(workload.reviewer.capacity for workload in workloads)
    promised = sum(max(0, case.room) for case in undecided if case.pk in picked_ids)
    reserve = capacity * terms.reserve_percent // 100
    available = max(0, capacity - reserve - promised)
    has_opinions_to_check = any(case.seen_judge for case in undecided if case.pk not in picked_ids)
    for_sample = available * terms.sample_percent // 100 if has_opinions_to_check else 0
    return _Budget(capacity, promised, reserve, available - for_sample, for_sample)


def _choose_flagged(
    most_urgent_first: Sequence[_UndecidedCase], terms: PlanTerms, reviews_needed: int, budget: int
) -> _FlaggedCases:
    """Take flagged cases in order, until one needs more readings than are left of the budget."""
    chosen = _FlaggedCases(reviews={}, readers_needed={})
    for case in most_urgent_first:
        if not case.rank:
            break
        is_serious = any(reason.is_serious for reason in reasons_in_rank(case.rank).values())
        reviews = max(reviews_needed, 2 if terms.serious_twice and is_serious else 1)
        readers_needed = max(0, case.room, reviews - case.readers)
        if readers_needed > budget:
            break
        chosen.reviews[case.pk] = reviews
        chosen.readers_needed[case.pk] = readers_needed
        budget -= readers_needed
    return chosen


def _draw_sample(cases: Sequence[_UndecidedCase], affordable_cases: float, seed: int) -> _Sample:
    """Draw whole submissions from those of these cases that have an opinion and no verdict."""
    unread_by_submission = defaultdict(list)
    for case in cases:
        if case.seen_judge and case.seen_state == CaseState.UNREVIEWED:
            unread_by_submission[case.submission].append(case)
    unread_cases = sum(len(unread) for unread in unread_by_submission.values())
    unread_submissions = len(unread_by_submission)

    # The size is fixed before the draw: filling the budget exactly would favour small submissions.
    size = round(affordable_cases / unread_cases * unread_submissions) if unread_cases else 0
    drawn_ids = intervals.draw_clusters(unread_by_submission, size, seed)
    if len(drawn_ids) < intervals.MIN_CLUSTERS:
        drawn_ids = []
    drawn = [case for submission_id in drawn_ids for case in unread_by_submission[submission_id]]
    return _Sample(drawn, len(drawn_ids), unread_cases, unread_submissions)


@transaction.atomic
def adopt_plan(user: User, challenge: Challenge, proposed: PlanToAdopt) -> Batch:
    """Pick and assign a proposal's cases, and note the members' hours.

    Cases that were picked meanwhile stay as they are.
    """
    member = batches.require_organizer_and_lock(user, challenge)
    access.lock_submissions(challenge.submissions.all())
    flagged_picks, random_picks = _picks_still_possible(member, proposed)
    picks = flagged_picks + random_picks
    if not picks:
        raise ActionError("Nothing is left to pick. This plan may have been adopted already.")
    _refuse_if_hours_changed(challenge, proposed)
    summary = (
        f"Planned {format_count(len(flagged_picks), 'flagged case')} and {len(random_picks):,} at random"
    )
    batch = batches.record_batch(user, challenge, "plan", summary)
    for pick in picks:
        pick.batch = batch
    Pick.objects.bulk_create(picks, batch_size=500)
    unread_cases, unread_submissions = proposed["unread"]
    Plan.objects.create(
        author=user,
        challenge=challenge,
        batch=batch,
        terms=proposed["terms"],
        unread_cases=unread_cases,
        unread_submissions=unread_submissions,
    )
    for membership_id, hours in proposed["hours"]:
        challenge.memberships.filter(pk=membership_id).update(hours=hours)
    assigning.create_assignments(batch, assigning.pairs_still_possible(member, proposed["pairs"]))
    return batch


def _refuse_if_hours_changed(challenge: Challenge, proposed: PlanToAdopt) -> None:
    """Refuse a proposal that would overwrite hours which were changed after it was drawn."""
    offered = dict(proposed.get("offered", []))
    for member in assigning.reviewing_members(challenge):
        message = f"The hours of {member.user} were changed meanwhile."
        refuse_if_outdated(offered.get(member.pk), assigning.offered_hours(member), message)


def _picks_still_possible(organizer: Membership, proposed: PlanToAdopt) -> tuple[list[Pick], list[Pick]]:
    """Return unsaved picks for the flagged cases and for the drawn ones.

    A flagged case that was decided meanwhile is left out. A drawn one is kept, as part of the sample.
    """
    unpicked = access.reviewable_cases(organizer).filter(pick=None)
    states = dict(unpicked.values_list("pk", "decision__state"))
    flagged_picks = [
        Pick(case_id=case_id, why=Pick.Why.FLAGGED, reviews=reviews)
        for case_id, reviews in proposed["flagged"]
        if case_id in states and states[case_id] != CaseState.DECIDED
    ]
    random_picks = [
        Pick(case_id=case_id, why=Pick.Why.RANDOM, judge_verdict=opinion)
        for case_id, opinion in proposed["drawn"]
        if case_id in states
    ]
    return flagged_picks, random_picks
