"""Find the agent runs in a tree, by content, and the files that only look like one."""

import io
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from workspaces.files.trees import FileTree
from workspaces.traces.markers import formats_marked_in, has_name_of_log
from workspaces.traces.sources import TraceSource
from workspaces.traces.streams import UnreadableError, open_trace
from workspaces.traces.unread import looks_like_trace

HEAD_BYTES = 32_768
TAIL_BYTES = 4096
# Where a tar archive says what it is. One may show the lines of a trace that it holds.
_TAR_MAGIC = b"ustar"
_TAR_MAGIC_OFFSET = 257


class _Survey(NamedTuple):
    sources: list[TraceSource]
    unread_paths: list[str]


# Readers, checks and the import all ask about the same tree, whose files never change.
_SURVEYS: WeakKeyDictionary[FileTree, _Survey] = WeakKeyDictionary()


def find_traces(tree: FileTree) -> list[TraceSource]:
    """Return one source for each run in the tree, ordered by path."""
    return list(_survey(tree).sources)


def find_unread_traces(tree: FileTree) -> list[str]:
    """Return the files that look like traces and belong to no run."""
    return list(_survey(tree).unread_paths)


def _survey(tree: FileTree) -> _Survey:
    if known := _SURVEYS.get(tree):
        return known
    candidates: dict[str, list[str]] = {}
    lookalikes = []
    for path in tree:
        ends = _read_ends(tree, path)
        for format in formats_marked_in(ends):
            candidates.setdefault(format, []).append(path)
        if looks_like_trace(path, ends):
            lookalikes.append(path)
    sources = _find_sources(tree, candidates) if candidates else []
    taken_paths = {path for source in sources for path in (*source.files, *source.duplicates)}
    survey = _Survey(sources, [path for path in lookalikes if path not in taken_paths])
    _SURVEYS[tree] = survey
    return survey


def _find_sources(tree: FileTree, candidates: dict[str, list[str]]) -> list[TraceSource]:
    """Let each reader find its runs among the files that have its marker, and that no earlier one took."""
    # These are slow to load, and most uploads have no trace.
    from workspaces.traces.readers import READERS  # noqa: PLC0415
    from workspaces.traces.same_run import join_records_of_one_run  # noqa: PLC0415

    sources: list[TraceSource] = []
    taken_paths: set[str] = set()
    for format, reader in READERS.items():
        free_paths = [path for path in candidates.get(format, ()) if path not in taken_paths]
        for source in reader.find(tree, free_paths):
            sources.append(source)
            taken_paths.update(source.files)
    return sorted(join_records_of_one_run(tree, sources), key=lambda source: source.path)


def _read_ends(tree: FileTree, path: str) -> bytes:
    """Return a file's first bytes, unpacked if need be, or none if they cannot be read.

    A log may open or end with much standard error or one large picture, so its middle and end are added.
    """
    with suppress(UnreadableError), open_trace(tree, path) as file:
        head = file.read(HEAD_BYTES)
        if head.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET):
            return b""
        if len(head) == HEAD_BYTES and has_name_of_log(path) and file.seekable():
            size = file.seek(0, io.SEEK_END)
            file.seek(size // 2)
            middle = file.read(TAIL_BYTES)
            file.seek(size - TAIL_BYTES)
            return head + middle + file.read()
        return head
    return b""
