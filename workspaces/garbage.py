"""Keep Python's search for garbage from slowing work that makes many objects and few cycles."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def collect_garbage_seldom() -> None:
    """Search less often, and never again among what is loaded by now, which lives as long as the process."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
