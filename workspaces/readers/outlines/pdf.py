"""Outline a PDF from its text. Each block lies at its page."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from workspaces.evidence.locators import at_page
from workspaces.files import pdfs
from workspaces.files.documents import text_of_page
from workspaces.readers.base import TolerantFiles
from workspaces.readers.outlines.model import Block, BlockKind, Outline
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import make_storable, snake_case

MAX_PAGES_OUTLINED = 40
_MAX_BOOKMARKS = 300
_MAX_PAGE_CHARACTERS = 20_000
_MAX_HEADING_LENGTH = 110
_MAX_TITLE_LINES = 3
_MAX_HEADING_WORDS = 12
_MIN_NUMBERED_LINES = 20

# "4.1 Continual learning" or "IV. RESULTS", but not a sentence or a row of numbers.
_NUMBERED_HEADING = lazy_pattern(
    r"(?P<number>[1-9]\d?(?:\.\d{1,2}){0,2}|[IVX]{1,4}(?=\.))\.? +(?P<words>[A-Z].{2,})"
)
_LINE_NUMBER = lazy_pattern(r"^[0-9]{1,4}(?: |$)")
_NOT_A_HEADING = lazy_pattern(r"[.,;]$|\d\.\d+ +\d|[=<>%]")
_PLAIN_HEADING = lazy_pattern(
    r"abstract|results|conclusions?|discussion|references|introduction", re.IGNORECASE
)
_LEADING_NUMBER = lazy_pattern(r"^(?:\d+(?:\.\d+)*\.? +){1,2}|^[A-Z]{1,4}(?:\.\d+)*\.? +")
_ITEM_MARK = lazy_pattern(r"(?:[•◦▪●]|\d\.(?= )) *")
_LABEL = lazy_pattern(r"(?:claim|hypothesis|RQ) ?\d+ ?[:.—–(]", re.IGNORECASE)
_CAPTION = lazy_pattern(r"(?:Table|Figure|Fig\.|TABLE) [\dIVX]+[:.]")
_RUNNING_HEAD = lazy_pattern(
    r"published|under review|preprint|arxiv|"
    r"r ?e ?s ?c ?i ?e ?n ?c ?e|replication (?:in|/)|proceedings|edited by",
    re.IGNORECASE,
)


def outline_pdf(files: TolerantFiles, path: str) -> Outline | None:
    """Return the outline of a PDF's first pages. One that cannot be opened has none."""
    try:
        with files.tree.open(path) as file, pdfs.open_pdf(file) as document:
            pages = islice(document, MAX_PAGES_OUTLINED)
            texts = [text_of_page(page)[:_MAX_PAGE_CHARACTERS] for page in pages]
            toc = islice(document.get_toc(), _MAX_BOOKMARKS)
            bookmarks = [(make_storable(bookmark.get_title()), bookmark.level + 1) for bookmark in toc]
    except pdfs.UnreadablePdfError:
        return None

    bookmarks_by_key = {_heading_key(title): (title, level) for title, level in bookmarks}
    bookmarks_by_key.pop("", None)
    pages_lines = [text.splitlines() for text in texts]
    if _has_numbered_lines(pages_lines):
        pages_lines = [[_LINE_NUMBER.sub("", line) for line in lines] for lines in pages_lines]
    blocks: list[Block] = []
    for number, lines in enumerate(pages_lines, 1):
        blocks += _blocks_of_page(lines, at_page(path, number), bookmarks_by_key)
    return Outline(path, "pdf", tuple(blocks), _title_among(pages_lines[0]) if pages_lines else "")


def _has_numbered_lines(pages_lines: list[list[str]]) -> bool:
    """Return whether lines are numbered in the margin, as in a copy for review."""
    starts = (_LINE_NUMBER.match(line) for lines in pages_lines[:2] for line in lines)
    numbers = [int(start[0]) for start in starts if start]
    steps_of_one = sum(1 for number, following in pairwise(numbers) if following == number + 1)
    return steps_of_one >= _MIN_NUMBERED_LINES


def _heading_key(line: str) -> str:
    return snake_case(_LEADING_NUMBER.sub("", line)).replace("_", "")


def _title_among(first_page: list[str]) -> str:
    """Return the first line that is no running head, with those in capitals that continue it."""
    lines = [line.strip() for line in first_page if line.strip() and not _RUNNING_HEAD.match(line)]
    if not lines or not lines[0].isupper():
        return lines[0] if lines else ""
    return " ".join(line for line in lines[:_MAX_TITLE_LINES] if line.isupper() and line != "ABSTRACT")


def _blocks_of_page(lines: list[str], at: str, bookmarks: dict[str, tuple[str, int]]) -> Iterator[Block]:
    """Yield a page's headings and, between them, its text, cut where an item, label or caption starts."""
    kind: BlockKind = "paragraph"
    gathered: list[str] = []
    for line in map(str.strip, lines):
        heading = None if _is_a_line_of_contents(line, bookmarks) else _heading_in(line, at, bookmarks)
        started = _kind_started_by(line)
        if gathered and (heading or started):
            yield Block(kind, " ".join(gathered), at)
            gathered = []
        if heading:
            yield heading
            kind = "paragraph"
        elif started:
            kind = started
            gathered = [_ITEM_MARK.sub("", line, count=1) if started == "item" else line]
        else:
            gathered.append(line)
    if gathered:
        yield Block(kind, " ".join(gathered), at)


def _is_a_line_of_contents(line: str, bookmarks: dict[str, tuple[str, int]]) -> bool:
    """Return whether a line is a heading with the number of its page after it."""
    words, _, page = line.rpartition(" ")
    return page.isdecimal() and (". . ." in words or _heading_key(words) in bookmarks)


def _kind_started_by(line: str) -> BlockKind | None:
    if _ITEM_MARK.match(line):
        return "item"
    if _CAPTION.match(line):
        return "figure"
    return "paragraph" if _LABEL.match(line) else None


def _heading_in(line: str, at: str, bookmarks: dict[str, tuple[str, int]]) -> Block | None:
    """Return the heading that a line is, if it is one. Where there are bookmarks, they decide."""
    if len(line) > _MAX_HEADING_LENGTH:
        return None
    if bookmark := bookmarks.get(_heading_key(line)):
        title, level = bookmark
        return None if line[:1].islower() or line.endswith(".") else Block("heading", title, at, level=level)
    if _PLAIN_HEADING.fullmatch(line) and line[0].isupper():
        return Block("heading", line.capitalize(), at, level=1)
    numbered = None if bookmarks else _NUMBERED_HEADING.fullmatch(line)
    if not numbered or _NOT_A_HEADING.search(line) or ". " in numbered["words"]:
        return None
    if len(line.split()) > (_MAX_HEADING_WORDS // 2 if _ITEM_MARK.match(line) else _MAX_HEADING_WORDS):
        return None
    words = numbered["words"].capitalize() if line.isupper() else numbered["words"]
    return Block("heading", words, at, level=numbered["number"].count(".") + 1)
