"""The first process in the sandbox: unpack the workspace, run the command, and send back what it wrote.

This runs by itself under whichever Python the work asks for, so it imports nothing of Reproof. The command
has the same user. Nothing outside relies on this being left in peace: `parcels.py` trusts none of its answer.
"""

from __future__ import annotations

import ctypes
import json
import os
import re
import resource
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

_PR_SET_DUMPABLE = 4
_UNPACKED_AT = 1_600_000_000  # long ago, so that any writing changes a file's time
_CHUNK_BYTES = 1 << 20
_EXIT_NOT_STARTED = 127
_EXIT_SIGNALLED = 128


def main() -> None:
    """Do the job that the first argument's file describes, and answer on the descriptor in the second."""
    job = json.loads(Path(sys.argv[1]).read_bytes())
    os.set_inheritable(int(sys.argv[2]), False)
    answer = os.fdopen(int(sys.argv[2]), "wb")
    workspace = Path(job["workspace"])
    for folder in job["folders"]:
        Path(folder).mkdir(parents=True, exist_ok=True)
    _unpack(sys.stdin.buffer, workspace)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    unpacked = {name: _identity(status) for name, status in _entries(workspace)}

    with suppress(OSError):  # should the machine run short of memory, this goes before the site does
        Path("/proc/self/oom_score_adj").write_text("1000")
    # The command can neither signal a first process nor, after this, reach into its memory.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    _send(answer, {"kind": "started"})
    started = time.monotonic()
    exit_code = _run(job)
    seconds = time.monotonic() - started
    is_disk_full = os.statvfs(job["writable"]).f_bavail == 0
    _end_all_others()
    _send(answer, {"kind": "ended", "exit_code": exit_code, "seconds": seconds, "disk_full": is_disk_full})

    wanted = re.compile(job["wanted"], re.DOTALL)
    for name, status in _entries(workspace):
        if unpacked.get(name) == _identity(status):
            continue
        if wanted.fullmatch(name):
            _send_file(answer, "file", workspace, name, status)
        else:
            _send(answer, {"kind": "also_written", "name": name})
    for name, status in _entries(Path(job["side"])):
        _send_file(answer, "side_file", Path(job["side"]), name, status)
    _send(answer, {"kind": "complete"})


def _unpack(parcel: IO[bytes], workspace: Path) -> None:
    for line in iter(parcel.readline, b""):
        heading = json.loads(line)
        path = workspace / heading["name"]
        if heading["kind"] == "folder":
            path.mkdir(parents=True, exist_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            _copy(parcel, file, heading["size"])
        path.chmod(0o755)  # an upload does not say which of its files are programs
        os.utime(path, (_UNPACKED_AT, _UNPACKED_AT))


def _run(job: dict[str, Any]) -> int:
    """Run the command, and return its exit code as a shell would."""
    command = os.fork()
    if command == 0:
        try:
            _become_command(job)
        except (OSError, ValueError) as error:
            print(error, file=sys.stderr, flush=True)
        os._exit(_EXIT_NOT_STARTED)
    while True:
        ended, status = os.wait()  # orphans come here too
        if ended == command:
            return _EXIT_SIGNALLED + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _become_command(job: dict[str, Any]) -> None:
    for name, limit in job["resources"].items():
        kind = getattr(resource, name)
        ceiling = resource.getrlimit(kind)[1]
        allowed = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
        resource.setrlimit(kind, (allowed, allowed))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.setsid()
    os.chdir(job["folder"])
    os.execvpe(job["arguments"][0], job["arguments"], job["variables"])


def _end_all_others() -> None:
    """Kill what the command left running, so that no file changes while it is read."""
    with suppress(ProcessLookupError, ChildProcessError):
        while True:
            os.kill(-1, signal.SIGKILL)
            os.wait()


def _entries(top: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yield all but the folders under `top`, following no link."""
    folders = [] if top.is_symlink() else [""]
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(top / folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
                else:
                    yield folder + entry.name, entry.stat(follow_symlinks=False)


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_mtime_ns, status.st_size


def _send_file(answer: IO[bytes], kind: str, top: Path, name: str, status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode) or not os.access(top / name, os.R_OK):
        _send(answer, {"kind": "refused", "name": name})
        return
    _send(answer, {"kind": kind, "name": name, "size": status.st_size})
    with (top / name).open("rb") as file:
        _copy(file, answer, status.st_size)


def _send(answer: IO[bytes], heading: dict[str, Any]) -> None:
    answer.write(json.dumps(heading).encode() + b"\n")
    answer.flush()


def _copy(source: IO[bytes], target: IO[bytes], size: int) -> None:
    while size:
        chunk = source.read(min(size, _CHUNK_BYTES))
        if not chunk:
            raise EOFError
        target.write(chunk)
        size -= len(chunk)


if __name__ == "__main__":
    if os.getpid() != 1:
        raise SystemExit("This must be the first process of a sandbox.")
    main()
