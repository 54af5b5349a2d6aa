"""What the checks on agreement share: each number with its tracing, and how a finding names a place."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers import TracedNumber, tracing_of
from workspaces.checks.numbers.mentions import Mention, mentions_of
from workspaces.checks.statements import Statement, statements_of, statements_with
from workspaces.checks.written_tables import WrittenTable
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Finding, Severity
from workspaces.text.patterns import CuedPattern, lazy_pattern
from workspaces.text.strings import one_line

MAX_SENTENCE_LENGTH = 1500
MAX_QUOTATION_LENGTH = 140

# With these words a sentence asserts no result: it asks, plans, sets a rule, or reports another's.
_OPENS_NO_ASSERTION = lazy_pattern(
    r"\W*+(?:H\d|claim\b|hypothes|rule\b|target\b|criteri|accept|expect)", re.IGNORECASE
)
_NO_ASSERTION = CuedPattern(
    r"\?|\\cite|\bet al\b|\bclaim \d:"
    r"|\b(?:if|whether|would|could|should|may|might|must|will|requires?|predicts?|hypothes\w++|falsifi\w++"
    r"|paper|authors|prior|future|earlier|previously|originally)\b",
    re.IGNORECASE,
    cues=(
        *(
            "?",
            "\\cite",
            "et al",
            "claim ",
            "if",
            "whether",
            "ould",
            "may",
            "might",
            "must",
            "will",
            "require",
        ),
        *(
            "predict",
            "hypothes",
            "paper",
            "authors",
            "prior",
            "future",
            "earlier",
            "previously",
            "originally",
        ),
    ),
)


# A diary, a plan or a briefing tells of other runs and other people's work.
_WORKING_NOTE = lazy_pattern(
    r"(?:^|[/_-])(?:(?:change|bugfix_)?log|notes?|briefing|plan(?:ning)?|todo|progress|literature_review|resources"
    r"|related_work)\.\w++$",
    re.IGNORECASE,
)


class Reading(NamedTuple):
    """A number of the write-up, with its context and what tracing found."""

    statement: Statement
    mention: Mention
    traced: TracedNumber


def readings_of(workspace: CheckedWorkspace) -> list[Reading]:
    """Return the write-up's numbers in reading order, less those of working notes."""
    return workspace.shared(_read)


def _read(workspace: CheckedWorkspace) -> list[Reading]:
    mentions = (
        (statement, mention)
        for statement in statements_of(workspace)
        for mention in mentions_of(workspace, statement)
    )
    readings = [
        Reading(*pair, traced) for traced, pair in zip(tracing_of(workspace).numbers, mentions, strict=False)
    ]
    return [reading for reading in readings if not is_in_working_note(reading.statement)]


def is_in_working_note(statement: Statement) -> bool:
    return is_working_note(statement.path)


@lru_cache(maxsize=1000)
def is_working_note(path: str) -> bool:
    return bool(_WORKING_NOTE.search(path))


def is_assertion(statement: Statement) -> bool:
    """Return whether a statement gives what the author found."""
    if statement.end - statement.start > MAX_SENTENCE_LENGTH or is_in_working_note(statement):
        return False
    text = statement.text
    return not (text.startswith(">") or _OPENS_NO_ASSERTION.match(text) or _NO_ASSERTION.search(text))


def readings_by_table(workspace: CheckedWorkspace) -> dict[WrittenTable, list[Reading]]:
    """Return the numbers of each table that has any."""
    readings: dict[WrittenTable, list[Reading]] = {}
    for reading in readings_of(workspace):
        if reading.statement.table:
            readings.setdefault(reading.statement.table, []).append(reading)
    return readings


def leads_own_cell(row: Statement, mention: Mention) -> bool:
    """Return whether a number is the value of a table's cell, and neither a row's name nor the paper's."""
    column, position = mention.column or (0, 0)
    return column > 0 and position == 0 and row.row[column].is_value and not mention.quoted


def assertions_with(workspace: CheckedWorkspace, words: re.Pattern[str], *cues: str) -> Iterator[Statement]:
    """Yield the statements that have some words and give what the author found. Each holds one of `cues`."""
    for statement in statements_with(workspace, *cues):
        if words.search(statement.prose.text, statement.start, statement.end) and is_assertion(statement):
            yield statement


def place_in_words(at: str) -> str:
    """Say where a locator points, as in "line 3 of stats.txt"."""
    place = Locator.parse(at)
    if place.lines:
        return f"line {place.lines[0]} of {place.path}"
    if place.span:
        return f"{'cell' if place.cell else 'page'} {place.span[0]} of {place.path}"
    return place.path


def quote(text: str) -> str:
    return f"“{one_line(text, MAX_QUOTATION_LENGTH)}”"


def finding_at(
    workspace: CheckedWorkspace,
    code: str,
    message: str,
    at: str,
    subject: str,
    severity: Severity = "warning",
) -> Finding:
    """Make a finding that bears on the targets which a place presents."""
    return Finding(code, severity, message, at, subject, workspace.targets_presented_by(at))
