"""What a reader must remember while it streams, kept on disk so that memory stays flat."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from typing import Any


class Memo:
    """JSON values by topic and key."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, topic: str, key: Any) -> Any:
        query = "SELECT value FROM memo WHERE topic = ? AND key = ?"
        row = self._database.execute(query, (topic, _digest(key))).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, topic: str, key: Any, value: Any) -> None:
        self._database.execute("REPLACE INTO memo VALUES (?, ?, ?)", (topic, _digest(key), json.dumps(value)))

    def is_new(self, topic: str, key: Any) -> bool:
        """True the first time that it is asked about a key."""
        query = "INSERT OR IGNORE INTO memo VALUES (?, ?, 'true')"
        return self._database.execute(query, (topic, _digest(key))).rowcount == 1

    def values(self, topic: str) -> Iterator[Any]:
        for (value,) in self._database.execute("SELECT value FROM memo WHERE topic = ?", (topic,)):
            yield json.loads(value)


def _digest(key: Any) -> bytes:
    text = "\0".join(map(str, key)) if isinstance(key, tuple) else str(key)
    data = text.encode(errors="surrogatepass")
    return data if len(data) < 64 else hashlib.blake2b(data, digest_size=16).digest()
