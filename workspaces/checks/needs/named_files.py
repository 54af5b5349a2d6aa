"""The author's own scripts and results that the write-up or a command names, and the upload lacks.

Most absent paths in a write-up are the paper authors', or outputs that a reader is yet to make. Those are
left to `path-absent`, which is only a fact.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.write_up.paths import named_paths
from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.model import Finding, Remark
from workspaces.files.trees import suffix
from workspaces.readers.repository.inventory import PICTURE_SUFFIXES, is_others_folder, is_result_file
from workspaces.traces.shell import examine_command

_MAX_LINE_LENGTH = 2000
_MAX_PLACES = 100  # whose targets a finding names
_MIN_LISTED_AND_THERE = 3
_MAX_SHELL_SCRIPTS = 20
_MAX_SHELL_BYTES = 20_000
_LISTING_LANGUAGES = ("", "text", "txt", "plaintext", "bash", "tree")
_SCRIPT_SUFFIXES = (".py", ".sh", ".r", ".jl", ".ipynb")

_ADDRESS = re.compile(r"https?://\S+")
# Words by which a line, or the heading above it, says that its files are someone else's.
_OF_OTHERS = re.compile(
    r"official|upstream|original|authors?['’]|authors\b|released?\b|pinned|their\b|paper['’]s|reference impl|"
    r"third.party|vendored|artifact (?:repo|contains|includes)|\bfork",
    re.IGNORECASE,
)
# Words by which a line says that a file is not there, or is yet to be made.
_NOT_EXPECTED = re.compile(
    r"\b(?:will|would|should|e\.g\.|example|such as|not|no|never|missing|absent|removed?|deleted?|renamed?|"
    r"ignored|gitignored|download\w*|create[sd]?|generates?|produces?|writes?|saves|place|put|your?|if|todo|"
    r"after|once|by default|replace[sd]?|optional\w*|hosted|bucket|available (?:on|from|at))\b",
    re.IGNORECASE,
)
_HOW_TO_HEADING = re.compile(
    r"usage|how to|quick ?start|getting started|install|set.?up|running|\brun\b|reproduc(?:e|ing)\b|"
    r"output|prepar|future|next steps|train",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"path/to|your|my_|example|xx|foo|\w\.\.|\.\.\.|_icml_logbook|^(?:script|file|name|setup|__\w+__)\.|"
    r"(?-i:[_/][NXK]\b)",
    re.IGNORECASE,
)
_REPRODUCTION_FOLDER = re.compile(r"(?:repro|replicat|codecheck|evidence|claim)[\w-]*", re.IGNORECASE)
_LISTED_FILE = re.compile(r"[\s│├└─|`+-]*+(?P<path>\w[\w./+-]*+)(?:\s|$)")
_GETS_OTHER_CODE = re.compile(r"git (?:clone|submodule)[^\n]*")


class _Mention(NamedTuple):
    """A path that the write-up names, with the words around it."""

    path: str
    at: str
    line: str
    heading: str


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the absent scripts in one finding, and the absent results in another."""
    names = UploadNames(workspace)
    if names.is_logbook_alone:
        return
    mentions = [mention for path, blocks in workspace.prose.items() for mention in _mentions_in(path, blocks)]
    scripts = [*_absent_in_commands(workspace, names), *_absent_scripts(workspace, names, mentions)]
    scripts += _absent_in_listings(workspace, names)
    if scripts:
        message = (
            f"The upload lacks {_list_of(scripts)}, which this names as part of the work. "
            "A script may have been renamed, or be the paper authors'."
        )
        yield Finding(
            "script-absent", "warning", message, scripts[0].at, targets=_targets_of(workspace, scripts)
        )
    if workspace.evidence.files_elsewhere or workspace.evidence.completion:
        return
    if results := list(_absent_results(names, mentions)):
        message = f"The upload lacks {_list_of(results)}, which this cites as a result."
        if rule := names.ignoring_rule(results[0].text):
            message += f" Git ignores it, by “{rule.text}” at {rule.at}."
        message += " This does not show that it was never made."
        yield Finding(
            "result-absent", "warning", message, results[0].at, targets=_targets_of(workspace, results)
        )


def _list_of(absent: list[Remark]) -> str:
    return first_few(list(dict.fromkeys(remark.text for remark in absent)))


def _targets_of(workspace: CheckedWorkspace, absent: list[Remark]) -> tuple[str, ...]:
    presented = map(workspace.targets_presented_by, (remark.at for remark in absent[:_MAX_PLACES]))
    return tuple(dict.fromkeys(chain(*presented)))


