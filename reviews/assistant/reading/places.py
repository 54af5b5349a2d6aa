"""Find what a locator or a folder's path names in a revision, and read it."""

from contextlib import suppress
from dataclasses import replace

from reviews.assistant.checked_quotations import advice_on_path
from reviews.assistant.llm.file_sources import FileSources
from reviews.assistant.llm.visible import visible_in_markup
from reviews.assistant.reading import documents, folders
from reviews.assistant.reading.passages import MAX_PAGE_CHARACTERS, Block, Passage, page_of
from reviews.cases import traces
from reviews.errors import ActionError
from reviews.models import Revision
from workspaces.evidence.locators import Locator, pointer_offset
from workspaces.evidence.model import Evidence
from workspaces.files.documents import notebook_in
from workspaces.files.trees import FileTree, suffix
from workspaces.rendering.events import describe_ending
from workspaces.rendering.files import marked_lines, parse_locator
from workspaces.text.notebooks import NotebookError, is_notebook
from workspaces.text.strings import byte_size, format_count, line_at, one_line
from workspaces.traces.events import EventTextField

CONTEXT_LINES = 10  # on each side of the lines that were asked for
_CONTEXT_IN_A_LONG_LINE = 200  # characters before a value
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")
_EVENT_FIELDS: tuple[EventTextField, ...] = ("input", "diff", "output")


def read_place(revision: Revision, at: str, start: int = 0) -> Passage:
    """Return one page of what stands at a locator, or of a folder's listing. "" is the top folder.

    It is what a person sees, with likely secrets masked. If there is no such place, raise an ActionError
    that says what there is.
    """
    return page_of(_read_whole(revision, at), start)


def _read_whole(revision: Revision, at: str) -> Passage:
    tree = traces.tree_for_locator(revision, at)
    if at not in tree:
        at = at.strip().removeprefix("./").lstrip("/")
    place = parse_locator(tree, at)
    if place.path not in tree:
        folder = "" if at == "." else at.rstrip("/")
        if not tree.under(folder):
            raise ActionError(advice_on_path(tree, place.path), "at")
        return folders.read_folder(tree, folder)

    if place.event:
        return _read_event(revision, at)
    if suffix(place.path) == ".pdf":
        return documents.read_pdf(tree, place)
    if suffix(place.path) in _PICTURE_SUFFIXES:
        return documents.show_pictures([tree.read(place.path)])
    if is_notebook(place.path) and not (place.lines or place.pointer):
        with suppress(NotebookError):  # a damaged one is read as text
            return documents.read_notebook(notebook_in(tree, place.path), place)
    return _read_lines(tree, place, revision.workspace.evidence)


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


def _read_lines(tree: FileTree, place: Locator, evidence: Evidence) -> Passage:
    """Read a text file, or the lines that a place names with some on each side."""
    source, omissions = FileSources(tree, evidence, barred=set()).read(place.path)
    if source is None:
        size = byte_size(tree.files[place.path].size)
        return Passage("binary", size, notes=[f"This file is {omissions[0]}."])

    lines = source.text.split("\n")
    whole = Passage(
        "lines",
        format_count(len(lines), "line"),
        [Block(place.path, source.text, first_line=1)],
        notes=[f"Left out: {omission}." for omission in omissions],
    )
    if place == Locator(place.path):
        return whole
    first, last = marked_lines(place, source.text, evidence) or (0, 0)
    if not 1 <= first <= len(lines):
        raise ActionError(f"That file has no such place. It has {whole.extent}.", "at")
    if place.pointer and len(lines[first - 1]) > MAX_PAGE_CHARACTERS:
        return replace(whole, blocks=[_from_value_on(place, source.text)])
    first = max(1, first - CONTEXT_LINES)
    text = "\n".join(lines[first - 1 : last + CONTEXT_LINES])
    return replace(whole, blocks=[Block(place.path, text, first_line=first)])


def _from_value_on(place: Locator, text: str) -> Block:
    """Return a JSON document from just before a value on, since its line is too long to show whole."""
    offset = pointer_offset(text, place.pointer or "") or 0
    start = max(0, offset - _CONTEXT_IN_A_LONG_LINE)
    return Block(place.path, text[start:], "part of a long line", line_at(text, start))
