"""The words by which two texts are compared."""

import re
from functools import lru_cache

from workspaces.text.patterns import lazy_pattern

_STEM_LENGTH = 7

# A number such as 3, 0.5 or 1e-3, or a run of at least two letters.
_WORD = lazy_pattern(r"\d+(?:\.\d+)?(?:e-?\d+)?|[^\W\d_]{2,}")
# "table 2", "fig. 3", "thm 4.1": the first three letters of what is referred to, and its number.
_REFERENCE = lazy_pattern(r"\b(tab|fig|thm|the|pro|lem|cor|sec|equ|alg|ass)[a-z]*\.? ?(\d+(?:\.\d+)*)")
# A last "s" after at least four letters, but not that of "loss", "status" or "basis".
_PLURAL_ENDING = lazy_pattern(r"(?<=...[^sui])s$")
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        "the and for with that this are was were from has have its not but than then which while also into "
        "of in on to is by as at an or be it we all any only under over both when where claim paper",
    )
)


def index_words(text: str) -> list[str]:
    """Return the stems of a text's words, then a word such as "tab#2" for each reference in it."""
    text = text.casefold()
    stems = [_stem(word) for word in _WORD.findall(text) if word not in _COMMON_WORDS and len(word) > 1]
    # "Thm" and "theorem" are the same.
    references = [f"{kind.replace('thm', 'the')}#{number}" for kind, number in _REFERENCE.findall(text)]
    return stems + references


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """Return a crude stem, which joins "recovered" with "recovery" and "tables" with "table"."""
    if not word.isalpha():
        return word
    return _PLURAL_ENDING.sub("", word)[:_STEM_LENGTH]


def spellings_by_stem(text: str) -> dict[str, str]:
    """Return a word of the text, in lower case, for each of its stems."""
    return {_stem(word): word for word in _WORD.findall(text.casefold())}
