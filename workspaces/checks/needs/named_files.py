"""The author's own scripts and results that the write-up or a command names, and the upload lacks.

Most absent paths in a write-up are the paper authors', or outputs that a reader is yet to make. Those are
left to `path-absent`, which is only a fact.
"""

import posixpath
import re
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.cited_results import check_results
from workspaces.checks.needs.mentions import (
    MAX_LINE_LENGTH,
    OF_OTHERS,
    Mention,
    by_passage,
    could_be_the_authors,
    is_said_to_be_here,
    list_of,
    mentions_in,
    notes_beside_write_up,
    targets_of,
)
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.places import each_in_its_place
from workspaces.evidence.model import Finding, Remark
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern
from workspaces.traces.shell import examine_command

_MIN_LISTED_AND_THERE = 3
_MAX_SHELL_SCRIPTS = 20
_MAX_SHELL_BYTES = 20_000
_LISTING_LANGUAGES = ("", "text", "txt", "plaintext", "bash", "tree")
_SCRIPT_SUFFIXES = (".py", ".sh", ".r", ".jl", ".ipynb")
_REPRODUCTION_FOLDER = lazy_pattern(r"(?:repro|replicat|codecheck|evidence|claim)[\w-]*", re.IGNORECASE)
_LISTED_FILE = lazy_pattern(r"[\s│├└─|`+-]*+(?P<path>\w[\w./+-]*+)(?:\s|$)")
_GETS_OTHER_CODE = lazy_pattern(r"git (?:clone|submodule)[^\n]*")


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each passage that names absent scripts, and each that cites absent results."""
    names = workspace.shared(UploadNames)
    if names.is_logbook_alone:
        return
    mentions = [mention for path, blocks in workspace.prose.items() for mention in mentions_in(path, blocks)]
    in_notes = [
        mention
        for path in notes_beside_write_up(workspace)
        for mention in mentions_in(path, workspace.read_prose(path))
    ]
    yield from each_in_its_place(_check_scripts(workspace, names, mentions, in_notes))
    if not (workspace.evidence.files_elsewhere or workspace.evidence.completion):
        yield from each_in_its_place(check_results(workspace, names, mentions, in_notes))


def _check_scripts(
    workspace: CheckedWorkspace, names: UploadNames, mentions: list[Mention], in_notes: list[Mention]
) -> Iterator[Finding]:
    started = _started_scripts(workspace, names)
    in_write_up = [
        *_absent_in_commands(workspace, names, started),
        *_absent_scripts(workspace, names, mentions),
        *_absent_in_listings(workspace, names),
    ]
    for severity, scripts in by_passage(in_write_up, _absent_scripts(workspace, names, in_notes)):
        message = (
            f"The upload lacks {list_of(scripts)}, which this names as part of the work. "
            "A script may have been renamed, or be the paper authors'."
        )
        yield Finding(
            "script-absent", severity, message, scripts[0].at, targets=targets_of(workspace, scripts)
        )
    for severity, scripts in by_passage(
        (), (script for script in started if _is_misplaced(script.text, names))
    ):
        message = (
            f"This starts {list_of(scripts)}, in a folder that the upload lacks. "
            "A script of that name is in another folder, which may have been renamed."
        )
        yield Finding(
            "script-absent", severity, message, scripts[0].at, targets=targets_of(workspace, scripts)
        )


def _is_misplaced(script: str, names: UploadNames) -> bool:
    top_folder, slash, _ = posixpath.normpath(script).partition("/")
    is_plain = bool(slash and re.fullmatch(r"\w[\w-]*", top_folder)) and could_be_the_authors(script)
    return is_plain and top_folder not in names.folder_names and names.has_file_named_as(script)


def _absent_scripts(
    workspace: CheckedWorkspace, names: UploadNames, mentions: list[Mention]
) -> Iterator[Remark]:
    """Yield the absent scripts that are said to lie in a folder which is surely the author's.

    Any other counts only if the write-up mostly names scripts that are there.
    """
    scripts = [mention for mention in mentions if suffix(mention.path) in _SCRIPT_SUFFIXES]
    distinct = {posixpath.basename(mention.path) for mention in scripts}
    absent = {name for name in distinct - _captured_names(workspace) if not names.has_file_named_as(name)}
    are_most_there = 2 * len(absent) <= len(distinct)
    excused = {posixpath.basename(mention.path) for mention in scripts if not is_said_to_be_here(mention)}
    for mention in scripts:
        folder, name = posixpath.split(mention.path)
        if name not in absent:
            continue
        top_folder = folder.partition("/")[0]
        if _REPRODUCTION_FOLDER.fullmatch(top_folder) and top_folder in names.folders:
            is_missing = is_said_to_be_here(mention)
        else:
            is_missing = (
                are_most_there and name not in excused and posixpath.basename(folder) in names.folder_names
            )
        if is_missing:
            yield Remark(mention.path, mention.at)


def _absent_in_listings(workspace: CheckedWorkspace, names: UploadNames) -> Iterator[Remark]:
    """Yield the absent scripts in the lists of files, such as a tree, that are of this upload."""
    for page_block in workspace.write_up_blocks:
        block = page_block.block
        is_listing = block.language in _LISTING_LANGUAGES or (block.language is None and "├─" in block.text)
        if not is_listing or page_block.cell.command:
            continue
        listed = []
        for number, line in enumerate(block.text.split("\n"), block.first_line):
            entry = _LISTED_FILE.match(line[:MAX_LINE_LENGTH])
            if entry and suffix(entry["path"]) in _SCRIPT_SUFFIXES and not OF_OTHERS.search(line):
                listed.append(Remark(entry["path"], block.at_line(page_block.path, number)))
        absent = [script for script in listed if not names.has_file_named_as(script.text)]
        if len(listed) - len(absent) >= _MIN_LISTED_AND_THERE:
            yield from (script for script in absent if could_be_the_authors(script.text))


def _captured_names(workspace: CheckedWorkspace) -> set[str]:
    """Return the names of the scripts whose source a logbook's pages show."""
    return {posixpath.basename(page_block.block.title) for page_block in workspace.page_blocks}


