"""What stands at a place, and how it is cut into pages."""

from dataclasses import dataclass, field, replace
from typing import Literal

from workspaces.rendering.notebook_media import Picture

MAX_PAGE_CHARACTERS = 20_000  # about 6,000 tokens
_CHARACTERS_PER_LINE_NUMBER = 6

PassageKind = Literal["folder", "lines", "cells", "pages", "event", "picture", "binary"]


@dataclass(frozen=True)
class Block:
    """A text that one locator names: lines of a file, a cell, a page of a PDF, or a part of an event."""

    at: str
    text: str
    label: str = ""
    first_line: int | None = None  # None unless it is cited by line


@dataclass(frozen=True)
class Passage:
    """What stands at a place in a revision."""

    kind: PassageKind
    extent: str = ""  # of the whole file or folder, such as "120 lines"
    blocks: list[Block] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was left out, and how to get it
    next_start: int | None = None  # where the next page starts, in characters of all blocks together


def page_of(passage: Passage, start: int) -> Passage:
    """Return the page that starts so many characters into a passage. Only the first has its pictures."""
    blocks: list[Block] = []
    pictures = [] if start else passage.pictures
    room = MAX_PAGE_CHARACTERS
    block_start = 0
    for block in passage.blocks:
        if room <= 0 and not block.text:  # even an empty block has a locator
            return replace(passage, blocks=blocks, pictures=pictures, next_start=block_start)
        first = max(0, start - block_start)
        if first <= len(block.text):
            end = _end_within(block, first, room, must_advance=not blocks)
            if end > first or not block.text:
                blocks.append(_part_of(block, first, end))
                room -= _cost_of(blocks[-1])
            if end < len(block.text):
                return replace(passage, blocks=blocks, pictures=pictures, next_start=block_start + end)
        block_start += len(block.text) + 1  # so that an empty block has a place too
    return replace(passage, blocks=blocks, pictures=pictures)


def _cost_of(block: Block) -> int:
    return len(block.at) + len(block.label) + len(block.text)


def _end_within(block: Block, first: int, room: int, *, must_advance: bool) -> int:
    """Return where the last whole line ends that fits. A line longer than a page is cut at the page's end."""
    number_width = 0 if block.first_line is None else _CHARACTERS_PER_LINE_NUMBER
    end = first
    while end < len(block.text):
        line_end = block.text.find("\n", end) + 1 or len(block.text)
        cost = line_end - end + number_width
        if cost > room:
            is_longer_than_a_page = line_end - end > MAX_PAGE_CHARACTERS
            has_nothing_yet = must_advance and end == first
            if is_longer_than_a_page or has_nothing_yet:
                return min(line_end, end + max(0, room))
            break
        room -= cost
        end = line_end
    return end


def _part_of(block: Block, first: int, end: int) -> Block:
    text = block.text[first:end].removesuffix("\n")
    if block.first_line is None:
        return replace(block, text=text)
    return replace(block, text=text, first_line=block.first_line + block.text.count("\n", 0, first))
