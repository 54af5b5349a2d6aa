"""Examples that an upload lists for both training and testing."""

import io
import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from workspaces import tables
from workspaces.checks.base import Workspace, some
from workspaces.evidence import Finding
from workspaces.locators import at_pointer
from workspaces.text import clean, count, one_line, snake
from workspaces.trees import suffix

_TRAIN = re.compile(r"(?<![a-z])train(?:ing)?(?![a-z])")
_LISTS_IDS = re.compile(r"(?<![a-z])(?:idxs?|indices|index(?:es)?|ids?)(?![a-z])")
_ABOUT_SPLITS = re.compile(r"split|fold|partition|indices")
_NOT_EXAMPLES = re.compile(r"label|class|token|input|feature|column|gpu|device")
_ID_COLUMN = re.compile(r"((sample|example|row|item|image)_)?(id|idx|index)")
_REPEAT_COLUMN = re.compile(r"(\w*_)?(fold|seed|run|repeat|trial|dataset|task|experiment)(_id)?")


class _Split(NamedTuple):
    train: list[str]
    test: list[str]
    at: str
    name: str = ""


def check(workspace: Workspace) -> Iterator[Finding]:
    for path in workspace.own_files:
        with suppress(ValueError, RecursionError, EOFError):  # a file that does not parse lists no indices
            for split in (
                *_in_json(workspace, path),
                *_in_table(workspace, path),
                *_in_pair(workspace, path),
            ):
                train, test = set(split.train), dict.fromkeys(split.test)
                shared = [one_line(item, 40) for item in test if item in train]
                if not shared:
                    continue
                message = (
                    f"{len(shared):,} of {count(len(test), 'test index', 'test indices')} "
                    f"{'are' if shared[1:] else 'is'} also listed for training: {some(shared, 5)}."
                )
                unsure = _counts_from_zero(train) and _counts_from_zero(set(test))
                message += " Both lists count from 0, so they may index different data." if unsure else ""
                targets = workspace.targets_of(path)
                yield Finding(
                    "split-overlap",
                    "warning" if unsure else "problem",
                    message,
                    split.at,
                    split.name,
                    targets,
                )


def _counts_from_zero(items: set[str]) -> bool:
    return all(str(number) in items for number in range(len(items)))


def _twin(name: str, around: str) -> str | None:
    """What the test list is called, if `name` is that of a list of training examples."""
    name = name.lower()
    if not _TRAIN.search(name) or _NOT_EXAMPLES.search(name):
        return None
    is_bare = _TRAIN.sub("", posixpath.splitext(name)[0]).strip("_- ") in ("", "set", "split")
    lists_ids = _LISTS_IDS.search(name) or (is_bare and _ABOUT_SPLITS.search(f"{around}/{name}".lower()))
    return _TRAIN.sub("test", name) if lists_ids else None


def _ids(value: Any) -> list[str]:
    is_ids = isinstance(value, list) and all(type(item) in (int, str) for item in value)
    return [str(item) for item in value] if is_ids else []


def _in_json(workspace: Workspace, path: str) -> Iterator[_Split]:
    text = workspace.text(path) if suffix(path) == ".json" else ""
    if not ("rain" in text and "est" in text):
        return
    pending: list[tuple[tuple[str, ...], Any]] = [((), json.loads(text))]
    while pending:
        keys, value = pending.pop()
        items = list(value.items() if isinstance(value, dict) else enumerate(value))
        pending += [((*keys, clean(str(k))), v) for k, v in items[::-1] if isinstance(v, dict | list)]
        lists = {k.lower(): k for k, v in items if isinstance(k, str) and isinstance(v, list)}
        for key in lists.values():
            if twin := lists.get(_twin(key, "/".join((path, *keys))) or "\n"):
                yield _Split(_ids(value[key]), _ids(value[twin]), at_pointer(path, (*keys, clean(twin))))


def _in_table(workspace: Workspace, path: str) -> Iterator[_Split]:
    """A column of ids beside a column of split names. Each fold, seed or data set is a split of its own."""
    if suffix(path) not in (".csv", ".tsv"):
        return
    separator = "\t" if suffix(path) == ".tsv" else ","
    header = [snake(cell) for cell in workspace.tree.text(path, 5000).partition("\n")[0].split(separator)]
    ids = [n for n, name in enumerate(header) if _ID_COLUMN.fullmatch(name)]
    sides = [n for n, name in enumerate(header) if name in ("split", "set", "subset", "partition")]
    if not ids or not sides:
        return
    repeats = [n for n, name in enumerate(header) if _REPEAT_COLUMN.fullmatch(name)]
    splits: dict[str, _Split] = {}
    for _, cells in tables.split(workspace.text(path), separator):
        if len(cells) == len(header) and (side := cells[sides[0]].lower()) in ("train", "training", "test"):
            name = ", ".join(cells[n] for n in repeats)[:200]
            split = splits.setdefault(name, _Split([], [], path, name))
            (split.test if side == "test" else split.train).extend(filter(None, [cells[ids[0]]]))
    yield from splits.values()


def _in_pair(workspace: Workspace, path: str) -> Iterator[_Split]:
    folder, name = posixpath.split(path)
    twin = workspace.tree.find(_twin(name, folder) or "", folder)
    if twin and workspace.fits(path) and workspace.fits(twin):
        yield _Split(_listed(workspace, path), _listed(workspace, twin), twin)


def _listed(workspace: Workspace, path: str) -> list[str]:
    if suffix(path) == ".npy":
        return _in_array(workspace.tree.read(path))
    if suffix(path) == ".json":
        return _ids(json.loads(workspace.text(path)))
    lines = workspace.text(path).split("\n") if suffix(path) in (".txt", ".csv", ".idx", "") else []
    rows = [line.replace(",", " ").split() for line in lines if line.strip() and not line.startswith("#")]
    if len(rows) == 1:
        return rows[0]
    items = [row[0] for row in rows] if all(len(row) == 1 for row in rows) else []
    return [item for item in items if not (_LISTS_IDS.search(item.lower()) and item.isidentifier())]


def _in_array(data: bytes) -> list[str]:
    """Read from the bytes that are there: a header can ask for any amount of memory, or for pickle."""
    import numpy as np

    file = io.BytesIO(data)
    old = np.lib.format.read_magic(file) == (1, 0)
    shape, _, kind = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(
        file
    )
    return _ids(np.frombuffer(file.read(), kind).tolist()) if kind.kind in "iu" and len(shape) == 1 else []
