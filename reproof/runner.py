"""The child process of `serve` that runs jobs when there is no broker.

The job table is the queue. With a broker, this only sends again the jobs that seem to have been lost.
"""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_POLL_SECONDS = 0.2
_RESEND_SECONDS = 60

logger = logging.getLogger(__name__)


@contextmanager
def supervised() -> Iterator[None]:
    """Keep a runner alive for the length of the block."""
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            command = [sys.executable, "-P", "-m", __name__]
            # The child ends when its input closes, so it cannot outlive a server that was killed.
            with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
                while child.poll() is None and not stopping.wait(1):
                    pass

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(timeout=5)


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    import django
    from django.conf import settings
    from django.db import close_old_connections

    import reproof.celery  # noqa: F401

    django.setup()
    from reviews import tasks
    from reviews.domain import jobs

    while True:
        try:
            close_old_connections()
            for job_id in jobs.waiting():
                if settings.CELERY_BROKER_URL:
                    jobs.send(job_id)
                else:
                    tasks.run_job.apply((job_id,))
        except Exception:
            logger.exception("The job runner will try again.")
            time.sleep(5)
        time.sleep(_RESEND_SECONDS if settings.CELERY_BROKER_URL else _POLL_SECONDS)


if __name__ == "__main__":
    main()
