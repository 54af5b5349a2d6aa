"""Check that a cited place exists, and quote it."""

from typing import TypedDict

from reviews.cases import traces
from reviews.errors import ActionError
from reviews.models import Revision
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Evidence
from workspaces.files import attached, documents
from workspaces.files.trees import FileTree, suffix
from workspaces.rendering import events
from workspaces.rendering.files import marked_lines, parse_locator
from workspaces.rendering.latex.showing import LATEX_SUFFIX
from workspaces.rendering.markdown_parts import MARKDOWN_SUFFIXES
from workspaces.text.masking import mask
from workspaces.text.notebooks import NotebookCell
from workspaces.text.strings import one_line

MAX_CITATIONS = 50
_MAX_LINES_QUOTED = 12
_MAX_LINES_QUOTED_OF_A_PAGE = 70  # what is meant may stand anywhere on it
_FIRST_OUTPUT_LINES = 3
_MAX_CHARACTERS_PER_LINE = 240
_MAX_CHARACTERS_OF_PROSE = 2400  # shared among the lines, since one may be a whole paragraph
_PROSE_SUFFIXES = (*MARKDOWN_SUFFIXES, LATEX_SUFFIX)


class Citation(TypedDict):
    """A cited place, as it is stored with a verdict or grade."""

    at: str  # a locator
    text: str  # what stands there; empty for a whole file


def quote_citation(revision: Revision, at: str, *, field: str = "citations") -> Citation:
    """Quote the file, place in a file or trace event that `at` names, with likely secrets masked.

    If there is no such place, raise an ActionError that blames the input `field`.
    """
    tree = traces.tree_for_locator(revision, at)
    locator = parse_locator(tree, at)
    if locator.path not in tree:
        raise ActionError(f"“{one_line(locator.path)}” is not a file of this revision.", field)

    if locator.event:
        located = traces.locate_event(traces.traces_of_revision(revision), at)
        if located is None:
            raise ActionError(f"“{one_line(at)}” is not an event of this revision's traces.", field)
        _, event = located
        return {"at": at, "text": events.quote_event(event)}

    text = _quote_place(tree, locator, revision.workspace.evidence)
    if text is None:
        raise ActionError(f"“{one_line(at)}” points at nothing in that file.", field)
    return {"at": at, "text": text}


def _quote_place(tree: FileTree, locator: Locator, evidence: Evidence) -> str | None:
    """Return what stands at a place in a file, or None if the file has no such place."""
    if locator == Locator(locator.path):
        if attached.is_rerun_summary(locator.path):  # its name would tell a reader nothing
            return _shortened_quotation(mask(tree.text(locator.path)).splitlines())
        return ""
    if locator.page is not None:
        page_text = documents.pdf_page_text(tree, locator.path, locator.page)
        if page_text is None:
            return None
        return _shortened_quotation(mask(page_text).strip().split("\n"), _MAX_LINES_QUOTED_OF_A_PAGE)
    if cell := documents.notebook_cell_at(tree, locator.path, locator.cell):
        return _quote_cell(cell)

    text = mask(tree.text(locator.path), keep_lines=True)
    lines = text.removesuffix("\n").split("\n")
    first_line, last_line = marked_lines(locator, text, evidence) or (0, 0)
    if first_line < 1 or last_line > len(lines):
        return None
    is_prose = suffix(locator.path) in _PROSE_SUFFIXES
    return _shortened_quotation(lines[first_line - 1 : last_line], is_prose=is_prose)


def _quote_cell(cell: NotebookCell) -> str:
    """Quote the start of a cell's source, and both ends of its output: a result usually comes last."""
    source = _shortened_quotation(mask(cell.source).strip("\n").split("\n"), is_prose=cell.kind == "markdown")
    outputs = ["[a picture]" if output.has_picture else output.text for output in cell.outputs]
    printed = "\n".join(filter(None, outputs))
    if not printed:
        return f"{source}\n\nNo output." if cell.kind == "code" else source
    lines = mask(printed).split("\n")
    if len(lines) > _MAX_LINES_QUOTED:
        last_count = _MAX_LINES_QUOTED - _FIRST_OUTPUT_LINES - 1
        lines = [*lines[:_FIRST_OUTPUT_LINES], "…", *lines[-last_count:]]
    return f"{source}\n\nOutput:\n{_shortened_quotation(lines)}"


def _shortened_quotation(
    lines: list[str], max_lines: int = _MAX_LINES_QUOTED, *, is_prose: bool = False
) -> str:
    """Join the first few lines, with an ellipsis wherever something is cut off."""
    first_lines = lines[:max_lines]
    width = _MAX_CHARACTERS_PER_LINE
    if is_prose:
        long_count = sum(1 for line in first_lines if len(line) > width)
        width = max(width, _MAX_CHARACTERS_OF_PROSE // max(1, long_count))
    quoted = [line[:width] + "…" if len(line) > width else line for line in first_lines]
    if len(lines) > max_lines:
        quoted.append("…")
    return "\n".join(quoted)
