"""Tell whether two filings are one lead: they quote the same lines, and make much the same point."""

import math
import re

from reviews.models import LeadFiling
from workspaces.evidence.locators import Locator
from workspaces.text.words import index_words

# Two different points about the same lines often share over half of their words. Merging those would hide one
# behind the other's answer, while a repeat that is missed costs a reviewer one key.
MIN_LIKENESS = 0.7

# What any lead may say, whatever its point.
_EMPTY_WORDS = frozenset(
    index_words(
        "may might could would seems appears so because since there they their these those been being does "
        "do no instead rather just py code script file line lines"
    )
)
# "scorer", "scored", "scoring" and "score" all begin alike.
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|e[dr]?)$")
_STEM_LENGTH = 5


def likeness(first: LeadFiling, second: LeadFiling) -> float:
    """Return how alike two filings are, from 0 to 1. From `MIN_LIKENESS` on, one repeats the other."""
    if not _quote_the_same_place(first, second):
        return 0
    if first.text == second.text:
        return 1
    first_words = _telling_words(first.text)
    second_words = _telling_words(second.text)
    shared_words = first_words & second_words
    return len(shared_words) / math.sqrt(len(first_words) * len(second_words)) if shared_words else 0


def _quote_the_same_place(first: LeadFiling, second: LeadFiling) -> bool:
    return any(_overlap(one["at"], other["at"]) for one in first.citations for other in second.citations)


def _overlap(first_at: str, second_at: str) -> bool:
    first = Locator.parse(first_at)
    second = Locator.parse(second_at)
    return first.overlaps(second) if first.span and second.span else first == second


def _telling_words(text: str) -> set[str]:
    words = set(index_words(text)) - _EMPTY_WORDS
    return {_ENDING.sub("", word)[:_STEM_LENGTH] if word.isalpha() else word for word in words}
