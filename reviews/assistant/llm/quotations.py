"""Find a model's quotation in what it was shown. Only layout may differ: never a word, a digit or a sign."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reviews.assistant.llm.excerpts import Excerpt, Source, Span
from workspaces.evidence.locators import at_lines

MIN_QUOTATION_LENGTH = 10
_MAX_SKIPPED_LENGTH = 1000  # characters that an ellipsis may stand for

_PLAIN_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---")
# White space, emphasis and a word broken over lines. Between digits these count, since “1 2” is not 12.
_LAYOUT = re.compile(r"(?<=[a-z])-\s*\n\s*(?=[a-z])|[\s*`\x02\xad\ufffe]+")
# Quotation marks, ellipses and white space at either end.
_WRAPPING = re.compile(r"^(?:\.{3}|[\s…\"'“”‘’])+|(?:\.{3}|[\s…\"'“”‘’])+$")
_ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")
# Such as "12: " or "L12 | ", which a model may put before each line.
_LINE_NUMBER = re.compile(r"^[ \t]*L?\d+[ \t]*[:|][ \t]", re.MULTILINE)
# What makes the next digit part of a longer number: "1", "1." or "1,", a bare "." or "-", "1e" or "1e-".
_ENDS_INSIDE_NUMBER = re.compile(r"(?:\d|\d[.,]|(?<!\w)[.-]|\de-?)\Z")
_NUMBER_LOOK_BEHIND = 4  # characters, which is enough for that pattern
# What carries a number on after a digit: more digits, or an exponent.
_REST_OF_NUMBER = re.compile(r"[.,]?\d|e[-+]?\d")


@dataclass(frozen=True)
class FoundQuotation:
    """The stretch of a source that a model quoted."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        """The quotation in the source's own characters."""
        return self.source.text[self.start : self.end]

    @property
    def at(self) -> str:
        """Its locator."""
        if not self.source.has_lines:
            return self.source.at
        first_line, last_line = self.source.line_range(self.start, self.end)
        return at_lines(self.source.at, first_line, last_line)


class QuotationError(Exception):
    """A quotation does not count. The message says why."""


class _FoldedText(NamedTuple):
    """A text without its layout, case and typography."""

    text: str
    offsets: list[int]  # where in the original each of its characters came from


def find_quotation(
    quotation: str, excerpts: Sequence[Excerpt], *, source_number: int = 0, question: str = ""
) -> FoundQuotation:
    """Return the place of a quotation in the excerpts, or raise QuotationError.

    `source_number` is the source, from 1, that the model said it is in. It is looked for there first.
    What is found includes any words that an ellipsis skipped, so that a "not" cannot be dropped.
    """
    quotation = _WRAPPING.sub("", quotation)
    if _is_most_of_question(quotation, question):
        raise QuotationError("only repeats what was asked")
    if is_too_short(quotation):
        raise QuotationError("too short to show anything")

    search_order = list(excerpts)
    if 1 <= source_number <= len(excerpts):
        search_order.insert(0, search_order.pop(source_number - 1))
    place = _find_in_excerpts([quotation], search_order)
    if place is None:
        # The model may have added line numbers, and put ellipses for what it skipped.
        parts = _ELLIPSIS.split(_LINE_NUMBER.sub("", quotation))
        if all(_is_long_enough(part) for part in parts):
            place = _find_in_excerpts(parts, search_order)
    if place is None:
        raise QuotationError("not in what the model was shown")
    return place


def is_too_short(quotation: str) -> bool:
    """Say whether `find_quotation` would refuse a quotation wherever it stands."""
    return not _is_long_enough(_WRAPPING.sub("", quotation))


def _is_most_of_question(quotation: str, question: str) -> bool:
    quoted = _search_text(quotation)
    asked = _fold(question).text
    return quoted in asked and 2 * len(quoted) > len(asked)


def _is_long_enough(text: str) -> bool:
    spaces_between_words = len(text.split()) - 1
    searched_length = len(_search_text(text))  # 0 if it is all layout, such as a row of asterisks
    return searched_length > 0 and searched_length + spaces_between_words >= MIN_QUOTATION_LENGTH


def _search_text(quotation: str) -> str:
    """Return what to look for: the quotation folded, and without the punctuation that ends it."""
    return _fold(quotation).text.rstrip(".,;")


def _find_in_excerpts(parts: Sequence[str], excerpts: Sequence[Excerpt]) -> FoundQuotation | None:
    """Return the first place where a quotation's parts follow one another, within one span that was shown."""
    first_part, *later_parts = [_search_text(part) for part in parts]
    for excerpt in excerpts:
        text = excerpt.source.text
        for span_start, span_end in excerpt.spans:
            for start, first_part_end in _occurrences(text, first_part, span_start, span_end):
                end = _end_of_later_parts(text, later_parts, first_part_end, span_end)
                if end is not None:
                    return FoundQuotation(excerpt.source, start, end)
    return None


def _end_of_later_parts(text: str, parts: Sequence[str], start: int, span_end: int) -> int | None:
    """Return where the last part ends, if each comes soon after the one before it."""
    end = start
    for part in parts:
        # Twice the part's length leaves room for the layout that was folded out of it.
        reach = min(span_end, end + _MAX_SKIPPED_LENGTH + 2 * len(part))
        occurrence = next(_occurrences(text, part, end, reach), None)
        if occurrence is None:
            return None
        _, end = occurrence
    return end


def _occurrences(text: str, wanted: str, start: int, end: int) -> Iterator[Span]:
    """Yield each span of `text`, between `start` and `end`, that folds to `wanted` and cuts no number."""
    folded = _fold(text[start:end])
    position = folded.text.find(wanted)
    while position >= 0:
        match_start = start + folded.offsets[position]
        match_end = start + folded.offsets[position + len(wanted) - 1] + 1
        if not _cuts_a_number(text, match_start, match_end):
            yield match_start, match_end
        position = folded.text.find(wanted, position + 1)


def _cuts_a_number(text: str, start: int, end: int) -> bool:
    """Say whether a span starts or ends inside a number: “error 0.04” does not quote “error 0.048”."""
    before = text[max(0, start - _NUMBER_LOOK_BEHIND) : start].translate(_PLAIN_TYPOGRAPHY)
    starts_inside = text[start].isdigit() and _ENDS_INSIDE_NUMBER.search(before)
    ends_inside = text[end - 1].isdigit() and _REST_OF_NUMBER.match(text, end)
    return bool(starts_inside or ends_inside)


def _fold(text: str) -> _FoldedText:
    """Drop a text's layout, except for one space between digits, and make its other characters plain."""
    layout_spans = [match.span() for match in _LAYOUT.finditer(text)]
    layout_spans.append((len(text), len(text)))  # so that what follows the last one is kept too
    kept: list[str] = []
    offsets: list[int] = []
    done_up_to = 0
    for start, end in layout_spans:
        for offset in range(done_up_to, start):
            # One character may become several, as a ligature does.
            plain = unicodedata.normalize("NFKC", text[offset]).translate(_PLAIN_TYPOGRAPHY).casefold()
            kept.append(plain)
            offsets += [offset] * len(plain)
        is_between_digits = text[start - 1 : start].isdigit() and text[end : end + 1].isdigit()
        if is_between_digits:
            kept.append(" ")
            offsets.append(start)
        done_up_to = end
    return _FoldedText("".join(kept), offsets)
