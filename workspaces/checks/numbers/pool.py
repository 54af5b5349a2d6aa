"""Every value that a number could have come from, sorted for search."""

import posixpath
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from msgspec import Struct

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.documents import DataDocument, span_of_row
from workspaces.checks.numbers.results import NumberSource
from workspaces.checks.numbers.sources import source_documents
from workspaces.checks.numbers.words import Words, label_words, without_numbers, word_set
from workspaces.checks.written_numbers import ProseNumber

MAX_VALUES = 10_000_000
MIN_VALUES_FOR_NUMPY = 50_000  # fewer are sorted in less time than NumPy takes to load
MAX_SUMMARY_VALUES = 1000  # in a document that sums up results, as against one that logs them
MAX_VALUES_IN_SUMMARIES = 10_000
MAX_NAMES_PER_WORD = 100
LOOKUPS_PER_READING = 5  # what reading a value's context costs
NEIGHBOURS = 20  # on each side, in units of the last digit

_HALF = 0.500001
_SLACK = 4e-16  # a value half-way between two numbers matches both, however it was rounded to binary


class Sought:
    """A number on each scale on which a file may hold it: 12.3% as 12.3 and as 0.123."""

    def __init__(self, forms: list[tuple[float, float]]) -> None:
        self.forms = forms  # a value, and the worth of its last digit
        reaches = [(value, unit / 2 + abs(value) * _SLACK) for value, unit in forms]
        self.ranges = [(value - reach, value + reach) for value, reach in reaches]  # of what rounds to it

    @staticmethod
    def of(number: ProseNumber) -> "Sought":
        return _sought(number.value, number.unit, number.shifts)

    def moved(self, steps: int) -> "Sought":
        """Return the number that lies so many units of the last digit away."""
        return Sought([(value + steps * unit, unit) for value, unit in self.forms])

    def among(self, values: dict[int, float]) -> list[int]:
        """Return the entries whose values round to it."""
        return [entry for low, high in self.ranges for entry, value in values.items() if low <= value <= high]


@lru_cache(maxsize=2000)
def _sought(value: Decimal, unit: float, shifts: tuple[int, ...]) -> Sought:
    return Sought([(float(value.scaleb(shift)), unit * 10.0**shift) for shift in shifts])


class Row(NamedTuple):
    """A line or a JSON object of one of a pool's documents."""

    document: int
    number: int


class Described(Struct, frozen=True, gc=False):
    """A value's context, ready to be compared. Its row, block and field are its document's alone."""

    name: Words
    labels: Words
    file: Words
    document: int
    row: Row
    block: Hashable
    field: Hashable


class ValueIndex:
    """Some of a pool's entries, in the order of their values."""

    def __init__(self, entries: Sequence[int], values: "array[float]", *, with_numpy: bool) -> None:
        self._entries = entries
        self._order, self._values = _sort_values(values, with_numpy=with_numpy)

    def find_if_few(self, sought: Sought, limit: int) -> list[int] | None:
        """Return the entries whose values round to a number, or None if there are more than `limit`."""
        values = self._values
        entries: list[int] = []
        for low, high in sought.ranges:
            start = bisect_left(values, low)
            end = bisect_right(values, high, start)
            if len(entries) + end - start > limit:
                return None
            if start < end:
                entries += map(self._entries.__getitem__, self._order[start:end])
        return entries

    def find(self, sought: Sought, limit: int) -> list[int]:
        """Return up to `limit` entries on each scale whose values round to a number."""
        spans = [self._span(*ends)[:limit] for ends in sought.ranges]
        return [self._entries[self._order[position]] for span in spans for position in span]

    def has_any_within(self, sought: Sought, units: int) -> bool:
        """Return whether a value lies within so many units of a number's last digit."""
        reaches = [(value, units * unit + 2 * abs(value) * _SLACK) for value, unit in sought.forms]
        return any(self._span(value - reach, value + reach) for value, reach in reaches)

    def crowding(self, sought: Sought) -> float:
        """Return the share of a number's neighbours in the last digit that some value rounds to."""
        steps = set()
        for value, unit in sought.forms:
            span = self._span(value - (NEIGHBOURS + 0.5) * unit, value + (NEIGHBOURS + 0.5) * unit)
            position = span.start
            while position < span.stop:
                distance = (self._values[position] - value) / unit
                step = round(distance) if abs(distance) > _HALF else 0
                steps.add(step)
                position = bisect_right(self._values, value + (step + 0.5) * unit, position + 1, span.stop)
        return len(steps - {0}) / (2 * NEIGHBOURS)

    def _span(self, low: float, high: float) -> range:
        return range(bisect_left(self._values, low), bisect_right(self._values, high))


