"""A notebook as parts for a template: its prose, code, printed text, errors, tables and pictures.

A cell is a list of *rows*: one for each line of its code and printed text, and one for anything else. Among
other cells it folds a long output as `folding.py` says. Once opened, it shows any window of its rows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import quote

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from workspaces.evidence.locators import Locator, at_cell
from workspaces.files import documents
from workspaces.rendering import code, folding, markdown, notebook_media
from workspaces.rendering.budget import current_budget
from workspaces.rendering.latex.formulas import displayed_tex
from workspaces.rendering.links import WorkspaceLinks
from workspaces.rendering.sanitising import html_to_safe_html
from workspaces.rendering.stretches import CellStretch, draw_stretch
from workspaces.text.masking import mask
from workspaces.text.notebooks import Notebook, NotebookCell, NotebookOutput, text_of_html

MAX_CELLS_SHOWN = 30
MAX_ROWS_SHOWN = 400  # of an opened cell
# Of a cell among others.
MAX_CODE_LINES = 300
_MAX_UNFOLDED_CODE_LINES = 9
_MIN_ROWS_LEFT_OUT = 5
_ROWS_BEFORE_MATCH = 100

# Jupyter typesets such an environment although no dollars enclose it.
_BARE_EQUATION = re.compile(
    r"\$\$[^$]*+\$\$|^```.*?(?:^```|\Z)"  # passed over
    r"|^\\begin\{(?P<name>(?:equation|align|eqnarray|gather|multline)\*?)\}(?P<body>.*?)(?:\\end\{(?P=name)\}|\Z)",
    re.DOTALL | re.MULTILINE,
)
_INTERACTIVE_TYPES = ("text/html", "application/javascript", "application/vnd.")

PartKind = Literal[
    "prose",
    "html",
    "code",
    "long_code",
    "output",
    "stderr",
    "error",
    "picture",
    "chart",
    "interactive",
    "left_out",
]


@dataclass(frozen=True)
class CellFocus:
    """What to show of an opened cell: its rows from `first_row`, or else those around the text `find`."""

    first_row: int | None = None
    find: str = ""


WHOLE_CELL = CellFocus()


@dataclass(frozen=True)
class NotebookPart:
    """One block of a cell, ready for a template."""

    kind: PartKind
    html: SafeString | None = None
    url: str = ""  # of a picture, or at which the rows that are left out are shown
    row_count: int = 0  # of long code, or of those that are left out


@dataclass(frozen=True)
class ShownNotebookCell:
    """A cell of a notebook, ready for a template."""

    cell: NotebookCell
    at: str
    parts: list[NotebookPart]
    marked: bool  # the locator points at it


@dataclass(frozen=True)
class _Piece:
    """A cell's source or one of its outputs, masked and not yet drawn."""

    kind: PartKind
    lines: list[str] = field(default_factory=list)  # if it is shown line by line
    markup: str = ""
    media_index: int = 0

    @property
    def row_count(self) -> int:
        return len(self.lines) or 1


_ShownRows = tuple[_Piece, int, range]  # a piece, the row at which it starts, and some of its rows


def show_notebook(
    notebook: Notebook, path: str, links: WorkspaceLinks, first: int = 1
) -> CellStretch[ShownNotebookCell]:
    """Return a notebook's cells from the number `first` on, as many as are drawn at once."""
    return draw_stretch(notebook.cells, first, _CellDrawer(notebook, path, links).draw, MAX_CELLS_SHOWN)


def open_cell(
    notebook: Notebook, path: str, links: WorkspaceLinks, number: int, focus: CellFocus
) -> CellStretch[ShownNotebookCell]:
    """Return a stretch in which one cell is opened and marked, after the cell that leads up to it."""
    drawer = _CellDrawer(notebook, path, links)

    def draw(cell: NotebookCell) -> ShownNotebookCell:
        return drawer.draw(cell, focus if cell.number == number else None)

    stretch = draw_stretch(notebook.cells, number, draw, MAX_CELLS_SHOWN)  # first, so that it has the budget
    if number == 1 or not stretch.cells:
        return stretch
    before = draw_stretch(notebook.cells, number - 1, draw, max_cells=1)
    return replace(stretch, cells=before.cells + stretch.cells, first=number - len(before.cells))


def show_cell_alone(
    notebook: Notebook, path: str, links: WorkspaceLinks, number: int
) -> CellStretch[ShownNotebookCell]:
    """Return a stretch of just one cell, which leads to no others."""
    cells = notebook.cells[number - 1 : number]
    return draw_stretch(cells, 1, _CellDrawer(notebook, path, links).draw)


