"""The work that the job runner and the Celery workers repeat for as long as they live."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import NoReturn

from django.conf import settings
from django.db import close_old_connections, connection

from reviews.cases import refresh_jobs
from reviews.jobs import kept_uploads, queueing
from reviews.jobs.slots import JobSlots
from reviews.results import participant_sums
from workspaces.files import scratch
from workspaces.storage import store

_POLL_INTERVAL = timedelta(seconds=0.2)
_RESEND_INTERVAL = timedelta(seconds=5)
_PAUSE_AFTER_ERROR = timedelta(seconds=5)
_MAX_IDLE_CONNECTION = timedelta(seconds=5)  # what pauses for longer closes its database connection meanwhile

logger = logging.getLogger(__name__)


def start_chores() -> None:
    """Start threads that drop litter, queue what an upgrade left stale, store sums and resend lost jobs."""
    _start_repeating(store.drop_unused_copies, every=timedelta(minutes=1))
    _start_repeating(scratch.drop_abandoned_folders, every=timedelta(minutes=1))
    _start_repeating(_drop_stray_uploads, every=timedelta(hours=1))
    _start_repeating(_drop_partial_files, every=timedelta(hours=1))
    _start_repeating(refresh_jobs.queue_rereading, every=timedelta(days=1))
    _start_repeating(participant_sums.store_outdated_sums, every=timedelta(seconds=10))
    if settings.CELERY_BROKER_URL:
        _start_repeating(queueing.resend_lost_jobs, every=_RESEND_INTERVAL)


def run_jobs_for_ever() -> NoReturn:
    """Poll the job table, and hand waiting jobs to the slots that are free."""
    slots = JobSlots()

    def fill_slots() -> None:
        slots.fill()
        slots.wait_for_an_ending(_POLL_INTERVAL)

    _repeat(fill_slots, timedelta())


def _drop_stray_uploads() -> None:
    kept_uploads.drop_stray_uploads(older_than=timedelta(days=1))


def _drop_partial_files() -> None:
    store.drop_partial_files(older_than=timedelta(hours=1))


def _start_repeating(chore: Callable[[], None], *, every: timedelta) -> None:
    threading.Thread(target=_repeat, args=(chore, every), daemon=True).start()


def _repeat(work: Callable[[], None], pause: timedelta) -> NoReturn:
    """Call `work` again and again, with a pause after each call. An error is logged, and stops nothing."""
    while True:
        try:
            close_old_connections()
            work()
            if pause > _MAX_IDLE_CONNECTION:
                connection.close()
        except Exception as error:
            logger.error("The job runner will try again: %s", error)
            time.sleep(_PAUSE_AFTER_ERROR.total_seconds())
        time.sleep(pause.total_seconds())
