"""Results that come from one run each, by the author's own words or for want of any sign of a second."""

import re
from collections.abc import Iterator
from itertools import islice

from workspaces.checks.agreement.readings import finding_at, is_in_working_note, quote
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.seeds import runs_once_by_chance
from workspaces.checks.statements import Statement, statements_of, statements_with, tables_of
from workspaces.checks.written_tables import WrittenTable
from workspaces.evidence.model import Finding
from workspaces.text.patterns import CuedPattern, lazy_pattern
from workspaces.text.words import SEVERAL_IN_WORDS

MAX_SENTENCES = 3
MAX_TABLES = 3
MIN_RESULTS = 3

_CAVEAT = "This does not show that another run would differ by much."
# Every admission has one of these, which are much quicker to look for.
_CUES = (
    "single",
    "one ",
    "one-",
    "1 ",
    "1-",
    "once",
    "error bar",
    "repeated",
    "multiple",
    ": 1",
    "=1",
    "= 1",
    "| 1",
)
_ADMITS_ONE_RUN = CuedPattern(
    r"\b(?:single|one|(?<![\w.,/-])1)[ -](?:(?:random|fixed|training|experimental|evaluation) ){0,2}"
    r"(?:seed|run|trial|repetition)\b"
    r"(?![ -](?:of the|achieved|reached|failed|diverged|takes|took|costs?|is about|time))"
    r"|\b(?:run|ran|trained|evaluated|sampled)(?: \w+){0,3} (?:only|just) once\b"
    r"|\beach (?:\w+ ){1,3}(?:run|trained|evaluated) once\b"
    r"|\b(?:runs|seeds|trials|repetitions)(?: per \w+)? ?[:·=] ?(?:1(?![\w,-]|\.\d)|one\b|single\b)"
    r"|\b(?:no|without) (?:error bars|repeated (?:runs|trials)|multiple (?:runs|seeds))"
    r"|\b(?:did not|didn't|could not|unable to) (?:\w+ ){1,4}multiple (?:random )?(?:seeds|runs)",
    re.IGNORECASE,
    cues=("seed", "run", "trial", "repetition", "once", "error bars"),
)
_OF_SOMETHING_ELSE = lazy_pattern(
    r"\b(?:if|would|should|than|instead of|(?:not|beyond) (?:\w+ ){0,2}(?:a single|one)"
    r"|to (?:run|launch|train|reproduce)|(?:paper|authors?|they) (?:\w+ )?(?:use|report|ran|run)\w*"
    r"|for (?:example|a single)|in (?:a single|one) run|except|but one|per seed"
    r"|smoke|percentiles?|spread of|intervals?)\b",
    re.IGNORECASE,
)
_HINTS_AT_REPEATS = lazy_pattern(
    rf"(?<![\w.])(?:[2-9]|\d{{2,4}}|{SEVERAL_IN_WORDS}|multiple|several)[ -](?:[a-z]+ ){{0,2}}"
    r"(?:seeds?|runs|trials|repetitions|repeats|replicat\w+|folds?)\b"
    r"|\b(?:over|across) (?:seeds|runs|trials|folds)\b|\b(?:repeated|run|ran) (?:\w+ ){1,4}times\b",
    re.IGNORECASE,
)
_NOT_OF_OWN_RUNS = lazy_pattern(
    r"\b(?:no|not|without|future|should|would|could|paper|original|authors)\b", re.IGNORECASE
)
_SPREAD = lazy_pattern(
    r"±|\+/?-|\\pm|\b(?:std|stdev|sd|se|sem|ci|seeds?|deviation|variance|interval|p[ -]?val\w*)\b"
    r"|\d ?[(\[] ?[-−]?\d*\.\d+(?:[)\]]|, )",
    re.IGNORECASE,
)
_NOT_OF_RESULTS = lazy_pattern(
    r"hyper-?param|\bparameters?\b|config|set-?up|statistics|hardware|version|\bcosts?\b|\bfiles?\b|\bclaims?\b",
    re.IGNORECASE,
)
_RESULT = lazy_pattern(r"[-+−]?\d*(?:\.\d+|,\d\d?) ?%?|\d+ ?%")
_NUMBERED_RUN = lazy_pattern(r"(?<![a-z])(?:seed|run|trial|rep|fold)[_=-]?(\d+)", re.IGNORECASE)


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report where the author says that there was one run, and the tables that show no more than one."""
    statements = [statement for statement in statements_of(workspace) if not is_in_working_note(statement)]
    for statement in islice(filter(_admits_one_run, statements_with(workspace, *_CUES)), MAX_SENTENCES):
        message = f"The author says: {quote(statement.words)} {_CAVEAT}"
        yield finding_at(workspace, "single-run", message, statement.at, "", "info")
    tables = (rows for table, rows in tables_of(workspace).items() if _compares_without_spread(table, rows))
    places = dict.fromkeys(rows[0].at for rows in islice(tables, MAX_TABLES))
    if places and not _shows_repeats(workspace, statements):
        for at in places:
            message = (
                "This table compares results with no spread. The code trains or samples a model, and no "
                f"repeat was found in it, the write-up or the names of the results. {_CAVEAT}"
            )
            yield finding_at(workspace, "single-run", message, at, "", "info")


def _admits_one_run(statement: Statement) -> bool:
    if is_in_working_note(statement):
        return False
    words = statement.words
    if not _ADMITS_ONE_RUN.search(words) or _OF_SOMETHING_ELSE.search(words):
        return False
    return not _HINTS_AT_REPEATS.search(words) or bool(_NOT_OF_OWN_RUNS.search(words))


def _compares_without_spread(table: WrittenTable, rows: list[Statement]) -> bool:
    first = rows[0]
    counts = [sum(bool(_RESULT.fullmatch(cell.text)) for cell in row.row[1:]) for row in rows]
    if sum(counts) < MIN_RESULTS or is_in_working_note(first):
        return False
    if _NOT_OF_RESULTS.search(" ".join([first.section.heading, table.caption, *table.headings[:1]])):
        return False
    return not any(map(_SPREAD.search, [first.lead_in, *table.headings, *(row.text for row in rows)]))


def _shows_repeats(workspace: CheckedWorkspace, statements: list[Statement]) -> bool:
    """Return whether a run may have been repeated, or would give the same again."""
    numbered_runs = {number for path in workspace.own_files for number in _NUMBERED_RUN.findall(path)}
    if len(numbered_runs) > 1 or not runs_once_by_chance(workspace):
        return True
    texts = (statement.text for statement in statements)
    return any(_HINTS_AT_REPEATS.search(text) and not _NOT_OF_OWN_RUNS.search(text) for text in texts)
