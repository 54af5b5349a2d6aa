"""A module of the author's that the code imports and the upload lacks."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator
from functools import cached_property

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.file_uses import is_optional
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.scripts.program import Program
from workspaces.evidence.model import Finding, Severity
from workspaces.files.trees import ancestors, suffix
from workspaces.text.patterns import lazy_pattern

_MAX_MODULES_FORGOTTEN = 4  # if more are absent, the code was taken out of another project
_MAX_ENVIRONMENT_FILES = 10
_MAX_ENVIRONMENT_BYTES = 200_000
_MODULE_SUFFIXES = (".py", ".pyx", ".so", ".pyd", ".ipynb", ".cpp")
# Names that authors give their own modules, and that no library in common use has.
_HOME_MADE_NAME = lazy_pattern(
    r"src|lib|utils?|helpers?|common|core|models?|configs?|constants|data|dataset|data_?loaders?|"
    r"train(?:er|ing)?|"
    r"evaluation|metrics|loss(?:es)?|layers|networks?|preprocess(?:ing)?|experiments?|plotting|"
    r"\w+_(?:utils?|helpers?)"
)
_ADDS_OTHER_CODE = lazy_pattern(r"sys\.path|chdir|git clone|drive\.mount")


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the absent modules once. Where the code may be run inside another project, that is a fact."""
    names = workspace.shared(UploadNames)
    if not names.scripts:
        return
    modules = _Modules(workspace, names)
    absent = [
        (program, statement, module)
        for program in workspace.programs
        if program.path in names.scripts and not program.is_unit_test
        for statement, module in _imports_in(program)
        if modules.lacks(module, program) and not is_optional(program, statement)
    ]
    if not absent:
        return
    program, statement, module = min(absent, key=lambda found: not _is_needed_here(found[0], names))
    distinct = list(dict.fromkeys((module, *(found[2] for found in absent))))
    message = (
        f"The code imports {first_few(distinct)}, which the upload lacks and which seems to be the work's "
        "own."
        f"{program.line_note(statement)} It may come from the paper authors' code, or be installed."
    )
    is_part_of_another = ".gitmodules" in workspace.tree or len(distinct) > _MAX_MODULES_FORGOTTEN
    is_needed = not is_part_of_another and _is_needed_here(program, names)
    severity: Severity = "warning" if is_needed else "info"
    yield Finding("module-absent", severity, message, program.at(statement), targets=program.targets)


def _is_needed_here(program: Program, names: UploadNames) -> bool:
    """Return whether the write-up rests on a program, and the program reaches for no code elsewhere."""
    is_relied_on = bool(program.targets) or names.is_relied_on(program.path) or "/" not in program.path
    return is_relied_on and not _ADDS_OTHER_CODE.search(program.source)


def _imports_in(program: Program) -> Iterator[tuple[ast.stmt, str]]:
    """Yield each import with its module's name, which starts with dots if it is relative."""
    for plain in program.nodes(ast.Import):
        yield from ((plain, alias.name) for alias in plain.names)
    for statement in program.nodes(ast.ImportFrom):
        if statement.module:
            yield statement, "." * statement.level + statement.module


class _Modules:
    """The modules and packages of an upload, whoever wrote them."""

    def __init__(self, workspace: CheckedWorkspace, names: UploadNames) -> None:
        self._workspace = workspace
        self._names = names
        sources = [path for path in workspace.tree if suffix(path) in _MODULE_SUFFIXES]
        stems = {
            posixpath.join(posixpath.dirname(path), posixpath.basename(path).split(".")[0])
            for path in sources
        }
        self._places = {place for stem in stems for place in ancestors(stem)}
        self._last_parts = {posixpath.basename(place) for place in self._places}

    def lacks(self, module: str, program: Program) -> bool:
        """Return whether a module is absent, and should by its name or place be in the upload."""
        parts = module.lstrip(".").split(".")
        top = parts[0]
        if parts[-1] in self._last_parts or parts[-1].startswith("_"):
            return False
        if module.startswith("."):
            return True
        if top in sys.stdlib_module_names or top.lower() in self._installed:
            return False
        if top in self._last_parts:
            folders = ancestors(posixpath.dirname(program.path))
            return any(
                f"{posixpath.join(folder, top)}/__init__" in self._places for folder in folders
            ) or bool(_HOME_MADE_NAME.fullmatch(top))
        return bool(_HOME_MADE_NAME.fullmatch(top)) or self._is_listed_as_own(top)

    def _is_listed_as_own(self, name: str) -> bool:
        """Return whether the write-up names it as a file, or as a folder that is not part of an address."""
        words = self._names.written_words
        return f"{name}.py" in words or (f"{name}/" in words and name in self._listed_folders)

    @cached_property
    def _listed_folders(self) -> set[str]:
        return set(re.findall(r"(?<![\w./-])(\w++)/(?!\w)", self._names.written))

    @cached_property
    def _installed(self) -> set[str]:
        """The words of the files that say what to install."""
        paths = self._workspace.evidence.environment[:_MAX_ENVIRONMENT_FILES]
        text = " ".join(self._workspace.tree.text(path, _MAX_ENVIRONMENT_BYTES) for path in paths)
        return set(re.findall(r"\w+", text.lower().replace("-", "_")))
