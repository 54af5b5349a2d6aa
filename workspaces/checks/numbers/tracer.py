"""Decide for each number of a statement whether it has a source, follows from one, or just misses one."""

from functools import cached_property

from msgspec.structs import replace

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers import chance, derivations
from workspaces.checks.numbers.derivations import Derivation
from workspaces.checks.numbers.means import MeansPool
from workspaces.checks.numbers.mentions import Mention
from workspaces.checks.numbers.near_misses import find_near_value
from workspaces.checks.numbers.pool import Sought, pool_of
from workspaces.checks.numbers.results import TracedNumber
from workspaces.checks.numbers.searches import PoolSearches
from workspaces.checks.numbers.support import (
    MAX_MATCHES_ELSEWHERE,
    MAX_MATCHES_FOR_ROWS,
    MAX_POINTS_FOR_LOOSE_COMPANY,
    Search,
)
from workspaces.checks.statements import Statement
from workspaces.checks.written_numbers import MIN_DIGITS

MAX_OTHER_SOURCES = 3
MAX_LOOKUPS = 600_000  # of values' contexts, after which only digits count
MIN_DIGITS_TO_DERIVE = 2  # with one, as in 1e-3, some mean or share always rounds to the number
MIN_POINTS_FOR_MEAN = 1.5  # from its name, its column or its company
MAX_POINTS_OF_OTHER_VALUE = 4  # a number is not taken for a difference if a like value has more


