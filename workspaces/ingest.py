"""Keep a workspace. Its bytes are stored first, so that no row ever names a file that is not there."""

import msgspec

from workspaces import evidence, store
from workspaces.archives import Progress
from workspaces.discovery import Found
from workspaces.evidence import Evidence
from workspaces.models import Snapshot, Workspace
from workspaces.trees import FileTree


def store_files(tree: FileTree, progress: Progress) -> None:
    for done, (path, blob) in enumerate(tree.files.items()):
        progress("Storing files", done, len(tree))
        with tree.open(path) as file:
            store.put(blob.sha256, file)


def record_snapshot(tree: FileTree) -> Snapshot:
    listing = msgspec.json.encode(tree.files).decode()
    defaults = {"listing": listing, "file_count": len(tree), "size": tree.size}
    return Snapshot.objects.get_or_create(digest=tree.digest, defaults=defaults)[0]


def record_workspace(found: Found, read: Evidence) -> Workspace:
    defaults = {
        "format": found.root.format,
        "root": found.root.path,
        "evidence_json": msgspec.json.encode(read).decode(),
        "evidence_version": evidence.VERSION,
    }
    return Workspace.objects.get_or_create(snapshot=record_snapshot(found.tree), defaults=defaults)[0]
