"""Hold a caller's quotations to a revision's files, traces and reruns, and say how to mend one that fails.

`llm.quotations` decides whether words stand in a text. This module decides in which texts to look.
"""

import difflib
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypedDict, get_args

from reviews.assistant.llm.excerpts import Excerpt, Source, Span
from reviews.assistant.llm.quotations import (
    MIN_QUOTATION_LENGTH,
    FoundQuotation,
    QuotationError,
    find_quotation,
    is_too_short,
)
from reviews.assistant.llm.visible import has_unseen_characters, remove_noise
from reviews.cases import traces
from reviews.cases.citations import Citation, quote_citation
from reviews.errors import ActionError
from reviews.models import Revision
from workspaces.evidence.locators import Locator, at_cell, at_page, path_of
from workspaces.files import documents
from workspaces.files.trees import MAX_PARSED_BYTES, FileTree, suffix
from workspaces.rendering.files import marked_lines, parse_locator
from workspaces.text.masking import mask
from workspaces.text.notebooks import NotebookError, is_notebook
from workspaces.text.strings import byte_size, make_storable, one_line, span_of_lines
from workspaces.traces.events import EventTextField, TraceEvent
from workspaces.traces.filters import MAX_SEARCH_LENGTH, EventFilter
from workspaces.traces.index import TraceIndex

MAX_QUOTATIONS = 6
MAX_QUOTE_LENGTH = 1000  # characters

_MAX_KEPT_LENGTH = 2 * MAX_QUOTE_LENGTH  # with the words that its ellipses skipped
_SLACK_LINES = 3  # by which the named lines may miss the words
_MAX_LENGTH_READ_WHOLE = 20_000  # a longer text is read only around the quotation's rarest word
_MAX_STRETCHES = 40
_MAX_WORDS_COUNTED = 12
_MAX_OTHER_FILES = 300  # in which to look for words that are not in the named file
_MAX_OTHER_FILE_BYTES = 100_000
_MAX_OTHER_FILES_COMPARED = 10
_MAX_EVENTS_COMPARED = 5
_MAX_NAMES_COMPARED = 2000
_STRING_MARKS = "\"'"
_WORD = re.compile(r"\w+")


class Quotation(TypedDict):
    """Words that a caller says stand at a place."""

    at: str  # a file's path, or any locator
    quote: str


def check_quotations(revision: Revision, quotations: Sequence[Quotation]) -> list[Citation]:
    """Return each quotation's exact locator and true wording, once each and with likely secrets masked.

    If any is not where it says, raise an ActionError that names every such one and says how to mend it.
    This reads files, so call it before taking a lock.
    """
    if not 1 <= len(quotations) <= MAX_QUOTATIONS:
        raise ActionError(f"Give from 1 to {MAX_QUOTATIONS} quotations.", "quotations")
    citations: list[Citation] = []
    refusals = []
    for number, quotation in enumerate(quotations, start=1):
        try:
            citation = _cite(revision, make_storable(quotation["at"]), make_storable(quotation["quote"]))
        except QuotationError as error:
            refusals.append(f"Quotation {number}: {error}")
            continue
        if citation not in citations:
            citations.append(citation)
    if refusals:
        raise ActionError("\n".join(refusals), "quotations")
    return citations


def _cite(revision: Revision, at: str, quote: str) -> Citation:
    """Return where one quotation stands, or raise QuotationError."""
    if len(quote) > MAX_QUOTE_LENGTH:
        raise QuotationError(f"It is longer than {MAX_QUOTE_LENGTH:,} characters. Quote only what matters.")
    quote = mask(quote)
    if is_too_short(quote):
        least = f"at least {MIN_QUOTATION_LENGTH} characters, not counting the marks at either end"
        raise QuotationError(f"It is too short. Quote more of the line or the next: {least}.")
    tree = traces.tree_for_locator(revision, at)
    locator = parse_locator(tree, at)
    if locator.path not in tree:
        raise QuotationError(advice_on_path(tree, locator.path))

    if locator.event:
        found = _find_in_event(revision, at, quote)
    else:
        found = _find_in_trace(revision, at, quote) or _find_in_file(revision, tree, at, quote)
    found = _with_quotation_marks(found, quote.strip())
    is_cut = len(found.text) > _MAX_KEPT_LENGTH
    return Citation(at=found.at, text=found.text[:_MAX_KEPT_LENGTH] + ("…" if is_cut else ""))


