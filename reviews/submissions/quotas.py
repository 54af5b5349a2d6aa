"""A submitter's storage quota in a challenge. Organizers have none.

Each job records what it adds to the store, before it does so. So a file that is there already costs nothing,
and one counts even if its job is killed and no revision ever names it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.db.models import F, Q, Sum

from reviews.errors import ActionError
from reviews.jobs import kept_uploads
from reviews.models import Challenge, Job, Membership
from reviews.models.jobs import JobQuerySet
from workspaces import ingest
from workspaces.files.limits import RefusedError
from workspaces.files.trees import FileTree
from workspaces.models import Snapshot, Trace
from workspaces.progress import Progress, no_progress
from workspaces.storage import indexing, store
from workspaces.text.strings import byte_size

MIN_FILE_BYTES = 4096  # the block that even the smallest file takes on a disk
_LISTING_BYTES_PER_FILE = 90  # its hash and size in a snapshot's listing, beside its path
_MAX_BATCH_BYTES = 1_000_000
_MEGABYTE = 1_000_000


class OverQuotaError(RefusedError):
    """A job's files do not fit into what is left of its author's quota."""


@dataclass(frozen=True)
class QuotaUse:
    """How much a submitter has stored, and may store, in bytes."""

    used: int
    quota: int

    def describe_excess(self, more: int) -> str:
        """Return why there is no room for so many more bytes, or "" if there is."""
        if not more or self.used + more <= self.quota:
            return ""
        return f"This needs {byte_size(more)}, and {self.describe_rest()}"

    def describe_rest(self) -> str:
        """Say how much room is left, and what to do about it."""
        left = max(0, self.quota - self.used)
        return (
            f"{byte_size(left)} of your storage quota of {byte_size(self.quota)} is left. "
            "Leave out large files, or ask an organizer to raise the quota."
        )


def quota_use_of(member: Membership) -> QuotaUse | None:
    """Return what a member has stored, with their uploads that wait. None if they have no quota."""
    if member.organizes:
        return None
    jobs = member.challenge.jobs.filter(author=member.user_id)
    kept = jobs.filter(kept_uploads.may_run_again()).aggregate(total=Sum("upload_bytes", default=0))
    return QuotaUse(_stored_bytes(member.challenge, jobs) + kept["total"], _quota_bytes(member.challenge))


def require_room_for_upload(member: Membership, size: int) -> None:
    """Refuse an upload that does not fit even while it is packed."""
    use = quota_use_of(member)
    if use and (excess := use.describe_excess(size)):
        raise ActionError(excess, "archive")


@dataclass(frozen=True)
class JobStorage:
    """Puts a job's files and trace indexes into the store, within its author's quota if they have one."""

    job: Job
    has_quota: bool

    @classmethod
    def by_role_of_author(cls, job: Job) -> "JobStorage":
        """Return a storage that has a quota unless the job's author is an organizer."""
        member = job.challenge.memberships.filter(user=job.author_id).first()
        return cls(job, has_quota=not (member and member.organizes))

    def store_files(self, tree: FileTree, progress: Progress) -> None:
        """Store all these files or, if they do not fit, none."""
        if not self.has_quota:
            store.put_files(tree, progress)
            return
        new_sizes = _sizes_of_new_files(tree, progress)
        listing_bytes = _size_of_new_listing(tree)
        self._require_room(sum(new_sizes.values()) + listing_bytes)
        done = 0
        for paths in _batches(new_sizes):
            progress("Storing files", done, len(new_sizes))
            self._count(sum(new_sizes[path] for path in paths))
            store.put_files(tree.only(paths), no_progress)
            done += len(paths)
        self._count(listing_bytes)

    def index_traces(self, tree: FileTree, progress: Progress) -> list[indexing.TraceColumns]:
        """Index the traces among these files. An index counts once it is built, as only then is it sized."""
        traces = ingest.index_traces(tree, progress)
        if self.has_quota and traces:
            self._count(_size_of_new_indexes(traces))
        return traces

    def make_download_check(self) -> Callable[[int], None]:
        """Return a function that refuses a download of so many bytes, if an upload of them would not fit."""
        use = self._stored_use() if self.has_quota else None

        def check_download(size: int) -> None:
            if use and use.describe_excess(size):
                raise OverQuotaError(f"The download was stopped, as it does not fit. {use.describe_rest()}")

        return check_download

    def _require_room(self, more: int) -> None:
        if excess := self._stored_use().describe_excess(more):
            raise OverQuotaError(excess)

    def _stored_use(self) -> QuotaUse:
        """Return what the author has stored. Later uploads that still wait do not keep an earlier one out."""
        challenge = Challenge.objects.get(pk=self.job.challenge_id)
        stored = _stored_bytes(challenge, challenge.jobs.filter(author=self.job.author_id))
        return QuotaUse(stored, _quota_bytes(challenge))

    def _count(self, size: int) -> None:
        if size:
            Job.objects.filter(pk=self.job.pk).update(stored_bytes=F("stored_bytes") + size)


def _quota_bytes(challenge: Challenge) -> int:
    return challenge.quota_megabytes * _MEGABYTE


def _stored_bytes(challenge: Challenge, jobs: JobQuerySet) -> int:
    """Add up what these jobs have stored, but for those whose submission was purged."""
    purged_ids = list(challenge.submissions.exclude(purged_at=None).values_list("pk", flat=True))
    purged = jobs.filter(Q(revisions__submission__in=purged_ids) | Q(payload__submission__in=purged_ids))
    counted = jobs.exclude(pk__in=purged.values("pk")) if purged_ids else jobs
    return int(counted.aggregate(total=Sum("stored_bytes", default=0))["total"])


def _sizes_of_new_files(tree: FileTree, progress: Progress) -> dict[str, int]:
    """Return the room that each file takes which the store lacks, by one of its paths."""
    paths_by_blob = {blob: path for path, blob in tree.files.items()}
    sizes = {}
    for done, (blob, path) in enumerate(paths_by_blob.items()):
        progress("Measuring files", done, len(paths_by_blob))
        if not store.blob_exists(blob.sha256):
            sizes[path] = max(blob.size, MIN_FILE_BYTES)
    return sizes


def _size_of_new_listing(tree: FileTree) -> int:
    if Snapshot.objects.filter(digest=tree.digest).exists():
        return 0
    return sum(len(path.encode()) + _LISTING_BYTES_PER_FILE for path in tree.files)


def _size_of_new_indexes(traces: list[indexing.TraceColumns]) -> int:
    """Add up the sizes of these traces' indexes, but for those that a recorded trace has too."""
    hashes = {trace["index_sha256"] for trace in traces if not trace["error"]}
    new_hashes = hashes - set(Trace.objects.values_list("index_sha256", flat=True))
    return sum(path.stat().st_size for sha256 in new_hashes if (path := store.local_path(sha256)))


def _batches(sizes: dict[str, int]) -> Iterator[list[str]]:
    """Yield the paths a few at a time, so that a killed job has counted little more than it stored."""
    batch: list[str] = []
    batch_bytes = 0
    for path, size in sizes.items():
        batch.append(path)
        batch_bytes += size
        if batch_bytes >= _MAX_BATCH_BYTES:
            yield batch
            batch = []
            batch_bytes = 0
    if batch:
        yield batch
