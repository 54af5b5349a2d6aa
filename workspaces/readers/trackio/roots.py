"""Recognise a logbook. Many unrelated projects use the same file names."""

import posixpath
import re
from datetime import UTC, datetime

from workspaces.files.trees import FileTree
from workspaces.readers import prose
from workspaces.readers.base import TolerantFiles, WorkspaceRoot
from workspaces.text.patterns import lazy_pattern
from workspaces.text.values import as_time

FORMAT = "trackio"
MANIFEST = "logbook.json"
INDEX_PAGE = "pages/index.md"
LOCAL_LOGBOOK_FOLDER = ".trackio/logbook"  # where a logbook lies in its project until it is published

_MANIFEST_OR_INDEX_PATH = lazy_pattern(r"(?:(?P<root>.*)/)?(logbook\.json|pages/index\.md)")
_PAGE_PATH = lazy_pattern(r"(?:(?P<root>.*)/)?pages/[^/]+/page\.md")
_PAGES_SNIFFED = 5
_BYTES_SNIFFED = 20_000
_NEVER = datetime.min.replace(tzinfo=UTC)


def project_folder(root: str) -> str:
    """Return the folder that a local logbook describes. A published one is its own project."""
    return re.sub(rf"(^|/){re.escape(LOCAL_LOGBOOK_FOLDER)}$", "", root)


def find_roots(tree: FileTree) -> list[WorkspaceRoot]:
    """Return the root of each logbook. A folder with no sign of one but an index page is doubtful."""
    files = TolerantFiles(tree)
    folders_with_pages = _folders_holding(_PAGE_PATH, tree)
    copies_by_home: dict[str, list[WorkspaceRoot]] = {}
    for folder in sorted(_folders_holding(_MANIFEST_OR_INDEX_PATH, tree) | folders_with_pages):
        home = project_folder(folder)
        manifest = files.json_object(tree.find(MANIFEST, folder)) or {}
        has_page_tree = isinstance(manifest.get("root"), dict)
        is_local = home != folder
        has_index = bool(tree.find(INDEX_PAGE, folder) or tree.find(MANIFEST, folder))
        has_pages = folder in folders_with_pages and (has_index or _pages_look_like_a_logbooks(tree, folder))
        is_certain = has_page_tree or is_local or has_pages
        if is_certain or tree.find(INDEX_PAGE, folder):
            root = WorkspaceRoot(FORMAT, folder, home, doubtful=not is_certain)
            copies_by_home.setdefault(home, []).append(root)
    # A published logbook and the local copy inside it are one workspace.
    return [_best_copy(files, copies) for copies in copies_by_home.values()]


def _pages_look_like_a_logbooks(tree: FileTree, folder: str) -> bool:
    """Return whether pages with no index are named after claims, or have Trackio's cells."""
    pages = [path for path in tree.under(posixpath.join(folder, "pages")) if _PAGE_PATH.fullmatch(path)]
    if any(prose.claim_numbers("", path.split("/")[-2]) for path in pages):
        return True
    return any(b"trackio-cell" in tree.read(path, _BYTES_SNIFFED) for path in pages[:_PAGES_SNIFFED])


def _folders_holding(path_pattern: re.Pattern[str], tree: FileTree) -> set[str]:
    """Return the `root` group of each path in `tree` that fits `path_pattern`."""
    return {match["root"] or "" for path in tree if (match := path_pattern.fullmatch(path))}


def _best_copy(files: TolerantFiles, copies: list[WorkspaceRoot]) -> WorkspaceRoot:
    """Choose which copy of a logbook to read: a certain one before a doubtful one, and then the later."""

    def updated_at(root: WorkspaceRoot) -> datetime:
        manifest = files.json_object(files.tree.find(MANIFEST, root.path)) or {}
        return as_time(manifest.get("updated_at")) or _NEVER

    return max(copies, key=lambda root: (not root.doubtful, updated_at(root)))


def manifest_of_other_copy(tree: FileTree, root: str) -> str | None:
    """Return the manifest of the published or local copy that is not being read, if there is one."""
    home = project_folder(root)
    other_root = posixpath.join(home, LOCAL_LOGBOOK_FOLDER) if home == root else home
    return tree.find(MANIFEST, other_root)


def bookkeeping_files(tree: FileTree, root: str) -> tuple[str, ...]:
    """Return the files that Trackio writes for itself, in both the published and the local copy."""
    home = project_folder(root)
    copies = (home, posixpath.join(home, LOCAL_LOGBOOK_FOLDER))
    paths = []
    for copy in copies:
        for name in (MANIFEST, "workspace.json", "index.html"):
            if path := tree.find(name, copy):
                paths.append(path)
    for copy in copies:
        paths += tree.under(posixpath.join(copy, "traces"))
    paths += [
        path
        for path in tree.under(posixpath.join(home, ".trackio"))
        if f"{LOCAL_LOGBOOK_FOLDER}/" not in path
    ]
    return tuple(dict.fromkeys(paths))
