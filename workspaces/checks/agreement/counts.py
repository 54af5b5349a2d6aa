"""A stated count that the results do not bear out: of seeds or folds, of a sample, or of right answers."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from workspaces.checks.agreement.differences import Difference
from workspaces.checks.agreement.readings import assertions_with, readings_of
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.means import Record, record_lists_of
from workspaces.checks.numbers.pool import ValuePool, pool_of
from workspaces.checks.numbers.words import word_set
from workspaces.checks.statements import Section, Statement, statements_of
from workspaces.evidence.locators import path_of
from workspaces.text.patterns import lazy_pattern
from workspaces.text.words import NUMBER_WORDS, SEVERAL_IN_WORDS

MAX_SAMPLE_GAP = 0.1  # a size that is further from the recorded one is another sample's
MAX_SEEDS_PER_RECORDED = 5  # far more are those of another experiment
MIN_SAMPLE = 10
MAX_STATED = 200

_SEEDS = lazy_pattern(
    rf"(?<![\w.,/–-])(?P<count>\d{{1,3}}|{SEVERAL_IN_WORDS}) (?:(?:random|different"
    rf"|independent) )*+seeds\b",
    re.IGNORECASE,
)
_SAMPLE = lazy_pattern(r"(?<![\w\\/_])[nN] ?= ?(?P<count>\d{2,6})(?![\w^/]|[.,]\d| ?[·×*])")
_SCORE = lazy_pattern(
    r"(?<![\w./])(?P<part>\d{1,6})(?: ?/ ?| (?:out )?of )(?P<whole>\d{2,6})(?![\w/]|[.,]\d)"
)
_SAMPLE_KEY = lazy_pattern(
    r"(?:.*\.)?(?:n|(?:n|num)_(?:samples|examples|items|questions|test)|sample_size)", re.IGNORECASE
)
_WHOLE_NUMBER = lazy_pattern(r"(?<![\w.])\d{2,6}(?![\w%]|\.\d)")
_SEED = word_set("seed")
_SEED_IN_PATH = lazy_pattern(r"seed[-_=]?\d", re.IGNORECASE)
_RIGHT = word_set("accuracy correct")
_TRUTHS = {"true": 1, "false": 0, "1": 1, "0": 0}


class _Count(NamedTuple):
    value: int
    at: str
    name: str


def differences(workspace: CheckedWorkspace) -> Iterator[Difference]:
    """Yield each stated count that differs from what the result files hold."""
    yield from _seeds(workspace)
    yield from _samples(workspace)
    yield from _scores(workspace)


def _seeds(workspace: CheckedWorkspace) -> Iterator[Difference]:
    """Yield a number of seeds that is greater than the sources of its section's numbers hold together."""
    stated = _matches(workspace, _SEEDS, "seeds")
    if not stated or any(map(_SEED_IN_PATH.search, workspace.own_files)):
        return
    seeds_by_path = _seeds_by_path(workspace)
    paths_by_section: dict[Section, dict[str, None]] = {}
    for statement, _, traced in readings_of(workspace):
        if traced.result == "traced" and traced.source:
            paths_by_section.setdefault(statement.section, {})[path_of(traced.source.at)] = None
    for statement, match in stated:
        paths = list(paths_by_section.get(statement.section, ()))
        if not paths or not all(path in seeds_by_path for path in paths):
            continue
        seeds = set().union(*(seeds_by_path[path] for path in paths))
        count = NUMBER_WORDS.get(match["count"].lower()) or int(match["count"])
        # A lone seed may be the one that draws the others, and a list may hold only their number.
        if 1 < len(seeds) < count <= MAX_SEEDS_PER_RECORDED * len(seeds) and count not in seeds:
            yield _difference(statement, match, f"{len(seeds)} seeds", paths[0], "")


def _seeds_by_path(workspace: CheckedWorkspace) -> dict[str, set[float]]:
    """Return the values that each file has under "seed" or "seeds"."""
    seeds: dict[str, set[float]] = {}
    pool = pool_of(workspace)
    for name, entries in pool.summary_names_with(_SEED):
        for entry in entries if name == _SEED else ():
            seeds.setdefault(pool.documents[pool.document_index(entry)].path, set()).add(pool.value(entry))
    for records in record_lists_of(workspace):
        cells = [record.cells.get("seed", "") for record in records]
        if values := {float(cell) for cell in cells if cell.isdecimal()}:
            seeds.setdefault(path_of(records[0].at), set()).update(values)
    return seeds


def _samples(workspace: CheckedWorkspace) -> Iterator[Difference]:
    """Yield an "n = 29" that stands alone, where the results and the rest of the write-up have 30."""
    stated = [
        pair for pair in _matches(workspace, _SAMPLE, "n=", "n =") if int(pair[1]["count"]) >= MIN_SAMPLE
    ]
    sizes = list(_recorded_sizes(pool_of(workspace))) if stated else []
    if not sizes:
        return
    written = Counter(
        chain.from_iterable(_WHOLE_NUMBER.findall(statement.text) for statement in statements_of(workspace))
    )
    for statement, match in stated:
        count = int(match["count"])
        closest = min(sizes, key=lambda size: abs(size.value - count))
        is_beside = 0 < abs(closest.value - count) <= MAX_SAMPLE_GAP * count
        if is_beside and not statement.table and written[str(closest.value)] > written[str(count)]:
            yield _difference(statement, match, f"{closest.value:,}", closest.at, closest.name)


def _recorded_sizes(pool: ValuePool) -> Iterator[_Count]:
    for _, entries in pool.summary_names_with(word_set("n size")):
        for entry in {pool.value(entry): entry for entry in reversed(entries)}.values():
            source = pool.source(entry)
            if pool.value(entry).is_integer() and _SAMPLE_KEY.fullmatch(source.key):
                yield _Count(int(pool.value(entry)), source.at, source.key)


def _scores(workspace: CheckedWorkspace) -> Iterator[Difference]:
    """Yield an accuracy of "43/50" where each saved list of 50 answers has another number right."""
    stated = [
        pair
        for pair in _matches(workspace, _SCORE, "/", *(f"of {digit}" for digit in range(10)))
        if word_set(pair[0].text) & _RIGHT
    ]
    scores_by_size: dict[int, list[_Count]] = {}
    for records in record_lists_of(workspace) if stated else ():
        scores_by_size.setdefault(len(records), []).extend(_right_answers(records))
    for statement, match in stated:
        part, whole = int(match["part"]), int(match["whole"])
        scores = scores_by_size.get(whole)
        if scores and part <= whole and all(score.value != part for score in scores):
            closest = min(scores, key=lambda score: abs(score.value - part))
            yield _difference(statement, match, f"{closest.value} of {whole}", closest.at, closest.name)


def _right_answers(records: list[Record]) -> Iterator[_Count]:
    for key in records[0].cells:
        cells = [record.cells.get(key, "").lower() for record in records] if word_set(key) & _RIGHT else []
        if cells and set(cells) <= set(_TRUTHS):
            yield _Count(sum(_TRUTHS[cell] for cell in cells), records[0].at, key)


def _matches(
    workspace: CheckedWorkspace, pattern: re.Pattern[str], *cues: str
) -> list[tuple[Statement, re.Match[str]]]:
    statements = assertions_with(workspace, pattern, *cues)
    return [(statement, match) for statement in statements for match in pattern.finditer(statement.text)][
        :MAX_STATED
    ]


def _difference(
    statement: Statement, match: re.Match[str], other: str, other_at: str, name: str
) -> Difference:
    at, _ = statement.prose.place(statement.start + match.start())
    return Difference(statement, at, match[0], other, other_at, name)
