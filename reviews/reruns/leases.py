"""Hand reruns to runners, and take them back from those that have gone silent.

A runner holds a rerun by a lease, which is new each time that the rerun is handed out. Every change here is
one statement that names the lease it expects, so two runners never hold the same rerun, on either database.
"""

import uuid
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviews.errors import OutdatedError
from reviews.models import AuditEntry, Rerun, Runner
from reviews.models.reruns import RerunQuerySet
from reviews.reruns import runners
from workspaces.reruns.model import MAX_SECONDS

MAX_ATTEMPTS = 3
MAX_LIVE_LOG_LENGTH = 20_000
_MAX_HOLD = timedelta(seconds=2 * MAX_SECONDS)  # even for a runner that keeps saying that it is alive
_NOT_HELD = "This runner no longer holds that rerun: it has ended, or has gone back to the queue."


def take_next_rerun(runner: Runner) -> Rerun | None:
    """Give a runner the rerun whose turn it is, if any waits.

    Each person's first goes before anyone's second, so nobody waits behind a bulk action.
    """
    waiting = Rerun.objects.waiting().filter(attempts__lt=MAX_ATTEMPTS).order_by("turn", "pk")
    while rerun := waiting.first():
        if _take(runner, rerun):
            return rerun
    return None


@transaction.atomic
def _take(runner: Runner, rerun: Rerun) -> bool:
    """Put a rerun in a runner's hands, unless it has changed since it was read."""
    now = timezone.now()
    was_taken = as_it_was_read(rerun).update(
        state=Rerun.State.RUNNING,
        runner=runner,
        lease=uuid.uuid4(),
        attempts=rerun.attempts + 1,
        started_at=now,
        heartbeat=now,
        live_log="",
    )
    if was_taken:
        rerun.refresh_from_db()
        challenge = rerun.revision.submission.challenge
        AuditEntry.write(
            rerun.author, challenge, "rerun.started", rerun, runner=runner.name, attempt=rerun.attempts
        )
    return bool(was_taken)


def as_it_was_read(rerun: Rerun) -> RerunQuerySet:
    """Select a rerun if nobody has taken it, ended it or sent a heartbeat for it since it was read.

    There is no join, so PostgreSQL tests the whole condition again after waiting for another writer.
    """
    return Rerun.objects.filter(pk=rerun.pk, state=rerun.state, lease=rerun.lease, heartbeat=rerun.heartbeat)


def still_leased(rerun: Rerun) -> RerunQuerySet:
    """Select a rerun if it runs under the lease with which it was read."""
    return Rerun.objects.filter(pk=rerun.pk, state=Rerun.State.RUNNING, lease=rerun.lease)


def reruns_out_of_attempts() -> RerunQuerySet:
    """Return those that no runner will be given again, because each that had one went silent."""
    return Rerun.objects.waiting().filter(attempts__gte=MAX_ATTEMPTS)


def held_rerun(runner: Runner, lease: uuid.UUID) -> Rerun:
    """Return the rerun that a runner holds by this lease, or raise `OutdatedError`.

    After a silence the lease still holds until another runner takes the rerun, so an outage loses no work.
    """
    held = Rerun.objects.unfinished().filter(
        runner=runner, lease=lease, started_at__gt=timezone.now() - _MAX_HOLD
    )
    rerun = held.select_related("revision__submission__challenge").first()
    if rerun is None:
        raise lease_lost()
    return rerun


def lease_lost() -> OutdatedError:
    """Return, for the caller to raise, the refusal of a runner that does not hold a rerun."""
    return OutdatedError(_NOT_HELD)


def record_heartbeat(runner: Runner, lease: uuid.UUID, log: str) -> Rerun:
    """Note that a runner is still at work on a rerun, with the end of its log so far."""
    rerun = held_rerun(runner, lease)
    if not still_leased(rerun).update(heartbeat=timezone.now(), live_log=log[-MAX_LIVE_LOG_LENGTH:]):
        raise lease_lost()
    runners.note_alive(runner)
    return rerun
