"""What one LaTeX file needs from the rest of its document: commands, labels, includes and pictures."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from workspaces.checks.records import tex
from workspaces.evidence.references import resolve_include
from workspaces.files.trees import ancestors, suffix
from workspaces.rendering.latex.blocks import SECTIONING, LatexBlock, split_blocks
from workspaces.rendering.latex.macros import Macro, find_macros
from workspaces.rendering.links import WorkspaceLinks
from workspaces.text.latex_includes import INCLUDE, included_name

MAX_LATEX_BYTES = 1_000_000  # of a file that is drawn, and of all that are read for one document
_MAX_FILES = 100
_MAX_MAIN_CANDIDATES = 20
_MAIN_WITHIN_BYTES = 5000  # of a file's start
_MAX_PICTURE_FOLDERS = 10

_FLOAT = r"(?:wrap|sideways|long)?(?:figure|table)\*?"
_LANDMARK = re.compile(
    rf"{INCLUDE.pattern}|\\label\{{(?P<label>[^{{}}]*+)\}}|\\(?P<caption>caption)(?![a-z*])"
    r"|\\captionof\{(?P<caption_of>figure|table)\}"
    rf"|\\(?P<edge>begin|end)\{{(?P<environment>[^{{}}]*+)\}}"
    rf"|{SECTIONING}\*?\{{(?P<title>(?:[^{{}}]|\{{[^{{}}]*+\}}){{0,200}}+)\}}"
)
_MARKUP = re.compile(r"\\[A-Za-z]*|[{}$]")
_PICTURE_FOLDERS = re.compile(r"\\graphicspath\s*+\{((?:\s*+\{[^{}]*+\})++)")
_PICTURE_SUFFIXES = ("", ".png", ".jpg", ".jpeg", ".pdf", ".svg", ".eps")


@dataclass(frozen=True)
class Labelled:
    """What a label stands for: a table or figure by its number, or a section by its title."""

    kind: str
    name: str


class LatexDocument:
    """The document whose main file is at `main`, as far as it is read."""

    def __init__(self, links: WorkspaceLinks, main: str) -> None:
        self.links = links
        self.folder = posixpath.dirname(main)
        self.macros: dict[str, Macro] = {}
        self._picture_folders: list[str] = []
        self._texts: dict[str, str] = {}
        self._blocks: dict[str, list[LatexBlock]] = {}
        self._bytes_left = MAX_LATEX_BYTES
        self.labels = _LabelReader(self._landmarks(main)).labels

    def text_of(self, path: str) -> str:
        """Return a file's masked text, less comments, and note its macros. Past a limit it is empty."""
        if path in self._texts:
            return self._texts[path]
        size = self.links.tree.files[path].size
        if size > self._bytes_left or len(self._texts) >= _MAX_FILES or not self.links.pay_for_quoting(path):
            return ""
        self._bytes_left -= size
        text = self._texts[path] = tex.as_printed(self.links.masked_text(path))
        self.macros |= find_macros(text)
        for folders in _PICTURE_FOLDERS.findall(text):
            self._picture_folders += re.findall(r"\{([^{}]*)\}", folders)
        return text

    def blocks_of(self, path: str) -> list[LatexBlock]:
        if path not in self._blocks:
            self._blocks[path] = split_blocks(self.links.masked_text(path))
        return self._blocks[path]

    def included_file(self, include: re.Match[str], including_path: str) -> str | None:
        """Return the file that a match of `INCLUDE` names, if the upload has it."""
        folders = self._folders_seen_from(including_path)
        return resolve_include(self.links.tree, included_name(include), folders)

    def picture_file(self, name: str, including_path: str) -> str | None:
        """Return the file of a picture, which may be named without its folder or its extension."""
        folders = self._folders_seen_from(including_path)
        for picture_folder in ("", *self._picture_folders[:_MAX_PICTURE_FOLDERS]):
            for extension in _PICTURE_SUFFIXES:
                if path := self.links.tree.find(posixpath.join(picture_folder, name + extension), *folders):
                    return path
        return None

    def _folders_seen_from(self, path: str) -> list[str]:
        return [self.folder, *ancestors(posixpath.dirname(path))]

    def _landmarks(self, path: str) -> Iterator[re.Match[str]]:
        """Yield the labels, and what they may stand for, in a file and those that it includes."""
        for landmark in _LANDMARK.finditer(self.text_of(path)):
            if not (landmark["name"] or landmark["bare_name"]):
                yield landmark
            elif (included := self.included_file(landmark, path)) and included not in self._texts:
                yield from self._landmarks(included)


class _LabelReader:
    """Counts tables and figures in their order, as LaTeX does by default."""

    def __init__(self, landmarks: Iterator[re.Match[str]]) -> None:
        self.labels: dict[str, Labelled] = {}
        self._counts = Counter[str]()
        self._current: Labelled | None = None
        self._float_kind = ""
        self._is_in_part = False  # of a float, such as a subfigure, which goes by its float's number
        self._waiting: list[str] = []  # the labels that came before their float's caption
        for landmark in landmarks:
            self._pass(landmark)

    def _pass(self, landmark: re.Match[str]) -> None:
        if landmark["title"]:
            self._current = Labelled("Section", f"“{_MARKUP.sub('', landmark['title'])}”")
        elif landmark["environment"]:
            self._cross(landmark["environment"], is_start=landmark["edge"] == "begin")
        elif landmark["label"] and self._current:
            self.labels[landmark["label"]] = self._current
        elif landmark["label"] and self._float_kind:
            self._waiting.append(landmark["label"])
        elif landmark["caption_of"] or (landmark["caption"] and self._float_kind and not self._is_in_part):
            kind = (landmark["caption_of"] or self._float_kind).capitalize()
            self._counts[kind] += 1
            self._current = Labelled(kind, str(self._counts[kind]))
            self.labels |= dict.fromkeys(self._waiting, self._current)
            self._waiting = []

    def _cross(self, environment: str, *, is_start: bool) -> None:
        if environment in ("subfigure", "subtable"):
            self._is_in_part = is_start
        elif re.fullmatch(_FLOAT, environment):
            kind = "figure" if "figure" in environment else "table"
            self._float_kind = kind if is_start else ""
            self._current = None
            self._waiting = []
        elif not self._float_kind:
            self._current = None  # a label in an equation or a theorem is not its section's


def document_of(path: str, links: WorkspaceLinks) -> LatexDocument:
    """Return the document that a file is part of. One page reads each only once."""
    main = _main_file(path, links)
    if main not in links.latex_documents:
        links.latex_documents[main] = LatexDocument(links, main)
    document: LatexDocument = links.latex_documents[main]
    document.text_of(path)  # for what it defines, in case the main file does not include it
    return document


def _main_file(path: str, links: WorkspaceLinks) -> str:
    """Return the file that starts a document: the write-up for its pages, or else the nearest such file."""
    tree = links.tree
    candidates = [path]
    if links.evidence.page(path) and suffix(links.evidence.write_up) == ".tex":
        candidates.append(links.evidence.write_up)
    for folder in ancestors(posixpath.dirname(path))[:3]:
        neighbours = (other for other in tree.under(folder) if posixpath.dirname(other) == folder)
        candidates += [other for other in neighbours if suffix(other) == ".tex"]
    starts = (
        other
        for other in candidates[:_MAX_MAIN_CANDIDATES]
        if b"\\documentclass" in tree.read(other, _MAIN_WITHIN_BYTES)
    )
    return next(starts, path)
