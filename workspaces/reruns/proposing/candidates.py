"""The commands that a submission records or documents, in the order in which to offer them."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from workspaces.evidence.model import Evidence, Remark, Target
from workspaces.files.trees import FileTree, suffix
from workspaces.reruns import commands
from workspaces.reruns.plans import PROGRAM_SUFFIXES
from workspaces.text.notebooks import NOTEBOOK_SUFFIX, is_notebook

_MAX_CONSIDERED = 200
_RUNNABLE_SUFFIXES = (*PROGRAM_SUFFIXES, NOTEBOOK_SUFFIX)
_STARTERS = {".py": "python", ".sh": "bash", ".r": "Rscript", ".jl": "julia"}
_RUNS_SOMETHING = re.compile(
    r"(?:^|[\s;&|/])(?:python[\d.]*|bash|sh|make|pytest|Rscript|julia|run|jupyter|papermill)\s|^\./"
)
_NOT_THE_WORK = re.compile(r"\b(?:docker|sbatch|hf jobs|trackio|marimo edit|py_compile)\b|<\w[\w -]*>|<<")
_LEAVING_THE_WORKSPACE = re.compile(r"""^cd\s+["']?[/~$][^&;]*(?:&&|;)\s*""")
_ABSOLUTE_PATH = re.compile(r"""(?<![^\s"'=])/[^\s"';&|]++""")
_SELF_TEST = re.compile(r"pytest|unittest")


@dataclass(frozen=True)
class Candidate:
    """A command, and what speaks for it."""

    command: str
    source: str
    at: str
    is_credited: bool = False  # the submission ties it to one of the targets
    seconds: float | None = None
    folder: str = ""
    notes: tuple[str, ...] = ()


def rank_candidates(
    tree: FileTree, evidence: Evidence, targets: Sequence[Target], traced: Sequence[Remark]
) -> list[Candidate]:
    """Return the commands that can be run here, those that bear on `targets` first."""
    own_files = {path for target in targets for path in (*target.files, *target.scripts)}
    found = sorted(_all_candidates(tree, evidence, targets, traced), key=lambda one: not one.is_credited)
    by_name: dict[str, list[str]] = {}
    for path in tree:
        if suffix(path) in _RUNNABLE_SUFFIXES:
            by_name.setdefault(posixpath.basename(path), []).append(path)

    scored: dict[tuple[str, str], tuple[tuple[bool, bool], Candidate]] = {}
    for candidate in found[:_MAX_CONSIDERED]:
        placed = _place(candidate, tree, by_name)
        if placed is None:
            continue
        named = commands.files_named(placed.command, [placed.folder], tree)
        bears_on_targets = placed.is_credited or not own_files.isdisjoint(named)
        rank = (bool(_SELF_TEST.search(placed.command)), not bears_on_targets)
        same_as = (placed.folder, " ".join(commands.adapt_shell_text(placed.command)[0].split()))
        scored.setdefault(same_as, (rank, placed))
    return [candidate for _, candidate in sorted(scored.values(), key=lambda pair: pair[0])]


def _all_candidates(
    tree: FileTree, evidence: Evidence, targets: Sequence[Target], traced: Sequence[Remark]
) -> Iterator[Candidate]:
    ids = {target.id for target in targets}
    usable_runs = [run for run in evidence.runs if run.standing != "failed"]
    for run in sorted(usable_runs, key=lambda run: run.standing != "accepted"):
        yield Candidate(run.command, "A recorded run", run.at, not ids.isdisjoint(run.targets), run.seconds)
    for command in evidence.commands:
        is_credited = any(target.rests_on_any([command.at]) for target in targets)
        yield Candidate(command.text, "The write-up", command.at, is_credited)
    for command in traced:
        yield Candidate(command.text, "The trace", command.at)
    for target in targets:
        for path in dict.fromkeys((*target.scripts, *target.files)):
            if path in tree and is_notebook(path):
                yield Candidate(shlex.quote(path), "A notebook of this claim", path)
            elif path in tree and suffix(path) in _STARTERS:
                yield Candidate(
                    f"{_STARTERS[suffix(path)]} {shlex.quote(path)}", "A script of this claim", path
                )


def _place(candidate: Candidate, tree: FileTree, by_name: dict[str, list[str]]) -> Candidate | None:
    """Find the folder from which a command's program is found, or return None if the work lacks it."""
    if commands.lone_notebook(candidate.command, "", tree):
        return candidate
    if not _RUNS_SOMETHING.search(candidate.command) or _NOT_THE_WORK.search(candidate.command):
        return None
    command = _within_workspace(candidate.command, tree)
    if command != candidate.command:
        note = "The command named the author's own folders, and now names the workspace's."
        candidate = replace(candidate, command=command, notes=(note,))
    programs = [word for word in commands.words_of(command) if suffix(word) in _RUNNABLE_SUFFIXES]
    if not programs:
        return candidate if re.search(r"\bmake\b| -m |pytest|^\./", command) else None
    if tree.find(programs[0], *commands.folders_entered(command, "", tree)):
        return candidate
    program = posixpath.normpath(programs[0])
    homes = [path for path in by_name.get(posixpath.basename(program), []) if path.endswith(f"/{program}")]
    if not homes:
        return None
    beside = [path for path in homes if candidate.at.startswith(path.removesuffix(program))]
    return replace(candidate, folder=min(beside or homes, key=len).removesuffix(f"/{program}"))


def _within_workspace(command: str, tree: FileTree) -> str:
    """Turn the author's absolute paths into the workspace's, wherever their ends are found in it."""

    def shorten(path: re.Match[str]) -> str:
        parts = path[0].strip("/").split("/")
        endings = ("/".join(parts[start:]) for start in range(1, min(len(parts), 30)))
        return next((ending for ending in endings if ending and tree.under(ending)), path[0])

    shortened = _ABSOLUTE_PATH.sub(shorten, command)
    return _LEAVING_THE_WORKSPACE.sub("", shortened)
