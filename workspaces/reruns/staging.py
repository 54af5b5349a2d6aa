"""The copy of a workspace that goes into the sandbox, and how it differs from the submitted one."""

import hashlib
import json
import posixpath
import zlib
from dataclasses import dataclass, field

from workspaces.files.litter import without_litter
from workspaces.files.trees import FileTree, ancestors
from workspaces.reruns import commands
from workspaces.reruns.model import Plan
from workspaces.reruns.plans import pattern_for, submitted_outputs
from workspaces.text.notebooks import is_notebook
from workspaces.text.strings import format_count
from workspaces.text.values import as_list, as_object

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_MAX_CHANGES_LISTED = 5  # for one script


@dataclass
class StagedWorkspace:
    """A plan's command and files, as the sandbox gets them."""

    command: str
    tree: FileTree  # the submitted files that stay
    made: dict[str, bytes] = field(default_factory=dict)  # files in place of those, or beside them
    folders: set[str] = field(default_factory=set)  # which exist although they may be empty
    import_folders: list[str] = field(default_factory=list)  # where the work's own packages are
    tools: list[str] = field(default_factory=list)  # packages that the command needs beyond the plan's
    adaptations: list[str] = field(default_factory=list)


def stage_workspace(plan: Plan, tree: FileTree) -> StagedWorkspace:
    """Adapt a checked plan's command, and take its outputs out of the workspace."""
    staged = StagedWorkspace(plan.command, without_litter(tree))
    _adapt_command(staged, plan)
    _remove_outputs(staged, plan)
    _adapt_scripts(staged, plan)
    _find_own_packages(staged, plan)
    if not tree.under(".git"):
        staged.made |= _stub_repository(plan.commit)
    return staged


def _adapt_command(staged: StagedWorkspace, plan: Plan) -> None:
    if notebook := commands.lone_notebook(plan.command, plan.folder, staged.tree):
        staged.command = commands.notebook_command(notebook, plan.folder)
        staged.adaptations.append("The notebook was run from top to bottom, in a new Python kernel.")
    else:
        staged.command, changes = commands.adapt_shell_text(plan.command)
        staged.adaptations += [f"In the command, {change}." for change in changes]
    staged.tools += commands.tools_needed_by(staged.command)


def _adapt_scripts(staged: StagedWorkspace, plan: Plan) -> None:
    for path, text in commands.shell_scripts_reached(plan.command, plan.folder, staged.tree).items():
        adapted, changes = commands.adapt_shell_text(text)
        staged.tools += commands.tools_needed_by(adapted)
        if changes:
            staged.made[path] = adapted.encode()
            unlisted = changes[_MAX_CHANGES_LISTED:]
            more = f", with {format_count(len(unlisted), 'more such change')}" if unlisted else ""
            staged.adaptations.append(f"In {path}, {'; '.join(changes[:_MAX_CHANGES_LISTED])}{more}.")


def _remove_outputs(staged: StagedWorkspace, plan: Plan) -> None:
    """Delete the outputs but not their folders. A notebook that is run loses only what its cells showed."""
    tree = staged.tree
    kept = pattern_for(plan.keep)
    outputs = {path for path in submitted_outputs(plan, tree) if not kept.fullmatch(path)}
    for notebook in _notebooks_run(plan.command, plan.folder, tree):
        if notebook in outputs:
            staged.made[notebook] = _without_cell_outputs(tree.read(notebook, tree.files[notebook].size))
    staged.tree = tree.only([path for path in tree if path not in outputs or path in staged.made])
    staged.folders = {posixpath.dirname(path) for path in outputs}

    if not plan.outputs:
        staged.adaptations.append("No output was declared, so none was deleted first.")
    _make_lost_folders(staged, plan, tree)


def _make_lost_folders(staged: StagedWorkspace, plan: Plan, tree: FileTree) -> None:
    """Make the folders of the outputs. An upload has no empty ones, so the author's may have been lost."""
    for folder in sorted({posixpath.dirname(path) for path in plan.outputs}):
        is_blocked = "*" in folder or any(above in tree for above in ancestors(folder))
        if folder and not tree.under(folder) and not is_blocked:
            staged.folders.add(folder)
            staged.adaptations.append(f"The folder {folder} was made, since an output lies in it.")


def _notebooks_run(command: str, folder: str, tree: FileTree) -> list[str]:
    """Return the notebooks that a command or its scripts run. A second on one line is where it is saved."""
    if notebook := commands.lone_notebook(command, folder, tree):
        return [notebook]
    folders = commands.folders_entered(command, folder, tree)
    texts = [command, *commands.shell_scripts_reached(command, folder, tree).values()]
    lines = [line for text in texts for line in text.replace("\\\n", " ").replace("&&", "\n").splitlines()]
    notebooks = []
    for line in filter(commands.tools_needed_by, lines):
        named = list(filter(is_notebook, commands.files_named(line, folders, tree)))
        notebooks += named if "--inplace" in line else named[:1]
    return notebooks


def _without_cell_outputs(notebook: bytes) -> bytes:
    try:
        document = json.loads(notebook, strict=False)
        for cell in map(as_object, as_list(as_object(document).get("cells"))):
            if cell.get("cell_type") == "code":
                cell.update(outputs=[], execution_count=None)
        return json.dumps(document).encode()
    except (ValueError, RecursionError):
        return notebook  # Jupyter will say what is wrong with it


def _find_own_packages(staged: StagedWorkspace, plan: Plan) -> None:
    """Put the work's own project on the import path, since installing it would run its build code."""
    tree = staged.tree
    innermost = commands.folders_entered(plan.command, plan.folder, tree)[0]
    for folder in ancestors(innermost):
        if any(tree.find(name, folder) for name in _PROJECT_FILES):
            source = posixpath.join(folder, "src")
            staged.import_folders = [source, folder] if tree.under(source) else [folder]
            places = " and ".join(place or "the top folder" for place in staged.import_folders)
            staged.adaptations.append(f"The work's own project was not installed. PYTHONPATH has {places}.")
            return


def _stub_repository(commit: str) -> dict[str, bytes]:
    """Return a `.git` with one empty commit, which goes by the name `commit` if there is one.

    Scripts often record their commit, and fail where there is no repository.
    """
    files = {".git/info/exclude": b"*\n"}

    def add_object(kind: str, body: str) -> str:
        contents = f"{kind} {len(body)}\0{body}".encode()
        name = hashlib.sha1(contents, usedforsecurity=False).hexdigest()
        files[f".git/objects/{name[:2]}/{name[2:]}"] = zlib.compress(contents)
        return name

    signature = "Reproof <> 0 +0000"
    stub = add_object(
        "commit", f"tree {add_object('tree', '')}\nauthor {signature}\ncommitter {signature}\n\nRerun\n"
    )
    if commit and commit != stub:
        files[f".git/refs/replace/{commit}"] = f"{stub}\n".encode()
    files[".git/refs/heads/main"] = f"{commit or stub}\n".encode()
    files[".git/HEAD"] = b"ref: refs/heads/main\n"
    return files
