"""What every check is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar, cast

from workspaces.checks.page_texts import blocks_of_page
from workspaces.checks.records import tex
from workspaces.checks.results import rows
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reading import AuthorsCode, CapturedSource
from workspaces.evidence.fences import MarkdownBlock, cell_blocks, split_blocks
from workspaces.evidence.locators import Stretches, path_of
from workspaces.evidence.model import Cell, Evidence, Remark, Target
from workspaces.files.trees import MAX_PARSED_BYTES, FileTree, ancestors, suffix
from workspaces.text.strings import byte_size

_Shared = TypeVar("_Shared")
_NO_CELL = Cell(0, "markdown", first_line=1, last_line=1)  # stands in on a page that is not a logbook's


@dataclass(frozen=True)
class RevisionContents:
    """The files of one revision, and the evidence that was read from them."""

    tree: FileTree
    evidence: Evidence


@dataclass(frozen=True)
class CheckContext:
    """What is known from outside the workspace. Every part is optional."""

    claims: Sequence[str] = ()
    paper_pdf: bytes | None = None
    paper_figures: Mapping[str, bytes] = field(default_factory=dict)  # images or PDFs, by name
    previous: RevisionContents | None = None


@dataclass(frozen=True)
class PageBlock:
    """A block of a page, with the page's path and the cell that holds it."""

    path: str
    cell: Cell
    block: MarkdownBlock


