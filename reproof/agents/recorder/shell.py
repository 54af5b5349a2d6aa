"""Run one command in the user's shell, and keep a bounded part of what it prints."""

import os
import shutil
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path
from typing import IO, cast

from reproof.agents.recorder.processes import APART, MARK_VARIABLE, ProcessTree

_HIDDEN_VARIABLES = ("REPROOF_TOKEN",)
_READ_BYTES = 65_536
_SECONDS_FOR_LAST_OUTPUT = 0.5  # a background job may hold the pipes open for good


def find_bash() -> str | None:
    """Return the path of Bash, or None. On Windows it is Git's, as the system's own starts Linux."""
    if sys.platform == "win32":
        git = shutil.which("git")
        folders = Path(git).parents[:3] if git else ()
        candidates = [folder / "bin" / "bash.exe" for folder in folders]
        return next((str(path) for path in candidates if path.is_file()), None)
    return shutil.which("bash") or shutil.which("/bin/bash")


def name_of_shell() -> str:
    system_shell = "cmd.exe" if sys.platform == "win32" else "sh"
    return "bash" if find_bash() else system_shell


class Capture:
    """The two ends of a stream. A thread reads it for as long as anything writes to it."""

    def __init__(self, stream: IO[bytes], max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._head = bytearray()
        self._tail = bytearray()
        self._length = 0
        self._reader = threading.Thread(target=self._read, args=(stream,), daemon=True)
        self._reader.start()

    def wait_for_end(self, deadline: float) -> None:
        self._reader.join(max(0, deadline - time.monotonic()))

    def text(self, max_bytes: int | None = None) -> str:
        """Return what was printed, less the middle of a long text, where a line says how much is left out."""
        room = min(max_bytes or self._max_bytes, self._max_bytes)
        with self._lock:
            kept = self._head + self._tail
            left_out = self._length - room
        if left_out > 0:
            gap = f"\n[The recorder left out {left_out:,} bytes here.]\n".encode()
            kept = kept[: room // 2] + gap + kept[room // 2 - room :]
        return kept.decode(errors="replace").replace("\r\n", "\n")

    def _read(self, stream: IO[bytes]) -> None:
        head_bytes = self._max_bytes // 2
        with stream:
            while data := stream.read(_READ_BYTES):
                with self._lock:
                    room_in_head = head_bytes - len(self._head)
                    self._head += data[:room_in_head]
                    self._tail += data[room_in_head:]
                    del self._tail[: head_bytes - self._max_bytes]
                    self._length += len(data)


class RunningCommand:
    """A command that has been started. One that cannot be raises `OSError` or `ValueError`."""

    def __init__(self, command: str, folder: Path, max_output_bytes: int) -> None:
        mark = uuid.uuid4().hex
        environment = {name: value for name, value in os.environ.items() if name not in _HIDDEN_VARIABLES}
        bash = find_bash()
        self._shell = subprocess.Popen(
            [bash, "-c", command] if bash else command,
            shell=bash is None,
            bufsize=0,
            cwd=folder,
            env=environment | {MARK_VARIABLE: mark, "PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **APART,
        )
        self.tree = ProcessTree.of_shell(self._shell.pid, mark)
        self._stdout = Capture(cast(IO[bytes], self._shell.stdout), max_output_bytes)
        self._stderr = Capture(cast(IO[bytes], self._shell.stderr), max_output_bytes)

    def wait(self, seconds: float) -> int | None:
        """Return the exit code, or None if the shell is still running after so long."""
        try:
            exit_code = self._shell.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        self._wait_for_output()
        return exit_code

    def end(self) -> None:
        """End the shell and all that it started."""
        self.tree.end()
        self._shell.poll()
        self._wait_for_output()

    def printed(self, max_bytes: int | None = None) -> dict[str, str]:
        return {"stdout": self._stdout.text(max_bytes), "stderr": self._stderr.text(max_bytes)}

    def _wait_for_output(self) -> None:
        deadline = time.monotonic() + _SECONDS_FOR_LAST_OUTPUT
        self._stdout.wait_for_end(deadline)
        self._stderr.wait_for_end(deadline)
