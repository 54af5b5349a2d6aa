"""Tell a trace that is uploaded by itself from an archive."""

import os
from pathlib import Path

from workspaces.files.trees import Blob, FileTree
from workspaces.traces.discovery import find_traces, find_unread_traces


def is_lone_trace(file: Path, name: str) -> bool:
    """Return whether an uploaded file is itself a trace, or looks like one.

    Of zips, only an Inspect log is one. Any other zip may show the lines of a trace that it holds.
    """
    from workspaces.traces.readers.inspect_eval import archive  # noqa: PLC0415 - it loads every reader

    with file.open("rb") as opened:
        is_zip = opened.read(2) == b"PK"
    # Hashing a large upload is slow. A random hash keeps it apart from other files in the readers' caches.
    unhashed = Blob(os.urandom(32).hex(), file.stat().st_size)
    tree = FileTree({name: unhashed}, lambda _: file.open("rb"))
    sources = find_traces(tree)
    if is_zip:
        return any(source.format == archive.FORMAT for source in sources)
    return bool(sources or find_unread_traces(tree))
