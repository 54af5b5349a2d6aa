"""The site's owner, invitations and roles."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviews.domain import access, decisions
from reviews.domain.errors import ActionError
from reviews.models import AuditEntry, Challenge, Invitation, Membership, Role, User

INVITATION_LIFE = timedelta(days=14)


def site_owner() -> User:
    """Made on first use, with no password: `reproof login` is the way in."""
    if owner := User.objects.filter(is_superuser=True).order_by("pk").first():
        return owner
    defaults = {"name": "Site owner", "password": make_password(None)}
    return User.objects.get_or_create(username="owner", is_superuser=True, defaults=defaults)[0]


@transaction.atomic
def invite(user: User, challenge: Challenge, role: str, note: str = "") -> str:
    """Returns the token, which is not kept."""
    access.require(user, challenge, Role.ORGANIZER)
    token, expires_at = secrets.token_urlsafe(24), timezone.now() + INVITATION_LIFE
    invitation = challenge.invitations.create(
        role=role, note=note, token_hash=_hash(token), expires_at=expires_at
    )
    AuditEntry.write(user, challenge, "invitation.made", invitation, role=role, note=note)
    return token


def open_invitations() -> QuerySet[Invitation]:
    current = Q(expires_at__gt=timezone.now()) | Q(expires_at=None)
    return Invitation.objects.filter(current).select_related("challenge").order_by("pk")


def find_invitation(token: str) -> Invitation | None:
    return open_invitations().filter(token_hash=_hash(token)).first()


@transaction.atomic
def revoke(user: User, invitation: Invitation) -> None:
    access.require(user, invitation.challenge, Role.ORGANIZER)
    AuditEntry.write(user, invitation.challenge, "invitation.revoked", invitation)
    invitation.delete()


@transaction.atomic
def accept(user: User, invitation: Invitation) -> None:
    """`user` may be new and unsaved. A member keeps their role, and the link stays good for someone else."""
    challenge = invitation.challenge
    access.lock(challenge)
    if user.pk and challenge.memberships.filter(user=user).exists():
        raise ActionError("You are a member already. The link still works for the person it was meant for.")
    if not open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise ActionError("This invitation has just been used or withdrawn.")
    if user.pk is None:
        user.save()
    membership = Membership.objects.create(challenge=challenge, user=user, role=invitation.role)
    AuditEntry.write(user, challenge, "member.joined", membership, role=invitation.role, note=invitation.note)


@transaction.atomic
def set_role(user: User, membership: Membership, role: str | None) -> None:
    """No role removes the member. Their verdicts stay."""
    challenge = membership.challenge
    access.lock(challenge)
    access.require(user, challenge, Role.ORGANIZER)
    others = challenge.memberships.filter(role=Role.ORGANIZER).exclude(pk=membership.pk)
    if role != Role.ORGANIZER and not others.exists():
        raise ActionError("A challenge needs an organizer. Make someone else one first.")
    AuditEntry.write(user, challenge, "member.changed", membership.user, role=role)
    if role:
        membership.role = role
        membership.save(update_fields=["role"])
    else:
        membership.delete()
    decisions.resettle_falsified(challenge)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