class NumberTracer:
    """The search for the sources of one workspace's numbers. Without `context`, only digits count."""

    def __init__(self, workspace: CheckedWorkspace, *, context: bool = True) -> None:
        self.pool = pool_of(workspace)
        self._workspace = workspace
        self._context = context and self.pool.size > 0
        self._searches = PoolSearches(workspace, self.pool)

    def trace_statement(self, statement: Statement, mentions: list[Mention]) -> list[TracedNumber]:
        """Return what was found for each number of a statement, in their order."""
        if not self._context:
            return [self._by_digits(statement, mention) for mention in mentions]
        searches = self._searches.for_statement(statement, mentions)
        found = [self._in_context(statement, search) for search in searches]
        if any(map(_is_open, found)):
            among_means = self._mean_searches.for_statement(statement, mentions)
            found = list(map(self._from_one_value, found, searches, among_means))
            found = _from_other_numbers(statement, found, searches)
        return found

    def stop_context_at_limit(self, statement: Statement) -> None:
        """Go on by digits alone once the work on context has reached its limit, and note that."""
        if self._context and self.pool.lookups + self._mean_lookups > MAX_LOOKUPS:
            self._context = False
            self._workspace.note_skipped(f"From {statement.at} on, only a number's digits were used.")

    @property
    def _mean_lookups(self) -> int:
        return self._means.lookups if "_means" in vars(self) else 0

    def _by_digits(self, statement: Statement, mention: Mention) -> TracedNumber:
        if not self.pool.size:
            return self._with_candidates(statement, mention, [])
        entries = sorted(self.pool.everything.find(Sought.of(mention.number), MAX_MATCHES_FOR_ROWS))
        number = self._with_candidates(statement, mention, entries)
        is_traced = bool(entries) and chance.is_distinctive(self.pool, mention.number)
        return replace(number, result="traced") if is_traced else number

    def _in_context(self, statement: Statement, search: Search) -> TracedNumber:
        mention = search.mention
        ranked = search.matches
        entries = [entry for entry, _ in ranked] or self.pool.everything.find(
            search.sought, MAX_MATCHES_ELSEWHERE
        )
        number = self._with_candidates(statement, mention, entries)
        if near := find_near_value(search, search.points):
            return replace(number, near=near)
        if entries and chance.is_beyond_doubt(self.pool, mention.number):
            return replace(number, result="traced")
        if not entries or chance.is_out_of_place(search):
            return number
        if chance.is_distinctive(self.pool, mention.number, search.points):
            return replace(number, result="traced")
        is_named = bool(ranked) and max(ranked[0][1].name, ranked[0][1].column) > 0
        if mention.number.significant_digits == 1 and not is_named:  # company alone joins two thresholds
            return number
        if ranked and chance.is_beyond_chance(search, ranked[0][0]):
            return replace(
                number, result="traced", by_row=ranked[0][1].company > MAX_POINTS_FOR_LOOSE_COMPANY
            )
        return number

    def _with_candidates(self, statement: Statement, mention: Mention, entries: list[int]) -> TracedNumber:
        """Return a number that is not yet traced, with the first match of each of the first few documents."""
        at, column = statement.prose.place(mention.number.start)
        number = TracedNumber(mention.number.text, at, column, "no_source", quoted=mention.quoted)
        first_by_document: dict[int, int] = {}
        for entry in entries:
            first_by_document.setdefault(self.pool.document_index(entry), entry)
        if not first_by_document:
            return number
        best, *others = map(self.pool.source, list(first_by_document.values())[: 1 + MAX_OTHER_SOURCES])
        return replace(number, result="too_short", source=best, others=tuple(others))

    def _from_one_value(self, number: TracedNumber, search: Search, among_means: Search) -> TracedNumber:
        """Try a number that is still open as a mean, a share or a complement, or as a mean's near miss."""
        if not _is_open(number) or search.mention.number.significant_digits < MIN_DIGITS_TO_DERIVE:
            return number
        mention = search.mention
        could_be_a_mean = bool(mention.column) or "mean" in mention.name | mention.subject
        derivation = None
        if could_be_a_mean or mention.number.significant_digits >= MIN_DIGITS:
            derivation = self._as_mean(among_means, search.points_of_other_value)
        if not derivation and not number.near:
            derivation = self._counts.as_share(search) or derivations.as_complement(search)
        if derivation:
            return _derived(number, derivation)
        if not could_be_a_mean or not self._means.size:
            return number
        near = find_near_value(among_means, max(search.points, among_means.points))
        return replace(number, near=number.near or near)

    def _as_mean(self, search: Search, points_to_reach: float) -> Derivation | None:
        for entry, support in search.matches:
            if not search.says_labels_of(entry):
                continue
            is_named = max(support.name, support.column, support.company) >= MIN_POINTS_FOR_MEAN
            if is_named and support.total >= points_to_reach and chance.is_beyond_chance(search, entry):
                return Derivation(self._means.derivation(entry), self._means.source(entry))
            break
        return None

    @cached_property
    def _means(self) -> MeansPool:
        return MeansPool(self._workspace)

    @cached_property
    def _mean_searches(self) -> PoolSearches:
        return PoolSearches(self._workspace, self._means)

    @cached_property
    def _counts(self) -> derivations.Counts:
        return derivations.Counts(self.pool)


def _from_other_numbers(
    statement: Statement, found: list[TracedNumber], searches: list[Search]
) -> list[TracedNumber]:
    """Try each number that is still open as the difference or the ratio of two that are traced."""
    operands = {}
    for number, search in zip(found, searches, strict=True):
        written = search.mention.number
        if number.result == "traced" and number.source and not search.mention.is_spread:
            operands[written.value] = derivations.Operand(written, number.source)
    numbers = []
    for number, search in zip(found, searches, strict=True):
        derivation = None
        if _is_open(number) and search.points_of_other_value <= MAX_POINTS_OF_OTHER_VALUE:
            derivation = derivations.from_other_numbers(statement, search.mention, list(operands.values()))
        numbers.append(_derived(number, derivation) if derivation else number)
    return numbers


def _is_open(number: TracedNumber) -> bool:
    return number.result != "traced" and not number.quoted


def _derived(number: TracedNumber, derivation: Derivation) -> TracedNumber:
    return replace(
        number, result="traced", source=derivation.source, others=(), near=None, derivation=derivation.text
    )
