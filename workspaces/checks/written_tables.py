"""The tables of a write-up, in Markdown, HTML, LaTeX or a PDF's text, with the place of each cell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from msgspec import Struct

from workspaces.text.patterns import lazy_pattern

MAX_HEAD_ROWS = 3
MAX_COLUMNS = 60
MAX_LABEL_LENGTH = 120
MAX_CAPTION_LENGTH = 400
MAX_CAPTION_DISTANCE = 1500  # from a LaTeX table to its caption

_LINE = lazy_pattern(r"^.*+$", re.MULTILINE)
_PIPE_TABLE = lazy_pattern(
    r"^(?P<head>(?=[^\n]*\|)[^\n]*+)\n(?=[^\n]*-)(?=[^\n]*\|)[-:|+ \t\r]++$"
    r"(?P<body>(?:\n(?=[^\n]*\|)[^\n]*+)++)",
    re.MULTILINE,
)
_PIPE = lazy_pattern(r"(?<!\\)\|")
_TABULAR = lazy_pattern(
    r"\\begin\{(?P<name>tabular[x*y]?|longtable)\}(?:\[\w\])?(?:\{(?:[^{}]|\{[^{}]*+\})*+\}){0,2}"
    r"(?P<body>.*?)(?:\\end\{(?P=name)\}|\Z)",
    re.DOTALL,
)
_TEX_ROW_END = lazy_pattern(r"\\\\(?:\[[^\[\]]{0,20}\])?")
_TEX_RULES = lazy_pattern(
    r"(?:\s|\\(?:[a-z]{1,8}rule|hline|cline|addlinespace)(?:\(\w*+\))?(?:\{[\d-]++\})?)*+"
)
_AMPERSAND = lazy_pattern(r"(?<!\\)&")
_TEX_CAPTION = lazy_pattern(r"\\caption\{([^\n]*+)")
_HTML_TABLE = lazy_pattern(r"<table\b.*?(?:</table>|\Z)", re.DOTALL | re.IGNORECASE)
_HTML_ROW = lazy_pattern(r"<tr\b", re.IGNORECASE)
_HTML_CELL = lazy_pattern(r"<t[dh]\b", re.IGNORECASE)
_SPAN = lazy_pattern(r"(?:\\multicolumn\{|colspan=[\"']?)(\d{1,2})")
_BOLD = lazy_pattern(r"\*\*|__|\\(?:textbf|mathbf|bfseries|bf|bm|boldsymbol)\b|<(?:b|strong)>")
_MARKUP = lazy_pattern(
    r"\\multi(?:column|row)\{[^{}]*+\}\{[^{}]*+\}|\\(?:text|math)[a-z]*+|\\(?:bf|bm|emph|bfseries|boldsymbol)\b"
    r"|</?[a-zA-Z][^<>]{0,200}+>|\]\([^()\s]*+\)|\*\*|__|[`${}]|\\(?=[%_&#|])"
)
_VALUE = lazy_pattern(r"[-+−~≈<>≤≥(\[ ]*+\.?\d[\d.,]*+(?![^\W\dexskKMB]|-[a-zA-Z])")
_FRACTION = lazy_pattern(r"\d\.\d|\d ?%")
# A value of a row in a PDF's text, with its spread: "0.712 (0.01)" or "91.2 ± 0.3".
_PDF_VALUE = lazy_pattern(r"(?<!\S)[-+−]?\d[\d.,]*+%?(?: ?± ?[\d.]++%?| \([±\d.]++%?\))?(?!\S)")


class WrittenCell(Struct, frozen=True, gc=False):
    """A cell, and where it stands in the text that holds its table."""

    text: str  # without markup
    start: int
    end: int
    is_bold: bool = False

    @property
    def is_value(self) -> bool:
        """Whether it starts as a number does, and so is no name such as "5-shot"."""
        return bool(_VALUE.match(self.text))


WrittenRow = list[WrittenCell]
"""A row's cells. One that spans several columns stands in each."""


@dataclass(frozen=True, eq=False)
class WrittenTable:
    """A table of the write-up. Its rows are those under the headings."""

    start: int
    end: int
    headings: list[str]
    rows: list[WrittenRow]
    caption: str = ""

    def heading(self, row: WrittenRow, column: int) -> str:
        """Return the heading above a cell, or nothing if its row is not as wide as the headings."""
        return self.headings[column] if len(row) == len(self.headings) else ""


def name_of_row(row: WrittenRow) -> str:
    """Return what a row goes by: its first cell, and the names that follow before any value."""
    names = [row[0].text]
    for cell in row[1:]:
        if cell.is_value:
            break
        names.append(cell.text)
    return " ".join(dict.fromkeys(names))[:MAX_LABEL_LENGTH].strip()


def find_written_tables(text: str, file_suffix: str) -> list[WrittenTable]:
    """Return the tables in a stretch of prose, in order. None overlaps another."""
    if file_suffix == ".pdf":
        return list(_pdf_tables(text))
    if file_suffix == ".tex":
        return list(_latex_tables(text))
    tables: list[WrittenTable] = []
    for table in sorted([*_pipe_tables(text), *_html_tables(text)], key=lambda table: table.start):
        if not tables or tables[-1].end <= table.start:
            tables.append(table)
    return tables


def _pipe_tables(text: str) -> Iterator[WrittenTable]:
    for match in _PIPE_TABLE.finditer(text) if "|" in text else ():
        head = _pipe_row(text, *match.span("head"))
        lines = _LINE.finditer(text, match.start("body") + 1, match.end())
        rows = [row for line in lines if (row := _pipe_row(text, *line.span()))]
        table = _table_of(match.start(), match.end(), [head, *rows], head_rows=1)
        yield table


