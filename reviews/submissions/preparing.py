"""The part of an import that needs only a workspace's files. It holds no lock, and can be done ahead."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from reviews.cases import alignment
from reviews.submissions.quotas import JobStorage
from workspaces import ingest, parallel
from workspaces.checks import CheckedWorkspace, similarity
from workspaces.evidence.metrics import MetricIndex
from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree
from workspaces.models import Snapshot, Workspace
from workspaces.progress import Progress, no_progress
from workspaces.readers.discovery import FoundWorkspace
from workspaces.storage import analysis, indexing

MIN_WORKSPACES_FOR_PROCESSES = 12  # they take a second to start
_MAX_PREPARED_AHEAD = 12


@dataclass(frozen=True)
class PreparedWorkspace:
    """What was read from a workspace, whose files are in the store by now."""

    evidence: Evidence
    traces: list[indexing.TraceColumns]
    words: alignment.TargetWordIndex

    # Only another process works these out ahead. Otherwise that waits until the checks need them.
    analysis_sha256: str = ""
    shingles: set[int] | None = None

    def fill_caches_of(self, workspace: Workspace, metrics: MetricIndex) -> None:
        """Hand what is worked out already to the stored workspace, so that it is not done again."""
        workspace.metrics = metrics
        if self.shingles is not None:
            workspace.shingles = self.shingles


Preparer = Callable[[FoundWorkspace, Progress], PreparedWorkspace]
_FileStorer = Callable[[FileTree, Progress], None]
_TraceIndexer = Callable[[FileTree, Progress], list[indexing.TraceColumns]]


@contextmanager
def preparing_ahead(
    workspaces: Sequence[FoundWorkspace], storage: JobStorage, processes: int
) -> Iterator[Preparer]:
    """Yield a function that returns each of these workspaces prepared. Call it for them in their order.

    If there are enough, other processes prepare those that are new to the site before they are asked for.
    They have no database, and so cannot keep to a quota.
    """
    if processes < 2 or storage.has_quota or len(workspaces) < MIN_WORKSPACES_FOR_PROCESSES:
        yield partial(_prepare_here, storage)
        return
    pool = parallel.make_process_pool(processes)
    upcoming = iter(workspaces)
    futures_by_folder: dict[str, Future[PreparedWorkspace]] = {}

    def start_next(number: int) -> None:
        for workspace in islice(upcoming, number):
            if not Snapshot.objects.filter(digest=workspace.tree.digest).exists():
                with suppress(BrokenExecutor):
                    portable = replace(workspace, tree=workspace.tree.portable())
                    futures_by_folder[workspace.folder] = pool.submit(_prepare_in_worker, portable)

    def prepare(workspace: FoundWorkspace, progress: Progress) -> PreparedWorkspace:
        start_next(1)
        future = futures_by_folder.pop(workspace.folder, None)
        if future and not future.exception():
            return future.result()
        # What failed in another process is done again here, where a failure is explained.
        return _prepare_here(storage, workspace, progress)

    try:
        start_next(_MAX_PREPARED_AHEAD)
        yield prepare
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_here(storage: JobStorage, workspace: FoundWorkspace, progress: Progress) -> PreparedWorkspace:
    return _read_and_store(workspace, progress, storage.store_files, storage.index_traces)


def _prepare_in_worker(workspace: FoundWorkspace) -> PreparedWorkspace:
    """Prepare a workspace without the database, and also do the slow part of its checks."""
    prepared = _read_and_store(workspace, no_progress, ingest.store_files, indexing.index_all_traces)
    checked = CheckedWorkspace(workspace.tree, prepared.evidence)
    return replace(
        prepared,
        analysis_sha256=analysis.analyse_and_store(checked),
        shingles=similarity.workspace_shingles(checked),
    )


def _read_and_store(
    workspace: FoundWorkspace, progress: Progress, store_files: _FileStorer, index_traces: _TraceIndexer
) -> PreparedWorkspace:
    evidence = workspace.read()
    store_files(workspace.tree, progress)
    traces = index_traces(workspace.tree, progress)
    return PreparedWorkspace(evidence, traces, alignment.TargetWordIndex(workspace.tree, evidence))
