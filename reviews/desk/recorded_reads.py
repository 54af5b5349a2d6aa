"""Note what some work read from the database, so as to tell later whether it would still read the same."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.db import connection

from reviews.upkeep.tables import read_at_one_moment


class RecordedRead(NamedTuple):
    sql: str
    parameters: Any
    digest_of_rows: bytes


@contextmanager
def record_reads() -> Iterator[list[RecordedRead]]:
    """Yield a list that holds the block's queries once it has ended.

    The block sees the database at one moment, takes no lock, and can store nothing.
    """
    queries = []

    def note_query(execute: Callable[..., Any], sql: str, parameters: Any, *arguments: Any) -> Any:
        queries.append((sql, parameters))
        return execute(sql, parameters, *arguments)

    reads: list[RecordedRead] = []
    with read_at_one_moment():
        with connection.execute_wrapper(note_query):
            yield reads
        reads += [RecordedRead(sql, values, _digest_of_rows(sql, values)) for sql, values in queries]


def reads_are_unchanged(reads: list[RecordedRead]) -> bool:
    """Ask each query again, and say whether all of them give the same rows as they did."""
    return all(_digest_of_rows(read.sql, read.parameters) == read.digest_of_rows for read in reads)


def _digest_of_rows(sql: str, parameters: Any) -> bytes:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return hashlib.sha256(repr(cursor.fetchall()).encode()).digest()
