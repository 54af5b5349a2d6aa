"""The name by which a metric is looked for, and the other ways in which a file may spell it."""

import re
from dataclasses import dataclass
from functools import cached_property

from workspaces.evidence.model import Metric, Remark
from workspaces.text.patterns import lazy_pattern

Sighting = Metric | Remark
"""A metric that was read, or a place where one may be and the reason that it was not read."""

# A part of a dotted key by which the agent judges its own work: "passed", "tolerance_abs", "error_tol".
_SELF_ASSESSMENT = lazy_pattern(
    r"(^|\.)(pass(ed)?|accepted|matched|ok|tolerances?(_[^.]*)?|[^.]*_(tolerance|tol|pass))(\.|$)"
)
_BETWEEN_WORDS = lazy_pattern(r"(?<=[^\W\d_])[ _-](?=\w)")


def is_self_assessment(key: str) -> bool:
    """Return whether `key` names the agent's own `pass` flag or tolerance, which is never a measurement."""
    return bool(_SELF_ASSESSMENT.search(key.lower()))


def fold_key(key: str) -> str:
    """Return one spelling for `Test error`, `test-error` and `test_error`. `N` and `n` stay two names."""
    parts = _BETWEEN_WORDS.sub("_", key).split(".")
    return ".".join(part if len(part) == 1 else part.lower() for part in parts)


@dataclass(frozen=True)
class MetricName:
    """A key that is looked for."""

    key: str

    @cached_property
    def folded(self) -> str:
        return fold_key(self.key)

    @cached_property
    def words(self) -> list[str]:
        """What any file that holds the metric has in it, in lower case, whatever it escapes."""
        return re.findall(r"[a-z]+", self.key.lower())

    @cached_property
    def pattern(self) -> str:
        """A regular expression for each spelling of the key in a text."""
        spellings = re.escape(self.folded).replace("_", "[ _-]")
        return spellings if len(self.key) == 1 else f"(?i:{spellings})"

    def could_be_in(self, text: str) -> bool:
        """Return False if `text` cannot hold the metric, which is much quicker than parsing it."""
        lowered = text.lower()
        return all(word in lowered for word in self.words)
