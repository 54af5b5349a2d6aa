"""A logbook page as parts for a template: prose in view, source and data folded, long output in part."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from django.utils.safestring import SafeString

from workspaces.evidence.fences import OUTPUT_LANGUAGES, MarkdownBlock, cell_blocks
from workspaces.evidence.locators import Locator, at_cell, at_lines
from workspaces.evidence.model import Cell, Page
from workspaces.rendering import code, folding, markdown
from workspaces.rendering.budget import current_budget
from workspaces.rendering.grids import Grid, parse_grid
from workspaces.rendering.links import WorkspaceLinks
from workspaces.rendering.stretches import CellStretch, draw_stretch
from workspaces.text.masking import mask

MAX_SOURCE_LINES = 300
_MAX_COMMAND_LINES = 9  # a longer shell block is folded, as source is
_MAX_OPENING_LENGTH = 400  # how much of a cell is compared with its title
_PASTED_OUTPUT_LANGUAGES = ("", "text", "txt", "console", "log")
_FIGURE_DATA_TITLE = "Data behind the figure"


@dataclass(frozen=True)
class CellPart:
    """One block of a cell, ready for a template."""

    kind: Literal["prose", "command", "output", "folded", "source", "data", "frame"]
    at: str
    html: SafeString | None = None
    title: str = ""
    lines_left_out: int = 0  # of source, or all those of a folded stretch of output
    grid: Grid | None = None


@dataclass(frozen=True)
class ShownCell:
    """A cell, ready for a template."""

    cell: Cell
    at: str
    title: str  # empty if it would only repeat the cell's first words
    parts: list[CellPart]
    rest_at: str = ""  # the locator of the first block that the page had no room for
    held_in: str = ""  # where an artifact is that the upload lacks, if the logbook says


def show_cells(page: Page, links: WorkspaceLinks, first: int = 1) -> CellStretch[ShownCell]:
    """Return the cells of a page from the position `first` on, as many as the budget can draw in full."""
    page_lines = links.masked_text(page.path).split("\n")
    return draw_stretch(page.cells, first, lambda cell: _show_cell(cell, page_lines, page.path, links))


def _show_cell(cell: Cell, page_lines: list[str], path: str, links: WorkspaceLinks) -> ShownCell:
    at = at_cell(path, cell.number)
    body = "\n".join(page_lines[cell.first_line - 1 : cell.last_line])
    title = "" if _title_repeats_opening(cell, body) else mask(cell.title)
    if cell.kind not in ("code", "figure"):
        prose = CellPart("prose", at, markdown.render_markdown(body, path, links, cell.first_line))
        elsewhere = links.evidence.files_elsewhere
        return ShownCell(cell, at, title, [prose], held_in=mask(elsewhere.text) if elsewhere else "")

    parts = []
    terms = links.prose_terms.setdefault(path, folding.ProseTerms(_prose_of_page(path, page_lines, links)))
    blocks = cell_blocks(page_lines, cell)
    if cell.kind == "figure" and any(block.language == "html" for block in blocks):
        parts.append(CellPart("frame", at, title=cell.title or "Figure"))  # one for all of its HTML
        blocks = [block for block in blocks if block.language != "html"]
    for block in blocks:
        if not current_budget().blocks.take():
            return ShownCell(cell, at, title, parts, rest_at=at_lines(path, block.first_line))
        if _is_output(block):
            parts += show_output(block, path, terms, links)
        else:
            parts.append(_show_block(block, path, links))
    return ShownCell(cell, at, title, parts)


def _title_repeats_opening(cell: Cell, body: str) -> bool:
    """Return whether a Markdown cell starts with its title. Trackio titles it so unless told otherwise."""
    if cell.kind != "markdown":
        return False
    opening = _letters_and_digits(body[:_MAX_OPENING_LENGTH])
    return opening.startswith(_letters_and_digits(cell.title))


def _letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _is_output(block: MarkdownBlock) -> bool:
    """Say whether a block holds what a program printed. Plain text with a file's name is that file."""
    is_pasted = block.language in _PASTED_OUTPUT_LANGUAGES and not block.title
    return is_pasted or block.language in OUTPUT_LANGUAGES


