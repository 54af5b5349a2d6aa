"""The words by which two texts are compared."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from workspaces.text.patterns import lazy_pattern

NUMBER_WORDS = {
    word: count
    for count, word in enumerate(re.findall(r"\w+", "one two three four five six seven eight nine ten"), 1)
}
# For a pattern: a count of at least two, in words.
SEVERAL_IN_WORDS = "|".join(word for word, count in NUMBER_WORDS.items() if count > 1)

_MAX_CHUNKS_KEPT = 50_000
_MAX_CHUNK_LENGTH = 80

# A number such as 3, 0.5 or 1e-3, or a run of at least two letters.
_WORD = lazy_pattern(r"\d+(?:\.\d+)?(?:e-?\d+)?|[^\W\d_]{2,}")
# "table 2", "fig. 3", "thm 4.1": the first three letters of what is referred to, and its number.
_REFERENCE = lazy_pattern(
    r"(tab|fig|thm|the|pro|lem|cor|sec|equ|alg|ass)(?<!\w...)[a-z]*+\.? ?(\d+(?:\.\d+)*)"
)
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        "the and for with that this are was were from has have its not but than then which while also into "
        "of in on to is by as at an or be it we all any only under over both when where claim paper",
    )
)


class Stemmer(NamedTuple):
    """A crude stemmer: it drops the "s" of a plural, and keeps the start of what is left."""

    length: int
    min_plural_length: int
    singular_endings: tuple[str, ...]

    def singular(self, word: str) -> str:
        may_be_plural = len(word) >= self.min_plural_length and not word.endswith(self.singular_endings)
        return word.removesuffix("s") if may_be_plural else word

    def stem(self, word: str) -> str:
        return self.singular(word)[: self.length]


class Tokeniser(dict[str, tuple[str, ...]]):
    """Cuts texts into words by a function that never looks past white space.

    A text repeats most of its *chunks*, the runs between spaces, and the checks read it many times over. So
    the function reads each chunk once, and its words are looked up from then on.
    """

    def __init__(self, words_of_chunk: Callable[[str], Iterable[str]]) -> None:
        self._words_of_chunk = words_of_chunk

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        words = tuple(self._words_of_chunk(chunk))
        if len(self) >= _MAX_CHUNKS_KEPT:
            self.clear()
        if len(chunk) <= _MAX_CHUNK_LENGTH:
            self[chunk] = words
        return words

    def words(self, text: str) -> Iterable[str]:
        return chain.from_iterable(map(self.__getitem__, text.split()))


# It joins "recovered" with "recovery" and "tables" with "table", and leaves "loss", "status" and "basis".
_OF_PROSE = Stemmer(length=7, min_plural_length=5, singular_endings=("ss", "us", "is"))


def index_words(text: str) -> list[str]:
    """Return the stems of a text's words, then a word such as "tab#2" for each reference in it."""
    text = text.casefold()
    # "Thm" and "theorem" are the same.
    references = [f"{kind.replace('thm', 'the')}#{number}" for kind, number in _REFERENCE.findall(text)]
    return [*_TOKENISER.words(text), *references]


def _stems_in(chunk: str) -> list[str]:
    return [_stem(word) for word in _WORD.findall(chunk) if word not in _COMMON_WORDS and len(word) > 1]


_TOKENISER = Tokeniser(_stems_in)


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    return _OF_PROSE.stem(word) if word.isalpha() else word


def spellings_by_stem(text: str) -> dict[str, str]:
    """Return a word of the text, in lower case, for each of its stems."""
    return {_stem(word): word for word in _WORD.findall(text.casefold())}
