"""Read, store and analyse one workspace. No model is imported here, so that a worker starts quickly."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from reviews.cases import alignment
from workspaces.checks import CheckedWorkspace, similarity
from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree
from workspaces.garbage import collecting_afterwards
from workspaces.progress import Progress, no_progress
from workspaces.readers.discovery import FoundWorkspace
from workspaces.storage import analysis, indexing, store

_FileStorer = Callable[[FileTree, Progress], None]
_TraceIndexer = Callable[[FileTree, Progress], list[indexing.TraceColumns]]


@dataclass(frozen=True)
class PreparedWorkspace:
    """What was read from a workspace, whose files are in the store by now."""

    evidence: Evidence
    traces: list[indexing.TraceColumns]
    words: alignment.TargetWordIndex

    # Only another process works these out ahead. Otherwise that waits until the checks need them.
    analysis_sha256: str = ""
    shingles: set[int] | None = None


def read_and_store(
    workspace: FoundWorkspace, progress: Progress, store_files: _FileStorer, index_traces: _TraceIndexer
) -> PreparedWorkspace:
    """Read a workspace, and keep its files and its traces' indexes by these functions."""
    evidence = workspace.read()
    store_files(workspace.tree, progress)
    traces = index_traces(workspace.tree, progress)
    return PreparedWorkspace(evidence, traces, alignment.TargetWordIndex(workspace.tree, evidence))


@collecting_afterwards()
def prepare_in_worker(workspace: FoundWorkspace) -> PreparedWorkspace:
    """Prepare a workspace without the database, and also do the slow part of its checks."""
    prepared = read_and_store(workspace, no_progress, store.put_files_together, indexing.index_all_traces)
    checked = CheckedWorkspace(workspace.tree, prepared.evidence)
    analysis_sha256 = analysis.analyse_and_store(checked)
    shingles = similarity.workspace_shingles(checked)
    checked.forget_shared()
    return replace(prepared, analysis_sha256=analysis_sha256, shingles=shingles)
