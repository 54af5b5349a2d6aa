"""How files pass between the site and a runner: a list of paths and sizes, and their bytes end to end.

There is no archive to parse, and no file is written under its own name. Whoever receives them computes the
hashes. Nothing here needs Django.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from workspaces.files.limits import RefusedError
from workspaces.files.trees import Blob, DiskOpener, FileTree
from workspaces.reruns.bounds import Count, WorkspacePath

_CHUNK_BYTES = 1024 * 1024


@dataclass(frozen=True)
class JoinedFile:
    """One of the files whose bytes are sent together."""

    path: WorkspacePath
    size: Count


def list_files(tree: FileTree) -> list[JoinedFile]:
    return [JoinedFile(path, blob.size) for path, blob in tree.files.items()]


def join_files(tree: FileTree) -> Iterator[bytes]:
    """Yield the bytes of all files, in the order of `list_files`."""
    for path in tree:
        with tree.open(path) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk


def split_files(listing: Sequence[JoinedFile], joined: IO[bytes], folder: Path) -> FileTree:
    """Write each listed file into `folder` under a number, and return them as a tree.

    Raise `RefusedError` unless the bytes are exactly as many as the list says.
    """
    files = {}
    opener = DiskOpener()
    for number, listed in enumerate(listing):
        place = folder / str(number)
        sha256 = _copy_exactly(listed.size, joined, place)
        files[listed.path] = Blob(sha256, listed.size)
        opener[sha256] = str(place)
    if joined.read(1):
        raise RefusedError("The files are longer than their list says.")
    return FileTree(files, opener)


def _copy_exactly(size: int, source: IO[bytes], place: Path) -> str:
    """Copy the next `size` bytes to a new file, and return their SHA-256."""
    hasher = hashlib.sha256()
    with place.open("wb") as copy:
        while remaining := size - copy.tell():
            chunk = source.read(min(remaining, _CHUNK_BYTES))
            if not chunk:
                raise RefusedError("The files are shorter than their list says.")
            hasher.update(chunk)
            copy.write(chunk)
    return hasher.hexdigest()
