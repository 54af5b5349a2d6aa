"""Put a job in the queue, and take it out again. The table is the queue; a broker only wakes workers."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from reviews.jobs.kinds import JobKind, Payload, Queue, all_kinds, kind_of
from reviews.models import Challenge, Job, User
from reviews.models.agency import is_agent_acting
from workspaces.text.strings import one_line

TASK_NAME = "reviews.run_job"


def create_job(
    user: User,
    challenge: Challenge,
    kind: JobKind[Payload, Any],
    title: str,
    payload: Payload,
    *,
    here: bool = False,
    group: UUID | None = None,
    upload_bytes: int = 0,
) -> Job:
    """Queue a new job or, with `here`, claim it for the caller to perform."""
    job = Job(challenge=challenge, author=user, kind=kind.name, title=one_line(title), group=group)
    job.upload_bytes = upload_bytes
    job.by_agent = is_agent_acting()
    kind.set_payload(job, payload)
    if here:
        job.state = Job.State.RUNNING
        job.attempts = 1
        job.heartbeat = timezone.now()
    job.save()
    if not here:
        wake_a_worker(job)
    return job


def queue_again(job: Job, *, here: bool = False) -> None:
    """Save a finished job as one that has yet to start. The caller holds the lock on its row."""
    job.state = Job.State.RUNNING if here else Job.State.QUEUED
    job.attempts = 1 if here else 0
    job.heartbeat = timezone.now()
    job.error = job.step = ""
    job.done = job.total = 0
    job.cancel_requested = False
    job.by_agent = job.by_agent or is_agent_acting()
    job.save()
    if not here:
        wake_a_worker(job)


def wake_a_worker(job: Job) -> None:
    """Tell the broker of a queued job, once the transaction commits. If it is down, the row still waits."""

    def send() -> None:
        with _broker() as broker:
            _send(broker, kind_of(job).queue, job.pk)

    if settings.CELERY_BROKER_URL:
        transaction.on_commit(send, robust=True)


def resend_lost_jobs() -> None:
    """Send again the jobs that wait though their queue is empty: they lost their message or their worker."""
    waiting: dict[Queue, list[int]] = defaultdict(list)
    for job_id, kind_name in Job.objects.claimable().order_by("pk").values_list("pk", "kind"):
        waiting[all_kinds()[kind_name].queue].append(job_id)
    for queue, job_ids in waiting.items():
        with _broker() as broker:
            messages = current_app.amqp.queues[queue.value](broker).queue_declare().message_count
            if messages == 0:
                for job_id in job_ids:
                    _send(broker, queue, job_id)


def check_broker() -> None:
    """Raise an error if the broker cannot be reached."""
    with _broker():
        pass


def waiting_job_ids() -> list[int]:
    """Return the jobs that a runner could claim now, oldest first."""
    return list(Job.objects.claimable().order_by("pk").values_list("pk", flat=True))


def claim_job(job_id: int) -> Job | None:
    """Take a job for this process. Of several that try, exactly one gets it, and the others get None."""
    unclaimed = Job.objects.claimable().filter(pk=job_id)
    is_ours = unclaimed.update(
        state=Job.State.RUNNING,
        started_at=timezone.now(),
        heartbeat=timezone.now(),
        attempts=F("attempts") + 1,
        run_after=None,
        runs_alone=False,
    )
    return Job.objects.get(pk=job_id) if is_ours else None


def _send(broker: Any, queue: Queue, job_id: int) -> None:
    current_app.send_task(TASK_NAME, args=[job_id], queue=queue.value, connection=broker)


@contextmanager
def _broker() -> Iterator[Any]:
    """Connect to the broker, or fail at once: a request may be waiting, and lost messages are sent again."""
    with current_app.connection_for_write() as broker:
        yield broker.ensure_connection(max_retries=0)
