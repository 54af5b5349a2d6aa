"""Where a recorder's work folder lies in an upload, going by the files that it recorded."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from workspaces.files.trees import FileTree

_MAX_DEPTH = 8  # of either folder within the other


class Layout(NamedTuple):
    """The upload is the work folder, or holds it, or is one folder of it. Each prefix ends in a slash."""

    work_in_upload: str = ""
    upload_in_work: str = ""

    def in_upload(self, recorded_path: str) -> str:
        """Return the upload's path for one of the work folder, or "" if that part was not uploaded."""
        if not recorded_path.startswith(self.upload_in_work):
            return ""
        return self.work_in_upload + recorded_path.removeprefix(self.upload_in_work)

    def command_in_upload(self, command: str, work_folder: str) -> str:
        """Return a command without a first `cd` into the work folder or the uploaded part of it."""
        inner = self.upload_in_work.rstrip("/")
        for folder in filter(None, (f"{work_folder}/{inner}" if inner else work_folder, inner)):
            command = re.sub(
                rf"""\A\s*cd +["']?(?:\./)?{re.escape(folder)}/?["']? *(?:&&|;|\n)\s*""", "", command
            )
        return command


def find_layout(tree: FileTree, hashes: Mapping[str, str]) -> Layout:
    """Return the layout in which most recorded files are found. `hashes` has the last hash of each.

    A name alone does not show that only a part was uploaded, since any folder may have a README.
    """
    named: Counter[Layout] = Counter()
    same: Counter[Layout] = Counter()
    for layout, recorded_path, path in _namesakes(tree, hashes):
        named[layout] += 1
        same[layout] += tree.sha256(path) == hashes[recorded_path] and tree.files[path].size > 0
    plain = Layout()
    layouts = [layout for layout in named if same[layout] or not layout.upload_in_work]
    return max(layouts, key=lambda layout: (named[layout], layout == plain, same[layout]), default=plain)


def _namesakes(tree: FileTree, hashes: Mapping[str, str]) -> Iterator[tuple[Layout, str, str]]:
    """Yield each recorded and uploaded path of which one ends in the other, after the layout that fits."""
    for path in tree:
        if path in hashes:
            yield Layout(), path, path
        for prefix, rest in _splits(path):
            if rest in hashes:
                yield Layout(work_in_upload=prefix), rest, path
    for recorded_path in hashes:
        for prefix, rest in _splits(recorded_path):
            if rest in tree:
                yield Layout(upload_in_work=prefix), recorded_path, rest


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """Yield a path as a prefix and the rest, at each of its first slashes."""
    end = 0
    for _ in range(min(path.count("/"), _MAX_DEPTH)):
        end = path.index("/", end) + 1
        yield path[:end], path[end:]
