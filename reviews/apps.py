from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        connection_created.connect(_without_jit)


def _without_jit(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """PostgreSQL overrates a sort by a subquery, and then compiles it for ten times as long as it runs."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
