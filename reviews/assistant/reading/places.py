"""Find what a locator or a folder's path names in a revision, and read it."""

import json
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest

from reviews.assistant.checked_quotations import advice_on_path
from reviews.assistant.llm.file_sources import FileSources
from reviews.assistant.llm.visible import visible_in_markup
from reviews.assistant.reading import documents, folders
from reviews.assistant.reading.passages import Block, Passage, page_of
from reviews.cases import traces
from reviews.errors import ActionError
from reviews.models import Revision
from workspaces.evidence.locators import Locator, path_of, pointer_offset
from workspaces.evidence.model import Evidence, Target
from workspaces.files.documents import notebook_in
from workspaces.files.trees import FileTree, suffix
from workspaces.rendering.events import describe_ending
from workspaces.rendering.files import marked_lines, parse_locator
from workspaces.storage import store
from workspaces.text.notebooks import NotebookError, is_notebook
from workspaces.text.strings import byte_size, each_line, format_count, line_at, one_line, span_of_lines
from workspaces.traces.events import EventTextField

PAPER_PATH = "@paper.pdf"  # the organizers' copy of the paper, which is no file of the submission
CONTEXT_LINES = 10  # on each side of the lines that were asked for
_MAX_OPENING_LENGTH = 1600
_MAX_LINES_NAMED = 10
_CONTEXT_IN_A_LONG_LINE = 80  # characters before a value
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")
_EVENT_FIELDS: tuple[EventTextField, ...] = ("input", "diff", "output")


def read_place(revision: Revision, at: str, start: int = 0) -> Passage:
    """Return one page of what stands at a locator, or of a folder's listing. "" is the top folder.

    It is what a person sees, with likely secrets masked. If there is no such place, raise an ActionError
    that says what there is.
    """
    return page_of(_read_whole(revision, at), start)


def opening_of_target(revision: Revision, target: Target) -> str:
    """Return the first words of the page or stretch that states a target, or "" if only a record does."""
    if not target.excerpts and revision.workspace.evidence.page(target.path) is None:
        return ""
    try:
        passage = _read_whole(revision, target.excerpts[0] if target.excerpts else target.path, context=0)
    except ActionError:
        return ""
    lines = [line for block in passage.blocks for line in block.text.split("\n") if line.strip()]
    opening = "\n".join(lines)
    return opening if len(opening) <= _MAX_OPENING_LENGTH else f"{opening[:_MAX_OPENING_LENGTH]}…"


def tree_with_place(revision: Revision, at: str) -> FileTree:
    """Return the files in which to look for a place, which may be in the organizers' copy of the paper."""
    paper = revision.submission.paper if path_of(at) == PAPER_PATH else None
    if paper and paper.pdf_sha256:
        return FileTree.from_contents({PAPER_PATH: store.read_blob(paper.pdf_sha256)})
    return traces.tree_for_locator(revision, at)


def _read_whole(revision: Revision, at: str, context: int = CONTEXT_LINES) -> Passage:
    evidence = revision.workspace.evidence
    tree = tree_with_place(revision, at)
    if at not in tree:
        at = at.strip().removeprefix("./").lstrip("/")
    place = parse_locator(tree, at)
    if place.path not in tree:
        folder = "" if at == "." else at.rstrip("/")
        if not tree.under(folder):
            raise ActionError(advice_on_path(tree, place.path), "at")
        return folders.read_folder(tree, folder, kept_closed=evidence.not_the_authors)

    if place.event:
        return _read_event(revision, at)
    if suffix(place.path) == ".pdf":
        return documents.read_pdf(tree, place)
    if suffix(place.path) in _PICTURE_SUFFIXES:
        return documents.show_pictures([tree.read(place.path)])
    if is_notebook(place.path) and not (place.lines or place.pointer):
        with suppress(NotebookError):  # a damaged one is read as text
            return documents.read_notebook(notebook_in(tree, place.path), place)
    return _read_lines(tree, place, evidence, context)


def _read_event(revision: Revision, at: str) -> Passage:
    located = traces.locate_event(traces.traces_of_revision(revision), at)
    index = located[0].open_index() if located else None
    if located is None or index is None:
        raise ActionError(f"“{one_line(at)}” is not an event of this revision's traces.", "at")
    event = located[1]
    with index:
        texts = {name: index.text(event.sequence, name) for name in _EVENT_FIELDS}
    blocks = [Block(event.at, visible_in_markup(text), name) for name, text in texts.items() if text]
    details = [f"event {event.sequence}", event.kind, event.tool, describe_ending(event)]
    return Passage("event", ", ".join(filter(None, details)), blocks)


def _read_lines(tree: FileTree, place: Locator, evidence: Evidence, context: int) -> Passage:
    """Read a text file, or the lines that a place names with `context` more on each side."""
    source, omissions = FileSources(tree, evidence, barred=set()).read(place.path)
    if source is None:
        size = byte_size(tree.files[place.path].size)
        return Passage("binary", size, notes=[f"This file is {omissions[0]}."])

    line_count = source.text.count("\n") + 1
    whole = Passage(
        "lines",
        format_count(line_count, "line"),
        [Block(place.path, source.text, first_line=1)],
        notes=[f"Left out: {omission}." for omission in omissions],
    )
    if omissions and (changed := _lines_that_lost_text(tree.text(place.path), source.text)):
        whole.notes.append(f"These lines are not shown whole: {changed}. A search finds what they hold.")
    if place == Locator(place.path):
        return whole
    first, last = marked_lines(place, source.text, evidence) or (0, 0)
    if not 1 <= first <= line_count:
        raise ActionError(f"That file has no such place. It has {whole.extent}.", "at")
    if place.pointer:
        return replace(whole, blocks=[_json_value(place.path, place.pointer, source.text)])
    first = max(1, first - context)
    start, end = span_of_lines(source.text, first, last + context)
    text = source.text[start:end].removesuffix("\n")
    return replace(whole, blocks=[Block(place.path, text, first_line=first)])


def _json_value(path: str, pointer: str, text: str) -> Block:
    """Return a value of a JSON document, with a little of what stands before it, such as its key."""
    offset = pointer_offset(text, pointer) or 0
    try:
        _, end = json.JSONDecoder().raw_decode(text, offset)
    except (ValueError, RecursionError):  # masking or a cut has damaged it
        end = len(text)
    start = max(text.rfind("\n", 0, offset) + 1, offset - _CONTEXT_IN_A_LONG_LINE)
    return Block(path, text[start:end], f"only the value at {pointer}", line_at(text, start))


def _lines_that_lost_text(text: str, shown_text: str) -> str:
    """Name the first few lines of a text that are shown otherwise than they stand."""
    pairs = zip_longest(each_line(text), each_line(shown_text), fillvalue="")
    numbers = (number for number, (line, shown) in enumerate(pairs, 1) if line.strip() != shown.strip())
    named = ", ".join(map(str, islice(numbers, _MAX_LINES_NAMED)))
    further_count = sum(1 for _ in numbers)
    return f"{named} and {further_count:,} more" if further_count else named
