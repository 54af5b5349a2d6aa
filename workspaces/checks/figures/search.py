"""Find which results are copies of which of the paper's figures."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from workspaces.checks.figures import matching
from workspaces.checks.figures.pictures import Ink, PictureError, pictures_in

MAX_RESULTS = 200
MAX_ORIGINALS = 300
MAX_TRIED = 4  # for each result, the originals most like it

Named = tuple[str, bytes]
Skip = Callable[[str], None]


def copies(results: Iterable[Named], originals: Iterable[Named], skip: Skip) -> dict[str, str]:
    """The name of each result that is a copy, with the name of its original."""
    # The matrices are small: on a busy machine, threads that wait for each other cost more than they save.
    with threadpool_limits(1, user_api="blas"):
        return _copies(results, originals, skip)


def _copies(results: Iterable[Named], originals: Iterable[Named], skip: Skip) -> dict[str, str]:
    shown = [(name, ink) for name, _, ink in _pictures(results, MAX_RESULTS, skip)]
    if not shown:
        return {}
    thumbnails = np.vstack([matching.thumbnail(ink) for _, ink in shown])
    closest: list[list[tuple[float, matching.Window, str, Ink]]] = [[] for _ in shown]
    for name, page, original in _pictures(originals, MAX_ORIGINALS, skip):
        label = f"{name}, page {page}" if page > 1 else name
        for kept, (score, window) in zip(closest, matching.likeness(thumbnails, original), strict=True):
            if score >= matching.MIN_LIKENESS:
                kept.append((score, window, label, original))
                kept[:] = sorted(kept, key=lambda pair: -pair[0])[:MAX_TRIED]
    found: dict[str, str] = {}
    for (name, ink), kept in zip(shown, closest, strict=True):
        for _, window, label, original in kept:
            if (
                name not in found
                and matching.difference(ink, original, window) <= matching.MAX_PATCH_DIFFERENCE
            ):
                found[name] = label
    return found


def _pictures(files: Iterable[Named], limit: int, skip: Skip) -> Iterator[tuple[str, int, Ink]]:
    pictures = _decoded(files, limit, skip)
    yield from islice(pictures, limit)
    if next(pictures, None):
        skip(f"Only the first {limit} figures were compared.")


def _decoded(files: Iterable[Named], limit: int, skip: Skip) -> Iterator[tuple[str, int, Ink]]:
    for number, (name, data) in enumerate(files):
        if number >= limit:
            skip(f"Only the first {limit} figures were compared.")
            return
        try:
            yield from ((name, page, ink) for page, ink in pictures_in(data))
        except PictureError as error:
            skip(f"{name} {error}.")
