"""Which lines of a long output to show. What the text is about, and what went wrong, is never folded."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from workspaces.checks.numbers import find_numbers
from workspaces.rendering.budget import current_budget
from workspaces.rendering.code import MAX_LINE_LENGTH, html_lines

MAX_UNFOLDED_LINES = 60  # an output of this length is shown whole
MAX_WANTED_LINES = 300  # that are kept in view between the ends of one output
MAX_LINES_FOR_A_TERM = 20  # one that is on more lines tells none apart, so it keeps only its first and last
LINES_AT_AN_END = 20
_MIN_LINES_FOLDED = 5

_FAILURE = re.compile(
    r"[✗✘❌]|\b(?:FAIL(?:ED|URE|S)?|ERROR|FATAL|MISMATCH|VIOLATED|Traceback|Killed|NaN|nan"
    r"|[A-Z][A-Za-z]{1,40}(?:Error|Exception)(?=:)"
    r"|(?i:timed out|out of memory|diverged|did not converge|not (?:met|reproduced|verified))"
    r"|(?<!\b0 )[Ff]ail(?:ed)?(?![\"']?[=:] ?(?:0|\[\]|[Ff]alse))"
    r"|(?i:(?:pass(?:ed|es)?|ok|success|match(?:es)?|holds|verified)[\"']? ?[=:] ?false))\b"
)
_PRINTED_NUMBER = re.compile(r"(?<![\w.])\d{1,30}+(?:\.\d{1,30}+)?+(?:[eE][-+]?\d{1,3})?")
_WORD = re.compile(r"\w++(?:\.\d++)?+")
# In prose: a word with an underscore, a digit or an inner capital, or with a capital within a sentence.
_NAME = re.compile(r"\b(?=\w{1,40}?[_\dA-Z])\w++(?:\.\d++)?+|(?<=[a-z,] )[A-Z]\w{2,}+")
_INLINE_CODE = re.compile(r"`([^`\n]{2,80})`")


class ProseTerms:
    """The numbers and names that some prose uses. It is read only if an output is long enough to fold."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts

    def found_in(self, line: str) -> Iterator[str | int]:
        """Yield what stands for each of the terms that a line holds: a name, or the index of a number."""
        starts, ends = self._number_ranges
        for printed in _PRINTED_NUMBER.findall(line):
            value = float(printed)
            index = bisect_right(starts, value) - 1
            if index >= 0 and value <= ends[index]:
                yield index
        yield from self._names.intersection(_WORD.findall(line))

    @cached_property
    def _prose(self) -> str:
        prose = "\n".join(self._texts)
        return prose[: current_budget().searched_prose.take_up_to(len(prose))]

    @cached_property
    def _names(self) -> set[str]:
        in_code = _WORD.findall(" ".join(_INLINE_CODE.findall(self._prose)))
        return {name for name in (*_NAME.findall(self._prose), *in_code) if len(name) > 1}

    @cached_property
    def _number_ranges(self) -> tuple[list[float], list[float]]:
        """The starts and the ends, in order, of the ranges of values that round to one of its numbers."""
        starts: list[float] = []
        ends: list[float] = []
        for start, end in sorted(_rounding_ranges(self._prose)):
            if ends and start <= ends[-1]:
                ends[-1] = max(ends[-1], end)
            else:
                starts.append(start)
                ends.append(end)
        return starts, ends


def _rounding_ranges(prose: str) -> Iterator[tuple[float, float]]:
    """Yield the values that each number may stand for. One with a single digit stands only for itself."""
    for number in find_numbers(prose):
        _, digits, exponent = number.value.as_tuple()
        margin = Decimal("0.5").scaleb(int(exponent)) if len(digits) > 1 else Decimal(0)
        for shift in number.shifts:
            yield float((number.value - margin).scaleb(shift)), float((number.value + margin).scaleb(shift))


def output_html(lines: list[str], noted: Container[int] = ()) -> SafeString:
    """Return printed lines for a `<pre>`, with a mark on each failure and on the indexes in `noted`."""
    markups = html_lines(lines)
    for index, line in enumerate(lines):
        if index in noted:
            markups[index] = format_html('<span class="noted">{}</span>', markups[index])
        elif _reports_failure(line):
            markups[index] = format_html('<span class="failing">{}</span>', markups[index])
    return mark_safe("\n".join(markups))


def _reports_failure(line: str) -> bool:
    """Say whether a printed line says FAIL or the like."""
    return bool(_FAILURE.search(line, 0, MAX_LINE_LENGTH))


def unfolded_ranges(lines: Sequence[str], terms: ProseTerms, pointed_at: Iterable[int] = ()) -> list[range]:
    """Return the stretches of an output to show, in order, as ranges of indexes into `lines`.

    They hold both of its ends, the lines that something points at, those that report a failure and those
    with one of the prose's terms, each between its neighbours.
    """
    count = len(lines)
    if count <= MAX_UNFOLDED_LINES:
        return [range(count)]
    middle = range(LINES_AT_AN_END, count - LINES_AT_AN_END)
    candidates = dict.fromkeys([*pointed_at, *_lines_worth_showing(lines, terms)])
    wanted = [index for index in candidates if index in middle][:MAX_WANTED_LINES]
    shown = [range(middle.start)]
    for stretch in [*(range(index - 1, index + 2) for index in sorted(wanted)), range(middle.stop, count)]:
        if stretch.start - shown[-1].stop < _MIN_LINES_FOLDED:
            shown[-1] = range(shown[-1].start, stretch.stop)
        else:
            shown.append(stretch)
    return shown


def _lines_worth_showing(lines: Sequence[str], terms: ProseTerms) -> list[int]:
    """Return the indexes of the lines with a failure or a term, those of the rarest first.

    The search goes back from the end, where results are printed, for as long as the page can pay.
    """
    allowance = current_budget().searched_output
    failures = []
    indexes_by_term: defaultdict[str | int, list[int]] = defaultdict(list)
    for index in reversed(range(len(lines))):
        line = lines[index][:MAX_LINE_LENGTH]
        if not allowance.take(len(line) + 1):
            break
        if _reports_failure(line):
            failures.append(index)
        for term in set(terms.found_in(line)):
            indexes_by_term[term].append(index)
    of_terms = [
        indexes if len(indexes) <= MAX_LINES_FOR_A_TERM else [indexes[0], indexes[-1]]
        for indexes in indexes_by_term.values()
    ]
    # The first failure is the likeliest cause of the others.
    groups = sorted([failures[::-1], *of_terms], key=lambda indexes: (len(indexes), indexes))
    return [*failures[-1:], *(index for indexes in groups for index in indexes)]
