"""A table of the author's results whose numbers no output or result file holds."""

import re
from collections.abc import Iterator

from workspaces.checks.agreement.readings import Reading, finding_at, place_in_words, readings_by_table
from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.numbers import tracing_of
from workspaces.checks.numbers.prose import MIN_DIGITS
from workspaces.checks.numbers.written_tables import WrittenTable, name_of_row
from workspaces.evidence.model import Finding
from workspaces.files.trees import suffix
from workspaces.text.strings import format_count

MIN_NUMBERS = 4  # of three or more digits
MAX_SHARE_TRACED = 0.1
MIN_SHARE_UNMATCHED = 0.6  # the others match by what may be chance

_NOT_RESULTS = re.compile(
    r"param|setting|config|set-?up|dataset (?:stat|size|summary)|\bcosts?\b|hardware|version"
    r"|theor|predict(?:ed|ion)s?\b|literature"
    r"|\b(?:paper|original|reported|published|claim(?:ed)?)(?:['’]s)? (?:results?|values?|numbers?|table)",
    re.IGNORECASE,
)
_UNREAD_RESULTS = (".npy", ".npz", ".pkl", ".pickle", ".mat", ".rds", ".rdata", ".xlsx", ".h5", ".parquet")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the first such table of each file, and name its others.

    Where the upload has no values at all, `results-absent` says so once.
    """
    tracing = tracing_of(workspace)
    if not tracing.pool_size or tracing.notes:
        return
    tables_by_path: dict[str, list[list[Reading]]] = {}
    reported: set[str] = set()
    for table, readings in readings_by_table(workspace).items():
        results = [reading for reading in readings if _is_long_result(reading)]
        texts = {reading.traced.text for reading in results}
        if (
            len(texts - reported) >= MIN_NUMBERS
            and _has_no_source(results)
            and _gives_results(table, results[0])
        ):
            tables_by_path.setdefault(results[0].statement.path, []).append(results)
            reported |= texts
    for tables in tables_by_path.values():
        yield _finding(workspace, tables)


def _is_long_result(reading: Reading) -> bool:
    mention, row = reading.mention, reading.statement.row
    is_in_value_cell = bool(mention.column and mention.column[0] and row[mention.column[0]].is_value)
    is_measured = mention.number.unit < 1 and mention.number.significant_digits >= MIN_DIGITS
    return is_in_value_cell and is_measured and mention.is_own_and_exact


def _has_no_source(results: list[Reading]) -> bool:
    with_source = [reading for reading in results if reading.traced.result == "traced" or reading.traced.near]
    unmatched = [reading for reading in results if reading.traced.result == "no_source"]
    return len(with_source) <= MAX_SHARE_TRACED * len(results) and len(
        unmatched
    ) >= MIN_SHARE_UNMATCHED * len(results)


def _gives_results(table: WrittenTable, first: Reading) -> bool:
    statement = first.statement
    titles = [statement.section.heading, statement.lead_in, *table.headings[:1], name_of_row(statement.row)]
    return not any(map(_NOT_RESULTS.search, titles))


def _finding(workspace: CheckedWorkspace, tables: list[list[Reading]]) -> Finding:
    first, *others = tables
    unmatched = [reading.traced for reading in first if reading.traced.result == "no_source"]
    message = (
        f"No output or result file holds {len(unmatched)} of the {len(first)} results in this table "
        f"({first_few([number.text for number in unmatched])})."
    )
    if others:
        places = dict.fromkeys(place_in_words(table[0].traced.at).partition(" of ")[0] for table in others)
        message += (
            f" The same goes for {format_count(len(others), 'more table')} ({first_few(list(places))})."
        )
    unread = [path for path in workspace.own_files if suffix(path) in _UNREAD_RESULTS]
    if unread:
        message += f" They may be in a file that is not searched, such as {unread[0]}."
    else:
        message += " They may be computed from other values, or come from a run that was not uploaded."
    is_expected = unread or workspace.evidence.files_elsewhere or UploadNames(workspace).is_logbook_alone
    at = unmatched[0].at
    return finding_at(workspace, "table-unsourced", message, at, "", "info" if is_expected else "warning")
