"""Any file of a workspace, in the form that suits it."""

import posixpath
from dataclasses import dataclass, field
from typing import Literal

from django.utils.html import escape
from django.utils.safestring import SafeString

from workspaces.evidence.locators import Locator, at_page, pointer_line
from workspaces.evidence.model import Evidence
from workspaces.files import documents, pdfs
from workspaces.files.trees import MAX_PARSED_BYTES, FileTree, suffix
from workspaces.rendering import code, markdown, notebooks
from workspaces.rendering.budget import current_budget
from workspaces.rendering.figures import IMAGE_TYPES
from workspaces.rendering.grids import Grid, parse_grid
from workspaces.rendering.latex.showing import ShownLatex, can_show_as_latex, show_latex
from workspaces.rendering.links import WorkspaceLinks
from workspaces.rendering.markdown_parts import MARKDOWN_SUFFIXES, as_plain_markdown
from workspaces.rendering.notebooks import WHOLE_CELL, CellFocus, ShownNotebookCell
from workspaces.rendering.pages import CellPart, ShownCell, show_cells
from workspaces.rendering.sanitising import html_to_safe_html
from workspaces.rendering.stretches import CellStretch
from workspaces.text.masking import mask
from workspaces.text.notebooks import NOTEBOOK_SUFFIX, NotebookError, is_notebook
from workspaces.text.strings import format_count

MAX_LINES_SHOWN = 400
_LINES_BEFORE_MARK = 100
_MAX_GRID_BYTES = 2_000_000
_HTML_SUFFIXES = (".html", ".htm")
_PREVIEW_SUFFIXES = (*MARKDOWN_SUFFIXES, NOTEBOOK_SUFFIX, ".csv", ".tsv", *_HTML_SUFFIXES, *IMAGE_TYPES)

FileForm = Literal[
    "absent",
    "no_such_place",
    "source",
    "output",
    "page",
    "notebook",
    "latex",
    "markdown",
    "grid",
    "frame",
    "image",
    "pdf",
    "binary",
    "postponed",
]


@dataclass(frozen=True)
class SourceLine:
    number: int
    html: SafeString
    marked: bool  # the locator points at it


@dataclass
class ShownFile:
    """A file, ready for a template. Its `kind` says which of the later fields are filled."""

    path: str
    kind: FileForm = "absent"
    size: int = 0
    has_source: bool = False  # it is text
    has_preview: bool = False  # it has a form other than its source
    cut_short: bool = False
    excerpt_at: str = ""  # the locator of the part that is shown, if that is shown alone
    problem: str = ""  # why it is not shown as it was asked for
    html: SafeString | None = None  # for "markdown", and the text of a write-up's "pdf"
    stretch: CellStretch[ShownCell] | CellStretch[ShownNotebookCell] | None = None  # "page" and "notebook"
    parts: list[CellPart] = field(default_factory=list)  # for "output"
    latex: ShownLatex | None = None
    grid: Grid | None = None
    # For "source": a window of its lines, and the lines to point at for the windows before and after.
    lines: list[SourceLine] = field(default_factory=list)
    line_count: int = 0
    earlier_line: int | None = None
    later_line: int | None = None
    preview_line: int = 0  # where the preview shows the marked lines, if it can start at a line
    # For "pdf".
    page: int = 1
    page_count: int = 0

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def page_at(self) -> str:
        """The locator of the PDF page that is shown."""
        return at_page(self.path, self.page)


def parse_locator(tree: FileTree, text: str) -> Locator:
    """Read a locator into `tree`, where a file's own name may look like a locator with a fragment."""
    return Locator(text) if text in tree else Locator.parse(text)


def show_file(
    locator: Locator,
    links: WorkspaceLinks,
    *,
    as_source: bool = False,
    first: int = 1,
    focus: CellFocus = WHOLE_CELL,
) -> ShownFile:
    """Prepare the file at `locator` for display.

    A locator that points into a text file opens its source there, and one of a notebook's cell opens that
    cell at `focus`. A bare path opens the preview from the cell (in LaTeX, the line) `first` on, unless
    `as_source` is set. A file that the page's budget cannot pay for is "postponed", unless a place in it or
    its source was asked for.
    """
    tree = links.tree
    path = locator.path
    if path not in tree:
        return ShownFile(path, "absent")
    extension = suffix(path)
    shown = ShownFile(
        path,
        "binary",  # until a better form is found
        size=tree.files[path].size,
        has_source=extension != ".pdf" and not tree.is_binary(path),
        has_preview=extension in _PREVIEW_SUFFIXES or can_show_as_latex(tree, path),
    )
    asks_for_source = as_source or locator != Locator(path)
    wants_source = asks_for_source or not shown.has_preview
    if extension == ".pdf":
        _fill_in_pdf(shown, links, locator.page or 1)
    elif is_notebook(path) and locator.cell is not None and not as_source:
        _fill_in_notebook(shown, links, locator.cell, focus)
    elif extension in IMAGE_TYPES and not (shown.has_source and wants_source):  # an SVG has a source
        shown.kind = "image"
    elif shown.has_source and (asks_for_source or _pay_for_reading(shown.size)):
        _fill_in_text(shown, locator, links, wants_source=wants_source, first=first)
    elif shown.has_source:
        shown.kind = "postponed"
    return shown


