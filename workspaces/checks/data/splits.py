"""Find the lists of training and test examples in a file."""

import json
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.data.arrays import read_npz_integers
from workspaces.checks.data.id_lists import as_id_list, read_id_list
from workspaces.checks.data.split_names import (
    GROUP_WORD,
    MAX_NAME_LENGTH,
    SIDE_WORDS,
    SOURCE_WORD,
    SPLIT_WORD,
    TRAIN_WORD,
    TRAIN_WORDS,
    counterpart_names,
    names_example_ids,
    possible_test_list_names,
)
from workspaces.evidence.locators import at_pointer
from workspaces.files.trees import MAX_PARSED_BYTES, suffix
from workspaces.text import tables
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import make_storable, snake_case

MAX_HEADER_BYTES = 5000
MAX_SHAPE_AXES = 5

_SIDE_HEADINGS = ("split", "set", "subset", "partition")
_ID_HEADING = lazy_pattern(r"((sample|example|row|item|image)_)?(id|idx|index)")
_REPEAT_HEADING = lazy_pattern(r"(\w*_)?(fold|seed|run|repeat|trial|dataset|task|experiment)(_id)?")
_SCORE_HEADING = lazy_pattern(
    r"(?:^|_)(?:acc|accuracy|auc|auroc|f1|precision|recall|rmse|r2|mean|std)(?:_|$)"
)

JsonKeys = tuple[str, ...]


class Split(NamedTuple):
    """The ids that are listed for training and for testing."""

    train: list[str]
    test: list[str]
    at: str
    name: str = ""  # tells apart the splits at one place
    doubt: str = ""  # what the file gives as a reason for honest overlap


class _ListPair(NamedTuple):
    """Two lists whose names differ only in that one says "train" where the other says "test"."""

    train_name: str
    test_keys: JsonKeys  # as they are spelled: two keys for a list that is nested under "test", else one
    train: list[str]
    test: list[str]
    sources_differ: bool = False


class _RecordField(NamedTuple):
    keys: JsonKeys
    value: object


class _SplitColumns(NamedTuple):
    """The positions of the columns by which a table lists splits."""

    id: int
    side: int  # says "train" or "test"
    repeats: list[int]  # fold, seed or data set
    ids_may_name_runs: bool  # the heading is a bare "id", not one such as "sample_id"


def find_splits(workspace: CheckedWorkspace, path: str) -> Iterator[Split]:
    """Yield each split that a file lists, by itself or together with a test list beside it."""
    for read_splits in (_splits_in_json, _splits_in_npz, _splits_in_table, _splits_in_file_pair):
        with suppress(ValueError, RecursionError, EOFError):  # a file that does not parse lists no indices
            yield from read_splits(workspace, path)


def _splits_in_json(workspace: CheckedWorkspace, path: str) -> Iterator[Split]:
    if suffix(path) != ".json":
        return
    text = workspace.read_text(path)
    if "rain" not in text:  # with neither "train" nor "Train", it is not worth parsing
        return
    for keys, record in _walk_json_objects(json.loads(text)):
        if not any(TRAIN_WORD.search(key.lower()) for key in record):
            continue
        for pair in _pair_lists(record, location="/".join((path, *keys))):
            at = at_pointer(path, (*keys, *map(make_storable, pair.test_keys)))
            if split := _split_from_pair(pair, at):
                yield split


def _walk_json_objects(document: object) -> Iterator[tuple[JsonKeys, dict[str, Any]]]:
    """Yield each object of a JSON document in the order of the text, with the keys that lead to it."""
    pending: list[tuple[JsonKeys, object]] = [((), document)]
    while pending:
        keys, value = pending.pop()
        if isinstance(value, dict):
            yield keys, value
            children = list(value.items())
        elif isinstance(value, list):
            children = list(enumerate(value))
        else:
            continue
        for key, child in reversed(children):
            if isinstance(child, dict | list):
                pending.append(((*keys, make_storable(str(key))), child))


def _splits_in_npz(workspace: CheckedWorkspace, path: str) -> Iterator[Split]:
    """Yield the splits among the arrays of a NumPy archive.

    A large archive holds data or weights, so it is passed over in silence unless it is named for splits.
    """
    if suffix(path) != ".npz":
        return
    is_named_for_splits = bool(SPLIT_WORD.search(path.lower()))
    if not is_named_for_splits and workspace.tree.files[path].size > MAX_PARSED_BYTES:
        return
    if not workspace.admit_by_size(path):
        return

    def may_list_examples(array_name: str) -> bool:
        return names_example_ids(array_name) or (is_named_for_splits and array_name.lower() in SIDE_WORDS)

    arrays = read_npz_integers(workspace.tree.read(path), may_list_examples)
    if arrays is None:
        workspace.note_skipped(f"{path} unpacks to too much.", path)
        return
    for pair in _pair_lists(arrays, location=path):
        [test_name] = pair.test_keys
        if split := _split_from_pair(pair, at=path, name=make_storable(test_name)):
            yield split


def _splits_in_file_pair(workspace: CheckedWorkspace, path: str) -> Iterator[Split]:
    """Yield the split of a file such as `train_ids.txt`, if its test list is in the same folder."""
    folder, train_name = posixpath.split(path)
    test_paths = (workspace.tree.find(name, folder) for name in possible_test_list_names(train_name, folder))
    test_path = next(filter(None, test_paths), None)
    if not (test_path and workspace.admit_by_size(path) and workspace.admit_by_size(test_path)):
        return
    pair = _ListPair(
        train_name,
        test_keys=(posixpath.basename(test_path),),
        train=read_id_list(workspace, path),
        test=read_id_list(workspace, test_path),
    )
    if split := _split_from_pair(pair, at=test_path):
        yield split


