"""Hand a reviewer the next case, and take back what they will not do.

The *pool* is the cases that have room for another reviewer. Taking one from it gives a lease, which runs out.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Case as Switch
from django.db.models import Count, Q, QuerySet, Value, When
from django.utils import timezone

from reviews import access
from reviews.cases import decisions, holds
from reviews.compiled_queries import compiled_query
from reviews.models import (
    Assignment,
    AuditEntry,
    Case,
    CaseState,
    Challenge,
    ListedCase,
    Membership,
    Pick,
    Reading,
    Submission,
    User,
    Verdict,
)
from reviews.reviewing.need import Need, facts_of_need, needs_from_facts
from reviews.triage import triage

# Selects the listed cases that someone has reviewed, and that need another verdict.
_IS_BEGUN = Q(state__in=(CaseState.AWAITING, CaseState.STALE))


class _Source(Enum):
    """Where a reviewer's next case may come from."""

    HELD = auto()
    BEGUN_OR_PLANNED = auto()
    OF_THE_PAPER = auto()  # on which they gave their last verdict
    ALL_OTHERS = auto()


_POOL = (_Source.BEGUN_OR_PLANNED, _Source.OF_THE_PAPER, _Source.ALL_OTHERS)  # as it is handed out


class _LastJudged(NamedTuple):
    """Where a reviewer gave their last verdict in a challenge, if they have given one."""

    submission_id: int | None = None
    paper_id: int | None = None

    def preferences(self) -> list[Q]:
        """Return conditions for staying with that submission and, failing that, with its paper.

        Reading the paper is the costly part of a review.
        """
        preferences = []
        if self.submission_id:
            preferences.append(Q(submission=self.submission_id))
        if self.paper_id:
            preferences.append(Q(paper=self.paper_id))
        return preferences


def holds_of_member(member: Membership) -> QuerySet[Assignment]:
    """Return a member's current holds on cases that they may review."""
    on_reviewable_case = access.case_is_among(access.listed_cases(member))
    return holds.current_holds().filter(on_reviewable_case, user=member.user_id)


@transaction.atomic
def take_next_case(user: User, challenge: Challenge) -> Case | None:
    """Return the case that a person should review next, or None if none is left for them.

    That is the one they were working on, else one they were assigned, else one that is leased from the pool.
    """
    member = access.require_member(user, challenge, *access.REVIEWING_ROLES)
    access.lock_challenge(challenge)  # so that two people never take a case's last place
    last_judged = _last_judged(member)
    case_id = _resume_held_case(member, last_judged) or _lease_from_pool(member, last_judged)
    return _case_with_id(case_id)[0] if case_id else None


def foresee_next_case_id(member: Membership, case: Case) -> int | None:
    """Return the id of the case to which a verdict on this one would lead the member, if it were given now.

    This is only a guess. It takes nothing and changes nothing.
    """
    if hold_on_claim(member.user, case) is None:
        return _first_needed_id(member, case.revision.submission_id, case.position, apart_from=case.pk)
    last_judged = _LastJudged(case.revision.submission_id, case.revision.submission.paper_id)
    return _best_id(member, [_Source.HELD, *_POOL], last_judged, passed_over=[case.pk])


@compiled_query
def _case_with_id(case_id: int) -> QuerySet[Case]:
    return Case.objects.filter(pk=case_id)


def _last_judged(member: Membership) -> _LastJudged:
    places = _place_of_last_verdict(member.user_id, member.challenge_id)
    return _LastJudged(*places[0]) if places else _LastJudged()


@compiled_query
def _place_of_last_verdict(user_id: int, challenge_id: int) -> QuerySet[Any]:
    verdicts = Verdict.objects.filter(author=user_id, case__revision__submission__challenge=challenge_id)
    places = verdicts.values_list("case__revision__submission", "case__revision__submission__paper")
    return places.order_by("-pk")[:1]


def _resume_held_case(member: Membership, last_judged: _LastJudged) -> int | None:
    """Return the id of the best case that the member holds, unless it is parked. A lease is renewed."""
    case_id = _best_id(member, [_Source.HELD], last_judged, passed_over=[])
    if case_id:
        lease = Assignment.objects.filter(user=member.user_id, case=case_id, state=Assignment.State.LEASED)
        lease.update(expires_at=_lease_end(member.challenge))
    return case_id


