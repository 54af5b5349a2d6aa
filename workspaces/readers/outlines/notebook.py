"""Outline a Jupyter notebook. Each block lies at its cell."""

from collections.abc import Iterator

from workspaces.evidence.locators import at_cell
from workspaces.files.documents import notebook_in
from workspaces.readers.base import TolerantFiles
from workspaces.readers.outlines.markdown import markdown_blocks
from workspaces.readers.outlines.model import MAX_OUTLINED_BYTES, MAX_OUTLINED_LINES, Block, Outline
from workspaces.text.notebooks import NotebookCell, NotebookError

_MAX_OUTPUT_KEPT = 2000


def outline_notebook(files: TolerantFiles, path: str) -> Outline | None:
    """Return the outline of a notebook. A broken one has none, and becomes a finding."""
    try:
        notebook = notebook_in(files.tree, path)
    except NotebookError as error:
        files.add_finding("unreadable", f"This notebook could not be read. {error}", path)
        return None
    blocks: list[Block] = []
    room = MAX_OUTLINED_BYTES
    for cell in notebook.cells:
        room -= len(cell.source)
        if room > 0 and len(blocks) < MAX_OUTLINED_LINES:
            blocks += _blocks_of_cell(cell, at_cell(path, cell.number), notebook.language)
    return Outline(path, "notebook", tuple(blocks))


def _blocks_of_cell(cell: NotebookCell, at: str, language: str) -> Iterator[Block]:
    if cell.kind == "markdown":
        yield from markdown_blocks(cell.source, lambda first, last: at)
    elif cell.kind == "code" and cell.source.strip():
        yield Block("code", cell.source, at, language=language)
    if any(not output.is_error and output.stream != "stderr" for output in cell.outputs):
        yield Block("output", cell.output_text[-_MAX_OUTPUT_KEPT:], at)
