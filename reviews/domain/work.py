"""Hand a reviewer the next case, and take back what they will not do."""

from datetime import datetime, timedelta
from typing import cast

from django.db import transaction
from django.db.models import Case as Switch
from django.db.models import Q, QuerySet, Value, When
from django.utils import timezone

from reviews.domain import access, holds, triage
from reviews.models import (
    Assignment,
    AuditEntry,
    Case,
    Challenge,
    Membership,
    Reading,
    User,
    Verdict,
)

State = Assignment.State


def held_by(member: Membership) -> QuerySet[Assignment]:
    return holds.live().filter(user=member.user_id, case__in=access.present_cases(member))


@transaction.atomic
def take_next(user: User, challenge: Challenge) -> Case | None:
    """What they were working on, else what they were assigned, else a lease on a case from the pool."""
    member = access.require(user, challenge, *access.REVIEWING)
    access.lock(challenge)  # so that two people never take a case's last place
    cases, nearby = triage.cases(member), _nearest_first(member)

    def best(found: triage.Cases, *first: Switch) -> Case | None:
        return cast(Case | None, found.order_by(*first, "-rank", "revision__submission", "position").first())

    own = holds.live().filter(user=user).exclude(state=State.PARKED)
    leases = own.filter(state=State.LEASED)
    if case := best(
        cases.filter(pk__in=own.values("case")), _first(Q(pk__in=leases.values("case"))), *nearby
    ):
        leases.filter(case=case).update(expires_at=_lease_end(challenge))
        return case
    taken = Assignment.objects.filter(user=user).exclude(state=State.LEASED).values("case")
    judged = Reading.objects.filter(user=user, stands=True).values("case")
    pool = holds.with_room(cases.exclude(pk__in=taken).exclude(pk__in=judged), challenge).filter(room__gt=0)
    begun = Q(decision__state__in=("awaiting", "stale"))
    for part in (begun | Q(pick__isnull=False), Q(decision=None)):
        if case := best(pool.filter(part), *nearby, _first(begun)):
            lease = {"state": State.LEASED, "expires_at": _lease_end(challenge)}
            Assignment.objects.update_or_create(case=case, user=user, defaults=lease)
            return case
    return None


def _nearest_first(member: Membership) -> list[Switch]:
    """Reading the paper is the costly part, so a reviewer stays with that of their last verdict."""
    given = Verdict.objects.filter(
        author=member.user_id, case__revision__submission__challenge=member.challenge_id
    )
    last = (
        given.order_by("pk").values("case__revision__submission", "case__revision__submission__paper").last()
    )
    return [_first(Q(**{name.removeprefix("case__"): pk})) for name, pk in (last or {}).items() if pk]


def _first(condition: Q) -> Switch:
    return Switch(When(condition, then=Value(0)), default=Value(1))


def _lease_end(challenge: Challenge) -> datetime:
    return timezone.now() + timedelta(minutes=challenge.lease_minutes)


def assignment_on(user: User, case: Case) -> Assignment | None:
    """Live or not, and in whichever revision it now is."""
    same = Q(case__key=case.key, case__revision__submission=case.revision.submission_id)
    return Assignment.objects.filter(same, user=user).exclude(state=State.PASSED).first()


def finish(user: User, case: Case) -> None:
    """A verdict ends its author's hold. The caller holds the submission's lock."""
    if assignment := assignment_on(user, case):
        assignment.delete()


@transaction.atomic
def pass_on(user: User, case: Case) -> None:
    """It goes back to the pool, and is not offered to them again."""
    submission = case.revision.submission
    access.require_reviewer(user, submission)
    submission.lock()
    if assignment := assignment_on(user, case):
        assignment.state, assignment.expires_at = State.PASSED, None
        assignment.save()
        AuditEntry.write(user, submission.challenge, "case.passed", case)


def stop(user: User, challenge: Challenge) -> None:
    """Give up their lease. What an organizer assigned stays theirs."""
    access.require(user, challenge, *access.REVIEWING)
    Assignment.objects.filter(
        user=user, state=State.LEASED, case__revision__submission__challenge=challenge
    ).delete()
