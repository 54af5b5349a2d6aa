"""Find the works that no stricter format covers: the whole upload, or its folders if it holds many."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from workspaces.files.trees import FileTree, ancestors, suffix
from workspaces.readers.base import WorkspaceRoot
from workspaces.readers.repository.inventory import SCRIPT_SUFFIXES, is_others_folder, take_inventory
from workspaces.readers.repository.names import (
    could_be_write_up,
    find_codecheck,
    find_readme,
)
from workspaces.text.patterns import lazy_pattern

FORMAT = "repository"
UNTITLED = "Untitled repository"
_MAX_DEPTH = 4  # of a folder that holds works
_MAX_TITLE_BYTES = 3000

_COLLECTION_NAME = lazy_pattern(
    r"(?:[a-z]+[_-])?(?:submissions|reproductions|replications|repros|papers|workspaces|entries|logbooks)",
    re.IGNORECASE,
)
_TITLE = lazy_pattern(r"^# .*", re.MULTILINE)
_COLLECTION_TITLE = lazy_pattern(
    r"(?:replications|reproductions|implementations)(?! (?:of|for|from))", re.IGNORECASE
)
# The names of the parts of one work, such as "src", "exp2" or "claim-1-scaling".
_PART_NAME = lazy_pattern(
    r"(?:\d+[_-])?(?:src|sources?|code|codes|lib|scripts?|tools|utils|tests?|docs?|data|datasets?|configs?|models?|"
    r"notebooks?|experiments?|results?|outputs?|logs?|runs?|figures?|plots|assets|analysis|evidence|pages|"
    r"paper|reports?|manuscript|poster|baselines?|examples?|archive|(?:hf[_-])?space|logbook|workspace|codecheck|"
    r"repro|reproduction|replication|extensions?)|"
    r"(?:src|scripts?|code|data|results?|figures?|analysis)[_-][a-z]+|[a-z]+[_-](?:scripts|results|data)|"
    r"(?:(?:repro\w*|replicat\w+)[_-])?(?:exp|experiment|claim|table|fig|figure|phase|stage|step|part|task|study|"
    r"run|seed|rq|v)[_-]?\d.*",
    re.IGNORECASE,
)


def find_roots(tree: FileTree, taken: Sequence[WorkspaceRoot] = ()) -> list[WorkspaceRoot]:
    """Return a root for each work in `tree`, other than those of the stricter roots in `taken`."""
    if not tree:
        return []
    folders = _Folders(tree, taken)
    top = posixpath.commonpath([posixpath.dirname(path) for path in tree])
    homes = folders.works_under(top, depth=0)
    if not homes and not taken and holds_a_work(tree.subtree(top)):
        homes = [top]
    return [root_at(home) for home in homes]


def root_at(folder: str) -> WorkspaceRoot:
    return WorkspaceRoot(FORMAT, folder, folder, is_whole_folder=True)


def holds_a_work(tree: FileTree) -> bool:
    from workspaces.readers.repository import recognising  # noqa: PLC0415 - slow, and a logbook needs none

    return recognising.holds_a_work(tree)


def _is_collection_name(folder: str) -> bool:
    return bool(_COLLECTION_NAME.fullmatch(posixpath.basename(folder)))


def _is_part(folder: str) -> bool:
    name = posixpath.basename(folder)
    return bool(_PART_NAME.fullmatch(name)) or is_others_folder(name)


class _Folders:
    """The folders of an upload, and which of them are works of their own."""

    def __init__(self, tree: FileTree, taken: Sequence[WorkspaceRoot]) -> None:
        self.tree = tree
        self.taken_homes = {root.home for root in taken}
        self.holding_taken = {folder for home in self.taken_homes for folder in ancestors(home)}
        self.children: dict[str, list[str]] = defaultdict(list)
        self.files: dict[str, list[str]] = defaultdict(list)
        for path in tree:
            folder, name = posixpath.split(path)
            self.files[folder].append(name)
        for folder in sorted({above for inner in self.files for above in ancestors(inner)} - {""}):
            self.children[posixpath.dirname(folder)].append(folder)

    def works_under(self, folder: str, depth: int) -> list[str]:
        """Return the folders of the works in `folder`, or none unless it holds several."""
        if depth > _MAX_DEPTH or (depth and folder in self.taken_homes):
            return []
        children = [child for child in self.children[folder] if not posixpath.basename(child).startswith(".")]
        works = self._works_among(children, folder, is_top=depth == 0)
        for child in children:
            is_searched = _is_collection_name(child) or not _is_part(child)
            if child not in works and is_searched:
                works += self.works_under(child, depth + 1)
        return works

    def _works_among(self, children: list[str], folder: str, *, is_top: bool) -> list[str]:
        """Return those of a folder's children that are works, if together they make it a collection."""
        named = [child for child in children if not _is_part(child) and not _is_collection_name(child)]
        others = [child for child in named if child not in self.holding_taken]
        stricter_count = len(named) - len(others)
        if len(named) < 2 or not others:
            return []
        if not self.taken_homes.isdisjoint(ancestors(folder)):  # it lies within a stricter workspace
            return self._declared_works(others, stricter_count)

        is_bare_top = is_top and not any(map(could_be_write_up, self.files[folder]))
        says_so = _is_collection_name(folder) or self._is_titled_as_a_collection(folder)
        if says_so or (is_bare_top and stricter_count):
            works = list(filter(self._has_work_of_its_own, others))
            return works if len(works) + stricter_count > 1 else []
        with_readme = [child for child in others if find_readme(self.files[child])]
        if is_bare_top and len(with_readme) == len(children):
            return with_readme  # several repositories, packed together
        declared = self._declared_works(others, stricter_count)
        return sorted({*declared, *with_readme}) if declared else []

    def _declared_works(self, folders: list[str], stricter_count: int) -> list[str]:
        """Return the folders that declare themselves works, if with the stricter ones there are several."""
        declared = [
            folder
            for folder in folders
            if self._declares_itself(folder, is_beside_another_work=stricter_count > 0)
        ]
        return declared if len(declared) + stricter_count > 1 else []

    def _is_titled_as_a_collection(self, folder: str) -> bool:
        """Return whether a folder's README has a title such as "Paper replications"."""
        readme = find_readme(self.files[folder])
        opening = self.tree.text(posixpath.join(folder, readme), _MAX_TITLE_BYTES) if readme else ""
        title = _TITLE.search(opening)
        return bool(title and _COLLECTION_TITLE.search(title[0]))

    def _has_work_of_its_own(self, folder: str) -> bool:
        """Return whether a folder of a collection has more than a paper and notes on it."""
        tree = self.tree.subtree(folder)
        inventory = take_inventory(tree)
        if inventory.result_files or find_codecheck(tree):
            return True
        has_code = any(suffix(path) in SCRIPT_SUFFIXES for path in inventory.own_files)
        has_document = any(map(could_be_write_up, inventory.own_files))
        may_be_a_library = posixpath.basename(posixpath.dirname(folder)).lower() == "papers"
        if may_be_a_library and not has_code:
            return self._declares_itself(folder, is_beside_another_work=True)
        return has_document and holds_a_work(tree)

    def _declares_itself(self, folder: str, *, is_beside_another_work: bool) -> bool:
        """Return whether a folder has a `codecheck.yml`, or documents that call it a work of its own."""
        if find_codecheck(self.files[folder]):
            return True
        if not any(map(could_be_write_up, self.files[folder])) and f"{folder}/pages" not in self.files:
            return False
        from workspaces.readers.repository import recognising  # noqa: PLC0415 - as above

        name = posixpath.basename(folder)
        return recognising.declares_itself(
            self.tree.subtree(folder), name, is_beside_another_work=is_beside_another_work
        )