class CheckedWorkspace:
    """A tree and its evidence, with the views that several checks need.

    What a check leaves unread is collected in `skipped`, so that the reviewer can be told.
    """

    def __init__(self, tree: FileTree, evidence: Evidence) -> None:
        self.tree = tree
        self.evidence = evidence
        self.skipped: list[Remark] = []
        self._shared: dict[Callable[[CheckedWorkspace], Any], Any] = {}

    def shared(self, work_out: "Callable[[CheckedWorkspace], _Shared]") -> _Shared:
        """Return what a function makes of this workspace, which is worked out once for all who ask."""
        if work_out not in self._shared:
            self._shared[work_out] = work_out(self)
        return cast("_Shared", self._shared[work_out])

    def forget_shared(self) -> None:
        """Free what was worked out. It refers back to this, and would else wait for a search for garbage."""
        self._shared.clear()

    def note_skipped(self, reason: str, at: str = "") -> None:
        self.skipped.append(Remark(reason, at))

    def admit_by_size(self, path: str, max_bytes: int = MAX_PARSED_BYTES) -> bool:
        """Return whether a file is small enough to read, and note it as skipped if it is not."""
        if self.tree.files[path].size > max_bytes:
            self.note_skipped(f"{path} is larger than {byte_size(max_bytes)}.", path)
            return False
        return True

    def read_text(self, path: str, max_bytes: int = MAX_PARSED_BYTES) -> str:
        """Return a file's text, or an empty string if the file is absent or too large."""
        if path in self.tree and self.admit_by_size(path, max_bytes):
            return self.tree.text(path)
        return ""

    def read_prose(self, path: str) -> Iterator[MarkdownBlock]:
        """Return what a Markdown file says outside its fences."""
        lines = self.read_text(path).split("\n")
        return (block for block in split_blocks(lines) if block.language is None)

    @cached_property
    def own_files(self) -> list[str]:
        """The author's files, less the format's bookkeeping and the pages, which `write_up_blocks` gives."""
        evidence = self.evidence
        page_paths = [page.path for page in evidence.pages]
        excluded = {*evidence.paper_files, *evidence.records, *page_paths}
        return [path for path in self.tree if path not in excluded and self.is_the_authors(path)]

    @cached_property
    def result_paths(self) -> list[str]:
        """The author's files that a run wrote. Those that targets rest on come first, then the smallest."""
        paths = rows.result_paths(self.evidence, self.own_files)
        return sorted(paths, key=lambda path: (not self.targets_resting_on(path), self.tree.files[path].size))

    @cached_property
    def result_files(self) -> list[rows.ResultFile]:
        """The small tables and JSON files among the results, each read once."""
        return rows.read_result_files(self.tree, self.result_paths)

    def is_the_authors(self, path: str) -> bool:
        """Return whether a file lies outside vendored code, agents' settings and other people's papers."""
        return not self._set_aside or self._set_aside.isdisjoint(ancestors(path))

    @cached_property
    def _set_aside(self) -> frozenset[str]:
        return frozenset(self.evidence.not_the_authors)

    @cached_property
    def page_blocks(self) -> list[PageBlock]:
        """Every block of a logbook's cells, prose and fenced alike, in reading order."""
        page_blocks = []
        for page in self.evidence.pages:
            lines = self.tree.text(page.path).split("\n") if page.cells else []
            for cell in page.cells:
                page_blocks += [PageBlock(page.path, cell, block) for block in cell_blocks(lines, cell)]
        return page_blocks

    @cached_property
    def write_up_blocks(self) -> list[PageBlock]:
        """Every block of every page, whether it is a logbook's or a repository's."""
        blocks = list(self.page_blocks)
        for page in self.evidence.pages:
            if page.kind != "logbook" and page.path in self.tree:
                blocks += [PageBlock(page.path, _NO_CELL, block) for block in blocks_of_page(self.tree, page)]
        return blocks

    @cached_property
    def prose(self) -> dict[str, list[MarkdownBlock]]:
        """The write-up by file: the pages, the notes that present a target, and the report's source."""
        prose: dict[str, list[MarkdownBlock]] = {}
        for page_block in self.write_up_blocks:
            block = page_block.block
            if suffix(page_block.path) == ".tex":
                block = replace(block, text=tex.only_wording(block.text))
            if block.language is None and page_block.cell.kind not in ("artifact", "dashboard"):
                prose.setdefault(page_block.path, []).append(block)
        for path in self._note_paths():
            prose[path] = list(self.read_prose(path))
        if report_path := self.evidence.report_source:
            prose[report_path] = [MarkdownBlock(self.tree.text(report_path), first_line=1)]
        return prose

    def _note_paths(self) -> list[str]:
        """Return the Markdown files that present a target without being its page or its output."""
        own_files = set(self.own_files)
        paths = []
        for target in self.evidence.targets:
            for path in target.shown:
                if suffix(path) == ".md" and path != target.path and path in own_files:
                    paths.append(path)
        return list(dict.fromkeys(paths))

    @property
    def programs(self) -> list[Program]:
        """The author's Python scripts and notebooks, and the scripts that pages captured, each parsed once.

        Those that targets rest on come first. Copies of one script are one program.
        """
        return self._code.programs

    @property
    def unread_code(self) -> list[Remark]:
        """The scripts and cells that are not among `programs`, each with why."""
        return self._code.unread

    def imports_of(self, path: str) -> list[str]:
        """Return the author's files that a script, a notebook or a page's captured code imports directly."""
        return self._code.imports.get(path, [])

    @cached_property
    def _code(self) -> AuthorsCode:
        notebooks = [page.path for page in self.evidence.pages if page.kind == "notebook"]
        paths = [*(path for path in notebooks if path in self.tree), *self.own_files]
        captured = [
            CapturedSource(shown.path, shown.block, self.targets_presented_by(shown.path))
            for shown in self.page_blocks
            if shown.cell.command and suffix(shown.block.title) == ".py"
        ]
        return AuthorsCode(self.tree, self.evidence, paths, captured, self.targets_resting_on)

    def targets_resting_on(self, path: str) -> tuple[str, ...]:
        """Return the ids of the targets and supporting pages that rest on a file."""
        return tuple(self._target_ids_by_supporting_file.get(path, ()))

    def targets_presented_by(self, at: str) -> tuple[str, ...]:
        """Return the ids of the targets and supporting pages that a file, or a place in one, presents.

        There are none if it speaks for the whole submission, as a summary does.
        """
        targets = self._targets_by_presenting_file.get(at if at in self.tree else path_of(at), ())
        return tuple(target.id for target in targets if is_stated_at(target, at))

    @cached_property
    def _target_ids_by_supporting_file(self) -> dict[str, list[str]]:
        target_ids: dict[str, list[str]] = {}
        for target in self.evidence.linkable.values():
            for path in dict.fromkeys((*target.files, *target.scripts)):
                target_ids.setdefault(path, []).append(target.id)
        return target_ids

    @cached_property
    def _targets_by_presenting_file(self) -> dict[str, list[Target]]:
        targets: dict[str, list[Target]] = {}
        for target in self.evidence.linkable.values():
            if target.is_summary:
                continue
            for path in target.shown:
                targets.setdefault(path, []).append(target)
        return targets


def is_stated_at(target: Target, at: str) -> bool:
    """Return whether a place in a file that presents a target is part of it. Several may share one file."""
    return not target.excerpts or _stretches_of(target.excerpts).hold(at, in_other_files=True)


_stretches_of = lru_cache(maxsize=1000)(Stretches)


def first_few(items: Sequence[str], max_named: int = 3) -> str:
    """Name the first few items for a message, as in "a, b, c and 4 more"."""
    named = ", ".join(items[:max_named])
    left_out = len(items) - max_named
    return f"{named} and {left_out:,} more" if left_out > 0 else named
