"""A tree's notebooks and PDFs, parsed. The last few are kept, since a page asks again for each picture."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from workspaces.files import pdfs
from workspaces.files.trees import MAX_PARSED_BYTES, FileTree
from workspaces.text.notebooks import Notebook, NotebookCell, NotebookError, is_notebook, read_notebook
from workspaces.text.strings import make_storable, size_against_limit

MAX_PDF_PAGES = 100
_MAX_PAGE_CHARACTERS = 50_000


@dataclass(frozen=True)
class _FileByHash:
    """A file of a tree, which equals any other with the same bytes."""

    sha256: str
    tree: FileTree = field(compare=False)
    path: str = field(compare=False)


def notebook_in(tree: FileTree, path: str) -> Notebook:
    """Return the notebook at `path`, or raise `NotebookError`."""
    blob = tree.files[path]
    if blob.size > MAX_PARSED_BYTES:
        raise NotebookError(f"It is {size_against_limit(blob.size, MAX_PARSED_BYTES)}.")
    return _parsed_notebook(_FileByHash(blob.sha256, tree, path))


@lru_cache(maxsize=4)
def _parsed_notebook(file: _FileByHash) -> Notebook:
    return read_notebook(file.tree.text(file.path))


def notebook_cell_at(tree: FileTree, path: str, number: int | None) -> NotebookCell | None:
    """Return a cell, if the file is a notebook that can be read and has a cell of that number."""
    if number is None or not is_notebook(path) or path not in tree:
        return None
    try:
        return notebook_in(tree, path).cell(number)
    except NotebookError:
        return None


def pdf_page_text(tree: FileTree, path: str, number: int) -> str | None:
    """Return the text of a PDF's page, counted from 1, or None if the file has no such page to read."""
    try:
        with tree.open(path) as file, pdfs.open_pdf(file) as document:
            if not 1 <= number <= len(document):
                return None
            return text_of_page(document[number - 1])
    except pdfs.UnreadablePdfError:
        return None


def pdf_page_texts(tree: FileTree, path: str) -> list[str]:
    """Return the text of each of a PDF's first pages. One that cannot be read has none."""
    try:
        with tree.open(path) as file, pdfs.open_pdf(file) as document:
            return [text_of_page(page) for page in islice(document, MAX_PDF_PAGES)]
    except pdfs.UnreadablePdfError:
        return []


def text_of_page(page: Any) -> str:
    """Return a page's text with Unix line ends, joining the words that PDFium marks as hyphenated."""
    text = page.get_textpage().get_text_bounded()[:_MAX_PAGE_CHARACTERS]
    return make_storable(text).replace("\r\n", "\n").replace("\ufffe", "").replace("\x02", "")
