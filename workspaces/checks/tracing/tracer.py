"""Decide for the numbers of one line of prose whether a match is more than chance, and rank the matches."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from workspaces.checks.base import Workspace
from workspaces.checks.tracing.pool import Matches, Pool
from workspaces.checks.tracing.prose import MIN_DIGITS, ProseLine, ProseNumber
from workspaces.checks.tracing.results import NumberSource, TracedNumber, TraceResult
from workspaces.locators import at_lines

MAX_CROWDING = 0.1
MAX_CROWDING_IF_SHORT = 0.05  # with only three digits, a wrong number often hits a neighbour
MIN_DIGITS_IN_ROW = 2
MAX_ROW_VALUES = 30  # a longer row holds most short numbers by chance
MAX_OTHERS = 3


class Tracer:
    def __init__(self, workspace: Workspace, *, row_context: bool = True) -> None:
        self.pool, self._row_context = Pool(workspace), row_context
        self._cited: dict[str, set[str]] = {}
        for target in workspace.evidence.linkable.values():
            for path in target.shown:
                self._cited.setdefault(path, set()).update(set(target.files) - {path})
        self._page, self._is_cited = "", np.zeros(0, bool)

    def trace(self, line: ProseLine) -> list[TracedNumber]:
        matched = [(number, self.pool.matches(number)) for number in line.numbers]
        distinctive = {n.value: found.entries for n, found in matched if _is_distinctive(n, found)}
        support = Counter(row for entries in distinctive.values() for row in set(self._short_rows(entries)))
        at, traced = at_lines(line.path, line.number), []
        for number, found in matched:
            if not len(found.entries):
                traced.append(TracedNumber(number.text, at, number.start, "no_source"))
                continue
            # For each match, how many other traced numbers of this line lie in its row.
            company = np.zeros(len(found.entries), np.intp)
            if len(distinctive) > (itself := number.value in distinctive):
                counts = [support.get(row, 0) for row in self.pool.rows[found.entries].tolist()]
                company = np.maximum(np.array(counts) - itself, 0)
            alone = _is_distinctive(number, found)
            by_row = self._row_context and not alone and number.digits >= MIN_DIGITS_IN_ROW and any(company)
            best, *others = self._ranked(line.path, found.entries, company, company_first=not alone)
            result: TraceResult = "traced" if alone or by_row else "too_short"
            traced.append(TracedNumber(number.text, at, number.start, result, best, tuple(others), by_row))
        return traced

    def _short_rows(self, entries: NDArray[np.intp]) -> list[int]:
        rows = self.pool.rows[entries]
        return list(rows[self.pool.row_sizes[rows] <= MAX_ROW_VALUES].tolist())

    def _ranked(
        self, page: str, entries: NDArray[np.intp], company: NDArray[np.intp], *, company_first: bool
    ) -> list[NumberSource]:
        """The best match of each of the best documents: those that the page cites, and those in company."""
        if page != self._page:
            cited = self._cited.get(page, set())
            self._page, self._is_cited = page, np.array([d.path in cited for d in self.pool.documents])
        documents = self.pool.documents_of(entries)
        uncited = ~self._is_cited[documents]
        order = np.lexsort((uncited, -company) if company_first else (company == 0, uncited))
        chosen: dict[int, int] = {}
        for document, entry in zip(documents[order].tolist(), entries[order].tolist(), strict=True):
            chosen.setdefault(document, entry)
            if len(chosen) > MAX_OTHERS:
                break
        return [self.pool.source(entry) for entry in chosen.values()]


def _is_distinctive(number: ProseNumber, matches: Matches) -> bool:
    limit = MAX_CROWDING if number.digits > MIN_DIGITS else MAX_CROWDING_IF_SHORT
    return bool(len(matches.entries)) and number.digits >= MIN_DIGITS and matches.crowding <= limit