def _lease_from_pool(member: Membership, last_judged: _LastJudged) -> int | None:
    """Lease the best case in the pool to the member, and return its id."""
    full_ids: list[int] = []
    while case_id := _best_id(member, _POOL, last_judged, passed_over=full_ids):
        if _has_room_once_locked(member, case_id):
            _save_lease(member, case_id)
            return case_id
        full_ids.append(case_id)
    return None


def _save_lease(member: Membership, case_id: int) -> None:
    """Lease a case to the member, in place of any lease of theirs on it that has run out."""
    ends_at = _lease_end(member.challenge)
    lease = Assignment(case_id=case_id, user=member.user, state=Assignment.State.LEASED, expires_at=ends_at)
    Assignment.objects.bulk_create(
        [lease], update_conflicts=True, unique_fields=["case", "user"], update_fields=["state", "expires_at"]
    )


def _has_room_once_locked(member: Membership, case_id: int) -> bool:
    """Lock a case's submission, so as to wait for any verdict being saved, and say whether it has room."""
    listed = ListedCase.objects.filter(pk=case_id)
    access.lock_submissions(member.challenge.submissions.filter(pk__in=listed.values("submission")))
    return bool(_id_if_it_has_room(case_id))


@compiled_query
def _id_if_it_has_room(case_id: int) -> QuerySet[Any]:
    return holds.annotate_room(ListedCase.objects.filter(pk=case_id)).filter(room__gt=0).values_list("pk")


def _best_id(
    member: Membership, sources: Iterable[_Source], last_judged: _LastJudged, passed_over: list[int]
) -> int | None:
    """Return the id of the best case in the first of these sources that has one for the member."""
    for source in sources:
        if source is _Source.OF_THE_PAPER and not last_judged.paper_id:
            continue
        if best_ids := _best_from_source(member, source, passed_over, *last_judged):
            return int(best_ids[0])
    return None


@compiled_query
def _best_from_source(
    member: Membership, source: _Source, passed_over: list[int], submission: int | None, paper: int | None
) -> QuerySet[Any]:
    """Select the id of the case that meets the earliest preferences and, among equals, ranks highest."""
    cases = triage.ranked_cases_to_judge(member).exclude(pk__in=passed_over)
    staying = _LastJudged(submission, paper).preferences()
    if source is _Source.HELD:
        held = holds.current_holds().filter(user=member.user_id).exclude(state=Assignment.State.PARKED)
        cases = cases.filter(pk__in=held.values("case"))
        preferences = [Q(pk__in=held.filter(state=Assignment.State.LEASED).values("case")), *staying]
    else:
        cases = _part_of_pool(member, cases, source, paper)
        preferences = [*staying, _IS_BEGUN]
    preferred_first = [
        Switch(When(preference, then=Value(0)), default=Value(1)) for preference in preferences
    ]
    best_first = cases.order_by(*preferred_first, "-rank", "submission", "position")
    return best_first.values_list("pk", flat=True)[:1]


def _part_of_pool(
    member: Membership, cases: QuerySet[Any], source: _Source, paper_id: int | None
) -> QuerySet[Any]:
    """Keep those of the cases that have room for this member, and lie in one part of the pool."""
    # A lease that has run out does not keep them from taking the case again.
    taken_or_passed = Assignment.objects.filter(user=member.user_id).exclude(state=Assignment.State.LEASED)
    judged = Reading.objects.filter(user=member.user_id, stands=True)
    cases = cases.exclude(pk__in=taken_or_passed.values("case")).exclude(pk__in=judged.values("case"))

    is_unreviewed = Q(state=CaseState.UNREVIEWED)
    if source is _Source.BEGUN_OR_PLANNED:
        # As one list of ids, or SQLite would go through every unreviewed case.
        begun = ListedCase.objects.filter(_IS_BEGUN).values("pk")
        begun_or_picked = begun.union(Pick.objects.values("case"), all=True)
        is_settled = Q(state__in=(CaseState.DECIDED, CaseState.DISPUTED))
        begun_or_planned = cases.filter(pk__in=begun_or_picked).exclude(is_settled)
        # Each of these has room unless it is held, and that is far quicker to find out.
        is_free = ~Q(pk__in=holds.current_holds().values("case"))
        return holds.annotate_room(begun_or_planned).filter(is_free | Q(room__gt=0))

    holders_by_case = holds.current_holds().values("case").alias(n=Count("*"))
    fully_held = holders_by_case.filter(n__gte=member.challenge.reviews_needed)
    others = cases.filter(is_unreviewed).exclude(pk__in=fully_held)
    return others.filter(paper=paper_id) if source is _Source.OF_THE_PAPER else others


