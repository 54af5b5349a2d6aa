"""How well a value's context agrees with a number's: its *support*, in points.

Points come from the value's name, the labels of its row, its file, and *company*: other numbers of the
sentence, the row or the column that have a match beside it. None depends on the number's own digits, so
the numbers next to it in the last digit can be weighed alike, and show what chance would give.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import islice

from msgspec import Struct

from workspaces.checks.numbers.mentions import Mention
from workspaces.checks.numbers.pool import Described, Row, Sought, ValueIndex, ValuePool
from workspaces.checks.numbers.words import Words, without_numbers
from workspaces.checks.written_numbers import MIN_DIGITS, ProseNumber
from workspaces.once import once

# How many matches are still worth looking at: for their rows, in the summaries, and anywhere else.
MAX_MATCHES_FOR_ROWS = 40
MAX_MATCHES_IN_SUMMARIES = 24
MAX_MATCHES_ELSEWHERE = 5
MAX_NAMESAKES = 100
MAX_ROW_VALUES = 40  # a longer row holds most short numbers by chance
MAX_ROWS_SEARCHED = 3
MAX_DOCUMENTS_SEARCHED = 4
MAX_FACTOR_OF_LIKE_VALUE = 2
MIN_DIGITS_OF_COMPANY = 2

MAX_POINTS_FOR_LABELS = 7
MAX_POINTS_FOR_COMPANY = 4
MAX_POINTS_FOR_LOOSE_COMPANY = 2  # in the same block or field, but not the same row
MAX_POINTS_FOR_COLUMN = 3
POINTS_OF_LONG_NUMBER = 3  # as company
POINTS_OF_SHORT_NUMBER = 1.5


class Support(Struct, frozen=True, gc=False):
    """The points that one value has, by where they come from."""

    name: float
    labels: float
    file: float
    company: float
    column: float
    total: float


class Company:
    """The rows, blocks and fields in which some numbers have matches. A repeated number counts once."""

    def __init__(self) -> None:
        self._shares: dict[Decimal, dict[Hashable, float]] = {}
        self._points: dict[Hashable, float] = {}
        self.entries_by_row: dict[Row, int] = {}

    def add(self, number: ProseNumber, matches: list[int], candidates: list[int], pool: ValuePool) -> None:
        """Count the rows of a number's matches, and the blocks and fields too of the likelier of them."""
        if number.value in self._shares:
            return
        points = POINTS_OF_LONG_NUMBER if number.significant_digits >= MIN_DIGITS else POINTS_OF_SHORT_NUMBER
        share: dict[Hashable, float] = {}
        for described in map(pool.describe, candidates):
            share[described.block] = points / 2
            share[described.field] = points
        for entry in (*candidates, *matches):
            row = pool.row_of(entry)
            share[row] = points
            self.entries_by_row.setdefault(row, entry)
        for place, place_points in share.items():
            self._points[place] = self._points.get(place, 0) + place_points
        self._shares[number.value] = share

    def points_without(self, own_value: Decimal) -> dict[Hashable, float]:
        """Return the points that the numbers other than one's own give each place."""
        points = dict(self._points)
        for place, own_points in self._shares.get(own_value, {}).items():
            points[place] -= own_points
        return points


NO_COMPANY = Company()