def coloured_code(locator: Locator, links: WorkspaceLinks) -> SafeString | None:
    """Return the long code of the cell at `locator` again, highlighted, or None if there is no such cell.

    Highlighting is slow, so it waits until the code is unfolded.
    """
    cell = documents.notebook_cell_at(links.tree, locator.path, locator.cell)
    if cell is None:
        return None
    lines = mask(cell.source).rstrip().split("\n")[:MAX_CODE_LINES]
    return code.html_block(
        "\n".join(lines), language=documents.notebook_in(links.tree, locator.path).language
    )


class _CellDrawer:
    """Draws the cells of one notebook."""

    def __init__(self, notebook: Notebook, path: str, links: WorkspaceLinks) -> None:
        self.language = notebook.language
        self.path = path
        self.links = links
        prose = (cell.source for cell in notebook.cells if cell.kind == "markdown")
        self.terms = links.prose_terms.setdefault(path, folding.ProseTerms(prose))

    def draw(self, cell: NotebookCell, focus: CellFocus | None = None) -> ShownNotebookCell:
        """Draw a cell among others or, with a `focus`, opened."""
        at = at_cell(self.path, cell.number)
        pieces = list(_pieces_of(cell))
        parts: list[NotebookPart] = []
        next_row = 0  # the first that is neither drawn nor left out
        for piece, piece_start, rows in (
            _window(pieces, focus) if focus else self._unfolded(pieces, cell.number)
        ):
            lines = piece.lines[rows.start - piece_start : rows.stop - piece_start]
            lines = lines[: code.count_affordable_lines(lines)]
            if (piece.lines and not lines) or not current_budget().blocks.take():
                break
            if rows.start > next_row:
                first_row = max(next_row, rows.start - MAX_ROWS_SHOWN) if focus else next_row
                parts.append(self._left_out(at, rows.start - next_row, first_row))
            parts.append(
                self._draw_lines(piece, lines, focus) if lines else self._draw_whole(piece, cell, at)
            )
            next_row = rows.start + (len(lines) or 1)
        rows_left = sum(piece.row_count for piece in pieces) - next_row
        if rows_left:
            parts.append(self._left_out(at, rows_left, next_row))
        return ShownNotebookCell(cell, at, parts, marked=focus is not None)

    def _unfolded(self, pieces: list[_Piece], number: int) -> Iterator[_ShownRows]:
        """Yield the rows that a cell shows among others: its code, and its printed text less what is folded.

        A picture or a table shows wherever it is.
        """
        code_rows = sum(piece.row_count for piece in pieces if piece.kind == "code")
        printed = [line for piece in pieces if piece.kind != "code" for line in piece.lines or [""]]
        stretches = [range(min(code_rows, MAX_CODE_LINES))]
        for stretch in folding.unfolded_ranges(printed, self.terms, self._rows_of_sources(printed, number)):
            stretches.append(range(code_rows + stretch.start, code_rows + stretch.stop))
        for piece, rows in _with_rows(pieces):
            for stretch in stretches if piece.lines else [rows]:
                if shown := _overlap(rows, stretch):
                    yield piece, rows.start, shown

    def _rows_of_sources(self, printed: list[str], number: int) -> Iterator[int]:
        """Yield the last row with each value of a cell that a number was traced to, as the budget allows."""
        text = "\n".join(printed)
        sources = self.links.sources_in(self.path)
        for value in dict.fromkeys(source.value for source in sources if source.place.cell == number):
            if not current_budget().bytes_read.take(len(text)):
                return
            if (offset := text.rfind(value)) >= 0:
                yield text.count("\n", 0, offset)

    def _left_out(self, at: str, row_count: int, first_row: int) -> NotebookPart:
        return NotebookPart("left_out", url=f"{self.links.open_url(at)}&row={first_row}", row_count=row_count)

    def _draw_lines(self, piece: _Piece, lines: list[str], focus: CellFocus | None) -> NotebookPart:
        if piece.kind == "code" and len(lines) > _MAX_UNFOLDED_CODE_LINES and not focus:
            return NotebookPart("long_code", code.html_block("\n".join(lines)), row_count=piece.row_count)
        find = _as_sought(focus.find) if focus else ""
        if piece.kind in ("output", "stderr") and not find:
            return NotebookPart(piece.kind, folding.output_html(lines))
        markups = code.html_lines(lines, language=self.language if piece.kind == "code" else "")
        for index, line in enumerate(lines):
            if find and find in _as_sought(line):
                markups[index] = format_html("<mark>{}</mark>", markups[index])
        return NotebookPart(piece.kind, mark_safe("\n".join(markups)))

    def _draw_whole(self, piece: _Piece, cell: NotebookCell, at: str) -> NotebookPart:
        if piece.kind == "picture":
            return NotebookPart("picture", url=self._media_url(at, piece.media_index))
        if piece.kind == "html":
            return NotebookPart(
                "html", markdown.render_markup(piece.markup, at, self.links, html_to_safe_html)
            )
        if piece.kind == "prose":
            text = _BARE_EQUATION.sub(_fence_equation, piece.markup)
            image_urls = self._attachment_urls(cell, at)
            return NotebookPart("prose", markdown.render_markup(text, at, self.links, image_urls=image_urls))
        return NotebookPart(piece.kind)

    def _attachment_urls(self, cell: NotebookCell, at: str) -> dict[str, str]:
        urls = {}
        for index, name in enumerate(cell.attachments, len(cell.outputs)):
            for spelling in (name, quote(name)):
                urls[f"attachment:{spelling}"] = self._media_url(at, index)
        return urls

    def _media_url(self, at: str, index: int) -> str:
        return f"{self.links.raw_url(at)}&picture={index}"


