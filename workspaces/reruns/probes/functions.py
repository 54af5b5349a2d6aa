"""The author's functions that a run called: the sizes that they saw, and which are most worth breaking."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from workspaces.evidence.locators import path_of
from workspaces.reruns.probes.journals import Entry, Journal, SizeRange, shown
from workspaces.reruns.probes.model import MAX_BROKEN_FUNCTIONS, MAX_SIZES, Fault, SizeSeen
from workspaces.text.strings import format_count, snake_case

_MAX_FUNCTIONS_WEIGHED = 500
# Those that only allocate, or that convert, round, time or draw what was already decided.
_PLUMBING = re.compile(
    r"(?:^|_)(?:main|json\w*|serial\w*|sanitize|clean|native|builtins?|plain|convert|default|round\w*|fmt|format|"
    r"now|elapsed|timer|timed|clock|rss|plot|write|save|dump|environment|runtime|zeros?|empty|copy)(?:_|$)"
)
# Those whose whole numbers steer the run, and are not what it found.
_BOOKKEEPING = re.compile(r"(?:^|_)(?:seeds?|hash|index|idx|args|config|settings|cli)(?:_|$)|^__")
_MAX_COUNTERS = 3

_Name = tuple[str, str]  # a function's file and its last name, which is all that a caller's frame tells


@dataclass(frozen=True)
class SeenFunction:
    """What all processes together saw of one function."""

    at: str
    name: str
    calls: int
    returns: frozenset[str]
    callers: frozenset[_Name]
    sizes: tuple[SizeSeen, ...]
    sizes_are_sampled: bool

    @property
    def returns_floats(self) -> bool:
        return "float" in self.returns

    @property
    def is_counter(self) -> bool:
        """Whether it returns whole numbers and no floats, and they may be a result such as a count."""
        name = snake_case(self.short_name[1])
        is_result = not _PLUMBING.search(name) and not _BOOKKEEPING.search(name)
        return is_result and "whole" in self.returns and not self.returns_floats

    @property
    def can_be_broken(self) -> bool:
        return self.returns_floats or self.is_counter

    @property
    def faults(self) -> tuple[Fault, Fault]:
        """The two that it always gets. A whole number cannot be NaN."""
        return ("noise", "mirrored_noise") if self.is_counter else ("nan", "noise")

    @property
    def returns_finished_record(self) -> bool:
        """Whether its result has flags beside its numbers, which were decided before any sabotage."""
        return self.can_be_broken and self.returns >= {"record", "flag"}

    @property
    def short_name(self) -> _Name:
        return path_of(self.at), self.name.rpartition(".")[2]


def functions_seen(journal: Journal) -> list[SeenFunction]:
    """Return the functions in the order of their first calls."""
    return [_merged(at, name, entries) for (at, name), entries in journal.by_place("function").items()]


def _merged(at: str, name: str, entries: Sequence[Entry]) -> SeenFunction:
    return SeenFunction(
        at=at,
        name=name,
        calls=sum(entry.calls for entry in entries),
        returns=frozenset(kind for entry in entries for kind in entry.returns),
        callers=frozenset(caller for entry in entries for caller in entry.callers),
        sizes=_described(size for entry in entries for size in entry.sizes),
        sizes_are_sampled=any(entry.sampled for entry in entries),
    )


def _described(ranges: Iterable[SizeRange]) -> tuple[SizeSeen, ...]:
    """Merge the ranges under each name, and put them in words."""
    ends: dict[tuple[str, str, int], list[tuple[int, ...]]] = defaultdict(list)
    for name, unit, least, greatest in ranges:
        ends[name, unit, len(least)] += [least, greatest]
    words: dict[str, list[str]] = defaultdict(list)
    for (name, measured, _), sizes in ends.items():
        words[name].append(_in_words(measured, list(zip(*sizes, strict=False))))
    return tuple(SizeSeen(shown(name), shown(" or ".join(seen))) for name, seen in words.items())[:MAX_SIZES]


def _in_words(unit: str, axes: Sequence[tuple[int, ...]]) -> str:
    spans = [
        f"{min(axis):,}" if min(axis) == max(axis) else f"{min(axis):,} to {max(axis):,}" for axis in axes
    ]
    if len(spans) > 1:
        return " × ".join(f"({span})" if " " in span else span for span in spans)
    if unit == "value":
        return spans[0]
    noun = "value" if unit == "shape" else "item"
    return format_count(1, noun) if spans == ["1"] else f"{spans[0]} {noun}s"


def choose_functions(functions: Sequence[SeenFunction]) -> list[SeenFunction]:
    """Return the functions to break, the most telling first.

    Bare numbers come before records, since altering a finished record proves nothing. A function counts for
    more if it has callers that no earlier choice has, so that each experiment gets its turn.
    Counters come last.
    """
    functions = functions[:_MAX_FUNCTIONS_WEIGHED]
    callers = {function.short_name: function.callers for function in functions}
    reach = {function: _resting_on(function, callers) for function in functions if function.returns_floats}
    chosen: list[SeenFunction] = []
    covered: set[_Name] = set()
    while reach and len(chosen) < MAX_BROKEN_FUNCTIONS:
        best = max(reach, key=lambda one: (_weight(one) * (1 + len(reach[one] - covered)), one.calls))
        chosen.append(best)
        covered |= reach.pop(best)
    counters = sorted((function for function in functions if function.is_counter), key=_weight, reverse=True)
    return [*chosen, *counters[:_MAX_COUNTERS]][:MAX_BROKEN_FUNCTIONS]


def _resting_on(function: SeenFunction, callers: dict[_Name, frozenset[_Name]]) -> set[_Name]:
    """Return a function and all that call it, at any remove."""
    found = {function.short_name}
    waiting = [function.short_name]
    while waiting:
        new = callers.get(waiting.pop(), frozenset()) - found
        found |= new
        waiting += new
    return found


def _weight(function: SeenFunction) -> float:
    if _PLUMBING.search(snake_case(function.short_name[1])):
        return 0.01
    if "record" not in function.returns:
        return 0.8 if "sequence" in function.returns else 1
    return 0.1 if function.returns_finished_record else 0.5
