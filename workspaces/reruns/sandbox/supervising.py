"""Following a started sandbox until it ends, and ending it when it passes a limit."""

import json
import os
import selectors
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import replace

from workspaces.reruns.model import CouldNotRunError, LimitName, RerunLimits
from workspaces.reruns.sandbox.base import Returned
from workspaces.reruns.sandbox.parcels import MAX_HEADING_BYTES, read_answer
from workspaces.reruns.sandbox.usage import limit_passed_by
from workspaces.reruns.watching import POLL_SECONDS, RunLog, Watcher
from workspaces.text.strings import one_line

_MAX_SECONDS_TO_COPY = 120  # the workspace in, and likewise the outputs out
_MAX_SECONDS_TO_DIE = 10
_CHUNK_BYTES = 1 << 16
_FIRST_POLL_SECONDS = 0.02  # a young sandbox is looked at more often, so that a short one is seen at all


class Supervisor:
    """Reads a sandbox's log and answer, and keeps it to its limits."""

    def __init__(self, process: "subprocess.Popen[bytes]", limits: RerunLimits, watcher: Watcher) -> None:
        self._process = process
        self._limits = limits
        self._watcher = watcher
        self._log = RunLog(watcher)
        self._answer = bytearray()
        self._information = bytearray()  # from bubblewrap itself
        self._first_process: int | None = None
        self._started: float | None = None
        self._has_ended = False
        self._deadline = time.monotonic() + _MAX_SECONDS_TO_COPY
        self._next_look = 0.0

    def follow(self, *, log: int, answer: int, information: int) -> tuple[Returned, str]:
        """Read the three pipes to their ends, and return what came back and the log."""
        try:
            limit_passed = self._read_pipes(log, answer, information)
        finally:
            self._kill()
        printed = self._log.finish()
        if self._started is None:
            raise CouldNotRunError(
                f"The sandbox did not start: {one_line(printed[-600:], 600) or 'no reason given'}"
            )
        seconds = time.monotonic() - self._started
        if limit_passed:
            return Returned(seconds=seconds, limit_passed=limit_passed), printed
        returned = read_answer(bytes(self._answer), self._limits.output_bytes) or Returned(seconds=seconds)
        # The guest's clock is not to be trusted beyond ours, which starts a moment later.
        return replace(returned, seconds=min(returned.seconds, seconds + POLL_SECONDS)), printed

    def _read_pipes(self, log: int, answer: int, information: int) -> LimitName | None:
        with selectors.DefaultSelector() as selector:
            selector.register(log, selectors.EVENT_READ, self._log.add)
            selector.register(answer, selectors.EVENT_READ, self._take_answer)
            selector.register(information, selectors.EVENT_READ, self._take_information)
            while selector.get_map():
                for pipe, _ in selector.select(max(0, self._next_look - time.monotonic())):
                    if chunk := os.read(pipe.fd, _CHUNK_BYTES):
                        pipe.data(chunk)
                    else:
                        selector.unregister(pipe.fd)
                if limit_passed := self._limit_passed():
                    return limit_passed
        return None

    def _take_information(self, chunk: bytes) -> None:
        self._information += chunk
        if self._first_process is None and self._information.rstrip().endswith(b"}"):
            with suppress(ValueError):
                self._first_process = int(json.loads(self._information)["child-pid"])

    def _take_answer(self, chunk: bytes) -> None:
        """Keep the guest's answer, whose first line says that the command starts and second that it ended."""
        self._answer += chunk
        if self._started is None:
            self._started = time.monotonic()
            self._deadline = self._started + self._limits.seconds
        if not self._has_ended and self._answer.count(b"\n", 0, _CHUNK_BYTES) > 1:
            self._has_ended = True
            self._deadline = time.monotonic() + _MAX_SECONDS_TO_COPY

    def _limit_passed(self) -> LimitName | None:
        if self._log.size > self._limits.output_bytes:
            return "output"
        if len(self._answer) > self._limits.output_bytes + MAX_HEADING_BYTES:
            return "output"
        now = time.monotonic()
        if now > self._deadline:
            return "time"
        if now < self._next_look:
            return None
        age = now - (self._started or now)
        self._next_look = now + min(max(age / 4, _FIRST_POLL_SECONDS), POLL_SECONDS)
        self._watcher.stop_if_cancelled()
        if self._started is None or self._first_process is None:
            return None
        try:
            return limit_passed_by(self._first_process, self._limits)
        except OSError:  # it has just ended; the self-test shows that a living one can be measured
            return None

    def _kill(self) -> None:
        """End the first process, with which the kernel ends all others, and then bubblewrap."""
        # Bubblewrap ends as soon as that process has, so while it lives the number means no other.
        if self._first_process is not None and self._process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._first_process, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout=_MAX_SECONDS_TO_DIE)
        self._process.kill()
        self._process.wait()
