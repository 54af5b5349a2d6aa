"""Regular expressions that are compiled when they are first used.

The readers and checks have hundreds, and one workspace needs only some. Compiling all of them would take
half the time of `reproof check`.
"""

import re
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
