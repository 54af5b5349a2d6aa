"""Replace the site's signing key, and verify a PDF in the light of that."""

from django.core.exceptions import PermissionDenied
from django.db import transaction

from reviews.errors import ActionError
from reviews.models import AuditEntry, Challenge, Report, Summary, User
from reviews.reports import issuing
from reviews.reports.pdf import signatures

NOT_ISSUED = "Its key has been retired, and this site has no record of issuing it."


def require_site_owner(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only the site's owner manages the site's signing key.")


def missing_keys() -> list[str]:
    """Return the keys that signed something, or that a challenge chose, and that the keys folder lacks."""
    needed_keys: set[str] = set()
    for model in (Report, Summary, Challenge):
        needed_keys.update(model.objects.order_by().values_list("signing_key", flat=True).distinct())
    needed_keys.discard("")  # a challenge that uses the site's key
    return sorted(needed_keys - issuing.site_keyring().trusted())


@transaction.atomic
def rotate_site_key(user: User) -> str:
    """Give the site a new key for later reports, and return its fingerprint. Earlier ones still verify."""
    require_site_owner(user)
    keyring = issuing.site_keyring()
    if not keyring.current():  # a new key in the wrong folder would leave the real one in use
        raise ActionError(f"{keyring.folder} has no signing key to replace. Is it the site's keys folder?")
    retired_key = keyring.site_key()
    new_key = keyring.rotate()
    for challenge in Challenge.objects.filter(signing_key=""):
        AuditEntry.write(user, challenge, "key.rotated", challenge, fingerprint=new_key, retired=retired_key)
    return new_key


def verify_on_this_site(pdf: bytes) -> signatures.Verification:
    """Verify a PDF against this site's keys and its record of what it issued.

    A retired key may have leaked, so it vouches only for the reports that this site issued with it.
    """
    keyring = issuing.site_keyring()
    verification = signatures.verify_pdf(pdf, keyring.trusted())
    if verification.status != signatures.SignatureStatus.VALID or not keyring.retired_on(verification.key):
        return verification
    if issuing.find_issued(sha256=verification.signed_sha256):
        return verification
    return signatures.Verification(
        signatures.SignatureStatus.UNKNOWN_SIGNER, NOT_ISSUED, verification.signer, verification.key
    )
