"""Who must keep away from whose work."""

from django.db import transaction

from reviews.domain import access
from reviews.domain.errors import ActionError
from reviews.models import Assignment, AuditEntry, Conflict, Membership, Paper, Role, User
from workspaces.text import one_line


@transaction.atomic
def declare(user: User, member: Membership, *, participant: str = "", paper: Paper | None = None) -> Conflict:
    """With a participant, by name, or with a paper. Members declare their own; organizers, anyone's."""
    challenge = member.challenge
    access.require(user, challenge, *(() if member.user_id == user.pk else (Role.ORGANIZER,)))
    name = "" if paper else one_line(participant, 200)
    if not (name or paper):
        raise ActionError("Name the participant or the paper.", "participant")
    access.lock(challenge)
    conflict, is_new = challenge.conflicts.get_or_create(
        user=member.user,
        name_key=name.casefold(),
        paper=paper,
        defaults={"participant": name, "author": user},
    )
    if is_new:
        close = challenge.submissions.filter(access.too_close(member.user))
        Assignment.objects.filter(user=member.user, case__revision__submission__in=close).delete()
        AuditEntry.write(user, challenge, "conflict.declared", member.user, about=str(conflict))
    return conflict


@transaction.atomic
def lift(user: User, conflict: Conflict) -> None:
    access.require(user, conflict.challenge, Role.ORGANIZER)
    AuditEntry.write(user, conflict.challenge, "conflict.lifted", conflict.user, about=str(conflict))
    conflict.delete()
