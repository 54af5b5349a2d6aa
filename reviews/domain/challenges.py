"""Challenges and their policy."""

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.text import slugify

from reviews.domain import access, decisions
from reviews.domain.errors import ActionError
from reviews.models import AuditEntry, Challenge, Membership, Role, User
from reviews.reports import keys
from workspaces.text import one_line


def slug_of(name: str) -> str:
    return slugify(name, allow_unicode=True)[:100]


def find(name: str) -> Challenge | None:
    """By its address or by its name."""
    return Challenge.objects.filter(slug=slug_of(name)).first() or Challenge.objects.filter(name=name).first()


@transaction.atomic
def create(user: User, name: str, *, slug: str = "", synthetic: bool = False) -> Challenge:
    if not user.is_superuser:
        raise PermissionDenied("Only the site's owner can create a challenge.")
    slug = slug or slug_of(name)
    if not slug:
        raise ActionError("A challenge's name needs a letter or a digit.", "name")
    defaults = {"name": one_line(name, 200), "synthetic": synthetic}
    challenge, created = Challenge.objects.get_or_create(slug=slug, defaults=defaults)
    if not created:
        raise ActionError("There is a challenge of that name already.", "name")
    Membership.objects.create(challenge=challenge, user=user, role=Role.ORGANIZER)
    AuditEntry.write(user, challenge, "challenge.created", challenge)
    return challenge


@transaction.atomic
def set_policy(user: User, challenge: Challenge, *, name: str, confirm_falsified: bool) -> None:
    access.require(user, challenge, Role.ORGANIZER)
    challenge.name, challenge.confirm_falsified = one_line(name, 200), confirm_falsified
    challenge.save(update_fields=["name", "confirm_falsified"])
    decisions.resettle_falsified(challenge)
    AuditEntry.write(
        user, challenge, "policy.changed", challenge, name=name, confirm_falsified=confirm_falsified
    )


@transaction.atomic
def set_signing_key(user: User, challenge: Challenge, pkcs12: bytes | None, passphrase: str = "") -> None:
    """Sign later reports with the organizer's key or, given none, the site's. Earlier ones still verify."""
    access.require(user, challenge, Role.ORGANIZER)
    try:
        fingerprint = "" if pkcs12 is None else keys.Keyring(settings.KEYS_DIR).add_pkcs12(pkcs12, passphrase)
    except keys.UnusableKeyError as error:
        raise ActionError(str(error)) from error
    challenge.signing_key = fingerprint
    challenge.save(update_fields=["signing_key"])
    AuditEntry.write(user, challenge, "key.changed", challenge, fingerprint=fingerprint)