def _mentions_in(path: str, blocks: list[MarkdownBlock]) -> Iterator[_Mention]:
    heading = ""
    for block in blocks:
        text = block.text.replace("\\_", "_")
        if suffix(path) == ".tex":
            text = text.replace("{", " ")
        for number, line in enumerate(text.split("\n"), block.first_line):
            line = line[:_MAX_LINE_LENGTH]
            if line.startswith(("#", "\\section", "\\subsection")):
                heading = line
            if "." in line and not block.place.rpartition("#")[2].startswith(
                "page"
            ):  # a PDF breaks its paths
                for named in named_paths(_ADDRESS.sub(" ", line)):
                    yield _Mention(named, block.at_line(path, number), line, heading)


def _is_said_to_be_here(mention: _Mention) -> bool:
    """Return whether nothing near a path says that it is someone else's, an example, or not there."""
    words = mention.line.replace(mention.path, " ")
    if _OF_OTHERS.search(words) or _OF_OTHERS.search(mention.heading) or _NOT_EXPECTED.search(words):
        return False
    return _could_be_the_authors(mention.path)


def _could_be_the_authors(path: str) -> bool:
    folders = [folder for folder in path.split("/")[:-1] if folder not in (".", "..")]
    return not (
        _PLACEHOLDER.search(path) or any(map(is_others_folder, folders)) or path.startswith(("/", "~"))
    )


def _absent_scripts(
    workspace: CheckedWorkspace, names: UploadNames, mentions: list[_Mention]
) -> Iterator[Remark]:
    """Yield the absent scripts that are said to lie in a folder which is surely the author's.

    Any other counts only if the write-up mostly names scripts that are there.
    """
    scripts = [mention for mention in mentions if suffix(mention.path) in _SCRIPT_SUFFIXES]
    distinct = {posixpath.basename(mention.path) for mention in scripts}
    absent = {name for name in distinct - _captured_names(workspace) if not names.has_file_named_as(name)}
    are_most_there = 2 * len(absent) <= len(distinct)
    excused = {posixpath.basename(mention.path) for mention in scripts if not _is_said_to_be_here(mention)}
    for mention in scripts:
        folder, name = posixpath.split(mention.path)
        if name not in absent:
            continue
        top_folder = folder.partition("/")[0]
        if _REPRODUCTION_FOLDER.fullmatch(top_folder) and top_folder in names.folders:
            is_missing = _is_said_to_be_here(mention)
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
            entry = _LISTED_FILE.match(line[:_MAX_LINE_LENGTH])
            if entry and suffix(entry["path"]) in _SCRIPT_SUFFIXES and not _OF_OTHERS.search(line):
                listed.append(Remark(entry["path"], block.at_line(page_block.path, number)))
        absent = [script for script in listed if not names.has_file_named_as(script.text)]
        if len(listed) - len(absent) >= _MIN_LISTED_AND_THERE:
            yield from (script for script in absent if _could_be_the_authors(script.text))


def _captured_names(workspace: CheckedWorkspace) -> set[str]:
    """Return the names of the scripts whose source a logbook's pages show."""
    return {posixpath.basename(page_block.block.title) for page_block in workspace.page_blocks}


def _absent_in_commands(workspace: CheckedWorkspace, names: UploadNames) -> Iterator[Remark]:
    """Yield the absent scripts that documented commands, recorded runs and shell scripts start."""
    evidence = workspace.evidence
    commands = [
        *evidence.commands,
        *(Remark(run.command, run.at) for run in evidence.runs if not run.exit_code),
    ]
    commands += _lines_of_shell_scripts(workspace, names)
    started = [
        Remark(path, command.at)
        for command in commands
        for role, path in examine_command(command.text).paths
        if role == "ran" and suffix(path) in _SCRIPT_SUFFIXES and _stays_in_the_upload(command.text, names)
        if path in command.text  # and so not a module, which may be installed
    ]
    captured = _captured_names(workspace)
    absent = [
        script
        for script in started
        if _could_be_the_authors(script.text)
        and not names.has_file_named_as(script.text)
        and posixpath.basename(script.text) not in captured
    ]
    if absent and not (
        evidence.completion or _may_run_others_code(workspace, names, len(started) - len(absent))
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


def _absent_results(names: UploadNames, mentions: list[_Mention]) -> Iterator[Remark]:
    """Yield the absent results that are cited as evidence, rather than announced as a command's output."""
    for mention in mentions:
        path = mention.path
        is_shown = suffix(path) in PICTURE_SUFFIXES and f"]({path}" in mention.line and "![" in mention.line
        is_cited = (is_result_file(path) or suffix(path) == ".log") and not _HOW_TO_HEADING.search(
            mention.heading
        )
        if not (is_shown or is_cited) or names.has_file_named_as(path):
            continue
        if is_shown or _is_said_to_be_here(mention):
            yield Remark(path, mention.at)
