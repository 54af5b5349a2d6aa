"""List the members of a folder, a zip or a tar in one form, without trusting their names."""

import os
import posixpath
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, cast

from workspaces.files import containers
from workspaces.files.limits import MAX_PATH_LENGTH, Limits, RefusedError
from workspaces.files.trees import safe_join

IGNORED_FOLDERS = frozenset({".git", "__MACOSX"})

_JUNCTION_TAG = 0xA0000003  # `stat.IO_REPARSE_TAG_MOUNT_POINT`, which only Windows has
_ZIP_ENCRYPTED_FLAG = 0x1
_ZIP_UTF8_NAME_FLAG = 0x800
_ZIP_UNIX_MODE_SHIFT = 16  # the mode is the upper half of a member's external attributes
_UNREAD_ZIP_METHODS = {93: "Zstandard", 95: "XZ", 98: "PPMd"}

IsTrace = Callable[[Path, str], bool]
"""Says whether a file, with this name, is a trace by itself and not an archive."""


@dataclass(frozen=True, slots=True)
class UploadMember:
    """One entry of an upload. With none of `open`, `link` and `on_disk` it is a folder, or a device."""

    name: str
    size: int = 0
    open: Callable[[], AbstractContextManager[IO[bytes]]] | None = None  # opens a file inside an archive
    link: str | None = None  # where a link leads, from its own folder
    on_disk: str = ""  # the place of a file that needs no unpacking

    @property
    def is_file_or_link(self) -> bool:
        return bool(self.open or self.on_disk or self.link is not None)


class MemberListing(NamedTuple):
    """The members of an upload. Open each before taking the next, since a tar is read only once."""

    members: Iterator[UploadMember]
    total: int  # 0 if it cannot be known in advance


def list_members(source: Path, limits: Limits, name: str, is_trace: IsTrace) -> MemberListing:
    """Tell what kind of upload `source` is and list it, checking the limits as early as that kind allows."""
    if source.is_dir():
        return _list_folder(source.resolve(), limits)
    if not source.is_file():
        raise RefusedError("There is no such file or folder.")
    size = source.stat().st_size
    limits.check_upload(size)
    # A tar that ends with a zip also looks like a zip, so the tar test comes first.
    with source.open("rb") as file:
        if size and containers.is_tar(file):
            return MemberListing(_tar_members(source), total=0)
    if is_trace(source, name):
        trace = UploadMember(name, size, on_disk=str(source))
        return MemberListing(iter([trace]), total=1)
    if zipfile.is_zipfile(source):
        return _list_zip(source, size, limits)
    raise RefusedError(
        "This is not a folder, a zip, a tar or a trace (as text, .gz, .zst or .eval), or it was cut short."
    )


def _list_folder(top: Path, limits: Limits) -> MemberListing:
    members = []
    total_size = 0
    for member in _folder_members(top):
        members.append(member)
        total_size += member.size
        limits.check_contents(len(members), total_size)
    return MemberListing(iter(members), len(members))


def _folder_members(top: Path) -> Iterator[UploadMember]:
    """Yield the files and links under `top`. A folder that cannot be read raises `OSError`."""
    folders = [(str(top), "")]  # each with the start of its files' names
    while folders:
        folder, prefix = folders.pop()
        with os.scandir(folder) as entries:
            for entry in entries:
                name = prefix + entry.name
                if entry.name in IGNORED_FOLDERS and os.path.isdir(entry):  # noqa: PTH112 - it never raises
                    continue
                if entry.is_symlink() or (entry.is_dir() and _is_junction(Path(entry))):
                    yield UploadMember(name, link=_link_target(entry.path, folder))
                elif entry.is_dir():
                    folders.append((entry.path, f"{name}/"))
                elif entry.is_file():
                    yield UploadMember(name, entry.stat().st_size, on_disk=entry.path)


def _is_junction(folder: Path) -> bool:
    """Say whether this is Windows' own kind of link to a folder, which passes for a real one."""
    return getattr(folder.lstat(), "st_reparse_tag", 0) == _JUNCTION_TAG


def _link_target(link: str, folder: str) -> str:
    """Return where a link leads, from its own `folder` if there is a way from there."""
    target = os.path.realpath(link)
    try:
        return os.path.relpath(target, folder)
    except ValueError:  # it is on another of Windows' drives
        return target


def _list_zip(source: Path, packed_size: int, limits: Limits) -> MemberListing:
    """List a zip, after holding what its table of contents declares to the limits."""
    with source.open("rb") as file, containers.open_zip(file, limits) as archive:
        declared_sizes = [info.file_size for info in archive.infolist() if not info.is_dir()]
    limits.check_contents(len(declared_sizes), sum(declared_sizes), packed_size)
    return MemberListing(_zip_members(source, limits), len(declared_sizes))


def _zip_members(source: Path, limits: Limits) -> Iterator[UploadMember]:
    with source.open("rb") as file, containers.open_zip(file, limits) as archive:
        for info in archive.infolist():
            if info.flag_bits & _ZIP_ENCRYPTED_FLAG:
                raise RefusedError("The archive is protected by a password. Pack it without one.")
            if info.compress_type not in containers.ZIP_METHODS_READ:
                method = _UNREAD_ZIP_METHODS.get(info.compress_type, f"method {info.compress_type}")
                raise RefusedError(
                    f"The zip is packed with {method}, which Reproof does not read. "
                    "Pack it with Deflate, the usual method, or as a tar."
                )
            name = _zip_member_name(info)
            open_member = partial(containers.open_zip_member, archive, info)
            if stat.S_ISLNK(info.external_attr >> _ZIP_UNIX_MODE_SHIFT):
                with open_member() as link:
                    target = link.read(MAX_PATH_LENGTH).decode(errors="replace")
                yield UploadMember(name, link=target)
            elif name.endswith(("/", "\\")):
                yield UploadMember(name)
            else:
                yield UploadMember(name, info.file_size, open_member)


def _zip_member_name(info: zipfile.ZipInfo) -> str:
    """Return a member's name as UTF-8 if it can be: macOS and Info-ZIP write that without saying so."""
    if not info.flag_bits & _ZIP_UTF8_NAME_FLAG:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _tar_members(source: Path) -> Iterator[UploadMember]:
    with containers.BoundedTar.open(source) as archive:
        while info := archive.next():
            yield _tar_member(archive, info)
        # The library takes a cut between two members for the end. A whole tar ends with empty blocks.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("its end is missing")


def _tar_member(archive: tarfile.TarFile, info: tarfile.TarInfo) -> UploadMember:
    """Describe the member whose header `archive` has just read."""
    if info.issym():
        return UploadMember(info.name, link=info.linkname)
    if info.islnk():  # a hard link names its target from the top of the archive
        depth = (safe_join("", info.name) or "").count("/")
        return UploadMember(info.name, link=posixpath.join("../" * depth, info.linkname))
    # What has to be unpacked to get past it counts, whatever its kind and whatever size it claims.
    bytes_to_pass = archive.offset - info.offset_data - tarfile.BLOCKSIZE
    if not info.isfile():
        return UploadMember(info.name, max(0, bytes_to_pass))
    open_member = cast(Callable[[], IO[bytes]], partial(archive.extractfile, info))
    return UploadMember(info.name, max(info.size, bytes_to_pass), open_member)
