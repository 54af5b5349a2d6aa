"""Perform a job that this process has claimed, and record how it ended."""

import logging
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import msgspec
from django.db import transaction
from django.utils import timezone

from reviews.errors import ActionError
from reviews.jobs import kept_uploads, leases, queueing
from reviews.jobs.kinds import Cancelling, kind_of
from reviews.models import Job, agency
from workspaces import outages
from workspaces.files.limits import RefusedError
from workspaces.progress import Progress, no_progress
from workspaces.text.strings import format_count, one_line

MAX_ATTEMPTS = 3
# How long a job waits out a full disk, or a database or store that does not answer.
MAX_OUTAGE = timedelta(days=1)
_PROGRESS_SECONDS = 0.3

Handler = Callable[[Job, Progress], msgspec.Struct]

logger = logging.getLogger(__name__)
# The errors that the job in hand has met, including those that its handler explained and got past.
_errors_met: ContextVar[list[Exception]] = ContextVar("errors_met")
_is_in_background = ContextVar("is_in_background", default=False)


class TurnOverError(Exception):
    """A long job lets others go first. It is queued again, and goes on from what its result says."""


class PostponedError(Exception):
    """A job gives up its worker until a time, and shows the reason meanwhile. See `may_postpone`."""

    def __init__(self, reason: str, until: datetime) -> None:
        super().__init__(reason)
        self.until = until


class JobStoppedError(Exception):
    """The job may not go on. A handler that catches errors lets this one pass."""


class TimeLimitError(JobStoppedError):
    """The job has run for longer than its kind allows."""

    def __init__(self, limit: timedelta) -> None:
        hours = limit // timedelta(hours=1)
        super().__init__(f"It took longer than its limit of {format_count(hours, 'hour')}.")


class CancelledError(JobStoppedError):
    """Someone has cancelled the job."""

    def __init__(self) -> None:
        super().__init__("It was cancelled.")


@dataclass
class _Ending:
    """How one go at a job ended. The defaults describe a process that was interrupted."""

    state: Job.State = Job.State.FAILED
    error: str = "It was interrupted."
    # Otherwise the job's upload is deleted.
    may_succeed_later: bool = True
    errors_met: list[Exception] = field(default_factory=list)
    was_cancelled: bool = False
    postponement: PostponedError | None = None

    def stop(self, job: Job, reason: JobStoppedError) -> None:
        """Describe a job that was not allowed to go on. No outage makes that worth another go."""
        self.error = f"{reason} {kind_of(job).if_stopped}".strip()
        self.was_cancelled = isinstance(reason, CancelledError)
        self.may_succeed_later = not self.was_cancelled
        self.errors_met.clear()

    @property
    def outage(self) -> str:
        """What is down, in words, if that is the cause of any error."""
        descriptions = (outages.describe_outage(error) for error in self.errors_met)
        return next(filter(None, descriptions), "")


class _ProgressRecorder:
    """Passes a handler's progress on to the job's row, and ends a job that is cancelled or out of time."""

    def __init__(self, job: Job, show: Progress, time_limit: timedelta | None) -> None:
        self.job = job
        self.show = show
        self.time_limit = time_limit
        self.started = time.monotonic()
        self.last_written = 0.0
        self.has_stopped = False  # the handler may report progress again while it cleans up

    def __call__(self, step: str, done: int, total: int) -> None:
        self.show(step, done, total)
        now = time.monotonic()
        if self.has_stopped:
            return
        if self.time_limit and now - self.started > self.time_limit.total_seconds():
            self.has_stopped = True
            raise TimeLimitError(self.time_limit)
        if now - self.last_written > _PROGRESS_SECONDS:
            self.last_written = now
            uncancelled_row = Job.objects.still_claimed(self.job).filter(cancel_requested=False)
            is_written = uncancelled_row.update(step=one_line(step), done=done, total=total)
            if not is_written and is_cancelled(self.job):
                self.has_stopped = True
                raise CancelledError


def perform_job(
    job: Job, show: Progress = no_progress, *, handler: Handler | None = None, in_background: bool = False
) -> Job:
    """Run a claimed job to its end, and return it with its state, error and result.

    `handler` stands in for the kind's own, for a command that gives it options. A job `in_background` has
    nobody waiting at a terminal: it is held to its time limit, and is postponed by an outage, not failed.
    """
    with leases.renewed(job):
        return perform_leased_job(job, show, handler=handler, in_background=in_background)


def perform_leased_job(
    job: Job, show: Progress = no_progress, *, handler: Handler | None = None, in_background: bool = False
) -> Job:
    """Do as `perform_job` does, with a job whose lease is renewed elsewhere."""
    kind = kind_of(job)
    progress = _ProgressRecorder(job, show, kind.time_limit if in_background else None)
    ending = _Ending()
    token = _errors_met.set(ending.errors_met)
    background_token = _is_in_background.set(in_background)
    try:
        with agency.acting(by_agent=job.by_agent):
            _attempt(job, handler or kind.handler, progress, ending)
    except BaseException:
        if in_background:  # the worker is being stopped, and another takes the job when its lease ends
            ending.state = Job.State.RUNNING
            ending.error = ""
        raise
    finally:
        _errors_met.reset(token)
        _is_in_background.reset(background_token)
        _record(job, ending, in_background=in_background)
    seconds = round(time.monotonic() - progress.started, 3)
    details = {"job": job.pk, "kind": job.kind, "state": job.state, "seconds": seconds}
    logger.info("Job %s is %s.", job.pk, job.state, extra=details)
    return job


