"""Keep the job runner (`reproof.runner`) alive as a child process of `serve`."""

import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_RUNNER_COMMAND = (sys.executable, "-P", "-m", "reproof.runner")  # -P: import nothing from the current folder
_WATCH_SECONDS = 1
_MAX_STOP_SECONDS = 5


def supervise_job_runner() -> AbstractContextManager[None]:
    """Run the job runner for the length of the block, starting it again whenever it ends."""
    return supervise_in_thread(_keep_runner_alive)


@contextmanager
def supervise_in_thread(supervise: Callable[[threading.Event], None]) -> Iterator[None]:
    """Run a function in a thread for the length of the block. It must return once its event is set."""
    stopping = threading.Event()
    supervisor = threading.Thread(target=supervise, args=(stopping,), daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join(timeout=_MAX_STOP_SECONDS)


def _keep_runner_alive(stopping: threading.Event) -> None:
    while not stopping.is_set():
        # The runner ends when its input closes, so it cannot outlive a server that was killed.
        with subprocess.Popen(_RUNNER_COMMAND, stdin=subprocess.PIPE, start_new_session=True) as runner:
            while runner.poll() is None and not stopping.is_set():
                stopping.wait(_WATCH_SECONDS)
