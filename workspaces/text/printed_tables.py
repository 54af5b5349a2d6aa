"""Tables that a program printed: in columns of spaces, or between bars."""

import re
from collections.abc import Iterator

from workspaces.text import tables
from workspaces.text.patterns import lazy_pattern

_MAX_ROW_LENGTH = 2000
_BAR = lazy_pattern(r"[|│┃║]")
_GAP = lazy_pattern(r"\t|  +")
_RULE = lazy_pattern(r" *+[-=+:|\u2500-\u257f][-=+:| \u2500-\u257f]++")
# A line that could be a header: it has a bar or a gap, names no value, and has no fraction.
_HEADER = r"^(?=[^\n=:]{1,2000}+$)(?![^\n]*?\d\.\d)(?=[^\n]*?(?:[|│┃║\t]|  )) *+\S[^\n]*+"


def find_printed_tables(text: str, heading_word: str = "") -> Iterator[tables.DataTable]:
    """Yield the tables in a program's output whose header has `heading_word`. Their lines count from 1."""
    headers = re.compile(rf"^(?=[^\n]*?(?i:{re.escape(heading_word)})){_HEADER}", re.MULTILINE)
    line = 1
    counted_up_to = 0
    position = 0
    while header_match := headers.search(text, position):
        line += text.count("\n", counted_up_to, header_match.start())
        counted_up_to = header_match.start()
        position = header_match.end()
        header_line = header_match[0].removesuffix("\\")  # with which pandas marks a table that it wraps
        header = _split_row(header_line)
        if _RULE.fullmatch(header_line) or tables.holds_number(header):
            continue
        if header_line.startswith(" ") and not _BAR.search(header_line):
            header = _with_heading_for_index(header_line, text, position)
        if len(header) < 2:
            continue
        rows, position = _rows_under(header, text, position, line)
        if rows:
            yield tables.DataTable(line, header, iter(rows))


def _split_row(line: str, width: int = 0) -> list[str]:
    """Split a line at its bars, or at its gaps, or at each space if only that gives `width` cells."""
    if _BAR.search(line):
        inner = line.strip().removeprefix("|").removesuffix("|").strip("│┃║")
        return [cell.strip() for cell in _BAR.split(inner)]
    cells = [cell.strip() for cell in _GAP.split(line.strip())]
    return line.split() if len(cells) != width and len(line.split()) == width else cells


def _with_heading_for_index(header_line: str, text: str, header_end: int) -> list[str]:
    """Return an indented header's cells, after an empty one if the rows have names under the indent."""
    below = text[header_end + 1 : header_end + _MAX_ROW_LENGTH].partition("\n")[0]
    indent = len(header_line) - len(header_line.lstrip())
    first_word = re.match(r" *\S+", below)
    if first_word and first_word.end() <= indent:
        return ["", *_split_row(header_line, len(below.split()) - 1)]
    return _split_row(header_line)


def _rows_under(header: list[str], text: str, start: int, line: int) -> tuple[list[tables.TableRecord], int]:
    """Return the rows that follow a header which ends at `start` on `line`, and where the last one ends."""
    rows: list[tables.TableRecord] = []
    first_line = line
    end_of_rows = start
    while 0 <= start < len(text):
        end = text.find("\n", start + 1)
        end = len(text) if end == -1 else end
        row_text = text[start + 1 : end]
        start = end
        line += 1
        if len(row_text) > _MAX_ROW_LENGTH:
            break
        cells = _split_row(row_text, len(header))
        is_name_of_index = line == first_line + 1 and not header[0] and len(cells) == 1
        if is_name_of_index or _RULE.fullmatch(row_text):
            continue
        if len(cells) != len(header) or not (rows or tables.holds_number(cells)):
            break
        rows.append((line, cells))
        end_of_rows = end
    return rows, end_of_rows
