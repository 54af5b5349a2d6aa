"""Which of the author's files a Python program imports."""

import ast
import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from workspaces.checks.scripts.program import Program
from workspaces.files.trees import ancestors
from workspaces.text.patterns import lazy_pattern

# The module in a command such as `python3 -u -m lab.cli` or `uv run -m lab.cli`.
_MODULE_RUN = lazy_pattern(r"(?:python[\d.]{0,5}|run)(?: -[A-Za-z]| --[\w-]++){0,10} -m ([\w.]{1,200})")


class ImportedName(NamedTuple):
    """What an import statement names. In `from ..a import b`, the module is "a" and the member "b"."""

    module: str
    member: str = ""
    level: int = 0  # the dots before it

    @property
    def dotted(self) -> str:
        return ".".join(filter(None, [self.module, self.member]))


def modules_run_by(command: str) -> list[str]:
    """Return the modules that a command starts with `-m`."""
    return _MODULE_RUN.findall(command)


def names_imported_by(nodes: Iterable[ast.AST]) -> Iterator[ImportedName]:
    """Yield each name in the import statements among some nodes."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (ImportedName(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (ImportedName(node.module or "", alias.name, node.level) for alias in node.names)


class ModuleFiles:
    """The author's Python files, found by the names that import them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths_by_stem: dict[str, str] = {}
        self._paths_by_ending: dict[str, list[str]] = {}
        for path in paths:
            stem = path.removesuffix(".py").removesuffix("/__init__")
            self._paths_by_stem[stem] = path
            parts = stem.split("/")
            for start in range(len(parts)):
                self._paths_by_ending.setdefault("/".join(parts[start:]), []).append(path)

    def find(self, module: str, folder: str) -> str | None:
        """Return the file that a program in `folder` means by a module's dotted name.

        Authors add to the search path, so each folder above is tried, then its `src`, then the only file
        anywhere that has the name.
        """
        stem = module.replace(".", "/")
        for above in ancestors(folder):
            for start in (above, posixpath.join(above, "src")):
                if path := self._paths_by_stem.get(posixpath.join(start, stem)):
                    return path
        namesakes = self._paths_by_ending.get(stem, [])
        return namesakes[0] if len(namesakes) == 1 else None

    def started_by(self, command: str, folder: str) -> list[str]:
        """Return the files that a command in `folder` starts with `python -m`."""
        modules = modules_run_by(command)
        paths = [self.find(f"{module}.__main__", folder) or self.find(module, folder) for module in modules]
        return [path for path in paths if path]

    def imported_by(self, program: Program) -> list[str]:
        """Return the files that a program imports directly, each once."""
        paths = dict.fromkeys(self._imports(program))
        return [path for path in paths if path and path != program.path]

    def _imports(self, program: Program) -> Iterator[str | None]:
        folder = posixpath.dirname(program.path)
        for name in names_imported_by([*program.nodes(ast.Import), *program.nodes(ast.ImportFrom)]):
            start = ancestors(folder)[: max(name.level, 1)][-1]
            yield self.find(name.dotted, start) or self.find(name.module, start)
