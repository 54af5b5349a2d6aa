"""Find a repository's write-up among its documents, and tell it from the paper that it is about."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from workspaces.evidence import references
from workspaces.readers.outlines.cutting import Cutting, Strength, cut_write_up
from workspaces.readers.outlines.model import Outline
from workspaces.readers.repository.documents import Documents
from workspaces.readers.repository.names import (
    at_the_top,
    could_be_write_up,
    document_kind,
    find_readme,
    is_named_as_a_report,
    is_readme,
    name_words,
    score_of_path,
)
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import in_natural_order

MIN_WRITE_UP_WORDS = 8
MAX_SERIES_LENGTH = 50
# How many documents of each kind are opened, the likeliest by their paths first.
_MAX_OPENED = {"markdown": 25, "notebook": 20, "latex": 4, "pdf": 5}
_MAX_OPENED_BYTES = 40_000_000  # of each kind
_OPENING_LENGTH = 2500
_TEX_BYTES_SNIFFED = 20_000
_MIN_REPORT_WORDS = 60
_INTRODUCING_LENGTH = 600
_FIRST_PAGE_LENGTH = 8000
_MIN_MANY_NOTES = 8
_SCORE_OF_A_TYPESET_COPY = -6.5  # it wins only if its source lacks its text
_MIN_SCORE_OF_A_PLACED_REPORT = 2  # by its path: one in a folder for writing, not in one experiment's
_MAX_SCORE_OF_A_NOTE = 0.9  # just below that of the barest README

_SPEAKS_OF_REPRODUCING = lazy_pattern(
    r"reproduc|replicat|re-?implement|\brepro\b|\[¬?re\]|rescience|codecheck|复现", re.IGNORECASE
)
_AS_A_REPRODUCER = lazy_pattern(
    r"\b(?:original (?:paper|authors|study|article)|(?:we|I) (?:replicate|reproduce)|"
    r"(?:our|my|this) (?:replication|reproduction))",
    re.IGNORECASE,
)
_PUBLISHERS_MARK = lazy_pattern(r"All rights reserved|Digital Object Identifier|journal homepage|© ?\d{4}")
# The code of a paper of the author's own.
_OWN_PACKAGE = lazy_pattern(
    r"(?:replication|reproduc\w+) (?:package|materials?|code|files|kit|data)", re.IGNORECASE
)
_NUMBERED_PART = lazy_pattern(r"(?:claim|exp|experiment|table|figure|fig|rq)[_-]?\d", re.IGNORECASE)
_NAMED_AFTER_A_CLAIM = lazy_pattern(r"(?P<prefix>|.*?[_ .-])claims?[_ -]?\d", re.IGNORECASE)
_SERIES_FOLDER = lazy_pattern(r"pages|claims|logbook.*", re.IGNORECASE)


@dataclass(frozen=True)
class WriteUp:
    """A document, or a series of them that is read as one, and its cuts."""

    outlines: tuple[Outline, ...]  # the main one first
    cutting: Cutting
    score: float = 0

    @property
    def path(self) -> str:
        return self.outlines[0].path

    @property
    def claim_numbers(self) -> set[int]:
        return {number for cut in self.cutting.cuts for number in cut.claim_numbers}


@dataclass(frozen=True)
class Ranking:
    """What a repository's documents turned out to be."""

    readme: Outline | None
    write_ups: list[WriteUp]  # the likeliest first
    source_papers: list[Outline]


def speaks_of_reproducing(text: str) -> bool:
    return bool(_SPEAKS_OF_REPRODUCING.search(_OWN_PACKAGE.sub("", text)))


def rank_write_ups(documents: Documents, own_files: Sequence[str]) -> Ranking:
    """Open the likeliest of the author's documents, and rank them by their names and by what they state."""
    readme_path = find_readme(own_files)
    readme = documents.outline(readme_path) if readme_path else None
    linked = set(references.cited_files(documents.tree, readme.prose, "")) if readme else set()
    write_ups: list[WriteUp] = []
    source_papers = []
    in_a_series: set[str] = set()
    for path in _documents_to_open(documents, own_files, linked):
        outline = documents.outline(path)
        if outline is None or path in in_a_series or not _says_anything(outline):
            continue
        introduction = readme or next((write_up.outlines[0] for write_up in write_ups), None)
        if introduction and _is_source_paper(outline, introduction, own_files):
            source_papers.append(outline)
            continue
        write_up = read_write_up(documents, path, own_files)
        in_a_series.update(outline.path for outline in write_up.outlines)
        write_ups.append(WriteUp(write_up.outlines, write_up.cutting, _score(write_up, linked, own_files)))
    write_ups.sort(key=lambda write_up: -write_up.score)
    return Ranking(readme, _with_fuller_readme_first(write_ups), source_papers)


