"""Jupyter notebooks, read as cells and outputs. Nothing here is masked, and nothing is ever run."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import make_storable, without_terminal_codes

NOTEBOOK_SUFFIX = ".ipynb"
MAX_CELLS = 10_000

NotebookCellKind = Literal["markdown", "code", "raw"]
# Content by media type. A picture is in base 64, except that SVG is its own text.
MediaBundle = Mapping[str, str]

_CELL_KINDS: dict[str, NotebookCellKind] = {"markdown": "markdown", "code": "code"}
_GIT_LFS_POINTER = "version https://git-lfs"
_CONFLICT_MARK = lazy_pattern(r"^<{7} ", re.MULTILINE)
_BACKSPACES = lazy_pattern(r"(\x08+)")
# What Python prints for an object that has no text of its own, such as `<Figure size 640x480 with 1 Axes>`.
_OBJECT_NAME = lazy_pattern(r"<[A-Za-z_][^<>\n]*>\s*")
_UNSEEN_HTML = lazy_pattern(r"<(style|script)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL | re.IGNORECASE)
_HTML_LINE_END = lazy_pattern(r"<(?:br|/(?:tr|p|div|li|h\d|caption|pre))\b[^<>]*+>", re.IGNORECASE)
_HTML_TAG = lazy_pattern(r"</?[A-Za-z!?][^<>]*+>")


class NotebookError(ValueError):
    """The text cannot be read as a notebook. The message is a sentence that says why."""


@dataclass(frozen=True)
class NotebookOutput:
    """One thing that a code cell printed, returned, displayed or raised."""

    printed: str = ""  # a stream or a traceback as it was saved, with its terminal codes
    stream: str = ""  # "stdout" or "stderr", if it is one
    is_error: bool = False
    data: MediaBundle = field(default_factory=dict)

    @property
    def has_picture(self) -> bool:
        return _has_picture(self.data)

    @cached_property
    def text(self) -> str:
        """What a person reads in it, without colour codes or overwritten lines. A picture has none."""
        return _as_last_seen(self.printed or _text_of_bundle(self.data))


@dataclass(frozen=True)
class NotebookCell:
    """A cell of a notebook. Its number counts cells of every kind, from 1."""

    number: int
    kind: NotebookCellKind
    source: str
    execution_count: int | None = None
    outputs: tuple[NotebookOutput, ...] = ()
    attachments: Mapping[str, MediaBundle] = field(default_factory=dict)  # by name

    @cached_property
    def output_text(self) -> str:
        """The text of all its outputs, each starting on a line of its own."""
        return "\n".join(output.text for output in self.outputs if output.text)


@dataclass(frozen=True)
class Notebook:
    """A notebook's cells, and the language of its code."""

    cells: tuple[NotebookCell, ...]
    language: str = "python"

    def cell(self, number: int) -> NotebookCell | None:
        """Return the cell with this number, if there is one."""
        return self.cells[number - 1] if 1 <= number <= len(self.cells) else None


def is_notebook(path: str) -> bool:
    return path.lower().endswith(NOTEBOOK_SUFFIX)


def read_notebook(text: str) -> Notebook:
    """Read a notebook of format 3 or 4, or raise `NotebookError`.

    It is not held to the schema, which is slow and refuses much that Jupyter opens.
    """
    document = _parse_document(text)
    try:
        cells = [_read_cell(number, node) for number, node in enumerate(_cell_nodes(document), start=1)]
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise NotebookError("Its cells are not laid out as a notebook's are.") from error
    return Notebook(tuple(cells), _language_of(document.get("metadata")))


