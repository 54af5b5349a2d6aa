"""The parts of a report's `review.json` that say what was submitted.

Several mirror a class in `workspaces`. They are written out, so that a change there cannot change the format.
Every `result` is "pass", "fail" or "unknown".
"""

from msgspec import UNSET, Struct, UnsetType


class WorkspaceData(Struct, frozen=True, kw_only=True):
    """The files of the revision that the report is about."""

    digest: str  # of all their paths and hashes
    format: str
    format_label: str
    files: int
    size: int  # in bytes


class GitData(Struct, frozen=True, kw_only=True):
    """The commit that those files were first fetched from."""

    url: str
    ref: str  # the branch, tag or commit that was asked for; empty for the default branch
    commit: str
    folders: list[str]  # none for the whole repository
    # What was not fetched: how many there are, and the first paths. With one folder, they start there.
    submodule_count: int
    submodules: list[str]
    lfs_pointer_count: int
    lfs_pointers: list[str]


class RemarkData(Struct, frozen=True, kw_only=True):
    """What fell short of a condition, could not be told, or was guessed."""

    text: str
    at: str  # a locator, or empty


class ConditionData(Struct, frozen=True, kw_only=True):
    """One demand of the completion gate."""

    code: str
    group: str
    label: str
    result: str
    remarks: list[RemarkData]


class CompletionData(Struct, frozen=True, kw_only=True):
    """The completion gate: what the workspace recorded, and what Reproof found in its files."""

    recorded: bool | None  # whether it recorded a pass; None if it recorded nothing
    recorded_at: str  # a locator, not a moment
    recorded_errors: list[str]
    result: str
    conditions: list[ConditionData]
    absent: list[str]  # the files that the gate needs and the upload lacks


class MetricData(Struct, frozen=True, kw_only=True):
    """A named value in the workspace."""

    key: str
    value: str  # as its file spells it
    at: str  # a locator


class MetricReadingData(Struct, frozen=True, kw_only=True):
    """A metric that a clause was held to, and how it fared."""

    metric: MetricData
    result: str


class ClauseData(Struct, frozen=True, kw_only=True):
    """One of the demands that an own rule makes."""

    text: str
    result: str
    why: str  # what kept it, or one of its readings, from being evaluated
    readings: list[MetricReadingData]
    summary: str  # the worst reading against its limit, such as "0.048 ≤ 0.05"
    share_used: float | None  # of an upper limit


class OwnRuleData(Struct, frozen=True, kw_only=True):
    """The acceptance rule that the agent set for a target, evaluated against its metrics."""

    text: str
    result: str
    clauses: list[ClauseData]
    at: str  # a locator


class FigureData(Struct, frozen=True, kw_only=True):
    """A figure that presents a target."""

    at: str  # a locator
    title: str
    sha256: str | None  # of the file that holds it; None if the upload lacks that


class TargetData(Struct, frozen=True, kw_only=True):
    """A unit of work as the agent cut it."""

    id: str
    title: str
    path: str
    recorded: str | None  # the agent's own status, or the author's words
    recorded_is_quotation: bool  # it is the author's words
    evidence: str  # the kind of evidence that it offers
    seed: str | None
    runs: dict[str, int]  # how many of its runs have each standing; one that none has is left out
    own_rule: OwnRuleData | None
    figures: list[FigureData]
    # Each of these is written only where it applies.
    excerpts: list[str] | UnsetType = UNSET  # locators of the stretches that state it; none for a whole file
    added_by: str | UnsetType = UNSET  # the reviewer who made a target of this place
    quotation: str | UnsetType = UNSET  # what stood there, if a reviewer did


class ContentGroupData(Struct, frozen=True, kw_only=True):
    """Files or commands of one kind."""

    key: str  # "write_up", "commands", "result_files", "logs", "environment" or "not_the_authors"
    label: str
    count: int
    first: list[str]  # up to 50 of the paths or commands


class RepositoryData(Struct, frozen=True, kw_only=True):
    """How an ordinary repository was read, and what it holds."""

    write_up: str | None  # a path
    write_up_chosen_by: str | None  # None if Reproof chose it
    guesses: list[RemarkData]  # what Reproof chose where the files do not say
    contents: list[ContentGroupData]


class TraceData(Struct, frozen=True, kw_only=True):
    """The totals of the agent's traces. A figure that no run records is None."""

    presence: str  # "included", "unread", "elsewhere", "missing" (listed, but not there) or "none"
    runs: int
    unreadable: int  # how many of the runs could not be indexed
    models: list[str]
    seconds: float | None
    tokens: int | None
    tokens_uncertain: bool
    cost_usd: float | None
    tool_calls: int | None
    failed_commands: int | None
    failed_background_jobs: int | None
    partial: list[str]  # the names of the figures that only some of the runs record
    unread: list[str] | UnsetType = UNSET  # the files that look like traces and are not read
    interventions: int | UnsetType = UNSET  # the times that a person stepped in
    held_in: str | None  # where the workspace says that its traces are kept


class AttachmentData(Struct, frozen=True, kw_only=True):
    """A trace that was added to the submission later. The workspace's digest does not cover it."""

    name: str
    by: str
    at: str  # a moment
    files: dict[str, str]  # the SHA-256 of each, by path
    folder: str  # with which its paths and locators begin
    digest: str
