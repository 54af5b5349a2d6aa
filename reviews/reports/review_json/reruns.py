"""The parts of `review.json` that tell of reruns."""

from msgspec import Struct

from workspaces.reruns.model import OutputComparison, Plan, RerunLimits, Versions
from workspaces.reruns.probes.model import ProbeReport


class RerunAnchorData(Struct, frozen=True, kw_only=True):
    """An anchor, applied to what a rerun wrote."""

    id: str  # in `ReportData.anchors`
    label: str
    result: str  # "within", "outside", "unobserved" or "invalid"
    value: str | None
    summary: str
    why: str
    at: str


class RerunData(Struct, frozen=True, kw_only=True):
    """A finished run of the submission's code. It decides nothing."""

    id: int
    cases: list[int]  # the positions of the active cases for which it was queued
    queued_by: str
    ended_at: str  # a moment
    runner: str
    plan: Plan  # as it was confirmed
    command: str  # as it was run
    adaptations: list[str]
    result: str  # "ran", "failed", "timed_out" or "could_not_run"
    exit_code: int | None
    seconds: float
    outcome: str  # the result or, if it ran, "same", "different", "incomplete", "figures" or "uncompared"
    summary: str
    outputs: list[OutputComparison]  # with both hashes, those that differ first
    compared_by: str  # "site", or "runner" if the files were too large
    anchors: list[RerunAnchorData]
    probes: ProbeReport | None
    limits: RerunLimits
    versions: Versions
    workspace_digest: str
    folder: str  # by which citations point into its files
    report_sha256: str  # of `rerun.json` there
    log_sha256: str  # of `rerun.log`
