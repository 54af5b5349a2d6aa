"""The way that an author's own verdict leans. It is read to place a finding, and never becomes a verdict."""

import re

from workspaces.evidence.model import Target
from workspaces.text.patterns import lazy_pattern

# The name of the group that matches is the way that a word leans.
_LEANING_WORD = lazy_pattern(
    r"\b(?:(?P<open>inconclusive|blocked|unverified|not (?:\w+ )?(?:verified|reproduced|supported|falsified))"
    r"|(?P<against>falsified|refuted|contradicted)"
    r"|(?P<agrees>verified|supported|supports|confirmed|reproduced))\b",
    re.IGNORECASE,
)


def leaning_of(words: str) -> str | None:
    """Return "agrees", "against" or "open", or None if the words lean no way or several."""
    leanings = {word.lastgroup for word in _LEANING_WORD.finditer(words)}
    return leanings.pop() if len(leanings) == 1 else None


def is_stated_as_met(target: Target) -> bool:
    """Return whether a target's status, or the author's words on it, say only that it holds."""
    return target.recorded_as_met or bool(target.recorded and leaning_of(target.recorded.text) == "agrees")
