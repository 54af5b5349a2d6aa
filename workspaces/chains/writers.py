"""Find the line of a script that writes a file. Scripts of any language are read as text, and never run."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from workspaces.chains.model import Link
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.reading import MAX_SCRIPT_BYTES
from workspaces.evidence.locators import at_cell, at_lines
from workspaces.files import documents
from workspaces.files.trees import FileTree, is_within, suffix
from workspaces.readers.repository.inventory import SCRIPT_SUFFIXES
from workspaces.text.notebooks import NotebookError, is_notebook
from workspaces.text.strings import one_line

MAX_TOTAL_BYTES = 20_000_000  # of the scripts and notebooks that are searched
MAX_WRITERS_OF_A_FILE = 3
_MAX_PATTERNS = 300  # names with a part that the script fills in
_MAX_PLACES_OF_A_NAME = 20
_MAX_LINES_TO_USE = 80  # between a path's being given a name and its being written
_MIN_FIXED_CHARACTERS = 3  # in the stem of a pattern that has no folder to go by
_MAX_LINE_LENGTH = 500
_MAX_LINE_QUOTED = 140

_FILE_ENDING = re.compile(
    r"\.(?:jsonl?|[ct]sv|txt|log|out|dat|ya?ml|tex|np[yz]|xlsx|png|jpe?g|svg|pdf|eps|gif|html|"
    r"md|pth?|pkl|parquet)\b(?![.(])"
)
# Matched on the reversed text before an ending: a path, in which braces may hold anything.
_REVERSED_PATH = re.compile(r"(?:\}[^{}]{0,60}\{|[\w./%$+=-]){0,200}")
_FILLED_IN = re.compile(r"\$?\{[^{}]*\}|%[\d.]*[a-z]|\$\w+")
_WRITES = re.compile(
    r"write|save|dump|export|append_(?:json|csv)|\.to_(?:csv|json|latex|excel|parquet|pickle)|FileHandler|sink\(|\b(?:png|pdf)\(|\btee\b|"
    r"""["'][wax]b?\+?["']|\s[12&]?>>? *["'$\w./]+[./]|--(?:out|log)""",
    re.IGNORECASE,
)
_READS = re.compile(
    r"\b(?:read|load|imread|genfromtxt|exists|is_file|print\()|\.(?:read|load)", re.IGNORECASE
)
_NAMES_A_PATH = re.compile(r"""["'][^\s"']+\.\w{2,5}["']""")  # and is no sentence about one
_ASSIGNED_NAME = re.compile(r"\s*(?:self\.)?(\w+)(?::\s*\w+)?\s*(?:=|<-)")
_COMMENT_MARKS = ("#", "%", "//")


@dataclass(frozen=True)
class Mention:
    """A file's path as a script spells it, with the line that best shows what is done with the file."""

    pattern: str  # with a star for what the script fills in
    script: str
    at: str
    line: str
    writes: bool
    naming_line: str  # the one that spells the path


@dataclass(frozen=True)
class Code:
    """A script, or a cell of a notebook."""

    path: str
    text: str
    cell: int | None = None

    def at(self, index: int) -> str:
        return at_cell(self.path, self.cell) if self.cell else at_lines(self.path, index + 1)


def find_writers(workspace: CheckedWorkspace, paths: Iterable[str]) -> dict[str, tuple[Link, ...]]:
    """Return, for each file that a script writes or names without reading it, the likeliest such lines."""
    wanted = list(paths)
    if not wanted:
        return {}
    by_name: dict[str, list[Mention]] = {}
    with_gaps: list[Mention] = []
    for code in _authors_code(workspace):
        for mention in mentions_in(code):
            name = posixpath.basename(mention.pattern)
            (with_gaps if "*" in name else by_name.setdefault(name, [])).append(mention)

    writers = {}
    for path in wanted:
        candidates = [*by_name.get(posixpath.basename(path), [])[:_MAX_PLACES_OF_A_NAME]]
        candidates += [mention for mention in with_gaps[:_MAX_PATTERNS] if mention.writes]
        fitting = [mention for mention in candidates if _could_be(path, mention)]
        fitting = [mention for mention in fitting if not _means_its_own_file(path, mention, workspace.tree)]
        fitting.sort(key=lambda mention: _fit(path, mention), reverse=True)
        if fitting:
            writers[path] = _best_of_each_script(path, fitting)
    return writers


def _authors_code(workspace: CheckedWorkspace) -> Iterator[Code]:
    """Yield the scripts and notebooks' cells, starting with those that the claims rest on."""
    others = [path for path in workspace.own_files if suffix(path) in SCRIPT_SUFFIXES]
    tests = {program.path for program in workspace.programs if program.is_unit_test}
    parsed = [program.path for program in workspace.programs if not program.title]
    bytes_left = MAX_TOTAL_BYTES
    for path in dict.fromkeys([*parsed, *others]):
        size = workspace.tree.files[path].size
        if path in tests or size > bytes_left:
            continue
        bytes_left -= size
        if is_notebook(path):
            yield from _code_cells(workspace, path)
        elif size <= MAX_SCRIPT_BYTES:
            yield Code(path, workspace.tree.text(path))


