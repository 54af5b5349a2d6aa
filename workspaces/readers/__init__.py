"""One reader for each workspace format: files in, evidence out."""

from workspaces.evidence import Evidence
from workspaces.readers import paper_replication, trackio
from workspaces.readers.base import Reader, Root
from workspaces.trees import FileTree

READERS: list[Reader] = [paper_replication.READER, trackio.READER]


def find_roots(tree: FileTree) -> list[Root]:
    roots = [root for reader in READERS for root in reader.find_roots(tree)]
    return [root for root in roots if not root.doubtful] or roots


def read(tree: FileTree, format_name: str, root: str) -> Evidence:
    return next(reader for reader in READERS if reader.format == format_name).read(tree, root)
