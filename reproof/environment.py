"""Read the settings that take more than a line from the environment, and refuse values that cannot work."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from reproof import home
from workspaces.files import git_addresses

env = environ.Env()

_SQLITE_OPTIONS = {
    # In the default mode a transaction that reads and then writes fails at once if an import is writing.
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=FULL;PRAGMA cache_size=-16000",
}
_MAIL_SCHEMES = ("smtp", "smtp+tls", "smtp+ssl", "consolemail", "filemail")


def read_whole_number(name: str, default: int) -> int:
    """Return a variable's value, or `default` if it is unset or blank."""
    text = env.str(name, default="").strip()
    if not text:
        return default
    if not text.isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number.")
    return int(text)


def read_database(data_folder: Path) -> dict[str, Any]:
    """Return the settings of the database at DATABASE_URL or, without that, of SQLite in the data folder."""
    if url := env.str("DATABASE_URL", default=""):
        database = _parse_database_url(url)
    else:
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": data_folder / home.DATABASE_FILE}
    # A new connection starts with cold caches, and each thread has its own.
    database |= {"CONN_MAX_AGE": 3600, "CONN_HEALTH_CHECKS": True}
    if database["ENGINE"].endswith("sqlite3"):
        database["OPTIONS"] = dict(_SQLITE_OPTIONS)
    return database


def _parse_database_url(url: str) -> dict[str, Any]:
    with suppress(ValueError):  # its message would quote the password
        database = dict(env.db_url_config(url))
        if database.get("ENGINE", "").endswith(("sqlite3", "postgresql")):
            return database
    raise ImproperlyConfigured(
        "DATABASE_URL must look like postgres://user:password@host/name, with the password percent-encoded."
    )


def read_storage(folder: Path) -> dict[str, Any]:
    """Return the settings of a storage in `folder` or, given a bucket, under the folder's name in that."""
    bucket = env.str("REPROOF_S3_BUCKET", default="")
    if not bucket:
        return {"BACKEND": "workspaces.storage.store.AtomicFolderStorage", "OPTIONS": {"location": folder}}
    from botocore.config import Config  # noqa: PLC0415 - slow to load, and only a bucket needs it

    prefix = env.str("REPROOF_S3_PREFIX", default="").strip("/")
    endpoint = env.str("REPROOF_S3_ENDPOINT", default="") or None
    # Some other makers' stores refuse the checksums that boto3 adds by default, or keep them as content.
    checksums = "when_required" if endpoint else "when_supported"
    config = Config(
        connect_timeout=5,
        retries={"mode": "standard"},
        request_checksum_calculation=env.str("AWS_REQUEST_CHECKSUM_CALCULATION", default="") or checksums,
        response_checksum_validation=env.str("AWS_RESPONSE_CHECKSUM_VALIDATION", default="") or checksums,
    )
    options = {
        "client_config": config,
        "bucket_name": bucket,
        "location": f"{prefix}/{folder.name}" if prefix else folder.name,
        "endpoint_url": endpoint,
        "region_name": env.str("REPROOF_S3_REGION", default="") or None,
        "max_memory_size": 10_000_000,  # a larger download goes through a temporary file
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


def read_mail_settings() -> dict[str, Any]:
    """Return Django's EMAIL_… settings, by name, for REPROOF_EMAIL_URL. There are none if it is unset."""
    url = env.str("REPROOF_EMAIL_URL", default="")
    if not url:
        return {}
    if urlsplit(url).scheme not in _MAIL_SCHEMES:
        raise ImproperlyConfigured("REPROOF_EMAIL_URL must look like smtp+tls://user:password@host:587.")
    return {name: value for name, value in env.email_url_config(url).items() if value}


def read_git_hosts() -> tuple[str, ...]:
    """Return the hosts from which git repositories may be fetched."""
    try:
        return git_addresses.parse_hosts(env.str("REPROOF_GIT_HOSTS", default=""))
    except ValueError as error:
        raise ImproperlyConfigured(
            "REPROOF_GIT_HOSTS must be none, or a list of hosts like git.example.org,git.example.org:8443."
        ) from error


def read_log_format() -> str:
    log_format = env.str("REPROOF_LOG_FORMAT", default="").lower() or "plain"
    if log_format not in ("plain", "json"):
        raise ImproperlyConfigured("REPROOF_LOG_FORMAT must be plain or json.")
    return log_format


def read_log_level() -> str:
    log_level = env.str("REPROOF_LOG_LEVEL", default="").upper() or "WARNING"
    if log_level not in ("DEBUG", "INFO", "WARNING", "ERROR"):
        raise ImproperlyConfigured("REPROOF_LOG_LEVEL must be debug, info, warning or error.")
    return log_level
