"""The content-addressed store: bytes go in once, under their SHA-256, and never change."""

import errno
import hashlib
import io
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from workspaces.trees import Blob

COPY_SECONDS = 600


class AtomicFolderStorage(FileSystemStorage):
    """A file appears whole or not at all, so that a crash cannot leave half of one under its hash."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, partial = tempfile.mkstemp(dir=path.parent, suffix=".part")
        try:
            with os.fdopen(handle, "wb") as copy:
                shutil.copyfileobj(content, copy)
                copy.flush()
                os.fsync(handle)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
        return name


def _name(sha256: str) -> str:
    return f"blobs/{sha256[:2]}/{sha256}"


def put(sha256: str, file: IO[bytes]) -> None:
    if not default_storage.exists(_name(sha256)):
        default_storage.save(_name(sha256), File(file))


def put_bytes(data: bytes) -> Blob:
    blob = Blob(hashlib.sha256(data).hexdigest(), len(data))
    put(blob.sha256, io.BytesIO(data))
    return blob


def open_blob(sha256: str) -> IO[bytes]:
    """Readers open a file many times, often for its first bytes, so a remote one is read from a copy."""
    if (path := local_path(sha256)) is None:
        raise FileNotFoundError(errno.ENOENT, "A stored file is missing", _name(sha256))
    return File(path.open("rb"))


def open_original(sha256: str) -> IO[bytes]:
    """What the store itself holds, whatever copy there may be."""
    return default_storage.open(_name(sha256), "rb")


def _copies() -> AtomicFolderStorage:
    return AtomicFolderStorage(settings.DATA_DIR / "cache")


def local_path(sha256: str) -> Path | None:
    """For a reader that needs a real file. Remote storage is copied here once. None if the blob is gone."""
    name, storage = _name(sha256), default_storage
    if isinstance(storage, FileSystemStorage):
        return Path(storage.path(name)) if storage.exists(name) else None
    copy = Path(_copies().path(name))
    try:
        os.utime(copy)
    except FileNotFoundError:
        try:
            with open_original(sha256) as file:
                _copies().save(name, file)
        except FileNotFoundError:
            return None
    return copy


def drop_unused_copies() -> None:
    """This bounds the cache, and is how a purge reaches the caches of other machines."""
    for copy in Path(_copies().location).glob("blobs/*/*"):
        with suppress(FileNotFoundError):
            if time.time() - copy.stat().st_mtime > COPY_SECONDS:
                copy.unlink()


def read(sha256: str) -> bytes:
    with open_blob(sha256) as file:
        return file.read()


def exists(sha256: str) -> bool:
    return default_storage.exists(_name(sha256))


def delete(sha256: str) -> None:
    default_storage.delete(_name(sha256))
    _copies().delete(_name(sha256))
