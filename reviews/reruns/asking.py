"""A person queues or cancels reruns."""

from collections.abc import Sequence

import msgspec
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from reviews import access
from reviews.errors import ActionError
from reviews.models import AuditEntry, Case, Challenge, Membership, Rerun, Role, User
from workspaces.reruns.model import Plan, PlanError
from workspaces.reruns.plans import checked_plan
from workspaces.text.masking import mask
from workspaces.text.strings import one_line

# How many of one person's reruns may wait or run in a challenge.
MAX_UNFINISHED_OF_REVIEWER = 5
MAX_UNFINISHED_OF_ORGANIZER = 200

PlannedCase = tuple[Case, Plan]


def queue_rerun(user: User, case: Case, plan: Plan) -> Rerun:
    """Queue a plan that a person has confirmed, or return the rerun that already waits with that plan."""
    (rerun,) = queue_reruns(user, case.revision.submission.challenge, [(case, plan)])
    return rerun


def queue_reruns(user: User, challenge: Challenge, planned: Sequence[PlannedCase]) -> list[Rerun]:
    """Queue a rerun for each case, or none if any is refused, and return each rerun once.

    Cases of one revision that have the same plan share a rerun.
    """
    member = access.require_member(user, challenge, *access.REVIEWING_ROLES)
    for submission in {case.revision.submission for case, _ in planned}:
        if submission.challenge_id != challenge.pk:
            raise PermissionDenied("That case is of another challenge.")
        access.require_reviewer(user, submission)
    require_reruns_on(challenge)
    checked = [(case, _checked_for_case(plan, case)) for case, plan in planned]
    with transaction.atomic():
        access.lock_challenge(challenge)
        challenge.refresh_from_db(fields=["allows_reruns"])
        require_reruns_on(challenge)
        reruns = [_join_or_create(member, case, plan) for case, plan in checked]
        Challenge.objects.filter(pk=challenge.pk, has_reruns=False).update(has_reruns=True)
    return list(dict.fromkeys(reruns))


def require_reruns_on(challenge: Challenge) -> None:
    if not challenge.allows_reruns:
        raise ActionError("Reruns are off in this challenge. An organizer can turn them on in its settings.")


def _checked_for_case(plan: Plan, case: Case) -> Plan:
    """Return a plan as it is stored, or raise an `ActionError` that blames the part at fault."""
    if case.retired:
        raise ActionError(f"{case} is set aside or retired, so nothing is rerun for it.")
    try:
        return checked_plan(plan, case.revision.workspace.tree)
    except PlanError as error:
        raise ActionError(str(error), error.field or None) from error


def _join_or_create(member: Membership, case: Case, plan: Plan) -> Rerun:
    """Add a case to the unfinished rerun of this plan, making one if need be. The challenge is locked."""
    unfinished = case.revision.reruns.unfinished()
    rerun = next((other for other in unfinished if other.plan == plan), None)
    if rerun is None:
        rerun = Rerun.objects.create(
            author=member.user,
            revision=case.revision,
            plan_json=msgspec.to_builtins(plan),
            turn=_count_unfinished_within_cap(member),
        )
    elif rerun.cases.contains(case):
        return rerun
    rerun.cases.add(case)
    command = one_line(mask(plan.command))
    AuditEntry.write(
        member.user, member.challenge, "rerun.queued", rerun, claim=case.position, command=command
    )
    return rerun


def _count_unfinished_within_cap(member: Membership) -> int:
    """Count a member's unfinished reruns, and refuse them another if that is as many as they may have."""
    own = Rerun.objects.filter(author=member.user_id, revision__submission__challenge=member.challenge_id)
    count = own.unfinished().count()
    cap = MAX_UNFINISHED_OF_ORGANIZER if member.organizes else MAX_UNFINISHED_OF_REVIEWER
    if count >= cap:
        raise ActionError(
            f"You can have {cap} reruns waiting or running at once, so nothing was queued. "
            "Wait for some to end, or cancel them."
        )
    return count


def may_cancel(member: Membership, rerun: Rerun) -> bool:
    """Say whether a member who sees a rerun may cancel it."""
    return not rerun.has_ended and (member.organizes or rerun.author_id == member.user_id)


@transaction.atomic
def cancel_rerun(user: User, rerun: Rerun) -> None:
    """Cancel a rerun. Its runner learns of that with its next heartbeat, and stops the command."""
    member = access.require_reviewer(user, rerun.revision.submission)
    if not (member.organizes or rerun.author_id == user.pk):
        raise PermissionDenied("Only whoever queued a rerun, or an organizer, can cancel it.")
    if not _cancel_if_unfinished(user, member.challenge, rerun):
        raise ActionError("It has already ended.")


@transaction.atomic
def cancel_all_reruns(user: User, challenge: Challenge) -> int:
    """Cancel all of a challenge's reruns that have not ended, and return how many there were."""
    access.require_member(user, challenge, Role.ORGANIZER)
    reruns = Rerun.objects.filter(revision__submission__challenge=challenge, ended_at=None).order_by("pk")
    return sum(
        _cancel_if_unfinished(user, challenge, rerun)
        for rerun in reruns.select_related("revision__submission")
    )


def _cancel_if_unfinished(user: User, challenge: Challenge, rerun: Rerun) -> bool:
    if_unfinished = Rerun.objects.filter(pk=rerun.pk, ended_at=None)
    was_cancelled = if_unfinished.update(state=Rerun.State.CANCELLED, ended_at=timezone.now())
    if was_cancelled:
        AuditEntry.write(user, challenge, "rerun.cancelled", rerun)
    return bool(was_cancelled)