def _fence_equation(match: re.Match[str]) -> str:
    return f"\n```math\n{displayed_tex(match['body'], match['name'])}\n```\n" if match["name"] else match[0]


def _pieces_of(cell: NotebookCell) -> Iterator[_Piece]:
    """Yield a cell's source and outputs, less what is empty. One frame draws all of its charts."""
    source = mask(cell.source).rstrip()
    if source and cell.kind == "markdown":
        yield _Piece("prose", markup=source)
    elif source:
        yield _Piece("code" if cell.kind == "code" else "output", source.split("\n"))
    has_chart = False
    for index, output in enumerate(cell.outputs):
        piece = _piece_of_output(output, index)
        if piece and not (has_chart and piece.kind == "chart"):
            has_chart = has_chart or piece.kind == "chart"
            yield piece


def _piece_of_output(output: NotebookOutput, index: int) -> _Piece | None:
    """Return an output in the richest form that is safe to show, or None if it shows nothing."""
    data = output.data
    if notebook_media.picture_type(data):
        return _Piece("picture", media_index=index)
    if notebook_media.PLOTLY_TYPE in data:
        return _Piece("chart")
    html = data.get("text/html", "")
    if "<img" in html or text_of_html(html):
        return _Piece("html", markup=mask(html))
    if typeset := data.get("text/markdown") or data.get("text/latex"):
        return _Piece("prose", markup=mask(typeset))
    if output.text:
        kind: PartKind = "stderr" if output.stream == "stderr" else "output"
        return _Piece("error" if output.is_error else kind, mask(output.text).split("\n"))
    if output.has_picture or any(media_type.startswith(_INTERACTIVE_TYPES) for media_type in data):
        return _Piece("interactive")
    return None


def _with_rows(pieces: list[_Piece]) -> Iterator[tuple[_Piece, range]]:
    start = 0
    for piece in pieces:
        yield piece, range(start, start + piece.row_count)
        start += piece.row_count


def _overlap(rows: range, others: range) -> range:
    return range(max(rows.start, others.start), min(rows.stop, others.stop))


def _ends_of(rows: range, count: int) -> list[range]:
    return [rows] if len(rows) < 2 * count + _MIN_ROWS_LEFT_OUT else [rows[:count], rows[-count:]]


def _window(pieces: list[_Piece], focus: CellFocus) -> Iterator[_ShownRows]:
    """Yield the rows that an opened cell shows. Unless `focus` says which, a long one shows its two ends."""
    all_rows = range(sum(piece.row_count for piece in pieces))
    first_row = focus.first_row
    if first_row is None and (found := _row_holding(pieces, focus.find)) is not None:
        first_row = found - _ROWS_BEFORE_MATCH if len(all_rows) > MAX_ROWS_SHOWN else 0
    if first_row is None:
        windows = _ends_of(all_rows, MAX_ROWS_SHOWN // 2)
    else:
        first_row = max(0, min(first_row, len(all_rows) - 1))
        windows = [range(first_row, first_row + MAX_ROWS_SHOWN)]
    for piece, rows in _with_rows(pieces):
        for window in windows:
            if shown := _overlap(rows, window):
                yield piece, rows.start, shown


def _as_sought(text: str) -> str:
    """Return text without the differences of case and spacing that a quotation of it may have."""
    return " ".join(text.lower().split())


def _row_holding(pieces: list[_Piece], text: str) -> int | None:
    """Return the first row that holds `text`."""
    wanted = _as_sought(text)
    if not wanted:
        return None
    for piece, rows in _with_rows(pieces):
        for row, line in zip(rows, piece.lines or [piece.markup], strict=True):
            if wanted in _as_sought(line):
                return row
    return None
