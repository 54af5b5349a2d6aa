"""Tell trouble that will pass, such as a full disk, from a fault in the files or the program."""

import errno
import sqlite3

_DISK_FULL = "The disk is full."
_SQLITE = {
    sqlite3.SQLITE_FULL: _DISK_FULL,
    sqlite3.SQLITE_IOERR: "The disk cannot be written to.",
    sqlite3.SQLITE_BUSY: "The database is busy.",
}


def describe(error: BaseException | None) -> str:
    """A sentence if `error`, or what caused it, is an outage. Otherwise nothing."""
    if error is None:
        return ""
    # By module, since importing these libraries only to name their errors would slow every command.
    kinds = {f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(error).__mro__}
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _DISK_FULL
    if isinstance(error, sqlite3.Error):
        return _SQLITE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "")
    if "psycopg.OperationalError" in kinds:
        if (state := getattr(error, "sqlstate", None) or "").startswith("54"):  # a value past its limits
            return ""
        return _DISK_FULL if state == "53100" else "The database does not answer."
    if kinds & {"botocore.BotoCoreError", "botocore.ClientError", "boto3.Boto3Error"}:
        return "The file store cannot be used."
    return describe(error.__cause__)
