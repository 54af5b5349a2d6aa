"""What a work says to install, read as data from its PEP 723 block, project file, lock or requirements."""

import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from workspaces.files.trees import FileTree, ancestors, safe_join
from workspaces.reruns.environments.requirements import name_of, parse_requirement
from workspaces.reruns.model import MAX_PACKAGES, PlanError
from workspaces.reruns.plans import checked_python
from workspaces.reruns.proposing.programs import ReachedCode
from workspaces.text.strings import one_line
from workspaces.text.values import as_list, as_object, as_text

_MAX_FILE_BYTES = 3_000_000
_MAX_SCRIPT_BYTES = 20_000  # its block stands at the top
_MAX_FILES = 10
_MAX_FOLDERS = 20
_OTHER_SOURCES = {"git", "url", "path", "workspace"}
_SCRIPT_BLOCK = re.compile(r"^# /// script[ \t]*\n((?:#(?! ///[ \t]*$).*\n)*+)# ///", re.MULTILINE)
_INCLUSION = re.compile(r"(-r|--requirement|-c|--constraint)[ =]*(\S+)")
_COMMENT_OR_HASH = re.compile(r"(?:^|\s)(?:#|--hash\b).*")
_LOCAL_BUILD = re.compile(r"(?<=\d)\+[\w.]+")  # as in torch==2.9.0+cpu, which only its maker's index has
_WITH_PACKAGE = re.compile(r"""--with[ =]["']?([^\s"']+)""")
_WITH_FILE = re.compile(r"""(?:--with-requirements[ =]|install [^\n;&]{0,100}?-r )["']?([^\s"']+)""")
_PROJECT_NAMED = re.compile(r"""--project[ =]["']?([^\s"']+)""")
_PYTHON_NAMED = re.compile(r"(?:--python[ =]|\bpython)(3\.\d+)\b")


@dataclass
class Declarations:
    """The packages and the Python that a work asks for."""

    packages: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)  # its extras and groups
    pins: list[str] = field(default_factory=list)
    python: str = ""
    sources: list[str] = field(default_factory=list)  # the files that they come from
    refused: list[str] = field(default_factory=list)  # addresses, paths and options
    unreadable: list[str] = field(default_factory=list)

    def add(self, lines: Iterable[object], to: list[str]) -> None:
        """Add the lines that are a name with versions to one of the lists, and note the others."""
        for line in filter(None, map(as_text, lines)):
            requirement = parse_requirement(_LOCAL_BUILD.sub("", line))
            if requirement is None:
                self.refused.append(one_line(line, 80))
            elif len(to) < MAX_PACKAGES:
                to.append(str(requirement))

    def ask_for_python(self, versions: object) -> None:
        """Take these versions of Python, unless some are known already or they cannot be read."""
        with suppress(PlanError):
            self.python = self.python or checked_python(as_text(versions)[:100])


def read_declarations(code: ReachedCode, tree: FileTree) -> Declarations:
    """Return what the command, its script's own block, or else the nearest project says to install."""
    found = Declarations()
    for version in _PYTHON_NAMED.findall(code.shell_text)[:1]:
        found.ask_for_python(version)
    for entry in code.entries[:_MAX_FILES]:
        _read_script_block(entry, tree, found)
    for name in _WITH_FILE.findall(code.shell_text)[:_MAX_FILES]:
        if path := tree.find(name, *code.folders):
            _read_requirements(path, tree, found, found.packages)
    starts = [*map(posixpath.dirname, code.entries[:1]), *code.folders]
    nearest_first = sorted({folder for start in starts for folder in ancestors(start)}, key=len, reverse=True)
    named = [safe_join(code.folders[0], name) for name in _PROJECT_NAMED.findall(code.shell_text)]
    for folder in [*filter(None, named), *nearest_first][:_MAX_FOLDERS]:
        if found.sources:
            break
        _read_project(folder, tree, found)
    for names in _WITH_PACKAGE.findall(code.shell_text)[:MAX_PACKAGES]:
        found.add(re.split(r",(?=[A-Za-z])", names), found.packages)
    return found


def _read_script_block(path: str, tree: FileTree, found: Declarations) -> None:
    if block := _SCRIPT_BLOCK.search(tree.text(path, _MAX_SCRIPT_BYTES)):
        metadata = _parse_toml(re.sub(r"(?m)^# ?", "", block[1]), path, found)
        found.add(as_list(metadata.get("dependencies")), found.packages)
        found.ask_for_python(metadata.get("requires-python"))
        found.sources.append(path)
        if f"{path}.lock" in tree:
            _read_lock(f"{path}.lock", tree, found)


