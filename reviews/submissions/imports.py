"""Turn an upload, a Hugging Face Space or a git repository into submissions and revisions."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.files import File
from msgspec.structs import replace

from reviews import access
from reviews.cases import checking, refresh_jobs
from reviews.errors import ActionError
from reviews.jobs import kept_uploads, queueing, running, sqlite_pause
from reviews.jobs.kinds import Audience, JobKind, Queue
from reviews.models import Challenge, Job, Membership, Submission, User
from reviews.submissions import preparing, previews, quotas, remembering, sources
from reviews.submissions.import_records import (
    MAX_PARTICIPANT_NAME_LENGTH,
    NOT_CHECKED,
    ImportPayload,
    ImportResult,
    WorkChoice,
    WorkspaceResult,
)
from reviews.submissions.origins import origin_of
from reviews.submissions.registering import PURGED, ImportRegistrar
from reviews.submissions.works import FoundWorks, Work
from workspaces import ingest
from workspaces.files import git_addresses, hub
from workspaces.files.archives import Upload
from workspaces.files.git_addresses import GitAddress
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.trees import FileTree
from workspaces.progress import Progress
from workspaces.readers.discovery import Discovery, discover_workspaces
from workspaces.text import paper_ids
from workspaces.text.strings import format_count, one_line

NamedSource = Path | hub.SpaceReference | GitAddress

UPLOADS_CLOSED = "This challenge takes no more uploads. Ask its organizers if you need to change something."


def may_upload_now(member: Membership) -> bool:
    """Say whether the challenge still takes this member's uploads. It always takes an organizer's."""
    return member.organizes or member.challenge.takes_uploads


def require_uploads_open(member: Membership) -> None:
    """Refuse a submitter once the challenge takes no more uploads."""
    if not may_upload_now(member):
        raise ActionError(UPLOADS_CLOSED)


def start_import(
    user: User,
    challenge: Challenge,
    source: "NamedSource | File[Any]",
    *,
    paper_id: str = "",
    participant: str = "",
    revises: Submission | None = None,
    group: UUID | None = None,
    here: bool = False,
    preview: bool = False,
    choice: WorkChoice | None = None,
    again: bool = False,
) -> Job:
    """Queue an import of a file, a Space or a git repository.

    The job is for the caller to perform at once if `here` is set, or if the source is a path on this machine.
    With `preview`, one that finds several works waits for a choice among them. With `again`, it starts from
    the choice that was last made for the same repository, or for the submission that it revises.
    """
    membership = access.require_member(user, challenge, *access.UPLOADING_ROLES)
    require_uploads_open(membership)
    if revises and not access.submissions_for(user).filter(pk=revises.pk, challenge=challenge).exists():
        raise ActionError("There is no such submission to revise.")
    payload = _make_payload(paper_id, participant, by_submitter=not membership.organizes)
    payload.revises = revises.pk if revises else None
    payload.preview = preview
    payload.choice = choice
    upload_bytes = 0
    if isinstance(source, File):
        title = source.name or "upload"
        upload_bytes = source.size
        quotas.require_room_for_upload(membership, upload_bytes)
        payload.upload = kept_uploads.keep_upload(source)
    else:
        title = _put_source_in(payload, source)
    if again and revises:
        payload.choice = choice or remembering.choice_of_submission(revises)
    elif again:
        remembering.recall_earlier_import(membership, payload, IMPORT_JOB.name)
    here = here or isinstance(source, Path)
    return queueing.create_job(
        user, challenge, IMPORT_JOB, title, payload, here=here, group=group, upload_bytes=upload_bytes
    )


def fetch_submission_again(user: User, submission: Submission, ref: str | None = None) -> Job:
    """Queue an import of a submission's own works from its repository, at `ref` or else as last time."""
    access.require_member(user, submission.challenge, *access.UPLOADING_ROLES)
    address = origin_of(submission).git
    if address is None:
        raise ActionError("This submission was not fetched from a git repository.")
    if ref is not None:
        with _refusals_about("ref"):
            address = replace(address, ref=git_addresses.clean_ref(ref.strip()))
    return start_import(user, submission.challenge, address, revises=submission, again=True)


def read_git_address(text: str, *, ref: str = "", folder: str = "") -> GitAddress:
    """Return the repository that a person names, if the site fetches from its host."""
    with _refusals_about("address"):
        return git_addresses.parse_address(text, settings.GIT_HOSTS, ref=ref, folder=folder)


@contextmanager
def _refusals_about(field: str) -> Iterator[None]:
    """Turn a refusal into the error of one input."""
    try:
        yield
    except RefusedError as error:
        raise ActionError(str(error), field) from error


