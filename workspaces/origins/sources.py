"""The text of each script as it stood at a moment of a trace."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.reading import MAX_SCRIPT_BYTES

MAX_CHARACTERS_KEPT = 5_000_000  # of the scripts that a trace writes
_MAX_IMPORTS = 20
_MAX_SCRIPTS_REMEMBERED = 32
_HUNK_START = re.compile(r"^(?:@@|--- |\+\+\+ |\*\*\* ).*\n?", re.MULTILINE)
_PATCH_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_SUBSTITUTION = re.compile(r"[\d,]*s([/|#])(.+?)\1(.*?)\1g?")
_IMPORTED_MODULE = re.compile(r"^\s*(?:from|import) +([\w.]+)", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:async def|def|class) (\w+)|^if __name__", re.MULTILINE)


class Replacement(NamedTuple):
    """A part of a file, before and after an edit."""

    old: str
    new: str


def replacements_in_diff(diff: str) -> list[Replacement]:
    """Return the hunks of a unified diff, or of one file's part of a patch."""
    hunks = [hunk.splitlines() for hunk in _HUNK_START.split(diff) if hunk.strip()]
    return [Replacement(_side_without("+", lines), _side_without("-", lines)) for lines in hunks]


def _side_without(sign: str, lines: list[str]) -> str:
    return "\n".join(line[1:] for line in lines if not line.startswith(sign))


def parts_of_patch(patch: str) -> Iterator[tuple[str, str, str]]:
    """Yield the action, the path and the diff of each file in a patch in Codex's format."""
    _, *parts = _PATCH_HEADER.split(patch)
    return zip(parts[::3], parts[1::3], parts[2::3], strict=True)


def replacements_by_sed(arguments: list[str]) -> list[Replacement]:
    """Return what `sed` is asked to substitute, taking its patterns for plain text."""
    found = filter(None, map(_SUBSTITUTION.fullmatch, arguments))
    return [Replacement(match[2].replace("\\", ""), match[3].replace("\\", "")) for match in found]


class Sources:
    """What a trace has written into scripts so far. Any other script is taken to be as it was uploaded."""

    def __init__(self, workspace: CheckedWorkspace) -> None:
        self._workspace = workspace
        self._texts: dict[str, str] = {}
        self._room = MAX_CHARACTERS_KEPT
        # A trace runs the same few scripts again and again.
        self._uploaded_text = lru_cache(maxsize=_MAX_SCRIPTS_REMEMBERED)(self._read_uploaded)
        self._used_part = lru_cache(maxsize=_MAX_SCRIPTS_REMEMBERED)(_used_part)
        self._modules_in = lru_cache(maxsize=_MAX_SCRIPTS_REMEMBERED)(_IMPORTED_MODULE.findall)

    def text(self, path: str) -> str:
        return self._texts[path] if path in self._texts else self._uploaded_text(path)

    def _read_uploaded(self, path: str) -> str:
        tree = self._workspace.tree
        return tree.text(path) if path in tree and tree.files[path].size <= MAX_SCRIPT_BYTES else ""

    def typed_text(self, path: str) -> str:
        """Return what the agent itself has put into a file, if anything."""
        return self._texts.get(path, "")

    def write(self, path: str, text: str) -> list[Replacement]:
        """Note a file's whole new text, and return the change if the trace had shown the old one."""
        old = self._forget(path)
        if len(text) <= self._room:
            self._texts[path] = text
            self._room -= len(text)
        return [Replacement(old, text)] if old else []

    def edit(self, path: str, replacements: list[Replacement]) -> list[Replacement]:
        """Apply an edit, and return the change. One that cannot be followed leaves the uploaded text."""
        text = self._texts.get(path, "")
        if replacements and all(old and old in text for old, _ in replacements):
            for old, new in replacements:
                text = text.replace(old, new)
            return self.write(path, text)
        if path in self._workspace.tree:
            self._forget(path)
            return [_as_whole_lines(replacement, self.text(path)) for replacement in replacements]
        self.write(path, "\n".join([text, *(new for _, new in replacements)]))
        return replacements

    def imported_code(self, script: str, source: str) -> str:
        """Return the code that a script can reach in the author's modules that it imports."""
        folders = ("", posixpath.dirname(script))
        modules = [name.strip(".").replace(".", "/") for name in self._modules_in(source)]
        guessed = [posixpath.join(folder, f"{module}.py") for module in modules for folder in folders]
        paths = dict.fromkeys([*self._workspace.imports_of(script), *guessed])
        known = [path for path in paths if path in self._texts or path in self._workspace.tree]
        return "\n".join(
            self._used_part(self.text(path), source) for path in known[:_MAX_IMPORTS] if path != script
        )

    def _forget(self, path: str) -> str:
        old = self._texts.pop(path, "")
        self._room += len(old)
        return old


def _as_whole_lines(replacement: Replacement, edited: str) -> Replacement:
    """Widen an edit of a part of a line, if the edited text shows plainly which line that is."""
    old, new = replacement
    if not old or not new or edited.count(new) != 1:
        return replacement
    before, _, after = edited.partition(new)
    start, end = before.rpartition("\n")[2], after.partition("\n")[0]
    return Replacement(f"{start}{old}{end}", f"{start}{new}{end}")


def _used_part(module: str, importer: str) -> str:
    """Return a module's opening, and the definitions that its importer uses, directly or through others."""
    starts = list(_DEFINITION.finditer(module))
    ends = [start.start() for start in starts] + [len(module)]
    bodies = {start[1]: module[start.start() : end] for start, end in zip(starts, ends[1:], strict=True)}
    parts = [module[: ends[0]]]
    own_names = set(_DEFINITION.findall(importer)) - set(re.findall(r"(?:\.|import )(\w+)", importer))
    waiting = sorted(set(re.findall(r"\w+", importer)) - own_names)
    while waiting:
        if body := bodies.pop(waiting.pop(), ""):
            parts.append(body)
            waiting += re.findall(r"\w+", body)
    return "\n".join(parts)
