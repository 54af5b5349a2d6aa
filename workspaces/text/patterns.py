"""Regular expressions that are compiled when they are first used.

The readers and checks have hundreds, and one workspace needs only some. Compiling all of them would take
half the time of `reproof check`.
"""

import re
from collections.abc import Sequence
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)  # so that the next use costs no more than a compiled pattern's
        return attribute


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Return what stands in for `re.compile(pattern, flags)`. Use its methods, and not `re`'s functions."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))


class CuedPattern:
    """A pattern whose every match holds one of some *cues*, which are pieces of text in lower case.

    A pattern that starts with a choice of words is tried at every character. Looking for the cues first is
    many times quicker, and where none is ever found the pattern is not even compiled.
    """

    def __init__(self, pattern: str, flags: int = 0, *, cues: Sequence[str]) -> None:
        self._pattern = lazy_pattern(pattern, flags)
        self._cues = cues

    def search(self, text: str) -> re.Match[str] | None:
        return self._pattern.search(text) if has_any(text.lower(), self._cues) else None

    def findall(self, text: str) -> list[Any]:
        return self._pattern.findall(text) if has_any(text.lower(), self._cues) else []


def has_any(text: str, pieces: Sequence[str]) -> bool:
    """Return whether a text holds any of some pieces."""
    for piece in pieces:  # noqa: SIM110 - a loop takes half the time of `any`
        if piece in text:
            return True
    return False
