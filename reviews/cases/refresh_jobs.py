"""Refresh many submissions in a job: after a change to their papers, or after an upgrade of Reproof."""

from collections.abc import Sequence
from datetime import timedelta

import msgspec
from django.db import transaction
from django.db.models import Q, QuerySet

from reviews import access
from reviews.cases import changes, checking
from reviews.cases.refreshing import refresh_derived
from reviews.jobs import queueing, running
from reviews.jobs.kinds import Audience, JobKind, NoResult, Queue
from reviews.models import Challenge, Job, Paper, Role, Submission, User
from workspaces import ingest
from workspaces.models import Trace, Workspace, reader_versions
from workspaces.progress import Progress
from workspaces.text.strings import format_count

# So few are refreshed within the request, so that the next page already shows the change.
_MAX_REFRESHED_IN_REQUEST = 10


class RefreshPayload(msgspec.Struct, omit_defaults=True):
    """The submissions that a refresh job is to rebuild."""

    submissions: list[int]
    reader_versions: str = ""  # if an upgrade asked for it: the readers that it brought


def refresh_papers(user: User, challenge: Challenge, papers: Sequence[Paper], *, here: bool = False) -> None:
    """Apply the claims and anchors of these papers to their submissions, as `refresh_submissions` does."""
    refresh_submissions(user, challenge, Submission.objects.filter(paper__in=set(papers)), here=here)


def refresh_submissions(
    user: User, challenge: Challenge, submissions: QuerySet[Submission], *, here: bool = False
) -> None:
    """Start a job that rebuilds the cases and findings of these submissions.

    Call it within the transaction that changed their papers, so that the job commits with the change.
    With `here`, or if they are few, this process performs the job as soon as that transaction commits.
    """
    ids = _ids_in_order(submissions)
    if not ids:
        return
    here = here or len(ids) <= _MAX_REFRESHED_IN_REQUEST
    title = f"Apply claims and anchors to {format_count(len(ids), 'submission')}"
    job = queueing.create_job(user, challenge, REFRESH_JOB, title, RefreshPayload(ids), here=here)
    if here:
        transaction.on_commit(lambda: running.perform_job(job))


def queue_checks(cancelled_job: Job, submissions: QuerySet[Submission]) -> None:
    """Queue the checks that a cancelled job still owed these submissions, so that none can be dodged."""
    if ids := _ids_in_order(submissions.filter(purged_at=None)):
        title = f"Check {format_count(len(ids), 'submission')}"
        payload = RefreshPayload(ids)
        queueing.create_job(cancelled_job.author, cancelled_job.challenge, REFRESH_JOB, title, payload)


def queue_check(user: User, submission: Submission) -> None:
    """Queue the checks of a submission that was read in another way. They take too long for a request."""
    payload = RefreshPayload([submission.pk])
    queueing.create_job(user, submission.challenge, REFRESH_JOB, "Check 1 submission", payload)


def queue_rereading() -> None:
    """Queue, once for each challenge, the submissions that an earlier release's readers read."""
    stale_traces = Trace.objects.stale().values("snapshot")
    stale = Submission.objects.filter(
        Q(revisions__workspace__in=Workspace.objects.stale())
        | Q(revisions__workspace__snapshot__in=stale_traces)
        | Q(attachments__snapshot__in=stale_traces),
        purged_at=None,
    )
    for challenge in Challenge.objects.filter(pk__in=stale.values("challenge")):
        with transaction.atomic():
            access.lock_challenge(challenge)  # every worker asks for this as it starts
            if challenge.jobs.filter(payload__reader_versions=reader_versions()).exists():
                continue
            organizer = challenge.memberships.filter(role=Role.ORGANIZER).earliest("pk").user
            ids = _ids_in_order(stale.filter(challenge=challenge).distinct())
            title = f"Read {format_count(len(ids), 'submission')} again after an upgrade"
            queueing.create_job(
                organizer, challenge, REFRESH_JOB, title, RefreshPayload(ids, reader_versions())
            )


def run_refresh_job(job: Job, progress: Progress) -> NoResult:
    """Refresh one submission at a time, each in a transaction of its own."""
    payload = REFRESH_JOB.payload_of(job)
    for done, submission_id in enumerate(payload.submissions):
        progress("Applying claims and anchors", done, len(payload.submissions))
        submission = Submission.objects.get(pk=submission_id)
        if payload.reader_versions:
            _read_again(submission)
        with transaction.atomic():
            submission.lock()
            refresh_derived(changes.ClaimsOrFilesChanged(submission.latest))
        checking.check_revision(submission.latest)
    return NoResult()


def _read_again(submission: Submission) -> None:
    """Bring the evidence and trace indexes of all its revisions up to this release's readers."""
    for revision in submission.revisions.select_related("workspace__snapshot"):
        ingest.bring_traces_up_to_date(revision.workspace.snapshot)
        revision.workspace.ensure_current()
    for attachment in submission.attachments.select_related("snapshot"):
        ingest.bring_traces_up_to_date(attachment.snapshot)
    with transaction.atomic():
        submission.lock()
        refresh_derived(changes.TraceAttached(submission))  # which adds up the traces of every revision


def _ids_in_order(submissions: QuerySet[Submission]) -> list[int]:
    return list(submissions.order_by("pk").values_list("pk", flat=True))


REFRESH_JOB: JobKind[RefreshPayload, NoResult] = JobKind(
    name="refresh",
    payload=RefreshPayload,
    result=NoResult,
    handler=run_refresh_job,
    queue=Queue.IMPORTS,
    time_limit=timedelta(hours=24),
    seen_by=Audience.ORGANIZERS_AND_REVIEWERS,
    author_may_cancel=False,
    if_stopped="Until it is tried again, some submissions keep their earlier cases and findings.",
)
