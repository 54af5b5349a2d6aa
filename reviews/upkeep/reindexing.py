"""Make again, from the stored files, all that readers and checks derive. People's work is only read."""

import logging
from dataclasses import dataclass, field

from django.db import transaction

from reviews.cases import changes, checking
from reviews.cases.refreshing import refresh_derived
from reviews.models import Challenge, Submission
from workspaces import ingest, outages
from workspaces.models import Snapshot, Workspace
from workspaces.progress import Progress, no_progress
from workspaces.storage import store

logger = logging.getLogger(__name__)


@dataclass
class ReindexTotals:
    """How many submissions were rebuilt, and why each of the others could not be."""

    rebuilt: int = 0
    problems: list[str] = field(default_factory=list)


def rebuild_submissions(
    challenge: Challenge | None = None, progress: Progress = no_progress
) -> ReindexTotals:
    """Rebuild every submission that is not purged, in one challenge or in all.

    It takes one at a time, so the site can run meanwhile, and one that fails stops no other.
    """
    submissions = challenge.submissions if challenge else Submission.objects
    submission_ids = list(submissions.order_by("pk").values_list("pk", flat=True))
    totals = ReindexTotals()
    for done, pk in enumerate(submission_ids):
        progress("Rebuilding", done, len(submission_ids))
        submission = Submission.objects.get(pk=pk)
        if submission.purged_at:
            continue
        try:
            rebuild_submission(submission)
            totals.rebuilt += 1
        except Exception as error:
            if outages.describe_outage(error):
                raise
            logger.debug("Submission %s could not be rebuilt.", pk, exc_info=error)
            totals.problems.append(f"Submission {pk} could not be rebuilt: {error}")
    return totals


def rebuild_submission(submission: Submission) -> None:
    """Read, index and check one submission's files again, or raise if any is missing or damaged."""
    own_snapshots = submission.revisions.values("workspace__snapshot")
    workspaces = Workspace.objects.filter(snapshot__in=own_snapshots).order_by("pk")  # with any write-up
    attached_snapshots = Snapshot.objects.filter(attachments__submission=submission)
    snapshots = dict.fromkeys([*(workspace.snapshot for workspace in workspaces), *attached_snapshots])
    for snapshot in snapshots:
        _require_intact_files(snapshot)
    for snapshot in snapshots:
        _index_traces_again(snapshot)
    for workspace in workspaces:
        _read_and_analyse_again(workspace)
    _rebuild_cases_and_findings(submission)


def _require_intact_files(snapshot: Snapshot) -> None:
    """Raise if a file is missing or damaged, which a reader would take for the submitter's mistake."""
    for path, blob in snapshot.tree.files.items():
        if fault := store.find_blob_fault(blob.sha256):
            raise ValueError(f"{path} is {fault}. Run `reproof fsck`.")


def _index_traces_again(snapshot: Snapshot) -> None:
    for sha256 in snapshot.traces.values_list("index_sha256", flat=True):
        _delete_if_damaged(sha256)
    ingest.index_traces_again(snapshot)


def _read_and_analyse_again(workspace: Workspace) -> None:
    _delete_if_damaged(workspace.analysis_sha256)
    # As if an earlier release had made them.
    workspace.evidence_version = 0
    workspace.analysis_version = 0
    workspace.ensure_current()
    workspace.analyse()


def _rebuild_cases_and_findings(submission: Submission) -> None:
    """Refresh every revision's cases, and check the latest one and others with origins or no findings."""
    with transaction.atomic():
        submission.lock()
        earlier_revisions = list(submission.revisions.filter(is_latest=False).order_by("number"))
        for revision in earlier_revisions:
            refresh_derived(changes.EarlierRevisionReread(revision))
        refresh_derived(changes.ClaimsOrFilesChanged(submission.latest))
    for revision in (*earlier_revisions, submission.latest):
        _delete_if_damaged(revision.origins_sha256)
    for revision in earlier_revisions:
        if revision.origins_sha256 or not revision.findings.exists():
            checking.check_revision(revision)
    checking.check_revision(submission.latest)


def _delete_if_damaged(sha256: str) -> None:
    """Make way for a derived file, since the store does not write one that it believes it has."""
    if sha256 and store.find_blob_fault(sha256):
        store.delete_blob(sha256)
