"""Answer the preview of an import: draft a choice of its works, import them, or discard it."""

from django.core.exceptions import PermissionDenied
from django.db import transaction

from reviews import access
from reviews.errors import ActionError, OutdatedError
from reviews.jobs import kept_uploads, queueing, retries, running
from reviews.models import AuditEntry, Job, Membership, User
from reviews.models.agency import is_agent_acting
from reviews.submissions import works
from reviews.submissions.import_records import MAX_PARTICIPANT_NAME_LENGTH, WorkChoice, WorkPreview
from reviews.submissions.imports import IMPORT_JOB
from workspaces.files.limits import RefusedError
from workspaces.text.strings import one_line


def previews_of(job: Job) -> list[WorkPreview]:
    """Return the works among which a job waits for a choice. There are none if it does not."""
    is_done_import = job.kind == IMPORT_JOB.name and job.state == Job.State.DONE
    result = IMPORT_JOB.result_of(job) if is_done_import else None
    return result.previews if result else []


def may_choose(member: Membership, job: Job) -> bool:
    return member.uploads and retries.may_run_again(member, job)


@transaction.atomic
def save_draft(user: User, job: Job, choice: WorkChoice, participant: str | None = None) -> None:
    """Keep a choice while the person goes on to another page of the preview."""
    _lock_waiting_job(user, job)
    _set_choice(job, choice, participant)
    job.save(update_fields=["payload"])


@transaction.atomic
def import_chosen_works(
    user: User, job: Job, choice: WorkChoice | None, participant: str | None = None
) -> Job:
    """Queue a job that waits for a choice again, to import the chosen works.

    It reads the files or the commit that it showed. So it may do so even if uploads have closed since.
    """
    _lock_waiting_job(user, job)
    if job.upload_name and not kept_uploads.has_upload(job):
        raise ActionError("The uploaded file is no longer there. Upload it again.")
    _check_choice(job, choice or WorkChoice())
    _set_choice(job, choice, participant)
    job.payload.pop("preview", None)
    job.result = {}
    queueing.queue_again(job)
    return job


@transaction.atomic
def discard_preview(user: User, job: Job) -> None:
    """End a job that waits for a choice as if it had been cancelled, which gives up its upload."""
    _lock_waiting_job(user, job)
    job.cancel_requested = True
    job.result = {}
    job.save(update_fields=["cancel_requested"])
    running.record_stop(job, running.CancelledError())
    AuditEntry.write(user, job.challenge, "job.cancelled", job, kind=job.kind)


def _lock_waiting_job(user: User, job: Job) -> None:
    member = access.require_member(user, job.challenge)
    if not may_choose(member, job):
        raise PermissionDenied("Only an organizer, or whoever started an import, can choose its works.")
    if is_agent_acting() and job.author_id != user.pk:
        raise PermissionDenied("A person must choose the works of an import that someone else started.")
    job.refresh_from_db(from_queryset=Job.objects.select_for_update(no_key=True))
    if not previews_of(job):
        raise OutdatedError("This import does not wait for a choice.")


def _check_choice(job: Job, choice: WorkChoice) -> None:
    """Refuse now, while it can be mended, a choice that the job would refuse."""
    folders = [preview.folder for preview in previews_of(job)]
    try:
        groups = works.chosen_groups(folders, choice)
    except RefusedError as error:
        raise ActionError(str(error)) from error
    if IMPORT_JOB.payload_of(job).revises and len(groups) > 1:
        raise ActionError("A revision is one work. Choose one, or merge those that belong to it.")


def _set_choice(job: Job, choice: WorkChoice | None, participant: str | None) -> None:
    payload = IMPORT_JOB.payload_of(job)
    payload.choice = choice
    if participant is not None:
        payload.participant = one_line(participant, MAX_PARTICIPANT_NAME_LENGTH)
    IMPORT_JOB.set_payload(job, payload)
