"""Split Markdown into prose and fenced blocks, keeping line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Cell
from workspaces.text.patterns import lazy_pattern

OUTPUT_LANGUAGES = ("output", "result")  # of the blocks that hold what a program printed

_MAX_OPENING_LENGTH = 500
# A line such as "```python title=run.py". Backticks open no block if more of them follow on their line.
_OPENING = lazy_pattern(
    r" {0,3}(?P<fence>`{3,}(?=[^`]*$)|~{3,})\s*(?P<language>\S*)\s*(?:title=(?P<title>.*))?.*"
)


@dataclass(frozen=True)
class MarkdownBlock:
    """A stretch of prose, or the text between two fences."""

    text: str
    first_line: int
    language: str | None = None  # None for prose
    title: str = ""
    closed: bool = True  # False if the text ended before the closing fence
    place: str = ""  # the locator of its notebook's cell or PDF's page, within which its lines are counted

    def at_line(self, path: str, line: int) -> str:
        """Return the locator of one of its lines, given the file that it is from."""
        return self.place or at_lines(path, line)

    @property
    def last_line(self) -> int:
        return self.first_line + self.text.count("\n")


def split_blocks(lines: list[str], first_line: int = 1) -> Iterator[MarkdownBlock]:
    """Split `lines`, which start at `first_line` of their file, into blocks. Blank prose is left out."""
    start = 0  # the index of the current block's first line
    opening = None  # the line that opened the current block, if that is a fenced one
    fence = ""
    for index, line in enumerate(lines):
        if opening:
            bare_line = line.strip()
            is_closing_fence = bare_line.startswith(fence) and not bare_line.strip(fence[0])
            if is_closing_fence:
                yield _fenced_block(opening, lines[start:index], first_line + start, closed=True)
                opening = None
                start = index + 1
        elif len(line) <= _MAX_OPENING_LENGTH:
            opening = _OPENING.fullmatch(line)
            if opening:
                yield from _prose_unless_blank(lines[start:index], first_line + start)
                fence = opening["fence"]
                start = index + 1
    if opening:
        yield _fenced_block(opening, lines[start:], first_line + start, closed=False)
    else:
        yield from _prose_unless_blank(lines[start:], first_line + start)


def _fenced_block(
    opening: re.Match[str], lines: list[str], first_line: int, *, closed: bool
) -> MarkdownBlock:
    title = (opening["title"] or "").strip("\"' ")
    return MarkdownBlock("\n".join(lines), first_line, opening["language"].lower(), title, closed)


def _prose_unless_blank(lines: list[str], first_line: int) -> Iterator[MarkdownBlock]:
    text = "\n".join(lines)
    if text.strip():
        yield MarkdownBlock(text, first_line)


def cell_blocks(page_lines: list[str], cell: Cell) -> list[MarkdownBlock]:
    """Return the blocks of one cell, given all the lines of its page."""
    cell_lines = page_lines[cell.first_line - 1 : cell.last_line]
    return list(split_blocks(cell_lines, cell.first_line))


def ends_inside_fence(text: str) -> bool:
    return any(not block.closed for block in split_blocks(text.split("\n")))
