"""Invitations and their tokens.

There are three kinds. A *one-off* invitation has a random token, which is shown once and kept only as a
hash. A *listed* one comes from a list of people and carries their details. A *join link* is reusable.
The last two have a nonce, from which their token can be made again.
"""

import hashlib
import secrets
from datetime import datetime, timedelta
from typing import Any

from django.core.signing import Signer
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from reviews import access
from reviews.models import AuditEntry, Challenge, Invitation, Role, User

MAX_NOTE_LENGTH = 200
INVITATION_LIFE = timedelta(days=14)
_SIGNATURE_LENGTH = 27


def fresh_expiry() -> datetime:
    """Return when an invitation that is made or renewed at this moment runs out."""
    return timezone.now() + INVITATION_LIFE


def is_in_date(invitation: Invitation) -> bool:
    """Say whether a personal invitation has yet to run out."""
    return invitation.expires_at is not None and invitation.expires_at > timezone.now()


def is_listed(invitation: Invitation) -> bool:
    """Say whether an invitation comes from a list of people. Only then is its note the person's name."""
    return bool(invitation.nonce) and not invitation.reusable


def new_showable_invitation(challenge: Challenge, **values: Any) -> Invitation:
    """Return an unsaved invitation whose token can be shown whenever it is wanted.

    That token is made from its nonce and the site's secret. Its `token_hash` is of no token.
    """
    return Invitation(
        challenge=challenge, nonce=secrets.token_hex(8), token_hash=secrets.token_hex(32), **values
    )


def invitation_token(invitation: Invitation, *, mailed: bool = False) -> str:
    """Return one of the two tokens of an invitation that has a nonce.

    Organizers never see the `mailed` one, so whoever brings it has read that mailbox.
    """
    signer = Signer(salt="mailed invitation" if mailed else "invitation")
    signature = signer.signature(invitation.nonce)[:_SIGNATURE_LENGTH]
    return f"{invitation.nonce}-{signature}"


def is_token_of(invitation: Invitation, token: str, *, mailed: bool) -> bool:
    """Say whether `token` is the invitation's mailed token, or its shown one."""
    return constant_time_compare(token, invitation_token(invitation, mailed=mailed))


def hash_one_off_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@transaction.atomic
def open_join_link(user: User, challenge: Challenge, role: str) -> Invitation:
    """Return the role's join link, making it if there is none. It admits anyone until it is revoked."""
    access.require_member(user, challenge, Role.ORGANIZER)
    access.lock_challenge(challenge)
    link = challenge.invitations.filter(reusable=True, role=role).first()
    if link is None:
        link = new_showable_invitation(challenge, role=role, reusable=True, note="Join link")
        link.save()
        AuditEntry.write(user, challenge, "invitation.made", link, role=role, note=link.note)
    return link


@transaction.atomic
def revoke_invitation(user: User, invitation: Invitation) -> None:
    access.require_member(user, invitation.challenge, Role.ORGANIZER)
    AuditEntry.write(user, invitation.challenge, "invitation.revoked", invitation)
    invitation.delete()


def open_invitations() -> QuerySet[Invitation]:
    """Return every challenge's invitations that have not run out, join links included."""
    unexpired = Q(expires_at__gt=timezone.now()) | Q(expires_at=None)
    return Invitation.objects.filter(unexpired).select_related("challenge").order_by("pk")


def find_invitation(token: str) -> Invitation | None:
    """Return the open invitation, of any kind, that a token is for."""
    nonce, _, _ = token.partition("-")
    if nonce.isalnum():
        for invitation in open_invitations().filter(nonce=nonce):
            if is_token_of(invitation, token, mailed=False) or is_token_of(invitation, token, mailed=True):
                return invitation
    return open_invitations().filter(token_hash=hash_one_off_token(token)).first()


@transaction.atomic
def make_one_off_invitation(user: User, challenge: Challenge, role: str, note: str = "") -> str:
    """Make a one-off invitation and return its token, which is not kept."""
    access.require_member(user, challenge, Role.ORGANIZER)
    token = secrets.token_urlsafe(24)
    invitation = challenge.invitations.create(
        role=role, note=note, token_hash=hash_one_off_token(token), expires_at=fresh_expiry()
    )
    AuditEntry.write(user, challenge, "invitation.made", invitation, role=role, note=note)
    return token
