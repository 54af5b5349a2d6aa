"""A share, an inequality, a change or a match that the numbers written beside it do not bear out."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

from workspaces.checks.agreement.readings import MAX_SENTENCE_LENGTH, finding_at, is_in_working_note, quote
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.statements import Statement, statements_of
from workspaces.evidence.model import Finding
from workspaces.text.patterns import has_any, lazy_pattern
from workspaces.text.words import NUMBER_WORDS

_START = r"(?<![\w.,/^−+×*·-])"
_COUNTS = r"(?P<part>\d[\d,]{0,8}+)(?: ?/ ?| (?:out )?of )(?P<whole>[1-9][\d,]{0,8}+)(?<!,)"
_PERCENT = r"(?P<percent>\d{1,3}(?:\.\d{1,6})?) ?%"
_COUNTED = r"(?: (?:correct|right|passed|solved|examples|questions|samples|cases|items|tasks|problems))?"
_SHARES = (
    lazy_pattern(rf"{_START}{_PERCENT} \({_COUNTS}{_COUNTED}\)"),
    lazy_pattern(rf"{_START}{_COUNTS}{_COUNTED}(?: \(| = ){_PERCENT}(?:\)|$|[,.;])"),
)
_VALUE = r"[-−]?\d{1,9}+(?:\.\d{1,20}+)?+(?:e[-+]?\d{1,2})?+"
_INEQUALITY = lazy_pattern(
    rf"(?:^|[(:=|] ?|[a-z]{{2}} )(?P<left>{_VALUE})"
    rf"(?P<unit>%?) ?(?P<sign>[<>≤≥]) ?(?P<right>{_VALUE})(?P=unit)(?=$|[),;]|\.? |\.$)(?! ?[-+×*·/^])"
)
_CHANGE = lazy_pattern(
    rf"from (?P<old>{_VALUE})(?P<unit>%?) to (?P<new>{_VALUE})(?P=unit)"
    rf"(?: \(|, an? )(?P<change>[-−+]?\d{{1,9}}+(?:\.\d{{1,9}})?) ?(?:%|pp|points?|percentage points?)?"
    r"(?:\)| (?:relative |absolute )?(?:improvement|increase|decrease|reduction|drop|gain))"
)
_DIRECTION = lazy_pattern(
    r"\b(?:(?P<up>increas|ris|rose|gr[oe]w|climb)|decreas|f[ae]ll|drop|declin|shrink)(?:e|es|ed|s|ped|ing)? "
    rf"from (?P<old>{_VALUE})(?P<unit>%?) to (?P<new>{_VALUE})(?P=unit)(?=$|[),;]|\.? (?![×x])|\.$)"
)
_PLACES = lazy_pattern(
    r"\b(?:match|agree|identical|equal)[^.;()]{0,80}? to (?P<places>\d|two|three|four|five|six)"
    r" (?:decimal(?:s| places)|dp)"
    rf" \((?P<left>{_VALUE}) (?:vs\.?|versus|against|and) (?P<right>{_VALUE})\)"
)
_SAYS_IT_FAILS = lazy_pattern(
    r"\b(?:not|no|false|fail\w*+|violat\w++|contradict\w*+|falsif\w++|wrong|requir\w++|needs?|if|would|claim\w*+)\b|[✗❌]",
    re.IGNORECASE,
)
_CUES = ("<", ">", "≤", "≥", "%", "from ", "decimal", "dp")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the first such slip of each table or section, unless the same slip has been reported."""
    reported: set[object] = set()
    for statement in statements_of(workspace):
        passage = statement.table or statement.section
        if statement.end - statement.start > MAX_SENTENCE_LENGTH or not has_any(statement.text, _CUES):
            continue
        for words, fact in _slips(statement):
            if reported.isdisjoint([fact, passage]) and not is_in_working_note(statement):
                reported.update([fact, passage])
                message = (
                    f"This says {quote(words)}, but {fact}. It does not show which number is the right one."
                )
                yield finding_at(workspace, "arithmetic-differs", message, statement.at, words)


def _slips(statement: Statement) -> Iterator[tuple[str, str]]:
    """Yield the words of each slip, and what their numbers do come to."""
    text = statement.plain_text
    if "%" in text:
        yield from _shares(text)
    slips = [
        *(_inequalities(text) if has_any(text, "<>≤≥") else ()),
        *(chain(_changes(text), _directions(text)) if "from " in text else ()),
        *(_matches(text) if " (" in text else ()),
    ]
    if slips and not _SAYS_IT_FAILS.search(text):
        yield from slips


def _shares(text: str) -> Iterator[tuple[str, str]]:
    for match in chain.from_iterable(pattern.finditer(text) for pattern in _SHARES):
        part, whole, percent = map(_decimal, match.group("part", "whole", "percent"))
        share = 100 * part / whole
        is_of_runs = part == whole and match[0].rstrip(")")[-1].isalpha()  # as in "97% (15/15 runs)"
        if (
            part <= whole
            and not is_of_runs
            and not _is_about(percent, share)
            and not _is_about(percent, 100 - share)
        ):
            yield match[0].rstrip(",.;"), f"{part} of {whole} is {share:.1f}%"


def _inequalities(text: str) -> Iterator[tuple[str, str]]:
    for match in _INEQUALITY.finditer(text):
        left, right = map(_decimal, match.group("left", "right"))
        is_false = left > right if match["sign"] in "<≤" else left < right
        if is_false and "." in match["left"]:
            words = text[match.start("left") : match.end()]
            yield words, f"{match['left']} is the {'greater' if left > right else 'lesser'}"


def _changes(text: str) -> Iterator[tuple[str, str]]:
    for match in _CHANGE.finditer(text):
        old, new, change = map(_decimal, match.group("old", "new", "change"))
        gap, doubt = abs(new - old), (_unit(old) + _unit(new)) / 2
        if not old or not new:
            continue
        scales = [
            Decimal(1),
            Decimal(100),
            100 / abs(old),
            100 / abs(new),
        ]  # as points, or as a share of either
        if not any(abs(abs(change) - gap * scale) <= _unit(change) + 2 * doubt * scale for scale in scales):
            yield match[0], f"the difference is {gap}, or {100 * gap / abs(old):.1f}% of {old}"


def _directions(text: str) -> Iterator[tuple[str, str]]:
    for match in _DIRECTION.finditer(text):
        old, new = map(_decimal, match.group("old", "new"))
        if min(old, new) >= 0 and old != new and bool(match["up"]) == (new < old):
            yield match[0], f"that is a {'fall' if new < old else 'rise'}"


def _matches(text: str) -> Iterator[tuple[str, str]]:
    for match in _PLACES.finditer(text):
        left, right = map(_decimal, match.group("left", "right"))
        unit = Decimal(10) ** -(NUMBER_WORDS.get(match["places"]) or int(match["places"]))
        if abs(left - right) > unit:
            yield match[0], f"they differ by {abs(left - right)}"


def _decimal(text: str) -> Decimal:
    return Decimal(text.replace(",", "").replace("−", "-"))


def _unit(number: Decimal) -> Decimal:
    """Return the worth of a number's last digit."""
    return Decimal(10) ** int(number.as_tuple().exponent)


def _is_about(written: Decimal, exact: Decimal) -> bool:
    return abs(written - exact) <= _unit(written)
