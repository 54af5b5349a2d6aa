"""The child process of `serve` that runs jobs when there is no broker.

The job table is the queue. With a broker, this only does the chores that every worker does too.
"""

import os
import threading
from typing import BinaryIO

import django
from django.conf import settings

import reproof.celery  # noqa: F401  (makes the site's Celery app the current one)
from reproof.parent_pipe import take_parent_pipe

_NICENESS = 10  # people who wait for a page come before work in the background


def main() -> None:
    """Do chores and run jobs until the parent process ends."""
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    parent_watcher = threading.Thread(target=_exit_with_parent, args=(take_parent_pipe(),), daemon=True)
    parent_watcher.start()
    django.setup()
    from reproof import background  # noqa: PLC0415 - needs Django set up

    background.start_chores()
    if settings.CELERY_BROKER_URL:
        parent_watcher.join()
    else:
        background.run_jobs_for_ever()


def _exit_with_parent(pipe: BinaryIO) -> None:
    """End this process once the pipe closes: the parent holds the other end, and never writes to it."""
    pipe.read()
    os._exit(0)


if __name__ == "__main__":
    main()
