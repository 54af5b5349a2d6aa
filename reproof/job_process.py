"""The process in which a background job runs. `reviews.jobs.watching` starts it, feeds it and may kill it."""

import logging
import os
import queue
import sys
import threading
from typing import BinaryIO

import django
from django.db import close_old_connections

import reproof.celery  # noqa: F401  (makes the site's Celery app the current one)
from reproof.parent_pipe import take_parent_pipe

logger = logging.getLogger("reproof.job_process")


def main() -> None:
    """Perform each job that the parent names, and answer with a line when it has ended."""
    answers = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that nothing which a library prints is an answer
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read_until_parent_ends, args=(take_parent_pipe(), requests), daemon=True).start()
    django.setup()
    from reviews.jobs import kinds  # noqa: PLC0415 - needs Django set up

    kinds.all_kinds()  # which loads the handlers before anyone waits for them
    while True:
        job_id, attempts = map(int, requests.get().split())
        try:
            _perform(job_id, attempts)
        except Exception as error:  # not even its ending could be recorded
            logger.error("Job %s will be taken up again: %s", job_id, error)
        os.write(answers, b"\n")


def _perform(job_id: int, attempts: int) -> None:
    """Perform a job that the parent has claimed, unless another worker has claimed it since."""
    from reviews.jobs import running  # noqa: PLC0415 - needs Django set up
    from reviews.models import Job  # noqa: PLC0415 - likewise

    close_old_connections()
    if job := Job.objects.filter(pk=job_id, attempts=attempts).first():
        running.perform_leased_job(job, in_background=True)


def _read_until_parent_ends(pipe: BinaryIO, requests: "queue.SimpleQueue[bytes]") -> None:
    """Pass on the parent's lines. Its end of the pipe closes when it ends, and then so does this process."""
    for line in pipe:
        requests.put(line)
    os._exit(0)


if __name__ == "__main__":
    main()
