"""The Python that a command reaches, as far as can be told without running it.

A rerun must lack nothing, so a name that several files could have leads to the likeliest, with its packages.
The checks' `ModuleFiles` must be sure, and leads to none.
"""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from workspaces.checks.scripts.imports import modules_run_by, names_imported_by
from workspaces.checks.scripts.program import UnparsableError, parse_python
from workspaces.files.limits import MAX_PATH_LENGTH
from workspaces.files.trees import FileTree, ancestors
from workspaces.reruns import commands
from workspaces.text.notebooks import NotebookError, is_notebook, read_notebook

_MAX_PROGRAMS = 40
_MAX_DEPTH = 10
_MAX_NAMES_FOLLOWED = 300  # in one program
_MAX_PROGRAM_BYTES = 200_000
_MAX_BYTES_PARSED = 600_000
_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


@dataclass
class ReachedCode:
    """A command with its shell scripts, and the work's Python files that they start or import."""

    shell_text: str
    folders: list[str]  # from which its paths may be meant
    entries: list[str] = field(default_factory=list)  # the programs that it starts itself
    modules: dict[str, ast.Module] = field(default_factory=dict)
    imports: set[str] = field(default_factory=set)  # top-level names, neither the work's own nor Python's
    is_complete: bool = True  # no program was too large or could not be parsed


class CodeReader:
    """Follows commands into one workspace, parsing each of its files at most once."""

    def __init__(self, tree: FileTree) -> None:
        self._tree = tree
        self._parsed: dict[str, ast.Module | None] = {}
        self._room = _MAX_BYTES_PARSED

    def follow(self, command: str, folder: str) -> ReachedCode:
        """Return the code that a command reaches from `folder`."""
        tree = self._tree
        scripts = commands.shell_scripts_reached(command, folder, tree)
        text = "\n".join([command, *scripts.values()])
        folders = [*commands.folders_entered(command, folder, tree), *map(posixpath.dirname, scripts)]
        reached = ReachedCode(text, list(dict.fromkeys(folders)))
        named = [
            commands.lone_notebook(command, folder, tree) or "",
            *commands.files_named(text, folders, tree),
        ]
        reached.entries = [path for path in named if path.endswith(".py") or is_notebook(path)]
        for module in modules_run_by(text)[:_MAX_PROGRAMS]:
            reached.entries += self._resolve(f"{module}.__main__", folders, reached)

        unread = list(reached.entries)
        while unread:
            path = unread.pop(0)
            if path in reached.modules:
                continue
            parsed = self._parse(path) if len(reached.modules) < _MAX_PROGRAMS else None
            if parsed is None:
                reached.is_complete = False
            else:
                reached.modules[path] = parsed
                unread += self._files_used_by(path, parsed, reached)
        return reached

    def _files_used_by(self, path: str, module: ast.Module, reached: ReachedCode) -> list[str]:
        here = posixpath.dirname(path)
        folders = [*ancestors(here), *reached.folders]
        used = []
        for imported in islice(names_imported_by(ast.walk(module)), _MAX_NAMES_FOLLOWED):
            if level := imported.level:
                used += self._resolve(imported.dotted, ancestors(here)[level - 1 : level], None)
            else:
                used += self._resolve(imported.dotted, folders, reached)
        for name in islice(_scripts_named_in(module), _MAX_NAMES_FOLLOWED):  # perhaps started as processes
            used += filter(None, [self._tree.find(name, *folders)])
        return used

    def _resolve(self, dotted: str, folders: list[str], reached: ReachedCode | None) -> list[str]:
        """Return the work's files that importing a name loads. If it has none, note the name in `reached`."""
        name = dotted.partition(".")[0]
        if reached is not None and name in sys.stdlib_module_names:
            return []
        homes = self._homes.get(name, [])
        on_path = [home for folder in folders for home in (folder, posixpath.join(folder, "src"))]
        near = [home for home in on_path if home in homes]
        for home in near or homes:  # scripts often put another of the work's folders on their path
            if found := self._files_loaded(dotted, home):
                return found
        if not near and reached is not None:
            reached.imports.add(name)
        return []

    def _files_loaded(self, dotted: str, home: str) -> list[str]:
        parts = dotted.split(".")[:_MAX_DEPTH]
        stems = ["/".join(parts[: end + 1]) for end in range(len(parts))]
        names = [name for stem in stems for name in (f"{stem}.py", f"{stem}/__init__.py")]
        return [path for name in names if (path := self._tree.find(name, home))]

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        """The folders that hold a module or a folder of modules, by its name."""
        homes: dict[str, dict[str, None]] = {}
        for path in self._tree:
            if path.endswith(".py") and path.count("/") <= _MAX_DEPTH and "site-packages/" not in path:
                for place in ancestors(path.removesuffix(".py"))[:-1]:
                    home, name = posixpath.split(place)
                    homes.setdefault(name, {})[home] = None
        return {name: list(folders)[:_MAX_PROGRAMS] for name, folders in homes.items()}

    def _parse(self, path: str) -> ast.Module | None:
        if path not in self._parsed:
            self._parsed[path] = None
            try:
                source = self._source_of(path)
                if len(source) < min(_MAX_PROGRAM_BYTES, self._room):
                    self._room -= len(source)
                    self._parsed[path] = parse_python(source)
            except (UnparsableError, NotebookError):
                self._parsed[path] = _imports_alone(self._tree.text(path, _MAX_PROGRAM_BYTES))
        return self._parsed[path]

    def _source_of(self, path: str) -> str:
        if not is_notebook(path):
            return self._tree.text(path, _MAX_PROGRAM_BYTES)
        cells = [cell.source for cell in read_notebook(self._tree.text(path)).cells if cell.kind == "code"]
        return _MAGIC.sub(r"\1pass", "\n".join(cells))


def _scripts_named_in(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.endswith(".py"):
            yield node.value[:MAX_PATH_LENGTH]


def _imports_alone(source: str) -> ast.Module:
    """Return a module of just the imports of one that this Python cannot parse, such as a later Python's."""
    names = re.findall(r"""^[ \t"]*+(?:import|from) ([A-Za-z_][\w.]*+)""", source, re.MULTILINE)
    return ast.Module([ast.Import([ast.alias(name)]) for name in names], [])
