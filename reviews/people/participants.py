"""Tie a member's account to a participant whom an organizer named or imported."""

from django.db import transaction
from django.db.models import QuerySet

from reviews import access
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.models import Assignment, AuditEntry, Challenge, Membership, Participant, Reading, Role, User
from reviews.people import merging
from reviews.people.person import MAX_PARTICIPANT_LENGTH
from workspaces.text.strings import one_line

_NAME_KEY_PREFIX = "name:"


def participant_key(name: str) -> str:
    """Return the `Participant.key` of the participant with this name."""
    return _NAME_KEY_PREFIX + name.casefold()


def named_participants(challenge: Challenge) -> QuerySet[Participant]:
    """Return the participants that are known by name.

    This leaves out those that stand for an account, which no other account may take.
    """
    return challenge.participants.filter(key__startswith=_NAME_KEY_PREFIX)


def participant_tied_to(user: User, challenge: Challenge) -> Participant | None:
    """Return the named participant that a person's account is tied to, if there is one."""
    return named_participants(challenge).filter(user=user).first()


def obstacle_to_tying(participant: Participant, user: User | None) -> str:
    """Return why a participant cannot be tied to `user`, or nothing.

    `user` is None for someone who has yet to join.
    """
    holder = participant.challenge.memberships.filter(user=participant.user_id).first()
    if holder and holder.user != user:
        return f"“{participant}” is represented by {holder.user} already"
    if user is None:
        return ""
    readings = Reading.objects.filter(
        user=user, stands=True, case__revision__submission__participant=participant
    )
    if readings.exists():
        return f"{user} has given verdicts on the work of “{participant}”, and must first withdraw them"
    return ""


@transaction.atomic
def tie_participant(user: User, member: Membership, name: str) -> None:
    """Make a member the owner of a participant's submissions, past and future. An empty name unties them."""
    access.lock_challenge(member.challenge)
    access.require_member(user, member.challenge, Role.ORGANIZER)
    tie_as_agreed(user, member, name)


def tie_as_agreed(author: User, member: Membership, name: str) -> None:
    """Tie a member to a participant, in place of any earlier one, without checking the author's role.

    The caller holds the challenge's lock, and has an organizer's word for it.
    """
    name = one_line(name, MAX_PARTICIPANT_LENGTH)
    earlier = participant_tied_to(member.user, member.challenge)
    earlier_key = earlier.key if earlier else participant_key("")
    if earlier_key == participant_key(name):
        if earlier and _has_uploads_of_their_own(member):  # the tie is from a release that left them apart
            merging.join_uploads(author, earlier, member.user)
        return
    if earlier:
        merging.take_back_uploads(author, earlier, member.user)
    if name:
        _give_participant(author, member, name)
    if earlier:
        earlier.user = None
        earlier.save()
        AuditEntry.write(
            author, member.challenge, "participant.untied", member.user, participant=earlier.name
        )
    refresh_derived(changes.ConfirmersChanged(member.challenge))


def _has_uploads_of_their_own(member: Membership) -> bool:
    return member.challenge.submissions.filter(
        participant__key=Participant.key_of_account(member.user)
    ).exists()


def _give_participant(author: User, member: Membership, name: str) -> None:
    """Give a member the participant of this name, creating it if need be, and end their holds on its work."""
    challenge = member.challenge
    participant, _ = challenge.participants.get_or_create(key=participant_key(name), defaults={"name": name})
    if problem := obstacle_to_tying(participant, member.user):
        raise ActionError(f"{problem}.", "participant")
    participant.user = member.user
    participant.save()
    Assignment.objects.filter(user=member.user, case__revision__submission__participant=participant).delete()
    AuditEntry.write(author, challenge, "participant.tied", member.user, participant=participant.name)
    merging.join_uploads(author, participant, member.user)
