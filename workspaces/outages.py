"""Tell trouble that will pass, such as a full disk, from a fault in the files or the program."""

import errno
import sqlite3

DISK_UNWRITABLE = "The disk cannot be written to."
_DISK_FULL = "The disk is full."
_SQLITE_OUTAGES = {
    sqlite3.SQLITE_FULL: _DISK_FULL,
    sqlite3.SQLITE_IOERR: DISK_UNWRITABLE,
    sqlite3.SQLITE_BUSY: "The database is busy.",
}
_SQLITE_PRIMARY_CODE_MASK = 0xFF  # the higher bits of an error code only add detail
# PostgreSQL's SQLSTATE codes.
_POSTGRES_DISK_FULL = "53100"
_POSTGRES_LIMIT_EXCEEDED_CLASS = "54"
_FILE_STORE_ERRORS = frozenset({"botocore.BotoCoreError", "botocore.ClientError", "boto3.Boto3Error"})
_KEY_REFUSED = "The file store cannot be used: it refuses the site's key, or none is set."
_NO_BUCKET = "The file store cannot be used: it has no such bucket in that region (REPROOF_S3_BUCKET)."
_NO_KEY_ERRORS = frozenset({"botocore.NoCredentialsError", "botocore.PartialCredentialsError"})
# By S3's error code. The answer to a HEAD has no body, so its code is only its status.
_WRONG_STORE_SETTINGS = {
    **dict.fromkeys(
        ("401", "403", "AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch"), _KEY_REFUSED
    ),
    **dict.fromkeys(
        ("NoSuchBucket", "InvalidBucketName", "PermanentRedirect", "AuthorizationHeaderMalformed"), _NO_BUCKET
    ),
}


def describe_outage(error: BaseException | None) -> str:
    """Return a sentence about the outage if `error`, or what caused it, is one. Otherwise return ""."""
    if error is None:
        return ""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _DISK_FULL
    if isinstance(error, sqlite3.Error):
        primary_code = getattr(error, "sqlite_errorcode", 0) & _SQLITE_PRIMARY_CODE_MASK
        return _SQLITE_OUTAGES.get(primary_code, "")
    class_names = _class_names(error)
    if "psycopg.OperationalError" in class_names:
        return _describe_postgres_outage(error)
    if class_names & _NO_KEY_ERRORS:
        return _KEY_REFUSED
    if class_names & _FILE_STORE_ERRORS:
        answer = getattr(error, "response", None) or {}
        code = answer.get("Error", {}).get("Code", "")
        return _WRONG_STORE_SETTINGS.get(code, "The file store cannot be used.")
    return describe_outage(error.__cause__)


def may_pass_by_itself(outage: str) -> bool:
    """Say whether waiting may end an outage that `describe_outage` gave. A wrong setting needs a person."""
    return bool(outage) and outage not in _WRONG_STORE_SETTINGS.values()


def _class_names(error: BaseException) -> set[str]:
    """Return `package.Class` for the class of `error` and for each of its bases.

    Errors are known by name, since importing their libraries only to name them would slow every command.
    """
    names = set()
    for error_class in type(error).__mro__:
        package = error_class.__module__.partition(".")[0]
        names.add(f"{package}.{error_class.__name__}")
    return names


def _describe_postgres_outage(error: BaseException) -> str:
    state = getattr(error, "sqlstate", None) or ""
    if state.startswith(_POSTGRES_LIMIT_EXCEEDED_CLASS):  # a value too large for it, which will not pass
        return ""
    if state == _POSTGRES_DISK_FULL:
        return _DISK_FULL
    return "The database does not answer."
