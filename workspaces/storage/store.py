"""The content-addressed store: bytes go in once, under their SHA-256, and never change.

A stored file is a *blob*. The store is a folder or a bucket. A bucket's blobs are read from *copies*, which
each machine keeps in a cache of its own.
"""

import errno
import hashlib
import io
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any, Literal

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.utils import timezone

from workspaces.files.limits import RefusedError
from workspaces.files.trees import Blob, FileTree
from workspaces.progress import Progress

SHA256_PATTERN = re.compile(r"[0-9a-f]{64}")
MAX_COPY_IDLE_SECONDS = 600
_CHUNK_BYTES = 1024 * 1024
_FILES_STORED_TOGETHER = 8

BlobFault = Literal["missing", "damaged"]


class AtomicFolderStorage(FileSystemStorage):
    """A folder where a file appears whole or not at all, so that a crash cannot leave half of one."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        """Keep the name even if it is taken, where Django would make up another."""
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, partial_name = tempfile.mkstemp(dir=path.parent, suffix=".part")
        partial_path = Path(partial_name)
        try:
            with os.fdopen(handle, "wb") as partial_file:
                shutil.copyfileobj(content, partial_file)
                partial_file.flush()
                os.fsync(handle)
            partial_path.replace(path)
        finally:
            partial_path.unlink(missing_ok=True)
        return name


def _storage_name(sha256: str) -> str:
    return f"blobs/{sha256[:2]}/{sha256}"


def _cache_of_copies() -> AtomicFolderStorage:
    return AtomicFolderStorage(settings.DATA_DIR / "cache")


# Writing.


def put_blob(sha256: str, file: IO[bytes]) -> None:
    """Store a file under its hash, which the caller vouches for, unless that is there already."""
    if not blob_exists(sha256):
        default_storage.save(_storage_name(sha256), File(file))


def put_bytes(data: bytes) -> Blob:
    """Store bytes, and return their hash and size."""
    blob = Blob(hashlib.sha256(data).hexdigest(), len(data))
    put_blob(blob.sha256, io.BytesIO(data))
    return blob


def put_files(tree: FileTree, progress: Progress) -> None:
    """Put each file into the store, and refuse one that no longer has the hash that the tree lists."""
    for done, path in enumerate(tree):
        progress("Storing files", done, len(tree))
        _put_file(tree, path)


def put_files_together(tree: FileTree, progress: Progress) -> None:
    """Do what `put_files` does, several files at a time, since most of its time is a wait for the disk."""
    stored = _storing_threads().map(partial(_put_file, tree), tree)
    for done, _ in enumerate(stored):
        progress("Storing files", done, len(tree))


@lru_cache(maxsize=1)
def _storing_threads() -> ThreadPoolExecutor:
    """Return this process's threads. They are kept, because each has its own connection to a bucket."""
    return ThreadPoolExecutor(_FILES_STORED_TOGETHER)


def _put_file(tree: FileTree, path: str) -> None:
    sha256 = tree.files[path].sha256
    with tree.open(path) as file:
        if hash_file(file) != sha256:  # a folder is read where it lies
            raise RefusedError(f"“{path}” changed while it was being imported. Import it again.")
        file.seek(0)
        put_blob(sha256, file)


def overwrite_blob(sha256: str, file: IO[bytes]) -> None:
    """Store a file even if it seems to be there, since what is there may be damaged."""
    name = _storage_name(sha256)
    default_storage.save(name, File(file))
    _cache_of_copies().delete(name)


def delete_blob(sha256: str) -> None:
    """Delete a blob, and this machine's copy of it."""
    name = _storage_name(sha256)
    default_storage.delete(name)
    _cache_of_copies().delete(name)


# Reading.


def blob_exists(sha256: str) -> bool:
    return default_storage.exists(_storage_name(sha256))


def read_blob(sha256: str) -> bytes:
    with open_blob(sha256) as file:
        return file.read()


def open_blob(sha256: str) -> IO[bytes]:
    """Open a blob, or raise FileNotFoundError.

    Readers open a file many times, often for its first bytes, so a remote one is read from a copy.
    """
    path = local_path(sha256)
    if path is None:
        raise FileNotFoundError(errno.ENOENT, "A stored file is missing", _storage_name(sha256))
    return File(path.open("rb"))


def open_original(sha256: str) -> IO[bytes]:
    """Open what the store itself holds, whatever copy there may be."""
    return default_storage.open(_storage_name(sha256), "rb")


def local_path(sha256: str) -> Path | None:
    """Return a real file with a blob's bytes, or None if the blob is gone. A remote one is copied once."""
    name = _storage_name(sha256)
    storage = default_storage
    if isinstance(storage, FileSystemStorage):
        return Path(storage.path(name)) if storage.exists(name) else None
    cache = _cache_of_copies()
    copy = Path(cache.path(name))
    with suppress(FileNotFoundError):
        os.utime(copy)  # which marks a copy that is there as in use
        return copy
    try:
        with open_original(sha256) as file:
            cache.save(name, file)
    except FileNotFoundError:
        return None
    return copy


# Upkeep.


def list_blobs() -> Iterator[str]:
    """Yield the hash of every blob in the store."""
    with suppress(FileNotFoundError):  # nothing was ever stored
        folders, _ = default_storage.listdir("blobs")
        for folder in folders:
            _, file_names = default_storage.listdir(f"blobs/{folder}")
            yield from filter(SHA256_PATTERN.fullmatch, file_names)


def find_blob_fault(sha256: str) -> BlobFault | None:
    """Read a whole blob from the store itself, and return what is wrong with it, if anything."""
    try:
        with open_original(sha256) as file:
            return None if hash_file(file) == sha256 else "damaged"
    except FileNotFoundError:
        return "missing"


def hash_file(file: IO[bytes], *, copy_to: IO[bytes] | None = None) -> str:
    """Read a file to its end and return its SHA-256, writing it to `copy_to` on the way."""
    hasher = hashlib.sha256()
    while chunk := file.read(_CHUNK_BYTES):
        hasher.update(chunk)
        if copy_to:
            copy_to.write(chunk)
    return hasher.hexdigest()


def blob_age(sha256: str) -> timedelta:
    return timezone.now() - default_storage.get_modified_time(_storage_name(sha256))


def drop_unused_copies(seconds: float = MAX_COPY_IDLE_SECONDS) -> None:
    """Delete the copies that were not read for so long.

    This bounds the cache, and is how a purge reaches the caches of other machines.
    """
    copies = Path(_cache_of_copies().location).glob("blobs/*/*")
    _delete_older_files(copies, seconds)


def drop_partial_files(older_than: timedelta) -> None:
    """Delete what a process was writing into the store when it was killed."""
    if isinstance(default_storage, FileSystemStorage):
        partial_files = Path(default_storage.location).glob("blobs/*/*.part")
        _delete_older_files(partial_files, older_than.total_seconds())


def _delete_older_files(paths: Iterable[Path], max_age_seconds: float) -> None:
    for path in paths:
        with suppress(FileNotFoundError):  # another process was quicker
            if time.time() - path.stat().st_mtime > max_age_seconds:
                path.unlink()
