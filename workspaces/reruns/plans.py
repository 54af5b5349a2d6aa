"""What makes a plan usable, and which files it declares."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from workspaces.files.trees import FileTree, safe_join, suffix
from workspaces.reruns.bounds import MAX_COMMAND_LENGTH
from workspaces.reruns.commands import lone_notebook
from workspaces.reruns.environments.requirements import parse_requirement
from workspaces.reruns.model import (
    MAX_DECLARED_PATHS,
    MAX_OUTPUTS,
    MAX_PACKAGES,
    MAX_SECONDS,
    Plan,
    PlanError,
)
from workspaces.text.strings import clean_typed_text, one_line

PROGRAM_SUFFIXES = (".py", ".sh", ".bash", ".r", ".jl")

_MAX_WILDCARDS = 2  # in one pattern, which keeps matching quick
_COMMIT = re.compile(r"(?:[0-9a-f]{40})?")
_BARE_VERSION = re.compile(r"\d+(?:\.\d+){0,2}")


def checked_plan(plan: Plan, tree: FileTree) -> Plan:
    """Return a plan with its paths and packages spelled one way, or raise `PlanError`."""
    if not 1 <= plan.seconds <= MAX_SECONDS:
        raise PlanError(f"The time limit must be from 1 to {MAX_SECONDS:,} seconds.", "seconds")
    command = _checked_command(plan.command)
    folder = _checked_folder(plan.folder, tree)
    outputs = list(plan.outputs)
    if notebook := lone_notebook(command, folder, tree):
        outputs.append(notebook)
    tidied = replace(
        plan,
        command=command,
        folder=folder,
        outputs=_checked_paths(outputs, "outputs"),
        keep=_checked_paths(plan.keep, "keep"),
        packages=_checked_packages(plan.packages, "packages"),
        pins=_checked_packages(plan.pins, "pins"),
        python=checked_python(plan.python),
        as_of=_checked_day(plan.as_of),
        commit=plan.commit if _COMMIT.fullmatch(plan.commit) else "",
    )
    if len(submitted_outputs(tidied, tree)) > MAX_OUTPUTS:
        raise PlanError(f"The outputs cover more files than the limit of {MAX_OUTPUTS:,}.", "outputs")
    try:
        return msgspec.convert(msgspec.to_builtins(tidied), Plan)
    except msgspec.ValidationError as error:
        raise PlanError(f"The plan cannot be used: {error}.") from error


def pattern_for(declared: Iterable[str]) -> re.Pattern[str]:
    """Return what matches the whole path of each declared file, and of each file in a declared folder."""
    choices = ["[^/]*".join(map(re.escape, path.split("*"))) + "(?:/.*)?" for path in declared]
    return re.compile("|".join(choices) or "(?!)", re.DOTALL)


def wanted_pattern(plan: Plan) -> re.Pattern[str]:
    """Return what matches the files to bring back: the outputs or, with none, all that is not hidden."""
    if plan.outputs:
        return pattern_for(plan.outputs)
    return re.compile(r"(?!(?:.*/)?(?:\.|__pycache__/)).*", re.DOTALL)


def submitted_outputs(plan: Plan, tree: FileTree) -> list[str]:
    """Return the submitted files that the command is expected to write.

    A folder or a pattern does not cover the programs in it, nor its hidden files, nor the inputs to keep.
    """
    declared = pattern_for(plan.outputs)
    kept = pattern_for(plan.keep)
    covered = [path for path in tree if declared.fullmatch(path)]
    return [
        path for path in covered if path in plan.outputs or not (kept.fullmatch(path) or _is_no_result(path))
    ]


def checked_python(versions: str) -> str:
    """Return the versions of Python as a specifier. A bare one, such as 3.12.4, stands for its series."""
    versions = versions.strip()
    if _BARE_VERSION.fullmatch(versions):
        return f"=={'.'.join(versions.split('.')[:2])}.*"
    try:
        specifier = SpecifierSet(versions)
    except InvalidSpecifier:
        specifier = None
    if specifier is None or "===" in versions:
        raise PlanError(
            f"“{one_line(versions, 60)}” is no version of Python, such as 3.12 or >=3.11.", "python"
        )
    return str(specifier)


def _is_no_result(path: str) -> bool:
    return suffix(path) in PROGRAM_SUFFIXES or path.rpartition("/")[2].startswith(".")


def _checked_command(command: str) -> str:
    command = clean_typed_text(command)
    if not command:
        raise PlanError("Give a command to run.", "command")
    if len(command) > MAX_COMMAND_LENGTH:
        raise PlanError(
            f"The command is longer than the limit of {MAX_COMMAND_LENGTH:,} characters.", "command"
        )
    return command


def _checked_folder(folder: str, tree: FileTree) -> str:
    path = safe_join("", folder.strip())
    if path is None or path in tree or (path and not tree.under(path)):
        raise PlanError(f"The workspace has no folder “{one_line(folder, 100)}”.", "folder")
    return path


def _checked_paths(paths: Iterable[str], field: str) -> tuple[str, ...]:
    checked: dict[str, None] = {}
    for written in filter(None, map(str.strip, paths)):
        path = safe_join("", written)
        shown = one_line(written, 100)
        if path is None:
            raise PlanError(f"“{shown}” lies outside the workspace. Give a path from its top.", field)
        if not path:
            raise PlanError(f"“{shown}” is the whole workspace. Name files or folders in it.", field)
        if not path.isprintable() or path.count("*") > _MAX_WILDCARDS:
            raise PlanError(f"“{shown}” has a control character or more than {_MAX_WILDCARDS} of *.", field)
        checked[path] = None
    if len(checked) > MAX_DECLARED_PATHS:
        raise PlanError(f"Name at most {MAX_DECLARED_PATHS} paths. A folder counts as one.", field)
    return tuple(checked)


def _checked_packages(packages: Iterable[str], field: str) -> tuple[str, ...]:
    checked: dict[str, None] = {}
    for written in filter(None, map(str.strip, packages)):
        requirement = parse_requirement(written)
        if requirement is None:
            raise PlanError(
                f"“{one_line(written, 100)}” is not a package's name with versions, such as numpy or "
                "scipy>=1.13. Addresses, paths and options are not installed.",
                field,
            )
        checked[str(requirement)] = None
    if len(checked) > MAX_PACKAGES:
        raise PlanError(f"Name at most {MAX_PACKAGES:,} packages.", field)
    return tuple(checked)


def _checked_day(day: str) -> str:
    try:
        return date.fromisoformat(day).isoformat() if day else ""
    except ValueError:
        raise PlanError(f"“{one_line(day, 60)}” is no day, such as 2026-07-31.", "as_of") from None
