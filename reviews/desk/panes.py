"""What the second pane shows. Each kind is drawn by the template in desk/pane/ that its `tab` names."""

import posixpath
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple, NotRequired, TypedDict

from django.http import HttpResponse
from django.utils.cache import patch_vary_headers

from reviews.cases import traces
from reviews.cases.origins import origins_of_revision
from reviews.desk.frame import Desk
from reviews.desk.trace_pane import TracePane, trace_pane
from reviews.web.base import int_or_zero
from workspaces.checks.numbers.results import TracedNumber
from workspaces.evidence.model import Page, Run
from workspaces.files.trees import FileTree, ancestors, relative_to_folder, suffix
from workspaces.models import Trace
from workspaces.origins.model import Origin
from workspaces.rendering.diffs import DiffLine
from workspaces.rendering.files import ShownFile, parse_locator, show_file
from workspaces.rendering.notebooks import WHOLE_CELL, CellFocus
from workspaces.rendering.searching import FileSearch

MAX_LISTED = 300  # files, folders or runs in one list


class TrailFolder(NamedTuple):
    path: str
    name: str


class ListedFolder(NamedTuple):
    path: str
    name: str
    file_count: int


class ListedFile(NamedTuple):
    path: str
    name: str  # its path from the folder that is shown
    size: int


class SourcePane(TypedDict):
    """One file, opened at a locator."""

    tab: Literal["source"]
    at: str
    file: ShownFile
    hash_states: list[str]  # how the file compares with the hashes that were recorded for it
    origins: list[tuple[Origin, str]]  # of a result, figure or log, each with what its event did
    touched_by: list[tuple[Trace, int]]  # of another file: each trace, and how many events wrote or ran it
    number: NotRequired[TracedNumber]  # the number in the write-up that was clicked to get here


class FilesPane(TypedDict):
    """One folder's contents, or the files whose paths match a query."""

    tab: Literal["files"]
    query: str
    trail: list[TrailFolder]  # from the top down to the folder that is shown
    folders: list[ListedFolder]
    files: list[ListedFile]
    left_out: int
    pages: tuple[Page, ...]  # a logbook's, shown only at the top


class SearchPane(TypedDict):
    """The lines inside the files that match a query."""

    tab: Literal["search"]
    query: str
    search: FileSearch | None  # None if the query is too short


class RunsPane(TypedDict):
    """A stretch of the runs that the agent recorded."""

    tab: Literal["runs"]
    runs: list[Run]
    filtered: bool  # whether they are only those of some targets
    later: int | None  # the index at which the next stretch starts


class PaperPane(TypedDict):
    """One page of the paper's PDF. Both numbers are 0 if there is none that can be read."""

    tab: Literal["paper"]
    page: int
    page_count: int


class DiffPane(TypedDict):
    """How one file changed since the previous revision."""

    tab: Literal["diff"]
    path: str
    lines: list[DiffLine]
    note: str
    is_present: bool  # whether this revision still has the file


Pane = SourcePane | FilesPane | SearchPane | RunsPane | PaperPane | DiffPane | TracePane


def render_pane(desk: Desk, pane: Pane) -> HttpResponse:
    """Render a pane as a fragment for htmx or, when it is opened on its own, as a whole page."""
    template = f"desk/pane/{pane['tab']}.html" if desk.request.htmx else "desk/pane_alone.html"
    response = desk.render(template, pane=pane)
    patch_vary_headers(response, ["HX-Request"])
    return response


def default_pane(desk: Desk) -> FilesPane | TracePane:
    """Return what to show when no file suggests itself. Without targets, a trace is the main evidence."""
    has_only_traces = desk.revision.trace_account.get("runs") and not desk.evidence.targets
    return trace_pane(desk) if has_only_traces else files_pane(desk)


def source_pane(
    desk: Desk, at: str, *, as_source: bool = False, first: int = 1, focus: CellFocus = WHOLE_CELL
) -> SourcePane:
    """Open a file of the workspace or of an attached trace. `as_source` asks for its lines, not a preview."""
    links = replace(desk.links, tree=traces.tree_for_locator(desk.revision, at))
    file = show_file(parse_locator(links.tree, at), links, as_source=as_source, first=first, focus=focus)
    hash_states = {check.state for check in desk.evidence.hashes if check.path == file.path}
    origins = origins_of_revision(desk.revision).of_files.get(file.path)
    return SourcePane(
        tab="source",
        at=at,
        file=file,
        hash_states=sorted(hash_states - {"absent"}),
        origins=[(origin, origin.describe(file.path)) for origin in origins or ()],
        touched_by=traces.traces_touching_file(desk.revision, file.path) if origins is None else [],
    )


def focused_pane(
    desk: Desk, at: str, query: Mapping[str, str], *, as_source: bool, first: int = 1
) -> SourcePane:
    """Open a file at what an address's query asks for: a traced `number`, a text to `find` or a `row`."""
    number = _traced_number(desk, query["number"]) if "number" in query else None
    source = (number.near or number.source) if number else None
    find = source.value if source else query.get("find", "")
    first_row = int_or_zero(query["row"]) if "row" in query else None
    pane = source_pane(desk, at, as_source=as_source, first=first, focus=CellFocus(first_row, find))
    if number:
        pane["number"] = number
    return pane


def _traced_number(desk: Desk, position: str) -> TracedNumber | None:
    analysis = desk.revision.workspace.analysis
    numbers = analysis.tracing.numbers if analysis else ()
    index = int_or_zero(position)
    return numbers[index] if index < len(numbers) else None


def place_pane(desk: Desk, at: str, query: Mapping[str, str] | None = None) -> SourcePane | TracePane:
    """Open a place so that a part of it can be chosen: a text file's lines, but a notebook's cells."""
    locator = parse_locator(desk.links.tree, at)
    if locator.event:
        return trace_pane(desk, at)
    return focused_pane(desk, at, query or {}, as_source=suffix(locator.path) != ".ipynb")


def files_pane(desk: Desk, folder: str = "", query: str = "") -> FilesPane:
    """List one folder's contents or, if `query` has any words, every path that holds them all."""
    tree = desk.links.tree
    words = query.casefold().split()
    if words:
        folder = ""
        subfolders: list[ListedFolder] = []
        paths = _paths_with_words(tree, words)
    else:
        subfolders, paths = _folder_contents(tree, folder)
    files = [
        ListedFile(path, relative_to_folder(path, folder), tree.files[path].size)
        for path in paths[:MAX_LISTED]
    ]
    return FilesPane(
        tab="files",
        query=query,
        trail=[TrailFolder(path, posixpath.basename(path)) for path in reversed(ancestors(folder))],
        folders=subfolders[:MAX_LISTED],
        files=files,
        left_out=len(subfolders[MAX_LISTED:]) + len(paths[MAX_LISTED:]),
        pages=() if folder or words else desk.evidence.pages,
    )


def _paths_with_words(tree: FileTree, words: list[str]) -> list[str]:
    return [path for path in tree if all(word in path.casefold() for word in words)]


def _folder_contents(tree: FileTree, folder: str) -> tuple[list[ListedFolder], list[str]]:
    """Return the folders, and the paths of the files, that lie directly in a folder."""
    file_counts = Counter[str]()
    paths = []
    for path in tree.under(folder):
        if path == folder:
            continue
        name, separator, _ = relative_to_folder(path, folder).partition("/")
        if separator:
            file_counts[name] += 1
        else:
            paths.append(posixpath.join(folder, name))
    subfolders = [
        ListedFolder(posixpath.join(folder, name), name, count) for name, count in file_counts.items()
    ]
    return subfolders, paths