def _with_quotation_marks(found: FoundQuotation, quote: str) -> FoundQuotation:
    """Take back the marks at a quotation's ends if they are the source's own, as around a string in code."""
    text = found.source.text
    opens = quote[0] in _STRING_MARKS and text.endswith(quote[0], 0, found.start)
    closes = quote[-1] in _STRING_MARKS and text.startswith(quote[-1], found.end)
    return FoundQuotation(found.source, found.start - opens, found.end + closes)


def _find_in_event(revision: Revision, at: str, quote: str) -> FoundQuotation:
    located = traces.locate_event(traces.traces_of_revision(revision), at)
    index = located[0].open_index() if located else None
    if located is None or index is None:
        raise QuotationError(f"“{one_line(at)}” is no event of this revision's traces. Copy an event's `at`.")
    _, event = located
    with index:
        if found := _search(_sources_in_event(index, event), quote):
            return found
    if found := _find_in_trace(revision, path_of(at), quote):
        raise QuotationError(f"The words are not in that event. They stand at “{found.at}”.")
    raise QuotationError(f"The words are not in that event. {_what_stands_at(revision, at)}")


def _find_in_trace(revision: Revision, path: str, quote: str) -> FoundQuotation | None:
    """Return the first event that has the words, if `path` is a trace's file.

    Only the first few events that have the quotation's longest line are compared.
    """
    longest_line = max(quote.splitlines(), key=len).strip()
    with_that_line = EventFilter(search=longest_line[:MAX_SEARCH_LENGTH])
    in_file = [trace for trace in traces.traces_of_revision(revision) if path in trace.source.files]
    for trace in in_file[: traces.MAX_SEARCHED_FOR_A_FILE]:
        if index := trace.open_index():
            with index:
                for event in index.page(1, limit=_MAX_EVENTS_COMPARED, where=with_that_line).events:
                    if found := _search(_sources_in_event(index, event), quote):
                        return found
    return None


def _sources_in_event(index: TraceIndex, event: TraceEvent) -> list[Source]:
    texts = [index.text(event.sequence, field) for field in get_args(EventTextField)]
    return [Source(event.at, "", remove_noise(text), has_lines=False) for text in (*texts, event.title)]


def _find_in_file(revision: Revision, tree: FileTree, at: str, quote: str) -> FoundQuotation:
    """Return the words' place in the part of a file that `at` names, or say where else they stand."""
    locator = parse_locator(tree, at)
    path = locator.path
    sources = _sources_in_file(tree, path)
    if not sources:
        raise QuotationError(f"“{one_line(path)}” has no text to quote. Quote the code or words about it.")
    is_whole_file = locator == Locator(path)
    named = [] if is_whole_file else _named_excerpts(revision, locator, sources, quote)
    if found := _find(named, quote):
        return found
    found = _search(sources, quote)
    if found and is_whole_file:
        return found

    if found := found or _search_other_files(revision.workspace.tree, path, quote):
        raise QuotationError(f"The words are not at “{one_line(at)}”. They stand at “{found.at}”.")
    advice = [f"The words are not in “{one_line(path)}”. Copy them exactly: only layout may differ."]
    if tree.files[path].size > MAX_PARSED_BYTES:
        advice.append(f"Only its first {byte_size(MAX_PARSED_BYTES)} can be quoted.")
    if not is_whole_file:
        advice.append(_what_stands_at(revision, at))
    raise QuotationError(" ".join(advice))


def _sources_in_file(tree: FileTree, path: str) -> list[Source]:
    """Return a file's masked texts: a PDF's pages, or else a notebook's cells and then the file's lines."""
    if suffix(path) == ".pdf":
        pages = enumerate(documents.pdf_page_texts(tree, path), start=1)
        return [Source(at_page(path, number), "", mask(text), has_lines=False) for number, text in pages]
    if tree.is_binary(path):
        return []
    text = mask(tree.text(path), keep_lines=True)
    sources = [*_notebook_cells(tree, path), Source(path, "", text)]
    if has_unseen_characters(text):  # it may be quoted with or without them
        sources.append(Source(path, "", remove_noise(text)))
    return sources