class ValuePool:
    """The values of some documents. An *entry* is a value's position among them all."""

    def __init__(self, documents: Sequence[DataDocument]) -> None:
        self.documents = documents
        self._first_entries = []
        values = array("d")
        for document in documents:
            self._first_entries.append(len(values))
            values.extend(document.values)
        self.size = len(values)
        self._with_numpy = self.size >= MIN_VALUES_FOR_NUMPY
        self.everything = ValueIndex(range(self.size), values, with_numpy=self._with_numpy)
        self._indexes_by_document: dict[int, ValueIndex] = {}
        self.lookups = 0  # of values' contexts, as a measure of the work done
        self._descriptions: dict[int, Described] = {}
        self._rows: dict[int, Row] = {}
        self._sources: dict[int, NumberSource] = {}

    @cached_property
    def summary_values(self) -> dict[int, float]:
        """The values, by entry, of the small documents, in which results are summed up."""
        values: dict[int, float] = {}
        for index, document in enumerate(self.documents):
            size = len(document.values)
            if size <= MAX_SUMMARY_VALUES and len(values) + size <= MAX_VALUES_IN_SUMMARIES:
                values.update(zip(self.entries_of(index), document.values, strict=True))
        return values

    @cached_property
    def summaries(self) -> ValueIndex:
        return self._index(list(self.summary_values), self.summary_values.values())

    def summary_names_with(self, words: Words) -> list[tuple[Words, list[int]]]:
        """Return each name in the summaries that has one of some words, with the entries that bear it."""
        by_word = self._summary_names_by_word
        names: dict[Words, list[int]] = {}
        for word in sorted(by_word.keys() & words):
            names.update(by_word[word][:MAX_NAMES_PER_WORD])
        return list(names.items())

    @cached_property
    def _summary_names_by_word(self) -> dict[str, list[tuple[Words, list[int]]]]:
        entries_by_name: dict[Words, list[int]] = {}
        for entry in self.summary_values:
            document, position = self._find(entry)
            entries_by_name.setdefault(word_set(document.name(position)), []).append(entry)
        names_by_word: dict[str, list[tuple[Words, list[int]]]] = {}
        for name, entries in entries_by_name.items():
            for word in without_numbers(name):
                names_by_word.setdefault(word, []).append((name, entries))
        return names_by_word

    def index_of_document(self, index: int) -> ValueIndex:
        if index not in self._indexes_by_document:
            self._indexes_by_document[index] = self._index(
                self.entries_of(index), self.documents[index].values
            )
        return self._indexes_by_document[index]

    def _index(self, entries: Sequence[int], values: Iterable[float]) -> ValueIndex:
        return ValueIndex(entries, array("d", values), with_numpy=self._with_numpy)

    def entries_of(self, document_index: int) -> range:
        first = self._first_entries[document_index]
        return range(first, first + len(self.documents[document_index].values))

    def entries_beside(self, entry: int) -> range:
        """Return the entries of the row that holds an entry."""
        document, position = self._find(entry)
        span = span_of_row(document.rows, document.rows[position])
        return range(entry - position + span.start, entry - position + span.stop)

    def document_index(self, entry: int) -> int:
        """Return the position in `documents` of the one that holds an entry."""
        return bisect_right(self._first_entries, entry) - 1

    def row_of(self, entry: int) -> Row:
        if entry not in self._rows:
            index = self.document_index(entry)
            self._rows[entry] = Row(index, self.documents[index].rows[entry - self._first_entries[index]])
        return self._rows[entry]

    def values_of(self, entries: range) -> dict[int, float]:
        """Return the values of some entries of one document."""
        document, first = self._find(entries.start)
        return dict(zip(entries, document.values[first : first + len(entries)], strict=True))

    def value(self, entry: int) -> float:
        document, position = self._find(entry)
        return document.values[position]

    def source(self, entry: int) -> NumberSource:
        """Return the place, the name and the spelling of an entry."""
        if entry not in self._sources:
            document, position = self._find(entry)
            self._sources[entry] = document.source(position)
        return self._sources[entry]

    def describe(self, entry: int) -> Described:
        """Return the words and the neighbours of an entry."""
        self.lookups += 1
        if entry not in self._descriptions:
            self.lookups += LOOKUPS_PER_READING
            self._descriptions[entry] = self._describe(entry)
        return self._descriptions[entry]

    def _describe(self, entry: int) -> Described:
        index = self.document_index(entry)
        document, position = self._find(entry)
        context = document.context(position)
        row = document.rows[position]
        name = word_set(context.name)
        labels = label_words(context.labels) - name - {f"{document.values[position]:g}"}
        file = _words_of_path(document.path)
        block = row if context.block is None else context.block
        return Described(
            name, labels, file, index, Row(index, row), (index, block), (index, "field", context.field)
        )

    def _find(self, entry: int) -> tuple[DataDocument, int]:
        index = bisect_right(self._first_entries, entry) - 1
        return self.documents[index], entry - self._first_entries[index]


def pool_of(workspace: CheckedWorkspace) -> ValuePool:
    """Return the values of a workspace's outputs and data files, which are read once for all who ask."""
    return workspace.shared(_read_pool)


def _read_pool(workspace: CheckedWorkspace) -> ValuePool:
    """Pool the documents that hold any value, up to the first that would take the total past the limit."""
    documents = []
    total_values = 0
    for document in source_documents(workspace):
        total_values += len(document.values)
        if total_values > MAX_VALUES:
            workspace.note_skipped(f"The search stopped at {document.path}, near {MAX_VALUES:,} values.")
            break
        if document.values:
            documents.append(document)
    return ValuePool(documents)


@lru_cache(maxsize=1000)
def _words_of_path(path: str) -> Words:
    """Return the words of a file's name and of its folder's."""
    return word_set(" ".join(posixpath.splitext(path)[0].split("/")[-2:]))


def _sort_values(values: "array[float]", *, with_numpy: bool) -> tuple[Sequence[int], Sequence[float]]:
    """Return the positions of the values from the smallest on, and the values in that order.

    NumPy sorts the array where it lies, to spare a copy.
    """
    if not with_numpy or not values:
        order = sorted(range(len(values)), key=values.__getitem__)
        return order, [values[position] for position in order]
    import numpy as np  # noqa: PLC0415 - slow to load, which only a large pool repays

    positions = np.argsort(values).astype(np.intc)
    np.frombuffer(values).sort()
    return positions.data, values
