"""Outline Markdown. R Markdown, Quarto, reStructuredText and plain text are near enough to it."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from workspaces.evidence.locators import at_lines
from workspaces.readers.outlines.model import Block, Outline, outlined_part
from workspaces.text.patterns import lazy_pattern

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Gives the locator of the lines from a first to a last, counted from 1.
LineLocator = Callable[[int, int], str]

_FRONT_MATTER = lazy_pattern(r"\A---[ \t]*\n.{0,20000}?\n(?:---|\.\.\.)[ \t]*(?=\n|\Z)", re.DOTALL)
_DECLARED_TITLE = lazy_pattern(r"^title:[ \t]*[\"']?([^`\n>|]+?)[\"']?[ \t]*$", re.MULTILINE)
_COMMENT = lazy_pattern(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CONFLICT_MARK = lazy_pattern(r"^(?:<{7}|>{7}) .*", re.MULTILINE)
_HTML_HEADING = lazy_pattern(r"<h([1-6])\b[^<>]*>(.{1,300}?)</h\1>", re.IGNORECASE | re.DOTALL)
_PICTURE = lazy_pattern(r"!\[[^\]]{0,500}\]\(|<img\b", re.IGNORECASE)
_BADGE = lazy_pattern(r"shields\.io|badge", re.IGNORECASE)
_QUOTE_MARKS = lazy_pattern(r"(?m)^ *>[> ]*")
_ITEM_MARK = lazy_pattern(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
_CHUNK_LANGUAGE = lazy_pattern(r"\{?\s*(\w*)")  # "bash", or R Markdown's "{r name, echo=FALSE}"
_HEADING_ATTRIBUTES = lazy_pattern(r"\s\{[#.-][^{}]*\}$")


def outline_markdown(path: str, text: str) -> Outline:
    """Return the outline of a Markdown file. Its front matter and comments are no part of it."""
    front_matter = _FRONT_MATTER.match(text)
    declared_title = _DECLARED_TITLE.search(front_matter[0]) if front_matter else None
    body = _FRONT_MATTER.sub(_only_line_breaks, text)
    blocks = tuple(markdown_blocks(body, lambda first, last: at_lines(path, first, last)))
    is_a_spaces_card = front_matter and "\nsdk:" in front_matter[0]  # whose title is cut to fit a tile
    has_own_title = any(block.level == 1 for block in blocks[:3])
    title = declared_title[1] if declared_title and not (is_a_spaces_card and has_own_title) else ""
    return Outline(path, "markdown", blocks, title)


def markdown_blocks(text: str, locate: LineLocator) -> Iterator[Block]:
    """Yield the blocks of Markdown text. A list item is one block with all that is nested in it."""
    text = _COMMENT.sub(_only_line_breaks, outlined_part(text))
    text = _CONFLICT_MARK.sub("", text).replace("\r", " ")
    lines = text.split("\n")
    tokens = _block_parser().parse(text)
    item_depth = 0
    for index, token in enumerate(tokens):
        if token.type == "list_item_close":
            item_depth -= 1
        if not token.map:
            continue
        first, end = token.map
        if token.type in ("fence", "code_block"):
            yield _code_block(token, locate(first + 1, end))
        elif not item_depth:
            yield from _blocks_opened_at(index, tokens, lines, locate)
        if token.type == "list_item_open":
            item_depth += 1


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # noqa: PLC0415 - slow to load, and most logbooks need none

    return MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])


def _only_line_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _code_block(token: "Token", at: str) -> Block:
    language = _CHUNK_LANGUAGE.match(token.info)
    return Block("code", token.content, at, language=language[1].lower() if language else "")


def _blocks_opened_at(
    index: int, tokens: list["Token"], lines: list[str], locate: LineLocator
) -> Iterator[Block]:
    """Yield the blocks that the token at `index` opens, which for most tokens are none."""
    token = tokens[index]
    if token.type not in ("heading_open", "list_item_open", "table_open", "paragraph_open", "html_block"):
        return
    first, end = token.map or (0, 0)
    source = "\n".join(lines[first:end]).rstrip()
    at = locate(first + 1, first + 1 + source.count("\n"))
    is_underlined_picture = token.markup in ("=", "-") and _PICTURE.match(source)
    if token.type == "heading_open" and not is_underlined_picture:
        words = _HEADING_ATTRIBUTES.sub("", tokens[index + 1].content)
        yield Block("heading", words, at, level=int(token.tag[1]))
    elif token.type == "list_item_open":
        yield Block("item", _ITEM_MARK.sub("", source, count=1), at)
    elif token.type == "table_open":
        yield from _table_rows(tokens, index, at, locate)
    else:
        yield from _loose_blocks(source, at)


def _table_rows(tokens: list["Token"], start: int, table_at: str, locate: LineLocator) -> Iterator[Block]:
    """Yield a block for each row below the headings of the table that opens at the token `start`."""
    columns: tuple[str, ...] = ()
    cells: list[str] = []
    line = 0
    for index in range(start, len(tokens)):
        token = tokens[index]
        if token.type == "table_close":
            return
        if token.type == "tr_open" and token.map:
            cells = []
            line = token.map[0] + 1
        elif token.type == "inline":
            cells.append(token.content)
        elif token.type == "tr_close" and not columns:
            columns = tuple(cells)
        elif token.type == "tr_close":
            text = f"| {' | '.join(cells)} |"
            yield Block(
                "row", text, locate(line, line), cells=tuple(cells), columns=columns, table_at=table_at
            )


def _loose_blocks(source: str, at: str) -> Iterator[Block]:
    """Yield what a paragraph or a piece of HTML holds: perhaps a heading, and a table, a figure or prose."""
    heading = _HTML_HEADING.search(source[:1000])
    if heading and not _PICTURE.match(heading[2].lstrip()):
        yield Block("heading", heading[2], at, level=int(heading[1]))
    if "<table" in source.lower():
        yield Block("table", source, at)
    elif _PICTURE.search(source) and not _BADGE.search(source):
        if not source.startswith(("!", "<", "[!")):
            yield Block("paragraph", source, at)
        yield Block("figure", source, at)
    else:
        yield Block("paragraph", _QUOTE_MARKS.sub("", source).lstrip(), at)
