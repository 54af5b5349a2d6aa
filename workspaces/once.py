"""A property that is worked out once, for objects that are made by the thousand."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

_Value = TypeVar("_Value")


class once(Generic[_Value]):
    """As `functools.cached_property`, but without the lock that makes it slow before Python 3.12."""

    def __init__(self, work_out: Callable[[Any], _Value]) -> None:
        self._work_out = work_out
        self._name = work_out.__name__
        self.__doc__ = work_out.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> _Value:
        if instance is None:
            return cast("_Value", self)
        value = instance.__dict__[self._name] = self._work_out(instance)
        return value
