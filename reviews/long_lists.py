"""Let `__in` take a list of any length on SQLite, whose usual build allows 32,766 variables in a query."""

import json
from typing import Any

from django.db.models.lookups import In

_MAX_SEPARATE_VARIABLES = 999  # well below the limit, since one query may have several lists


def _as_sqlite(lookup: Any, compiler: Any, connection: Any) -> tuple[str, Any]:
    """Compile the lookup as usual, but send a long list of numbers or texts as one JSON array."""
    sql, params = lookup.as_sql(compiler, connection)
    if len(params) <= _MAX_SEPARATE_VARIABLES or not lookup.rhs_is_direct_value():
        return sql, params
    placeholders, values = lookup.process_rhs(compiler, connection)
    is_plain = placeholders == f"({', '.join(['%s'] * len(values))})"
    if not (is_plain and all(isinstance(value, int | str) for value in values)):
        return sql, params
    one_variable = f"{sql.removesuffix(placeholders)}(SELECT value FROM json_each(%s))"
    return one_variable, (*params[: -len(values)], json.dumps(values))


def allow_long_lists() -> None:
    """Give every `__in` lookup its own SQL for SQLite, which Django finds by the method's name."""
    In.as_sqlite = _as_sqlite  # type: ignore[attr-defined]
