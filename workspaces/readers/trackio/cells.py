"""Split a page into cells. A cell starts at its marker and has no end mark.

A marker is an HTML comment that holds the cell's header: `<!-- trackio-cell {"type": "code"} -->`.
"""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, cast, get_args

from workspaces.evidence.fences import ends_inside_fence
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Cell, CellKind
from workspaces.files.trees import FileTree
from workspaces.readers.base import TolerantFiles
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import line_at, one_line
from workspaces.text.values import as_integer, as_list, as_number, as_text

MAX_CELLS = 5000
_MAX_COMMAND_LENGTH = 1000

_CELL_KINDS = get_args(CellKind)
# A marker up to its header. It starts a line, or else a JSON object must follow, since prose may quote one.
_MARKER = lazy_pattern(r"^[ \t]*<!--\s*trackio-cell\b\s*|<!--\s*trackio-cell\s*(?=\{)", re.MULTILINE)
_COMMENT_START = lazy_pattern(r"<!--\s*trackio-cell")
_COMMENT_END = lazy_pattern(r"-->[ \t]*\n?")
_HORIZONTAL_RULE = lazy_pattern(r"-{3,}")
_HEADING = lazy_pattern(r"\s*# (.*)\n?")


class _RawCell(NamedTuple):
    """A cell as the page has it. The text before the first marker has an empty header."""

    header: dict[str, Any]
    body: str
    first_line: int  # of the body

    @property
    def last_line(self) -> int:
        """The body's last line. For an empty body it is the line before the first."""
        return self.first_line + self.body.count("\n") if self.body else self.first_line - 1


def page_heading(text: str) -> str:
    """Return the heading with which a page starts, or nothing if it has none."""
    match = _HEADING.match(text)
    return one_line(match[1]) if match else ""


def split_cells(files: TolerantFiles, path: str, artifact_folders: list[str]) -> tuple[Cell, ...]:
    """Split the page at `path` into its cells. Text outside any cell is kept as cell 0.

    `artifact_folders` are where the path in an artifact cell may start.
    """
    cells = []
    for number, raw_cell in enumerate(_cut_at_markers(files, path)):
        if number > 0 or raw_cell.body.strip():
            cells.append(_build_cell(number, raw_cell, files.tree, artifact_folders))
    return tuple(cells)


def _cut_at_markers(files: TolerantFiles, path: str) -> Iterator[_RawCell]:
    """Yield the text between the page's heading and its first marker, and then each cell."""
    text = files.text(path)
    markers = list(_find_markers(text))
    if len(markers) > MAX_CELLS:
        files.add_finding("cut-short", f"Cells after the first {MAX_CELLS:,} are shown as one.", path)
        markers = markers[:MAX_CELLS]

    heading = _HEADING.match(text)
    header: dict[str, Any] = {}
    body_start = heading.end() if heading else 0
    body_line = line_at(text, body_start)
    for index, marker in enumerate(markers):
        # The marker ends one cell…
        body_end = max(body_start, marker.start())
        body = _without_closing_rule(text[body_start:body_end])
        yield _RawCell(header, body, body_line)
        marker_line = body_line + text.count("\n", body_start, body_end)
        if ends_inside_fence(body):
            message = "This cell starts inside a code block: an output may imitate a cell."
            files.add_finding("cell-in-fence", message, at_lines(path, marker_line))

        # …and starts the next.
        cell_end = markers[index + 1].start() if index + 1 < len(markers) else len(text)
        header_text, body_offset = _split_off_header(text[marker.end() : cell_end])
        header_line = marker_line + marker[0].count("\n")
        header = _parse_header(files, header_text, path, header_line)
        body_start = marker.end() + body_offset
        body_line = marker_line + text.count("\n", body_end, body_start)
    yield _RawCell(header, text[body_start:].rstrip(), body_line)


def _find_markers(text: str) -> Iterator[re.Match[str]]:
    """Yield each match of `_MARKER`.

    The pattern is tried only where a comment opens, since a page may hold megabytes of images.
    """
    searched_up_to = 0
    for comment in _COMMENT_START.finditer(text):
        line_start = text.rfind("\n", max(0, searched_up_to - 1), comment.start()) + 1
        marker = _MARKER.match(text, max(line_start, searched_up_to)) or _MARKER.match(text, comment.start())
        searched_up_to = (marker or comment).end()
        if marker:
            yield marker


def _without_closing_rule(body: str) -> str:
    """Drop the white space at the end of a body, and the `---` that Trackio writes between two cells."""
    body = body.rstrip()
    above, _, last_line = body.rpartition("\n")
    return above.rstrip() if _HORIZONTAL_RULE.fullmatch(last_line) else body


def _split_off_header(text: str) -> tuple[str, int]:
    """Return the header at the start of `text`, and the offset at which the body starts."""
    json_end = 0
    with suppress(ValueError, RecursionError):  # a title may hold "-->", so the JSON decides where it ends
        _, json_end = json.JSONDecoder().raw_decode(text)
    if comment_end := _COMMENT_END.search(text, json_end):
        return text[: comment_end.start()], comment_end.end()
    # The comment is never closed. The header is the JSON, or failing that the first line.
    first_line_end = text.find("\n") + 1
    header_end = json_end or first_line_end or len(text)
    return text[:header_end], header_end


def _parse_header(files: TolerantFiles, text: str, path: str, line: int) -> dict[str, Any]:
    """Return a header's fields. A broken header has none; it and an unknown type become findings."""
    header = files.parse_json_object(text, path, line) or {}
    if header and header.get("type") not in _CELL_KINDS:
        message = f"The cell type “{as_text(header.get('type'))}” is unknown; it is shown as Markdown."
        files.add_finding("unreadable", message, at_lines(path, line), "info")
    return header


def _build_cell(number: int, raw_cell: _RawCell, tree: FileTree, artifact_folders: list[str]) -> Cell:
    header = raw_cell.header
    kind = cast(CellKind, header["type"] if header.get("type") in _CELL_KINDS else "markdown")
    command = _command_in(header) if kind == "code" else ""
    artifact_name = as_text(header.get("path")) if kind == "artifact" else ""
    artifact = tree.find(artifact_name, *artifact_folders) if artifact_name else None
    return Cell(
        number,
        kind,
        raw_cell.first_line,
        raw_cell.last_line,
        title=one_line(as_text(header.get("title"))),
        command=one_line(command, _MAX_COMMAND_LENGTH),
        exit_code=as_integer(header.get("exit_code")),
        seconds=as_number(header.get("duration_s")),
        artifact=artifact or "",
    )


def _command_in(header: dict[str, Any]) -> str:
    """Return a code cell's command, which is a list of words or one string. Mere source code has none."""
    if "command" not in header:
        return ""
    words = [as_text(word) for word in as_list(header["command"])]
    return shlex.join(words) or as_text(header["command"]) or "(no command recorded)"