def _with_fuller_readme_first(write_ups: list[WriteUp]) -> list[WriteUp]:
    """Put a README first if it is read with the best write-up's pages, and has a claim that they lack."""
    for write_up in write_ups[1:]:
        best = write_ups[0]
        is_read_with_them = any(outline.path == best.path for outline in write_up.outlines)
        if is_readme(write_up.path) and is_read_with_them and write_up.claim_numbers > best.claim_numbers:
            return [write_up, *(other for other in write_ups if other is not write_up)]
    return write_ups


def read_write_up(documents: Documents, path: str, own_files: Sequence[str]) -> WriteUp:
    """Read the document at `path` with the rest of its series, and cut them."""
    series = [path, *(other for other in _series_of(path, own_files) if other != path)]
    outlines = [outline for member in series if (outline := documents.outline(member))]
    in_order = sorted(outlines, key=lambda outline: in_natural_order(outline.path))
    return WriteUp(tuple(outlines), cut_write_up(in_order))


def _series_of(path: str, own_files: Sequence[str]) -> list[str]:
    """Return the pages that are read with `path`.

    They are those of a `pages` folder, files named after claims, or its namesakes in a work's other parts.
    """
    if document_kind(path) != "markdown":
        return []
    if namesakes := _namesakes_in_other_parts(path, own_files):
        return namesakes
    folder = posixpath.dirname(path)
    pages = [
        other
        for other in own_files
        if other.startswith(folder) and document_kind(other) == "markdown" and could_be_write_up(other)
    ]
    neighbours = [page for page in pages if posixpath.dirname(page) == folder]
    if not _SERIES_FOLDER.fullmatch(posixpath.basename(folder)):
        neighbours = _claim_pages_read_with(path, neighbours)
    return sorted(neighbours, key=in_natural_order)[:MAX_SERIES_LENGTH]


def _claim_pages_read_with(path: str, pages: Sequence[str]) -> list[str]:
    """Return the pages that are named after claims and belong with `path`.

    One such as `claim1.md` always does. Several such as `RESULTS_claim1.md` go with each other, with a README
    and with a report, but not with a mere note.
    """
    pages_by_prefix: dict[str, list[str]] = {}
    for page in pages:
        if name := _NAMED_AFTER_A_CLAIM.match(posixpath.basename(page)):
            prefix = re.sub(r"\d", "", name["prefix"].lower())
            pages_by_prefix.setdefault(prefix, []).append(page)
    claim_pages = pages_by_prefix.pop("", [])
    speaks_for_the_work = is_readme(path) or is_named_as_a_report(path)
    for alike in pages_by_prefix.values():
        if len(alike) > 1 and (speaks_for_the_work or path in alike):
            claim_pages += alike
    return claim_pages


def _namesakes_in_other_parts(path: str, own_files: Sequence[str]) -> list[str]:
    """Return a file's namesakes in sibling folders, if those are numbered parts or all that there is."""
    folder, name = posixpath.split(path)
    parent = posixpath.dirname(folder)
    is_numbered = bool(_NUMBERED_PART.match(posixpath.basename(folder)))
    is_all_there_is = bool(folder) and not parent and not any(map(could_be_write_up, at_the_top(own_files)))
    if not is_numbered and not is_all_there_is:
        return []
    namesakes = [other for other in own_files if other.endswith(f"/{name}")]
    siblings = [other for other in namesakes if posixpath.dirname(posixpath.dirname(other)) == parent]
    return sorted(siblings, key=in_natural_order)[:MAX_SERIES_LENGTH] if len(siblings) > 1 else []


def _documents_to_open(documents: Documents, own_files: Sequence[str], linked: set[str]) -> list[str]:
    """Return the likeliest documents of each kind, as many as a limited effort can open."""
    paths = [path for path in own_files if could_be_write_up(path)]
    paths.sort(key=lambda path: (-score_of_path(path) - 2 * (path in linked), in_natural_order(path)))
    chosen: list[str] = []
    for kind, limit in _MAX_OPENED.items():
        of_kind = (path for path in paths if document_kind(path) == kind)
        room = _MAX_OPENED_BYTES
        for path in of_kind:
            if limit and room > 0 and (kind != "latex" or _is_a_whole_document(documents, path)):
                chosen.append(path)
                limit -= 1
                room -= documents.tree.files[path].size
    return chosen


def _is_a_whole_document(documents: Documents, path: str) -> bool:
    """Return whether a file of LaTeX is one that is typeset, and no figure, talk or venue's example."""
    opening = documents.tree.text(path, _TEX_BYTES_SNIFFED)
    is_figure = "{standalone}" in opening or "{beamer}" in opening
    is_template = "Formatting Instructions" in opening
    return "\\documentclass" in opening and not is_figure and not is_template


