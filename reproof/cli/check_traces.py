"""Read a workspace's traces for `reproof check`, with indexes that last only as long as that takes."""

from collections.abc import Sequence
from typing import NamedTuple

from workspaces.checks import CheckedWorkspace
from workspaces.evidence.model import Finding
from workspaces.files.scratch import scratch_folder
from workspaces.origins.model import Origins
from workspaces.origins.search import OriginSearch, earliest_first
from workspaces.traces import accounts
from workspaces.traces.events import TraceSummary
from workspaces.traces.index import TraceIndex, build_index, summarise_run
from workspaces.traces.sources import TraceSource


class ReadTraces(NamedTuple):
    summaries: list[tuple[TraceSource, TraceSummary]]
    origins: Origins
    findings: list[Finding]


def read_traces(workspace: CheckedWorkspace, sources: Sequence[TraceSource]) -> ReadTraces:
    """Read each trace, and follow it if there is work beside it. What goes wrong becomes a finding."""
    tree = workspace.tree
    search = OriginSearch(workspace, sources)
    summaries = []
    findings = []
    indexed = []
    with scratch_folder() as scratch:
        for position, source in enumerate(sources):
            index_path = scratch / str(position)
            try:
                summary = (
                    build_index(tree, source, index_path) if search.has_work else summarise_run(tree, source)
                )
            except Exception as error:
                findings.append(accounts.unreadable_trace_finding(source, type(error).__name__))
                continue
            findings += summary.findings
            summaries.append((source, summary))
            if search.has_work:
                indexed.append((source, index_path, summary.started))
        for source, index_path, _ in earliest_first(indexed, lambda trace: trace[2]):
            with TraceIndex(index_path) as index:
                search.follow(tree, source, index)
    return ReadTraces(summaries, search.origins(), [*findings, *search.findings()])
