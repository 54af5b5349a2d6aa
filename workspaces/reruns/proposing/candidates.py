"""The commands that a submission records or documents, in the order in which to offer them."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from workspaces.evidence.model import Evidence, Remark, Target
from workspaces.files.trees import FileTree, is_within, suffix
from workspaces.readers.repository.inventory import PICTURE_SUFFIXES, SCRIPT_SUFFIXES
from workspaces.reruns import commands
from workspaces.reruns.model import MAX_DECLARED_PATHS
from workspaces.reruns.plans import PROGRAM_SUFFIXES
from workspaces.text.notebooks import NOTEBOOK_SUFFIX, is_notebook
from workspaces.traces.journal import RecordedCommand

_MAX_CONSIDERED = 200
_MAX_DEPTH = 3
_MAX_FILES_OPENED = 30
_MAX_SCRIPT_BYTES = 200_000
_ACTS_WHEN_RUN = re.compile(r"^(?:if __name__|for |while |with |(?!sys\.path)[\w.]++\()", re.MULTILINE)
_MAX_PATHS = 30  # in one command, and likewise the parts of one path
_ENTRY_NAME = re.compile(r"run|main|repro|verify|claim|experiment", re.IGNORECASE)
_CLAIM_IN_PATH = re.compile(r"claims?[_-]?(\d{1,3})(?!\d)", re.IGNORECASE)
_RUNNABLE_SUFFIXES = (*PROGRAM_SUFFIXES, NOTEBOOK_SUFFIX)
_FIGURE_SUFFIXES = (*PICTURE_SUFFIXES, ".pdf", ".eps")
_STARTERS = {".py": "python", ".sh": "bash", ".r": "Rscript", ".jl": "julia"}
_RUNS_SOMETHING = re.compile(
    r"(?:^|[\s;&|/])(?:python[\d.]*|bash|sh|make|pytest|Rscript|julia|run|jupyter|papermill)\s|^\./"
)
_NOT_THE_WORK = re.compile(
    r"\b(?:docker|sbatch|hf jobs|trackio|marimo edit|py_compile)\b(?!/)|<\w[\w -]*>|<<"
)
_LEAVING_THE_WORKSPACE = re.compile(r"""^cd\s+["']?(?:[/~$][^&;]*|\.["']?\s*)(?:&&|;)\s*""")
_ABSOLUTE_PATH = re.compile(r"""(?<![^\s"'=])/[^\s"';&|]++""")
_RELATIVE_PATH = re.compile(r"""(?<![^\s"'=])[\w.-]++(?:/[^\s"';&|/]++)++""")
# Commands that test, fetch, set up or tidy, and so are unlikely to be what wrote a result.
_CHORE = re.compile(
    r"unittest|(?<![a-z])(?:tests?|setup|install|download|upload|publish|clean|conftest|logbook|"
    r"poster|app)(?![a-z])"
)


@dataclass(frozen=True)
class Candidate:
    """A command, and what speaks for it."""

    command: str
    source: str
    at: str
    is_credited: bool = False  # the submission ties it to one of the targets
    seconds: float | None = None
    is_guess: bool = False  # nothing says that this command was ever run
    folder: str = ""
    notes: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()  # the files that a recorder saw it write

    @property
    def only_draws(self) -> bool:
        """Whether a recorder saw it write figures and nothing else, so that it tests no number."""
        return bool(self.outputs) and all(suffix(path) in _FIGURE_SUFFIXES for path in self.outputs)


def rank_candidates(
    tree: FileTree,
    evidence: Evidence,
    targets: Sequence[Target],
    traced: Sequence[Remark],
    recorded: Sequence[RecordedCommand] = (),
) -> list[Candidate]:
    """Return the commands that can be run here, those that bear on `targets` first."""
    own_files = {path for target in targets for path in (*target.files, *target.scripts)}
    found = [*_seen_writing(recorded, own_files), *_all_candidates(tree, evidence, targets, traced)]
    found.sort(key=lambda one: not one.is_credited)
    by_name: dict[str, list[str]] = {}
    for path in tree:
        if suffix(path) in _RUNNABLE_SUFFIXES:
            by_name.setdefault(posixpath.basename(path), []).append(path)

    scored: dict[tuple[str, str], tuple[tuple[bool, ...], Candidate]] = {}
    for candidate in found[:_MAX_CONSIDERED]:
        placed = _place(candidate, tree, by_name)
        if placed is None:
            continue
        named = commands.files_named(placed.command, [placed.folder], tree)
        bears_on_targets = placed.is_credited or not own_files.isdisjoint(named)
        is_chore = "--help" in placed.command or bool(_CHORE.search(named[0] if named else placed.command))
        is_named_for_them, is_named_for_others = _named_for(named[:1], targets)
        if is_named_for_others and not bears_on_targets:
            placed = replace(placed, notes=(*placed.notes, f"{named[0]} is named for another claim."))
        rank = (
            (is_chore or "pytest" in placed.command) and not (placed.outputs and placed.is_credited),
            not (bears_on_targets or is_named_for_them),
            is_named_for_others,
            placed.is_guess,
            placed.only_draws,
        )
        same_as = (placed.folder, " ".join(commands.adapt_shell_text(placed.command)[0].split()))
        first_rank, first = scored.setdefault(same_as, (rank, placed))
        if placed.outputs and not first.outputs:
            scored[same_as] = (first_rank, placed)
    ranked = [candidate for _, candidate in sorted(scored.values(), key=lambda pair: pair[0])]
    return _without_needless_guesses(ranked, tree)


def _without_needless_guesses(ranked: Sequence[Candidate], tree: FileTree) -> list[Candidate]:
    """Leave out a guess at how to start a program if a recorded command that starts it comes before."""
    kept = []
    recorded_programs: set[str] = set()
    for candidate in ranked:
        if candidate.outputs:
            recorded_programs.update(commands.files_named(candidate.command, [candidate.folder], tree))
        if not (candidate.is_guess and candidate.at in recorded_programs):
            kept.append(candidate)
    return kept


def _seen_writing(recorded: Sequence[RecordedCommand], own_files: set[str]) -> Iterator[Candidate]:
    """Yield the commands that a recorder saw write files, with those files less any programs."""
    for command in recorded:
        written = [path for path in command.outputs if suffix(path) not in PROGRAM_SUFFIXES]
        outputs = [path for path in written if path.isprintable() and "*" not in path]
        outputs.sort(key=lambda path: (path not in own_files, path))
        if not outputs:
            continue
        note = f"It wrote {len(outputs):,} files, of which only the first {MAX_DECLARED_PATHS} are named."
        yield Candidate(
            command.text,
            "The recorder's log",
            command.at,
            is_credited=not own_files.isdisjoint(outputs),
            seconds=command.seconds,
            folder=command.folder,
            notes=(note,) if len(outputs) > MAX_DECLARED_PATHS else (),
            outputs=tuple(outputs[:MAX_DECLARED_PATHS]),
        )


def _named_for(paths: Sequence[str], targets: Sequence[Target]) -> tuple[bool, bool]:
    """Say whether paths such as "claim2/run.py" name a claim of the targets, and whether only others."""
    own = {number for target in targets for number in target.claim_numbers}
    named = {int(number) for path in paths for number in _CLAIM_IN_PATH.findall(path)}
    return bool(own & named), bool(own and named and own.isdisjoint(named))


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
    claims_files = {path for target in targets for path in (*target.scripts, *target.files)}
    programs = [
        path
        for path in tree
        if suffix(path) in _RUNNABLE_SUFFIXES
        and (path in claims_files or _is_near_the_top_and_the_authors(path, evidence))
    ]
    programs.sort(
        key=lambda path: (
            path not in claims_files,
            not _named_for([path], targets)[0],
            not _ENTRY_NAME.search(posixpath.basename(path)),
        )
    )
    for path in programs[:_MAX_FILES_OPENED]:
        source = "A file of this claim" if path in claims_files else "A file of the work"
        yield from _started_alone(path, tree, source)


def _is_near_the_top_and_the_authors(path: str, evidence: Evidence) -> bool:
    is_someone_elses = any(is_within(path, folder) for folder in evidence.not_the_authors)
    return path.count("/") <= _MAX_DEPTH and not is_someone_elses


def _started_alone(path: str, tree: FileTree, source: str) -> Iterator[Candidate]:
    """Yield the command that runs a program or notebook with no arguments, if the file is one."""
    if is_notebook(path):
        yield Candidate(shlex.quote(path), source, path, is_guess=True)
    elif suffix(path) in _STARTERS and not _is_library(path, tree):
        yield Candidate(f"{_STARTERS[suffix(path)]} {shlex.quote(path)}", source, path, is_guess=True)


def _is_library(path: str, tree: FileTree) -> bool:
    """Say whether a file is Python that only defines things."""
    return suffix(path) == ".py" and not _ACTS_WHEN_RUN.search(tree.text(path, _MAX_SCRIPT_BYTES))


def _place(candidate: Candidate, tree: FileTree, by_name: dict[str, list[str]]) -> Candidate | None:
    """Find the folder from which a command's program is found, or return None if the work lacks it."""
    if commands.lone_notebook(candidate.command, "", tree):
        return candidate
    if not _does_the_work(candidate):
        return None
    command = _within_workspace(
        candidate.command, tree.subtree(candidate.folder) if candidate.folder else tree
    )
    if command != candidate.command:
        note = "The command named the author's own folders, and now names the workspace's."
        candidate = replace(candidate, command=command, notes=(note,))
    programs = [word for word in commands.words_of(command) if suffix(word) in _RUNNABLE_SUFFIXES]
    if not programs:
        return candidate if candidate.outputs or re.search(r"\bmake\b| -m |pytest|^\./", command) else None
    if tree.find(programs[0], *commands.folders_entered(command, candidate.folder, tree)):
        return candidate
    program = posixpath.normpath(programs[0])
    namesakes = by_name.get(posixpath.basename(program), [])
    homes = [path for path in namesakes if path.endswith(f"/{program}")]
    if not homes:
        return _after_a_move(candidate, programs[0], namesakes)
    beside = [path for path in homes if candidate.at.startswith(path.removesuffix(program))]
    return replace(candidate, folder=min(beside or homes, key=len).removesuffix(f"/{program}"))


def _does_the_work(candidate: Candidate) -> bool:
    """Say whether a command runs a program. Where its outputs are known, any code will do, even inline."""
    if not candidate.outputs:
        return bool(_RUNS_SOMETHING.search(candidate.command)) and not _NOT_THE_WORK.search(candidate.command)
    call, _, _ = candidate.command.partition("<<")
    names_code = any(suffix(word) in SCRIPT_SUFFIXES for word in commands.words_of(call))
    return (names_code or bool(_RUNS_SOMETHING.search(call))) and not _NOT_THE_WORK.search(call)


def _after_a_move(candidate: Candidate, program: str, namesakes: Sequence[str]) -> Candidate | None:
    """Point a command at the one file with its program's name and folder, if those above were renamed."""
    ending = "/".join(program.split("/")[-2:])
    moved = [path for path in namesakes if path.endswith(f"/{ending}")]
    if len(moved) != 1 or "cd" in commands.words_of(candidate.command) or shlex.quote(moved[0]) != moved[0]:
        return None
    note = f"The command named {program}, which is not in the submission, and now names {moved[0]}."
    return replace(candidate, command=candidate.command.replace(program, moved[0]), notes=(note,))


def _within_workspace(command: str, tree: FileTree) -> str:
    """Turn paths that start above the workspace into its own, wherever their ends are found in it.

    They are the author's absolute paths, or start at a repository of which this work is one folder.
    """
    for path in (*_ABSOLUTE_PATH.findall(command), *_RELATIVE_PATH.findall(command))[:_MAX_PATHS]:
        parts = path.split("/")[:_MAX_PATHS]
        if (
            path.startswith(("/tmp/", "/dev/", "/usr/"))
            or tree.under(parts[0] or "/")
            or parts[0] in (".", "..")
        ):
            continue
        starts = [
            start for start in range(1, len(parts)) if parts[start] and tree.under("/".join(parts[start:]))
        ]
        if starts:
            above = re.escape("/".join(parts[: starts[0]]))
            command = re.sub(
                rf"""(?<![^\s"'=]){above}(?:(/)|(?![^\s"';&|]))""", lambda end: "" if end[1] else ".", command
            )
    return _LEAVING_THE_WORKSPACE.sub("", command)
