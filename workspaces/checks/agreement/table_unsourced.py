"""A table or a passage of the author's results whose numbers no output or result file holds."""

import re
from collections.abc import Iterator

from workspaces.checks.agreement.readings import (
    Reading,
    finding_at,
    is_assertion,
    readings_by_table,
    readings_of,
)
from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.numbers import tracing_of
from workspaces.checks.places import each_in_its_place
from workspaces.checks.written_numbers import MIN_DIGITS
from workspaces.checks.written_tables import WrittenTable, name_of_row
from workspaces.evidence.model import Finding
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern

MIN_NUMBERS = 4  # of three or more digits
MAX_SHARE_TRACED = 0.1
MIN_SHARE_UNMATCHED = 0.6  # the others match by what may be chance
MIN_UNMATCHED = 2  # for a fact, where other numbers have a source
MIN_SHARE_FOR_FACT = 0.3
MIN_UNTRACED = 8  # for a fact, where numbers match only as chance would have it

_NOT_RESULTS = lazy_pattern(
    r"param|setting|config|set-?up|dataset (?:stat|size|summary)|\bcosts?\b|hardware|version"
    r"|theor|predict(?:ed|ion)s?\b|literature"
    r"|\b(?:paper|original|reported|published|claim(?:ed)?)(?:['’]s)? (?:results?|values?|numbers?|table)",
    re.IGNORECASE,
)
_UNREAD_RESULTS = (".npy", ".npz", ".pkl", ".pickle", ".mat", ".rds", ".rdata", ".xlsx", ".h5", ".parquet")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each such table, and then each such passage. A number that is repeated counts once."""
    reported: set[str] = set()
    tables = (
        (table, list(filter(_is_long_result, readings)))
        for table, readings in readings_by_table(workspace).items()
    )
    groups_by_code = {
        "table-unsourced": [
            results for table, results in tables if results and _gives_results(table, results[0])
        ],
        "number-unsourced": _passages(workspace) if tracing_of(workspace).pool_size else [],
    }
    for code, groups in groups_by_code.items():
        findings = []
        for results in groups:
            if lacking := _without_source(results, reported):
                findings.append(_finding(workspace, code, results, lacking))
                reported.update(reading.traced.text for reading in lacking)
        yield from each_in_its_place(findings, max_warnings=2)


def _passages(workspace: CheckedWorkspace) -> list[list[Reading]]:
    """Return the long results outside tables, by section. In a PDF, whose tables are often lost, by page."""
    passages: dict[tuple[object, str], list[Reading]] = {}
    for reading in readings_of(workspace):
        statement = reading.statement
        if statement.table or not _is_long(reading) or _NOT_RESULTS.search(statement.section.heading):
            continue
        if suffix(statement.path) == ".pdf" or is_assertion(statement):
            passages.setdefault((statement.section, statement.prose.block.place), []).append(reading)
    return list(passages.values())


def _without_source(results: list[Reading], reported: set[str]) -> list[Reading]:
    """Return the results that match nothing or, if hardly any is traced, all the untraced. Few are none."""
    untraced = [reading for reading in results if not _has_source(reading)]
    new = [reading for reading in untraced if reading.traced.text not in reported]
    unmatched = [reading for reading in new if reading.traced.result == "no_source"]
    if _count(unmatched) >= max(MIN_UNMATCHED, MIN_SHARE_FOR_FACT * _count(results)):
        return unmatched
    is_hardly_traced = len(untraced) >= (1 - MAX_SHARE_TRACED) * len(results)
    return new if is_hardly_traced and _count(new) >= MIN_UNTRACED else []


def _count(readings: list[Reading]) -> int:
    return len({reading.traced.text for reading in readings})


def _has_source(reading: Reading) -> bool:
    return reading.traced.result == "traced" or bool(reading.traced.near)


def _is_long(reading: Reading) -> bool:
    number = reading.mention.number
    is_measured = number.unit < 1 and number.significant_digits >= MIN_DIGITS
    is_a_change = reading.traced.text.endswith("pp")
    return is_measured and reading.mention.is_own_and_exact and not is_a_change


def _is_long_result(reading: Reading) -> bool:
    mention, row = reading.mention, reading.statement.row
    is_in_value_cell = bool(mention.column and mention.column[0] and row[mention.column[0]].is_value)
    return is_in_value_cell and _is_long(reading)


def _gives_results(table: WrittenTable, first: Reading) -> bool:
    statement = first.statement
    titles = [statement.section.heading, statement.lead_in, *table.headings[:1], name_of_row(statement.row)]
    return not any(map(_NOT_RESULTS.search, titles))


def _finding(
    workspace: CheckedWorkspace, code: str, results: list[Reading], lacking: list[Reading]
) -> Finding:
    unmatched = [reading for reading in lacking if reading.traced.result == "no_source"]
    where = "table" if code == "table-unsourced" else "passage"
    numbers = f"{len(lacking)} of the {len(results)} results in this {where}"
    examples = first_few([reading.traced.text for reading in lacking])
    if len(unmatched) == len(lacking):
        message = f"No output or result file holds {numbers} ({examples})."
    else:
        message = f"Nothing ties {numbers} to an output ({examples}): any match may be chance."
    tracing = tracing_of(workspace)
    unread = workspace.shared(_first_unread_result)
    if unread or tracing.notes:
        message += " They may be in a file that is not searched" + (f", such as {unread}." if unread else ".")
    else:
        message += " They may be computed from other values, or come from a run that was not uploaded."
    # Where the upload has no values at all, `results-absent` gives the warning.
    is_all_searched = tracing.pool_size and not (
        unread or tracing.notes or workspace.evidence.files_elsewhere
    )
    is_mostly_unmatched = _count(unmatched) >= MIN_NUMBERS and len(unmatched) >= MIN_SHARE_UNMATCHED * len(
        results
    )
    is_grave = where == "table" and is_mostly_unmatched and is_all_searched
    is_warning = is_grave and not workspace.shared(UploadNames).is_logbook_alone
    return finding_at(workspace, code, message, lacking[0].traced.at, "", "warning" if is_warning else "info")


def _first_unread_result(workspace: CheckedWorkspace) -> str:
    return next((path for path in workspace.own_files if suffix(path) in _UNREAD_RESULTS), "")