class Search:
    """The search for one number's source in one pool.

    A write-up has thousands, most of which end at once. So a search works out each part when it needs it.
    """

    def __init__(
        self,
        pool: ValuePool,
        mention: Mention,
        named_documents: Mapping[int, float],
        fellows: Sequence[Mention] = (),
        company: Company = NO_COMPANY,
        column: Company = NO_COMPANY,
    ) -> None:
        self.pool = pool
        self.mention = mention
        self.named_documents = (
            named_documents  # the points of those that its sentence, section or claim names
        )
        self.sought = Sought.of(mention.number)
        self._fellows = fellows  # the numbers of its statement
        self._company = company  # of its statement
        self._column = column
        self._words = mention.name | mention.subject
        self._weighed: dict[int, Support] = {}

    def for_other(self, mention: Mention) -> "Search":
        """Return the search for another number, as if that stood in this one's place."""
        others = [other for other in self._fellows if other is not self.mention]
        search = Search(self.pool, mention, self.named_documents, others, self._company, self._column)
        search._column_points = self._column_points
        return search

    @once
    def matches(self) -> list[tuple[int, Support]]:
        """The entries that round to the number with their support, the best first."""
        return self.rank(self.candidates(self.sought))

    @property
    def points(self) -> float:
        """The points of the best match."""
        return self.matches[0][1].total if self.matches else 0

    @once
    def points_of_other_value(self) -> float:
        """The most points of a like value beside the number's company that its statement does not give."""
        number = self.mention.number
        points = [0.0]
        for entry, value in self.values_beside_company.items():
            is_like = number.factor_from(value) <= MAX_FACTOR_OF_LIKE_VALUE
            if is_like and not number.is_rounded_from(value) and not self.is_spoken_for(value):
                points.append(self.weigh(entry).total)
        return max(points)

    def is_spoken_for(self, value: float) -> bool:
        """Return whether another number of the statement gives a value."""
        return any(
            other.number.is_rounded_from(value) for other in self._fellows if other is not self.mention
        )

    def rank(self, entries: Iterable[int]) -> list[tuple[int, Support]]:
        """Return entries with their support, the best first, and of equals the first in the pool."""
        weighed = [(entry, self.weigh(entry)) for entry in sorted(entries)]
        return sorted(weighed, key=lambda pair: -pair[1].total) if len(weighed) > 1 else weighed

    def weigh(self, entry: int) -> Support:
        """Return the support that a value has as this number's source."""
        described = self.pool.describe(entry)
        if entry not in self._weighed:
            name = self._points_for_name(described)
            labels = self._points_for_labels(described)
            file = self._points_for_file(described)
            company = self._points_for_company(described)
            column = self._points_for_column(described)
            total = name + labels + file + company + column
            self._weighed[entry] = Support(name, labels, file, company, column, total)
        return self._weighed[entry]

    def points_for_place(self, entry: int) -> float:
        """Return the points for a value's row and for its file being named, which need none of its words."""
        row = self.pool.row_of(entry)
        in_row = min(MAX_POINTS_FOR_COMPANY, self._company_points.get(row, 0))
        return in_row + self.named_documents.get(row.document, 0)

    def says_labels_of(self, entry: int) -> bool:
        """Return whether the statement or its topic has at least half the words of a value's labels."""
        labels = self.pool.describe(entry).labels
        return 2 * len(labels & (self._words | self._topic)) >= len(labels)

    def _points_for_name(self, described: Described) -> float:
        """Give a name up to three points, by how much of it the number's name and statement have."""
        said = described.name & self._words
        named = without_numbers(said) if said else said
        if not named:
            return 0
        return (1.5 if named & self.mention.name else 0.5) + 1.5 * len(said) / len(described.name)

    def _points_for_file(self, described: Described) -> float:
        by_words = (
            min(1, len(described.file & self._topic) / 2) if self._words.isdisjoint(described.file) else 1
        )
        return by_words + self.named_documents.get(described.document, 0)

    def _points_for_labels(self, described: Described) -> float:
        """Give a point for each word of the labels that is said, and half for a number or a topic's word."""
        said = described.labels & self._words
        topical = len(described.labels & self._topic) + len(described.name & self._topic)
        halves = len(said) + len(without_numbers(said)) if said else 0
        return min(MAX_POINTS_FOR_LABELS, (halves + min(topical, 2)) / 2)

    def _points_for_company(self, described: Described) -> float:
        points = self._company_points
        if not points:
            return 0
        in_row = min(MAX_POINTS_FOR_COMPANY, points.get(described.row, 0))
        loosely = max(points.get(described.block, 0), points.get(described.field, 0) / 2)
        return max(in_row, min(MAX_POINTS_FOR_LOOSE_COMPANY, loosely))

    def _points_for_column(self, described: Described) -> float:
        points = self._column_points
        if not points:
            return 0
        most = max(
            points.get(described.row, 0), points.get(described.block, 0), points.get(described.field, 0)
        )
        return min(MAX_POINTS_FOR_COLUMN, most / 2)

    @once
    def _column_points(self) -> dict[Hashable, float]:
        """The points from the other cells of its column."""
        return self._column.points_without(self.mention.number.value)

    @once
    def _topic(self) -> Words:
        return self.mention.topic - self._words

    @once
    def _company_points(self) -> dict[Hashable, float]:
        return self._company.points_without(self.mention.number.value)

    def candidates(self, sought: Sought) -> list[int]:
        """Return the entries that round to a number. Of too many, return those in the likeliest places."""
        if (entries := self.pool.everything.find_if_few(sought, MAX_MATCHES_ELSEWHERE)) is not None:
            return entries
        entries = self.pool.summaries.find_if_few(sought, MAX_MATCHES_IN_SUMMARIES)
        if entries is None:
            entries = sought.among(self.namesakes)
        for index in self._likely_indexes:
            entries += index.find_if_few(sought, MAX_MATCHES_ELSEWHERE) or ()
        return list(dict.fromkeys(entries + sought.among(self.values_beside_company)))

    def matches_for_rows(self) -> list[int]:
        """Return the matches of the number whose rows may vouch for others: all, or those in named files."""
        if (entries := self.pool.everything.find_if_few(self.sought, MAX_MATCHES_FOR_ROWS)) is not None:
            return entries
        indexes = [self.pool.summaries, *self._likely_indexes]
        return [
            entry for index in indexes for entry in index.find_if_few(self.sought, MAX_MATCHES_FOR_ROWS) or ()
        ]

    @once
    def namesakes(self) -> dict[int, float]:
        """The summaries' values, by entry, whose whole name is said, at least in part next to the number."""
        entries: list[int] = []
        said = self._words | self._topic
        for name, named in self.pool.summary_names_with(self.mention.name):
            if len(named) <= MAX_NAMESAKES and name <= said:
                entries += named
        values = self.pool.summary_values if entries else {}
        return {entry: values[entry] for entry in entries[: 2 * MAX_NAMESAKES]}

    @once
    def _likely_indexes(self) -> list[ValueIndex]:
        """The documents that are named for this number, and the one that holds most of its column."""
        documents = list(islice(self.named_documents, MAX_DOCUMENTS_SEARCHED))
        in_column = self._column_points.items()
        if holders := [place.document for place, points in in_column if points and isinstance(place, Row)]:
            documents.append(Counter(holders).most_common(1)[0][0])
        return [self.pool.index_of_document(index) for index in dict.fromkeys(documents)]

    @once
    def values_beside_company(self) -> dict[int, float]:
        """The values, by entry, of the few short rows that hold most of the statement's other numbers."""
        points, named = self._company_points, self.named_documents
        merits = {
            row: points[row] + named.get(row.document, 0)
            for row in self._company.entries_by_row
            if points[row]
        }
        rows = sorted(merits, key=merits.__getitem__, reverse=True)[:MAX_ROWS_SEARCHED]
        values: dict[int, float] = {}
        for row in rows:
            span = self.pool.entries_beside(self._company.entries_by_row[row])
            if merits[row] > merits[rows[0]] - 1 and len(span) <= MAX_ROW_VALUES:
                values |= self.pool.values_of(span)
        return values
