"""Parse the author's Python once for all checks, within limits, starting with what the claims rest on."""

import posixpath
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from workspaces.checks.scripts.imports import ModuleFiles
from workspaces.checks.scripts.notebook_code import code_size, notebook_program
from workspaces.checks.scripts.program import Program, UnparsableError, parse_python
from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.locators import at_cell, at_lines, path_of
from workspaces.evidence.model import Evidence, Remark
from workspaces.files import documents
from workspaces.files.trees import FileTree, suffix
from workspaces.text.notebooks import NotebookError, is_notebook
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import byte_size

MAX_SCRIPT_BYTES = 500_000  # of a script, or of the code in a notebook
MAX_PROGRAMS = 1000
MAX_TOTAL_NODES = 200_000  # which is about 1.5 MB of ordinary code, and up to 90 MB in memory
MAX_TOTAL_BYTES = 60_000_000  # of the files that are opened, with notebooks' outputs

_FILE_NAME = lazy_pattern(r"[\w.-]{1,200}")


@dataclass(frozen=True)
class CapturedSource:
    """A script as a logbook's page shows it."""

    page: str
    code: MarkdownBlock
    targets: tuple[str, ...]


class AuthorsCode:
    """The programs that were parsed, the files that each imports, and what was left unread."""

    def __init__(
        self,
        tree: FileTree,
        evidence: Evidence,
        own_files: Iterable[str],
        captured: Sequence[CapturedSource],
        targets_resting_on: Callable[[str], tuple[str, ...]],
    ) -> None:
        self.programs: list[Program] = []
        self.unread: list[Remark] = []
        self.imports: dict[str, list[str]] = {}  # by the path of the script, notebook or page
        self._tree = tree
        self._nodes_left = MAX_TOTAL_NODES
        self._bytes_left = MAX_TOTAL_BYTES
        self._programs_by_source: dict[str, Program] = {}
        self._programs_by_path: dict[str, Program | None] = {}

        paths = [path for path in own_files if suffix(path) == ".py" or is_notebook(path)]
        self._modules = ModuleFiles(path for path in paths if not is_notebook(path))
        started = self._started_as_modules(evidence)
        targets_by_path = {path: (*targets_resting_on(path), *started.get(path, ())) for path in paths}
        self._read_files(path for path in paths if targets_by_path[path] or path in started)
        self._read_uploaded_copies(paths, captured)
        for source in captured:
            self._read_captured(source)
        self._read_files(_likeliest_to_be_run(paths, evidence))
        self._hand_down_targets(targets_by_path)

    def _started_as_modules(self, evidence: Evidence) -> dict[str, list[str]]:
        """Return the files that runs start with `python -m`, each with the ids of those runs' targets."""
        target_ids_by_path: dict[str, list[str]] = {}
        for run in evidence.runs:
            folder = posixpath.dirname(path_of(run.at))
            for path in self._modules.started_by(run.command, folder):
                target_ids = [target_id for target_id in run.targets if target_id in evidence.linkable]
                target_ids_by_path.setdefault(path, []).extend(target_ids)
        return target_ids_by_path

    def _read_uploaded_copies(self, paths: list[str], captured: Sequence[CapturedSource]) -> None:
        """Read the files that are named as a captured script is, so that a copy is reported in its file."""
        names = {posixpath.basename(source.code.title) for source in captured}
        self._read_files(path for path in paths if posixpath.basename(path) in names)

    def _read_files(self, paths: Iterable[str]) -> None:
        """Read these files, and then all that they import."""
        pending = deque(paths)
        while pending:
            path = pending.popleft()
            if path not in self._programs_by_path:
                self._programs_by_path[path] = self._read_file(path)
                pending += self.imports.get(path, ())

    def _read_file(self, path: str) -> Program | None:
        size = self._tree.files[path].size
        if is_notebook(path):
            return self._read_notebook(path) if self._has_room(path, size) else None
        if self._is_short_enough(path, size) and self._has_room(path, size):
            return self._read_script(path, MarkdownBlock(self._tree.text(path), first_line=1))
        return None

    def _read_captured(self, source: CapturedSource) -> None:
        code = source.code
        at = at_lines(source.page, code.first_line)
        program = self._programs_by_source.get(code.text.strip())
        if not program and self._is_short_enough(at, len(code.text)) and self._has_room(at, len(code.text)):
            program = self._read_script(source.page, code)
            self._read_files(self._modules.imported_by(program) if program else ())
        if program:
            _add_targets(program, source.targets)

    def _read_script(self, path: str, code: MarkdownBlock) -> Program | None:
        """Parse a script. One that repeats another's source is that program, so nothing is reported twice."""
        program = self._programs_by_source.get(code.text.strip())
        if not program:
            try:
                program = Program(path, code.text, parse_python(code.text), code.title, code.first_line)
            except UnparsableError as error:
                line = min(code.first_line + error.line - 1, code.last_line)
                self.unread.append(Remark("cannot be parsed as Python 3", at_lines(path, line)))
                return None
            self._programs_by_source[code.text.strip()] = program
            self._keep(program)
        self._note_imports(path, program)
        return program

    def _read_notebook(self, path: str) -> Program | None:
        try:
            notebook = documents.notebook_in(self._tree, path)
            if "python" not in notebook.language or not self._is_short_enough(path, code_size(notebook)):
                return None
            program, bad_cells = notebook_program(path, notebook)
        except (NotebookError, UnparsableError):
            self.unread.append(Remark("cannot be read as a notebook of Python 3", path))
            return None
        self.unread += [Remark("cannot be parsed as Python 3", at_cell(path, cell)) for cell in bad_cells]
        self._keep(program)
        self._note_imports(path, program)
        return program

    def _keep(self, program: Program) -> None:
        self.programs.append(program)
        self._nodes_left -= program.node_count

    def _note_imports(self, path: str, program: Program) -> None:
        imported = [*self.imports.get(path, ()), *self._modules.imported_by(program)]
        self.imports[path] = list(dict.fromkeys(imported))

    def _is_short_enough(self, at: str, size: int) -> bool:
        """Return whether some code is within the limit for one program, and note it as unread if not."""
        if size > MAX_SCRIPT_BYTES:
            self.unread.append(Remark(f"has more than {byte_size(MAX_SCRIPT_BYTES)} of code", at))
        return size <= MAX_SCRIPT_BYTES

    def _has_room(self, at: str, size: int) -> bool:
        """Take a file's size from what all code may use, or note it as unread if that is spent."""
        if self._nodes_left <= 0 or size > self._bytes_left or len(self.programs) >= MAX_PROGRAMS:
            self.unread.append(Remark("is past the limit for all code together", at))
            return False
        self._bytes_left -= size
        return True

    def _hand_down_targets(self, targets_by_path: dict[str, tuple[str, ...]]) -> None:
        """Give each program the targets that rest on it, and those of every program that imports it."""
        for path, program in self._programs_by_path.items():
            if program:
                _add_targets(program, targets_by_path[path])
        pending = deque(program for program in self.programs if program.targets)
        while pending:
            importer = pending.popleft()
            for path in self.imports[importer.path]:
                imported = self._programs_by_path.get(path)
                if imported and _add_targets(imported, importer.targets):
                    pending.append(imported)


def _add_targets(program: Program, target_ids: Iterable[str]) -> bool:
    """Add to the targets that a program bears on, and return whether any was new."""
    known_count = len(program.targets)
    program.targets = tuple(dict.fromkeys((*program.targets, *target_ids)))
    return len(program.targets) > known_count


def _likeliest_to_be_run(paths: list[str], evidence: Evidence) -> list[str]:
    """Sort files so that those which a command names come first, and then those nearest the top."""
    commands = [*(run.command for run in evidence.runs), *(command.text for command in evidence.commands)]
    named = {name for command in commands for name in _FILE_NAME.findall(command)}
    return sorted(paths, key=lambda path: (posixpath.basename(path) not in named, path.count("/")))
