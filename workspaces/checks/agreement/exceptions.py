"""A statement about every case, where the page's own output, its files or its table shows an exception."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workspaces.checks.agreement.readings import (
    assertions_with,
    finding_at,
    leads_own_cell,
    place_in_words,
    quote,
)
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.mentions import Mention, mentions_of
from workspaces.checks.numbers.named_files import NamedFiles
from workspaces.checks.numbers.pool import ValuePool, pool_of
from workspaces.checks.numbers.words import without_numbers, word_set
from workspaces.checks.statements import Section, Statement
from workspaces.checks.written_numbers import ProseNumber
from workspaces.evidence.fences import OUTPUT_LANGUAGES
from workspaces.evidence.model import Finding
from workspaces.text.patterns import lazy_pattern

CODE = "exception-shown"
MAX_STATEMENTS = 50
MAX_ROWS = 200  # of a section
MIN_ROWS = 3

_EVERY_WORDS = ("every", "all", "each", "always", "throughout")
_EVERY = lazy_pattern(rf"\b(?:{'|'.join(_EVERY_WORDS)})\b", re.IGNORECASE)
_ADMITS_EXCEPTION = lazy_pattern(
    r"\b(?:not|except\w*+|but|almost|nearly|only|apart|other than|fail\w*+|miss\w*+|average|mean)\b",
    re.IGNORECASE,
)
_ASIDE = lazy_pattern(r"\((?! ?(?:except|but|apart|other than))[^()]*+\)")
_BELOW_LIMIT = lazy_pattern(
    r"(?:\b(?:below|under|within|meets?)\b|[<≤]) (?:\S++ ){0,3}?(?P<limit>target|tolerance"
    r"|threshold|bound|limit|budget)\b",
    re.IGNORECASE,
)
_BEFORE_BOUND = lazy_pattern(
    r"(?:(?P<upper>[<≤]=?|\\leq?|\b(?:below|under|less than|at most))|(?<![-=])[>≥]=?|\\geq?"
    r"|\b(?:above|over|exceeds?|at least|greater than))"
    r"[\s*`$]*+\Z"
)
_ALL_PASS = lazy_pattern(
    r"\ball (?:\d++ |the )?(?:\w++ )?(?:tests|checks|gates|assertions) (?:have )?pass", re.IGNORECASE
)
_FAILURE = lazy_pattern(r"^.*?(?:\bFAIL(?:ED)?\b(?![:=] ?0)|\b[1-9]\d*+ failed\b).*+$", re.MULTILINE)
_MEANT_TO_FAIL = lazy_pattern(r"control|negative|expect|mutat|should|must", re.IGNORECASE)
_LIMIT_NAMES = {"tolerance": word_set("tolerance") | word_set("tol")}


class _Misses(NamedTuple):
    """The rows in which one quantity is over its limit."""

    rows: list[tuple[int, int]]  # the entries of the value and of the limit
    of_rows: int
    worst_ratio: float


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the first such statement of each section, and each exception once."""
    statements = [
        statement
        for statement in assertions_with(workspace, _EVERY, *_EVERY_WORDS)
        if not _admits_exception(statement)
    ]
    reported: set[Section | str] = set()
    of_limits = [statement for statement in statements if _BELOW_LIMIT.search(statement.plain_text)]
    of_tests = [statement for statement in statements if _ALL_PASS.search(statement.plain_text)]
    of_bounds = [statement for statement in statements if statement.numbers and not statement.table]
    for find, candidates in ((_over_limit, of_limits), (_failed_test, of_tests), (_outside_bound, of_bounds)):
        for statement in candidates[:MAX_STATEMENTS]:
            fact = find(workspace, statement)
            if fact and reported.isdisjoint([statement.section, fact]):
                reported.update([statement.section, fact])
                message = (
                    f"This speaks of every case, but {fact}. It may mean another quantity or a later run."
                )
                yield finding_at(workspace, CODE, message, statement.at, "")


def _admits_exception(statement: Statement) -> bool:
    """Return whether a statement qualifies "every", outside its asides."""
    return bool(_ADMITS_EXCEPTION.search(_ASIDE.sub("", statement.text)))


