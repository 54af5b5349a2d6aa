"""Choosing what to install for a command, from what the work declares and what its code imports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from workspaces.files.trees import FileTree, suffix
from workspaces.reruns.comparing.drawings import MAX_BYTES_BEFORE_VERSION, plotting_version
from workspaces.reruns.environments.requirements import name_of, parse_requirement
from workspaces.reruns.model import MAX_PACKAGES
from workspaces.reruns.proposing.declarations import Declarations, read_declarations
from workspaces.reruns.proposing.known_packages import BACK_ENDS, LARGE_PACKAGES, PACKAGE_BY_IMPORT
from workspaces.reruns.proposing.programs import ReachedCode

_MAX_CHOSEN_BY_HAND = 30  # a longer list is a whole machine's, as `pip freeze` prints it
_MAX_NAMED = 8
_WORKS_WITH_NUMPY_2 = SpecifierSet(">=3.8.4")  # of Matplotlib; an older one may install, and then not load


@dataclass(frozen=True)
class PackageChoice:
    """The packages, pins and Python of a plan, and how they were chosen."""

    packages: tuple[str, ...]
    pins: tuple[str, ...]
    python: str
    notes: tuple[str, ...]


def choose_packages(
    code: ReachedCode, tree: FileTree, given: Sequence[str], outputs: Sequence[str]
) -> PackageChoice:
    """Return what the work declares, less large packages that it does not use, and what else it imports.

    Packages that a person has `given` replace the work's versions of them, and whatever is not imported.
    """
    declared = read_declarations(code, tree)
    imported = {module: _names_for(module) for module in sorted(code.imports)}
    chosen, unused = _split_by_use(declared, imported, code, only_used=bool(given))
    added, unknown = _find_unlisted(imported, [*given, *chosen], declared.pins)
    if unknown and not given:  # any of those that were left out may be what provides it
        chosen += [line for line in unused if name_of(line) not in LARGE_PACKAGES]
        unused = [line for line in unused if name_of(line) in LARGE_PACKAGES]

    versioned = {name_of(line) for line in given if line != name_of(line)}
    packages = [*given, *(line for line in (*chosen, *added) if name_of(line) not in versioned)]
    pins = [
        line for line in (*declared.pins, *unused) if name_of(line) not in versioned and line != name_of(line)
    ]
    notes = _notes_on(declared, added, unknown, unused)
    if version := _version_that_drew(outputs, tree, [*packages, *pins]):
        pins.append(f"matplotlib=={version}")
        notes.append(f"The submitted figures were drawn by Matplotlib {version}, so that version is used.")
    return PackageChoice(_distinct(packages), _distinct(pins), declared.python, tuple(notes))


def _split_by_use(
    declared: Declarations, imported: dict[str, set[str]], code: ReachedCode, *, only_used: bool
) -> tuple[list[str], list[str]]:
    """Return the declared packages to install, and those to leave out."""
    used = {name for names in imported.values() for name in names}
    used |= {back_end for name in used for back_end in BACK_ENDS.get(name, ())}
    only_used = only_used or len(declared.packages) > _MAX_CHOSEN_BY_HAND
    knows_the_code = bool(code.modules) and code.is_complete
    chosen = [line for line in declared.optional if name_of(line) in used]
    unused: list[str] = []
    for line in declared.packages:
        may_be_left_out = knows_the_code and (only_used or name_of(line) in LARGE_PACKAGES)
        (unused if may_be_left_out and name_of(line) not in used else chosen).append(line)
    return chosen, unused


def _find_unlisted(
    imported: dict[str, set[str]], listed: list[str], pins: list[str]
) -> tuple[list[str], list[str]]:
    """Return the packages to add for the imports that nothing listed provides, and the imports left over."""
    provided = set(map(name_of, listed))
    locked = set(map(name_of, pins))
    added = []
    unknown = []
    for module, names in imported.items():
        if names & provided:
            continue
        if package := PACKAGE_BY_IMPORT.get(module) or min(names & locked, default=""):
            added.append(package)
        else:
            unknown.append(module)
    return added, unknown


def _version_that_drew(outputs: Sequence[str], tree: FileTree, requirements: list[str]) -> str:
    """Return the one version of Matplotlib that the figures name, if the requirements allow it."""
    figures = [path for path in outputs if suffix(path) in (".png", ".svg")][:_MAX_NAMED]
    versions = {plotting_version(tree.read(path, MAX_BYTES_BEFORE_VERSION)) for path in figures} - {""}
    if len(versions) != 1:
        return ""
    version = versions.pop()
    demands = [
        one.specifier for one in map(parse_requirement, requirements) if one and one.name == "matplotlib"
    ]
    is_open = all(version in demand and "==" not in str(demand) for demand in demands)
    return version if is_open and version in _WORKS_WITH_NUMPY_2 else ""


def _names_for(module: str) -> set[str]:
    """Return the names under which a work may list the package that provides a module."""
    names = {canonicalize_name(module), PACKAGE_BY_IMPORT.get(module, "")} - {""}
    return names | {name.removesuffix("-headless") for name in names}


def _notes_on(declared: Declarations, added: list[str], unknown: list[str], unused: list[str]) -> list[str]:
    sentences = {
        "The packages and versions come from {}.": declared.sources,
        "These could not be read as TOML: {}.": declared.unreadable,
        "The code imports these, which the work does not list: {}.": added,
        "The code also imports {}, for which no package is listed or known.": unknown,
        "These are listed but not imported, and are left out: {}.": list(map(name_of, unused)),
        "Addresses, paths and options are never installed: {}.": declared.refused,
    }
    return [sentence.format(_listed(names)) for sentence, names in sentences.items() if names]


def _listed(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MAX_NAMED:,} more" if len(distinct) > _MAX_NAMED else ""
    return ", ".join(distinct[:_MAX_NAMED]) + more


def _distinct(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(lines))[:MAX_PACKAGES]