def marked_lines(locator: Locator, text: str, evidence: Evidence) -> tuple[int, int] | None:
    """Return the first and last line that `locator` points at, given its file's `text`."""
    if locator.pointer:
        line = pointer_line(text, locator.pointer)
        if line:
            return line, line
    if locator.cell is not None and evidence.page(locator.path):
        cell = evidence.cell(locator.path, locator.cell)
        return (cell.first_line, cell.last_line) if cell else None
    return locator.lines


def _pay_for_reading(size: int) -> bool:
    """Take a text file from the page's budget, and return whether there was room for it."""
    budget = current_budget()
    return budget.files.take() and budget.bytes_read.take(min(size, MAX_PARSED_BYTES))


def _fill_in_pdf(shown: ShownFile, links: WorkspaceLinks, page: int) -> None:
    """Show a PDF at `page`, or at its last if it has fewer. An unreadable one stays a binary file."""
    try:
        with links.tree.open(shown.path) as file:
            shown.page_count = pdfs.page_count(file)
    except pdfs.UnreadablePdfError:
        return
    shown.kind = "pdf"
    shown.page = min(page, shown.page_count)
    if links.evidence.page(shown.path):
        text = mask(documents.pdf_page_text(links.tree, shown.path, shown.page) or "").strip()
        markup = escape(text).replace("\n", "<br>")
        shown.html = markdown.render_markup(markup, shown.page_at, links, html_to_safe_html)


def _fill_in_notebook(shown: ShownFile, links: WorkspaceLinks, number: int, focus: CellFocus | None) -> None:
    """Show a notebook from a cell on, which is opened if it has a `focus`. A broken one shows its text."""
    path = shown.path
    try:
        notebook = documents.notebook_in(links.tree, path)
    except NotebookError as error:
        shown.problem = f"This notebook cannot be read, so its text is shown. {error}"
        shown.has_preview = False
        _fill_in_source(shown, Locator(path), links)
        return
    if focus and notebook.cell(number):
        shown.stretch = notebooks.open_cell(notebook, path, links, number, focus)
    else:
        shown.stretch = notebooks.show_notebook(notebook, path, links, number)
        if focus:
            shown.problem = (
                f"There is no cell {number:,}. It has {format_count(len(notebook.cells), 'cell')}."
            )
    shown.kind = "notebook" if shown.stretch.cells or not notebook.cells else "postponed"


def _fill_in_text(
    shown: ShownFile, locator: Locator, links: WorkspaceLinks, *, wants_source: bool, first: int
) -> None:
    """Show a text file's preview, or its source if that is wanted or no preview can be made."""
    shown.cut_short = shown.size > MAX_PARSED_BYTES
    path = shown.path
    page = links.evidence.page(path)
    if wants_source:
        _fill_in_source(shown, locator, links)
    elif is_notebook(path):
        _fill_in_notebook(shown, links, first, focus=None)
    elif page and page.kind == "logbook":
        shown.stretch = show_cells(page, links, first)
        shown.kind = "page" if shown.stretch.cells or not page.cells else "postponed"
    elif can_show_as_latex(links.tree, path):
        shown.kind = "latex"
        shown.latex = show_latex(path, links, first)
    elif suffix(path) in MARKDOWN_SUFFIXES:
        shown.kind = "markdown"
        shown.html = markdown.render_markdown(as_plain_markdown(links.masked_text(path), path), path, links)
    elif suffix(path) in _HTML_SUFFIXES:
        shown.kind = "frame"
    elif grid := parse_grid(links.masked_text(path, _MAX_GRID_BYTES), suffix=suffix(path)):
        shown.kind = "grid"
        shown.grid = grid
    else:
        _fill_in_source(shown, locator, links)


def _fill_in_source(shown: ShownFile, locator: Locator, links: WorkspaceLinks) -> None:
    """Show a text file's lines. Of a long one, only a window around the place that `locator` points at."""
    text = links.masked_text(shown.path)
    lines = text.removesuffix("\n").split("\n")
    first_marked, last_marked = marked_lines(locator, text, links.evidence) or (0, 0)
    first_shown = _window_start(first_marked, len(lines))
    first_after = first_shown + MAX_LINES_SHOWN
    # Markdown is slow to highlight, and for little gain.
    filename = "" if suffix(shown.path) in MARKDOWN_SUFFIXES else shown.name
    markups = code.html_lines(lines[first_shown - 1 : first_after - 1], filename=filename)

    shown.kind = "source"
    shown.line_count = len(lines)
    shown.preview_line = first_marked if can_show_as_latex(links.tree, shown.path) else 0
    shown.lines = [
        SourceLine(number, markup, marked=first_marked <= number <= last_marked)
        for number, markup in enumerate(markups, first_shown)
    ]
    if first_shown > 1:
        shown.earlier_line = max(1, first_shown - MAX_LINES_SHOWN + _LINES_BEFORE_MARK)
    if first_after <= len(lines):
        shown.later_line = first_after


def _window_start(marked_line: int, line_count: int) -> int:
    """Return the first line to show: line 1 if the file fits, or else one a little above the mark."""
    if line_count <= MAX_LINES_SHOWN:
        return 1
    return max(1, min(marked_line, line_count) - _LINES_BEFORE_MARK)
