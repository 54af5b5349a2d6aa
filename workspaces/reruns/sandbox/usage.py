"""What all the processes of a sandbox use together, measured from outside."""

import os
import re
from contextlib import suppress
from pathlib import Path

from workspaces.files.limits import Limits
from workspaces.reruns.model import LimitName, RerunLimits
from workspaces.reruns.sandbox.base import WRITABLE_FOLDER

OWN_PROCESSES = 1  # the guest
MAX_FILES = 4 * Limits.files  # an empty file takes no room, but it does take the kernel's memory

_THREADS = re.compile(rb"^Threads:\s+(\d+)", re.MULTILINE)
_MEMORY = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+) kB", re.MULTILINE)
_SHARE_OF_MEMORY = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+) kB", re.MULTILINE)


def limit_passed_by(first_process: int, limits: RerunLimits) -> LimitName | None:
    """Return the limit that the sandbox of `first_process` has passed by now, if any.

    Raise `OSError` if it cannot be measured, as when it has just ended.
    """
    root = Path(f"/proc/{first_process}/root")
    disk = os.statvfs(f"{root}{WRITABLE_FOLDER}")
    if disk.f_bavail == 0 or disk.f_files - disk.f_ffree > MAX_FILES:
        return "disk"
    processes = [entry for entry in (root / "proc").iterdir() if entry.name.isdecimal()]
    statuses = [_read_of_live_thread(process, "status", _MEMORY) for process in processes]
    if sum(_total(_THREADS, status) for status in statuses) > limits.processes + OWN_PROCESSES:
        return "processes"
    kilobytes = [_total(_MEMORY, status) for status in statuses]
    if sum(kilobytes) * 1024 <= limits.memory_bytes:
        return None
    # Forked workers share most of their pages. Finding each one's share is slower, so it waits until now.
    rollups = [_read_of_live_thread(process, "smaps_rollup", _SHARE_OF_MEMORY) for process in processes]
    shares = [_total(_SHARE_OF_MEMORY, rollup) for rollup in rollups]
    used = sum(share or whole for share, whole in zip(shares, kilobytes, strict=True))
    return "memory" if used * 1024 > limits.memory_bytes else None


def _read_of_live_thread(process: Path, name: str, figures: re.Pattern[bytes]) -> bytes:
    """Return one of a process's files, or a thread's if its first thread has ended and so shows no memory."""
    text = b""
    with suppress(OSError):
        text = (process / name).read_bytes()
    if not figures.search(text):
        with suppress(OSError, StopIteration):
            thread = next(task for task in (process / "task").iterdir() if task.name != process.name)
            text = (thread / name).read_bytes()
    return text


def _total(figures: re.Pattern[bytes], text: bytes) -> int:
    return sum(map(int, figures.findall(text)))
