"""One stretch of a file on its own, such as the lines, the cell or the page that states a claim."""

import posixpath
from collections.abc import Iterable
from dataclasses import replace

from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.locators import Locator, at_lines
from workspaces.evidence.model import Page
from workspaces.files import documents
from workspaces.files.trees import suffix
from workspaces.rendering import code, markdown, notebooks
from workspaces.rendering.budget import current_budget
from workspaces.rendering.files import (
    MAX_LINES_SHOWN,
    ShownFile,
    SourceLine,
    marked_lines,
    parse_locator,
    show_file,
)
from workspaces.rendering.folding import ProseTerms
from workspaces.rendering.latex.showing import can_show_as_latex, show_latex_lines
from workspaces.rendering.links import WorkspaceLinks
from workspaces.rendering.markdown_parts import MARKDOWN_SUFFIXES, as_plain_markdown, lines_on_their_own
from workspaces.rendering.pages import show_cells, show_output
from workspaces.text.notebooks import is_notebook

_LOG_SUFFIXES = (".log", ".txt", ".out")


def render_excerpt(locator: str, links: WorkspaceLinks) -> ShownFile:
    """Prepare just what `locator` names: some lines, a cell, or a page of a PDF. A bare path is all its file.

    `parts/file.html` draws the result, given as `file`. `parts/excerpt.html` adds a link to its place.
    """
    place = parse_locator(links.tree, locator)
    path = place.path
    if path not in links.tree or place == Locator(path):
        return show_file(place, links)
    if not links.pay_for_quoting(path):
        return ShownFile(path, "postponed", excerpt_at=locator)
    if suffix(path) == ".pdf" or links.tree.is_binary(path):
        return replace(show_file(place, links), excerpt_at=locator)
    if is_notebook(path) and place.cell is not None:
        return replace(_notebook_cell(place, links), excerpt_at=locator)
    return replace(_lines(place, links), excerpt_at=locator)


def render_as_evidence(path: str, prose: Iterable[str], links: WorkspaceLinks) -> ShownFile:
    """Prepare a whole file. A log is shown as an output, which keeps in view what the `prose` is about."""
    shown = show_file(Locator(path), links)
    if shown.kind != "source" or suffix(path) not in _LOG_SUFFIXES:
        return shown
    block = MarkdownBlock(links.masked_text(path), first_line=1)
    return replace(shown, kind="output", parts=list(show_output(block, path, ProseTerms(prose), links)))


def _notebook_cell(place: Locator, links: WorkspaceLinks) -> ShownFile:
    cell = documents.notebook_cell_at(links.tree, place.path, place.cell)
    if cell is None:
        return _nothing_there(place)
    notebook = documents.notebook_in(links.tree, place.path)
    stretch = notebooks.show_cell_alone(notebook, place.path, links, cell.number)
    return ShownFile(place.path, "notebook" if stretch.cells else "postponed", stretch=stretch)


def _lines(place: Locator, links: WorkspaceLinks) -> ShownFile:
    path = place.path
    lines = links.quoted_lines(path)
    text = "\n".join(lines)
    if not current_budget().bytes_read.take(len(text)):  # each excerpt searches its file again
        return ShownFile(path, "postponed")
    first, last = marked_lines(place, text, links.evidence) or (0, 0)
    if not 1 <= first <= len(lines):
        return _nothing_there(place)
    last = min(last, len(lines))
    page = links.evidence.page(path)
    if page and (cells := _cells_unless_one_of_prose(page, first, last, links)):
        return cells
    if can_show_as_latex(links.tree, path):
        return ShownFile(path, "latex", latex=show_latex_lines(path, links, first, last))
    if suffix(path) in MARKDOWN_SUFFIXES:
        chosen = lines_on_their_own(as_plain_markdown(text, path).split("\n"), first, last)
        html = markdown.render_markup(chosen, at_lines(path, first, last), links)
        return ShownFile(path, "markdown", html=html)
    chosen_lines = lines[first - 1 : last][:MAX_LINES_SHOWN]
    markups = code.html_lines(
        chosen_lines[: code.count_affordable_lines(chosen_lines)], filename=posixpath.basename(path)
    )
    source_lines = [SourceLine(number, markup, marked=False) for number, markup in enumerate(markups, first)]
    return ShownFile(path, "source", lines=source_lines, line_count=last - first + 1)


def _cells_unless_one_of_prose(page: Page, first: int, last: int, links: WorkspaceLinks) -> ShownFile | None:
    """Show the cells of a logbook's page, cut to some lines. Lines of one cell of prose are just Markdown."""
    cells = tuple(
        replace(cell, first_line=max(cell.first_line, first), last_line=min(cell.last_line, last))
        for cell in page.cells
        if cell.first_line <= last and first <= cell.last_line
    )
    if [cell.kind for cell in cells] in ([], ["markdown"]):
        return None
    stretch = show_cells(replace(page, cells=cells), links)
    return ShownFile(page.path, "page" if stretch.cells else "postponed", stretch=stretch)


def _nothing_there(place: Locator) -> ShownFile:
    return ShownFile(place.path, "no_such_place")