def _lease_end(challenge: Challenge) -> datetime:
    return timezone.now() + timedelta(minutes=challenge.lease_minutes)


def next_case_of_submission(member: Membership, case: Case) -> Case | None:
    """Return the next claim of the same submission that needs the member, going round to the start."""
    return first_needed_case(member, case.revision.submission, after_position=case.position)


def first_needed_case(member: Membership, submission: Submission, after_position: int = 0) -> Case | None:
    """Return the first of a submission's claims that needs the member, preferring those after a position.

    What they have skipped or parked is left out. It takes no lease. The caller has checked that they
    may review the submission.
    """
    case_id = _first_needed_id(member, submission.pk, after_position)
    return _case_with_id(case_id)[0] if case_id else None


def _first_needed_id(
    member: Membership, submission_id: int, after_position: int, apart_from: int | None = None
) -> int | None:
    rows = _facts_of_open_claims(member.user_id, submission_id, after_position)
    for case_id, need in needs_from_facts(member, rows).items():
        if need == Need.NEEDED and case_id != apart_from:
            return case_id
    return None


@compiled_query
def _facts_of_open_claims(user_id: int, submission_id: int, after_position: int) -> QuerySet[Any]:
    is_set_aside = Q(state__in=(Assignment.State.PASSED, Assignment.State.PARKED))
    set_aside = Assignment.objects.filter(is_set_aside, user=user_id)
    claims = ListedCase.objects.filter(submission=submission_id).exclude(pk__in=set_aside.values("case"))
    later_first = Switch(When(position__gt=after_position, then=Value(0)), default=Value(1))
    return facts_of_need(user_id, claims.order_by(later_first, "position"))


def hold_on_claim(user: User, case: Case) -> Assignment | None:
    """Return a person's hold on a case's claim, even if it has run out or moved on to a later revision."""
    return next(iter(_holds_on_claim(user.pk, case.revision.submission_id, case.key)), None)


@compiled_query
def _holds_on_claim(user_id: int, submission_id: int, key: str) -> QuerySet[Assignment]:
    own = Assignment.objects.filter(decisions.on_claim(submission_id, key), user=user_id)
    return own.exclude(state=Assignment.State.PASSED).order_by("pk")


def end_hold(user: User, case: Case) -> None:
    """End a person's hold on a case, as their verdict does. The caller holds the submission's lock."""
    if hold := hold_on_claim(user, case):
        hold.delete()


def park_hold(member: Membership, case: Case) -> None:
    """Keep a member's hold until the submitter answers. A lease that ran out and lost its place ends.

    The caller holds the submission's lock.
    """
    hold = hold_on_claim(member.user, case)
    if hold is None:
        return
    if hold.has_run_out and not _has_room_once_locked(member, hold.case_id):
        hold.delete()
        return
    hold.state = Assignment.State.PARKED
    hold.expires_at = None
    hold.save()


@transaction.atomic
def pass_on_case(user: User, case: Case) -> None:
    """Put a case that a person holds back in the pool, never to be offered to them again."""
    submission = case.revision.submission
    access.require_reviewer(user, submission)
    submission.lock()
    if hold := hold_on_claim(user, case):
        hold.state = Assignment.State.PASSED
        hold.expires_at = None
        hold.save()
        AuditEntry.write(user, submission.challenge, "case.passed", case)


def give_up_leases(user: User, challenge: Challenge) -> None:
    """End a person's leases in a challenge. What an organizer assigned stays theirs."""
    access.require_member(user, challenge, *access.REVIEWING_ROLES)
    leases = Assignment.objects.filter(
        user=user, state=Assignment.State.LEASED, case__revision__submission__challenge=challenge
    )
    leases.delete()
