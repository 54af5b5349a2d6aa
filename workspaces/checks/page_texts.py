"""The text of a repository's pages, as blocks that the checks read as they do a logbook's."""

import re
from collections.abc import Iterator
from dataclasses import replace

from workspaces.evidence.fences import MarkdownBlock, split_blocks
from workspaces.evidence.locators import at_cell, at_page
from workspaces.evidence.model import Page
from workspaces.files import documents
from workspaces.files.trees import FileTree
from workspaces.text.notebooks import NotebookError
from workspaces.text.patterns import lazy_pattern

_BIBLIOGRAPHY_HEADING = lazy_pattern(r"(?:\d+\.? +)?(?:references|bibliography)", re.IGNORECASE)
# "Appendix", or a heading that is numbered with a letter, as in "A Proofs" or "B.1 MORE RESULTS".
_APPENDIX_HEADING = lazy_pattern(r"(?i:appendi|supplementary).{0,60}|[A-H](?:\.\d)* [A-Z][A-Za-z -]{3,50}")
_SECTION_NUMBER = lazy_pattern(r"^\d{1,2}(?:\.\d{1,2})+\.?(?= [A-Z][A-Za-z]{2})")


def blocks_of_page(tree: FileTree, page: Page) -> Iterator[MarkdownBlock]:
    """Yield what the author wrote on a page. Of a notebook that is its Markdown, and LaTeX is one block."""
    if page.kind == "notebook":
        yield from _markdown_in_notebook(tree, page.path)
    elif page.kind == "pdf":
        yield from _pdf_pages(tree, page.path)
    elif page.kind == "latex":
        yield MarkdownBlock(tree.text(page.path), first_line=1)
    else:
        yield from split_blocks(tree.text(page.path).split("\n"))


def _markdown_in_notebook(tree: FileTree, path: str) -> Iterator[MarkdownBlock]:
    try:
        cells = documents.notebook_in(tree, path).cells
    except NotebookError:  # which the reader reports
        return
    for cell in cells:
        if cell.kind == "markdown":
            for block in split_blocks(cell.source.split("\n")):
                yield replace(block, place=at_cell(path, cell.number))


def _pdf_pages(tree: FileTree, path: str) -> Iterator[MarkdownBlock]:
    """Yield each page's text, without the numbers of its sections and without the bibliography."""
    is_in_bibliography = False
    for number, text in enumerate(documents.pdf_page_texts(tree, path), 1):
        lines = []
        for line in map(str.strip, text.split("\n")):
            if _BIBLIOGRAPHY_HEADING.fullmatch(line):
                is_in_bibliography = True
            elif _APPENDIX_HEADING.fullmatch(line):
                is_in_bibliography = False
            lines.append("" if is_in_bibliography else _SECTION_NUMBER.sub("", line))
        yield MarkdownBlock("\n".join(lines), first_line=1, place=at_page(path, number))