def _over_limit(workspace: CheckedWorkspace, statement: Statement) -> str:
    """Say where a quantity that is mostly under the limit in its row is over it."""
    match = _BELOW_LIMIT.search(statement.plain_text)
    word = match["limit"].lower() if match else ""
    pool = pool_of(workspace)
    documents = NamedFiles(workspace, pool).points_by_document(statement)
    limits = [
        entry
        for name, entries in pool.summary_names_with(_LIMIT_NAMES.get(word, word_set(word)))
        for entry in entries
    ]
    own_output_first = sorted(documents, key=lambda index: pool.documents[index].path != statement.path)
    for index in own_output_first:
        in_document = [entry for entry in limits if entry in pool.entries_of(index)]
        if misses := max(_misses(pool, in_document), key=lambda misses: misses.worst_ratio, default=None):
            value, limit = map(pool.source, misses.rows[0])
            return (
                f"in {len(misses.rows)} of {misses.of_rows} rows {value.key.strip()} is above "
                f"the {word}, first on "
                f"{place_in_words(value.at)} ({value.value} against {limit.value})"
            )
    return ""


def _misses(pool: ValuePool, limits: list[int]) -> Iterator[_Misses]:
    pairs_by_fields: dict[object, list[tuple[int, int]]] = {}
    for limit in limits:
        for entry in pool.entries_beside(limit)[:20]:
            if entry not in limits and pool.value(limit) and not pool.value(entry).is_integer():
                pairs_by_fields.setdefault(
                    (pool.describe(entry).field, pool.describe(limit).field), []
                ).append((entry, limit))
    for pairs in pairs_by_fields.values():
        over = [(entry, limit) for entry, limit in pairs if pool.value(entry) > pool.value(limit)]
        if len(pairs) >= MIN_ROWS and 0 < len(over) <= len(pairs) / 2:
            yield _Misses(
                over, len(pairs), max(pool.value(entry) / pool.value(limit) for entry, limit in over)
            )


def _failed_test(workspace: CheckedWorkspace, statement: Statement) -> str:
    """Say where the last output of the statement's page shows a failure."""
    blocks = [shown.block for shown in workspace.page_blocks if shown.path == statement.path]
    for block in [block for block in blocks if block.language in OUTPUT_LANGUAGES][-1:]:
        for number, line in enumerate(block.text.split("\n"), block.first_line):
            if _FAILURE.match(line[:500]) and not _MEANT_TO_FAIL.search(line):
                return f"{place_in_words(block.at_line(statement.path, number))} has {quote(line)}"
    return ""


def _outside_bound(workspace: CheckedWorkspace, statement: Statement) -> str:
    """Say where a column of the section's table is past the bound that the statement gives for it."""
    if " − " in statement.text:  # it bounds a difference
        return ""
    for bound in mentions_of(workspace, statement):
        number = bound.number
        before = _BEFORE_BOUND.search(
            statement.prose.text[max(statement.start, number.start - 20) : number.start]
        )
        if not before or bound.quoted:
            continue
        column = _cells_bounded_by(workspace, statement.section, bound)
        sign, side = (1, "above") if before["upper"] else (-1, "below")
        past = [
            (row, cell)
            for row, cell in column
            if sign * (cell.signed_value - number.signed_value) > number.unit / 2
        ]
        if len(column) >= MIN_ROWS and 0 < len(past) <= len(column) / 2:
            row, cell = past[0]
            return f"{place_in_words(row.at)} has {cell.text}, which is {side} {number.text}"
    return ""


def _cells_bounded_by(
    workspace: CheckedWorkspace, section: Section, bound: Mention
) -> list[tuple[Statement, ProseNumber]]:
    """Return the author's values in the column that a bound names, or none if it singles out some rows."""
    cells = []
    for row in section.statements[:MAX_ROWS]:
        for cell in mentions_of(workspace, row) if row.table else ():
            name = without_numbers(cell.name)
            is_named = name & bound.name and name <= bound.name | bound.subject
            is_on_scale = cell.number.text.endswith("%") == bound.number.text.endswith("%")
            if is_named and is_on_scale and leads_own_cell(row, cell):
                cells.append((row, cell.number))
    row_names = [word_set(row.row[0].text) for row, _ in cells]
    return [] if any(name and name <= bound.subject for name in row_names) else cells
