"""Challenges and their policy."""

from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.text import slugify

from reviews import access
from reviews.cases import changes, holds, refresh_jobs
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.models import AuditEntry, Case, Challenge, Decision, Lead, Membership, Role, User
from reviews.outdated import refuse_if_outdated
from reviews.reports.pdf import keys
from reviews.reruns import asking
from workspaces.text.strings import one_line

POLICY_FIELDS = (
    "name",
    "guidance",
    "takes_uploads",
    "quota_megabytes",
    "reviews_needed",
    "confirm_falsified",
    "blind",
    "hides_leads",
    "lease_minutes",
    "points_verified",
    "points_falsified",
    "points_toy",
    "points_inconclusive",
    "reply_days",
    "public",
    "shares_reports",
    "allows_reruns",
)
MAX_CHALLENGE_NAME_LENGTH = 200
_POINTS_LIMITS = {"min_value": 0, "max_value": 1000}
# What the settings page and the API accept, as arguments for the fields of either.
POLICY_LIMITS: dict[str, dict[str, Any]] = {
    "guidance": {"max_length": 10_000},
    "quota_megabytes": {"min_value": 1, "max_value": 1_000_000_000},
    "reviews_needed": {"min_value": 1, "max_value": 5},
    "lease_minutes": {"min_value": 1, "max_value": 7 * 24 * 60},
    "points_verified": _POINTS_LIMITS,
    "points_falsified": _POINTS_LIMITS,
    "points_toy": _POINTS_LIMITS,
    "points_inconclusive": _POINTS_LIMITS,
    "reply_days": {"min_value": 0, "max_value": 90},
}
_MAX_SLUG_LENGTH = 100
_OUTDATED_POLICY = "Not saved: the settings changed while this page was open. Check them, then save again."
_OUTDATED_KEY = "Not changed: another key was chosen while this page was open. Check it, then try again."


def _slug_for(name: str) -> str:
    return slugify(name, allow_unicode=True)[:_MAX_SLUG_LENGTH]


def find_challenge(name: str) -> Challenge | None:
    """Return the challenge that has this slug or, failing that, this name."""
    by_slug = Challenge.objects.filter(slug=_slug_for(name)).first()
    return by_slug or Challenge.objects.filter(name=name).first()


@transaction.atomic
def create_challenge(user: User, name: str, *, slug: str = "", synthetic: bool = False) -> Challenge:
    """Create a challenge, with the site's owner as its first organizer."""
    if not user.is_superuser:
        raise PermissionDenied("Only the site's owner can create a challenge.")
    slug = slug or _slug_for(name)
    if not slug:
        raise ActionError("A challenge's name needs a letter or a digit.", "name")
    defaults = {"name": one_line(name, MAX_CHALLENGE_NAME_LENGTH), "synthetic": synthetic}
    challenge, created = Challenge.objects.get_or_create(slug=slug, defaults=defaults)
    if not created:
        raise ActionError("There is a challenge of that name already.", "name")
    Membership.objects.create(challenge=challenge, user=user, role=Role.ORGANIZER)
    AuditEntry.write(user, challenge, "challenge.created", challenge)
    return challenge


def policy_of(challenge: Challenge) -> dict[str, Any]:
    return {field: getattr(challenge, field) for field in POLICY_FIELDS}


@transaction.atomic
def set_policy(
    user: User, challenge: Challenge, *, seen: dict[str, Any] | None = None, **policy: Any
) -> None:
    """Change any of a challenge's `POLICY_FIELDS`. `seen` is the `policy_of` it that a form showed.

    Decisions follow at once. Released results stand until the next release.
    """
    access.require_member(user, challenge, Role.ORGANIZER)
    access.lock_challenge(challenge)
    challenge.refresh_from_db()
    refuse_if_outdated(seen, policy_of(challenge), _OUTDATED_POLICY)
    if "name" in policy:
        policy["name"] = one_line(policy["name"], MAX_CHALLENGE_NAME_LENGTH)
    changed = {}
    for field in POLICY_FIELDS:
        if field in policy and policy[field] != getattr(challenge, field):
            setattr(challenge, field, policy[field])
            changed[field] = policy[field]
    if changed:
        challenge.save(update_fields=changed)
        _refresh_after_policy_change(user, challenge, changed.keys())
        AuditEntry.write(user, challenge, "policy.changed", challenge, **changed)


def _refresh_after_policy_change(user: User, challenge: Challenge, changed_fields: Collection[str]) -> None:
    if "reviews_needed" in changed_fields:
        decisions = Decision.objects.filter(case__revision__is_latest=True)
        judged_submissions = challenge.submissions.filter(
            pk__in=decisions.values("case__revision__submission")
        )
        refresh_jobs.refresh_submissions(user, challenge, judged_submissions)
        holds.end_needless_holds(Case.objects.present_in(challenge.submissions.all()))
    if any(field.startswith("points_") for field in changed_fields):
        refresh_derived(changes.ListedFactsChanged(challenge, challenge.submissions.all()))
    if "hides_leads" in changed_fields:
        with_leads = challenge.submissions.filter(pk__in=Lead.objects.values("case__revision__submission"))
        refresh_derived(changes.ListedFactsChanged(challenge, with_leads))
    if "confirm_falsified" in changed_fields:
        refresh_derived(changes.ConfirmersChanged(challenge))
    if "allows_reruns" in changed_fields and not challenge.allows_reruns:
        asking.cancel_all_reruns(user, challenge)


@transaction.atomic
def set_signing_key(
    user: User, challenge: Challenge, pkcs12: bytes | None, passphrase: str = "", *, seen: str | None = None
) -> None:
    """Sign later reports with the organizer's key or, given none, the site's. Earlier ones still verify.

    `seen` is the challenge's `signing_key` as a form showed it.
    """
    access.require_member(user, challenge, Role.ORGANIZER)
    access.lock_challenge(challenge)
    challenge.refresh_from_db(fields=["signing_key"])
    refuse_if_outdated(seen, challenge.signing_key, _OUTDATED_KEY)
    fingerprint = ""
    if pkcs12 is not None:
        try:
            fingerprint = keys.Keyring(settings.KEYS_DIR).add_pkcs12(pkcs12, passphrase)
        except keys.UnusableKeyError as error:
            raise ActionError(str(error)) from error
    challenge.signing_key = fingerprint
    challenge.save(update_fields=["signing_key"])
    AuditEntry.write(user, challenge, "key.changed", challenge, fingerprint=fingerprint)
