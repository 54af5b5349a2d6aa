"""Add a trace to a submission after it was imported, or remove one that was added."""

from datetime import timedelta
from typing import Any

import msgspec
from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from reviews import access
from reviews.cases import changes, checking, refresh_jobs, traces
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.jobs import kept_uploads, queueing
from reviews.jobs.kinds import Audience, JobKind, Queue
from reviews.leads.carrying import drop_leads_quoting
from reviews.models import Attachment, AuditEntry, Case, Job, Membership, Submission, User
from reviews.rubrics import carrying, removals
from reviews.submissions import imports, quotas
from workspaces import ingest
from workspaces.files import attached
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.trees import FileTree
from workspaces.progress import Progress
from workspaces.readers.uploads import open_upload
from workspaces.storage import indexing
from workspaces.traces.discovery import find_traces, find_unread_traces
from workspaces.traces.sources import TraceSource
from workspaces.traces.unread import ADVICE

# A trace is known by the hashes of its files, whatever they are called.
_TraceHashes = frozenset[str]


class AttachPayload(msgspec.Struct):
    """The submission to add traces to, and the kept upload that holds them."""

    submission: int
    upload: str


class AttachResult(msgspec.Struct):
    """How many traces were found, and whether the submission lacked any of them."""

    traces: int
    is_new: bool
    left_out: int  # files that are part of no trace
    first_trace: int | None = None  # the id of the one to open


def may_attach(member: Membership, submission: Submission) -> bool:
    return member.organizes or submission.participant.user_id == member.user_id


def require_may_attach(user: User, submission: Submission) -> None:
    """Raise PermissionDenied unless a person may add a trace to this submission."""
    if not may_attach(access.require_member(user, submission.challenge), submission):
        raise PermissionDenied("Only an organizer or its submitter can add a trace to a submission.")


def start_attaching(user: User, submission: Submission, file: "File[Any]") -> Job:
    """Queue a job that adds the traces in a file to a submission."""
    require_may_attach(user, submission)
    member = access.require_member(user, submission.challenge)
    imports.require_uploads_open(member)
    quotas.require_room_for_upload(member, file.size)
    payload = AttachPayload(submission.pk, kept_uploads.keep_upload(file))
    title = file.name or "trace"
    return queueing.create_job(user, submission.challenge, ATTACH_JOB, title, payload, upload_bytes=file.size)


def run_attach_job(job: Job, progress: Progress) -> AttachResult:
    """Store and attach the upload's new traces, then check the submission again.

    Only the traces' own files are kept: results and scripts come with a revision.
    """
    with (
        kept_uploads.local_upload(job) as path,
        open_upload(path, Limits.from_environment(), name=job.title, progress=progress) as upload,
    ):
        all_sources = find_traces(upload.tree)
        if not all_sources:
            unread = find_unread_traces(upload.tree)
            if unread:
                raise RefusedError(f"“{unread[0]}” looks like a trace, but Reproof cannot read it. {ADVICE}")
            raise RefusedError("No agent's trace was found in it.")
        submission = Submission.objects.get(pk=ATTACH_JOB.payload_of(job).submission)
        known = _known_traces(submission)
        new_sources = [source for source in all_sources if _trace_hashes(upload.tree, source) not in known]
        sources = new_sources or all_sources  # with none new, the result still says what the upload held
        trace_files = upload.tree.only([file for source in sources for file in source.files])
        tree = attached.move_into_attached_folder(trace_files)
        storage = quotas.JobStorage.by_role_of_author(job)
        storage.store_files(tree, progress)
        hashes = {_trace_hashes(upload.tree, source) for source in sources}
        is_new = _attach_unless_known(job, tree, storage.index_traces(tree, progress), hashes)
    for revision in submission.revisions.order_by("-number"):  # the trace bears on each
        checking.check_revision(revision)
    first_trace = _known_traces(submission).get(_trace_hashes(upload.tree, sources[0]))
    return AttachResult(len(sources), is_new, left_out=len(upload.tree) - len(tree), first_trace=first_trace)


@transaction.atomic
def _attach_unless_known(
    job: Job, tree: FileTree, indexed: list[indexing.TraceColumns], hashes: set[_TraceHashes]
) -> bool:
    """Record the attachment and return True, unless the submission has all these traces by now."""
    submission = Submission.objects.get(pk=ATTACH_JOB.payload_of(job).submission)
    submission.lock()
    if hashes <= _known_traces(submission).keys():
        return False
    snapshot = ingest.record_traces(tree, indexed)
    attachment = submission.attachments.create(author=job.author, snapshot=snapshot, name=job.title)
    AuditEntry.write(job.author, job.challenge, "trace.attached", attachment, digest=snapshot.digest)
    _refresh_after_change(submission)
    return True


def remove_attachment(user: User, attachment: Attachment, reason: str) -> None:
    """Take an attachment off its submission. Verdicts that cite it go stale, and grades that do are void.

    The revisions are then checked again, so call this outside a transaction.
    """
    submission = attachment.submission
    removals.require_may_remove(user, submission)
    reason = removals.checked_reason(reason)
    with transaction.atomic():
        submission.lock()
        if not submission.attachments.filter(pk=attachment.pk).update(removed_at=timezone.now()):
            raise ActionError("It is removed already.")
        digest = attachment.snapshot.digest
        AuditEntry.write(
            user, submission.challenge, "trace.removed", attachment, digest=digest, reason=reason
        )
        carrying.void_grades_citing(submission, attachment.folder)
        drop_leads_quoting(submission, attachment.folder)
        _refresh_after_change(submission)
    with_its_findings = submission.revisions.filter(findings__at__startswith=f"{attachment.folder}/")
    with_origins = submission.revisions.exclude(origins_sha256="")
    for revision in {submission.latest, *with_its_findings, *with_origins}:
        checking.check_revision(revision)


def _refresh_after_change(submission: Submission) -> None:
    """Add up the traces again, and decide again: a verdict may cite the one that came or went."""
    refresh_derived(changes.TraceAttached(submission))
    refresh_derived(changes.DecisionRulesChanged(Case.objects.filter(revision__submission=submission)))


def _known_traces(submission: Submission) -> dict[_TraceHashes, int]:
    """Return the id of each trace of the latest revision, by the hashes of its files."""
    return {
        _trace_hashes(trace.snapshot.tree, trace.source): trace.pk
        for trace in traces.traces_of_revision(submission.latest)
    }


def _trace_hashes(tree: FileTree, source: TraceSource) -> _TraceHashes:
    return frozenset(tree.files[path].sha256 for path in source.files)


def _queue_missing_checks(job: Job) -> None:
    """See that a trace which a cancelled job has already attached is checked all the same."""
    submission = Submission.objects.filter(pk=ATTACH_JOB.payload_of(job).submission)
    refresh_jobs.queue_checks(job, submission.filter(attachments__created_at__gte=job.created_at).distinct())


ATTACH_JOB: JobKind[AttachPayload, AttachResult] = JobKind(
    name="attach",
    payload=AttachPayload,
    result=AttachResult,
    handler=run_attach_job,
    queue=Queue.IMPORTS,
    time_limit=timedelta(hours=6),
    seen_by=Audience.ORGANIZERS_AND_REVIEWERS,
    page="reviews.submissions.views.imports.attach_job_page",
    author_may_retry=lambda member, payload: member.uploads,
    after_cancel=_queue_missing_checks,
)
