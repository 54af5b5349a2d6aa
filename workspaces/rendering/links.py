"""Where the things that a rendered file mentions can be opened. The caller supplies the routes."""

import posixpath
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import quote_plus, urlencode

from workspaces.checks.numbers import TracedNumber
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Evidence
from workspaces.files.trees import MAX_PARSED_BYTES, FileTree
from workspaces.rendering.budget import current_budget
from workspaces.rendering.folding import ProseTerms
from workspaces.text.masking import mask
from workspaces.text.notebooks import is_notebook

IndexedNumber = tuple[int, TracedNumber]
"""A number's position among all those of its workspace, by which a link names it, and the number."""


class PlacedValue(NamedTuple):
    place: Locator
    value: str


@dataclass(frozen=True)
class WorkspaceLinks:
    """A workspace to be shown, with the routes at which a browser can ask for more of it."""

    tree: FileTree
    evidence: Evidence
    open_route: str
    raw_route: str
    frame_route: str
    numbers: Mapping[str, Sequence[IndexedNumber]] = field(default_factory=dict)  # by file
    noted_places: Sequence[str] = ()  # the locators that findings and a chain point at

    @cached_property
    def paths_by_file_name(self) -> dict[str, list[str]]:
        paths_by_name: dict[str, list[str]] = {}
        for path in self.tree:
            paths_by_name.setdefault(posixpath.basename(path), []).append(path)
        return paths_by_name

    def numbers_at(self, place: Locator) -> Sequence[IndexedNumber]:
        """Return the traced numbers that are written on some lines, in a cell or on a page, in order."""
        path = place.path
        if path not in self._numbers_in_order:
            self._numbers_in_order[path] = sorted(self.numbers.get(path, ()), key=_position_of)
        numbers = self._numbers_in_order[path]
        first, last = place.span or (0, 0)
        start = bisect_left(numbers, first, key=_position_of)
        end = bisect_right(numbers, last, key=_position_of)
        return numbers[start:end]

    @cached_property
    def _numbers_in_order(self) -> dict[str, list[IndexedNumber]]:
        """The numbers of the files that were asked for so far, since each cell of a page asks again."""
        return {}

    def noted_in(self, path: str) -> list[Locator]:
        """Return the places in a file that a finding or a chain points at."""
        return self._noted_by_path.get(path, [])

    @cached_property
    def _noted_by_path(self) -> dict[str, list[Locator]]:
        noted_by_path: dict[str, list[Locator]] = {}
        for place in map(Locator.parse, self.noted_places):
            noted_by_path.setdefault(place.path, []).append(place)
        return noted_by_path

    def sources_in(self, path: str) -> list[PlacedValue]:
        """Return the values in a file that a number was traced to, or that it narrowly misses."""
        return self._sources_by_path.get(path, [])

    @cached_property
    def _sources_by_path(self) -> dict[str, list[PlacedValue]]:
        sources_by_path: dict[str, list[PlacedValue]] = {}
        for _, number in chain.from_iterable(self.numbers.values()):
            if source := number.near or (number.source if number.result == "traced" else None):
                place = Locator.parse(source.at)
                sources_by_path.setdefault(place.path, []).append(PlacedValue(place, source.value))
        return sources_by_path

    @cached_property
    def prose_terms(self) -> dict[str, ProseTerms]:
        """The terms of the pages and notebooks that were drawn so far, by their files."""
        return {}

    def masked_text(self, path: str, limit: int = MAX_PARSED_BYTES) -> str:
        """Return a file's text as it may be shown: likely secrets masked, and every line in its place."""
        if (path, limit) not in self._masked_texts:
            self._masked_texts[path, limit] = mask(self.tree.text(path, limit), keep_lines=True)
        return self._masked_texts[path, limit]

    @cached_property
    def _masked_texts(self) -> dict[tuple[str, int], str]:
        """The files that were masked so far, since a page often shows one and quotes it too."""
        return {}

    def quoted_lines(self, path: str) -> list[str]:
        """Return the masked lines of a file that is quoted from, or no lines if the page cannot pay."""
        if path not in self._lines_of_quoted_files:
            is_paid_for = self.pay_for_quoting(path)
            self._lines_of_quoted_files[path] = self.masked_text(path).split("\n") if is_paid_for else []
        return self._lines_of_quoted_files[path]

    @cached_property
    def _lines_of_quoted_files(self) -> dict[str, list[str]]:
        return {}

    def pay_for_quoting(self, path: str) -> bool:
        """Return whether the page has room to read a file that it quotes from. It pays for each only once."""
        size = min(self.tree.files[path].size, MAX_PARSED_BYTES)
        if path not in self._quoted_paths and current_budget().bytes_read.take(size):
            self._quoted_paths.add(path)
        return path in self._quoted_paths

    @cached_property
    def _quoted_paths(self) -> set[str]:
        return set()

    @cached_property
    def latex_documents(self) -> dict[str, Any]:
        """The `LatexDocument`s that were read so far, by their main files."""
        return {}

    def open_url(self, locator: str) -> str:
        """Return the URL of the page that shows `locator`."""
        return _url_for(self.open_route, locator)

    def line_url(self, locator: str, quotation: str) -> str:
        """Return the URL that shows `locator` and, in a notebook's cell, marks the line that is quoted."""
        place = Locator.parse(locator)
        words = quotation.strip("… ")
        if not (words and place.cell and is_notebook(place.path)):
            return self.open_url(locator)
        return f"{self.open_url(locator)}&{urlencode({'find': words})}"

    def raw_url(self, locator: str) -> str:
        """Return the URL of the bytes at `locator`, as for an image."""
        return _url_for(self.raw_route, locator)

    def frame_url(self, locator: str) -> str:
        """Return the URL of the sandboxed document for the HTML figure at `locator`."""
        return _url_for(self.frame_route, locator)


def _position_of(indexed: IndexedNumber) -> int:
    """Return the line, cell or page at which a number is written, or 0 if its locator names none."""
    _, number = indexed
    first, _ = Locator.parse(number.at).span or (0, 0)
    return first


def _url_for(route: str, locator: str) -> str:
    return f"{route}?at={quote_plus(locator)}"
