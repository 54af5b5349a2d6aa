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
    Pick,
    Reading,
    User,
    Verdict,
)

State = Assignment.State


def held_by(member: Membership) -> QuerySet[Assignment]:
    return holds.live().filter(access.on_listed(access.listed_cases(member)), user=member.user_id)


@transaction.atomic
def take_next(user: User, challenge: Challenge) -> Case | None:
    """What they were working on, else what they were assigned, else a lease on a case from the pool."""
    member = access.require(user, challenge, *access.REVIEWING)
    access.lock(challenge)  # so that two people never take a case's last place
    cases, last = triage.cases(member), _last_judged(member)
    nearby = [_first(Q(**{name: pk})) for name, pk in last.items() if pk]

    def best(found: triage.Cases, *first: Switch) -> int | None:
        ordered = found.order_by(*first, "-rank", "submission", "position")
        return cast(int | None, ordered.values_list("pk", flat=True).first())

    own = holds.live().filter(user=user).exclude(state=State.PARKED)
    leases = own.filter(state=State.LEASED)
    if pk := best(cases.filter(pk__in=own.values("case")), _first(Q(pk__in=leases.values("case"))), *nearby):
        leases.filter(case=pk).update(expires_at=_lease_end(challenge))
        return Case.objects.get(pk=pk)
    taken = Assignment.objects.filter(user=user).exclude(state=State.LEASED).values("case")
    judged = Reading.objects.filter(user=user, stands=True).values("case")
    pool = holds.with_room(cases.exclude(pk__in=taken).exclude(pk__in=judged), challenge)
    begun, unreviewed = Q(state__in=("awaiting", "stale")), Q(state="unreviewed")
    # Counting a case's readers is the costly part, and needless where nobody holds or has read it.
    has_room = unreviewed & ~Q(pk__in=holds.live().values("case")) | Q(room__gt=0)
    for part in (begun | unreviewed & Q(pk__in=Pick.objects.values("case")), unreviewed):
        if pk := best(pool.filter(part).filter(has_room), *nearby, _first(begun)):
            lease = {"state": State.LEASED, "expires_at": _lease_end(challenge)}
            Assignment.objects.update_or_create(case_id=pk, user=user, defaults=lease)
            return Case.objects.get(pk=pk)
    return None


def _last_judged(member: Membership) -> dict[str, int | None]:
    """Reading the paper is the costly part, so a reviewer stays with the submission, then with its paper."""
    about = "case__revision__submission"
    given = Verdict.objects.filter(author=member.user_id, **{f"{about}__challenge": member.challenge_id})
    last = given.order_by("pk").values_list(about, f"{about}__paper").last()
    return dict(zip(("submission", "paper"), last or (), strict=False))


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