def _parse_document(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise NotebookError(_why_not_json(text, error)) from error
    except (ValueError, RecursionError) as error:
        raise NotebookError("It holds a number too long, or lists too deep, to read.") from error
    if not isinstance(document, dict) or not {"cells", "worksheets"} & document.keys():
        raise NotebookError("It is JSON, but it has no list of cells.")
    cells = document.get("cells")
    if isinstance(cells, list) and len(cells) > MAX_CELLS:
        raise NotebookError(f"It has {len(cells):,} cells; the limit is {MAX_CELLS:,}.")
    return document


def _why_not_json(text: str, error: json.JSONDecodeError) -> str:
    if not text.strip():
        return "The file is empty."
    if text.startswith(_GIT_LFS_POINTER):
        return "The file is a Git LFS pointer, and the notebook itself was not uploaded."
    if _CONFLICT_MARK.search(text):
        return "It holds the marks of a merge conflict."
    return f"It is not valid JSON at line {error.lineno:,}, column {error.colno:,}."


def _cell_nodes(document: dict[str, Any]) -> list[Any]:
    """Return a notebook's cells as format 4 has them, with each text in one piece."""
    from nbformat import from_dict, v3  # noqa: PLC0415 - slow to import
    from nbformat.v4.convert import upgrade_cell  # noqa: PLC0415
    from nbformat.v4.rwbase import rejoin_lines  # noqa: PLC0415

    if "cells" in document:
        cells = [_without_nulls(cell) for cell in document["cells"]]
        return list(rejoin_lines(from_dict({"cells": cells})).cells)  # type: ignore[no-untyped-call]
    cells = [
        {"outputs": [], **_without_nulls(cell)} for sheet in document["worksheets"] for cell in sheet["cells"]
    ]
    old = v3.to_notebook_json({"worksheets": [{"cells": cells}]})  # type: ignore[no-untyped-call]
    return [upgrade_cell(cell) for cell in old.worksheets[0].cells]  # type: ignore[no-untyped-call]


def _without_nulls(cell: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in cell.items() if value is not None}


def _read_cell(number: int, node: Any) -> NotebookCell:
    count = node.get("execution_count")
    attachments = node.get("attachments", {})
    return NotebookCell(
        number,
        _CELL_KINDS.get(node.get("cell_type"), "raw"),
        _clean(node.get("source", "")),
        count if type(count) is int else None,
        tuple(_read_outputs(node.get("outputs", []))),
        {make_storable(name): _read_bundle(bundle) for name, bundle in attachments.items()},
    )


def _read_outputs(nodes: list[Any]) -> Iterator[NotebookOutput]:
    """Yield a cell's outputs. Pieces of one stream that follow each other are one, as Jupyter shows them."""
    for stream, neighbours in groupby(nodes, _stream_name):
        if stream:
            printed = "".join(node.get("text") or "" for node in neighbours)
            yield NotebookOutput(_clean(printed), stream)
        else:
            yield from map(_read_other_output, neighbours)


def _stream_name(node: Any) -> str:
    if node.get("output_type") != "stream":
        return ""
    return "stderr" if node.get("name") == "stderr" else "stdout"


def _read_other_output(node: Any) -> NotebookOutput:
    if node.get("output_type") != "error":
        return NotebookOutput(data=_read_bundle(node.get("data") or {}))
    summary = f"{node.get('ename') or 'Error'}: {node.get('evalue') or ''}"
    traceback = node.get("traceback") or summary
    printed = traceback if isinstance(traceback, str) else "\n".join(traceback)
    return NotebookOutput(_clean(printed), is_error=True)


def _read_bundle(node: Any) -> MediaBundle:
    return {
        make_storable(media_type): _clean(
            content if isinstance(content, str) else json.dumps(content, indent=1)
        )
        for media_type, content in node.items()
    }


def _clean(text: str) -> str:
    return make_storable(text).replace("\r\n", "\n")


def _language_of(metadata: Any) -> str:
    match metadata:
        case {"language_info": {"name": str(name)}} | {"kernelspec": {"language": str(name)}}:
            return make_storable(name).lower()
    return "python"


def _has_picture(data: MediaBundle) -> bool:
    return any(media_type.startswith("image/") for media_type in data)


def _text_of_bundle(data: MediaBundle) -> str:
    """Return a result's plain text or, where that only names an object, the text of its richer form."""
    plain = data.get("text/plain", "")
    if plain and not _OBJECT_NAME.fullmatch(plain):
        return plain
    if _has_picture(data):
        return ""
    if "text/html" in data:
        return text_of_html(data["text/html"])
    return data.get("text/markdown") or data.get("text/latex") or data.get("application/json") or plain


def without_unseen_html(markup: str) -> str:
    """Drop the scripts, styles and comments of an HTML output."""
    return _UNSEEN_HTML.sub("", markup)


def text_of_html(markup: str) -> str:
    """Return the words of an HTML output, with a line for each paragraph or row."""
    rows = _HTML_LINE_END.split(without_unseen_html(markup))
    lines = (" ".join(html.unescape(_HTML_TAG.sub(" ", row)).split()) for row in rows)
    return make_storable("\n".join(line for line in lines if line))


def _as_last_seen(printed: str) -> str:
    """Drop terminal codes, and keep only the last state of each line that a progress bar rewrote."""
    text = without_terminal_codes(printed)
    if "\r" in text or "\b" in text:
        text = "\n".join(_last_state(line) for line in text.split("\n"))
    return text.rstrip().lstrip("\n")


def _last_state(line: str) -> str:
    last = line.rstrip("\r").rpartition("\r")[2]
    kept: list[str] = []
    for piece in _BACKSPACES.split(last):
        if piece.startswith("\b"):
            del kept[-len(piece) :]
        else:
            kept.extend(piece)
    return "".join(kept)