def _make_payload(paper_id: str, participant: str, *, by_submitter: bool) -> ImportPayload:
    return ImportPayload(
        paper_id=paper_ids.normalise_paper_id(paper_id),
        participant=one_line(participant, MAX_PARTICIPANT_NAME_LENGTH),
        by_submitter=by_submitter,
        revises=None,
    )


def _put_source_in(payload: ImportPayload, source: NamedSource) -> str:
    """Note in a payload where its files are to be had, and return a title for the job."""
    if isinstance(source, Path):
        payload.path = str(source.resolve())
        return source.resolve().name
    if isinstance(source, GitAddress):
        with _refusals_about("address"):
            git_addresses.require_listed_host(source, settings.GIT_HOSTS)
        payload.git = source
    else:
        payload.space = source.space_id
        payload.revision = source.revision
    return str(source)


def preview_source(
    source: NamedSource, progress: Progress, *, paper_id: str, participant: str
) -> ImportResult:
    """Return the previews of the works that an organizer's import would find, without making a job."""
    payload = _make_payload(paper_id, participant, by_submitter=False)
    unsaved_job = Job(kind=IMPORT_JOB.name, title=_put_source_in(payload, source))
    with sources.open_source(unsaved_job, payload, progress) as opened:
        found = _find_works(opened, payload)
        work_previews = previews.preview_works(found, payload, (), progress)
        return ImportResult([], [*opened.notes, *opened.unfetched, *found.discovery.notes], work_previews)


def run_import_job(job: Job, progress: Progress, *, processes: int = 0) -> ImportResult:
    """Import each chosen work whole or not at all. One that fails does not stop the others.

    A second run leaves alone those that the first one settled. So many `processes` may prepare ahead.
    """
    payload = IMPORT_JOB.payload_of(job)
    with sources.open_source(job, payload, progress) as source:
        found = _find_works(source, payload)
        purged = _purged_digests(job.challenge, source.upload)
        if payload.preview and (not found.is_alone or found.would_overrule(payload.choice)):
            work_previews = previews.preview_works(found, payload, purged, progress)
            return ImportResult([], [*source.notes, *found.discovery.notes], work_previews)
        chosen, discovery = _choose_works(found, payload)
        registrar = ImportRegistrar(job, payload, source, found, after_purges=bool(purged))
        results = _import_works(registrar, chosen, purged, progress, processes)
        _say_what_is_unfetched(results, " ".join(source.unfetched))
        notes = [*source.notes, *discovery.notes, *_notes_on_choice(found, chosen, payload)]
        if discovery.leftovers:
            notes += _keep_leftovers(job, payload, discovery.leftovers, progress)
    return ImportResult(results, notes)


def _say_what_is_unfetched(results: list[WorkspaceResult], unfetched: str) -> None:
    """Add to each work's own message, where the totals of a long list count it."""
    for result in results:
        if result.outcome != "failed" and unfetched not in result.message:
            result.message = f"{result.message} {unfetched}".strip()


def _find_works(source: sources.OpenSource, payload: ImportPayload) -> FoundWorks:
    discovery = discover_workspaces(source.upload)
    discovery.check_limits(Limits.from_environment())
    return FoundWorks(discovery, payload)


def _choose_works(found: FoundWorks, payload: ImportPayload) -> tuple[list[Work], Discovery]:
    """Return the works to import, and the upload as it is then divided."""
    choice = payload.choice
    if payload.preview and choice and choice.is_remembered:  # it was to be shown, but there is only one work
        choice = None
    chosen, discovery = found.choose(choice)
    if payload.revises and len(chosen) > 1:
        raise RefusedError(f"A revision is one workspace, but this has {len(chosen)}.")
    discovery.check_limits(Limits.from_environment())
    return chosen, discovery


def _notes_on_choice(found: FoundWorks, chosen: list[Work], payload: ImportPayload) -> list[str]:
    left_out = len(found.by_folder) - sum(len(work.folders) for work in chosen)
    if payload.revises or not left_out:
        return []
    return [f"Left out, as chosen: {format_count(left_out, 'work')}."]


def _keep_leftovers(job: Job, payload: ImportPayload, leftovers: FileTree, progress: Progress) -> list[str]:
    """Store the files outside every workspace. Return a note if they are refused, since the rest is in."""
    try:
        quotas.JobStorage(job, has_quota=payload.by_submitter).store_files(leftovers, progress)
    except quotas.OverQuotaError as error:
        return [f"The files outside every workspace were not kept. {error}"]
    job.leftovers = ingest.record_snapshot(leftovers)
    job.save(update_fields=["leftovers"])
    return []


