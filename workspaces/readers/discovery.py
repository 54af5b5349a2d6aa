"""Find the workspaces in an upload and decide which files belong to each."""

import posixpath
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from workspaces import readers
from workspaces.evidence.model import Evidence
from workspaces.files.archives import Upload
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.trees import FileTree, ancestors, is_within, relative_to_folder
from workspaces.readers import repository
from workspaces.readers.base import WorkspaceRoot
from workspaces.text import paper_ids
from workspaces.text.strings import format_count, one_line
from workspaces.traces.discovery import find_traces

_MAX_PATHS_NAMED = 5
_MAX_DOMAIN_LENGTH = 200
# Names that anyone might give to a folder or file, and so say nothing of whose it is.
_GENERIC_NAMES = frozenset(
    {
        "workspace",
        "repo",
        "repository",
        "space",
        "logbook",
        "submission",
        "replication",
        "trajectory",
        "trace",
        "actions",
        "agent",
        "log",
        "logs",
        "paper",
        "report",
    }
)


@dataclass(frozen=True)
class Filing:
    """What the names in an upload laid out as `<domain>/<paper>/` say, and its files do not.

    AgentActionBench's uploads are laid out so.
    """

    paper_id: str
    domain: str
    participant: str  # the upload's name
    folder: str  # the name of the paper's folder, as written


@dataclass(frozen=True)
class FoundWorkspace:
    """One workspace that was found in an upload."""

    name: str
    folder: str  # its place in the upload, less any wrapper folder
    tree: FileTree
    root: WorkspaceRoot  # within `tree`
    filing: Filing | None = None

    def read(self) -> Evidence:
        return readers.read_evidence(self.tree, self.root.format, self.root.path)

    def paper_ids(self, evidence: Evidence) -> tuple[str, ...]:
        """Return the id of the paper that it is filed under, if any, then those that its files give.

        A repository's folder may also be named after its paper.
        """
        if self.filing is None and self.root.is_whole_folder:
            in_name = paper_ids.paper_id_in_name(posixpath.basename(self.name))
            has_its_kind = paper_ids.scheme_of(in_name) in map(paper_ids.scheme_of, evidence.paper_ids)
            return paper_ids.unique_paper_ids([*evidence.paper_ids, "" if has_its_kind else in_name])
        if self.filing is None:
            return evidence.paper_ids
        return paper_ids.unique_paper_ids([self.filing.paper_id, *evidence.paper_ids])

    def title(self, evidence: Evidence) -> str:
        """Return its own title, or else the paper that it is filed under, or the name of its folder."""
        if self.filing and not evidence.paper_title:
            return self.filing.paper_id
        if evidence.title == repository.UNTITLED:
            return one_line(posixpath.basename(self.name))
        return evidence.title


@dataclass(frozen=True)
class Discovery:
    """An upload, divided into its workspaces."""

    workspaces: list[FoundWorkspace]
    leftovers: FileTree  # the files outside every workspace
    notes: list[str]  # tell the sender what was left out
    wrapper: str = ""  # the upload's folder in which the workspaces' folders start

    def check_limits(self, limits: Limits) -> None:
        """Hold each workspace of a collection to the limits of one upload, and likewise all the rest."""
        trees_by_name = {workspace.name: workspace.tree for workspace in self.workspaces}
        for name, tree in (*trees_by_name.items(), ("Outside every workspace", self.leftovers)):
            try:
                limits.check_contents(len(tree), tree.size)
            except RefusedError as error:
                raise RefusedError(f"{name}: {error}") from error


def discover_workspaces(upload: Upload) -> Discovery:
    """Divide an upload into its workspaces, in the order of their folders. One with none is refused."""
    roots = readers.find_roots(upload.tree)
    if not roots:
        raise RefusedError(_explain_no_workspace(upload.tree))
    paper_folders = readers.find_paper_folders(upload.tree, roots)
    filings = [_filing_for(root, paper_folders, upload.name) for root in roots]

    wrapper = _wrapper_folder(upload.tree, roots)
    tree = upload.tree.subtree(wrapper)
    roots = [_seen_from(wrapper, root) for root in roots]
    upload_name = _distinctive_name(upload, wrapper)

    root_counts = Counter(folder for root in roots for folder in ancestors(root.path))
    workspaces = []
    for root, filing in zip(roots, filings, strict=True):
        folder = _workspace_folder(root, filing, root_counts)
        workspaces.append(_cut_out_workspace(tree, folder, root, filing, upload_name))
    workspaces.sort(key=lambda workspace: workspace.folder.split("/"))

    leftovers = _files_outside(workspaces, tree)
    return Discovery(workspaces, leftovers, _describe_stray_files_and_links(leftovers, upload), wrapper)


def merge_workspaces(discovery: Discovery, folders: Collection[str]) -> Discovery:
    """Make one repository of the workspaces in `folders`.

    It takes the loose files that lie among them, unless other workspaces lie there too.
    """
    merged = [workspace for workspace in discovery.workspaces if workspace.folder in folders]
    if len(merged) < 2:
        return discovery
    folder = posixpath.commonpath([workspace.folder for workspace in merged])
    staying = [workspace for workspace in discovery.workspaces if workspace.folder not in folders]
    is_shared = any(is_within(workspace.folder, folder) for workspace in staying)
    loose_paths = set() if is_shared else set(discovery.leftovers.under(folder))
    files = {**discovery.leftovers.only(list(loose_paths)).files}
    for workspace in merged:
        files |= workspace.tree.moved(workspace.folder).files if workspace.folder else workspace.tree.files
    tree = discovery.leftovers.with_files(files).subtree(folder)
    # Its place is that of its first part, since others may be merged within the same folder.
    name = f"{merged[0].name} and {len(merged) - 1:,} more"
    whole = FoundWorkspace(name, merged[0].folder, tree, repository.root_at(""))
    workspaces = [whole if workspace is merged[0] else workspace for workspace in discovery.workspaces]
    kept = [workspace for workspace in workspaces if workspace is whole or workspace.folder not in folders]
    leftovers = discovery.leftovers.only([path for path in discovery.leftovers if path not in loose_paths])
    outdated_notes = _describe_stray_files(discovery.leftovers)
    notes = [note for note in discovery.notes if note not in outdated_notes]
    return Discovery(kept, leftovers, [*_describe_stray_files(leftovers), *notes])


