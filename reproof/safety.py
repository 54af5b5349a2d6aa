"""Settings with which the site refuses to serve, and those of which it warns."""

import stat
import sys
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings

MIN_SECRET_LENGTH = 32
_MIN_DISTINCT_SECRET_CHARACTERS = 5


def is_loopback(host: str) -> bool:
    """Say whether a host's name or address can only mean this computer."""
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def unsafe_settings(listening_on: str = "127.0.0.1") -> list[str]:
    """Return a message for each setting with which the site must not serve.

    What is harmless on one's own computer is refused once others can reach the site.
    """
    url = urlsplit(settings.SITE_URL)
    if settings.SITE_URL and (url.scheme not in ("http", "https") or not url.hostname):
        return ["REPROOF_URL must be a whole address, such as https://reproof.example.org."]
    if is_loopback(listening_on) and is_loopback(url.hostname or "localhost"):
        return []
    problems = []
    if settings.DEBUG:
        problems.append("REPROOF_DEBUG would show the site's settings and code to others. Unset it.")
    if _is_guessable(settings.SECRET_KEY):
        problems.append(
            "REPROOF_SECRET_KEY could be guessed, and with it anyone could sign in. Unset it to use one "
            f"that Reproof makes, or give at least {MIN_SECRET_LENGTH} random characters."
        )
    if "*" in (url.hostname or ""):
        problems.append("REPROOF_URL must name one host, with no wildcard.")
    return problems


def risky_settings() -> list[str]:
    """Return a warning for each setting that the site serves with, but that is probably a mistake."""
    url = urlsplit(settings.SITE_URL)
    warnings = []
    if url.scheme == "http" and not is_loopback(url.hostname or ""):
        warnings.append("REPROOF_URL is not https, so passwords and tokens cross the network unencrypted.")
    if url.path:
        warnings.append(
            "REPROOF_URL has a path, but the site answers at the root of its host. Links will fail."
        )
    folder = settings.KEYS_DIR
    if any(_others_can_read(key_file) and _others_can_read(folder) for key_file in folder.glob("*.p12")):
        warnings.append(f"Other users of this computer can read the signing keys. Run: chmod 700 {folder}")
    return warnings


def _is_guessable(secret: str) -> bool:
    return (
        len(secret) < MIN_SECRET_LENGTH
        or len(set(secret)) < _MIN_DISTINCT_SECRET_CHARACTERS
        or secret.startswith("django-insecure-")
    )


def _others_can_read(path: Path) -> bool:
    """Say whether a path's mode lets everyone read it. On Windows every mode does, and means nothing."""
    return sys.platform != "win32" and bool(path.stat().st_mode & stat.S_IROTH)
