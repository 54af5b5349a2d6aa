"""Tie the runs that were recorded, and the commands that are only documented, to the scripts they start."""

import posixpath
import re
from dataclasses import dataclass

from workspaces.chains.model import Link
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.imports import ModuleFiles
from workspaces.checks.scripts.reading import MAX_SCRIPT_BYTES
from workspaces.evidence import references
from workspaces.evidence.locators import at_cell, path_of
from workspaces.evidence.model import Run
from workspaces.files import documents
from workspaces.files.trees import suffix
from workspaces.readers.repository.inventory import SCRIPT_SUFFIXES
from workspaces.text.notebooks import NotebookError
from workspaces.text.strings import duration, format_count, one_line

MAX_RUNS = 500
_MAX_SCRIPTS_OF_A_RUN = 60
_MAX_COMMAND_QUOTED = 160

_OUTPUT = re.compile(r"(?:>|\btee(?: -a)?|\s-o|--(?:out|log|save)[\w-]*+)[ =]*+(\S++)")


@dataclass(frozen=True, slots=True)
class ScriptRun:
    """A run or a documented command, with the scripts that it starts and then those that they use."""

    link: Link
    is_recorded: bool
    started: tuple[str, ...]
    used: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()  # the files that it logged, or that its command says it writes
    targets: tuple[str, ...] = ()
    is_superseded: bool = False  # it failed, or the same command was run again


def find_script_runs(workspace: CheckedWorkspace) -> tuple[ScriptRun, ...]:
    """Return the recorded runs in order, then the notebooks that were run, then the documented commands."""
    scripts = _Scripts(workspace)
    runs = []
    for run in workspace.evidence.runs[-MAX_RUNS:]:
        started = scripts.started_by(run.command, run.at)
        is_superseded = run.standing in ("failed", "replaced")
        link = _link_to_run(workspace, run)
        outputs = (*run.logs, *_outputs_named_in(workspace, run.command, run.at))
        used = scripts.used_by(started)
        runs.append(ScriptRun(link, True, started, used, outputs, run.targets, is_superseded))
    for page in workspace.evidence.pages:
        if page.kind == "notebook" and (saved := _link_to_saved_outputs(workspace, page.path)):
            runs.append(ScriptRun(saved, True, (page.path,), scripts.used_by((page.path,))))
    for command in workspace.evidence.commands:
        if started := scripts.started_by(command.text, command.at):
            link = Link(
                one_line(command.text, _MAX_COMMAND_QUOTED), command.at, "documented, but no run is recorded"
            )
            outputs = _outputs_named_in(workspace, command.text, command.at)
            runs.append(ScriptRun(link, False, started, scripts.used_by(started), outputs))
    return tuple(runs)


def _outputs_named_in(workspace: CheckedWorkspace, command: str, at: str) -> tuple[str, ...]:
    names = " ".join(_OUTPUT.findall(command))
    return tuple(references.cited_files(workspace.tree, names, posixpath.dirname(path_of(at))))


def _link_to_saved_outputs(workspace: CheckedWorkspace, path: str) -> Link | None:
    try:
        cells = [cell for cell in documents.notebook_in(workspace.tree, path).cells if cell.outputs]
    except NotebookError:  # which the reader reports
        return None
    if not cells:
        return None
    note = f"saved in {format_count(len(cells), 'cell')}"
    return Link(f"The outputs of {posixpath.basename(path)}", at_cell(path, cells[0].number), note)


def _link_to_run(workspace: CheckedWorkspace, run: Run) -> Link:
    page = workspace.evidence.page(path_of(run.at))
    is_typed = bool(page and any(cell.typed and run.id.endswith(f"#{cell.number}") for cell in page.cells))
    facts = ["typed, not captured" if is_typed else "recorded"]
    if page:
        facts[0] += f" on “{one_line(page.title, 40)}”"
    if run.exit_code is not None:
        facts.append(f"exit {run.exit_code}")
    if run.seconds is not None:
        facts.append(duration(run.seconds))
    if run.standing == "replaced":
        facts.append("later run again")
    command = one_line(run.command, _MAX_COMMAND_QUOTED)
    return Link(command or run.label, run.at, ", ".join(facts), doubtful=run.standing == "failed")


class _Scripts:
    """The author's scripts, found by the commands that start them."""

    def __init__(self, workspace: CheckedWorkspace) -> None:
        self._workspace = workspace
        paths = [path for path in workspace.own_files if suffix(path) in SCRIPT_SUFFIXES]
        self._modules = ModuleFiles(path for path in paths if suffix(path) == ".py")
        self._paths_by_name: dict[str, list[str]] = {}
        for path in paths:
            self._paths_by_name.setdefault(posixpath.basename(path), []).append(path)
        self._used_directly: dict[str, tuple[str, ...]] = {}

    def started_by(self, command: str, at: str) -> tuple[str, ...]:
        """Return the scripts that a command names. One run from another folder is known by its name."""
        folder = posixpath.dirname(path_of(at))
        paths = references.cited_files(self._workspace.tree, command, folder)
        for word in command.split():
            namesakes = self._paths_by_name.get(posixpath.basename(word.strip("\"';")), [])
            if len(namesakes) == 1:
                paths += namesakes
        paths += self._modules.started_by(command, folder)
        return tuple(path for path in dict.fromkeys(paths) if suffix(path) in SCRIPT_SUFFIXES)

    def used_by(self, started: tuple[str, ...]) -> tuple[str, ...]:
        """Return what some scripts import or start in their turn, the nearest first."""
        reached = list(started)
        for path in reached:  # which grows as it is read
            if len(reached) < _MAX_SCRIPTS_OF_A_RUN:
                reached += [used for used in self._used_directly_by(path) if used not in reached]
        return tuple(reached[len(started) : _MAX_SCRIPTS_OF_A_RUN])

    def _used_directly_by(self, path: str) -> tuple[str, ...]:
        if path not in self._used_directly:
            if suffix(path) == ".sh":
                used = self.started_by(self._workspace.tree.text(path, MAX_SCRIPT_BYTES), path)
            else:
                used = tuple(self._workspace.imports_of(path))
            self._used_directly[path] = used[:_MAX_SCRIPTS_OF_A_RUN]
        return self._used_directly[path]
