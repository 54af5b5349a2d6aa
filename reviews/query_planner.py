"""Tell the database's query planner of many new rows."""

from django.db import connection
from django.db.models import Model


def update_statistics(*models: type[Model]) -> None:
    """Analyse these tables now. PostgreSQL would plan for the old rows until a while after the commit."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in models)}")