def _import_works(
    registrar: ImportRegistrar, works: list[Work], purged: set[str], progress: Progress, processes: int
) -> list[WorkspaceResult]:
    """Import these works in order, but none that an earlier try settled or that holds a purged one."""
    job = registrar.job
    settled = {result.name: result for result in workspace_results(job) if result.is_settled}
    purged_names = {work.name for work in works if not purged.isdisjoint(registrar.found.digests_of(work))}
    to_import = [
        work.workspace for work in works if work.name not in settled and work.name not in purged_names
    ]
    results = []
    storage = quotas.JobStorage(job, has_quota=registrar.payload.by_submitter)
    with preparing.preparing_ahead(to_import, storage, processes) as prepare:
        for done, work in enumerate(sqlite_pause.pause_between_writes(works)):
            if work.name in settled:
                results.append(settled[work.name])
            elif work.name in purged_names:
                results.append(WorkspaceResult(work.name, "failed", PURGED))
            else:
                its_progress = (
                    progress if len(works) == 1 else partial(_show_as_one_of, progress, done, len(works))
                )
                results.append(_import_or_explain(work, prepare, registrar, its_progress))
    return results


def _purged_digests(challenge: Challenge, upload: Upload) -> set[str]:
    """Return the digests that are never stored again, lest a folder bring a leaked secret back."""
    purges = challenge.audit_entries.filter(action="submission.purged").values_list("details", flat=True)
    purged = {digest for details in purges for digest in details.get("digests", ())}
    if not purged:
        return purged
    with_litter = upload.digests_with_litter()  # a workspace may have been stored and purged with it
    return purged.union(*(with_litter.get(digest, ()) for digest in purged))


def _show_as_one_of(progress: Progress, done: int, total: int, step: str, *_: int) -> None:
    """Report a workspace's step, but count workspaces instead of its files."""
    progress(step, done, total)


def _import_or_explain(
    work: Work, prepare: preparing.Preparer, registrar: ImportRegistrar, progress: Progress
) -> WorkspaceResult:
    """Import and check one workspace. Any failure but the stopping of the job is put in its result."""
    try:
        progress(f"Reading {work.name}", 0, 0)
        result, latest = registrar.register(work, prepare(work.workspace, progress))
    except running.JobStoppedError:
        raise
    except (ActionError, RefusedError) as error:
        return WorkspaceResult(work.name, "failed", str(error))
    except Exception as error:
        return WorkspaceResult(work.name, "failed", running.explain_error(error))
    try:
        if not latest.checked:
            progress(f"Checking {work.name}", 0, 0)
            checking.check_revision(latest)
    except running.JobStoppedError:
        raise
    except Exception as error:
        result.message = f"{result.message} {NOT_CHECKED} {running.explain_error(error)}".strip()
    return result


def workspace_results(job: Job) -> list[WorkspaceResult]:
    """Return what an import has recorded of each workspace, which is nothing until it first gets that far."""
    result = IMPORT_JOB.result_of(job)
    return result.workspaces if result else []


def _retry_obstacle(member: Membership, job: Job) -> str:
    """Refuse to fetch after uploads have closed: unlike a kept file, the source may have changed since."""
    payload = IMPORT_JOB.payload_of(job)
    is_fetched = bool(payload.space or payload.git)
    return UPLOADS_CLOSED if is_fetched and not may_upload_now(member) else ""


def _prepare_retry(job: Job) -> None:
    """Have the commit of a Space or a repository looked up afresh, if nothing came of it."""
    payload = IMPORT_JOB.payload_of(job)
    if all(result.outcome == "failed" for result in workspace_results(job)):
        payload.commit = ""  # its owner may have mended it
    IMPORT_JOB.set_payload(job, payload)


def _queue_missing_checks(job: Job) -> None:
    """See that what a cancelled import has already recorded is checked all the same."""
    unchecked = job.revisions.filter(is_latest=True, checked=False)
    refresh_jobs.queue_checks(job, Submission.objects.filter(pk__in=unchecked.values("submission")))


IMPORT_JOB: JobKind[ImportPayload, ImportResult] = JobKind(
    name="import",
    payload=ImportPayload,
    result=ImportResult,
    handler=run_import_job,
    queue=Queue.IMPORTS,
    time_limit=timedelta(hours=6),
    seen_by=Audience.ORGANIZERS_AND_REVIEWERS,
    page="reviews.submissions.views.imports.import_job_page",
    author_may_retry=lambda member, payload: payload.by_submitter,
    retry_obstacle=_retry_obstacle,
    prepare_retry=_prepare_retry,
    failed_in_part=ImportResult.has_unsettled,
    awaits_person=ImportResult.awaits_choice,
    after_cancel=_queue_missing_checks,
)
