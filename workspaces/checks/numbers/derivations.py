"""Numbers that no file holds, but that follow in one step from values which files do hold."""

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from msgspec.structs import replace

from workspaces.checks.numbers import chance
from workspaces.checks.numbers.mentions import Mention
from workspaces.checks.numbers.pool import ValuePool
from workspaces.checks.numbers.results import NumberSource
from workspaces.checks.numbers.support import MAX_ROW_VALUES, Search
from workspaces.checks.numbers.words import Words, word_set
from workspaces.checks.statements import Statement
from workspaces.checks.written_numbers import MIN_DIGITS, ProseNumber
from workspaces.text.patterns import lazy_pattern

MAX_OPERANDS = 6
MAX_COUNTS = 300

_RIGHT = word_set("accuracy correct success pass coverage")
_WRONG = word_set("error wrong failure fail miss incorrect")
_PART = _RIGHT | _WRONG | word_set("hits wins solved count matches")
_WHOLE = word_set("total n samples trials size count examples questions")
_DIFFERENCE = word_set("difference delta gap gain drop change improvement increase decrease reduction points")
_RATIO = word_set("ratio speedup factor times faster slower fold")
_TIMES = lazy_pattern(r"[x×]| ?\\times")


class Derivation(NamedTuple):
    """How a number follows from a value."""

    text: str
    source: NumberSource


class Operand(NamedTuple):
    """Another number of the statement that has been traced."""

    number: ProseNumber
    source: NumberSource

    @property
    def exact_value(self) -> float:
        """The value of its source, with the sign and on the scale of the write-up."""
        stored = self.source.size
        scaled = [stored / 10.0**shift for shift in self.number.shifts]
        closest = min(scaled, key=lambda value: abs(value - float(self.number.value)))
        if not self.number.is_rounded_from(stored):  # it is itself derived from its source
            closest = float(self.number.value)
        return -closest if self.number.signed_value < 0 else closest


def as_complement(search: Search) -> Derivation | None:
    """Return the accuracy of which a number is the error, or the reverse."""
    mention = search.mention
    number = mention.number
    whole = 100 if number.is_percentage else 1
    if number.value >= whole or bool(mention.name & _RIGHT) == bool(mention.name & _WRONG):
        return None
    opposite = _WRONG if mention.name & _RIGHT else _RIGHT
    complement = replace(mention, number=number.with_value(whole - number.value), name=opposite)
    search = search.for_other(complement)
    for entry, _ in search.matches[:1]:
        if search.pool.describe(entry).name & opposite and chance.is_beyond_chance(search, entry):
            source = search.pool.source(entry)
            return Derivation(f"{1 if search.pool.value(entry) <= 1 else 100} − {source.value}", source)
    return None


class Counts:
    """The shares that a pool's counts make: each "correct" over a "total" in its row."""

    def __init__(self, pool: ValuePool) -> None:
        self._pool = pool
        self._pairs: list[tuple[float, int, int]] = []  # the share, and the entries of its part and its whole
        for part in [entry for _, entries in pool.summary_names_with(_PART) for entry in entries]:
            if len(self._pairs) < MAX_COUNTS and self._is_count(part, _PART):
                self._pairs += [
                    (pool.value(part) / pool.value(whole), part, whole) for whole in self._wholes(part)
                ]

    def _wholes(self, part: int) -> list[int]:
        row = self._pool.entries_beside(part)[:MAX_ROW_VALUES]
        larger = [entry for entry in row if self._pool.value(entry) > self._pool.value(part)]
        is_fraction = [
            entry for entry in larger if entry == part + 1 and self._pool.source(entry).key.endswith("/")
        ]
        return is_fraction or [entry for entry in larger if self._is_count(entry, _WHOLE)]

    def _is_count(self, entry: int, names: Words) -> bool:
        value = self._pool.value(entry)
        return value > 1 and value.is_integer() and bool(self._pool.describe(entry).name & names)

    def as_share(self, search: Search) -> Derivation | None:
        """Return the pair of counts that makes a percentage or a ratio, if it has enough support."""
        number = search.mention.number
        wholes = {part: whole for share, part, whole in self._pairs if number.is_rounded_from(share)}
        for part, support in search.rank(wholes)[:1]:
            if support.total >= max(chance.points_needed(number), search.points_of_other_value):
                text = f"{self._pool.value(part):,.0f} of {self._pool.value(wholes[part]):,.0f}"
                return Derivation(text, self._pool.source(part))
        return None


def from_other_numbers(statement: Statement, mention: Mention, operands: list[Operand]) -> Derivation | None:
    """Return how a number is the difference, ratio or relative change of two traced ones, if it says so."""
    number = mention.number
    if not 1 < len(operands) <= MAX_OPERANDS or number.significant_digits < MIN_DIGITS - 1:
        return None
    workings = list(_workings(statement, mention, operands))
    for value, derivation in workings:
        if abs(abs(value) - float(number.value)) <= number.unit * 0.5001:
            others_nearby = [
                other
                for other, _ in workings
                if 0.5001 < abs(abs(other) - float(number.value)) / number.unit < 10
            ]
            if number.significant_digits >= MIN_DIGITS or not others_nearby:
                return derivation
    return None


def _workings(
    statement: Statement, mention: Mention, operands: list[Operand]
) -> Iterator[tuple[float, Derivation]]:
    """Yield the result of each step that the number's wording allows."""
    number = mention.number
    is_change = bool(mention.name & _DIFFERENCE) or number.text.endswith("pp")
    is_change = is_change or number.text[0] in "-−" or statement.prose.text[number.start - 1] == "+"
    is_ratio = bool(mention.name & _RATIO or _TIMES.match(statement.prose.text, number.end))
    for first, second in combinations(operands, 2) if is_change else ():
        lesser, greater = sorted((first, second), key=lambda operand: operand.exact_value)
        text = f"{greater.number.text} − {lesser.number.text}"
        yield greater.exact_value - lesser.exact_value, Derivation(text, greater.source)
    for first, second in permutations(operands, 2):
        if not second.exact_value:
            continue
        ratio = first.exact_value / second.exact_value
        if is_ratio:
            yield ratio, Derivation(f"{first.number.text} ÷ {second.number.text}", first.source)
        elif is_change and number.is_percentage:
            text = f"the change from {second.number.text} to {first.number.text}"
            yield 100 * (ratio - 1), Derivation(text, first.source)
