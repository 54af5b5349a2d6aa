"""Find a word anywhere in the official claims, by an index of every three characters in a row.

The migration `search_indexes` makes that index where the database can: an FTS5 table that triggers keep on
SQLite, and pg_trgm's on PostgreSQL. Without it the same claims are found by reading them all.
"""

from functools import cache
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from reviews.models import ClaimEntry

_SQLITE_INDEX = "reviews_claim_trigrams"
_MIN_INDEXED_LENGTH = 3


def entries_containing(word: str) -> QuerySet[ClaimEntry, Any] | RawSQL:
    """Return a subquery for the ids of the claim entries that have a word in their text, in any case."""
    folded = word.casefold()
    if connection.vendor == "sqlite" and len(folded) >= _MIN_INDEXED_LENGTH and _has_sqlite_index():
        phrase = '"{}"'.format(folded.replace('"', '""'))  # within quotes, nothing is an operator
        return RawSQL(f"SELECT rowid FROM {_SQLITE_INDEX} WHERE folded MATCH %s", [phrase])
    return ClaimEntry.objects.filter(folded__contains=folded).order_by().values("pk")


@cache
def _has_sqlite_index() -> bool:
    return _SQLITE_INDEX in connection.introspection.table_names()
