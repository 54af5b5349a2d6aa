"""Search inside all of a workspace's files."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from workspaces.evidence.locators import at_cell, at_lines, at_page
from workspaces.evidence.model import Evidence
from workspaces.files import documents
from workspaces.files.trees import MAX_PARSED_BYTES, FileTree, ancestors, suffix
from workspaces.text.masking import mask
from workspaces.text.notebooks import NotebookError, is_notebook
from workspaces.text.strings import each_line

MIN_QUERY_LENGTH = 2
MAX_QUERY_LENGTH = 200
MAX_BYTES_SEARCHED = 200_000_000
MAX_HITS = 200
MAX_HITS_PER_FILE = 10
MAX_HITS_COUNTED = 10_000  # in one file, beyond those that are given
_MAX_FILES_TO_SEARCH_ALL_PDFS = 3
_MAX_SMALL_FILE_BYTES = 1_000_000
_CONTEXT_LENGTH = 70  # characters on each side of a match


@dataclass(frozen=True)
class SearchHit:
    """The first match on one line, with the text around it."""

    path: str
    line: int  # within its cell or page, if it has one
    before: str
    match: str
    after: str
    cell: int | None = None  # of a notebook
    page: int | None = None  # of a PDF

    @property
    def label(self) -> str:
        """Its place in its file, in the fewest words."""
        if self.cell:
            return f"cell {self.cell}"
        return f"page {self.page}" if self.page else str(self.line)

    @property
    def text(self) -> str:
        return self.before + self.match + self.after

    @property
    def at(self) -> str:
        if self.cell:
            return at_cell(self.path, self.cell)
        return at_page(self.path, self.page) if self.page else at_lines(self.path, self.line)


@dataclass
class FileSearch:
    """What a search found, and what it had to leave out."""

    hits: list[SearchHit] = field(default_factory=list)
    has_more: bool = False
    left_out: dict[str, int] = field(default_factory=dict)  # how many more lines a file has, by its path
    not_searched: list[str] = field(default_factory=list)  # wholly or in part, for their size
    pdfs_not_searched: list[str] = field(default_factory=list)


def search_files(
    tree: FileTree, query: str, evidence: Evidence | None = None, *, hits_per_file: int = MAX_HITS_PER_FILE
) -> FileSearch:
    """Search the text files of `tree`, and the PDFs that are its write-up, without regard to case.

    Other PDFs are slow to read, so they are searched only where they are nearly all that there is to search.
    The author's own files come first, and of those the small ones, so that neither vendored code nor one
    large log can hide the rest.
    """
    pdf_paths = {page.path for page in evidence.pages if page.kind == "pdf"} if evidence else set()
    all_pdf_paths = [path for path in tree if suffix(path) == ".pdf"]
    if len(tree) <= _MAX_FILES_TO_SEARCH_ALL_PDFS:
        pdf_paths.update(all_pdf_paths)
    of_others = {path.rstrip("/") for path in evidence.not_the_authors} if evidence else set()

    def place_in_order(path: str) -> tuple[bool, bool]:
        is_someone_elses = not of_others.isdisjoint(ancestors(path))
        return is_someone_elses, tree.files[path].size > _MAX_SMALL_FILE_BYTES

    file_search = FileSearch(pdfs_not_searched=[path for path in all_pdf_paths if path not in pdf_paths])
    bytes_left = MAX_BYTES_SEARCHED
    for path in sorted(tree, key=place_in_order):
        if len(file_search.hits) >= MAX_HITS:
            file_search.has_more = True
            break
        if path not in pdf_paths and tree.is_binary(path):
            continue
        size = tree.files[path].size
        byte_limit = min(bytes_left, MAX_PARSED_BYTES)
        if size > byte_limit:
            file_search.not_searched.append(path)
        if byte_limit > 0:
            all_hits = _hits_in_file(tree, path, byte_limit, query.lower(), is_pdf=path in pdf_paths)
            file_search.hits += islice(all_hits, hits_per_file)
            if further_count := sum(1 for _ in islice(all_hits, MAX_HITS_COUNTED)):
                file_search.has_more = True
                file_search.left_out[path] = further_count
        bytes_left -= min(size, MAX_PARSED_BYTES)
    return file_search


def _hits_in_file(
    tree: FileTree, path: str, byte_limit: int, lower_query: str, *, is_pdf: bool
) -> Iterator[SearchHit]:
    """Yield a file's hits: by page in a PDF, by cell in a readable notebook, and otherwise by line."""
    if is_pdf:
        for number, text in enumerate(documents.pdf_page_texts(tree, path), 1):
            yield from (replace(hit, page=number) for hit in _hits_in_text(path, text, lower_query))
        return
    if is_notebook(path) and tree.files[path].size <= byte_limit:
        with suppress(NotebookError):
            for cell in documents.notebook_in(tree, path).cells:
                text = f"{cell.source}\n{cell.output_text}"
                yield from (replace(hit, cell=cell.number) for hit in _hits_in_text(path, text, lower_query))
            return
    yield from _hits_in_text(path, tree.text(path, byte_limit), lower_query)


def _hits_in_text(path: str, text: str, lower_query: str) -> Iterator[SearchHit]:
    """Yield a hit for each line that has the query once likely secrets are masked."""
    if lower_query not in text.lower():  # masking is slow, and most files have no hit
        return
    for line_number, line in enumerate(each_line(mask(text, keep_lines=True)), 1):
        start = line.lower().find(lower_query)
        if start >= 0:
            end = start + len(lower_query)
            before = _context_before(line, start)
            after = _context_after(line, end)
            yield SearchHit(path, line_number, before, line[start:end], after)


def _context_before(line: str, start: int) -> str:
    context = line[max(0, start - _CONTEXT_LENGTH) : start].lstrip()
    return f"…{context}" if start > _CONTEXT_LENGTH else context


def _context_after(line: str, end: int) -> str:
    context = line[end : end + _CONTEXT_LENGTH]
    return f"{context}…" if len(line) > end + _CONTEXT_LENGTH else context
