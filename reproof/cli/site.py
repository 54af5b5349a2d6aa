"""What `open_site` does once Django is set up: migrate the database, and explain errors."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.files import locks
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from reproof.cli.terminal import fail
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.upkeep import new_database
from workspaces import outages
from workspaces.files.limits import RefusedError


@contextmanager
def exit_on_foreseeable_errors() -> Iterator[None]:
    """Exit with a message, and no traceback, if an action is refused or a service is down."""
    try:
        yield
    except OperationalError as error:
        fail(f"The database cannot be used: {error}")
    except (ActionError, PermissionDenied, RefusedError) as error:
        fail(str(error))
    except Exception as error:
        if outage := outages.describe_outage(error):
            fail(f"{outage} ({error})")
        raise


def bring_up_to_date() -> None:
    """Make the tables or apply the migrations that are due, and rebuild any derived data that is missing.

    Two first commands may start together, on one machine or on several, so this holds a lock for each case.
    """
    with _lock_on_this_machine(), _lock_across_machines():
        executor = MigrationExecutor(connection)
        latest_migrations = executor.loader.graph.leaf_nodes()
        if new_database.is_new_database(executor):
            new_database.create_latest_schema(executor)
        elif executor.migration_plan(latest_migrations):
            call_command("migrate", verbosity=0, interactive=False)
        refresh_derived(changes.SiteMigrated())


@contextmanager
def _lock_on_this_machine() -> Iterator[None]:
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock_file:
        locks.lock(lock_file, locks.LOCK_EX)
        yield


@contextmanager
def _lock_across_machines() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('reproof migrate'))")
    try:
        yield
    finally:
        connection.close()  # which ends the lock
