"""Files on their way into a sandbox and out of it: for each, a line of JSON and then its bytes.

Unlike a tar, this cannot express a link, a device or a sparse file, and nothing in it is ever unpacked on
this machine. `guest.py` is the other end.
"""

import io
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from workspaces.files.limits import MAX_PATH_LENGTH
from workspaces.files.trees import FileTree, safe_join
from workspaces.reruns.bounds import Count, Seconds
from workspaces.reruns.model import MAX_DECLARED_PATHS, MAX_OUTPUTS, LimitName
from workspaces.reruns.sandbox.base import Returned
from workspaces.text.strings import blank_control_characters, one_line

MAX_HEADING_BYTES = 20_000_000  # of one answer, all together
_PAGE_BYTES = 4096  # a file in memory takes whole pages


@dataclass(frozen=True)
class _Heading:
    kind: Literal["started", "ended", "file", "side_file", "also_written", "refused", "complete"]
    name: str = ""
    size: Count = 0
    exit_code: Annotated[int, msgspec.Meta(ge=0, le=255)] | None = None
    seconds: Seconds = 0.0
    disk_full: bool = False


def pack_parcel(target: Path, tree: FileTree, made: Mapping[str, bytes], folders: Iterable[str]) -> int:
    """Write a tree, with `made` files in place of its own or beside them. Return the room that they take."""
    sizes = {path: blob.size for path, blob in tree.files.items()}
    sizes |= {path: len(contents) for path, contents in made.items()}
    with target.open("wb") as parcel:
        for folder in folders:
            parcel.write(json.dumps({"kind": "folder", "name": folder}).encode() + b"\n")
        for path, size in sizes.items():
            parcel.write(json.dumps({"kind": "file", "name": path, "size": size}).encode() + b"\n")
            with io.BytesIO(made[path]) if path in made else tree.open(path) as file:
                shutil.copyfileobj(file, parcel)
    return sum(-(-size // _PAGE_BYTES) * _PAGE_BYTES for size in sizes.values())


def read_answer(answer: bytes, max_bytes: int) -> Returned | None:
    """Return what a sandbox sent back, or None if that is damaged or incomplete."""
    try:
        records = list(_records(answer))
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None
    kinds = [heading.kind for heading, _ in records]
    if kinds[:2] != ["started", "ended"] or kinds[-1] != "complete":
        return None
    ending = records[1][0]
    if ending.exit_code is None:
        return None

    limit_passed: LimitName | None = None
    if ending.disk_full:
        limit_passed = "disk"
    elif kinds.count("file") > MAX_OUTPUTS or sum(heading.size for heading, _ in records) > max_bytes:
        limit_passed = "output"
    if limit_passed:
        return Returned(ending.exit_code, ending.seconds, limit_passed)
    return _sort_records(ending, records)


def _sort_records(ending: _Heading, records: list[tuple[_Heading, bytes]]) -> Returned:
    files = {}
    side_files = {}
    also_written = []
    refused = []
    for heading, contents in records[2:-1]:
        if heading.kind == "also_written":
            also_written.append(_shown_name(heading.name))
        elif heading.kind == "file" and _is_safe_name(heading.name):
            files[heading.name] = contents
        elif heading.kind == "side_file" and _is_safe_name(heading.name):
            side_files[heading.name] = contents
        else:
            refused.append(_shown_name(heading.name))
    return Returned(
        ending.exit_code,
        ending.seconds,
        files=files,
        side_files=side_files,
        also_written=tuple(also_written[:MAX_DECLARED_PATHS]),
        refused=tuple(refused[:MAX_DECLARED_PATHS]),
    )


def _records(answer: bytes) -> Iterator[tuple[_Heading, bytes]]:
    stream = io.BytesIO(answer)
    while line := stream.readline(MAX_PATH_LENGTH * 100):
        # Python's own parser lets a name through that is not UTF-8, so that only that file is refused.
        heading = msgspec.convert(json.loads(line), _Heading)
        contents = stream.read(heading.size)
        if len(contents) < heading.size:
            raise ValueError("a file is cut short")
        yield heading, contents


def _is_safe_name(name: str) -> bool:
    """Say whether a name is a plain path within the workspace, as an upload's would be."""
    return 0 < len(name) <= MAX_PATH_LENGTH and name.isprintable() and safe_join("", name) == name


def _shown_name(name: str) -> str:
    return one_line(blank_control_characters(name))
