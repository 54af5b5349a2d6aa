"""The present cases and their ranks, as far as one member may know.

Every list, count and export of cases starts from `triaged_cases`, so that they agree, and so that none of
them depends on a verdict or opinion that is hidden from the member.

A rank has one bit for each reason to look at a case (see `scoring.reasons`). The listing stores all of them
but "attempts disagree", which depends on other submissions and is added here.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple, TypedDict, TypeVar

from django.db.models import (
    BooleanField,
    Count,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    QuerySet,
    Sum,
    Value,
    When,
)
from django.db.models import Case as Switch
from django.db.models.lookups import GreaterThan, GreaterThanOrEqual
from django_stubs_ext import WithAnnotations

from reviews import access, blind
from reviews.compiled_queries import compiled_query
from reviews.models import CaseState, ListedCase, Membership
from reviews.models.listings import ANY_RANK
from reviews.query_planner import LookedUpIn, as_one_group, exists_by_look_up
from reviews.scoring.reasons import REASON_WEIGHTS, REASONS, reasons_in_rank


class SeenReview(TypedDict):
    """A case's review as one member may know it. Use these in place of the listing's own columns."""

    seen_state: str  # a `CaseState`, which may be HIDDEN
    seen_value: str  # the decision, or ""
    seen_judge: str  # the model's opinion, or ""
    rank: int


TriagedCases = QuerySet[WithAnnotations[ListedCase, SeenReview]]
_Key = TypeVar("_Key")


def _may_rank_at_least(rank: int) -> Q:
    """Narrow a search, by an index, to the cases whose stored rank may be this high for some reader."""
    return Q(GreaterThanOrEqual(ANY_RANK, rank))


# Selects the `triaged_cases` with any reason. Do not negate it: it is NULL for some that have none.
IS_FLAGGED = (_may_rank_at_least(1) & Q(own_rank__gt=0)) | Q(is_opposed=True)
# Each selects those with a reason, or a weightier one. These reasons are above "attempts", so such cases
# outrank all others by their stored rank alone.
TOP_RANKS = [
    _may_rank_at_least(REASON_WEIGHTS[reason]) & Q(own_rank__gte=REASON_WEIGHTS[reason])
    for reason in ("missed", "falsified")
]


class CaseCounts(NamedTuple):
    """How many cases are in each state, and how many have each reason or "any"."""

    by_state: Counter[str]
    by_reason: Counter[str]


def triaged_cases(member: Membership) -> TriagedCases:
    """Return the listed cases that a member may review, each with its `SeenReview`.

    Filters can also use two aliases: `is_opposed` says that attempts disagree on the claim, and `own_rank` is
    the rank without that reason.
    """
    listed = access.listed_cases(member)
    is_open = blind.open_listed_cases(member)  # empty for an organizer, to whom every case is open
    if is_open:
        listed = listed.alias(is_shown=_as_boolean(is_open))
        is_open = Q(is_shown=True)

    def if_open(column: str, otherwise: F | Switch | Value) -> F | Switch:
        return _if_else(is_open, F(column), otherwise) if is_open else F(column)

    is_shown_to_all = Q(state__in=blind.STATES_SHOWN_TO_ALL)
    state_if_closed = _if_else(is_shown_to_all, F("state"), Value(CaseState.HIDDEN.value))
    takes_a_side = Q(lean__in=("verified", "falsified")) & is_open
    contested = _contested_claims(listed, is_open)
    is_opposed = takes_a_side & Q(claim__in=contested)
    weight_of_opposition = _if_else(is_opposed, Value(REASON_WEIGHTS["attempts"]), Value(0))
    return listed.alias(
        own_rank=if_open("open_rank", otherwise=F("blind_rank")),
        is_opposed=_as_boolean(takes_a_side & Q(LookedUpIn(F("claim"), contested))),
    ).annotate(
        seen_state=if_open("state", otherwise=state_if_closed),
        seen_value=if_open("value", otherwise=Value("")),
        seen_judge=if_open("opinion", otherwise=Value("")),
        rank=F("own_rank") + weight_of_opposition,
    )


def _contested_claims(listed: QuerySet[ListedCase], is_open: Q) -> QuerySet[ListedCase, Any]:
    """Return the ids of the claims on which some open cases lean to Verified, and some to Falsified."""
    # Few cases lean to Falsified, so the search starts from those.
    is_verified_elsewhere = exists_by_look_up(
        listed.filter(is_open, lean="verified", claim=OuterRef("claim"))
    )
    return listed.filter(is_open, is_verified_elsewhere, lean="falsified").values("claim")


def ranked_cases_to_judge(member: Membership) -> QuerySet[Any]:
    """Return the listed cases that a member may review, with only their `rank`.

    This is quicker than `triaged_cases`, but the rank is right only where the member has yet to judge.
    """
    if member.organizes:
        return triaged_cases(member)
    return access.listed_cases(member).annotate(rank=F("blind_rank"))


def has_reason(reason: str) -> Q:
    """Select the `triaged_cases` that have a reason, which is a key of `REASONS`."""
    if reason == "attempts":
        return Q(is_opposed=True)
    return _may_rank_at_least(REASON_WEIGHTS[reason]) & _has_stored_reason(reason)


def _has_stored_reason(reason: str) -> Q:
    return Q(GreaterThan(F("own_rank").bitand(REASON_WEIGHTS[reason]), 0))


_IS_DONE = Q(state=CaseState.DECIDED) & Q(seen_state=CaseState.DECIDED) & ~_has_stored_reason("model")
# Each selects all that `most_urgent_first` puts before some point, and more than the one before it.
MOST_URGENT_PARTS = [condition & ~_IS_DONE for condition in (*TOP_RANKS, IS_FLAGGED)]


def most_urgent_first(triaged: QuerySet[Any]) -> QuerySet[Any]:
    """Order `triaged_cases` by rank. What people have decided comes last, unless the model differs."""
    done_last = _if_else(_IS_DONE, Value(1), Value(0))
    return triaged.order_by(done_last, "-rank", "submission", "position")


def reasons_by_submission(triaged: TriagedCases) -> dict[int, dict[str, int]]:
    """Count how many of each submission's cases have each reason, the weightiest reason first.

    Any other submission's id gives an empty dictionary.
    """
    counts_by_submission: dict[int, Counter[str]] = defaultdict(Counter)
    for submission_id, rank in triaged.values_list("submission", "rank"):
        counts_by_submission[submission_id].update(reasons_in_rank(rank).keys())
    in_order: dict[int, dict[str, int]] = defaultdict(dict)
    for submission_id, counts in counts_by_submission.items():
        in_order[submission_id] = {reason: counts[reason] for reason in REASONS if reason in counts}
    return in_order


def count_cases(member: Membership) -> CaseCounts:
    """Count the cases by state and by reason. Only for an organizer: it reads the unmasked columns."""
    by_state = Counter[str]()
    by_reason = Counter[str]()
    for state, released, rank, size in _reviewed_or_flagged_groups(member):
        by_state[CaseState(state).considering_release(released)] += size
        for reason in reasons_in_rank(rank):
            by_reason[reason] += size
        if rank:
            by_reason["any"] += size
    # Most cases are in no such group. The submissions say how many there are, so they need not be read.
    by_state[CaseState.UNREVIEWED] += sum(_case_total(member)) - by_state.total()
    # The stored rank leaves this reason out. A case that has no other is not yet counted under "any".
    for opposed, without_other_reason in _opposed_counts(member):
        by_reason.update(attempts=opposed, any=without_other_reason)
    return CaseCounts(by_state, by_reason)


@compiled_query
def _reviewed_or_flagged_groups(organizer: Membership) -> QuerySet[Any]:
    groups = (
        access.listed_cases(organizer).values_list("state", "released", "open_rank").annotate(n=Count("*"))
    )
    reviewed = groups.filter(state__in=CaseState.of_decisions())
    # SQLite takes an index past `released` only if that is compared with something.
    flagged = groups.filter(state=CaseState.UNREVIEWED, released__in=[False], open_rank__gt=0)
    return reviewed.union(flagged, all=True)


@compiled_query
def _case_total(organizer: Membership) -> QuerySet[Any]:
    """Return one number."""
    submissions = access.listed_submissions(organizer).exclude(pk__in=organizer.withheld)
    total: QuerySet[Any] = as_one_group(submissions).annotate(n=Sum("cases", default=0))
    return total.values_list("n", flat=True)


@compiled_query
def _opposed_counts(organizer: Membership) -> QuerySet[Any]:
    """Return one row: on how many cases attempts disagree, and how many have no other reason."""
    opposed = as_one_group(triaged_cases(organizer).filter(has_reason("attempts")))
    counts: QuerySet[Any] = opposed.annotate(opposed=Count("*"), alone=Count("pk", filter=Q(open_rank=0)))
    return counts.values_list("opposed", "alone")


def count_matching(rows: QuerySet[Any], conditions: Mapping[_Key, Q]) -> dict[_Key, int]:
    """Count the rows that meet each condition, in one query. An empty condition counts them all."""
    aggregates = {
        f"n{position}": Count(Value(1), filter=condition or None)
        for position, condition in enumerate(conditions.values())
    }
    counts = rows.aggregate(**aggregates)
    return dict(zip(conditions, counts.values(), strict=True))


def _as_boolean(condition: Q) -> "ExpressionWrapper[Q]":
    return ExpressionWrapper(condition, BooleanField())


def _if_else(condition: Q, then: F | Value, otherwise: F | Switch | Value) -> Switch:
    return Switch(When(condition, then=then), default=otherwise)