def _code_cells(workspace: CheckedWorkspace, path: str) -> list[Code]:
    try:
        cells = documents.notebook_in(workspace.tree, path).cells
    except NotebookError:  # which the checks report
        return []
    return [Code(path, cell.source, cell.number) for cell in cells if cell.kind == "code"]


def mentions_in(code: Code) -> Iterator[Mention]:
    if not _FILE_ENDING.search(code.text):
        return
    lines = [line[:_MAX_LINE_LENGTH] for line in code.text.split("\n")]
    for index, line in enumerate(lines):
        patterns = list(_paths_spelled_in(line))
        if not patterns or line.lstrip().startswith(_COMMENT_MARKS):
            continue
        writing_index = _line_that_writes(lines, index)
        if writing_index is None and (_READS.search(line) or not _NAMES_A_PATH.search(line)):
            continue
        shown = index if writing_index is None else writing_index
        for pattern in patterns:
            yield Mention(pattern, code.path, code.at(shown), lines[shown], writing_index is not None, line)


def _paths_spelled_in(line: str) -> Iterator[str]:
    """Yield each path in a line, with a star for each part that is filled in or joined on."""
    for ending in _FILE_ENDING.finditer(line):
        reversed_path = _REVERSED_PATH.match(line[: ending.start()][::-1])
        start = reversed_path[0][::-1] if reversed_path else ""
        pattern = _FILLED_IN.sub("*", start)
        is_joined_on = not pattern or pattern.startswith("_")
        yield f"{'*' if is_joined_on else ''}{pattern}{ending[0]}"


def _line_that_writes(lines: list[str], index: int) -> int | None:
    """Return the line that writes the file which a line names: itself, or a later use of its variable."""
    line = lines[index]
    if _says_write(line):
        return index
    if _READS.search(line):
        return None
    if index and lines[index - 1].rstrip().endswith(("(", ",", "\\")) and _WRITES.search(lines[index - 1]):
        return index
    if assigned := _ASSIGNED_NAME.match(line):
        use = re.compile(rf"\b{assigned[1]}\b")
        for later in range(index + 1, min(len(lines), index + _MAX_LINES_TO_USE)):
            if assigned[1] not in lines[later] or not use.search(lines[later]):
                continue
            if _says_write(lines[later].replace(assigned[1], "path")):
                return later
            if lines[later].startswith(assigned[0]) and _FILE_ENDING.search(lines[later]):
                break  # the variable names another file from here on
    return None


def _says_write(line: str) -> bool:
    """Return whether a line writes, whatever words such as "saved" its files have in their names."""
    return bool(_WRITES.search(_NAMES_A_PATH.sub('"a.b"', line))) and not line.lstrip().startswith("print(")


def _could_be(path: str, mention: Mention) -> bool:
    """Return whether a mention can mean a file: its name fits, and no folder that it spells is another."""
    folder, name = posixpath.split(mention.pattern)
    if not fnmatchcase(posixpath.basename(path), name):
        return False
    last_folder = posixpath.basename(folder)
    names_a_folder = bool(last_folder.strip(".*"))
    if names_a_folder and any(fnmatchcase(part, last_folder) for part in path.split("/")[:-1]):
        return True
    if "*" not in name:
        return not names_a_folder or posixpath.dirname(path) == posixpath.dirname(mention.script)
    return not names_a_folder and len(posixpath.splitext(name)[0].replace("*", "")) >= _MIN_FIXED_CHARACTERS


def _means_its_own_file(path: str, mention: Mention, tree: FileTree) -> bool:
    """Return whether a script names a file beside itself, while `path` is a namesake in another folder."""
    folder = posixpath.dirname(mention.script)
    return (
        not is_within(path, folder) and "/" not in mention.pattern and f"{folder}/{mention.pattern}" in tree
    )


def _fit(path: str, mention: Mention) -> tuple[bool, int, bool, int]:
    """Return what ranks a mention: an exact name, the words of the file's folders, writing, its length."""
    folder_words = set(re.findall(r"[a-z]+|\d+", posixpath.dirname(path).lower()))
    own_words = set(re.findall(r"[a-z]+|\d+", f"{mention.script} {mention.pattern}".lower()))
    name = posixpath.basename(mention.pattern)
    return "*" not in name, len(folder_words & own_words) + 2 * mention.writes, mention.writes, len(name)


def _best_of_each_script(path: str, mentions: list[Mention]) -> tuple[Link, ...]:
    """Return the best mention in each script, leaving out those that fit worse than the best of all."""
    best_fit = _fit(path, mentions[0])
    links: dict[str, Link] = {}
    for mention in mentions:
        if _fit(path, mention) == best_fit:
            links.setdefault(mention.script, _as_link(path, mention))
    return tuple(links.values())[:MAX_WRITERS_OF_A_FILE]


def _as_link(path: str, mention: Mention) -> Link:
    name = posixpath.basename(mention.pattern)
    if not mention.writes:
        note = f"names {name}"
    elif "*" in name:
        note = f"writes files named like {posixpath.basename(path)}"
    else:
        note = f"writes {name}"
    return Link(one_line(mention.line, _MAX_LINE_QUOTED), mention.at, note)
