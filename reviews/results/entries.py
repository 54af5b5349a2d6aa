"""Which of a participant's submissions on one paper counts. It is never the best score that decides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class LeaderboardEntry:
    """A submission, with the facts that decide whether it counts. The first three fields are ids."""

    submission: int
    participant: int
    paper: int
    space_id: str
    created_at: datetime
    judged: bool = False  # by the model
    judged_at: datetime | None = None
    gives_way: bool = False  # since a tie gave the participant two

    @property
    def entered_at(self) -> datetime:
        """When it was judged or, if that is not known, submitted."""
        return self.judged_at or self.created_at

    @property
    def precedence(self) -> tuple[bool, bool, datetime, str, int]:
        """The sort key: what gives way last; judged before unjudged, the earlier, the smaller Space id."""
        return self.gives_way, not self.judged, self.entered_at, self.space_id, self.submission


def counted_entries(entries: Iterable[LeaderboardEntry]) -> list[LeaderboardEntry]:
    """Return the one entry that counts for each participant and paper."""
    counted: dict[tuple[int, int], LeaderboardEntry] = {}
    for entry in sorted(entries, key=lambda entry: entry.precedence):
        counted.setdefault((entry.participant, entry.paper), entry)
    return list(counted.values())


def explain_precedence(counted: LeaderboardEntry, passed_over: LeaderboardEntry) -> str:
    """Say why one entry counts in place of another, in words that follow "because it"."""
    if counted.gives_way != passed_over.gives_way:
        return "was kept when the submitter's uploads joined this participant"
    if counted.judged != passed_over.judged:
        return "was judged, and this one was not"
    if counted.entered_at != passed_over.entered_at:
        return "was judged earlier by the model" if counted.judged else "was submitted earlier"
    if counted.space_id != passed_over.space_id:
        return "has the same time and a smaller Space id"
    return "was submitted earlier"


def explain_uncounted(entries: Sequence[LeaderboardEntry]) -> dict[int, str]:
    """Return why each entry that does not count is passed over, by its submission's id."""
    counted = {(entry.participant, entry.paper): entry for entry in counted_entries(entries)}
    reasons = {}
    for entry in entries:
        counted_entry = counted[entry.participant, entry.paper]
        if entry != counted_entry:
            reasons[entry.submission] = explain_precedence(counted_entry, entry)
    return reasons
