"""Words as they are compared between a write-up and the keys, columns and labels of its results."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from workspaces.text.patterns import has_any, lazy_pattern
from workspaces.text.words import Stemmer, Tokeniser

Words = frozenset[str]

# Keys are short and cut short: "improv" and "improvement" are one word, and so are "gpus" and "gpu".
_OF_KEYS = Stemmer(length=5, min_plural_length=4, singular_endings=("ss",))

_TOKEN = lazy_pattern(r"\d++(?:\.\d++)?+|[A-Z]{2,}+(?![a-z]{2})|[A-Z]?[a-z]++|[A-Z]|[Α-ω]")
_LONG_FRACTION = lazy_pattern(r"(?<![\d.])(?!0\.0*+\d0*+\b|\d++\.0++\b)\d++\.\d++(?:e[-+]?\d++)?")
_MARKUP = lazy_pattern(
    r"\\(?:text|math|multi|cell|row)[a-z]*+|\\(?:emph|bf|it|[a-z]{1,8}rule|hline|times|pm|sim|approx|item|para)\b"
    r"|</?[a-z]++[^<>]{0,200}+>|&#?\w++;|\]\([^()\s]*+|['’]s\b"
)
_SIGNS_OF_MARKUP = "\\<&]'’"
_NO_MEANING = frozenset(
    re.findall(
        r"\w+",
        """a an the of in on at to for with by from as is are was were be been and or but it its this that
        these those we our has have had than then which while about only also both each per vs versus
        value values pct percent percentage result results json jsonl csv tsv txt log out score""",
    )
)
_SPELLINGS = {
    "accur": "acc",
    "error": "err",
    "mean": "avg average",
    "std": "sd stdev stddev deviation",
    "varia": "var",
    "corre": "corr",
    "simil": "sim",
    "preci": "prec",
    "proba": "prob",
    "diffe": "diff",
    "epsil": "eps",
    "max": "maximum",
    "min": "minimum",
    "n": "num number",
    "p": "pval pvalue",
    "lambd": "lamda lam",
    "val": "valid validation",
    "time": "seconds sec runtime elapsed",
    "auc": "auroc",
    "perpl": "ppl",
}
_STEMS = {spelling: stem for stem, spellings in _SPELLINGS.items() for spelling in spellings.split()}


def words_in(text: str) -> list[str]:
    """Return the stems of a text's words and its numbers in order, without markup and joining words."""
    if has_any(text, _SIGNS_OF_MARKUP):
        text = _MARKUP.sub(" ", text)
    return list(_OF_TEXTS.words(text.replace("²", "2")))


@lru_cache(maxsize=20_000)
def word_set(text: str) -> Words:
    """Return the different words of a short text, such as a key or a heading."""
    return frozenset(words_in(text))


@lru_cache(maxsize=2000)
def label_words(row: str) -> Words:
    """Return the words of a row of results and its settings, but no long number: that is company."""
    return frozenset(_OF_LABELS.words(row))


@lru_cache(maxsize=20_000)
def without_numbers(words: Words) -> Words:
    return frozenset(word for word in words if not word[0].isdigit())


def _stems_in(chunk: str) -> Iterable[str]:
    return filter(None, map(_stem, _TOKEN.findall(chunk)))


_OF_TEXTS = Tokeniser(_stems_in)
_OF_LABELS = Tokeniser(lambda chunk: _stems_in(_LONG_FRACTION.sub(" ", chunk)))


@lru_cache(maxsize=20_000)
def _stem(token: str) -> str:
    """Return one spelling for "Errors" and "err", for "ρ" and "rho", or for "0.50" and "0.5"."""
    if token[0].isdigit():
        return token.rstrip("0").rstrip(".") if "." in token else token
    if not token.isascii():
        token = unicodedata.name(token, "").rpartition(" ")[2]
    word = token.lower()
    if word in _NO_MEANING:
        return ""
    return _STEMS.get(word) or _STEMS.get(_OF_KEYS.singular(word)) or _OF_KEYS.stem(word)
