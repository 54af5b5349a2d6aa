"""Copy a site that was built on SQLite, to either database. That takes seconds, and importing it minutes."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from benchmarks.challenge.sites import Site

_DATABASE_FILE = Path("data", "reproof.sqlite3")
_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'django_migrations'"
_SEQUENCES = """
    SELECT table_name, column_name, pg_get_serial_sequence(table_name, column_name)
    FROM information_schema.columns WHERE table_schema = 'public' AND is_identity = 'YES'
"""


def copy_site(source: Path, copy: Site) -> Site:
    """Give a new site the rows and keys of the one in a folder. The two share their stored files.

    A copy on PostgreSQL must be of the version that last opened the source.
    """
    data = copy.folder / "data"
    shutil.copytree(source / "data" / "keys", data / "keys")
    (data / "store").symlink_to((source / "data" / "store").resolve())
    with closing(sqlite3.connect(source / _DATABASE_FILE)) as rows:
        if copy.database_url:
            copy.run("login")  # as any command does, it makes the tables
            _copy_to_postgres(rows, copy.database_url)
        else:
            with closing(sqlite3.connect(copy.folder / _DATABASE_FILE)) as copied_rows:
                rows.backup(copied_rows)
    return copy


def _copy_to_postgres(rows: sqlite3.Connection, database_url: str) -> None:
    """Replace the rows of every table, and leave the database as autovacuum would after an import."""
    with psycopg.connect(database_url, autocommit=True) as database:
        database.execute("SET timezone = 'UTC'; SET session_replication_role = replica")  # checks no keys
        tables = [table for (table,) in database.execute(_TABLES)]
        database.execute(sql.SQL("TRUNCATE {}").format(sql.SQL(", ").join(map(sql.Identifier, tables))))
        for table in tables:
            _copy_table(rows, database, table)
        for table, column, sequence in database.execute(_SEQUENCES).fetchall():
            continue_ids = sql.SQL("SELECT setval(%s, max({})) FROM {}")
            database.execute(continue_ids.format(sql.Identifier(column), sql.Identifier(table)), [sequence])
        database.execute("VACUUM ANALYZE")
        database.execute("CHECKPOINT")


def _copy_table(rows: sqlite3.Connection, database: psycopg.Connection[Any], table: str) -> None:
    its_rows = rows.execute(f'SELECT * FROM "{table}"')
    columns = sql.SQL(", ").join(sql.Identifier(column[0]) for column in its_rows.description)
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table), columns)
    with database.cursor().copy(statement) as copy:
        for row in its_rows:
            copy.write_row(row)
