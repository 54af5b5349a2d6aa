"""Outline a LaTeX document with the files that it includes. Nothing is typeset, and no macro is run."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field

from workspaces.evidence.locators import at_lines
from workspaces.evidence.references import resolve_include
from workspaces.readers.base import TolerantFiles
from workspaces.readers.outlines.model import (
    MAX_OUTLINED_BYTES,
    MAX_OUTLINED_LINES,
    Block,
    BlockKind,
    Outline,
    outlined_part,
)
from workspaces.text.latex_includes import INCLUDE, included_name
from workspaces.text.patterns import lazy_pattern

MAX_INCLUDES = 200
_MAX_INCLUDE_DEPTH = 12
_MAX_MACRO_LENGTH = 200
_MAX_SPOKEN_LENGTH = 10_000

_HEADING_LEVELS = {"chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
_FLOAT_KINDS: dict[str, BlockKind] = {
    "figure": "figure",
    "wrapfigure": "figure",
    "table": "table",
    "wraptable": "table",
    "tabular": "table",
    "longtable": "table",
    "verbatim": "code",
    "lstlisting": "code",
    "minted": "code",
}
_OPTION = r"(?:\[[^\[\]]{0,300}\])"
# The words between braces, with braces nested twice within them.
_ARGUMENT = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}"
_COMMENT = lazy_pattern(r"(?<!\\)%.*")
_HEADING = lazy_pattern(rf"\s*\\({'|'.join(_HEADING_LEVELS)})\*?\s*+{_OPTION}?\s*+{_ARGUMENT}")
_FLOAT_START = lazy_pattern(rf"\\begin\{{({'|'.join(_FLOAT_KINDS)})\*?\}}")
_TITLE = lazy_pattern(rf"\\(?:icml)?title\s*+{_OPTION}?\s*+{_ARGUMENT}")
_MACRO = lazy_pattern(rf"\\(?:(?:re)?newcommand\*?\s*\{{?|def\s*)\\([A-Za-z]+)\}}?\s*{_ARGUMENT}")
_BOLD = lazy_pattern(rf"\\textbf\s*{_ARGUMENT}|\{{\\bf(?:series)?\b([^{{}}]*)\}}")
_UNSPOKEN = lazy_pattern(
    rf"\\(?:label|cite[a-z]*|(?:auto|[cC]|eq)?ref|[vh]space\*?|begin|end){_OPTION}*\{{[^{{}}]*\}}{_OPTION}?"
)
_ITEM_LABEL = lazy_pattern(r"\\item\s*\[([^\[\]]*)\]")
_COMMAND = lazy_pattern(r"\\([A-Za-z]+)\*?")
_GROUPING = lazy_pattern(r"(?<!\\)[{}$]")
_ESCAPED = lazy_pattern(r"\\([%&_#$ ])")
_QUOTATION_MARK = lazy_pattern(r"``|''")
_SYMBOLS = {"pm": "±", "times": "×", "leq": "≤", "geq": "≥", "approx": "≈"}


@dataclass
class _Document:
    """What has been read of a document so far."""

    files: TolerantFiles
    main: str
    blocks: list[Block] = field(default_factory=list)
    read_paths: list[str] = field(default_factory=list)
    macros: dict[str, str] = field(default_factory=lambda: dict(_SYMBOLS))
    title: str = ""
    has_begun: bool = False  # the preamble is over
    room: int = MAX_OUTLINED_BYTES


def outline_latex(files: TolerantFiles, path: str) -> Outline:
    """Return the outline of the document at `path`. An include that is absent becomes a finding."""
    document = _Document(files, path, has_begun=r"\begin{document}" not in files.text(path))
    _read_file(document, path, depth=0)
    title = _spoken_text(document.title, document.macros)
    return Outline(path, "latex", tuple(document.blocks), title, tuple(document.read_paths[1:]))


def _read_file(document: _Document, path: str, depth: int) -> None:
    document.read_paths.append(path)
    text = _COMMENT.sub("", outlined_part(document.files.text(path))[: max(0, document.room)])
    document.room -= len(text)
    document.macros |= {name: body[:_MAX_MACRO_LENGTH] for name, body in _MACRO.findall(text)}
    if not document.title and (title := _TITLE.search(text)):
        document.title = title[1]

    for first_line, source in _split_stretches(text.split("\n")):
        at = at_lines(path, first_line, first_line + source.count("\n"))
        document.has_begun |= r"\begin{document}" in source
        if document.has_begun and len(document.blocks) < MAX_OUTLINED_LINES:
            document.blocks += _blocks_of_stretch(source, at, document.macros)
        for include in INCLUDE.finditer(source):
            _read_include(document, included_name(include), path, at, depth)


def _read_include(document: _Document, name: str, including_path: str, at: str, depth: int) -> None:
    files = document.files
    folders = (posixpath.dirname(document.main), posixpath.dirname(including_path))
    path = resolve_include(files.tree, name, folders)
    if path is None:
        files.add_finding("page-missing", f"The write-up includes {name}, which is absent.", at)
    elif depth >= _MAX_INCLUDE_DEPTH or len(document.read_paths) > MAX_INCLUDES:
        files.add_finding("cut-short", "The write-up has more includes than were read.", document.main)
    elif path not in document.read_paths:
        _read_file(document, path, depth + 1)


def _split_stretches(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield the first line and the source of each float, heading, item, include and paragraph."""
    stretch: list[str] = []
    float_end = ""
    for number, line in enumerate([*lines, ""], 1):
        if stretch and not float_end and _starts_a_stretch(line):
            yield number - len(stretch), "\n".join(stretch)
            stretch = []
        if stretch or line.strip():
            stretch.append(line)
        if not float_end and (start := _FLOAT_START.search(line)):
            float_end = rf"\end{{{start[1]}"
        has_ended = float_end in line if float_end else bool(INCLUDE.search(line))
        if has_ended or (stretch and number > len(lines)):
            yield number - len(stretch) + 1, "\n".join(stretch).rstrip()
            stretch = []
            float_end = ""


