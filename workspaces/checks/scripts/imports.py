"""Which of the author's files a Python program imports."""

import ast
import posixpath
from collections.abc import Iterable, Iterator

from workspaces.checks.scripts.program import Program
from workspaces.files.trees import ancestors
from workspaces.text.patterns import lazy_pattern

# The module in a command such as `python3 -u -m lab.cli`.
_MODULE_RUN = lazy_pattern(r"\bpython[\d.]{0,5}(?: -[a-zA-Z]){0,4} -m ([\w.]{1,200})")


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
        modules = _MODULE_RUN.findall(command)
        paths = [self.find(f"{module}.__main__", folder) or self.find(module, folder) for module in modules]
        return [path for path in paths if path]

    def imported_by(self, program: Program) -> list[str]:
        """Return the files that a program imports directly, each once."""
        paths = dict.fromkeys(self._imports(program))
        return [path for path in paths if path and path != program.path]

    def _imports(self, program: Program) -> Iterator[str | None]:
        folder = posixpath.dirname(program.path)
        for plain in program.nodes(ast.Import):
            yield from (self.find(alias.name, folder) for alias in plain.names)
        for statement in program.nodes(ast.ImportFrom):
            package = statement.module or ""
            start = ancestors(folder)[: max(statement.level, 1)][-1]
            for alias in statement.names:
                yield self.find(f"{package}.{alias.name}".lstrip("."), start) or self.find(package, start)
