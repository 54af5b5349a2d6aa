"""Keep a runner alive as a child process of `serve`, but only while some challenge has reruns turned on."""

import logging
import os
import re
import subprocess
import sys
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections

from reproof.supervisor import supervise_in_thread
from reviews.models import Challenge
from reviews.reruns import runners

_COMMAND = (sys.executable, "-P", "-m", "reproof.reruns")  # -P: import nothing from the current folder
_WATCH_SECONDS = 2
_RESTART_SECONDS = 30  # after a runner has ended by itself
# The site's settings and secrets, which neither the runner nor its installer needs.
_NOT_INHERITED = re.compile(r"DATABASE_URL|PG|CELERY_|AWS_|HF_|DJANGO_|REPROOF_(?!RERUN_)")

logger = logging.getLogger(__name__)


def supervise_local_runner(address: str) -> AbstractContextManager[None]:
    """Start and stop the runner as the challenges' settings ask, for the length of the block."""
    if not settings.HAS_LOCAL_RUNNER:
        return nullcontext()
    return supervise_in_thread(partial(_supervise, address))


def _supervise(address: str, stopping: threading.Event) -> None:
    while not stopping.wait(_WATCH_SECONDS):
        try:
            if _reruns_are_on(if_unknown=False):
                _keep_runner(address, stopping)
        except (DatabaseError, OSError) as error:
            logger.error("The local runner will be started again: %s", error)
            stopping.wait(_RESTART_SECONDS)


def _keep_runner(address: str, stopping: threading.Event) -> None:
    """Run one runner until it ends or is no longer wanted. It stops when its input closes."""
    environment = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.match(name)}
    with (
        runners.local_runner_token() as token,
        subprocess.Popen(
            [*_COMMAND, address], stdin=subprocess.PIPE, env=environment, text=True, start_new_session=True
        ) as runner,
    ):
        print(token, file=runner.stdin, flush=True)
        while runner.poll() is None:
            if stopping.wait(_WATCH_SECONDS) or not _reruns_are_on(if_unknown=True):
                return
    stopping.wait(_RESTART_SECONDS)


def _reruns_are_on(*, if_unknown: bool) -> bool:
    """Say whether any challenge has reruns on. While the database is down, nothing starts or stops."""
    try:
        close_old_connections()
        return Challenge.objects.filter(allows_reruns=True).exists()
    except DatabaseError:
        return if_unknown