def _pair_lists(record: Mapping[str, object], location: str) -> Iterator[_ListPair]:
    """Yield each list of training examples in a record, with the test list that is named after it."""
    fields = _flatten_sides(record)
    sources_differ = _names_different_sources(fields)
    lists = {name: field for name, field in fields.items() if isinstance(field.value, list)}
    for train_name, train_field in lists.items():
        test_names = [name for name in possible_test_list_names(train_name, location) if name in lists]
        if test_names:
            test_field = lists[test_names[0]]
            train = as_id_list(train_field.value)
            test = as_id_list(test_field.value)
            yield _ListPair(train_name, test_field.keys, train, test, sources_differ)


def _flatten_sides(record: Mapping[str, object]) -> dict[str, _RecordField]:
    """Return a record's fields by their lower-case names, reading `{"train": {"ids": …}}` as `train_ids`."""
    fields = {}
    for key, value in record.items():
        if isinstance(value, dict) and key.lower() in SIDE_WORDS:
            for inner_key, inner_value in value.items():
                fields[f"{key}_{inner_key}".lower()] = _RecordField((key, inner_key), inner_value)
        else:
            fields[key.lower()] = _RecordField((key,), value)
    return fields


def _names_different_sources(fields: dict[str, _RecordField]) -> bool:
    """Return whether a field such as `train_file` has other text than its counterpart, `test_file`."""
    texts = {name: field.value for name, field in fields.items() if isinstance(field.value, str)}
    for name, source in texts.items():
        if not SOURCE_WORD.search(name):
            continue
        if any(test_name in texts and texts[test_name] != source for test_name in counterpart_names(name)):
            return True
    return False


def _split_from_pair(pair: _ListPair, at: str, name: str = "") -> Split | None:
    """Return the pair as a split, or None if its lists seem to hold something other than ids."""
    if not names_example_ids(pair.train_name) and _look_like_sizes(pair.train, pair.test):
        return None
    return Split(pair.train, pair.test, at, name, _doubt_from_names(pair))


def _look_like_sizes(train: list[str], test: list[str]) -> bool:
    """Return whether two lists seem to be shapes, counts or labels.

    Shapes differ in their first axis only. Counts and labels repeat, and test examples do not.
    """
    are_shapes = 1 < len(train) <= MAX_SHAPE_AXES and train[1:] == test[1:] and train[0].isdecimal()
    mostly_repeats = len(set(test)) <= len(test) / 2
    return are_shapes or mostly_repeats


def _doubt_from_names(pair: _ListPair) -> str:
    """Return why the names of two lists, or of their sources, would make an overlap honest, if they do."""
    if pair.sources_differ:
        return "The lists name different sources, so they may index different data."
    if GROUP_WORD.search(pair.train_name.lower()):
        return "These name groups of examples, which a split within each group shares by design."
    is_named_eval = any("eval" in key.lower() for key in pair.test_keys)
    if is_named_eval and set(pair.test) <= set(pair.train):
        return "The list may be meant for evaluating on training data."
    return ""


def _splits_in_table(workspace: CheckedWorkspace, path: str) -> Iterator[Split]:
    """Yield the splits of a table that has a column of ids beside one that says "train" or "test".

    Each fold, seed or data set is a split of its own.
    """
    if suffix(path) not in tables.TABLE_SUFFIXES:
        return
    opening = tables.read_data_table(workspace.tree.text(path, MAX_HEADER_BYTES), suffix(path))
    headings = [snake_case(cell) for cell in opening.header] if opening else []
    columns = _find_split_columns(headings)
    table = tables.read_data_table(workspace.read_text(path), suffix(path)) if columns else None
    if not columns or not table:
        return
    rows = (cells for _, cells in table.rows if len(cells) == len(headings))
    has_other_columns = len(headings) > len([columns.id, columns.side, *columns.repeats])
    for split in _group_rows_into_splits(rows, columns, path):
        if columns.ids_may_name_runs and has_other_columns and set(split.test) == set(split.train):
            yield split._replace(doubt="Every id is on both sides, so the ids may name runs.")
        else:
            yield split


def _find_split_columns(headings: list[str]) -> _SplitColumns | None:
    """Return the columns that list splits, or None if one is missing or the table gives runs' scores."""
    id_columns = [index for index, heading in enumerate(headings) if _ID_HEADING.fullmatch(heading)]
    side_columns = [index for index, heading in enumerate(headings) if heading in _SIDE_HEADINGS]
    if not id_columns or not side_columns:
        return None
    ids_may_name_runs = "_" not in headings[id_columns[0]]
    if ids_may_name_runs and any(_SCORE_HEADING.search(heading) for heading in headings):
        return None
    repeat_columns = [index for index, heading in enumerate(headings) if _REPEAT_HEADING.fullmatch(heading)]
    return _SplitColumns(id_columns[0], side_columns[0], repeat_columns, ids_may_name_runs)


def _group_rows_into_splits(rows: Iterator[list[str]], columns: _SplitColumns, path: str) -> list[Split]:
    """Return one split for each combination of the repeat columns' values, named after them."""
    splits: dict[str, Split] = {}
    for cells in rows:
        side = cells[columns.side].lower()
        if side != "test" and side not in TRAIN_WORDS:
            continue
        name = ", ".join(cells[index] for index in columns.repeats)[:MAX_NAME_LENGTH]
        if name not in splits:
            splits[name] = Split(train=[], test=[], at=path, name=name)
        ids = splits[name].test if side == "test" else splits[name].train
        if example_id := cells[columns.id]:
            ids.append(example_id)
    return list(splits.values())
