"""Work out what purging a submission reaches: its jobs, its snapshots, and which files others have too."""

from collections import defaultdict
from collections.abc import Set
from typing import NamedTuple

import msgspec
from django.db.models import Q

from reviews.models import Attachment, Job, Rerun, Revision, Submission
from reviews.submissions import imports
from reviews.upkeep import stored_files
from workspaces.models import Snapshot

PURGE_JOB_NAME = "purge"
MAX_FILES_NAMED = 200
MAX_SUBMISSIONS_NAMED = 5


class SharedFile(msgspec.Struct):
    """A file that stays, because something else has the same bytes."""

    path: str
    submissions: list[int]  # the first few of this challenge
    others: int  # further submissions, here or in other challenges; none if it is a paper's PDF, say


class PurgeSurvey(msgspec.Struct):
    """What a purge destroys, and what it has to leave. It is stored with the purge's job."""

    files: int  # that go
    shared: int  # files that stay
    shared_files: list[SharedFile]  # the first of those
    reports: int


class _Sharer(NamedTuple):
    """Another submission that has some of the same files."""

    submission_id: int
    challenge_id: int


def survey_purge(submission: Submission) -> PurgeSurvey:
    """Count what a purge would destroy, and name the files that it would have to leave."""
    jobs = jobs_about(submission)
    snapshots = snapshots_of(submission, jobs)
    paths_by_hash: dict[str, str] = {}
    for snapshot in snapshots:
        paths_by_hash |= {blob.sha256: path for path, blob in snapshot.tree.files.items()}
    doomed_snapshots = unshared_snapshots(submission, snapshots, jobs)
    sharers_by_hash = _find_shared_files(submission, paths_by_hash.keys(), doomed_snapshots)

    # A file that few have is more telling than a template that all have.
    rarest_first = sorted(
        sharers_by_hash, key=lambda sha256: (len(sharers_by_hash[sha256]), paths_by_hash[sha256])
    )
    shared_files = [
        _describe_shared_file(paths_by_hash[sha256], sharers_by_hash[sha256], submission.challenge_id)
        for sha256 in rarest_first[:MAX_FILES_NAMED]
    ]
    return PurgeSurvey(
        files=len(paths_by_hash) - len(sharers_by_hash),
        shared=len(sharers_by_hash),
        shared_files=shared_files,
        reports=submission.reports.count(),
    )


def _find_shared_files(
    submission: Submission, hashes: Set[str], doomed_snapshots: list[Snapshot]
) -> dict[str, set[_Sharer]]:
    """Return those of a submission's files that something else needs, each with the submissions that have it.

    There are none for a file that only a paper, a rubric or an upload's loose files have too.
    """
    sharers_by_snapshot = _other_submissions_by_snapshot(submission)
    sharers_by_hash: dict[str, set[_Sharer]] = {
        sha256: set() for sha256 in stored_files.files_named_by_columns() if sha256 in hashes
    }
    staying_snapshots = Snapshot.objects.exclude(pk__in=[snapshot.pk for snapshot in doomed_snapshots])
    for snapshot in staying_snapshots.iterator(chunk_size=stored_files.SNAPSHOTS_PER_QUERY):
        its_hashes = {blob.sha256 for blob in snapshot.tree.files.values()}
        for sha256 in hashes & its_hashes:
            sharers_by_hash.setdefault(sha256, set()).update(sharers_by_snapshot[snapshot.pk])
    return sharers_by_hash


def _other_submissions_by_snapshot(submission: Submission) -> defaultdict[int, set[_Sharer]]:
    """Map each snapshot's id to the other submissions that have it as a revision, attachment or rerun."""
    revisions = Revision.objects.exclude(submission=submission)
    attachments = Attachment.including_removed.exclude(submission=submission)
    reruns = Rerun.objects.exclude(revision__submission=submission)
    uses = [
        *reruns.values_list("snapshot", "revision__submission", "revision__submission__challenge"),
        *revisions.values_list("workspace__snapshot", "submission", "submission__challenge"),
        *attachments.values_list("snapshot", "submission", "submission__challenge"),
    ]
    sharers_by_snapshot = defaultdict(set)
    for snapshot_id, submission_id, challenge_id in uses:
        sharers_by_snapshot[snapshot_id].add(_Sharer(submission_id, challenge_id))
    return sharers_by_snapshot


def _describe_shared_file(path: str, sharers: set[_Sharer], challenge_id: int) -> SharedFile:
    """Name the first sharers of this challenge, and only count the rest."""
    in_this_challenge = sorted(
        sharer.submission_id for sharer in sharers if sharer.challenge_id == challenge_id
    )
    named = in_this_challenge[:MAX_SUBMISSIONS_NAMED]
    return SharedFile(path, submissions=named, others=len(sharers) - len(named))


def jobs_about(submission: Submission) -> list[Job]:
    """Return the jobs that imported a submission, or tried to, and those that worked on it, but no purge."""
    jobs = submission.challenge.jobs.exclude(kind=PURGE_JOB_NAME)
    ids_of_imports_naming_it = [
        job.pk
        for job in jobs.only("kind", "payload", "result").iterator()
        if submission.pk in _submissions_imported_by(job)
    ]
    return list(
        jobs.filter(
            Q(payload__submission=submission.pk)
            | Q(payload__revises=submission.pk)
            | Q(pk__in=ids_of_imports_naming_it)
            | Q(pk__in=submission.revisions.values("job"))
        )
    )


def _submissions_imported_by(job: Job) -> set[int]:
    """Return the ids of the submissions that an import's result names. Other kinds name none."""
    if job.kind != imports.IMPORT_JOB.name:
        return set()
    return {workspace.submission for workspace in imports.workspace_results(job) if workspace.submission}


def serves_other_submissions(job: Job, submission: Submission) -> bool:
    """Say whether a job also imported some other submission, which is not purged."""
    imported = Submission.objects.filter(Q(pk__in=_submissions_imported_by(job)) | Q(revisions__job=job))
    return imported.filter(purged_at=None).exclude(pk=submission.pk).exists()


def snapshots_of(submission: Submission, its_jobs: list[Job]) -> list[Snapshot]:
    """Return the snapshots of a submission's revisions, attachments, reruns and uploads' loose files."""
    return list(
        Snapshot.objects.filter(
            Q(pk__in=submission.revisions.values("workspace__snapshot"))
            | Q(pk__in=Attachment.including_removed.filter(submission=submission).values("snapshot"))
            | Q(pk__in=Rerun.objects.filter(revision__submission=submission).values("snapshot"))
            | Q(pk__in=[job.leftovers_id for job in its_jobs if job.leftovers_id])
        )
    )


def unshared_snapshots(
    submission: Submission, its_snapshots: list[Snapshot], its_jobs: list[Job]
) -> list[Snapshot]:
    """Return those of a submission's snapshots that nothing else uses, and that a purge therefore deletes.

    The empty snapshot is never among them: it stands in for every purged workspace.
    """
    own_job_ids = [job.pk for job in its_jobs if not serves_other_submissions(job, submission)]
    is_used_by_others = (
        Q(pk__in=Revision.objects.exclude(submission=submission).values("workspace__snapshot"))
        | Q(pk__in=Attachment.including_removed.exclude(submission=submission).values("snapshot"))
        | Q(pk__in=Job.objects.exclude(pk__in=own_job_ids).exclude(leftovers=None).values("leftovers"))
    )
    snapshots = Snapshot.objects.filter(pk__in=[snapshot.pk for snapshot in its_snapshots], file_count__gt=0)
    return list(snapshots.exclude(is_used_by_others))
