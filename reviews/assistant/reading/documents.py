"""Notebooks, PDFs and pictures, as a model reads them."""

import io
from typing import TYPE_CHECKING

from reviews.assistant.llm.visible import visible_in_file
from reviews.assistant.reading.passages import Block, Passage
from reviews.errors import ActionError
from workspaces.evidence.locators import Locator, at_cell, at_page
from workspaces.files import documents, pdfs
from workspaces.files.trees import FileTree
from workspaces.rendering import notebook_media
from workspaces.text.notebooks import Notebook, NotebookCell
from workspaces.text.strings import byte_size, format_count

if TYPE_CHECKING:
    from PIL.Image import Image

_MAX_OUTPUT_AT_EACH_END = 800  # characters of a cell's output, where the whole notebook is read
_MAX_PICTURES_OF_A_CELL = 4
_MAX_PICTURE_SIDE = 1400
_MAX_PNG_BYTES = 1_000_000  # a plot is far smaller, and a photograph does as well in JPEG
_JPEG_QUALITY = 85


def read_notebook(notebook: Notebook, place: Locator) -> Passage:
    """Read one cell with its pictures, or else all cells with both ends of each long output."""
    extent = format_count(len(notebook.cells), "cell")
    if place.cell is None:
        blocks = [_cell_block(place.path, cell, is_whole=False) for cell in notebook.cells]
        return Passage(
            "cells", extent, blocks, notes=["Read one cell for its pictures and its whole output."]
        )

    cell = notebook.cell(place.cell)
    if cell is None:
        raise ActionError(f"That notebook has {extent}.", "at")
    held = filter(None, map(notebook_media.decode_picture, notebook_media.media_of(cell)))
    shown = show_pictures([picture.data for picture in held])
    return Passage(
        "cells", extent, [_cell_block(place.path, cell, is_whole=True)], shown.pictures, shown.notes
    )


def _cell_block(path: str, cell: NotebookCell, *, is_whole: bool) -> Block:
    source = visible_in_file("cell.md" if cell.kind == "markdown" else "cell", cell.source).text
    at = at_cell(path, cell.number)
    if cell.kind != "code":
        return Block(at, source, cell.kind)

    output = visible_in_file("output", cell.output_text).text
    if not is_whole:
        output = _both_ends(output)
    details = ["code", f"run as [{cell.execution_count}]" if cell.execution_count else "no execution count"]
    if picture_count := sum(1 for each in cell.outputs if each.has_picture):
        details.append(format_count(picture_count, "picture"))
    if not cell.outputs:
        details.append("no output")
    return Block(at, f"{source}\n--- output ---\n{output}" if output else source, ", ".join(details))


def _both_ends(text: str) -> str:
    """Leave out the middle of a long text, in whole lines where it has any."""
    if len(text) <= 3 * _MAX_OUTPUT_AT_EACH_END:
        return text
    head = text[:_MAX_OUTPUT_AT_EACH_END]
    tail = text[-_MAX_OUTPUT_AT_EACH_END:]
    head = head.rpartition("\n")[0] or head
    tail = tail.partition("\n")[2] or tail
    gap = f"[{format_count(len(text) - len(head) - len(tail), 'character')} left out]"
    return f"{head}\n{gap}\n{tail}"


def read_pdf(tree: FileTree, place: Locator) -> Passage:
    """Read the named or the only page with its picture, or else the text of the first pages."""
    try:
        with tree.open(place.path) as file:
            page_count = pdfs.page_count(file)
        extent = format_count(page_count, "page")
        if place.page is None and page_count != 1:
            return _read_all_pages(tree, place.path, page_count)
        number = 1 if place.page is None else place.page
        if not 1 <= number <= page_count:
            raise ActionError(f"That PDF has {extent}.", "at")
        with tree.open(place.path) as file:
            shown = show_pictures([pdfs.page_png(file, number)])
    except pdfs.UnreadablePdfError:
        return Passage("binary", byte_size(tree.files[place.path].size), notes=["This PDF cannot be read."])
    text = documents.pdf_page_text(tree, place.path, number) or ""
    return Passage("pages", extent, [_page_block(place.path, number, text)], shown.pictures, shown.notes)


def _read_all_pages(tree: FileTree, path: str, page_count: int) -> Passage:
    texts = documents.pdf_page_texts(tree, path)
    blocks = [_page_block(path, number, text) for number, text in enumerate(texts, 1)]
    notes = ["Read one page to see it as a picture, with its figures and tables."]
    if page_count > len(texts):
        notes.append(f"The pages after the first {len(texts)} are read one at a time.")
    return Passage("pages", format_count(page_count, "page"), blocks, notes=notes)


def _page_block(path: str, number: int, text: str) -> Block:
    return Block(at_page(path, number), visible_in_file("page", text).text)


def show_pictures(pictures: list[bytes]) -> Passage:
    """Draw the first few pictures again at a size that models take. A note tells of each other."""
    from workspaces.checks.figures.pictures import PictureError, decode_image  # noqa: PLC0415 - slow to load

    shown = Passage("picture")
    for data in pictures[:_MAX_PICTURES_OF_A_CELL]:
        try:
            image = decode_image(data, "RGB")
        except PictureError as error:
            shown.notes.append(f"A picture {error}.")
            continue
        image.thumbnail((_MAX_PICTURE_SIDE, _MAX_PICTURE_SIDE))
        shown.pictures.append(_encode(image))
    if len(pictures) > _MAX_PICTURES_OF_A_CELL:
        shown.notes.append(f"Only the first {_MAX_PICTURES_OF_A_CELL} of {len(pictures)} pictures are shown.")
    return shown


def _encode(image: "Image") -> notebook_media.Picture:
    png = io.BytesIO()
    image.save(png, "PNG")
    if png.tell() <= _MAX_PNG_BYTES:
        return notebook_media.Picture("image/png", png.getvalue())
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    return notebook_media.Picture("image/jpeg", jpeg.getvalue())
