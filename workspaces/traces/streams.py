"""A trace file's bytes, unpacked within a limit if they are compressed, and always in UTF-8."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from workspaces.files.limits import MAX_BYTES_AT_ANY_EXPANSION, Limits
from workspaces.files.trees import FileTree
from workspaces.text.strings import byte_size

# The longest line, or entry of a JSON document, that is read.
MAX_RECORD_BYTES = 64_000_000
# Traces repeat themselves far more than the uploads that `Limits.expansion` is meant for.
MAX_EXPANSION = 1000
ZSTANDARD_MAGIC = b"\x28\xb5\x2f\xfd"
GZIP_MAGIC = b"\x1f\x8b"

_BUFFER_BYTES = 64 * 1024
_DAMAGE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError)


class UnreadableError(Exception):
    """The rest of a file cannot be read. The message is written for a reviewer."""


class BoundedStream(io.RawIOBase):
    """At most `limit` bytes of a stream.

    Any more raises `UnreadableError`, unless `stop_at_limit` asks for only that slice of the stream. Damaged
    compressed data raises it too. `damage_errors` are the stream's own exceptions for that, beyond a zip's.
    """

    def __init__(
        self,
        stream: Any,
        limit: int,
        *,
        stop_at_limit: bool = False,
        damage_errors: tuple[type[Exception], ...] = (),
    ) -> None:
        self._stream = stream
        self._limit = limit
        self._bytes_left = limit
        self._stop_at_limit = stop_at_limit
        self._damage_errors: tuple[type[Exception], ...] = (*_DAMAGE_ERRORS, *damage_errors)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # At the limit, asking for one more byte shows whether the stream goes on.
        allowed = self._bytes_left if self._stop_at_limit else max(self._bytes_left, 1)
        try:
            data = self._stream.read(min(len(buffer), allowed))
        except self._damage_errors as error:
            raise UnreadableError("The compressed data is damaged.") from error
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise UnreadableError(f"It unpacks to more than {byte_size(self._limit)}, which is the limit.")
        buffer[: len(data)] = data
        return len(data)


def unpacked_limit(packed_size: int) -> int:
    """Return the number of bytes to which a compressed trace of this size may unpack."""
    allowed = max(MAX_BYTES_AT_ANY_EXPANSION, packed_size * MAX_EXPANSION)
    return min(Limits.from_environment().unpacked_bytes, allowed)


def unpack_zstandard(stream: Any, limit: int) -> IO[bytes]:
    """Return a file that unpacks `stream` as it is read, and raises `UnreadableError` past `limit` bytes."""
    import zstandard  # noqa: PLC0415 - few uploads need it, and `reproof check` should not wait for it

    unpacked = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True, closefd=False)
    bounded = BoundedStream(unpacked, limit, damage_errors=(zstandard.ZstdError,))
    return io.BufferedReader(bounded, _BUFFER_BYTES)


class _Utf16AsUtf8(io.RawIOBase):
    """A file in UTF-16, as PowerShell saves a program's output, read as UTF-8."""

    def __init__(self, file: IO[bytes]) -> None:
        self._text = codecs.getreader("utf-16")(file, "replace")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        characters = max(1, len(buffer) // 4)  # each takes up to four bytes
        data = self._text.read(characters, characters).encode()
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_trace(tree: FileTree, path: str) -> Iterator[IO[bytes]]:
    """Open a file of the tree, unpacking and recoding it on the way if its first bytes call for that."""
    with tree.open(path) as stored:
        start = stored.read(len(ZSTANDARD_MAGIC))
        stored.seek(0)
        file = stored
        if start == ZSTANDARD_MAGIC or start.startswith(GZIP_MAGIC):
            unpack = unpack_zstandard if start == ZSTANDARD_MAGIC else _unpack_gzip
            limit = unpacked_limit(tree.files[path].size)
            with suppress(UnreadableError):  # which is raised again when the file is read
                start = unpack(stored, limit).read(len(codecs.BOM_UTF16))
            stored.seek(0)
            file = unpack(stored, limit)
        is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        yield io.BufferedReader(_Utf16AsUtf8(file), _BUFFER_BYTES) if is_utf16 else file


def _unpack_gzip(stream: Any, limit: int) -> IO[bytes]:
    bounded = BoundedStream(gzip.GzipFile(fileobj=stream), limit, damage_errors=(gzip.BadGzipFile,))
    return io.BufferedReader(bounded, _BUFFER_BYTES)


def skip_bytes(file: IO[bytes], count: int) -> None:
    """Move on from the start of a file that `open_trace` opened, which may be unable to seek."""
    if file.seekable():
        file.seek(count)
        return
    while count > 0 and (piece := file.read(min(count, _BUFFER_BYTES))):
        count -= len(piece)
