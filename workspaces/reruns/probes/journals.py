"""Reading what the launcher wrote. The submitted code could have, so each entry is held to bounds."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from workspaces.evidence.locators import Locator
from workspaces.files.trees import FileTree
from workspaces.reruns.bounds import WorkspacePath
from workspaces.reruns.probes.launcher.journal import MAX_JOURNAL_BYTES
from workspaces.text.strings import blank_control_characters, one_line

MAX_ENTRIES = 60_000

_MAX_ENTRY_BYTES = 20_000
_MAX_TEXT_LENGTH = 160

EntryKind = Literal["function", "draw", "read", "process", "guard", "literal", "sides", "failure"]
_Axes = Annotated[tuple[Annotated[int, Meta(ge=-(10**15), le=10**15)], ...], Meta(min_length=1, max_length=8)]
SizeRange = tuple[str, Literal["shape", "items", "value"], _Axes, _Axes]
"""A name, what is measured, and the least and the greatest along each axis."""


@dataclass(frozen=True)
class Entry:
    """What one process said of one place. Each kind fills only its own fields."""

    kind: EntryKind
    process: int
    at: WorkspacePath
    text: str
    calls: Annotated[int, Meta(ge=0, le=10**10)] = 0
    # Of a function.
    returns: frozenset[str] = frozenset()
    callers: tuple[tuple[str, str], ...] = ()  # each one's file and name
    sizes: tuple[SizeRange, ...] = ()
    sampled: bool = False
    # Of a literal.
    number: int = 0
    keys: tuple[str, ...] = ()  # of the flags that it may become; any, if there are none
    siblings: tuple[str, ...] = ()
    # Of two sides.
    differed: bool = False
    values: tuple[float, ...] = ()
    # Of a failure.
    ending: Literal["stopped", "assertion_failed", "crashed"] = "crashed"


class Journal:
    """The entries of one run that are well formed and speak of a submitted file."""

    def __init__(self, data: bytes, tree: FileTree) -> None:
        self.is_cut_short = len(data) >= MAX_JOURNAL_BYTES or data.count(b"\n") > MAX_ENTRIES
        entries = (entry for entry in _entries_in(data) if _is_place_in(tree, entry.at))
        self._latest = {(one.kind, one.process, one.at, one.text, one.number): one for one in entries}

    def entries(self, kind: EntryKind) -> list[Entry]:
        """Return each process's last word on each place, in the order in which the places were reached."""
        return [entry for entry in self._latest.values() if entry.kind == kind]

    def by_place(self, kind: EntryKind) -> dict[tuple[str, str], list[Entry]]:
        """Return the entries of all processes, by their locator and text."""
        gathered: dict[tuple[str, str], list[Entry]] = {}
        for entry in self.entries(kind):
            gathered.setdefault((entry.at, entry.text), []).append(entry)
        return gathered


def shown(text: str) -> str:
    """Return a journal's text as one short line that is safe to store and to print."""
    return one_line(blank_control_characters(text), _MAX_TEXT_LENGTH)


def _is_place_in(tree: FileTree, at: str) -> bool:
    locator = Locator.parse(at)
    return locator.path in tree and locator.pointer is None  # which could hold any text


def _entries_in(data: bytes) -> Iterator[Entry]:
    for line in islice(data[:MAX_JOURNAL_BYTES].split(b"\n", MAX_ENTRIES), MAX_ENTRIES):
        with suppress(ValueError, RecursionError, msgspec.ValidationError):
            if len(line) <= _MAX_ENTRY_BYTES:
                yield msgspec.convert(json.loads(line), Entry)
