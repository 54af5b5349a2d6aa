"""The file of JSON lines in which all of a run's processes say what they saw."""

from __future__ import annotations

import atexit
import json
import os
from contextlib import suppress
from typing import Any, NoReturn

MAX_JOURNAL_BYTES = 8_000_000
MAX_TEXT_LENGTH = 200


class Tally:
    """Something that may happen very often at one place. A later entry about it replaces an earlier one."""

    def __init__(self, kind: str, at: str, text: str) -> None:
        self.kind = kind
        self.at = at
        self.text = text
        self.calls = 0

    def details(self) -> dict[str, Any]:
        """Return what else its entry holds."""
        return {}


class Journal:
    """One process's way to the file."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._tallies: dict[Tally, None] = {}
        self._exit_at_once = os._exit
        atexit.register(self._write_tallies)
        os.register_at_fork(after_in_child=self._count_afresh)
        os._exit = self._write_and_exit  # which is how a pool's workers end

    def write(self, kind: str, at: str, text: str, **details: Any) -> None:
        """Add an entry, unless the file is full or out of reach."""
        entry = {"kind": kind, "process": os.getpid(), "at": at, "text": text[:MAX_TEXT_LENGTH], **details}
        with suppress(OSError), open(self._path, "ab", buffering=0) as file:  # noqa: PTH123
            if file.tell() < MAX_JOURNAL_BYTES:
                file.write(json.dumps(entry).encode() + b"\n")

    def count(self, tally: Tally) -> None:
        """Count one more call. The count is written whenever it doubles, in case the process is killed."""
        tally.calls += 1
        if not tally.calls & (tally.calls - 1):
            self.keep(tally)

    def keep(self, tally: Tally) -> None:
        """Write a tally now, and again when the process ends."""
        self._tallies[tally] = None
        self.write(tally.kind, tally.at, tally.text, calls=tally.calls, **tally.details())

    def _write_tallies(self) -> None:
        for tally in list(self._tallies):
            self.keep(tally)

    def _count_afresh(self) -> None:
        for tally in self._tallies:
            tally.calls = 0
        self._tallies = {}

    def _write_and_exit(self, status: int) -> NoReturn:
        self._write_tallies()
        self._exit_at_once(status)