def _starts_a_stretch(line: str) -> bool:
    if not line.strip() or line.lstrip().startswith((r"\item", r"\begin{abstract}")):
        return True
    return bool(_HEADING.match(line) or _FLOAT_START.search(line) or INCLUDE.search(line))


def _blocks_of_stretch(source: str, at: str, macros: dict[str, str]) -> Iterator[Block]:
    if heading := _HEADING.match(source):
        yield Block("heading", _spoken_text(heading[2], macros), at, level=_HEADING_LEVELS[heading[1]])
        source = source[heading.end() :]
    elif r"\begin{abstract}" in source:
        yield Block("heading", "Abstract", at, level=_HEADING_LEVELS["section"])

    if start := _FLOAT_START.search(source):
        yield Block(_FLOAT_KINDS[start[1]], source, at)
    elif words := _spoken_text(INCLUDE.sub("", source), macros):
        is_item = source.lstrip().startswith(r"\item")
        yield Block("item" if is_item else "paragraph", words, at)


def _spoken_text(source: str, macros: dict[str, str]) -> str:
    """Return the words of a piece of LaTeX, with bold text marked as in Markdown."""
    text = _COMMAND.sub(lambda command: macros.get(command[1], command[0]), source[:_MAX_SPOKEN_LENGTH])
    text = _UNSPOKEN.sub("", text[:_MAX_SPOKEN_LENGTH])
    text = _ITEM_LABEL.sub(r"\1", text)
    text = _BOLD.sub(lambda bold: f"**{(bold[1] or bold[2] or '').strip()}**", text)
    text = _COMMAND.sub("", text.replace("\\\\", " "))
    text = _GROUPING.sub("", text)
    text = _ESCAPED.sub(r"\1", text).replace("~", " ")
    return " ".join(_QUOTATION_MARK.sub('"', text).split())
