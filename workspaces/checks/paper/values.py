"""The author's results beside the paper's, and how far apart they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, pairwise

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers import TracedNumber
from workspaces.checks.numbers.trace import traced_statements
from workspaces.checks.paper.pairs import Pair, pairs_in_tables
from workspaces.checks.paper.scale import is_about_scale
from workspaces.checks.statements import statements_of
from workspaces.evidence.model import Remark
from workspaces.text.numbers import NUMBER, format_rounded, parse_finite
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line

MAX_PAIRS = 1000
FAR_SHARE = Decimal("0.1")  # of the paper's value, where it is quoted with no spread
_MAX_RATIO_IN_PROSE = 10  # two numbers of a sentence that are further apart are of different things
_MAX_COLUMNS_APART = 60
_WORDS_IN_LABEL = 5

# A cell that is one value, as "~0.86", "86.0% ± 1.2" or "0.86 (0.01)".
_VALUE = lazy_pattern(
    rf"[~≈]? ?(?P<value>{NUMBER}) ?(?P<percent>%)?"
    rf"(?: ?\(?(?:±|\+/?-|\\pm) ?(?P<spread>{NUMBER}) ?%?\)?| \((?P<bracketed>{NUMBER})\))?"
    r"(?: ?[a-zA-Z×]{1,3})?"
)


@dataclass(frozen=True, slots=True)
class _Value:
    middle: Decimal
    spread: Decimal | None
    is_percentage: bool


@dataclass(frozen=True, slots=True)
class Gap:
    """How the author's value stands to the paper's."""

    words: str = ""
    is_far: bool = False  # outside both spreads together or, if the paper's has none, by `FAR_SHARE`
    size: Decimal = Decimal(0)  # as a share of the paper's value


def value_pairs(workspace: CheckedWorkspace) -> list[Pair]:
    """Return the results that the write-up sets beside the paper's. They are found once for all who ask."""
    return workspace.shared(_find_pairs)


def _find_pairs(workspace: CheckedWorkspace) -> list[Pair]:
    in_tables = islice(pairs_in_tables(statements_of(workspace)), MAX_PAIRS)
    results = [pair for pair in in_tables if _is_a_result(pair)]
    return [*results, *islice(_pairs_in_prose(workspace), MAX_PAIRS - len(results))]


def _is_a_result(pair: Pair) -> bool:
    has_digits = all(any(map(str.isdigit, side.text)) for side in (pair.ours, pair.paper))
    return has_digits and not is_about_scale(pair.label) and pair.label.lower() not in ("cost", "outcome")


def _pairs_in_prose(workspace: CheckedWorkspace) -> Iterator[Pair]:
    """Pair each number that is quoted from the paper with a like one of the author's beside it."""
    for statement, numbers in traced_statements(workspace):
        if statement.table:
            continue
        paired: set[TracedNumber] = set()
        for first, second in pairwise(numbers):
            own, quoted = (second, first) if first.quoted else (first, second)
            if quoted.quoted and paired.isdisjoint([own, quoted]) and _are_alike(own, quoted):
                paired |= {own, quoted}
                label = _words_before(first, statement.words)
                yield Pair(
                    label, Remark(own.text, own.at), Remark(quoted.text, quoted.at), statement.words, own.at
                )


def _words_before(number: TracedNumber, sentence: str) -> str:
    words = sentence[: max(sentence.find(number.text), 0)].split()
    return one_line(" ".join(words[-_WORDS_IN_LABEL:]).strip(" :=(~≈"), 60) or "In the text"


def _are_alike(own: TracedNumber, quoted: TracedNumber) -> bool:
    if own.quoted or own.at != quoted.at or abs(own.column - quoted.column) > _MAX_COLUMNS_APART:
        return False
    ours, papers = _parse_value(own.text), _parse_value(quoted.text)
    if not ours or not papers or ours.is_percentage != papers.is_percentage:
        return False
    smaller, larger = sorted([abs(ours.middle), abs(papers.middle)])
    return larger <= _MAX_RATIO_IN_PROSE * smaller and ("." in own.text) == ("." in quoted.text)


def measure_gap(pair: Pair) -> Gap:
    """Return how far apart a pair's values are. Cells that are not one value each have no gap."""
    ours, papers = _parse_value(pair.ours.text), _parse_value(pair.paper.text)
    if not ours or not papers or not papers.middle:
        return Gap()
    ours = _in_units_of(ours, papers)
    difference = ours.middle - papers.middle
    last_digit = Decimal(1).scaleb(int(papers.middle.as_tuple().exponent))
    if abs(difference) <= last_digit / 2:
        return Gap("the same")
    size = abs(difference / papers.middle)
    direction = "higher" if difference > 0 else "lower"
    by_how_much = f"{format_rounded(size, percent=True, at_least=2)} {direction}"
    if papers.spread is None:
        return Gap(by_how_much, size > FAR_SHARE, size)
    if abs(difference) <= papers.spread:
        return Gap("within the paper's spread", size=size)
    is_far = abs(difference) > papers.spread + (ours.spread or 0)
    return Gap(f"{by_how_much}, outside the paper's spread", is_far, size)


def _parse_value(text: str) -> _Value | None:
    match = _VALUE.fullmatch(text.replace("\\%", "%"))
    middle = parse_finite(match["value"]) if match else None
    if not match or middle is None:
        return None
    spread = parse_finite(match["spread"] or match["bracketed"] or "")
    return _Value(middle, None if spread is None else abs(spread), "%" in text)


def _in_units_of(value: _Value, other: _Value) -> _Value:
    """Turn a ratio into a percentage, or back, if only that brings it near the other value."""
    for factor in (Decimal(100), Decimal("0.01")):
        as_ratio = min(value.middle, value.middle * factor)
        is_near = abs(value.middle * factor - other.middle) < abs(other.middle) / 2
        if 0 < as_ratio <= 1 and is_near:
            return _Value(value.middle * factor, value.spread and value.spread * factor, other.is_percentage)
    return value
