"""Read, write and survey the files of the work folder."""

import hashlib
import os
import posixpath
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workspaces.files.litter import is_litter
from workspaces.files.members import IGNORED_FOLDERS
from workspaces.files.trees import ancestors

MAX_READ_CHARACTERS = 1_000_000

# Installed packages are no part of the work, and are most of its files.
_SKIPPED_FOLDERS = IGNORED_FOLDERS | {"node_modules", "site-packages", ".cache", ".hg", ".svn"}
_SIGNS_OF_AN_ENVIRONMENT = frozenset({"pyvenv.cfg", "conda-meta"})


class RefusedPathError(Exception):
    """A file cannot be read or written as asked. The message is for the agent."""


class Stamp(NamedTuple):
    """What shows that a file was written, without reading it."""

    size: int
    modified_ns: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        # A listing on Windows has no inodes.
        return cls(status.st_size, status.st_mtime_ns, 0 if sys.platform == "win32" else status.st_ino)


class WorkFolder:
    """The folder that the agent works in. `log_files` may lie inside it, and are no part of the work."""

    def __init__(self, root: Path, log_files: Collection[Path]) -> None:
        self.root = root
        self._log_files = log_files
        self._log_names = [self.name_of(path) for path in log_files if path.is_relative_to(root)]

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def read_lines(self, spelled: str, first: int | None, last: int | None) -> str:
        """Return lines of a text file, counted from 1, or as many as fit and where to go on."""
        path = self._locate(spelled)
        if first and last and last < first:
            raise RefusedPathError(f"end_offset ({last}) is before start_offset ({first}).")
        if not path.is_file():
            raise RefusedPathError(
                f"'{spelled}' is not a file." if path.exists() else f"No file '{spelled}'."
            )
        try:
            return _read_lines(path, first or 1, last)
        except UnicodeDecodeError:
            raise RefusedPathError(f"'{spelled}' is not UTF-8 text. Convert it with execute_cmd.") from None

    def write(self, spelled: str, data: bytes) -> Path:
        """Write a file and the folders above it, and return where it really is."""
        path = self._locate(spelled)
        if any(_is_same_file(path, log_file) for log_file in self._log_files):
            raise RefusedPathError(f"'{spelled}' is the recorder's own log. Use export_log to write it.")
        if path.exists() and not path.is_file():
            raise RefusedPathError(f"'{spelled}' is not a file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path.resolve()

    def survey(self) -> dict[str, Stamp]:
        """Return the stamp of each file and link, by its name. Links are not followed."""
        stamps: dict[str, Stamp] = {}
        prefixes = [""]
        while prefixes:
            prefix = prefixes.pop()
            for entry in self._entries_in(prefix):
                try:
                    if entry.is_dir(follow_symlinks=False):
                        prefixes.append(f"{prefix}{entry.name}/")
                    else:
                        stamps[prefix + entry.name] = Stamp.of(entry.stat(follow_symlinks=False))
                except OSError:
                    continue  # it was removed meanwhile
        for name in self._log_names:
            stamps.pop(name, None)
        return stamps

    def is_surveyed(self, name: str) -> bool:
        """Say whether `survey` would find a file, or passes over a folder that it lies in."""
        return all(self._entries_in(f"{folder}/") for folder in ancestors(posixpath.dirname(name)) if folder)

    def hash_file(self, name: str) -> str | None:
        """Return a file's SHA-256, or None if it cannot be read."""
        with suppress(OSError), (self.root / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return None

    def is_plain_file(self, name: str) -> bool:
        path = self.root / name
        with suppress(OSError):
            return not path.is_symlink() and path.is_file()
        return False

    def _entries_in(self, prefix: str) -> list[os.DirEntry[str]]:
        """Return what a folder holds, or nothing if it is a tool's own or cannot be listed."""
        if posixpath.basename(prefix.rstrip("/")) in _SKIPPED_FOLDERS or is_litter(prefix):
            return []
        with suppress(OSError), os.scandir(self.root / prefix) as listing:
            entries = list(listing)
            is_environment = any(entry.name in _SIGNS_OF_AN_ENVIRONMENT for entry in entries)
            return [] if prefix and is_environment else entries
        return []

    def _locate(self, spelled: str) -> Path:
        """Return where a path leads, after any links, if that is within the work folder."""
        path = Path(os.path.realpath(self.root / spelled))
        if not path.is_relative_to(self.root):
            raise RefusedPathError(f"Path '{spelled}' is outside the working directory '{self.root}'")
        return path


def _is_same_file(path: Path, other: Path) -> bool:
    """Say whether two paths name one file, as they may in another letter case or through a hard link."""
    with suppress(OSError):
        return path == other or path.samefile(other)
    return False


def _read_lines(path: Path, first: int, last: int | None) -> str:
    pieces = []
    room = MAX_READ_CHARACTERS
    number = 1
    with path.open(encoding="utf-8") as file:
        while (last is None or number <= last) and (piece := file.readline(MAX_READ_CHARACTERS + 1)):
            if number >= first:
                pieces.append(piece[:room])
                room -= len(piece)
            if room < 0:
                limit = f"its limit of {MAX_READ_CHARACTERS:,} characters"
                pieces.append(
                    f"\n[The recorder stopped in line {number}, at {limit}. Read on by start_offset.]"
                )
                break
            number += piece.endswith("\n")
    return "".join(pieces)