def _says_anything(outline: Outline) -> bool:
    if outline.kind == "notebook":
        return bool(outline.blocks)
    min_words = _MIN_REPORT_WORDS if outline.kind == "pdf" else MIN_WRITE_UP_WORDS
    words = re.findall(r"[\u3400-\u9fff]|\w+", " ".join(block.text for block in outline.blocks[:50]))
    return len(words) >= min_words


def _opening(outline: Outline) -> str:
    return f"{outline.title} {outline.prose[:_OPENING_LENGTH]}"


def _is_source_paper(outline: Outline, introduction: Outline, own_files: Sequence[str]) -> bool:
    """Return whether a document is the paper that a reproduction is about, and so not its author's.

    It never speaks of reproducing, while the repository's `introduction` does. A paper whose source is in the
    repository may well be the author's own, so then it takes the introduction's title to say so.
    """
    if outline.kind not in ("pdf", "latex") or _is_written_by_a_reproducer(outline):
        return False
    if outline.kind == "pdf" and not _has_its_source(outline.path, own_files):
        return speaks_of_reproducing(_opening(introduction)[:_INTRODUCING_LENGTH])
    return "abstract" in _opening(outline).lower() and speaks_of_reproducing(introduction.title)


def _is_written_by_a_reproducer(outline: Outline) -> bool:
    """Return whether a document's name or words say so. Of a published one only the title is believed."""
    name = posixpath.basename(outline.path)
    if speaks_of_reproducing(f"{name} {outline.title}") or {"report", "results"} & set(name_words(name)):
        return True
    if _PUBLISHERS_MARK.search(outline.prose[:_FIRST_PAGE_LENGTH]):
        return False
    return speaks_of_reproducing(_opening(outline)) or len(_AS_A_REPRODUCER.findall(outline.prose)) > 1


def _has_its_source(pdf_path: str, own_files: Sequence[str]) -> bool:
    stem, _ = posixpath.splitext(pdf_path)
    return any(f"{stem}{ending}" in own_files for ending in (".tex", ".Rmd", ".qmd", ".md", ".ipynb"))


def _score(write_up: WriteUp, linked: set[str], own_files: Sequence[str]) -> float:
    """Add up what speaks for a write-up: its cuts first, then its name, and then what kind of text it is."""
    main = write_up.outlines[0]
    cuts = write_up.cutting.cuts
    score = write_up.cutting.strength + score_of_path(main.path)
    if main.path in linked and not is_readme(main.path):
        score += 1
    if any(cut.verdict for cut in cuts):
        score += 1
    if any(block.shows_a_result for cut in cuts for block in cut.blocks):
        score += 1
    if sum(len(outline.prose.split()) for outline in write_up.outlines) < _MIN_REPORT_WORDS:
        score -= 1
    score += _score_of_kind(write_up, own_files)
    return min(score, _MAX_SCORE_OF_A_NOTE) if _is_one_of_many_notes(write_up, own_files) else score


def _is_one_of_many_notes(write_up: WriteUp, own_files: Sequence[str]) -> bool:
    """Return whether a document is about one thing, in a folder of many such. It is then no write-up."""
    path = write_up.path
    is_lone_markdown = len(write_up.outlines) == 1 and path.lower().endswith(".md")
    if not is_lone_markdown or is_readme(path):
        return False
    top_folder, *rest = path.split("/")
    if is_named_as_a_report(path) and score_of_path(path) > _MIN_SCORE_OF_A_PLACED_REPORT:
        return False
    notes = [other for other in own_files if other.endswith(".md")]
    neighbours = [note for note in notes if note.startswith(f"{top_folder}/") or not (rest or "/" in note)]
    return len(neighbours) >= _MIN_MANY_NOTES


def _score_of_kind(write_up: WriteUp, own_files: Sequence[str]) -> float:
    main = write_up.outlines[0]
    if main.kind == "notebook":
        has_outputs = any(block.kind == "output" for block in main.blocks)
        return 0 if has_outputs else -3
    is_a_report = write_up.cutting.strength >= Strength.RESULTS
    if main.kind == "markdown":
        return 0 if is_a_report or score_of_path(main.path) > 0 else -2
    score = 3 if is_a_report and speaks_of_reproducing(_opening(main)) else 0
    if main.kind == "latex":
        return score if is_a_report else -1
    # Lines can be cited more closely than pages, so a PDF yields to the file that it was made from.
    if _has_its_source(main.path, own_files):
        return _SCORE_OF_A_TYPESET_COPY
    is_a_stray_paper = score == 0 and score_of_path(main.path) < -1
    return score - (4 if is_a_stray_paper or not is_a_report else 0.5)
