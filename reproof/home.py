"""The folder that holds all of a site's state."""

import os
from pathlib import Path

from platformdirs import user_data_path

DEFAULT_PORT = 8000
DATABASE_FILE = "reproof.sqlite3"


def data_folder() -> Path:
    return (
        Path(os.environ.get("REPROOF_DATA") or user_data_path("reproof", appauthor=False))
        .expanduser()
        .resolve()
    )


def keys_folder() -> Path:
    return Path(os.environ.get("REPROOF_KEYS") or data_folder() / "keys").expanduser().resolve()


def demo_folder() -> Path:
    return data_folder() / "demo"


def has_only_demo() -> bool:
    """Whether the demo is the only site that has been set up here."""
    has_site = os.environ.get("DATABASE_URL") or (data_folder() / DATABASE_FILE).exists()
    return not has_site and demo_folder().exists()


def switch_to_demo() -> None:
    """Give this process and its children the demo's own data, whatever services the real site uses."""
    os.environ.update(REPROOF_DATA=str(demo_folder()), REPROOF_DEMO="1")
    for name in (
        "DATABASE_URL",
        "CELERY_BROKER_URL",
        "REPROOF_S3_BUCKET",
        "REPROOF_KEYS",
        "REPROOF_EMAIL_URL",
    ):
        os.environ.pop(name, None)


def site_url() -> str:
    """The public address if there is one, else where `serve` last listened."""
    last = data_folder() / "address"
    fallback = last.read_text() if last.exists() else f"http://127.0.0.1:{DEFAULT_PORT}"
    return (os.environ.get("REPROOF_URL") or fallback).rstrip("/")


def remember_address(url: str) -> None:
    (data_folder() / "address").write_text(url)
