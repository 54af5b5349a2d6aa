"""What an upload holds and says, arranged to tell whether a name is missing from it."""

import posixpath
import re
from functools import cached_property

from workspaces.checks.base import CheckedWorkspace
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Remark
from workspaces.files.trees import ancestors, suffix
from workspaces.readers.repository.inventory import SCRIPT_SUFFIXES
from workspaces.text.patterns import lazy_pattern

_MAX_IGNORE_LINES = 1000
_MAX_IGNORE_BYTES = 50_000
_MAX_WILDCARDS = 2  # in a pattern of `.gitignore`; with more, matching it can take very long
_PACKED = lazy_pattern(r"(?:\.(?:tar|gz|tgz|zip|bz2|xz|zst|7z|rar))+$")
_WORD = lazy_pattern(r"\w++(?:[.-]++\w++)*+/?")


def fits(name: str, pattern: str) -> bool:
    """Return whether a name could be what a pattern spells. In either, `*` stands for any text."""
    if "*" not in pattern:
        return fits(pattern, name) if "*" in name else name == pattern
    start, *middle, end = pattern.split("*")
    if "*" not in name:
        return name.startswith(start) and name.endswith(end) and all(part in name for part in middle)
    own_start, own_end = name.partition("*")[0], name.rpartition("*")[2]
    starts_alike = own_start.startswith(start) or start.startswith(own_start)
    return starts_alike and (own_end.endswith(end) or end.endswith(own_end))


class UploadNames:
    """The names of an upload's files and folders, and the words of its write-up."""

    def __init__(self, workspace: CheckedWorkspace) -> None:
        self._workspace = workspace
        self._file_names = {posixpath.basename(path).lower() for path in workspace.tree}
        self._unpacked_names = {_PACKED.sub("", name) for name in self._file_names if _PACKED.search(name)}
        parents = {posixpath.dirname(path) for path in workspace.tree}
        self.folders = {folder for parent in parents for folder in ancestors(parent)}
        self.folder_names = {posixpath.basename(folder) for folder in self.folders}
        self.scripts = {path for path in workspace.own_files if suffix(path) in SCRIPT_SUFFIXES}

    @property
    def is_logbook_alone(self) -> bool:
        """Whether this is a logbook that was published without its project, so that no file is expected."""
        return not self.scripts and bool(self._workspace.page_blocks)

    def has_file_named_as(self, path: str) -> bool:
        """Return whether a file of this name is anywhere in the upload, or an archive named for it."""
        *folders, name = path.lower().split("/")
        packed_as = (name, posixpath.splitext(name)[0], *folders)
        return name in self._file_names or not self._unpacked_names.isdisjoint(packed_as)

    def has_file_like(self, pattern: str) -> bool:
        """Return whether any file's name has the parts of a name, in which `*` stands for any text."""
        if "*" not in pattern:
            return self.has_file_named_as(pattern)
        name = posixpath.basename(pattern).lower()
        return bool(self._unpacked_names) or any(fits(other, name) for other in self._file_names)

    @cached_property
    def written(self) -> str:
        """All the text of the write-up, less the code and output on a logbook's pages."""
        blocks = self._workspace.write_up_blocks
        return "\n".join(page_block.block.text for page_block in blocks if not page_block.cell.command)

    @cached_property
    def written_words(self) -> set[str]:
        """The words and the parts of paths in the write-up. A folder keeps its slash."""
        return set(_WORD.findall(self.written.replace("\\_", "_")))

    def is_relied_on(self, script: str) -> bool:
        """Return whether a script or notebook is a page of the write-up, or is cited or named by it."""
        workspace = self._workspace
        is_cited = workspace.evidence.page(script) or workspace.targets_resting_on(script)
        return bool(is_cited) or posixpath.basename(script) in self.written_words

    def ignoring_rule(self, path: str) -> Remark | None:
        """Return the line of the top `.gitignore` that leaves a path out, if one does."""
        rules = self._ignore_rules
        if not rules:
            return None
        from dulwich.ignore import IgnoreFilter  # noqa: PLC0415 - slow to import

        matching = list(IgnoreFilter([text.encode() for text in rules]).find_matching(path))
        if not matching or not matching[-1].is_exclude:
            return None
        text = str(matching[-1])
        return Remark(text, at_lines(".gitignore", rules.get(text, 1)))

    @cached_property
    def _ignore_rules(self) -> dict[str, int]:
        """The number of the line of each pattern."""
        tree = self._workspace.tree
        lines = tree.text(".gitignore", _MAX_IGNORE_BYTES).split("\n") if ".gitignore" in tree else []
        return {
            line.strip(): number
            for number, line in enumerate(lines[:_MAX_IGNORE_LINES], 1)
            if line.strip()
            and not line.startswith("#")
            and len(re.findall(r"\*+|\[", line)) <= _MAX_WILDCARDS
        }
