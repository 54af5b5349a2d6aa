"""The count of what agreed, differed or was ignored in one file, and when two numbers are the same."""

import math
import re
from dataclasses import dataclass, field

from workspaces.reruns.bounds import MAX_LINE_LENGTH
from workspaces.reruns.model import MAX_DIFFERENCES, MAX_IGNORED, Difference
from workspaces.text.strings import blank_control_characters, format_count, one_line

RELATIVE_TOLERANCE = 1e-9
# Rounding noise around zero, such as a residual of 2e-16 against 4e-16. A p-value of 1e-10 is no such noise.
ABSOLUTE_TOLERANCE = 1e-12

_WHOLE_NUMBER = re.compile(r"[-+]?\d{1,100}")
_NUMBER = re.compile(r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf(?:inity)?)", re.IGNORECASE)


class NotComparableError(Exception):
    """A file is not what its name says, or is too large to compare in that way."""


@dataclass
class Tally:
    """The outcome of a comparison so far."""

    compared: int = 0
    difference_count: int = 0
    ignored_count: int = 0
    largest_rounding: float = 0.0  # among the numbers that count as the same
    differences: list[Difference] = field(default_factory=list)
    ignored: list[Difference] = field(default_factory=list)
    summary: str = ""  # in place of the usual one

    def record(
        self, where: str, submitted: str | None, produced: str | None, *, ignore: bool = False
    ) -> None:
        """Note a value that differs. With `ignore` it is listed, and does not count."""
        if ignore:
            self.ignored_count += 1
            listed, room = self.ignored, MAX_IGNORED
        else:
            self.difference_count += 1
            listed, room = self.differences, MAX_DIFFERENCES
        if len(listed) < room:
            listed.append(Difference(_shown(where) or "", *_shown_apart(submitted, produced)))

    def are_same_numbers(self, submitted: float, produced: float) -> bool:
        """Say whether two numbers differ only by rounding. Whole ones must be equal, and NaN equals NaN."""
        if submitted == produced:
            return True
        if isinstance(submitted, int) and isinstance(produced, int):
            return False
        try:
            if math.isnan(submitted) and math.isnan(produced):
                return True
            is_close = math.isclose(
                submitted, produced, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE
            )
        except OverflowError:
            return False
        if is_close:
            self.largest_rounding = max(self.largest_rounding, abs(submitted - produced))
        return is_close

    def are_same_words(self, submitted: str, produced: str) -> bool:
        """Say whether two cells or words are the same, or spell the same number."""
        if submitted == produced:
            return True
        numbers = spelled_number(submitted), spelled_number(produced)
        return (
            numbers[0] is not None
            and numbers[1] is not None
            and self.are_same_numbers(numbers[0], numbers[1])
        )

    def describe(self, noun: str) -> str:
        """Return a sentence or two about the comparison of so many values or lines."""
        if self.summary:
            return self.summary
        if self.difference_count:
            verb = "differs" if self.difference_count == 1 else "differ"
            total = max(self.compared, self.difference_count)
            return f"{self.difference_count:,} of {format_count(total, noun)} {verb}."
        sentence = f"The {noun}s are the same"
        if self.largest_rounding:
            sentence += f" to within {self.largest_rounding:.1e}"
        if self.ignored_count:
            sentence += f", apart from {self.ignored_count:,} about timing or the platform"
        return f"{sentence}."


def spelled_number(text: str) -> float | None:
    """Return the number that the whole of `text` spells, or None."""
    if _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    if not _NUMBER.fullmatch(text) or text.lstrip("+-").isdecimal():
        return None
    number = float(text)
    has_overflowed = math.isinf(number) and "inf" not in text.lower()  # as a short hash such as 12e4567 does
    return None if has_overflowed else number


def _shown_apart(submitted: str | None, produced: str | None) -> tuple[str | None, str | None]:
    """Cut two long values so that the place where they part is still seen."""
    if submitted and produced and max(len(submitted), len(produced)) > MAX_LINE_LENGTH:
        pairs = enumerate(zip(submitted, produced, strict=False))
        parting = next((index for index, (one, other) in pairs if one != other), 0)
        if start := max(0, parting - MAX_LINE_LENGTH // 3):
            submitted, produced = f"…{submitted[start:]}", f"…{produced[start:]}"
    return _shown(submitted), _shown(produced)


def _shown(text: str | None) -> str | None:
    return None if text is None else blank_control_characters(one_line(text, MAX_LINE_LENGTH))