def _notebook_cells(tree: FileTree, path: str) -> Iterator[Source]:
    if not is_notebook(path):
        return
    with suppress(NotebookError):
        for cell in documents.notebook_in(tree, path).cells:
            text = "\n".join([cell.source, *(output.text for output in cell.outputs)])
            yield Source(at_cell(path, cell.number), "", remove_noise(text), has_lines=False)


def _named_excerpts(revision: Revision, place: Locator, sources: list[Source], quote: str) -> list[Excerpt]:
    """Return the page, cell or lines that a locator names, and then those lines with their neighbours."""
    excerpts = []
    for source in sources:
        if not source.has_lines:
            if Locator.parse(source.at) == place:
                excerpts.append(_excerpt(source, quote, 0, len(source.text)))
        elif lines := marked_lines(place, source.text, revision.workspace.evidence):
            first, last = lines
            for slack in (0, _SLACK_LINES + quote.count("\n")):
                start, end = span_of_lines(source.text, first - slack, last + slack)
                excerpts.append(_excerpt(source, quote, start, end))
    return excerpts


def _search(sources: Sequence[Source], quote: str) -> FoundQuotation | None:
    """Return the first place in any of these texts at which the words stand."""
    is_long = sum(len(source.text) for source in sources) > _MAX_LENGTH_READ_WHOLE
    if is_long:  # those that have the very characters go first, which mostly spares reading the rest
        sources = sorted(sources, key=lambda source: quote not in source.text)
    return _find([_excerpt(source, quote, 0, len(source.text)) for source in sources], quote)


def _find(excerpts: Sequence[Excerpt], quote: str) -> FoundQuotation | None:
    with suppress(QuotationError):
        return find_quotation(quote, excerpts)
    return None


def _excerpt(source: Source, quote: str, start: int, end: int) -> Excerpt:
    """Return the stretches of a span in which the words may stand. Reading all of a long one is too slow."""
    if end - start <= _MAX_LENGTH_READ_WHOLE:
        return Excerpt(source, ((start, end),))
    text = source.text
    landmarks = [quote.strip(), *_longest_words(quote)]
    counts = {landmark: text.count(landmark, start, end) for landmark in landmarks}
    present = [landmark for landmark in landmarks if counts[landmark]]
    if not present:
        return Excerpt(source, ())
    rarest = min(present, key=counts.__getitem__)
    reach = 2 * len(quote) + MAX_QUOTE_LENGTH
    spans: list[Span] = []
    offset = text.find(rarest, start, end)
    while offset >= 0 and len(spans) < _MAX_STRETCHES:
        spans.append((max(start, offset - reach), min(end, offset + 2 * reach)))
        offset = text.find(rarest, offset + reach, end)
    return Excerpt(source, tuple(spans))


def _longest_words(quote: str) -> list[str]:
    words = dict.fromkeys(_WORD.findall(quote))
    return sorted(words, key=len, reverse=True)[:_MAX_WORDS_COUNTED]


# Advice.


def _search_other_files(tree: FileTree, named_path: str, quote: str) -> FoundQuotation | None:
    """Look for the words in some of the other small files, the nearest first."""
    words = _longest_words(quote)
    folder = posixpath.dirname(named_path)
    paths = [path for path in tree if path != named_path and tree.files[path].size <= _MAX_OTHER_FILE_BYTES]
    paths.sort(key=lambda path: (posixpath.dirname(path) != folder, path.count("/")))
    sources: list[Source] = []
    for path in paths[:_MAX_OTHER_FILES]:
        text = tree.text(path)
        if all(word in text for word in words):
            sources += _sources_in_file(tree, path)
        if len(sources) >= _MAX_OTHER_FILES_COMPARED:
            break
    return _search(sources, quote)


def advice_on_path(tree: FileTree, path: str) -> str:
    """Say that there is no such file, and name the one that may be meant."""
    name = posixpath.basename(path)
    alike = [other for other in tree if posixpath.basename(other) == name]
    alike = alike or difflib.get_close_matches(one_line(path), list(tree)[:_MAX_NAMES_COMPARED], n=1)
    suggestion = f" Did you mean “{alike[0]}”?" if alike else ""
    form = "Write a place as path, path#L3-L9, path#cell=2 or path#page=2."
    return f"“{one_line(path)}” is not a file of this revision.{suggestion} {form}"


def _what_stands_at(revision: Revision, at: str) -> str:
    try:
        text = quote_citation(revision, at)["text"]
    except ActionError as error:
        return str(error)
    return f"That place holds this submitted text: “{text}”"
