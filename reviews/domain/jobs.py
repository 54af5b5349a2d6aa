"""Queue, claim and run background work. Every handler is safe to run twice."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from reviews.domain.errors import ActionError
from reviews.models import Challenge, Job, User
from workspaces.archives import Progress, no_progress
from workspaces.limits import RefusedError
from workspaces.text import one_line

TASK_NAME = "reviews.run_job"
LEASE = timedelta(seconds=45)
MAX_ATTEMPTS = 3
_BEAT_SECONDS = 10
_PROGRESS_SECONDS = 0.3

Handler = Callable[[Job, Progress], dict[str, Any]]

logger = logging.getLogger(__name__)


def create(
    user: User, challenge: Challenge, kind: Job.Kind, title: str, *, here: bool, **payload: Any
) -> Job:
    """Queue a job or, with `here`, claim it for the caller to `perform`."""
    job = Job(challenge=challenge, author=user, kind=kind, title=one_line(title), payload=payload)
    if here:
        job.state, job.attempts, job.heartbeat = Job.State.RUNNING, 1, timezone.now()
    job.save()
    if settings.CELERY_BROKER_URL and not here:
        transaction.on_commit(lambda: send(job.pk), robust=True)  # if the broker is down, the row still waits
    return job


def send(job_id: int) -> None:
    current_app.send_task(TASK_NAME, args=[job_id])


def _claimable() -> QuerySet[Job]:
    abandoned = Q(state=Job.State.RUNNING, heartbeat__lt=timezone.now() - LEASE)
    return Job.objects.filter(Q(state=Job.State.QUEUED) | abandoned)


def waiting() -> list[int]:
    return list(_claimable().order_by("pk").values_list("pk", flat=True))


def claim(job_id: int) -> Job | None:
    """Of several runners, exactly one gets the job."""
    taken = _claimable().filter(pk=job_id)
    if not taken.update(state=Job.State.RUNNING, heartbeat=timezone.now(), attempts=F("attempts") + 1):
        return None
    return Job.objects.get(pk=job_id)


def perform(job: Job, handler: Handler, show: Progress = no_progress) -> Job:
    last_written = 0.0

    def progress(step: str, done: int, total: int) -> None:
        nonlocal last_written
        show(step, done, total)
        if time.monotonic() - last_written > _PROGRESS_SECONDS:
            last_written = time.monotonic()
            Job.objects.filter(pk=job.pk).update(step=one_line(step), done=done, total=total)

    job.state, job.error = Job.State.FAILED, "It was interrupted."
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise ActionError(f"Its process stopped {MAX_ATTEMPTS} times while working on it.")
        with _beating(job):
            job.result = handler(job, progress)
        job.state, job.error = Job.State.DONE, ""
    except (ActionError, RefusedError) as error:
        job.error = str(error)
    except Exception as error:
        job.error = explain(error)
    finally:
        job.save(update_fields=["state", "error", "result"])
    return job


def explain(error: Exception) -> str:
    """Log an unforeseen error, and say what a user can be told of it."""
    logger.error("A job failed.", exc_info=error)
    cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    return f"Reproof could not finish this ({cause}). The site's log has the details."


@contextmanager
def _beating(job: Job) -> Iterator[None]:
    """Renew the lease, so that a long job is not taken for an abandoned one."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(_BEAT_SECONDS):
            with suppress(DatabaseError):
                Job.objects.filter(pk=job.pk).update(heartbeat=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