def _read_project(folder: str, tree: FileTree, found: Declarations) -> None:
    if path := tree.find(".python-version", folder):
        found.ask_for_python(tree.text(path, 100).strip())
    if path := tree.find("pyproject.toml", folder):
        _read_project_file(path, tree, found)
    if path := tree.find("uv.lock", folder):
        _read_lock(path, tree, found)
    if found.packages and found.pins:
        return
    names = ("requirements.txt", "requirements-lock.txt", "requirements.lock", "requirements-repro.txt")
    for path in filter(None, (tree.find(name, folder) for name in names)):
        _read_requirements(
            path, tree, found, found.pins if found.packages and "lock" in path else found.packages
        )
    if not found.sources:
        start = posixpath.join(folder, "requirements")
        others = [
            path for path in tree.under(folder) if path.startswith(start) and path.endswith((".txt", ".in"))
        ]
        for path in others[:1]:
            _read_requirements(path, tree, found, found.optional)


def _read_project_file(path: str, tree: FileTree, found: Declarations) -> None:
    document = _parse_toml(tree.text(path, _MAX_FILE_BYTES), path, found)
    project = as_object(document.get("project"))
    found.ask_for_python(project.get("requires-python"))
    found.add(as_list(project.get("dependencies")), found.packages)
    groups = as_object(project.get("optional-dependencies")) | as_object(document.get("dependency-groups"))
    for group in groups.values():
        found.add(as_list(group), found.optional)
    if "dependencies" in project:
        found.sources.append(path)
    # uv would take these from somewhere else than the index, where their names may be a stranger's.
    sources = as_object(as_object(as_object(document.get("tool")).get("uv")).get("sources"))
    elsewhere = {
        name_of(name) for name, source in sources.items() if _OTHER_SOURCES & as_object(source).keys()
    }
    elsewhere.add(name_of(as_text(project.get("name"))))
    found.refused += [line for line in found.packages if name_of(line) in elsewhere]
    for lines in (found.packages, found.optional):
        lines[:] = [line for line in lines if name_of(line) not in elsewhere]


def _read_lock(path: str, tree: FileTree, found: Declarations) -> None:
    """Take a lock's version of each package from an index. One that it holds twice goes by its markers."""
    document = _parse_toml(tree.text(path, _MAX_FILE_BYTES), path, found)
    found.ask_for_python(document.get("requires-python"))
    entries = [as_object(entry) for entry in as_list(document.get("package"))]
    indexed = [entry for entry in entries if "registry" in as_object(entry.get("source"))]
    counts = Counter(as_text(entry.get("name")) for entry in indexed)
    for entry in indexed:
        name = as_text(entry.get("name"))
        pin = f"{name}=={as_text(entry.get('version'))}"
        markers = as_list(entry.get("resolution-markers")) if counts[name] > 1 else []
        found.add([f"{pin}; {as_text(marker)}" for marker in markers] or [pin], found.pins)
    if not found.packages:
        found.add(_needed_directly(entries, list(counts)), found.packages)
    if document:
        found.sources.append(path)


def _needed_directly(entries: list[dict[str, Any]], indexed: list[str]) -> list[str]:
    """Return those of a lock's packages that its own project depends on, or all if it names no project."""
    own = [entry for entry in entries if {"virtual", "editable"} & as_object(entry.get("source")).keys()]
    needs = [need for entry in own for need in as_list(entry.get("dependencies"))]
    needed = {as_text(as_object(need).get("name")) for need in needs}
    return [name for name in indexed if name in needed or not own]


def _read_requirements(path: str, tree: FileTree, found: Declarations, to: list[str]) -> None:
    if path in found.sources or len(found.sources) >= _MAX_FILES:
        return
    found.sources.append(path)
    lines = tree.text(path, _MAX_FILE_BYTES).replace("\\\n", " ").split("\n")
    for line in lines[: MAX_PACKAGES * 10]:
        text = _COMMENT_OR_HASH.sub("", line).strip()
        inclusion = _INCLUSION.fullmatch(text)
        included = inclusion and tree.find(inclusion[2], posixpath.dirname(path))
        if inclusion and included:
            _read_requirements(included, tree, found, found.pins if "-c" in inclusion[1] else to)
        else:
            found.add([text], to)


def _parse_toml(text: str, path: str, found: Declarations) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        found.unreadable.append(path)
        return {}
