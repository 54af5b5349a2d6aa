"""Which stored files the database names. Backup, fsck and purge all go by this."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from django.apps import apps
from django.db.models import Model, QuerySet

from reviews.models import Report
from workspaces.models import Snapshot

SNAPSHOTS_PER_QUERY = 50  # each carries its whole list of files


class HashKind(Enum):
    """What the hashes in a column stand for."""

    ORIGINAL = auto()  # a stored file that cannot be made again
    DERIVED = auto()  # a stored file that `reproof reindex` makes again
    ELSEWHERE = auto()  # something that is not in the store, or that a snapshot holds


# Every column whose name ends in sha256. A test fails for one that is missing here.
HASH_COLUMNS = {
    "reviews.Binding.file_sha256": HashKind.ELSEWHERE,
    "reviews.Exchange.request_sha256": HashKind.ORIGINAL,
    "reviews.MachineGrading.sha256": HashKind.ORIGINAL,
    "reviews.Paper.pdf_sha256": HashKind.ORIGINAL,
    "reviews.Report.sha256": HashKind.ORIGINAL,
    "reviews.Revision.origins_sha256": HashKind.DERIVED,
    "reviews.RubricVersion.sha256": HashKind.ORIGINAL,
    "reviews.Summary.sha256": HashKind.ORIGINAL,
    "workspaces.Trace.index_sha256": HashKind.DERIVED,
    "workspaces.Workspace.analysis_sha256": HashKind.DERIVED,
}


@dataclass(frozen=True, slots=True)
class NeededFile:
    """A file that must be in the store, described by one of the things that need it."""

    description: str
    is_derived: bool = False


def needed_files() -> dict[str, NeededFile]:
    """Return each file that must be in the store, by hash: those that a column names or a snapshot lists."""
    files = files_named_by_columns()
    for snapshot in Snapshot.objects.iterator(chunk_size=SNAPSHOTS_PER_QUERY):
        for path, blob in snapshot.tree.files.items():
            files[blob.sha256] = NeededFile(f"{path} in workspace {snapshot}")
    return files


def files_named_by_columns() -> dict[str, NeededFile]:
    """Return the stored files that a hash column names, by hash."""
    files = {}
    for model, column in find_hash_columns():
        kind = HASH_COLUMNS.get(f"{model._meta.label}.{column}", HashKind.ORIGINAL)
        if kind is HashKind.ELSEWHERE:
            continue
        for pk, sha256 in _rows_with_files(model).values_list("pk", column):
            if sha256:
                description = f"the file of {model._meta.verbose_name} {pk}"
                files[sha256] = NeededFile(description, is_derived=kind is HashKind.DERIVED)
    return files


def find_hash_columns() -> Iterator[tuple[type[Model], str]]:
    """Yield the model and the name of every column whose name ends in sha256."""
    for model in apps.get_models():
        for field in model._meta.fields:
            if field.name.endswith("sha256"):
                yield model, field.name


def _rows_with_files(model: type[Model]) -> QuerySet[Any]:
    """Select the rows that still have their files.

    A report's hash stays after a purge has deleted its file, so that a copy is still recognised.
    """
    rows: QuerySet[Any] = model._base_manager.all()
    if model is Report:
        return rows.filter(submission__purged_at=None)
    return rows
