"""What every reader provides, and tolerant access to files for it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Evidence, Finding, Severity
from workspaces.files.trees import MAX_PARSED_BYTES, FileTree
from workspaces.text.strings import REPLACEMENT_CHARACTER, byte_size, format_count, line_at, one_line

MAX_FINDINGS_PER_CODE = 100
_MAX_MESSAGE_LENGTH = 500


@dataclass(frozen=True)
class WorkspaceRoot:
    """Where a workspace lies in a tree, and its format."""

    format: str
    path: str  # the folder where the format's own files start
    home: str  # the project folder that they belong to
    doubtful: bool = False  # counts only if the upload has nothing better
    is_whole_folder: bool = False  # its home is all of it, and no folder around that belongs to it


@dataclass(frozen=True)
class WorkspaceReader:
    """How to find and read the workspaces of one format."""

    format: str
    looks_for: str  # in words, for someone whose upload has no workspace
    find_roots: Callable[[FileTree], list[WorkspaceRoot]]
    read: Callable[[FileTree, str], Evidence]  # is given the root's path
    # For a format whose uploads are laid out as `<domain>/<paper>/`: finds the papers' folders.
    find_paper_folders: Callable[[FileTree], list[str]] | None = None
    # For a format whose write-up is a guess: reads it again with the path that a person chose.
    read_with_write_up: Callable[[FileTree, str, str], Evidence] | None = None
    # For a format that cuts a page at its claims: reads it with each page as one target.
    read_whole_pages: Callable[[FileTree, str], Evidence] | None = None


class TolerantFiles:
    """A tree's files, where what cannot be read becomes a finding with its file and line, never an error."""

    def __init__(self, tree: FileTree) -> None:
        self.tree = tree
        self._findings_by_code: dict[str, dict[Finding, None]] = {}  # the inner dicts are ordered sets
        self._texts: dict[str, str] = {}

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The findings so far, grouped by code. Where a code has too many, one more counts the rest."""
        kept = []
        for code, findings in self._findings_by_code.items():
            kept.extend(list(findings)[:MAX_FINDINGS_PER_CODE])
            left_out = len(findings) - MAX_FINDINGS_PER_CODE
            if left_out > 0:
                kept.append(Finding(code, kept[-1].severity, f"And {left_out:,} more of this kind."))
        return tuple(kept)

    def add_finding(self, code: str, message: str, at: str = "", severity: Severity = "warning") -> None:
        """Record a finding, unless the same one is there already."""
        finding = Finding(code, severity, one_line(message, _MAX_MESSAGE_LENGTH), at)
        self._findings_by_code.setdefault(code, {})[finding] = None

    def text(self, path: str | None) -> str:
        """Return a file's text, which is empty if the file is absent."""
        if path is None or path not in self.tree:
            return ""
        if path not in self._texts:
            self._texts[path] = self._read_text(path)
        return self._texts[path]

    def _read_text(self, path: str) -> str:
        if self.tree.files[path].size > MAX_PARSED_BYTES:
            self.add_finding("cut-short", f"Only the first {byte_size(MAX_PARSED_BYTES)} were read.", path)
        text = self.tree.text(path)
        if REPLACEMENT_CHARACTER in text:
            replaced = format_count(text.count(REPLACEMENT_CHARACTER), "character")
            first_line = line_at(text, text.index(REPLACEMENT_CHARACTER))
            message = f"{replaced} could not be read as UTF-8 text."
            self.add_finding("bad-characters", message, at_lines(path, first_line), "info")
        return text

    def json_object(
        self, path: str | None, parse: Callable[[str], Any] = json.loads
    ) -> dict[str, Any] | None:
        """Return the JSON object in a file, or None if the file is absent or unreadable."""
        if path is None or path not in self.tree:
            return None
        return self.parse_json_object(self.text(path), path, parse=parse)

    def parse_json_object(
        self, text: str, path: str, first_line: int = 1, parse: Callable[[str], Any] = json.loads
    ) -> dict[str, Any] | None:
        """Return the JSON object in `text`, or None if it is unreadable.

        `text` is the part of the file at `path` that starts at `first_line`.
        """
        problem_line = first_line
        try:
            value = parse(text)
        except json.JSONDecodeError as error:
            problem_line = first_line + error.lineno - 1
            problem = f"This is not valid JSON: {error.msg}."
        except (ValueError, RecursionError):
            problem = "This JSON is nested too deeply or holds too long a number."
        else:
            if isinstance(value, dict):
                return value
            problem = "A JSON object was expected here."
        self.add_finding("unreadable", problem, at_lines(path, problem_line))
        return None
