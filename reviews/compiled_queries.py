"""Build a query's SQL once, and from then on only fill in its ids.

The ORM takes up to 10 ms to build a query that the database answers in 0.2 ms. That was most of the time of
saving a verdict. Only the SQL is kept: every call asks the database.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache, wraps
from itertools import count
from typing import Any, NamedTuple, NoReturn, ParamSpec, cast

from django.core.exceptions import EmptyResultSet
from django.db import connection, connections
from django.db.models import QuerySet
from django.utils import timezone

_MAX_QUERIES_KEPT = 512
_MAX_LIST_LENGTH = 20  # each length has its own SQL
_MAX_ID = 2**31 - 1  # the ORM has its own answer for a number that a column cannot hold
_MAX_STAND_IN = 2**15 - 1  # which every kind of integer column holds

_Arguments = ParamSpec("_Arguments")
_Builder = Callable[..., QuerySet[Any, Any]]
_stand_in_time: ContextVar[datetime | None] = ContextVar("stand_in_time", default=None)


def compiled_query(build: Callable[_Arguments, QuerySet[Any, Any]]) -> Callable[_Arguments, list[Any]]:
    """Turn a function that builds a queryset into one that returns its rows, and seldom needs to build it.

    The function gets stand-ins for its positive whole numbers and its texts, and for short lists of those. So
    it may hand them to the ORM, but not calculate with them or choose by their values. Any other argument is
    handed over as it is, and has SQL of its own for each value, or for each `query_key` if it has one.
    """

    @wraps(build)
    def fetch_rows(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> list[Any]:
        is_long = any(isinstance(given, list) and len(given) > _MAX_LIST_LENGTH for given in arguments)
        if named or is_long:
            return list(build(*arguments, **named))
        values: list[Any] = [connection.ops.adapt_datetimefield_value(timezone.now())]
        shapes = tuple(_shape_of(argument, values) for argument in arguments)
        return _compile(build, shapes).fetch_rows(values)

    return fetch_rows


def current_time() -> datetime:
    """Return the time now. A `compiled_query` that reads it here takes it anew for each call."""
    return _stand_in_time.get() or timezone.now()


@dataclass(frozen=True)
class _Constant:
    """An argument that is built into the SQL."""

    key: Hashable
    value: Any = field(compare=False)


class _Gap(NamedTuple):
    """A parameter that each call fills, with its value at this position. The first value is the time."""

    position: int


@dataclass(frozen=True)
class _Compiled:
    queryset: QuerySet[Any, Any]
    compiler: Any  # it has written the SQL, and so knows how to read the rows
    sql: str  # empty if no row can match
    parameters: list[Any]

    def fetch_rows(self, values: Sequence[Any]) -> list[Any]:
        if not self.sql:
            return []
        filled = [values[each.position] if isinstance(each, _Gap) else each for each in self.parameters]
        compiler = copy(self.compiler)
        compiler.connection = connections[self.queryset.db]  # this thread's
        compiler.as_sql = lambda: (self.sql, filled)
        queryset = self.queryset.all()
        vars(queryset.query)["get_compiler"] = lambda *_, **__: compiler
        return list(queryset)


def _shape_of(argument: Any, values: list[Any]) -> Hashable:
    """Return what the SQL may depend on in an argument, and add the rest of it to `values`."""
    if isinstance(argument, list):
        return tuple(_shape_of(item, values) for item in argument)
    kind = cast(Hashable, type(argument))
    if (kind is int and 0 < argument <= _MAX_ID) or (kind is str and argument):
        values.append(argument)
        return kind
    return _Constant((kind, getattr(argument, "query_key", argument)), argument)


@lru_cache(maxsize=_MAX_QUERIES_KEPT)
def _compile(build: _Builder, shapes: tuple[Hashable, ...]) -> _Compiled:
    """Compile a query. Other stand-ins must give the same, or a value would be frozen into it."""
    compiled = _compile_with_stand_ins(build, shapes, variant=1)
    other = _compile_with_stand_ins(build, shapes, variant=2)
    if (compiled.sql, compiled.parameters) != (other.sql, other.parameters):
        raise TypeError(f"{build.__name__} must use its arguments as they are, and `current_time`.")
    return compiled


def _compile_with_stand_ins(build: _Builder, shapes: tuple[Hashable, ...], variant: int) -> _Compiled:
    time = datetime(1000 + variant, 1, 1, tzinfo=UTC)
    stand_ins: list[Any] = [connection.ops.adapt_datetimefield_value(time)]
    numbers = count(_MAX_STAND_IN - 1000 * variant)
    arguments = [_stand_in_for(shape, numbers, stand_ins) for shape in shapes]
    token = _stand_in_time.set(time)
    try:
        with connection.execute_wrapper(_refuse_query):
            queryset = build(*arguments)
    finally:
        _stand_in_time.reset(token)
    compiler: Any = queryset.query.get_compiler(queryset.db)
    try:
        sql, parameters = compiler.as_sql()
    except EmptyResultSet:
        return _Compiled(queryset, compiler, "", [])
    converters = compiler.get_converters([column[0] for column in compiler.select[: compiler.col_count]])
    compiler.get_converters = lambda _: converters
    with_gaps = [_Gap(stand_ins.index(each)) if each in stand_ins else each for each in parameters]
    return _Compiled(queryset, compiler, sql, with_gaps)


def _stand_in_for(shape: Hashable, numbers: Iterator[int], stand_ins: list[Any]) -> Any:
    """Return an argument of this shape, and add what stands in for its values to `stand_ins`."""
    if isinstance(shape, _Constant):
        return shape.value
    if isinstance(shape, tuple):
        return [_stand_in_for(item, numbers, stand_ins) for item in shape]
    number = next(numbers)
    stand_ins.append(number if shape is int else f"stand-in {number}")
    return stand_ins[-1]


def _refuse_query(*_: Any) -> NoReturn:
    raise TypeError("A compiled query may not ask the database while it is built: the answer would be kept.")
