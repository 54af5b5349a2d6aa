"""A submitted text as a person sees it: no secrets and nothing hidden. Every line keeps its number."""

import re
from typing import NamedTuple

from workspaces.checks.write_up import hidden
from workspaces.evidence.fences import cell_blocks
from workspaces.evidence.model import Cell, Page
from workspaces.files.trees import suffix
from workspaces.text.masking import mask

_HIDDEN_SPAN_FINDERS = {
    **dict.fromkeys((".md", ".markdown", ".qmd", ".rmd"), hidden.hidden_spans_in_markdown),
    **dict.fromkeys((".html", ".htm", ".svg", ".xml", ".ipynb"), hidden.hidden_spans_in_html),
    ".tex": hidden.hidden_spans_in_tex,
}
# The soft hyphen, characters with no width, marks of direction, and Unicode's tags and variation selectors.
_INVISIBLE_CHARACTER = re.compile(
    "[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]"
)
_TERMINAL_ESCAPE = re.compile(r"\x1b\[[\d;]{0,30}[A-Za-z]")
_LONG_BASE64 = re.compile(r"[A-Za-z0-9+/=]{400,}")


class VisibleText(NamedTuple):
    """What is left of a text, and whether anything hidden was taken out."""

    text: str
    had_hidden_text: bool


def visible_in_file(path: str, text: str) -> VisibleText:
    """Return what a reader sees of a file. The path's suffix says how text can be hidden in it."""
    masked = mask(text, keep_lines=True)
    find_hidden_spans = _HIDDEN_SPAN_FINDERS.get(suffix(path))
    hidden_spans = list(find_hidden_spans(masked)) if find_hidden_spans else []
    had_hidden_text = bool(hidden_spans or _INVISIBLE_CHARACTER.search(masked))
    return VisibleText(remove_noise(_remove_spans(masked, hidden_spans)), had_hidden_text)


def visible_in_page(page: Page, text: str) -> VisibleText:
    """Return what a reader sees of a logbook's page: its title and its cells, less figures' HTML.

    Each cell is drawn by itself, so none can hide or reveal another.
    """
    lines = mask(text, keep_lines=True).split("\n")
    shown_lines = [""] * len(lines)
    if lines[0].startswith("# "):
        shown_lines[0] = visible_in_markup(lines[0])
    had_hidden_text = False
    for cell in page.cells:
        if cell.kind == "figure":
            _blank_html_blocks(lines, cell)
        start = cell.first_line - 1
        shown = visible_in_file("cell.md", "\n".join(lines[start : cell.last_line]))
        cell_lines = shown.text.split("\n")
        shown_lines[start : start + len(cell_lines)] = cell_lines
        had_hidden_text = had_hidden_text or shown.had_hidden_text
    return VisibleText("\n".join(shown_lines), had_hidden_text)


def visible_in_markup(text: str) -> str:
    """Return what a reader sees of a text that may quote a page, as a title or a trace's event can."""
    return visible_in_file("text.html", text).text


def _blank_html_blocks(page_lines: list[str], cell: Cell) -> None:
    for block in cell_blocks(page_lines, cell):
        if block.language == "html":
            line_count = block.text.count("\n") + 1
            page_lines[block.first_line - 1 : block.last_line] = [""] * line_count


def _remove_spans(text: str, spans: list[tuple[int, int]]) -> str:
    """Take out the spans, which may overlap, but keep their line breaks."""
    parts = []
    done_up_to = 0
    for start, end in sorted(spans):
        line_breaks = text.count("\n", max(start, done_up_to), end)
        parts += [text[done_up_to:start], "\n" * line_breaks]
        done_up_to = max(done_up_to, end)
    parts.append(text[done_up_to:])
    return "".join(parts)


def has_unseen_characters(text: str) -> bool:
    """Say whether a text has invisible characters or a terminal's codes."""
    return "\x1b" in text or (not text.isascii() and bool(_INVISIBLE_CHARACTER.search(text)))


def remove_noise(text: str) -> str:
    """Take out invisible characters, a terminal's colour codes and embedded data."""
    text = _INVISIBLE_CHARACTER.sub("", text)
    text = _TERMINAL_ESCAPE.sub("", text)
    # Once more, since taking something out may have joined the halves of a secret.
    text = mask(text, keep_lines=True)
    return _LONG_BASE64.sub("…", text)
