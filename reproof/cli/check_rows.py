"""The shape of what `reproof check --json` prints. The keys are a public contract (docs/commands.md).

A key named `at` or `path` holds a locator that starts with the workspace's folder inside the upload.
"""

from typing import TypedDict


class PageRow(TypedDict):
    path: str
    listed: bool
    cells: int


class MetricRow(TypedDict):
    key: str
    value: str
    at: str


class ClauseRow(TypedDict):
    text: str
    result: str
    why: str
    values: list[MetricRow]


class OwnRuleRow(TypedDict):
    text: str
    result: str
    clauses: list[ClauseRow]


class TargetRow(TypedDict):
    id: str
    title: str
    path: str
    recorded: str | None
    own_rule: OwnRuleRow | None
    at: str
    excerpts: list[str]  # the stretches that state it; none if its whole page does


class RunRow(TypedDict):
    id: str
    exit_code: int | None
    standing: str


class ConditionRow(TypedDict):
    code: str
    text: str
    result: str
    why: list[str]


class CompletionRow(TypedDict):
    recorded: bool | None
    result: str
    conditions: list[ConditionRow]  # none where the format has no gate
    absent: list[str]


class OfficialClaimRow(TypedDict):
    text: str
    pages: list[str]
    targets: list[str]


class AnchorOutcomeRow(TypedDict):
    id: str
    value: float | None
    discrepancy: float | None
    headroom: float | None
    result: str
    why: str
    at: str | None


class NumberRow(TypedDict):
    text: str
    at: str
    result: str
    source: str | None
    key: str | None
    others: list[str]


class TraceRow(TypedDict):
    format: str
    path: str
    member: str | None
    models: tuple[str, ...]
    started: str | None
    seconds: float | None
    events: int
    tool_calls: int
    commands: int
    failed_commands: int | None
    background_jobs: int
    failed_background_jobs: int
    cost_usd: float | None
    tokens: dict[str, int | None]
    tokens_uncertain: bool
    bad_lines: int
    interventions: int
    records: int
    left_out: dict[str, int]


class FindingRow(TypedDict):
    code: str
    severity: str
    message: str
    at: str


class RemarkRow(TypedDict):
    text: str
    at: str | None


class ContentGroupRow(TypedDict):
    key: str
    label: str
    items: list[RemarkRow]


class OriginRow(TypedDict):
    """An event of a trace that made a file, or mentions it."""

    path: str
    at: str
    how: str


class WorkspaceRow(TypedDict):
    """All that was found in one workspace."""

    format: str
    name: str
    title: str
    digest: str
    files: int
    paper_ids: tuple[str, ...]
    domain: str | None
    space_id: str | None
    pages: list[PageRow]
    targets: list[TargetRow]
    runs: list[RunRow]
    completion: CompletionRow
    hashes: dict[str, int | None]  # how many are in each state; None where the format has no gate
    claims: list[OfficialClaimRow]
    anchors: list[AnchorOutcomeRow]
    numbers: list[NumberRow]
    trace_presence: str
    unread_traces: list[str]
    traces: list[TraceRow]
    origins: list[OriginRow]  # best first for each path
    findings: list[FindingRow]
    write_up: str | None
    guesses: list[RemarkRow]
    contents: list[ContentGroupRow]  # none unless it is an ordinary repository
