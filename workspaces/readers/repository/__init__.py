"""An ordinary repository, in no stricter format: a write-up, results, and the code between them."""

from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree
from workspaces.readers.base import WorkspaceReader
from workspaces.readers.repository.roots import FORMAT, UNTITLED, find_roots, holds_a_work, root_at

__all__ = ["READER", "UNTITLED", "find_roots", "holds_a_work", "root_at"]


def _read(tree: FileTree, root: str, chosen_write_up: str = "") -> Evidence:
    from workspaces.readers.repository import reader  # noqa: PLC0415 - slow, and a logbook needs none of it

    return reader.read_repository(tree, root, chosen_write_up)


READER = WorkspaceReader(
    format=FORMAT,
    looks_for=(
        "a repository with a write-up (Markdown, a notebook, R Markdown, LaTeX or a PDF), "
        "a codecheck.yml or result files"
    ),
    find_roots=find_roots,
    read=_read,
    read_with_write_up=_read,
)
