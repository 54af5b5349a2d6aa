"""One reader for each workspace format: files in, evidence out."""

from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree
from workspaces.readers import paper_replication, repository, traces, trackio
from workspaces.readers.base import WorkspaceReader, WorkspaceRoot

READERS: list[WorkspaceReader] = [paper_replication.READER, trackio.READER, repository.READER, traces.READER]
_STRICT_READERS = (paper_replication.READER, trackio.READER)


def find_roots(tree: FileTree) -> list[WorkspaceRoot]:
    """Return where each workspace in `tree` starts.

    The strict formats come first, and a benchmark's papers each count as a workspace. Other works are read
    as repositories. A doubtful root counts only in such a work, or where nothing else was found. Traces
    belong to the workspace around them, and make one only where there is no other.
    """
    roots = [root for reader in _STRICT_READERS for root in reader.find_roots(tree)]
    certain_roots = [root for root in roots if not root.doubtful]
    certain_roots += traces.benchmark_roots(tree, certain_roots)
    doubtful_by_home = {root.home: root for root in roots if root.doubtful}
    works = repository.find_roots(tree, taken=certain_roots)
    if not certain_roots and len(works) < 2 and doubtful_by_home:
        return roots
    found = [
        traces.as_recorded_work(tree, root) if root.format == traces.FORMAT else root
        for root in certain_roots
    ]
    found += [doubtful_by_home.get(work.home, work) for work in works]
    return found or traces.READER.find_roots(tree)


def find_paper_folders(tree: FileTree, roots: list[WorkspaceRoot]) -> set[str]:
    """Return the folders of `tree` that are named after a paper, by the custom of a format among `roots`."""
    formats = {root.format for root in roots}
    folders: set[str] = set()
    if repository.READER.format in formats:  # a benchmark's paper may hold a recorded work
        folders.update({root.home for root in roots}.intersection(traces.find_paper_folders(tree)))
    for reader in READERS:
        if reader.format in formats and reader.find_paper_folders:
            folders.update(reader.find_paper_folders(tree))
    return folders


def read_evidence(
    tree: FileTree, format_name: str, root: str, write_up: str = "", *, whole_pages: bool = False
) -> Evidence:
    """Read the evidence of the workspace whose own files start in the folder `root`.

    `write_up` is the file that a person chose, for a format whose reader can only guess it. With
    `whole_pages`, a logbook's page that has several claims stays one target.
    """
    evidence = _read_in_format(tree, format_name, root, write_up, whole_pages)
    return traces.name_unread_traces(tree, traces.set_recorders_log_apart(tree, evidence))


def _read_in_format(
    tree: FileTree, format_name: str, root: str, write_up: str, whole_pages: bool
) -> Evidence:
    reader = next(reader for reader in READERS if reader.format == format_name)
    if whole_pages and reader.read_whole_pages:
        return reader.read_whole_pages(tree, root)
    if write_up and reader.read_with_write_up:
        return reader.read_with_write_up(tree, root, write_up)
    return reader.read(tree, root)