def _filing_for(root: WorkspaceRoot, paper_folders: set[str], upload_name: str) -> Filing | None:
    """Return how a workspace is filed, or None unless it lies in one of `paper_folders`."""
    paper_folder = next((folder for folder in ancestors(root.home) if folder in paper_folders), "")
    domain_folder, paper_name = posixpath.split(paper_folder)
    paper_id = paper_ids.normalise_paper_id(paper_name)
    if not paper_id:
        return None
    domain = one_line(posixpath.basename(domain_folder), _MAX_DOMAIN_LENGTH)
    return Filing(paper_id, domain, participant=upload_name, folder=paper_name)


def _wrapper_folder(tree: FileTree, roots: list[WorkspaceRoot]) -> str:
    """Return the innermost folder that holds every file of `tree` and the project folder of every root."""
    file_folders = [posixpath.dirname(path) for path in tree]
    homes = [root.home for root in roots]
    return posixpath.commonpath([*file_folders, *homes])


def _seen_from(folder: str, root: WorkspaceRoot) -> WorkspaceRoot:
    """Return `root` with its paths starting at `folder`. A home that lies above `folder` becomes the top."""
    home = relative_to_folder(root.home, folder) if is_within(root.home, folder) else ""
    return replace(root, path=relative_to_folder(root.path, folder), home=home)


def _distinctive_name(upload: Upload, wrapper: str) -> str:
    """Return the innermost name that says whose work this is.

    Generic names are passed over, since two people's "workspace" folders are not the same work.
    """
    innermost_first = [*reversed(wrapper.split("/")), upload.name, upload.place]
    names = [name for name in innermost_first if name]
    for name in names:
        if name.casefold() not in _GENERIC_NAMES:
            return name
    return names[0] if names else "upload"


def _workspace_folder(root: WorkspaceRoot, filing: Filing | None, root_counts: Counter[str]) -> str:
    """Return the folder whose files belong to a workspace: the largest that holds no other.

    `root_counts` says how many roots lie within each folder. A root that holds others keeps its own folder.
    A filed workspace gets its paper's folder, as a neighbouring paper whose log is missing is no part of it.
    """
    if root.is_whole_folder:
        return root.home
    if filing:
        for folder in ancestors(root.home):
            if posixpath.basename(folder) == filing.folder:
                return folder
    for folder in reversed(ancestors(root.path)):
        if root_counts[folder] == 1:
            return folder
    return root.path


def _cut_out_workspace(
    tree: FileTree, folder: str, root: WorkspaceRoot, filing: Filing | None, upload_name: str
) -> FoundWorkspace:
    """Make a workspace of the files in `folder`. One that is the whole upload takes `upload_name`."""
    workspace_tree = tree.subtree(folder)
    root = _seen_from(folder, root)
    # Drop the workspace's own wrappers too, so that it has one digest alone and in company.
    wrapper = _wrapper_folder(workspace_tree, [root])
    folder = posixpath.join(folder, wrapper).rstrip("/")
    return FoundWorkspace(
        name=folder or upload_name,
        folder=folder,
        tree=workspace_tree.subtree(wrapper),
        root=_seen_from(wrapper, root),
        filing=filing,
    )


def _files_outside(workspaces: list[FoundWorkspace], tree: FileTree) -> FileTree:
    taken_folders = {workspace.folder for workspace in workspaces}
    return tree.only([path for path in tree if taken_folders.isdisjoint(ancestors(path))])


def _describe_stray_files(leftovers: FileTree) -> list[str]:
    """Return a sentence each on the files and traces that ended up in no workspace."""
    notes = []
    if leftovers:
        notes.append(f"Outside every workspace: {_count_and_name(list(leftovers), 'file')}.")
    if stray_traces := [trace.path for trace in find_traces(leftovers)]:
        notes.append(f"In no submission until added to one: {_count_and_name(stray_traces, 'trace')}.")
    return notes


def _describe_stray_files_and_links(leftovers: FileTree, upload: Upload) -> list[str]:
    """Return a sentence on each kind of thing that ended up in no workspace."""
    notes = _describe_stray_files(leftovers)
    if links := list(upload.skipped_links):
        notes.append(f"Left out, as they lead to no file of the upload: {_count_and_name(links, 'link')}.")
    return notes


def _count_and_name(paths: list[str], noun: str) -> str:
    """Say how many `paths` there are and name the first few: "2 files (a.txt, b.txt)"."""
    named = paths[:_MAX_PATHS_NAMED]
    if len(paths) > _MAX_PATHS_NAMED:
        named.append("…")
    return f"{format_count(len(paths), noun)} ({', '.join(named)})"


def _explain_no_workspace(tree: FileTree) -> str:
    looked_for = "; or ".join(reader.looks_for for reader in readers.READERS)
    message = f"No workspace was found. Reproof looks for {looked_for}."
    if any(path.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz")) for path in tree):
        message += " Archives inside an upload are not opened."
    return message
