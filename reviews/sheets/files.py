"""Open a CSV or xlsx file as a table."""

import io
import re
import warnings
import zipfile
from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING

from workspaces.text import tables
from workspaces.text.strings import (
    byte_size,
    decode_saved_text,
    make_storable,
    size_against_limit,
    without_terminal_codes,
)

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

MAX_BYTES = 30_000_000
MAX_ROWS = 100_000  # below the header
_MAX_RECORDS_READ = MAX_ROWS + 1000  # enough to tell more rows from the empty ones that often follow a table
_MAX_COLUMNS = 100
_MAX_UNPACKED_WORKBOOK_BYTES = 200_000_000
_ZIP_SIGNATURE = b"PK\x03\x04"
# Around a whole file, as when it was copied from a chat. The line ends stay, so rows keep their numbers.
_CODE_FENCE = re.compile(r"\A```\w*(?=\r?\n)|(?<=\n)```\s*\Z")
_NOT_TEXT = "This is not plain text, nor an .xlsx workbook. Save it as CSV (UTF-8) or .xlsx."


class SheetError(Exception):
    """Everything that is wrong with a file, each problem naming its row."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


def decode_text_file(data: bytes, limit: int = MAX_BYTES) -> str:
    """Decode a file as UTF-8, UTF-16 or Windows-1252, which are what spreadsheets save text as.

    Raise `SheetError` if it is not text, or has more than `limit` bytes.
    """
    check_file_size(len(data), limit)
    try:
        text = decode_saved_text(data)
    except UnicodeDecodeError as error:
        raise SheetError(_NOT_TEXT) from error
    if "\0" in text:
        raise SheetError(_NOT_TEXT)
    return without_code_fence(without_terminal_codes(make_storable(text)))


def without_code_fence(text: str) -> str:
    return _CODE_FENCE.sub("", text)


def check_file_size(size: int, limit: int = MAX_BYTES) -> None:
    """Raise `SheetError` if a file of `size` bytes is too large."""
    if size > limit:
        raise SheetError(f"The file has {size_against_limit(size, limit)}.")


def is_workbook(data: bytes) -> bool:
    """Say whether a file starts as an xlsx workbook does, which is like any zip."""
    return data.startswith(_ZIP_SIGNATURE)


def find_tables(data: bytes, headings: Mapping[str, str]) -> list[tables.Table]:
    """Return a table for each sheet that has some of these headings. A text file is one sheet.

    `headings` maps each accepted heading, in snake case, to its column.
    """
    check_file_size(len(data))
    sheets = (
        read_workbook_sheets(data) if is_workbook(data) else [_split_text(decode_text_file(data), headings)]
    )
    return [table for records in sheets if (table := tables.find_table(records, headings))]


def read_table(
    data: bytes, headings: Mapping[str, str], needed: tuple[str, ...] = (), example: tuple[str, ...] = ()
) -> tables.Table:
    """Return the one table of a file, or raise `SheetError` if there is none that is sound.

    `headings` maps each accepted heading to its column. The `needed` columns must be there.
    `example` is a header to suggest where no one column is needed.
    """
    candidates = find_tables(data, headings)
    if not candidates:
        raise SheetError(f"No header row was found. It needs the columns {', '.join(needed or example)}.")
    complete = [table for table in candidates if set(needed) <= set(table.columns)]
    if len(complete) > 1:
        raise SheetError("Several sheets of the workbook hold such a table. Keep one.")
    table = complete[0] if complete else candidates[0]
    _check_header(table, headings, needed)
    _check_rows(table)
    return table


def _check_header(table: tables.Table, headings: Mapping[str, str], needed: tuple[str, ...]) -> None:
    if missing := [column for column in needed if column not in table.columns]:
        raise SheetError(f"Row {table.line}: the header has no column named {' or '.join(missing)}.")
    for column in headings.values():
        if table.columns.count(column) > 1:
            raise SheetError(f"Row {table.line}: two columns stand for “{column}”. Remove or rename one.")


def _check_rows(table: tables.Table) -> None:
    advice = "Put quotation marks around a value that holds the separator."
    problems = [
        f"Row {row.line} has more cells than the header. {advice}" for row in table.rows if row.surplus
    ]
    if problems:
        raise SheetError(*problems)
    if not table.rows:
        raise SheetError("The file has a header but no rows.")


def _split_text(text: str, headings: Mapping[str, str]) -> list[tables.TableRecord]:
    """Split delimited text into records, at whichever separator brings out most of the headings."""
    separator = tables.find_separator(text, headings)
    try:
        records = list(islice(tables.split_records(text, separator, strict=True), _MAX_RECORDS_READ))
    except tables.TableError as error:
        raise SheetError(f"Row {error.line}: {error}.") from error
    _check_row_count(records)
    return records


def read_workbook_sheets(data: bytes) -> list[list[tables.TableRecord]]:
    """Return the records of each visible sheet of an xlsx workbook."""
    import openpyxl  # noqa: PLC0415 - slow to load

    try:
        _check_unpacked_size(data)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [_read_worksheet(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except SheetError:
        raise
    except Exception as error:  # openpyxl lets its XML and zip libraries' errors through
        raise SheetError("The file could not be read as an .xlsx workbook. Save it again as one.") from error


def _check_unpacked_size(workbook: bytes) -> None:
    members = zipfile.ZipFile(io.BytesIO(workbook)).infolist()
    if sum(member.file_size for member in members) > _MAX_UNPACKED_WORKBOOK_BYTES:
        raise SheetError(f"The workbook unpacks to more than {byte_size(_MAX_UNPACKED_WORKBOOK_BYTES)}.")


def _read_worksheet(sheet: "Worksheet") -> list[tables.TableRecord]:
    rows = islice(sheet.iter_rows(max_col=_MAX_COLUMNS), _MAX_RECORDS_READ)
    records = []
    for line, row in enumerate(rows, 1):
        cells = [_cell_text(cell.value, cell.number_format) for cell in row]
        records.append((line, cells))
    _check_row_count(records)
    return records


def _cell_text(value: object, number_format: str | None) -> str:
    """Return a workbook's cell as text. One that is formatted as a percentage is written as one."""
    if value is None:
        return ""
    if not isinstance(value, int | float):
        return make_storable(str(value)).strip()
    # Spreadsheets keep 15 digits; the rest is binary noise.
    if number_format and "%" in number_format:
        return f"{value * 100:.15g}%"
    return f"{value:.15g}"


def _check_row_count(records: list[tables.TableRecord]) -> None:
    """Refuse a sheet that has anything after its header and `MAX_ROWS` rows."""
    if any(any(cells) for _, cells in records[1 + MAX_ROWS :]):
        raise SheetError(f"The file has more rows than the limit of {MAX_ROWS:,}.")
