"""An upload with traces and no workspace: a repository that an agent left, or a trace alone."""

import posixpath
from dataclasses import replace

from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree, ancestors, is_within
from workspaces.readers import repository
from workspaces.readers.base import WorkspaceReader, WorkspaceRoot
from workspaces.text.strings import format_count, one_line
from workspaces.traces.discovery import find_traces, find_unread_traces
from workspaces.traces.journal import EXPORT_NAME, JOURNAL_NAME
from workspaces.traces.unread import MAX_NAMED, unread_trace_findings

FORMAT = "traces"
# Where AgentActionBench keeps a paper's Action Recorder log, and `reproof record` its journal too.
BENCHMARK_LOGS = (f"/log/{EXPORT_NAME}", f"/log/{JOURNAL_NAME}")


def _benchmark_folders(tree: FileTree) -> list[str]:
    """Return the outermost folders that have a trace where AgentActionBench keeps its log."""
    logs = tree.only([path for path in tree if f"/{path}".endswith(BENCHMARK_LOGS)])
    folders = {posixpath.dirname(posixpath.dirname(trace.path)) for trace in find_traces(logs)}
    return sorted(folder for folder in folders if folders.isdisjoint(ancestors(folder)[1:]))


def benchmark_roots(tree: FileTree, other_roots: list[WorkspaceRoot]) -> list[WorkspaceRoot]:
    """Return a root for each of the benchmark's papers that holds no workspace of another format.

    Beside `other_roots`, the logs count only if all of those lie among the benchmark's papers too.
    """
    folders = _benchmark_folders(tree)
    taken_folders: set[str] = set()
    for root in other_roots:
        if not any(is_within(root.home, folder) for folder in folders):
            return []
        taken_folders.update(ancestors(root.home))
    return [WorkspaceRoot(FORMAT, folder, folder) for folder in folders if folder not in taken_folders]


def as_recorded_work(tree: FileTree, root: WorkspaceRoot) -> WorkspaceRoot:
    """Return a repository's root for a paper's folder in which `reproof record` saw a work being made.

    With the benchmark's own recorder, or with no write-up and no results, it stays a traced run.
    """
    folder = tree.subtree(root.home)
    log_files = _files_of_reproofs_recorder(folder)
    work = folder.only([path for path in folder if path not in log_files])
    return repository.root_at(root.home) if log_files and work and repository.holds_a_work(work) else root


def set_recorders_log_apart(tree: FileTree, evidence: Evidence) -> Evidence:
    """Return any format's evidence with the files of `reproof record` among its bookkeeping.

    They repeat the write-up and state the hashes of earlier versions, so no check may take them for results.
    """
    log_files = _files_of_reproofs_recorder(tree)
    if not log_files:
        return evidence
    return replace(
        evidence,
        records=(*evidence.records, *log_files),
        result_files=tuple(path for path in evidence.result_files if path not in log_files),
        logs=tuple(path for path in evidence.logs if path not in log_files),
    )


def _files_of_reproofs_recorder(tree: FileTree) -> list[str]:
    traces = find_traces(tree)
    if not traces:
        return []
    from workspaces.traces.readers import action_recorder  # noqa: PLC0415 - it loads every reader

    own_records = [trace.main_record for trace in traces]
    return [
        path
        for record in own_records
        if action_recorder.is_from_reproof(tree, record)
        for path in record.files
    ]


def find_paper_folders(tree: FileTree) -> list[str]:
    """Return the benchmark's folders whose names are those of papers.

    One folder alone at the top is only a wrapper, whose name need not be a paper's.
    """
    folders = _benchmark_folders(tree)
    is_only_a_wrapper = len(folders) == 1 and "/" not in folders[0]
    return [] if is_only_a_wrapper else folders


def find_roots(tree: FileTree) -> list[WorkspaceRoot]:
    """Return one root, the innermost folder that holds every trace, or none if there is no trace."""
    paths = [path for trace in find_traces(tree) for path in trace.files] or find_unread_traces(tree)
    folders = [posixpath.dirname(path) for path in paths]
    if not folders:
        return []
    home = posixpath.commonpath(folders)
    return [WorkspaceRoot(FORMAT, home, home)]


def read_traced_run(tree: FileTree, root: str) -> Evidence:
    """Return evidence that has only a title and a write-up. The traces themselves are indexed apart."""
    paths = list(dict.fromkeys(trace.path for trace in find_traces(tree))) or find_unread_traces(tree)
    title = (
        f"Trace {posixpath.basename(paths[0])}"
        if len(paths) == 1
        else format_count(len(paths), "agent trace")
    )
    return Evidence(
        format=FORMAT,
        format_label="Traced run",
        title=one_line(title),
        write_up=tree.find("README.md", *ancestors(root)) or "",
    )


def name_unread_traces(tree: FileTree, evidence: Evidence) -> Evidence:
    """Return any format's evidence with the files that look like traces and are not read."""
    paths = find_unread_traces(tree)
    if not paths:
        return evidence
    findings = evidence.findings + unread_trace_findings(paths)
    return replace(evidence, unread_traces=tuple(paths[:MAX_NAMED]), findings=findings)


READER = WorkspaceReader(
    format=FORMAT,
    looks_for="an agent's trace",
    find_roots=find_roots,
    read=read_traced_run,
    find_paper_folders=find_paper_folders,
)
