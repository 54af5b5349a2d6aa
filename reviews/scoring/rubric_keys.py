"""Recognise an item in another version of its rubric. Ids repeat or are absent, so only text can tell."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

from reviews.scoring.rubrics import Item, Rubric

Likeness = Callable[[Rubric, Item], tuple[str, ...]]


def identify(rubric: Rubric, earlier: Iterable[Rubric] = ()) -> Rubric:
    """Gives each item the key of its match in the first of `earlier` that has one, or else a new key."""
    keys: dict[str, str] = {}
    for other in earlier:
        _inherit(rubric, other, keys)
        if len(keys) == len(rubric.items):
            break
    taken = set(keys.values())
    repeats: dict[tuple[str, ...], count[int]] = defaultdict(count)
    for item in rubric.items:
        while item.path not in keys:
            place = _in_place(rubric, item)
            key = hashlib.sha256(ascii((place, next(repeats[place]))).encode()).hexdigest()[:16]
            if key not in taken:
                keys[item.path] = key
    return replace(rubric, items=tuple(replace(item, key=keys[item.path]) for item in rubric.items))


def matches(rubric: Rubric, other: Rubric) -> dict[str, str]:
    """For the path of each item that `other` has too, its key there."""
    ours, theirs = ([(item.path, item.stage, item.text) for item in r.items] for r in (rubric, other))
    if ours == theirs and rubric.branches == other.branches:  # the usual case, and asked at every key press
        return {item.path: item.key for item in other.items}
    keys: dict[str, str] = {}
    _inherit(rubric, other, keys)
    return keys


def _inherit(rubric: Rubric, other: Rubric, keys: dict[str, str]) -> None:
    """Twins under the same headings pair up in order. Text that repeats under other headings means something
    else in each place, so it follows a move or a reworded heading only where nothing else could be meant."""
    taken = set(keys.values())

    def pair(new: Item, old: Item) -> None:
        if new.path not in keys and old.key not in taken:
            keys[new.path] = old.key
            taken.add(old.key)

    for ours, theirs in _alike(rubric, other, _in_place):
        for new, old in zip(ours, theirs, strict=False):
            pair(new, old)
    if len(keys) == len(rubric.items):
        return
    for likeness in (_by_source_id, _by_text):
        for ours, theirs in _alike(rubric, other, likeness):
            if len(ours) == len(theirs) == 1:
                pair(ours[0], theirs[0])


def _alike(rubric: Rubric, other: Rubric, likeness: Likeness) -> Iterable[tuple[list[Item], list[Item]]]:
    groups: dict[tuple[str, ...], tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
    for side, tree in enumerate((rubric, other)):
        for item in tree.items:
            groups[likeness(tree, item)][side].append(item)
    return groups.values()


def _in_place(rubric: Rubric, item: Item) -> tuple[str, ...]:
    return (*rubric.ancestors(item), item.stage, *_by_text(rubric, item))


def _by_source_id(rubric: Rubric, item: Item) -> tuple[str, ...]:
    return (item.source_id, *_by_text(rubric, item))


def _by_text(rubric: Rubric, item: Item) -> tuple[str, ...]:
    return (" ".join(item.text.split()),)