def show_output(
    block: MarkdownBlock, path: str, terms: folding.ProseTerms, links: WorkspaceLinks
) -> Iterator[CellPart]:
    """Yield the stretches of an output that are shown, and between them those that are folded."""
    lines = block.text.rstrip("\n").split("\n")
    noted = _indexes_in_block(links.noted_in(path), block)
    sources = _indexes_in_block([source.place for source in links.sources_in(path)], block)

    def locator_of(start: int, stop: int) -> str:
        return at_lines(path, block.first_line + start, block.first_line + stop - 1)

    drawn_up_to = 0
    for stretch in folding.unfolded_ranges(lines, terms, [*noted, *sources]):
        start = stretch.start
        stop = start + code.count_affordable_lines(lines[start : stretch.stop])
        if stop == start:
            break
        if start > drawn_up_to:
            yield CellPart("folded", locator_of(drawn_up_to, start), lines_left_out=start - drawn_up_to)
        html = folding.output_html(lines[start:stop], {index - start for index in noted})
        yield CellPart("output", locator_of(start, stop), html)
        drawn_up_to = stop
    if drawn_up_to < len(lines):
        yield CellPart("folded", locator_of(drawn_up_to, len(lines)), lines_left_out=len(lines) - drawn_up_to)


def _indexes_in_block(places: list[Locator], block: MarkdownBlock) -> list[int]:
    """Return the indexes of a block's lines that these places name. One that spans it names none."""
    indexes: list[int] = []
    for first, last in (place.lines for place in places if place.lines):
        if block.first_line <= first <= last <= block.last_line:
            start = first - block.first_line
            indexes += range(start, last - block.first_line + 1)[: folding.MAX_LINES_FOR_A_TERM]
    return indexes


def _prose_of_page(path: str, page_lines: list[str], links: WorkspaceLinks) -> Iterator[str]:
    """Yield the prose of a whole page, also where only some of its cells are shown."""
    page = links.evidence.page(path)
    for cell in page.cells if page else ():
        if cell.kind != "artifact":
            yield from (block.text for block in cell_blocks(page_lines, cell) if block.language is None)


def _show_block(block: MarkdownBlock, path: str, links: WorkspaceLinks) -> CellPart:
    """Choose a block's form by its language. Trackio puts a figure's data in a block marked "raw"."""
    at = at_lines(path, block.first_line, block.last_line)
    if block.language is None:
        return CellPart("prose", at, markdown.render_markdown(block.text, path, links, block.first_line))

    lines = block.text.split("\n")
    is_command = block.language == "bash" and block.text.startswith("$ ") and len(lines) <= _MAX_COMMAND_LINES
    if is_command and code.count_affordable_lines(lines) == len(lines):
        return CellPart("command", at, code.html_block(block.text, language="bash"))

    is_figure_data = block.language == "raw"
    grid = parse_grid(block.text, first_line=block.first_line) if is_figure_data else None
    if grid:
        return CellPart("data", at, title=_FIGURE_DATA_TITLE, grid=grid)

    default_title = _FIGURE_DATA_TITLE if is_figure_data else "Source"
    shown_count = code.count_affordable_lines(lines[:MAX_SOURCE_LINES])
    return CellPart(
        "source",
        at,
        html=code.html_block("\n".join(lines[:shown_count])),
        title=block.title or default_title,
        lines_left_out=len(lines) - shown_count,
    )


def coloured_source(locator: Locator, links: WorkspaceLinks) -> SafeString | None:
    """Return the text of the source part at `locator` again, highlighted, or None if there is none.

    Highlighting is slow, so it waits until the part is unfolded.
    """
    page = links.evidence.page(locator.path)
    if not page or not locator.lines:
        return None
    first_line, _ = locator.lines
    page_lines = links.masked_text(page.path).split("\n")
    for cell in page.cells:
        for block in cell_blocks(page_lines, cell):
            if block.first_line == first_line and block.language is not None:
                shown_lines = block.text.split("\n")[:MAX_SOURCE_LINES]
                return code.html_block("\n".join(shown_lines), filename=block.title, language=block.language)
    return None
