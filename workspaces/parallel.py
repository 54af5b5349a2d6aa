"""Further processes for work on files, which give way to all others and end with their parent."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor

from django.conf import settings
from django.utils.log import configure_logging

from workspaces.garbage import collect_garbage_seldom

_MAX_PROCESSES = 4  # one process writes to the database, and cannot keep up with more
_NICENESS = 10  # people who wait for a page come before work in the background


def worker_process_count() -> int:
    """Return how many worker processes are worth starting on this machine."""
    if hasattr(os, "sched_getaffinity"):
        return min(len(os.sched_getaffinity(0)), _MAX_PROCESSES)
    return min(os.cpu_count() or 1, _MAX_PROCESSES)


def make_process_pool(processes: int) -> ProcessPoolExecutor:
    """Return a pool of low-priority worker processes, which have Django's settings but not its models."""
    # Python would otherwise import from the current folder, which may be a submission's.
    os.environ["PYTHONSAFEPATH"] = "1"
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(processes, mp_context=context, initializer=_set_up_worker)


def _set_up_worker() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    collect_garbage_seldom()
    configure_logging(settings.LOGGING_CONFIG, settings.LOGGING)


def _exit_with_parent() -> None:
    """Wait for the parent process to end, and then end this one."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
