"""Finding the numbers in what a function returns, and replacing them. No library is imported to do so."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable
from itertools import islice
from types import SimpleNamespace
from typing import Any

_MAX_DEPTH = 6
_MAX_MEMBERS_SEARCHED = 40
_FLOAT_TYPES = ("float", "complex", "Fraction", "Decimal", "mpf")


def is_instance(value: object, library: str, *names: str) -> bool:
    """Return whether a value has one of a library's types. If the library was not imported, it has not."""
    module = sys.modules.get(library)
    return any(isinstance(value, getattr(module, name, ())) for name in names)


def is_floating(value: Any) -> bool:
    """Return whether a value is a number that need not be whole, or an array or a tensor of them."""
    if type(value).__name__ in _FLOAT_TYPES:
        return True
    if is_instance(value, "numpy", "ndarray", "generic") or is_instance(value, "pandas", "Series"):
        return value.dtype.kind in "fc"
    return is_instance(value, "torch", "Tensor") and (value.is_floating_point() or value.is_complex())


def is_whole(value: Any) -> bool:
    """Return whether a value is one whole number, such as a count. A boolean is not."""
    return type(value) is int or is_instance(value, "numpy", "signedinteger")


def _is_record_object(value: object) -> bool:
    return isinstance(value, SimpleNamespace) or hasattr(type(value), "__dataclass_fields__")


def _fields_of(value: Any) -> dict[Any, Any] | None:
    """Return the parts of a dictionary, a data frame or a plain record by name, or None for anything else."""
    if isinstance(value, dict):
        return value
    if is_instance(value, "pandas", "DataFrame"):
        return dict(value.items())
    if _is_record_object(value):
        names = getattr(value, "__dataclass_fields__", None) or vars(value)
        return {name: getattr(value, name, None) for name in names}
    return None


def kinds_within(value: Any, depth: int = 0) -> set[str]:
    """Return which of "float", "whole", "flag", "sequence" and "record" a value is or holds early on."""
    if is_floating(value):
        return {"float"}
    if is_whole(value):
        return {"whole"}
    if type(value).__name__ in ("bool", "bool_"):
        return {"flag"}
    fields = _fields_of(value)
    if depth == _MAX_DEPTH or (fields is None and not isinstance(value, (list, tuple))):
        return set()
    kinds = {"sequence" if fields is None else "record"}
    for member in islice(value if fields is None else fields.values(), _MAX_MEMBERS_SEARCHED >> depth):
        kinds |= kinds_within(member, depth + 1)
    return kinds


def with_numbers_replaced(
    value: Any, is_wanted: Callable[[Any], bool], replace: Callable[[Any], Any], depth: int = 0
) -> Any:
    """Return a copy of a value with its wanted numbers replaced, or the value itself if it has none."""
    if is_wanted(value):
        return replace(value)
    fields = dict(enumerate(value)) if isinstance(value, (list, tuple)) else _fields_of(value)
    if not fields or depth == _MAX_DEPTH:
        return value
    replaced = {
        name: with_numbers_replaced(member, is_wanted, replace, depth + 1) for name, member in fields.items()
    }
    changed = {name: member for name, member in replaced.items() if member is not fields[name]}
    if not changed:
        return value
    if isinstance(value, tuple):
        return getattr(value, "_make", type(value))(list(replaced.values()))
    twin = copy.copy(value)
    for name, member in changed.items():
        if _is_record_object(value) and not isinstance(value, dict):
            object.__setattr__(twin, str(name), member)
        else:
            twin[name] = member
    return twin
