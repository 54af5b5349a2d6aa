"""A read-only set of files, wherever their bytes are kept."""

import codecs
import hashlib
import io
import posixpath
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import IO

from workspaces.text.strings import decode_text

# Larger files are kept and can be downloaded, but are not parsed or shown whole.
MAX_PARSED_BYTES = 20_000_000
_BYTES_SNIFFED = 8000  # as many as Git looks at to tell a binary file

_ABSOLUTE_PATH = re.compile(r"/|[A-Za-z]:/")


@dataclass(frozen=True, slots=True)
class Blob:
    """A file's contents, known by their hash."""

    sha256: str
    size: int


class DiskOpener(dict[str, str]):
    """The place on disk of each blob, by its hash. Calling it with a hash opens that blob."""

    def __call__(self, sha256: str) -> IO[bytes]:
        return open(self[sha256], "rb")  # noqa: PTH123


class FileTree:
    """Paths mapped to blobs. Folders, archives and the store all look like this to a reader."""

    def __init__(self, files: Mapping[str, Blob], opener: Callable[[str], IO[bytes]]) -> None:
        self.files = dict(sorted(files.items()))
        self._paths = list(self.files)
        self._opener = opener

    @classmethod
    def from_contents(cls, contents: Mapping[str, bytes]) -> "FileTree":
        """Return a tree of files that are held in memory."""
        files = {path: Blob(hashlib.sha256(data).hexdigest(), len(data)) for path, data in contents.items()}
        by_hash = {files[path].sha256: data for path, data in contents.items()}
        return cls(files, lambda sha256: io.BytesIO(by_hash[sha256]))

    def __contains__(self, path: object) -> bool:
        return path in self.files

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def open(self, path: str) -> IO[bytes]:
        return self._opener(self.files[path].sha256)

    def read(self, path: str, limit: int = MAX_PARSED_BYTES) -> bytes:
        """Return the first `limit` bytes of a file."""
        with self.open(path) as file:
            return file.read(min(limit, self.files[path].size))  # `read` makes room for all that is asked

    def text(self, path: str, limit: int = MAX_PARSED_BYTES) -> str:
        """Return the first `limit` bytes of a file as text that is safe to store."""
        return decode_text(self.read(path, limit))

    def is_binary(self, path: str) -> bool:
        """Return whether a file has a NUL near its start, which no text has but that in UTF-16."""
        opening = self.read(path, _BYTES_SNIFFED)
        return b"\0" in opening and not opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    def sha256(self, path: str) -> str | None:
        """Return the hash of a file, or None if the tree has no such file."""
        return self.files[path].sha256 if path in self.files else None

    def under(self, folder: str) -> list[str]:
        """Return the paths within `folder`, in order. A file of that very name counts, and "" is the top."""
        if not folder:
            return list(self.files)
        start = bisect_left(self._paths, f"{folder}/")
        end = bisect_left(self._paths, f"{folder}0")  # "0" sorts next after "/"
        paths = self._paths[start:end]
        return [folder, *paths] if folder in self.files else paths

    def subtree(self, folder: str) -> "FileTree":
        """Return the files within `folder`, with their paths starting there."""
        if not folder:
            return self
        files = {relative_to_folder(path, folder): self.files[path] for path in self.under(folder)}
        return FileTree(files, self._opener)

    def moved(self, folder: str) -> "FileTree":
        """Return the same files, put inside `folder`."""
        return FileTree({f"{folder}/{path}": blob for path, blob in self.files.items()}, self._opener)

    def only(self, paths: list[str]) -> "FileTree":
        """Return a tree of just the files at `paths`."""
        return FileTree({path: self.files[path] for path in paths}, self._opener)

    def with_files(self, files: Mapping[str, Blob]) -> "FileTree":
        """Return a tree of other files of the same upload or store."""
        return FileTree(files, self._opener)

    def portable(self) -> "FileTree":
        """Return a copy of a tree of files on disk that is small enough to send to another process.

        A subtree shares its opener with the whole upload. The copy's opener knows only its own files.
        """
        assert isinstance(self._opener, DiskOpener)
        places = {blob.sha256: self._opener[blob.sha256] for blob in self.files.values()}
        return FileTree(self.files, DiskOpener(places))

    def find(self, reference: str, *folders: str) -> str | None:
        """Return the file that `reference` names, seen from the first of `folders` where there is one."""
        for folder in folders:
            path = safe_join(folder, reference)
            if path in self.files:
                return path
        return None

    @property
    def size(self) -> int:
        """The total size of the files, in bytes."""
        return sum(blob.size for blob in self.files.values())

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of one line `HASH  PATH` for each file, sorted by path.

        Signed reports depend on it, so it may never change.
        """
        listing = "".join(f"{blob.sha256}  {path}\n" for path, blob in self.files.items())
        return hashlib.sha256(listing.encode()).hexdigest()


def safe_join(folder: str, reference: str) -> str | None:
    """Resolve an untrusted path against `folder`. Return None if it is absolute or climbs out of the tree."""
    reference = unicodedata.normalize("NFC", reference.replace("\\", "/"))
    if _ABSOLUTE_PATH.match(reference):
        return None
    path = posixpath.normpath(posixpath.join(folder, reference))
    if path == ".." or path.startswith("../"):
        return None
    return "" if path == "." else path


def is_within(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` or lies under it. Everything lies under the top folder."""
    return not folder or path == folder or path.startswith(folder + "/")


def relative_to_folder(path: str, folder: str) -> str:
    """Return `path` as seen from `folder`, which it must be within."""
    return path[len(folder) + 1 :] if folder else path


def ancestors(folder: str) -> list[str]:
    """Return `folder` and each folder above it, innermost first. The last is the top, whose path is empty."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]


def suffix(path: str) -> str:
    """Return a file's extension in lower case, with its dot."""
    return posixpath.splitext(path)[1].lower()
