"""Give an empty database today's tables at once, which is far quicker than applying every migration in turn.

A test holds that the two ways give the same database.
"""

from collections.abc import Iterator

from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.operations.base import Operation
from django.db.migrations.operations.fields import FieldOperation
from django.db.migrations.operations.models import IndexOperation, ModelOperation

_OWN_APPS = ("reviews", "workspaces")  # the others' hand-written steps only convert rows
_TOLD_BY_THE_MODELS = (ModelOperation, FieldOperation, IndexOperation)


def is_new_database(executor: MigrationExecutor) -> bool:
    """Say whether no migration had been applied when the executor was made."""
    return not executor.loader.applied_migrations


def create_latest_schema(executor: MigrationExecutor) -> None:
    """Make the tables that the migrations would end with, and record every migration as applied.

    That is one transaction, so a start that is interrupted leaves the database new.
    """
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    migrations = [migration for migration, _ in plan]
    latest_state = executor.loader.project_state()
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in latest_state.apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        while editor.deferred_sql:  # indexes and foreign keys, on which a hand-written step may rest
            editor.execute(str(editor.deferred_sql.pop(0)), None)
        for migration in migrations:
            for step in steps_beyond_the_models(migration):
                step.database_forwards(migration.app_label, editor, latest_state, latest_state)
            executor.record_migration(migration)  # type: ignore[call-arg, arg-type]  # the stubs are wrong
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
    executor.loader.build_graph()  # which reads again what is applied


def steps_beyond_the_models(migration: Migration) -> Iterator[Operation]:
    """Yield the hand-written steps that a new database needs too, such as SQL that makes a trigger.

    A step that only converts existing rows says so with `elidable=True`, and is left out.
    """
    if migration.app_label not in _OWN_APPS:
        return
    for step in migration.operations:
        if not step.elidable and not isinstance(step, _TOLD_BY_THE_MODELS):
            yield step
