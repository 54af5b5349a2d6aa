"""The Django app, and what it sets on each database connection."""

from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

from reviews.long_lists import allow_long_lists


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        connection_created.connect(_tune_query_planner)
        allow_long_lists()


def _tune_query_planner(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """Correct two of PostgreSQL's defaults, which make the triage queries slow.

    It overrates a sort by a subquery, and then compiles it for ten times as long as it runs.
    It also prices a look-up as on a spinning disk, and would rather read every case than look up 2,000.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off; SET random_page_cost = 1.1")
