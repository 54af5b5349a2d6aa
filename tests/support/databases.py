"""Migrate one template database for a whole run. Each worker, and each site, starts from a copy of it."""

import os
import shutil
import sqlite3
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest
from django.core.files import locks
from django.db import connection
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate
from django.dispatch import receiver

from reproof.home import DATABASE_FILE
from tests.support.running import Site

USUAL_SQLITE_VARIABLES = 32_766


@receiver(connection_created)
def _keep_to_the_usual_limit(connection, **_):
    """Some builds of SQLite, such as Debian's, take far more variables in a query than others do."""
    if connection.vendor == "sqlite":
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, USUAL_SQLITE_VARIABLES)


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory, worker_id):
    """A folder that all the workers of this run share."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@contextmanager
def one_worker_at_a_time(run_folder):
    with (run_folder / "template.lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        yield


@pytest.fixture(scope="session")
def sqlite_template(run_folder):
    """The file of an empty SQLite database that is fully migrated."""
    template = run_folder / "template.sqlite3"
    with one_worker_at_a_time(run_folder):
        if not template.exists():
            site = Site(run_folder)
            site.migrate()
            (site.data / DATABASE_FILE).rename(template)
    return template


def execute_on(server_url, statement):
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(statement)


@contextmanager
def postgresql_template(run_folder, run_id):
    """Yield the name of a migrated database on the server in DATABASE_URL. The last worker drops it."""
    server_url = os.environ["DATABASE_URL"]
    name = f"test_template_{run_id[:12]}"
    users = run_folder / "template-users"
    user = users / str(os.getpid())
    with one_worker_at_a_time(run_folder):
        if not users.exists():
            execute_on(server_url, f"CREATE DATABASE {name}")
            Site(run_folder, DATABASE_URL=with_database(server_url, name)).migrate()
            users.mkdir()
        user.touch()
    try:
        yield name
    finally:
        with one_worker_at_a_time(run_folder):
            user.unlink()
            if not any(users.iterdir()):
                execute_on(server_url, f"DROP DATABASE {name}")
                users.rmdir()


def with_database(server_url, name):
    return urlsplit(server_url)._replace(path=f"/{name}").geturl()


@pytest.fixture(scope="session")
def django_db_setup(request, run_folder, testrun_uid, worker_id):
    """Point Django at this worker's copy of the template, in place of pytest-django's own migrating."""
    # Django would make its permissions anew after every test, and Reproof uses none of them.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    if connection.vendor == "sqlite":
        shutil.copy(request.getfixturevalue("sqlite_template"), connection.settings_dict["NAME"])
        yield
        return
    server_url = os.environ["DATABASE_URL"]
    with postgresql_template(run_folder, testrun_uid) as template:
        copy = f"{template}_{worker_id}"
        execute_on(server_url, f"CREATE DATABASE {copy} TEMPLATE {template}")
        connection.settings_dict["NAME"] = copy
        yield
        connection.close()
        execute_on(server_url, f"DROP DATABASE {copy} WITH (FORCE)")