def _pipe_row(text: str, start: int, end: int) -> WrittenRow:
    cells = [_cell(text, *span) for span in _spans_between(_PIPE, text, start, end)]
    first = 0 if cells[0].text.strip("> ") else 1
    last = len(cells) if cells[-1].text else -1
    return cells[first:last]


def _latex_tables(text: str) -> Iterator[WrittenTable]:
    for match in _TABULAR.finditer(text):
        rows = []
        for start, end in _spans_between(_TEX_ROW_END, text, *match.span("body")):
            rules = _TEX_RULES.match(text, start, end)
            spans = _spans_between(_AMPERSAND, text, rules.end() if rules else start, end)
            rows.append(_spanning_cells(text, spans))
        yield _table_of(*match.span(), rows, caption=_latex_caption(text, *match.span()))


def _latex_caption(text: str, start: int, end: int) -> str:
    """Return the first line of the caption in the float that holds a `tabular`."""
    _, opening, before = text[max(0, start - MAX_CAPTION_DISTANCE) : start].rpartition("\\begin{table")
    after = text[end : end + MAX_CAPTION_DISTANCE].partition("\\end{table")[0]
    caption = _TEX_CAPTION.search(f"{before}\n{after}") if opening else None
    return caption[1][:MAX_CAPTION_LENGTH] if caption else ""


def _html_tables(text: str) -> Iterator[WrittenTable]:
    for match in _HTML_TABLE.finditer(text):
        rows = []
        for start, end in _spans_from(_HTML_ROW, text, *match.span()):
            rows.append(_spanning_cells(text, _spans_from(_HTML_CELL, text, start, end)))
        yield _table_of(*match.span(), rows)


def _pdf_tables(text: str) -> Iterator[WrittenTable]:
    """Yield each run of lines that end with the same number of values, under the line before them."""
    lines = [(line, _pdf_row(text, *line.span())) for line in _LINE.finditer(text)]
    line_above = ""
    for width, run in groupby(lines, key=lambda line: len(line[1])):
        matches, rows = zip(*run, strict=True)
        if width > 2 and len(rows) > 1:
            words = line_above.split()
            headings = ["", *words[1 - width :]] if width - 1 <= len(words) <= width else []
            caption = line_above[:MAX_CAPTION_LENGTH]
            yield WrittenTable(matches[0].start(), matches[-1].end(), headings, list(rows), caption)
        line_above = matches[-1][0]


def _pdf_row(text: str, start: int, end: int) -> WrittenRow:
    """Split a line into a name and the values with which it ends."""
    values: WrittenRow = []
    for value in reversed(list(_PDF_VALUE.finditer(text, start, end))):
        if text[value.end() : end].strip():
            break
        values.append(_cell(text, *value.span()))
        end = value.start()
    return [_cell(text, start, end), *reversed(values)]


def _table_of(
    start: int, end: int, rows: list[WrittenRow], head_rows: int = 0, caption: str = ""
) -> WrittenTable:
    """Make a table whose headings are the first `head_rows` rows, or else those that hold no result."""
    rows = [row[:MAX_COLUMNS] for row in rows if row]
    if not head_rows:
        head_rows = 1
        while head_rows < min(MAX_HEAD_ROWS, len(rows) - 1) and _continues_head(
            rows[head_rows - 1], rows[head_rows]
        ):
            head_rows += 1
    columns = zip(*(row for row in rows[:head_rows] if len(row) == len(rows[head_rows - 1])), strict=True)
    headings = [" ".join(dict.fromkeys(cell.text for cell in column)).strip() for column in columns]
    headings = [heading[:MAX_LABEL_LENGTH] for heading in headings]
    return WrittenTable(start, end, headings, _with_names_from_above(rows[head_rows:]), caption)


def _continues_head(above: WrittenRow, row: WrittenRow) -> bool:
    """Return whether a row divides the headings above it, some of which span several columns."""
    has_span = any(left is right for left, right in pairwise(above))
    return has_span and not any(_FRACTION.search(cell.text) for cell in row)


def _with_names_from_above(rows: list[WrittenRow]) -> list[WrittenRow]:
    """Give an empty first cell the text of the one above, which names a group of rows."""
    for above, row in pairwise(rows):
        if not row[0].text and len(row) == len(above):
            row[0] = WrittenCell(above[0].text, row[0].start, row[0].end)
    return [row for row in rows if any(cell.text for cell in row)]


def _spanning_cells(text: str, spans: list[tuple[int, int]]) -> WrittenRow:
    cells = []
    for start, end in spans[:MAX_COLUMNS]:
        span = _SPAN.search(text, start, end)
        cells += [_cell(text, start, end)] * (int(span[1]) if span else 1)
    return cells


def _cell(text: str, start: int, end: int) -> WrittenCell:
    written = text[start:end]
    return WrittenCell(as_plain_text(written), start, end, is_bold=bool(_BOLD.search(written)))


def as_plain_text(written: str) -> str:
    """Return a piece of Markdown, HTML or LaTeX on one line and without its commonest markup."""
    return " ".join(_MARKUP.sub("", written.replace("\\pm", "±")).split())


def _spans_between(separator: re.Pattern[str], text: str, start: int, end: int) -> list[tuple[int, int]]:
    spans = []
    for match in separator.finditer(text, start, end):
        spans.append((start, match.start()))
        start = match.end()
    return [*spans, (start, end)]


def _spans_from(opening: re.Pattern[str], text: str, start: int, end: int) -> list[tuple[int, int]]:
    starts = [match.start() for match in opening.finditer(text, start, end)]
    return list(pairwise([*starts, end]))
