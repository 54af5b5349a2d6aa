"""What number tracing gives back."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

TracingResult = Literal["traced", "too_short", "no_source"]
TRACING_LABELS: dict[TracingResult, str] = {
    "traced": "source found",
    "too_short": "too short to tell",
    "no_source": "no source found",
}


class NumberSource(Struct, frozen=True, gc=False):
    """A value in a data file or output from which a number may have come."""

    at: str
    key: str  # the JSON key, the column, or the words before it in a log
    value: str

    @property
    def size(self) -> float:
        """The value without its sign."""
        return abs(float(self.value.replace(",", "").rstrip("%")))


class TracedNumber(Struct, frozen=True, gc=False):
    """A number of the write-up, with what the search for its source found."""

    text: str
    at: str
    column: int  # where it starts in its line, from 0
    result: TracingResult
    source: NumberSource | None = None  # for a number too short to tell, no more than a candidate
    others: tuple[NumberSource, ...] = ()  # the best matches of the next best documents
    by_row: bool = False  # traced because it shares a row with other numbers of its sentence or row
    near: NumberSource | None = None  # for a near miss, the value that stands where the number's should
    quoted: bool = False  # the text gives it as the paper's
    derivation: str = ""  # how it follows from other values, such as "43 of 50" or "1 − 0.14"

    @property
    def label(self) -> str:
        """The result in words."""
        if self.quoted:
            return "quoted from the paper"
        if self.near:
            return f"near miss of {self.near.value}"
        if self.derivation:
            return f"worked out as {self.derivation}"
        return TRACING_LABELS[self.result]


@dataclass(frozen=True, slots=True)
class NumberTracing:
    """What number tracing found in one workspace."""

    numbers: tuple[TracedNumber, ...]
    pool_size: int  # how many values were searched; with none, one notice says more than every number's label
    notes: tuple[str, ...] = ()  # what was left out
