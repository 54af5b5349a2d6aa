"""Find and end all the processes of a command, even after the recorder itself was killed.

Run as a program, this is the guard: it is told which commands are running, and ends them once the recorder
is gone. It loads nothing slow.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

# In a command's environment. A daemon leaves its parent and its session, but inherits this.
MARK_VARIABLE = "REPROOF_RECORDED_COMMAND"
_SECONDS_TO_TIDY_UP = 1.0
_SECONDS_TO_DIE = 3.0
_POLL_SECONDS = 0.02

# The arguments of `Popen` that keep a child out of reach of the signals that are meant for the recorder.
APART: dict[str, Any]
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    APART = {"start_new_session": True}


class ProcessTree(NamedTuple):
    """A command's shell, and all that descends from it."""

    pid: int
    mark: str
    started: float  # no member is older

    @classmethod
    def of_shell(cls, pid: int, mark: str) -> "ProcessTree":
        with suppress(psutil.Error):
            return cls(pid, mark, psutil.Process(pid).create_time())
        return cls(pid, mark, psutil.Process().create_time())

    def members(self) -> set[psutil.Process]:
        """Return the processes that are still alive."""
        members: set[psutil.Process] = set()
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process not in members and self._has_started(process):
                    members.update([process], process.children(recursive=True))
        return set(filter(_is_alive, members))

    def end(self) -> None:
        """Ask each process to stop, and soon kill those that are left, with any that they started."""
        alive = self.members()
        for process in alive:
            with suppress(psutil.Error):
                process.terminate()
        asked_at = time.monotonic()
        while alive and (waited := time.monotonic() - asked_at) < _SECONDS_TO_DIE:
            if waited > _SECONDS_TO_TIDY_UP:
                for process in alive | self.members():
                    with suppress(psutil.Error):
                        process.kill()
            time.sleep(_POLL_SECONDS)
            alive = set(filter(_is_alive, alive)) or self.members()

    def _has_started(self, process: psutil.Process) -> bool:
        if process.create_time() < self.started:
            return False
        if sys.platform != "win32" and os.getsid(process.pid) == self.pid:
            return True
        mark: str | None = process.environ().get(MARK_VARIABLE)
        return mark == self.mark


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


class Guard:
    """The recorder's side of the guard, which is started with the first command."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[ProcessTree] = set()
        self._process: subprocess.Popen[bytes] | None = None

    def watch(self, tree: ProcessTree) -> None:
        with self._lock:
            self._running.add(tree)
            self._tell()

    def release(self, tree: ProcessTree) -> None:
        with self._lock:
            self._running.discard(tree)
            self._tell()

    def close(self) -> None:
        with self._lock:
            if self._process:
                self._process.communicate()

    def _tell(self) -> None:
        """Send the running commands. Without a guard they still run, and are still recorded."""
        with suppress(OSError, ValueError):
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", __file__],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    **APART,
                )
            if self._process.stdin:
                self._process.stdin.write(json.dumps(list(self._running)).encode() + b"\n")


def _stand_guard() -> None:
    last_line = "[]"
    while line := sys.stdin.readline():
        last_line = line
    for fields in json.loads(last_line):
        ProcessTree(*fields).end()


if __name__ == "__main__":
    _stand_guard()
