"""Choosing what to install for a command, from what the work declares and what its code imports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from workspaces.files.trees import FileTree
from workspaces.reruns.environments.requirements import name_of
from workspaces.reruns.model import MAX_PACKAGES
from workspaces.reruns.proposing.declarations import Declarations, read_declarations
from workspaces.reruns.proposing.known_packages import BACK_ENDS, LARGE_PACKAGES, PACKAGE_BY_IMPORT
from workspaces.reruns.proposing.programs import ReachedCode

_MAX_CHOSEN_BY_HAND = 30  # a longer list is a whole machine's, as `pip freeze` prints it
_MAX_NAMED = 8


@dataclass(frozen=True)
class PackageChoice:
    """The packages, pins and Python of a plan, and how they were chosen."""

    packages: tuple[str, ...]
    pins: tuple[str, ...]
    python: str
    notes: tuple[str, ...]


def choose_packages(code: ReachedCode, tree: FileTree, given: Sequence[str] = ()) -> PackageChoice:
    """Return what the work declares, less large packages that it does not use, and what else it imports.

    Packages that a person has `given` replace the work's versions of them, and whatever is not imported.
    """
    declared = read_declarations(code, tree)
    given_names = set(map(name_of, given))
    imported = {module: _names_for(module) for module in sorted(code.imports)}
    used = {name for names in imported.values() for name in names}
    used |= {back_end for name in used for back_end in BACK_ENDS.get(name, ())}

    wants_only_used = bool(given) or len(declared.packages) > _MAX_CHOSEN_BY_HAND
    knows_the_code = bool(code.modules) and code.is_complete
    chosen = [line for line in declared.optional if name_of(line) in used]
    unused = []
    for line in declared.packages:
        may_be_left_out = knows_the_code and (wants_only_used or name_of(line) in LARGE_PACKAGES)
        (unused if may_be_left_out and name_of(line) not in used else chosen).append(line)

    provided = given_names | set(map(name_of, chosen))
    locked = set(map(name_of, declared.pins))
    missing = [module for module, names in imported.items() if not names & provided]
    added = [PACKAGE_BY_IMPORT[module] for module in missing if module in PACKAGE_BY_IMPORT]
    unknown = [module for module in missing if module not in PACKAGE_BY_IMPORT]
    added += [name for module in unknown for name in imported[module] & locked]
    unknown = [module for module in unknown if not imported[module] & locked]
    if unknown and not given:  # any of those that were left out may be what provides it
        chosen += [line for line in unused if name_of(line) not in LARGE_PACKAGES]
        unused = [line for line in unused if name_of(line) in LARGE_PACKAGES]

    versioned = {name_of(line) for line in given if line != name_of(line)}
    packages = [*given, *(line for line in (*chosen, *added) if name_of(line) not in versioned)]
    pins = [
        line for line in (*declared.pins, *unused) if name_of(line) not in versioned and line != name_of(line)
    ]
    notes = _notes_on(declared, added, unknown, unused)
    return PackageChoice(_distinct(packages), _distinct(pins), declared.python, tuple(notes))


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
