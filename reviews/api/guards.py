"""The guard against a stale save names the caller's last record, but not by its id.

The gap between two of their own ids would tell a blind reviewer how much others had saved meanwhile.
"""

from django.utils.crypto import salted_hmac

OUTDATED = -1  # the id of no record


def seal(record_id: int) -> str:
    return salted_hmac("reviews.api.guards", str(record_id), algorithm="sha256").hexdigest()[:16]


def unseal(sealed: str, current_id: int) -> int:
    """What to tell the domain was seen. It compares again, under its lock."""
    return current_id if sealed == seal(current_id) else OUTDATED
