"""Who holds which case now, and how many more readers a case can take.

A case never has more holders than it lacks verdicts. Whoever hands one out checks its `room` under the
submission's lock, and `refreshing` calls `end_needless_holds` whenever the need may have shrunk.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db.models import Case as Switch
from django.db.models import Count, Exists, F, IntegerField, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Greatest

from reviews.compiled_queries import compiled_query, current_time
from reviews.models import Assignment, Case, CaseState, Challenge, Conflict, ListedCase, Pick, Reading

# Who keeps a case that has too many holders: whoever is reading it, then whoever has asked about it.
_FIRST_TO_KEEP = (Assignment.State.LEASED, Assignment.State.PARKED, Assignment.State.ASSIGNED)
_IDS_PER_QUERY = 5000


def current_holds() -> QuerySet[Assignment]:
    """Return the holds that are in force: assigned, parked, or leased with time left.

    A lease that has run out holds nothing, so no job is needed to end it.
    """
    is_lasting = Q(state__in=(Assignment.State.ASSIGNED, Assignment.State.PARKED))
    is_running_lease = Q(state=Assignment.State.LEASED, expires_at__gt=current_time())
    return Assignment.objects.filter(is_lasting | is_running_lease)


def annotate_room(cases: QuerySet[ListedCase]) -> QuerySet[Any]:
    """Add three numbers to each listed case.

    `lacking` is how many verdicts it still needs. `room` is that less its holders, and may be negative.
    `readers` is how many people hold it or have a verdict on it that counts.
    """
    holders = _count_for_outer_case(current_holds())
    return cases.annotate(
        lacking=verdicts_lacking(),
        room=F("lacking") - holders,
        readers=counting_verdicts() + holders,
    )


def reviews_wanted(challenge: Challenge | None = None) -> Greatest:
    """Return an expression for how many reviews the policy and the plan ask of a listed case.

    Unless the challenge of all the cases is given, it is looked up for each.
    """
    asked_by_pick = Subquery(Pick.objects.filter(case=OuterRef("pk")).values("reviews"))
    its_challenge = Challenge.objects.filter(pk=OuterRef("challenge")).order_by()
    asked_by_policy = (
        challenge.reviews_needed if challenge else Subquery(its_challenge.values("reviews_needed"))
    )
    return Greatest(Coalesce(asked_by_pick, 1), asked_by_policy, output_field=IntegerField())


def verdicts_lacking(challenge: Challenge | None = None) -> Switch:
    """Return an expression for how many verdicts a listed case still needs.

    A dispute needs none: it is for an organizer. A case that awaits confirmation needs at least one.
    """
    wanted = reviews_wanted(challenge)
    return Switch(
        When(state__in=(CaseState.DECIDED, CaseState.DISPUTED), then=Value(0)),
        When(state=CaseState.AWAITING, then=Greatest(wanted - counting_verdicts(), 1)),
        default=wanted,
        output_field=IntegerField(),
    )


def end_needless_holds(cases: QuerySet[Case]) -> None:
    """End the holds on these cases that are more than each needs, or whose holder has nothing to add.

    The listing must be up to date. Holds on a case that it leaves out are kept for when the case returns.
    """
    _end_the_needless(_holds_with_need(cases))


def end_needless_holds_on_case(case: Case) -> None:
    """Do as `end_needless_holds` does, for one case."""
    _end_the_needless(_holds_with_need_on_case(case.pk))


@compiled_query
def _holds_with_need_on_case(case_id: int) -> QuerySet[Any]:
    return _holds_with_need(Case.objects.filter(pk=case_id))


def _holds_with_need(cases: QuerySet[Case]) -> QuerySet[Any]:
    """Return a row for each current hold on these cases, with the verdicts that its case is `lacking`."""
    listed = ListedCase.objects.filter(pk=OuterRef("case")).annotate(lacking=verdicts_lacking())
    held = current_holds().filter(case__in=cases.values("pk"))
    annotated = held.annotate(
        lacking=Subquery(listed.values("lacking")), is_void=_holder_cannot_add_verdict()
    )
    return annotated.values_list("pk", "case", "state", "lacking", "is_void", named=True)


def _end_the_needless(rows: Iterable[Any]) -> None:
    kept = Counter[int]()
    ended_ids = []
    for hold in sorted(rows, key=lambda row: (_FIRST_TO_KEEP.index(row.state), row.pk)):
        if hold.lacking is None:
            continue
        if hold.is_void or kept[hold.case] >= hold.lacking:
            ended_ids.append(hold.pk)
        else:
            kept[hold.case] += 1
    for start in range(0, len(ended_ids), _IDS_PER_QUERY):
        Assignment.objects.filter(pk__in=ended_ids[start : start + _IDS_PER_QUERY]).delete()


def _holder_cannot_add_verdict() -> Q:
    """Select the holds of people whose verdict counts already, or who have a conflict with the submission."""
    submission = "case__revision__submission"
    has_verdict = Reading.objects.filter(case=OuterRef("case"), user=OuterRef("user"), stands=True)
    with_participant = Q(paper=None, name_key=OuterRef(f"{submission}__participant__name_key"))
    with_paper = Q(paper=OuterRef(f"{submission}__paper"))
    conflicts = Conflict.objects.filter(
        with_participant | with_paper, user=OuterRef("user"), challenge=OuterRef(f"{submission}__challenge")
    )
    return Exists(has_verdict) | Exists(conflicts)


def counting_verdicts() -> Coalesce:
    """Return an expression for how many verdicts count on a listed case."""
    return _count_for_outer_case(Reading.objects.filter(stands=True))


def _count_for_outer_case(rows: QuerySet[Assignment] | QuerySet[Reading]) -> Coalesce:
    """Return a subquery that counts those of these rows that belong to the outer query's case."""
    of_case = rows.filter(case=OuterRef("pk")).order_by()
    count = of_case.values("case").annotate(n=Count("pk")).values("n")
    return Coalesce(Subquery(count), 0)
