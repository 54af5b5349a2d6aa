"""Fetch a Space for an import job, and keep a long list of them from holding up other jobs."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from reviews import access
from reviews.jobs import running
from reviews.models import Job, Revision
from reviews.submissions.import_records import ImportPayload
from workspaces.files import hub, hub_stores
from workspaces.files.hub_calls import WAITING, HubBusyError, HubCaller
from workspaces.files.limits import Limits
from workspaces.progress import Progress

_KEPT_EARLIER_FILES = "What an earlier import had of them is kept."


@contextmanager
def fetched_space(
    job: Job, payload: ImportPayload, limits: Limits, progress: Progress, save_payload: Callable[[], None]
) -> Iterator[tuple[Path, list[str]]]:
    """Yield a folder with a Space and its published stores, and sentences on what could not be fetched.

    At a rate limit a background job gives up its worker. It gives up its downloads only once, and after
    that waits where it is, or a Space with more files than the Hub allows at a time would never arrive.
    """
    # The site's token must not open private Spaces to submitters.
    caller = HubCaller(anonymous=payload.by_submitter, progress=progress, waits=not running.may_postpone())
    try:
        progress("Asking the Hub", 0, 0)
        reference = hub.SpaceReference(payload.space, payload.commit or payload.revision)
        space = hub.look_up_space(reference, caller)
        if running.may_postpone():
            _queue_fetches_that_are_due()
        if payload.commit:  # an earlier go got as far as this
            caller = replace(caller, waits=True)
        payload.space = space.id
        payload.commit = space.commit
        payload.tagged = list(space.paper_ids)
        save_payload()
        with hub.downloaded_space(space, limits, caller) as folder:
            unfetched = hub_stores.add_published_stores(space, folder, limits, caller)
            if job.pk and unfetched.folders and _restore_earlier_files(job, space, unfetched.folders, folder):
                unfetched.reasons.append(_KEPT_EARLIER_FILES)
            yield folder, unfetched.reasons
    except HubBusyError as busy:
        postponement = running.PostponedError(WAITING, timezone.now() + timedelta(seconds=busy.seconds))
        _postpone_other_fetches(job, payload, postponement)
        raise postponement from busy


def _postpone_other_fetches(job: Job, payload: ImportPayload, postponement: running.PostponedError) -> None:
    """Put off the waiting fetches that share this one's limit, so that they need not each run into it."""
    fetches = Job.objects.claimable().filter(kind=job.kind, payload__has_key="space")
    fetches.filter(payload__by_submitter=payload.by_submitter).update(
        state=Job.State.RUNNING, step=str(postponement), heartbeat=None, run_after=postponement.until
    )


def _queue_fetches_that_are_due() -> None:
    """Show the fetches whose wait is over as queued again, since their turn may be hours away."""
    due = Job.objects.filter(state=Job.State.RUNNING, step=WAITING, run_after__lte=timezone.now())
    due.update(state=Job.State.QUEUED, step="", run_after=None)


def _restore_earlier_files(job: Job, space: hub.Space, store_folders: list[str], folder: Path) -> bool:
    """Copy what an import of the same commit had from stores that are now closed, and say if there was any.

    Otherwise a lapsed token would give every unchanged Space a new, poorer revision.
    """
    submissions = access.submissions_for(job.author).filter(challenge=job.challenge)
    if job.payload["by_submitter"]:
        submissions = submissions.filter(participant__user=job.author)
    revisions = Revision.objects.filter(submission__in=submissions, is_latest=True)
    earlier = revisions.filter(space_id=space.id, space_commit=space.commit).order_by("pk").last()
    if earlier is None:
        return False
    tree = earlier.workspace.tree
    held = [path for store_folder in store_folders for path in tree.under(store_folder)]
    missing = [path for path in held if not (folder / path).exists()]
    for path in missing:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with tree.open(path) as stored, (folder / path).open("wb") as copy:
            shutil.copyfileobj(stored, copy)
    return bool(missing)
