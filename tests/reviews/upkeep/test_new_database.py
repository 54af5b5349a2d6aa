"""A database that is made from the models is the one that the migrations would have made."""

import json

import pytest
from django.db import migrations, models

from reviews.upkeep import new_database
from tests.support.running import Site

# Left out are the order of columns and the names that Django makes up for indexes, on which nothing rests.
DESCRIBE = """
import json, re
from django.contrib.auth.models import Permission
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

OBJECTS = {
    "sqlite": ["SELECT sql FROM sqlite_master WHERE type != 'table' OR sql LIKE 'CREATE VIRTUAL%'"],
    "postgresql": [
        "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
        "SELECT conrelid::regclass || ' ' || pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid > 0",
        "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal",
        "SELECT definition FROM pg_views WHERE schemaname = 'public'",
        "SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace",
        "SELECT extname FROM pg_extension",
    ],
}
found, reader = [], connection.introspection
with connection.cursor() as cursor:
    for query in OBJECTS[connection.vendor]:
        cursor.execute(query)
        found += [re.sub(r"INDEX \\S+ ON", "INDEX ON", sql) for (sql,) in cursor.fetchall() if sql]
    for table in reader.table_names(cursor):
        found += [f"{table}: {column}" for column in reader.get_table_description(cursor, table)]
        found += [f"{table}: {rule}" for rule in reader.get_constraints(cursor, table).values()]
        cursor.execute(f'SELECT count(*) FROM "{table}"')
        found.append(f"{table}: {cursor.fetchone()[0]} rows")
found += map(str, Permission.objects.values_list("content_type__model", "codename"))
found += map(str, MigrationRecorder(connection).applied_migrations())
print(json.dumps(sorted(found)))
"""
MIGRATE_IN_TURN = "from django.core.management import call_command; call_command('migrate', verbosity=0)"
START = "from reproof.cli.site import bring_up_to_date; bring_up_to_date()"
EMPTY_AGAIN = """
with django.db.connection.cursor() as cursor:
    cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
"""
INTERRUPT_A_START = """
from contextlib import suppress
from unittest import mock
from django.db.migrations.executor import MigrationExecutor
from reproof.cli.site import bring_up_to_date

stop = mock.patch.object(MigrationExecutor, "record_migration", side_effect=KeyboardInterrupt)
with stop, suppress(KeyboardInterrupt):
    bring_up_to_date()
assert django.db.connection.introspection.table_names() == ["django_migrations"]
"""


@pytest.mark.e2e
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_new_database_equals_a_migrated_one_even_after_an_interrupted_start(kind, tmp_path, request):
    environment = request.getfixturevalue("database") if kind == "postgresql" else {}
    old, new = (Site(tmp_path, REPROOF_DATA=str(tmp_path / name), **environment) for name in ("old", "new"))

    migrated = json.loads(old.shell(MIGRATE_IN_TURN + DESCRIBE + (EMPTY_AGAIN if environment else "")))
    made_at_once = json.loads(new.shell(INTERRUPT_A_START + START + DESCRIBE))

    assert "reviews_verdict: 0 rows" in migrated
    assert set(made_at_once) ^ set(migrated) == set()
    assert made_at_once == migrated


def test_a_hand_written_step_is_run_on_a_new_database_unless_it_only_converts_rows():
    trigger = migrations.RunSQL("CREATE TRIGGER …")
    seeding = migrations.RunPython(migrations.RunPython.noop)
    migration = migrations.Migration("9999_later", "reviews")
    migration.operations = [
        migrations.AddField("case", "note", models.TextField()),
        migrations.AddIndex("case", models.Index(fields=["note"], name="by_note")),
        trigger,
        migrations.RunPython(migrations.RunPython.noop, elidable=True),
        seeding,
    ]

    assert list(new_database.steps_beyond_the_models(migration)) == [trigger, seeding]
