"""Tell from what a folder's documents say whether it holds a work."""

import posixpath

from workspaces.files.trees import FileTree, ancestors, suffix
from workspaces.readers.base import TolerantFiles
from workspaces.readers.outlines.cutting import Strength
from workspaces.readers.repository.documents import Documents
from workspaces.readers.repository.inventory import SCRIPT_SUFFIXES, take_inventory
from workspaces.readers.repository.names import (
    find_codecheck,
    find_readme,
)
from workspaces.readers.repository.papers import guess_paper
from workspaces.readers.repository.write_ups import rank_write_ups, speaks_of_reproducing
from workspaces.text import paper_ids
from workspaces.traces.discovery import find_traces


def holds_a_work(tree: FileTree) -> bool:
    """Return whether a tree has a write-up, a result, or code with a README.

    Beside a trace, a README that states no result is too little: that upload is a traced run.
    """
    inventory = take_inventory(tree)
    if find_codecheck(tree):
        return True
    results = set(inventory.result_files)
    has_code = any(suffix(path) in SCRIPT_SUFFIXES for path in inventory.own_files)
    trace_folders = {posixpath.dirname(path) for trace in find_traces(tree) for path in trace.files}
    if not trace_folders and (results or (has_code and find_readme(inventory.own_files))):
        return True  # as most do, whose documents are then ranked only once, by the reader
    ranking = rank_write_ups(Documents(TolerantFiles(tree)), inventory.own_files)
    if any(write_up.cutting.strength > Strength.NONE for write_up in ranking.write_ups):
        return True
    if not results and not ranking.write_ups:
        return any(suffix(path) == ".ipynb" for path in inventory.own_files)  # broken, which is a finding
    if not trace_folders:
        return True
    # A harness writes its own results beside a trace, or in the folder above.
    harness_folders = {folder for inner in trace_folders for folder in ancestors(inner)}
    return has_code and any(posixpath.dirname(path) not in harness_folders for path in results)


def declares_itself(tree: FileTree, name: str, *, is_beside_another_work: bool) -> bool:
    """Return whether a folder says that it is the reproduction of a paper, by its `name` or its README.

    Beside another work, stating claims is enough.
    """
    if paper_ids.paper_id_in_name(name):
        return holds_a_work(tree)
    documents = Documents(TolerantFiles(tree))
    readme_path = find_readme(list(tree))
    readme = documents.outline(readme_path) if readme_path else None
    if readme:
        opening = f"{readme.title} {readme.prose[:300]}"
        names_a_paper = bool(guess_paper(tree, [readme]).ids)
        if speaks_of_reproducing(opening if names_a_paper else readme.title):
            return True
    if not is_beside_another_work:
        return False
    ranking = rank_write_ups(documents, take_inventory(tree).own_files)
    return any(write_up.cutting.strength >= Strength.FINDINGS for write_up in ranking.write_ups)
