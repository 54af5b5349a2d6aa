"""The samples inside an `.eval` file. `zipfile` cannot read Zstandard before Python 3.14."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO, NamedTuple

from workspaces.files import containers
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.trees import Blob, FileTree
from workspaces.text.strings import byte_size, make_storable
from workspaces.traces.documents import DocumentEntry, JsonDocument
from workspaces.traces.sources import TraceSource
from workspaces.traces.streams import BoundedStream, UnreadableError, unpack_zstandard, unpacked_limit

FORMAT = "inspect-eval"
ZIP_ZSTANDARD = 93

_SAMPLE_NAME = re.compile(r"samples/.+_epoch_\d+\.json")
# A large sample is a folder, with a shell and its sequences in chunks that are named by their first index.
_SHELL_NAME = re.compile(r"samples/.+_epoch_\d+/sample\.json")
_CHUNK_NAME = re.compile(r"(samples/.+_epoch_\d+)/(messages|events|attachments)/(\d{1,12})\.json")
# The key that each sequence has in a sample that is one member.
_KEY_BY_SEQUENCE = {"messages": "message_pool", "events": "events", "attachments": "attachments"}
# A zip is a log only if it has one of these.
_LOG_HEADER_NAMES = {"header.json", "_journal/start.json"}
# These objects in a sample may be too large to parse whole.
LARGE_OBJECTS = ("attachments", "events_data")
_DAMAGE_ERRORS = (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError, struct.error)

# What stands before each member's data: a signature, and the lengths of the name and extra field that follow.
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_LOCAL_HEADER_SIGNATURE = b"PK\x03\x04"
_ENCRYPTED_FLAG = 0x1


class _Chunk(NamedTuple):
    key: str
    start: int  # the index of its first item, from 0
    info: zipfile.ZipInfo


class _ListedSample(NamedTuple):
    position: int  # among the log's samples, from 1
    info: zipfile.ZipInfo
    chunks: list[_Chunk]


class _SampleListing(NamedTuple):
    samples: dict[str, _ListedSample]  # by the name of their member
    unpacked_size: int  # of all of them


@dataclass(frozen=True)
class EvalArchive:
    """An `.eval` file. Archives are equal by content, so a log with thousands of samples is listed once."""

    blob: Blob
    tree: FileTree = field(compare=False)
    path: str = field(compare=False)

    def sample_position(self, member: str) -> int:
        return _list_samples(self).samples[member].position

    def sample_entries(self, member: str) -> Iterator[DocumentEntry]:
        """Yield the entries of a sample's JSON, and raise `UnreadableError` at the first fault."""
        listing = _list_samples(self)
        limit = unpacked_limit(self.blob.size)
        if listing.unpacked_size > limit:
            raise UnreadableError(f"The log unpacks to more than {byte_size(limit)}, which is the limit.")
        with self.tree.open(self.path) as file:
            sample = listing.samples[member]
            sample_file = _open_member(file, sample.info, self.blob.size)
            yield from JsonDocument(sample_file).entries(split_objects=LARGE_OBJECTS)
            for key, start, info in sample.chunks:
                for _, position, value in JsonDocument(_open_member(file, info, self.blob.size)).entries():
                    index = start + position - 1
                    yield DocumentEntry(
                        key, index + 1, (str(index), value) if key == "attachments" else value
                    )


def find_samples(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each sample and epoch in the zips that are Inspect logs."""
    sources = []
    for path in paths:
        listing = _list_samples(EvalArchive(tree.files[path], tree, path))
        sources += [TraceSource(FORMAT, (path,), member) for member in listing.samples]
    return sources


@lru_cache(maxsize=1)
def _list_samples(archive: EvalArchive) -> _SampleListing:
    """List a log's samples, or none for any other file. A sample written twice counts as last written."""
    with archive.tree.open(archive.path) as file:
        try:
            infos = containers.open_zip(file, Limits()).infolist()
        except (*_DAMAGE_ERRORS, RefusedError):
            return _SampleListing({}, 0)
    members = {make_storable(info.filename): info for info in infos}
    if _LOG_HEADER_NAMES.isdisjoint(members):
        return _SampleListing({}, 0)
    names = [name for name in members if _SAMPLE_NAME.fullmatch(name)]
    names += [name for name in members if _SHELL_NAME.fullmatch(name)]
    chunks_by_shell: dict[str, list[_Chunk]] = {}
    for name, info in members.items():
        if chunk_name := _CHUNK_NAME.fullmatch(name):
            folder, sequence, start = chunk_name.groups()
            chunk = _Chunk(_KEY_BY_SEQUENCE[sequence], int(start), info)
            chunks_by_shell.setdefault(f"{folder}/sample.json", []).append(chunk)
    samples = {}
    unpacked_size = 0
    for position, name in enumerate(names, 1):
        chunks = sorted(chunks_by_shell.get(name, []), key=lambda chunk: (chunk.key, chunk.start))
        samples[name] = _ListedSample(position, members[name], chunks)
        unpacked_size += members[name].file_size + sum(chunk.info.file_size for chunk in chunks)
    return _SampleListing(samples, unpacked_size)


def _open_member(file: IO[bytes], info: zipfile.ZipInfo, archive_size: int) -> IO[bytes]:
    """Open a member of the zip in `file`. It gives no more than the size that it declares."""
    header_offset = min(max(info.header_offset, 0), archive_size)
    file.seek(header_offset)
    header = file.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size, b"\0")
    signature, name_length, extra_length = _LOCAL_HEADER.unpack(header)
    if signature != _LOCAL_HEADER_SIGNATURE or info.flag_bits & _ENCRYPTED_FLAG:
        raise UnreadableError("This sample is damaged or encrypted.")
    file.seek(name_length + extra_length, io.SEEK_CUR)
    if info.compress_type == ZIP_ZSTANDARD:
        packed = BoundedStream(file, info.compress_size, stop_at_limit=True)
        return unpack_zstandard(packed, info.file_size)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError("This sample is compressed in a way that Inspect does not use.")
    unpacked = zipfile.ZipExtFile(file, "r", info)
    return io.BufferedReader(BoundedStream(unpacked, info.file_size))
