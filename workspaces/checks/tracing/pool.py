"""Every value that a number could have come from, sorted for search."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from workspaces.checks.base import Workspace
from workspaces.checks.tracing.documents import Document
from workspaces.checks.tracing.prose import ProseNumber
from workspaces.checks.tracing.results import NumberSource
from workspaces.checks.tracing.sources import documents

MAX_VALUES = 10_000_000
MAX_MATCHES_RANKED = 500
NEIGHBOURS = 20  # on each side, in units of the last digit

_STEPS = np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
_SLACK = 4e-16  # a value half-way between two numbers matches both, however it was rounded to binary


@dataclass(frozen=True, slots=True)
class Matches:
    entries: NDArray[np.intp]  # of the values that round to the number
    crowding: float  # the share of its neighbours to which some value rounds too


class Pool:
    """An entry is a value's position among all values, in the order of their documents."""

    def __init__(self, workspace: Workspace) -> None:
        self.documents: list[Document] = []
        self.size = 0
        for document in documents(workspace):
            if self.size + len(document.values) > MAX_VALUES:
                workspace.skip(f"The search stopped at {document.path}, near {MAX_VALUES:,} values.")
                break
            if len(document.values):
                self.documents.append(document)
                self.size += len(document.values)
        self._starts = np.cumsum([0, *(len(document.values) for document in self.documents)])
        first_rows = np.cumsum([0, *(document.rows.max() + 1 for document in self.documents)])
        rows = (document.rows + first for document, first in zip(self.documents, first_rows, strict=False))
        self.rows = np.concatenate([np.empty(0, np.intp), *rows])
        self.row_sizes = np.bincount(self.rows)
        values = np.concatenate([np.empty(0), *(document.values for document in self.documents)])
        self._order = values.argsort()
        self._sorted = values[self._order]
        self._known: dict[tuple[str, tuple[int, ...]], Matches] = {}

    def matches(self, number: ProseNumber) -> Matches:
        key = str(number.value), number.shifts
        if key not in self._known:
            self._known[key] = self._search(number.value, number.shifts)
        return self._known[key]

    def _search(self, value: Decimal, shifts: tuple[int, ...]) -> Matches:
        entries, occupied = [], np.zeros(len(_STEPS), bool)
        for shift in shifts:
            unit = 10.0 ** (int(value.as_tuple().exponent) + shift)
            centres = float(value.scaleb(shift)) + _STEPS * unit
            reach = unit / 2 + np.abs(centres) * _SLACK
            low = self._sorted.searchsorted(centres - reach, "left")
            high = self._sorted.searchsorted(centres + reach, "right")
            occupied |= high > low
            entries.append(self._order[low[NEIGHBOURS] : high[NEIGHBOURS]][:MAX_MATCHES_RANKED])
        crowding = (int(occupied.sum()) - int(occupied[NEIGHBOURS])) / (2 * NEIGHBOURS)
        return Matches(np.sort(np.concatenate(entries)), crowding)

    def documents_of(self, entries: NDArray[np.intp]) -> NDArray[np.intp]:
        return self._starts.searchsorted(entries, "right") - 1

    def source(self, entry: int) -> NumberSource:
        document = int(self._starts.searchsorted(entry, "right")) - 1
        return self.documents[document].source(entry - int(self._starts[document]))
