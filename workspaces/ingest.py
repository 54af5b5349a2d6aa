"""Keep a workspace. Its bytes are stored first, so that no row ever names a file that is not there."""

import msgspec
from django.db import transaction

from workspaces import checks
from workspaces.evidence import model
from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree
from workspaces.models import Snapshot, Trace, Workspace
from workspaces.progress import Progress, no_progress
from workspaces.readers.discovery import FoundWorkspace
from workspaces.storage import indexing
from workspaces.traces.discovery import find_traces


def record_snapshot(tree: FileTree) -> Snapshot:
    """Return the snapshot of these files, creating it if they are new. They must be in the store."""
    listing = msgspec.json.encode(tree.files).decode()
    defaults = {"listing": listing, "file_count": len(tree), "size": tree.size}
    snapshot, _ = Snapshot.objects.get_or_create(digest=tree.digest, defaults=defaults)
    return snapshot


def record_workspace(
    found_workspace: FoundWorkspace, evidence: Evidence, snapshot: Snapshot, analysis_sha256: str
) -> Workspace:
    """Return a snapshot's workspace, creating it if it is new.

    `analysis_sha256` is empty if the checks have not run.
    """
    defaults = {
        "format": found_workspace.root.format,
        "root": found_workspace.root.path,
        "evidence_json": msgspec.json.encode(evidence).decode(),
        "evidence_version": model.VERSION,
        "analysis_sha256": analysis_sha256,
        "analysis_version": checks.VERSION if analysis_sha256 else 0,
    }
    workspace, _ = Workspace.objects.get_or_create(snapshot=snapshot, chosen_write_up="", defaults=defaults)
    return workspace


def record_with_write_up(workspace: Workspace, path: str, evidence: Evidence) -> Workspace:
    """Return the workspace that has the same files and the write-up `path`, creating it if it is new.

    `evidence` is what `read_with_write_up` gave for that path.
    """
    defaults = {
        "format": workspace.format,
        "root": workspace.root,
        "evidence_json": msgspec.json.encode(evidence).decode(),
        "evidence_version": model.VERSION,
    }
    corrected, _ = Workspace.objects.get_or_create(
        snapshot=workspace.snapshot, chosen_write_up=path, defaults=defaults
    )
    return corrected


def index_traces(tree: FileTree, progress: Progress) -> list[indexing.TraceColumns]:
    """Index the traces among some files for `record_traces`, unless that was done before without an error."""
    errors = list(Trace.objects.filter(snapshot__digest=tree.digest).values_list("error", flat=True))
    is_fully_indexed = bool(errors) and not any(errors)
    return [] if is_fully_indexed else indexing.index_all_traces(tree, progress)


def record_traces(tree: FileTree, indexed_traces: list[indexing.TraceColumns]) -> Snapshot:
    """Record the snapshot of some files and their traces, over any that it has, and return the snapshot."""
    snapshot = record_snapshot(tree)
    Trace.objects.bulk_create(
        [Trace(snapshot=snapshot, **columns) for columns in indexed_traces],
        batch_size=100,
        update_conflicts=True,
        unique_fields=["snapshot", "position"],
        update_fields=["source_json", "version", "summary_json", "index_sha256", "error"],
    )
    return snapshot


def index_traces_again(snapshot: Snapshot) -> None:
    """Find and index a snapshot's traces afresh, and record them in place of those that it has."""
    indexed_traces = indexing.index_all_traces(snapshot.tree, no_progress)
    with transaction.atomic():
        record_traces(snapshot.tree, indexed_traces)
        snapshot.traces.filter(position__gte=len(indexed_traces)).delete()


def bring_traces_up_to_date(snapshot: Snapshot) -> None:
    """Index what an earlier release indexed. This one may find more runs, or join several into one."""
    stored = list(snapshot.traces.order_by("position"))
    if [trace.source for trace in stored] != find_traces(snapshot.tree):
        index_traces_again(snapshot)
        return
    for trace in stored:
        trace.ensure_current()
