"""`reproof rerun`: run a command in the sandbox, with no database, and compare what it writes."""

import json
import posixpath
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from reproof.cli import rerun_text
from reproof.cli.terminal import fail, progress_bar
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.trees import FileTree
from workspaces.readers.uploads import open_upload
from workspaces.reruns.commands import words_of
from workspaces.reruns.model import Plan, PlanError, RerunReport
from workspaces.reruns.proposing import plan_for_command
from workspaces.reruns.running import run_plan
from workspaces.reruns.settings import RerunSettings
from workspaces.reruns.watching import ignore_text
from workspaces.text.strings import one_line

_OPTIONS = {"command": "--command", "outputs": "--output", "packages": "--package", "seconds": "--seconds"}


def rerun_command(
    path: Path,
    *,
    command: str,
    outputs: Sequence[str],
    packages: Sequence[str],
    seconds: int,
    probe: bool,
    as_json: bool,
) -> None:
    """Run one command on a copy of a folder or archive, and print the report."""
    try:
        settings = RerunSettings.from_environment()
        limits = Limits.from_environment()
    except RefusedError as error:
        fail(str(error))
    if not any(map(str.strip, outputs)):
        fail("--output: Name a file that the command writes.")
    try:
        with ExitStack() as opened:
            with progress_bar() as progress:
                upload = opened.enter_context(open_upload(path, limits, progress=progress))
            tree = upload.tree if path.is_dir() else _without_wrapper(upload.tree, command, outputs)
            declared = tuple(_within(path, output) for output in outputs)
            proposal = plan_for_command(tree, command, packages=packages, outputs=declared)
            plan = _with_last_commit(replace(proposal.plan, seconds=seconds, probe=probe), path)
            on_log = ignore_text if as_json else rerun_text.show_live_log
            report = run_plan(plan, tree, on_log=on_log, settings=settings).report
    except RefusedError as error:
        fail(f"{path}: {error}")
    except PlanError as error:
        fail(f"{_OPTIONS[error.field]}: {error}" if error.field in _OPTIONS else str(error))

    notes = list(proposal.notes)
    if upload.skipped_links:
        links = one_line(", ".join(upload.skipped_links))
        notes.append(f"Links to a folder, to nothing or out of the work were not copied: {links}.")
    if as_json:
        print(json.dumps(_as_json(report, notes), indent=2, allow_nan=False))
    else:
        rerun_text.show_report(report, notes)


def _as_json(report: RerunReport, notes: Sequence[str]) -> dict[str, object]:
    described = msgspec.to_builtins(report)
    first = {key: described[key] for key in ("result", "exit_code", "reason", "outputs")}
    if report.plan.probe:
        first["flags"] = described["probes"]["flags"] if report.probes else []
    return {**first, **described, "notes": notes}


def _without_wrapper(tree: FileTree, command: str, outputs: Sequence[str]) -> FileTree:
    """Return an archive's files from inside the one folder that holds them all, unless a path names that."""
    top = next(iter(tree)).partition("/")[0]
    is_wrapper = top not in tree and len(tree.under(top)) == len(tree)
    is_named = any(
        posixpath.normpath(word).partition("/")[0] == top for word in (*words_of(command), *outputs)
    )
    return tree.subtree(top) if is_wrapper and not is_named else tree


def _within(folder: Path, output: str) -> str:
    """Return an output's path from the top of `folder`, if it was given in full or from where we are."""
    given = Path(output)
    with suppress(ValueError, OSError):
        if given.is_absolute() or (given.exists() and not (folder / given).exists()):
            return (given.parent.resolve() / given.name).relative_to(folder.resolve()).as_posix()
    return output


def _with_last_commit(plan: Plan, folder: Path) -> Plan:
    """Give a plan the name and the day of the commit that `folder` has checked out, if it is a repository."""
    if not (folder / ".git").is_dir():
        return plan
    from dulwich.objects import Commit  # noqa: PLC0415 - slow to load
    from dulwich.repo import Repo  # noqa: PLC0415

    with (
        suppress(Exception),
        Repo(folder) as repository,
    ):  # a damaged or empty one only leaves the day unknown
        commit = repository[repository.head()]
        if isinstance(commit, Commit):
            day = datetime.fromtimestamp(commit.commit_time, UTC).date()
            return replace(plan, commit=commit.id.decode(), as_of=day.isoformat())
    return plan
