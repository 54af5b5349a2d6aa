"""The account of a trace's records. Each is either shown in an event, or counted under a reason."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from workspaces.traces.events import LeftOutReason

# In the order in which a reviewer is offered them.
REASON_LABELS: dict[LeftOutReason, str] = {
    "unknown": "Of a kind that Reproof does not know",
    "unreadable": "Not a record, or damaged",
    "unexplained": "Of a known kind, in a shape that Reproof does not know",
    "context": "Context that the agent's program gave the model",
    "repeat": "Repeats what another record shows",
    "progress": "Progress of something that is shown whole",
    "usage": "Counted in the run's models, tokens or cost",
    "bookkeeping": "The bookkeeping of the agent's program",
    "empty": "Empty or encrypted",
}
# Later records of a reason are kept by their place alone.
MAX_QUOTED_PER_REASON = 1000

# Takes the reason, the record's locator, and the record itself or None.
KeepLeftOut = Callable[[LeftOutReason, str, Any], None]


class RecordLedger:
    """Follows a reader from record to record.

    A record is shown if it changed an event while it was open. Otherwise it is left out for the last reason
    that its reader gave, so a reader that forgets to give one still cannot lose it.
    """

    def __init__(self, keep: KeepLeftOut | None = None) -> None:
        self.records = 0
        self.at = ""  # the locator of the open record in the raw files
        self._keep = keep
        self._counts: Counter[LeftOutReason] = Counter()
        self._record: Any = None
        self._reason: LeftOutReason | None = None  # None once the record is shown

    def open_record(self, at: str, record: Any) -> None:
        """Close the record before, and start on the next."""
        self.close_record()
        self.records += 1
        self.at = at
        self._record = record
        self._reason = "unexplained"

    def mark_shown(self) -> None:
        self._reason = None

    def leave_out(self, reason: LeftOutReason) -> None:
        """Say why the open record is left out, unless some part of it is shown after all."""
        if self._reason:
            self._reason = reason

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Keep the events added meanwhile, which earlier records gave, off the open record's account."""
        reason = self._reason
        yield
        self._reason = reason

    def close_record(self) -> None:
        if self._reason:
            self._counts[self._reason] += 1
            if self._keep:
                is_quoted = self._counts[self._reason] <= MAX_QUOTED_PER_REASON
                self._keep(self._reason, self.at, self._record if is_quoted else None)
        self._reason = None
        self._record = None

    @property
    def left_out(self) -> dict[LeftOutReason, int]:
        """The number of closed records for each reason that has any."""
        return {reason: self._counts[reason] for reason in REASON_LABELS if self._counts[reason]}
