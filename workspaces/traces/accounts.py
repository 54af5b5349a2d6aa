"""What the runs of one submission add up to, and whether it has a trace at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from workspaces.evidence.model import Evidence, Finding, ListedTrace
from workspaces.traces.events import Tokens, TraceSummary
from workspaces.traces.sources import TraceSource
from workspaces.traces.values import sum_known

TracePresence = Literal["none", "included", "unread", "missing", "elsewhere"]


@dataclass(frozen=True, slots=True)
class TraceAccount:
    """The totals of a submission's runs.

    A figure that no run records is None. One that only some runs record is named in `partial`.
    """

    presence: TracePresence
    runs: int
    unreadable: int
    models: tuple[str, ...]
    seconds: float | None
    tokens: int | None
    tokens_uncertain: bool
    cost_usd: float | None
    tool_calls: int | None
    failed_commands: int | None
    failed_background_jobs: int | None
    partial: tuple[str, ...]
    unread: tuple[str, ...]  # the files that look like traces and are not read
    interventions: int  # the times that a person stepped in


def trace_presence(evidence: Evidence, runs: int) -> TracePresence:
    """Say whether a workspace has a trace that is read or unread, keeps or lists one, or mentions none."""
    if runs:
        return "included"
    if evidence.unread_traces:
        return "unread"
    if evidence.traces_elsewhere:
        return "elsewhere"
    if evidence.listed_traces:
        return "missing"
    return "none"


def add_up_runs(evidence: Evidence, summaries: Sequence[TraceSummary | None]) -> TraceAccount:
    """Add up the summaries of a submission's runs, where None stands for a run that could not be read."""
    runs = len(summaries)
    readable = [summary for summary in summaries if summary]
    models = dict.fromkeys(model for summary in readable for model in summary.models)
    tokens = sum((summary.tokens for summary in readable), Tokens())
    return TraceAccount(
        presence=trace_presence(evidence, runs),
        runs=runs,
        unreadable=runs - len(readable),
        models=tuple(models),
        seconds=sum_known(summary.seconds for summary in readable),
        tokens=tokens.total,
        tokens_uncertain=any(summary.tokens_uncertain for summary in readable),
        cost_usd=sum_known(summary.cost_usd for summary in readable),
        tool_calls=sum_known(summary.tool_calls for summary in readable),
        failed_commands=sum_known(summary.failed_commands for summary in readable),
        failed_background_jobs=sum_known(summary.failed_background_jobs for summary in readable),
        partial=_partial_figures(readable, runs),
        unread=evidence.unread_traces,
        interventions=sum(summary.interventions for summary in readable),
    )


def _partial_figures(readable: list[TraceSummary], runs: int) -> tuple[str, ...]:
    """Return the names of the figures that some of the runs record, but not all."""
    figures: dict[str, list[float | None]] = {
        "seconds": [summary.seconds for summary in readable],
        "tokens": [summary.tokens.total for summary in readable],
        "cost_usd": [summary.cost_usd for summary in readable],
        "failed_commands": [summary.failed_commands for summary in readable],
    }
    partial = []
    for name, values in figures.items():
        recorded = len(values) - values.count(None)
        if 0 < recorded < runs:
            partial.append(name)
    return tuple(partial)


def find_missing_traces(evidence: Evidence, sources: Sequence[TraceSource]) -> list[ListedTrace]:
    """Return the traces that the workspace lists and that are not among `sources`, by id or by path."""
    present: set[str] = set()
    for source in sources:
        present.update(source.files, source.duplicates, source.run_ids)
    present.discard("")
    return [trace for trace in evidence.listed_traces if present.isdisjoint((trace.id, trace.path))]


def unreadable_trace_finding(source: TraceSource, cause: str) -> Finding:
    """Return the finding for a run that could not be indexed."""
    message = f"This trace could not be indexed ({cause}). Its files are kept."
    return Finding("trace-unreadable", "warning", message, source.path)
