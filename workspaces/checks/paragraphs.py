"""The paragraphs of what the author wrote, each with its place and the headings above it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from workspaces.checks.base import CheckedWorkspace
from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.locators import Locator
from workspaces.files.trees import suffix
from workspaces.readers import prose
from workspaces.readers.outlines.latex import as_markdown

MAX_PARAGRAPHS = 10_000

_HEADING = re.compile(r"(#{1,6}) +(.+)")
_MARKUP_ONLY = re.compile(r"<|!\[|[-|: =*_]+$")  # HTML, a picture, or a rule


@dataclass(frozen=True)
class Paragraph:
    """A paragraph, list item, table row or heading, spelled as in Markdown and on one line."""

    text: str
    at: str
    headings: tuple[str, ...]  # the outermost first; a heading is its own last

    @cached_property
    def place(self) -> Locator:
        return Locator.parse(self.at)

    @cached_property
    def sentences(self) -> list[str]:
        return prose.plain_sentences(self.text)

    @property
    def is_heading(self) -> bool:
        return self.text.startswith("#")

    @property
    def is_row(self) -> bool:
        return self.text.startswith("|")


class ParagraphFinder:
    """Finds the paragraphs that lie at a line, a cell or a page."""

    def __init__(self, paragraphs: Iterable[Paragraph]) -> None:
        self._by_path: dict[str, list[Paragraph]] = {}
        for paragraph in paragraphs:
            self._by_path.setdefault(paragraph.place.path, []).append(paragraph)

    def overlapping(self, at: str) -> list[Paragraph]:
        place = Locator.parse(at)
        in_file = self._by_path.get(place.path, [])
        if place.span is None:
            return in_file
        first, last = place.span
        start = bisect_right(in_file, first - 1, key=lambda paragraph: _span_of(paragraph)[1])
        end = bisect_right(in_file, last, key=lambda paragraph: _span_of(paragraph)[0])
        return in_file[start:end]


def _span_of(paragraph: Paragraph) -> tuple[int, int]:
    return paragraph.place.span or (0, 0)


def write_up_paragraphs(workspace: CheckedWorkspace) -> list[Paragraph]:
    """Return the first paragraphs of the write-up, in reading order. They are split once for all who ask."""
    return workspace.shared(_split_write_up)


def _split_write_up(workspace: CheckedWorkspace) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for path, blocks in workspace.prose.items():
        if len(paragraphs) < MAX_PARAGRAPHS:
            paragraphs += paragraphs_in(path, blocks)
    return paragraphs[:MAX_PARAGRAPHS]


def paragraphs_in(path: str, blocks: Iterable[MarkdownBlock]) -> Iterator[Paragraph]:
    """Yield the paragraphs of one file's blocks."""
    headings_by_level: dict[int, str] = {}
    is_latex = suffix(path) == ".tex"
    for block in blocks:
        for remark in prose.split_paragraphs(path, [_with_markdown_marks(block) if is_latex else block]):
            if heading := _HEADING.match(remark.text):
                level = len(heading[1])
                outer = {above: words for above, words in headings_by_level.items() if above < level}
                headings_by_level = outer | {level: heading[2]}
            if not _MARKUP_ONLY.match(remark.text):
                yield Paragraph(remark.text, block.place or remark.at, tuple(headings_by_level.values()))


def _with_markdown_marks(latex: MarkdownBlock) -> MarkdownBlock:
    return MarkdownBlock("\n".join(map(as_markdown, latex.text.split("\n"))), latex.first_line)
