"""Make a site from a backup, on whichever database and store this environment names."""

import json
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.graph import MigrationGraph
from django.db.models import Model

from reviews.errors import ActionError
from reviews.jobs import kept_uploads
from reviews.models import Challenge, User
from reviews.reports.pdf import keys
from reviews.upkeep import backups, new_database, tables
from reviews.upkeep.backups import BackupContents, BackupManifest, MigrationKey
from workspaces.progress import Progress, no_progress
from workspaces.storage import store

_KEY_FILE_NAME = re.compile(r"\w[\w.-]*")  # nothing that could lead out of the keys folder
_MAX_BYTES_IN_MEMORY = 10_000_000


class Backup:
    """A backup's zip file, open for reading."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.manifest: BackupManifest = json.loads(archive.read(backups.MANIFEST))

    def names_in(self, folder: str, pattern: re.Pattern[str]) -> list[str]:
        """List the files of one of the zip's folders whose names match a pattern."""
        names = []
        for member in self.archive.namelist():
            member_folder, _, name = member.partition("/")
            if member_folder == folder and pattern.fullmatch(name):
                names.append(name)
        return names

    @property
    def stored_hashes(self) -> set[str]:
        """The hashes of the stored files that it has, less those that were damaged when it was made."""
        return set(self.names_in("store", store.SHA256_PATTERN)) - set(self.manifest["lacking"])

    @contextmanager
    def extract(self, name: str) -> Iterator[IO[bytes]]:
        """Yield a temporary copy of one of the zip's files."""
        with self.archive.open(name) as member, tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY) as copy:
            shutil.copyfileobj(member, copy)
            copy.seek(0)
            yield copy


@contextmanager
def open_backup(source: Path) -> Iterator[Backup]:
    """Open a backup that this release can read. Damage that shows within the block is refused too."""
    try:
        with zipfile.ZipFile(source) as archive:
            backup = Backup(archive) if backups.MANIFEST in archive.namelist() else None
            if backup is None or not str(backup.manifest.get("format")).startswith("reproof.backup/"):
                raise ActionError(f"{source} is not a file that `reproof backup` wrote.")
            if backup.manifest["format"] != backups.FORMAT:
                raise _too_new_error(backup)
            yield backup
    except (zipfile.BadZipFile, zlib.error, EOFError, json.JSONDecodeError) as error:
        raise ActionError(f"{source} is damaged, cut short or no backup ({error}).") from error


def _too_new_error(backup: Backup) -> ActionError:
    return ActionError(f"A later Reproof ({backup.manifest.get('version')}) made this backup. Upgrade first.")


def restore_site(source: Path, progress: Progress = no_progress) -> BackupContents:
    """Fill an empty site from a backup, and leave it at the backup's version for the caller to migrate.

    The rows come last and at once, so a restore that is interrupted can simply be run again.
    """
    with open_backup(source) as backup:
        executor = MigrationExecutor(connection)
        backup_migrations = {(app, name) for app, name in backup.manifest["migrations"]}
        if not backup_migrations <= executor.loader.graph.nodes.keys():
            raise _too_new_error(backup)
        _require_no_site()
        if not executor.loader.applied_migrations.keys() <= backup_migrations:
            raise ActionError(
                "An earlier Reproof made this backup, "
                "so it needs a database in which no site was ever started."
            )

        file_count = restore_files(backup, backup.stored_hashes, progress)
        _restore_uploads(backup)
        _restore_keys(backup)
        progress("Loading the database", 0, 0)
        if new_database.is_new_database(executor) and backup_migrations == executor.loader.graph.nodes.keys():
            new_database.create_latest_schema(executor)
        migrated_state = executor.migrate(_latest_of_each_app(backup_migrations, executor.loader.graph))
        models = tables.models_by_table(migrated_state.apps)
        tables.replace_tables(_open_dumps(backup, models))
        return BackupContents(backup.manifest["rows"], file_count, backup.manifest["lacking"])


def _require_no_site() -> None:
    """Refuse a database that is in use. One that has nothing but the site's owner counts as empty."""
    table_names = connection.introspection.table_names()
    has_challenges = Challenge._meta.db_table in table_names and Challenge.objects.exists()
    if has_challenges or (User._meta.db_table in table_names and User.objects.count() > 1):
        raise ActionError(
            "There is a site here already, and a restore never overwrites one. "
            "Set REPROOF_DATA to an empty folder, and DATABASE_URL, if used, to an empty database."
        )


def restore_files(backup: Backup, hashes: Collection[str], progress: Progress = no_progress) -> int:
    """Put these files of a backup into the store, over whatever is there, and return their number."""
    for done, sha256 in enumerate(sorted(hashes)):
        progress("Restoring files", done, len(hashes))
        with backup.extract(f"store/{sha256}") as file:
            if store.hash_file(file) != sha256:
                raise ActionError(f"The backup is damaged: its file {sha256[:16]}… has other contents.")
            file.seek(0)
            store.overwrite_blob(sha256, file)
    return len(hashes)


def _restore_uploads(backup: Backup) -> None:
    for name in backup.names_in("uploads", kept_uploads.NAME):
        with backup.extract(f"uploads/{name}") as file:
            kept_uploads.storage().save(name, File(file))


def _restore_keys(backup: Backup) -> None:
    for name in backup.names_in("keys", _KEY_FILE_NAME):
        keys.overwrite_atomically(settings.KEYS_DIR / name, backup.archive.read(f"keys/{name}"))


def _latest_of_each_app(migrations: set[MigrationKey], graph: MigrationGraph) -> list[MigrationKey]:
    """Return those of the migrations that no other of them, of the same app, follows."""
    latest = []
    for app, name in sorted(migrations):
        successors = {child.key for child in graph.node_map[app, name].children}
        if not any(successor_app == app for successor_app, _ in successors & migrations):
            latest.append((app, name))
    return latest


def _open_dumps(backup: Backup, models: dict[str, type[Model]]) -> Iterator[tuple[type[Model], IO[bytes]]]:
    """Yield each table's model and its dump, which stays open until the next is asked for."""
    for table in backup.manifest["rows"]:
        try:
            model = models[table]
            member = backup.archive.open(f"tables/{table}.jsonl")
        except KeyError as error:
            raise ActionError(f"The backup is damaged: its table {table} cannot be found.") from error
        with member:
            yield model, member