def may_postpone() -> bool:
    """Say whether a worker would take the job in hand up again. A command's job has to wait where it is."""
    return _is_in_background.get()


def is_cancelled(job: Job) -> bool:
    """Say whether someone has cancelled the job, and its kind is one that must then stop at once."""
    stops_at_once = kind_of(job).cancelling == Cancelling.AT_ONCE
    return stops_at_once and Job.objects.filter(pk=job.pk, cancel_requested=True).exists()


def record_stop(job: Job, reason: JobStoppedError) -> None:
    """End a job that no process is working on, because it was waiting or its process has been killed."""
    ending = _Ending()
    ending.stop(job, reason)
    _record(job, ending, in_background=False)


def explain_error(error: Exception) -> str:
    """Log an unforeseen error, and return what a user can be told of it. The job's upload is then kept."""
    logger.error("A job failed.", exc_info=error)
    _errors_met.get([]).append(error)
    if isinstance(error, OSError):
        summary = f"Reproof could not finish this ({error.strerror or type(error).__name__})."
    else:
        summary = outages.describe_outage(error) or f"Reproof could not finish this ({type(error).__name__})."
    return f"{summary} The site's log has the details."


def _attempt(job: Job, handler: Handler, progress: Progress, ending: _Ending) -> None:
    """Run the handler, and fill in `ending` from what it returns or raises."""
    try:
        _run_handler(job, handler, progress)
    except TurnOverError:
        ending.state = Job.State.QUEUED
        ending.error = ""
    except PostponedError as postponement:
        if is_cancelled(job):
            ending.stop(job, CancelledError())
        else:
            ending.postponement = postponement
    except JobStoppedError as reason:
        ending.stop(job, reason)
    except ActionError as error:
        ending.error = str(error)
    except RefusedError as error:
        ending.error = str(error)
        ending.may_succeed_later = bool(outages.describe_outage(error))  # a full disk while unpacking, say
        ending.errors_met.append(error)
    except Exception as error:
        ending.error = explain_error(error)
    else:
        ending.state = Job.State.DONE
        ending.error = ""
        kind = kind_of(job)
        result = kind.result_of(job)
        ending.may_succeed_later = bool(ending.errors_met) or (
            result is not None and kind.awaits_person(result)
        )


def _run_handler(job: Job, handler: Handler, progress: Progress) -> None:
    if job.attempts > MAX_ATTEMPTS:
        raise ActionError(f"Its process stopped {MAX_ATTEMPTS} times while working on it.")
    if job.cancel_requested and is_cancelled(job):
        raise CancelledError
    kind = kind_of(job)
    leases.wait_while_another_runs_alone(job)
    if kind.runs_alone:
        progress("Waiting for other jobs to finish", 0, 0)
        with leases.running_alone(job):
            result = handler(job, progress)
    else:
        result = handler(job, progress)
    kind.set_result(job, result)


def _record(job: Job, ending: _Ending, *, in_background: bool) -> None:
    """Write how the job ended, unless another process has claimed it since."""
    job.state = ending.state
    job.error = ending.error
    age = timezone.now() - job.created_at
    if ending.postponement:
        _postpone(job, str(ending.postponement), ending.postponement.until)
    elif in_background and age < MAX_OUTAGE and outages.may_pass_by_itself(ending.outage):
        later_each_time = timezone.now() + Job.LEASE + age / 4
        _postpone(job, f"{ending.outage} This will be tried again", later_each_time)
    elif ending.state == Job.State.QUEUED:
        if _save(job, attempts=0):
            queueing.wake_a_worker(job)
    elif ending.was_cancelled:
        _record_cancellation(job)
    elif _save(job) and not ending.may_succeed_later:
        _delete_upload(job)  # only now does the row say that the upload is done with


@transaction.atomic
def _record_cancellation(job: Job) -> None:
    """End a cancelled job. Raising its attempts takes the row from any process that had only stalled."""
    if _save(job, attempts=job.attempts + 1):
        kind_of(job).after_cancel(job)
        transaction.on_commit(lambda: _delete_upload(job))


def _save(job: Job, **more: object) -> bool:
    row = Job.objects.still_claimed(job)
    changed = row.update(
        state=job.state, error=job.error, result=job.result, failed_in_part=job.failed_in_part, **more
    )
    return bool(changed)


def _postpone(job: Job, reason: str, until: datetime) -> None:
    """Leave the job to be claimed again. That costs it no attempt."""
    job.state = Job.State.RUNNING
    job.error = ""
    job.step = reason
    _save(job, step=job.step, done=0, total=0, heartbeat=None, run_after=until, attempts=job.attempts - 1)


def _delete_upload(job: Job) -> None:
    try:
        kept_uploads.delete_upload_of(job)
    except Exception:
        logger.exception("The upload of job %s could not be removed yet.", job.pk)
