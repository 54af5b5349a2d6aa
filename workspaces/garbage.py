"""Keep Python's search for garbage from slowing work that makes many objects and few cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_OBJECTS_IN_A_LARGE_PIECE = 500_000


def collect_garbage_seldom() -> None:
    """Search less often, and never again among what is loaded by now, which lives as long as the process."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def collecting_afterwards() -> Iterator[None]:
    """Search for garbage once, after a piece of work whose objects are all needed until it ends."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_IN_A_LARGE_PIECE)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.collect(generation=1)
