"""The one model that every trace format is read into. What a format does not record is None, never 0."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from workspaces.evidence.model import Finding

# Raise this when readers, masking or the index's tables change: stored indexes must then be built again.
INDEX_VERSION = 3

EventKind = Literal["user", "assistant", "reasoning", "status", "tool"]
Activity = Literal["reading", "writing", "executing", "other"]
EventOutcome = Literal["succeeded", "failed", "refused", "interrupted", "running", "unknown"]
EventTextField = Literal["input", "output", "diff"]
PathRole = Literal["read", "wrote", "ran", "worked_in", "changed", "deleted"]
TouchedPath = tuple[PathRole, str]
# Why a record is not shown as an event. `ledger.REASON_LABELS` says it in words.
LeftOutReason = Literal[
    "unknown", "unreadable", "context", "repeat", "progress", "usage", "bookkeeping", "empty", "unexplained"
]


def at_event(path: str, line: int, part: int = 1) -> str:
    """Return the locator of an event. What `line` and `part` count depends on the trace's format."""
    return f"{path}#event={line}.{part}"


@dataclass(frozen=True, slots=True)
class TextPreview:
    """Both ends of a text. A short one is all in `head`."""

    head: str = ""
    tail: str = ""
    length: int = 0

    @property
    def omitted(self) -> int:
        """The number of characters between the two ends."""
        return self.length - len(self.head) - len(self.tail)

    def __bool__(self) -> bool:
        return self.length > 0


@dataclass(frozen=True, slots=True)
class TraceEvent:
    """One row for a reviewer: a message, reasoning, a status, or a tool call with its result."""

    sequence: int  # its position in the trace, from 1; `parent`, `launched_by` and `ended_by` hold these
    at: str  # its locator in the raw files
    kind: EventKind
    activity: Activity
    tool: str
    title: str
    input: TextPreview
    output: TextPreview  # also the text of a message, reasoning or status
    diff: TextPreview
    command: str  # the start of a shell command; `input` has all of it
    outcome: EventOutcome
    exit_code: int | None
    time: datetime | None
    seconds: float | None
    depth: int  # 0 for the main agent, 1 for its sub-agents, and so on
    parent: int | None  # the call that started this sub-agent
    background: bool
    launched_by: int | None  # on an event that reports on a job
    ended_by: int | None  # on the launch of a job
    read: tuple[str, ...]
    wrote: tuple[str, ...]
    ran: tuple[str, ...]
    folder: str = ""  # the one that a command's call asks to be run in
    stepped_in: bool = False  # a person spoke, answered or interrupted after the agent had begun
    # The first of the files that a recorder saw written, and deleted, while the command was at work.
    changed: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Tokens:
    """Four counts that do not overlap: `input` leaves out the cache."""

    input: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None

    @property
    def counts(self) -> tuple[int | None, ...]:
        """The four counts, in the order that the constructor takes them."""
        return self.input, self.cache_read, self.cache_write, self.output

    @property
    def total(self) -> int | None:
        """The sum of the known counts, or None if none is known."""
        known = [number for number in self.counts if number is not None]
        return sum(known) if known else None

    def __add__(self, other: "Tokens") -> "Tokens":
        """Add count by count. A count stays unknown only if it is unknown on both sides."""
        pairs = zip(self.counts, other.counts, strict=True)
        sums = [added if count is None else count + (added or 0) for count, added in pairs]
        return Tokens(*sums)

    def change_since(self, earlier: "Tokens") -> "Tokens":
        """Return by how much each known count differs from an earlier running total."""
        pairs = zip(self.counts, earlier.counts, strict=True)
        changes = [None if count is None else count - (before or 0) for count, before in pairs]
        return Tokens(*changes)

    def without_cache(self) -> "Tokens":
        """Take the cached tokens out of `input`, for formats that count them inside it."""
        if self.input is None:
            return self
        fresh = max(0, self.input - (self.cache_read or 0) - (self.cache_write or 0))
        return Tokens(fresh, self.cache_read, self.cache_write, self.output)


@dataclass(frozen=True, slots=True)
class JudgeView:
    """How much of an Action Recorder log the benchmark's judge is sent for one rubric stage."""

    stage: str
    ended_at: int | None  # the first entry that did not fit; None if all did
    partly_seen: bool  # whether the start of that entry was sent
    unseen: int  # entries of this stage of which nothing was sent
    shortened: tuple[int, ...]  # earlier entries, cut for their own length


@dataclass(frozen=True, slots=True)
class TraceSummary:
    """The figures and findings of one run. It is stored as JSON."""

    format: str
    format_label: str
    key: str
    path: str
    title: str
    models: tuple[str, ...]
    started: datetime | None
    seconds: float | None
    tokens: Tokens
    tokens_uncertain: bool
    cost_usd: float | None
    events: int
    tool_calls: int
    commands: int
    failed_commands: int | None  # None where the trace cannot tell; background jobs are counted apart
    background_jobs: int
    failed_background_jobs: int
    bad_lines: int
    unknown_records: int
    replaced_characters: int
    judge_views: tuple[JudgeView, ...]
    findings: tuple[Finding, ...]
    interventions: int  # the events at which a person stepped in
    records: int  # lines, steps or entries: each is either shown or counted in `left_out`
    left_out: dict[LeftOutReason, int]
