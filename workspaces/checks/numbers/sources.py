"""Which texts a number may have come from: outputs and data, never prose, code or the paper."""

import posixpath
import re
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.documents import CellOutputDocument, DataDocument, JsonDocument, TextDocument
from workspaces.evidence.fences import OUTPUT_LANGUAGES
from workspaces.files.documents import notebook_in
from workspaces.files.trees import MAX_PARSED_BYTES, suffix
from workspaces.text.notebooks import NotebookError, is_notebook
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import byte_size
from workspaces.text.tables import TABLE_SUFFIXES, find_separator

MAX_DATA_BYTES = 200_000_000
# A text reads as prose if it has this many words, and this share of them are joining words.
MIN_PROSE_WORDS = 6
MIN_JOINING_SHARE = 0.15
MAX_PROSE_SAMPLE = 20_000  # the characters by which a text file is judged

_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_LOG_SUFFIXES = (".log", ".out", ".txt", ".dat", ".yaml", ".yml")
_DATA_SUFFIXES = (".json", *_JSON_LINES_SUFFIXES, *_LOG_SUFFIXES, *TABLE_SUFFIXES)
_TOOLING_FILE_NAME = lazy_pattern(
    r"requirements.*\.txt|package(-lock)?\.json|environment\.ya?ml|licen[cs]e.*", re.IGNORECASE
)
_JOINING_WORDS = frozenset(
    re.findall(r"\w+", "the of a an and is are was were that this which it to in for with we as")
)


def source_documents(workspace: CheckedWorkspace) -> Iterator[DataDocument]:
    """Yield the documents to search, those closest to the computation first.

    That order is the outputs of runs and notebooks, results and logs, JSON, other files, and then the data
    behind figures. An output or log that repeats a sentence of the write-up is no source for it, so such
    lines are emptied.
    """
    write_up_sentences = _write_up_sentences(workspace)
    yield from _run_outputs(workspace, write_up_sentences)
    yield from _notebook_outputs(workspace, write_up_sentences)
    yield from _data_files(workspace, write_up_sentences)
    yield from _figure_data(workspace)


def _write_up_sentences(workspace: CheckedWorkspace) -> set[str]:
    """Return the lines of the write-up that read as prose, stripped."""
    sentences: set[str] = set()
    for blocks in workspace.prose.values():
        for block in blocks:
            sentences.update(line.strip() for line in block.text.split("\n") if _reads_as_prose(line))
    return sentences


def _run_outputs(workspace: CheckedWorkspace, write_up_sentences: set[str]) -> Iterator[DataDocument]:
    for page_block in workspace.page_blocks:
        block = page_block.block
        if block.language in OUTPUT_LANGUAGES:
            text = _remove_sentences(block.text, write_up_sentences)
            yield TextDocument(page_block.path, text, block.first_line)


def _notebook_outputs(workspace: CheckedWorkspace, write_up_sentences: set[str]) -> Iterator[DataDocument]:
    """Yield what each cell of the author's notebooks printed, the write-up's first. An error is no result."""
    pages = [page.path for page in workspace.evidence.pages]
    bytes_left = MAX_DATA_BYTES
    for path in filter(is_notebook, [*pages, *workspace.own_files]):
        bytes_left -= min(workspace.tree.files[path].size, MAX_PARSED_BYTES)
        if bytes_left < 0:
            workspace.note_skipped(
                f"The search stopped at {path}, after {byte_size(MAX_DATA_BYTES)} of notebooks."
            )
            return
        try:
            cells = notebook_in(workspace.tree, path).cells
        except NotebookError as error:
            workspace.note_skipped(f"The notebook {path} cannot be read. {error}", path)
            continue
        for cell in cells:
            if text := "\n".join(output.text for output in cell.outputs if not output.is_error):
                yield CellOutputDocument(path, cell.number, _remove_sentences(text, write_up_sentences))


def _data_files(workspace: CheckedWorkspace, write_up_sentences: set[str]) -> Iterator[DataDocument]:
    target_outputs = {target.path for target in workspace.evidence.targets}
    bytes_left = MAX_DATA_BYTES
    results = {*workspace.evidence.result_files, *workspace.evidence.logs}
    for path in sorted(
        workspace.own_files, key=lambda path: (path not in results, *_json_then_shallow_first(path))
    ):
        if path not in results and not _is_data_file(path, target_outputs):
            continue
        if _is_left_by_tex(workspace, path):
            continue
        text = workspace.read_text(path)
        bytes_left -= len(text)
        if bytes_left < 0:
            workspace.note_skipped(
                f"The search stopped at {path}, after {byte_size(MAX_DATA_BYTES)} of data."
            )
            return
        if document := _parse_data_file(path, text, write_up_sentences):
            yield document


def _is_left_by_tex(workspace: CheckedWorkspace, path: str) -> bool:
    """Return whether a file is the log or the bookmarks of a document, which repeat its words."""
    stem, ending = posixpath.splitext(path)
    return ending in (".log", ".out") and f"{stem}.tex" in workspace.tree


def _json_then_shallow_first(path: str) -> tuple[bool, int]:
    return suffix(path) != ".json", path.count("/")


def _is_data_file(path: str, target_outputs: set[str]) -> bool:
    """Return whether a file may hold results. TeX and Markdown do only as a target's output."""
    is_typeset_output = path in target_outputs and suffix(path) in (".tex", ".md")
    if suffix(path) not in _DATA_SUFFIXES and not is_typeset_output:
        return False
    return not _TOOLING_FILE_NAME.fullmatch(posixpath.basename(path))


def _parse_data_file(path: str, text: str, write_up_sentences: set[str]) -> DataDocument | None:
    """Return a file as a document, or None for prose: a draft of the write-up is no source for it."""
    file_suffix = suffix(path)
    if file_suffix in _JSON_LINES_SUFFIXES:
        return JsonDocument(path, text, first_line=1)
    if file_suffix == ".json":
        try:
            return JsonDocument(path, text)
        except (ValueError, RecursionError):  # it may have one document to a line
            return JsonDocument(path, text, first_line=1)
    if file_suffix in TABLE_SUFFIXES:
        return TextDocument(path, text, separator=find_separator(text, suffix=file_suffix))
    if file_suffix == ".txt" and _reads_as_prose(text[:MAX_PROSE_SAMPLE]):
        return None
    return TextDocument(path, _remove_sentences(text, write_up_sentences))


def _figure_data(workspace: CheckedWorkspace) -> Iterator[DataDocument]:
    for page_block in workspace.page_blocks:
        block = page_block.block
        if block.language == "raw":
            separator = "," if _looks_like_csv(block.text) else ""
            yield TextDocument(page_block.path, block.text, block.first_line, separator)


def _looks_like_csv(text: str) -> bool:
    first_line, _, _ = text.partition("\n")
    is_json = text.lstrip().startswith(("[", "{"))
    return "," in first_line and not is_json


def _reads_as_prose(text: str) -> bool:
    words = text.lower().split()
    if len(words) < MIN_PROSE_WORDS:
        return False
    return sum(map(_JOINING_WORDS.__contains__, words)) >= MIN_JOINING_SHARE * len(words)


def _remove_sentences(text: str, sentences: set[str]) -> str:
    """Empty each line that is one of the sentences. The others keep their line numbers."""
    return "\n".join("" if line.strip() in sentences else line for line in text.split("\n"))
