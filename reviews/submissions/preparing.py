"""The part of an import that needs only a workspace's files. It holds no lock, and can be done ahead."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from reviews.submissions.prepared import PreparedWorkspace, prepare_in_worker, read_and_store
from reviews.submissions.quotas import JobStorage
from workspaces import parallel
from workspaces.models import Snapshot
from workspaces.progress import Progress
from workspaces.readers.discovery import FoundWorkspace

MIN_WORKSPACES_FOR_PROCESSES = 12  # they take a second to start
_MAX_PREPARED_AHEAD = 12


Preparer = Callable[[FoundWorkspace, Progress], PreparedWorkspace]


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
                    futures_by_folder[workspace.folder] = pool.submit(prepare_in_worker, portable)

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
    return read_and_store(workspace, progress, storage.store_files, storage.index_traces)
