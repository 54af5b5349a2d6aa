"""Note which files change while which commands are at work.

The folder is surveyed whenever a command starts or ends. What differs from the survey before is put down to
the commands that ran between the two. If none did, someone else changed it, and it is not recorded: the last
hash of a file is then still the one that an action left.
"""

import hashlib
import posixpath
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

from reproof.agents.recorder.journal import Journal, Json
from reproof.agents.recorder.processes import ProcessTree
from reproof.agents.recorder.work_folder import Stamp, WorkFolder
from workspaces.files.litter import is_litter

# For one survey. Further files are only counted, and further bytes leave a file with only its size.
MAX_LISTED_FILES = 2000
MAX_HASHED_BYTES = 4_000_000_000

_SECOND_NS = 1_000_000_000
# How long a file system may give the same time to two writes: most of them, and those that count in seconds.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2 * _SECOND_NS


class ChangeWatcher:
    """Writes the journal's `changes` lines. Any thread may use it."""

    def __init__(self, folder: WorkFolder, journal: Journal) -> None:
        self._folder = folder
        self._journal = journal
        self._lock = threading.Lock()
        self._stamps: dict[str, Stamp] = {}
        self._running: set[int] = set()
        self._background: dict[int, ProcessTree] = {}  # of the commands that ended and left processes behind
        self._listed: set[str] = set()
        self._last_seen_at = datetime.now(UTC)

    def command_starts(self, action_id: int) -> None:
        with self._lock:
            self._look()
            self._running.add(action_id)
            _wait_for_next_tick(max((stamp.modified_ns for stamp in self._stamps.values()), default=0))

    def command_ended(self, action_id: int, left_running: ProcessTree | None) -> None:
        with self._lock:
            try:
                self._look()
            finally:
                self._running.discard(action_id)
            if left_running:
                self._background[action_id] = left_running

    def catch_up(self) -> None:
        """Record what commands that are still at work have changed so far."""
        with self._lock:
            if self._running or self._background:
                self._look()

    def write_file(self, action_id: int, spelled: str, data: bytes) -> None:
        """Write a file for an action, so that no command that runs meanwhile is taken to have written it."""
        with self._lock:
            path = self._folder.write(spelled, data)
            name = self._folder.name_of(path)
            if self._folder.is_surveyed(name):
                self._stamps[name] = Stamp.of(path.stat())
                written = {name: {"sha256": hashlib.sha256(data).hexdigest(), "bytes": len(data)}}
                self._record({"by": [action_id], "written": written})

    def _look(self) -> None:
        background = sorted(self._background)
        # Before the survey, which then sees the last that an ended job wrote.
        self._background = {job: tree for job, tree in self._background.items() if tree.members()}
        before = self._stamps
        self._stamps = self._folder.survey()
        at_work = sorted({*self._running, *background})
        if not at_work:
            return
        written = [name for name, stamp in self._stamps.items() if before.get(name) != stamp]
        changed = [name for name in (*written, *(before.keys() - self._stamps.keys())) if not is_litter(name)]
        if changed:
            listed = self._most_telling(changed)
            changes = {
                "by": at_work,
                "in_background": background,
                "written": self._describe([name for name in listed if name in self._stamps]),
                "deleted": sorted(name for name in listed if name not in self._stamps),
                "unlisted": len(changed) - len(listed),
            }
            self._record({key: value for key, value in changes.items() if value})

    def _most_telling(self, names: list[str]) -> list[str]:
        """Return those to list: files whose last hash is now outdated first, and crowded folders last."""
        in_folder = Counter(map(posixpath.dirname, names))
        in_top_folder = Counter(name.partition("/")[0] for name in names)

        def rank(name: str) -> tuple[bool, int, int, str]:
            top_folder = name.partition("/")[0]
            return (
                name not in self._listed,
                in_top_folder[top_folder],
                in_folder[posixpath.dirname(name)],
                name,
            )

        return sorted(names, key=rank)[:MAX_LISTED_FILES]

    def _describe(self, names: list[str]) -> Json:
        """Return each file's hash and size. A link, a pipe or a socket has neither."""
        described: Json = {name: {} for name in sorted(names)}
        room = MAX_HASHED_BYTES
        for name in sorted(filter(self._folder.is_plain_file, names), key=self._stamps.__getitem__):
            size = self._stamps[name].size
            room -= size
            described[name] = {"sha256": self._folder.hash_file(name) if room >= 0 else None, "bytes": size}
        return described

    def _record(self, changes: Json) -> None:
        # Readers order the changes by this time, so it must rise even where the clock does not.
        self._last_seen_at = max(datetime.now(UTC), self._last_seen_at + timedelta(microseconds=2))
        self._listed.update(changes.get("written", ()))
        self._journal.append("changes", {"seen_at": self._last_seen_at.isoformat()} | changes)


def _wait_for_next_tick(newest_ns: int) -> None:
    """Wait until writing even the newest file again would change its time."""
    tick_ns = _FINE_TICK_NS if newest_ns % _SECOND_NS else _COARSE_TICK_NS
    age_ns = time.time_ns() - newest_ns
    time.sleep((max(0, tick_ns - age_ns) if age_ns >= 0 else _FINE_TICK_NS) / _SECOND_NS)
