"""Tell the database's query planner what it cannot know: that many rows are new, or that few will match."""

from typing import Any

from django.db import connection
from django.db.models import Model, QuerySet, Subquery, Value
from django.db.models.lookups import In, IsNull


class LookedUpIn(In):
    """`IN` a subquery, but each of its values is looked up in an index on the column, even under an `OR`.

    SQLite does that anyway, and PostgreSQL would read the whole table. Use it only for the condition that
    finds the rows: to test rows that are found otherwise, it is slower than `IN`.
    """

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, column_parameters = self.process_lhs(compiler, connection)
        subquery, parameters = self.process_rhs(compiler, connection)
        return f"{column} = ANY(ARRAY{subquery})", (*column_parameters, *parameters)


def exists_by_look_up(rows: QuerySet[Any]) -> IsNull:
    """Return what `Exists` does, but asked anew for each outer row. PostgreSQL would read all inner ones."""
    return IsNull(Subquery(rows.order_by().values(found=Value(1))[:1]), False)


def as_one_group(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Return rows to `annotate` with aggregates over all of them. Unlike `aggregate`, that stays a queryset.

    Grouping by a column that they all share would make SQLite sort them first.
    """
    return rows.values(group=Value(1))


def update_statistics(*models: type[Model]) -> None:
    """Analyse these tables now. PostgreSQL would plan for the old rows until a while after the commit."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in models)}")
