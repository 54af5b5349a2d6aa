"""Turn the paths that an agent used into those of the upload.

A place is an absolute path on the agent's machine. If a trace does not say where the agent started, its
relative paths lie under `UNKNOWN_START`.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterable

UNKNOWN_START = "/?/?/?/?"  # deep enough for `..` to lead somewhere else
_DRIVE = re.compile(r"[A-Za-z]:/")
_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp")


def place_of(path: str, folder: str) -> str:
    """Return the place of a path that was used in a folder."""
    path = path.replace("\\", "/")
    if path.startswith(("~", "$")) or _DRIVE.match(path):
        path = f"/{path}"
    return posixpath.normpath(posixpath.join(folder, path))


class UploadMap:
    """Where the upload lay on the agent's machine, going by the places that a trace touches."""

    def __init__(self, files: Container[str], start: str, touched: Iterable[str]) -> None:
        votes = Counter(root for place in set(touched) if (root := _root_for(place, files)))
        self._roots = [_likeliest_root(votes, start)]
        if start == UNKNOWN_START:
            named = [root for root, _ in votes.most_common() if not root.startswith("/?")]
            self._roots += [root for root in named if votes[root] > 1 or root not in _TEMPORARY_FOLDERS][:1]

    def in_upload(self, place: str) -> str:
        """Return a place as a path from the upload's top, which is ".". One outside it stays absolute."""
        for root in self._roots:
            if _is_within(place, root):
                return place.removeprefix(root).lstrip("/") or "."
        return place


def _is_within(place: str, folder: str) -> bool:
    return f"{place}/".startswith(f"{folder.rstrip('/')}/")


def _root_for(place: str, files: Container[str]) -> str:
    """Return the outermost folder from which a place is a file of the upload, if there is one."""
    for slash in re.finditer("/", place):
        if place[slash.end() :] in files:
            return place[: slash.start()] or "/"
    return ""


def _likeliest_root(votes: Counter[str], start: str) -> str:
    """Return the folder that the agent started in, unless more of the upload's files lie in another.

    One file may be a namesake, so it speaks only for a folder above the start.
    """
    for root, count in votes.most_common():
        is_comparable = root.startswith("/?") == (start == UNKNOWN_START)
        if is_comparable and count > votes[start] and (count > 1 or _is_within(start, root)):
            return root
    return start
