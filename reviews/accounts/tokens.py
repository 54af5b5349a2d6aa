"""Personal tokens for the API, and how often their holder may use them."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import Case, F, Q, When
from django.utils import timezone

from reviews.errors import ActionError
from reviews.models import Allowance, Token, User
from workspaces.text.strings import one_line

TOKEN_PREFIX = "reproof_"  # by which it is masked when an agent's trace holds it
MAX_TOKENS = 50
MAX_TOKEN_NAME_LENGTH = 100
MAX_TOKEN_DAYS = 3650
_SHOWN_ENDING_LENGTH = 4


@transaction.atomic
def create_token(
    user: User, name: str, *, read_only: bool = False, is_agent: bool = False, days: int | None = None
) -> str:
    """Make a token and return its secret, which is not kept. Without `days` it lasts until it is revoked."""
    name = one_line(name, MAX_TOKEN_NAME_LENGTH)
    if not name:
        raise ActionError("Say what the token is for.", "name")
    if days is not None and not 1 <= days <= MAX_TOKEN_DAYS:
        raise ActionError(f"A token can last from 1 to {MAX_TOKEN_DAYS:,} days.", "days")
    if user.tokens.count() >= MAX_TOKENS:
        raise ActionError(f"One person can have {MAX_TOKENS} tokens. Revoke one first.")
    secret = TOKEN_PREFIX + secrets.token_hex(24)
    user.tokens.create(
        name=name,
        secret_hash=hash_secret(secret),
        ending=secret[-_SHOWN_ENDING_LENGTH:],
        read_only=read_only,
        is_agent=is_agent,
        expires_at=timezone.now() + timedelta(days=days) if days else None,
    )
    Allowance.objects.get_or_create(user=user)
    return secret


def revoke_token(user: User, token_id: int) -> None:
    deleted, _ = user.tokens.filter(pk=token_id).delete()
    if not deleted:
        raise ActionError("That token is already revoked.")


def use_token(secret: str) -> Token | None:
    """Return the token with this secret, if its holder is active, and record that it was used today.

    One that has expired is returned too, and not counted as used, so that the caller can say when it ended.
    """
    matching = Token.objects.filter(secret_hash=hash_secret(secret), user__is_active=True)
    token = matching.select_related("user").first()
    today = timezone.now().date()
    if token and not token.has_expired and token.used_on != today:
        matching.update(used_on=today)
    return token


def spend_request(user: User, limit: int) -> int:
    """Count one request and return 0 or, if this minute has none left, the seconds until the next.

    It is one statement, so requests that arrive together in several processes cannot overdraw.
    """
    minute, second = divmod(int(timezone.now().timestamp()), 60)
    has_room = ~Q(minute=minute) | Q(requests__lt=limit)
    requests_this_minute = Case(When(minute=minute, then=F("requests") + 1), default=1)
    allowance = Allowance.objects.filter(has_room, user=user)
    was_counted = allowance.update(requests=requests_this_minute, minute=minute)
    return 0 if was_counted else 60 - second


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
