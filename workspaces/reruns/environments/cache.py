"""Environments kept for later runs, which any number of processes may share.

Whoever uses an entry holds a shared lock on it, and whoever builds or evicts it an exclusive one. An entry
counts only once it has its record, so one that a killed process left half built is built again.
"""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workspaces.reruns.watching import POLL_SECONDS, Watcher

if sys.platform != "win32":
    import fcntl

MAX_DAYS_UNUSED = 30

_KEY = re.compile(r"[0-9a-f]{32}")
_SIZE_FILE = "size"  # written last, and touched at each use
_DAY = 86_400


class EnvironmentCache:
    """A folder of entries, each named by the hash of what was asked for."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    @contextmanager
    def entry(self, key: str, build: Callable[[Path], None], watcher: Watcher) -> Iterator[Path]:
        """Yield an entry's folder, which `build` fills if it is new. It stays until the block ends."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        entry = self._folder / key
        while True:
            with self._lock(key, fcntl.LOCK_SH) as is_locked:
                if is_locked and (entry / _SIZE_FILE).exists():
                    (entry / _SIZE_FILE).touch()
                    self._evict()
                    yield entry
                    return
            with self._lock(key, fcntl.LOCK_EX) as is_locked:
                if is_locked and not (entry / _SIZE_FILE).exists():
                    _build_entry(entry, build)
            if not is_locked:
                watcher.stop_if_cancelled()
                time.sleep(POLL_SECONDS)

    def _evict(self) -> None:
        """Remove what is abandoned or long unused, and then the least recently used until the rest fits."""
        keys = [lock.stem for lock in self._folder.glob("*.lock") if _KEY.fullmatch(lock.stem)]
        entries = sorted((*_last_use_and_size(self._folder / key), key) for key in keys)
        total_bytes = sum(size for _, size, _ in entries)
        oldest_kept = time.time() - MAX_DAYS_UNUSED * _DAY
        for last_use, size, key in entries:
            if last_use >= oldest_kept and total_bytes <= self._max_bytes:
                return
            with self._lock(key, fcntl.LOCK_EX) as is_locked:
                if is_locked and _last_use_and_size(self._folder / key)[0] == last_use:
                    _remove_entry(self._folder / key)
                    (self._folder / f"{key}.lock").unlink()
                    total_bytes -= size

    @contextmanager
    def _lock(self, key: str, kind: int) -> Iterator[bool]:
        """Try for an entry's lock without waiting, and yield whether it is held."""
        path = self._folder / f"{key}.lock"
        with path.open("ab") as file:
            is_locked = False
            with suppress(BlockingIOError, FileNotFoundError):
                fcntl.flock(file, kind | fcntl.LOCK_NB)
                is_locked = os.path.samestat(os.fstat(file.fileno()), path.stat())  # unless just evicted
            yield is_locked


def folder_size(folder: Path) -> int:
    """Return the size of the files under a folder, which may be changing. Hard links count once."""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = Path(parent, name).lstat()
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


def _build_entry(entry: Path, build: Callable[[Path], None]) -> None:
    _remove_entry(entry)
    entry.mkdir()
    try:
        build(entry)
        (entry / _SIZE_FILE).write_text(str(folder_size(entry)))
    except BaseException:
        _remove_entry(entry)
        raise


def _remove_entry(entry: Path) -> None:
    (entry / _SIZE_FILE).unlink(missing_ok=True)
    shutil.rmtree(entry, ignore_errors=True)


def _last_use_and_size(entry: Path) -> tuple[float, int]:
    try:
        return (entry / _SIZE_FILE).stat().st_mtime, int((entry / _SIZE_FILE).read_text())
    except (OSError, ValueError):
        return 0.0, 0