def _started_scripts(workspace: CheckedWorkspace, names: UploadNames) -> list[Remark]:
    """Return the scripts that documented commands, recorded runs and shell scripts start."""
    evidence = workspace.evidence
    commands = [
        *evidence.commands,
        *(Remark(run.command, run.at) for run in evidence.runs if not run.exit_code),
    ]
    commands += _lines_of_shell_scripts(workspace, names)
    return [
        Remark(path, command.at)
        for command in commands
        for role, path in examine_command(command.text).paths
        if role == "ran" and suffix(path) in _SCRIPT_SUFFIXES and _stays_in_the_upload(command.text, names)
        if path in command.text  # and so not a module, which may be installed
    ]


def _absent_in_commands(
    workspace: CheckedWorkspace, names: UploadNames, started: list[Remark]
) -> Iterator[Remark]:
    """Yield the started scripts that are absent, unless they may be in code that the reader is to fetch."""
    captured = _captured_names(workspace)
    absent = [
        script
        for script in started
        if could_be_the_authors(script.text)
        and not names.has_file_named_as(script.text)
        and posixpath.basename(script.text) not in captured
    ]
    if absent and not (
        workspace.evidence.completion or _may_run_others_code(workspace, names, len(started) - len(absent))
    ):
        yield from absent


def _lines_of_shell_scripts(workspace: CheckedWorkspace, names: UploadNames) -> Iterator[Remark]:
    """Yield the lines that start Python or R, in the shell scripts that the write-up names."""
    shell_scripts = [path for path in sorted(names.scripts) if suffix(path) == ".sh"]
    named = [path for path in shell_scripts if posixpath.basename(path) in names.written_words]
    for path in named[:_MAX_SHELL_SCRIPTS]:
        text = workspace.tree.text(path, _MAX_SHELL_BYTES)
        if _GETS_OTHER_CODE.search(text) or not _stays_in_the_upload(text, names):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if line.lstrip().startswith(("python", "Rscript")):
                yield Remark(line, f"{path}#L{number}")


def _stays_in_the_upload(command: str, names: UploadNames) -> bool:
    """Return whether each folder that a command changes to is in the upload, as far as that can be told."""
    folders = re.findall(r"\bcd +([\w./-]+)", command)
    return all(posixpath.basename(folder.rstrip("/.")) in names.folder_names for folder in folders)


def _may_run_others_code(workspace: CheckedWorkspace, names: UploadNames, present_count: int) -> bool:
    """Return whether a reader is told to fetch more code. One clone is taken to be of the work itself."""
    clones = set(_GETS_OTHER_CODE.findall(names.written))
    return ".gitmodules" in workspace.tree or len(clones) > (1 if present_count else 0)
