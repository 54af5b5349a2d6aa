"""Find what the summary, the limits, the conclusion and the plan say of each claim."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, islice
from operator import attrgetter

from workspaces.chains.model import Passage
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.statements import Section, Statement, statements_in, statements_of
from workspaces.evidence.locators import Stretches
from workspaces.evidence.model import Target
from workspaces.files.trees import suffix
from workspaces.readers import prose
from workspaces.text.patterns import CuedPattern, lazy_pattern
from workspaces.text.strings import one_line
from workspaces.text.words import index_words

MAX_CANDIDATES = 600
_MAX_NOTES = 6  # files beside the write-up
_MAX_NOTE_BYTES = 300_000
_MAX_PASSAGE_LENGTH = 320
_MIN_PASSAGE_LENGTH = 30
_MAX_STATEMENTS_SEARCHED = 10_000
_MAX_STATEMENTS_OF_A_TARGET = 300
_MOST_OF_EACH_PART = {"Limits": 3, "Plan": 3, "Summary": 1, "Conclusion": 1}  # in the order shown
_MIN_SCORE = 1.0
_WEIGHT_FOR_FULL_SCORE = 12  # about three shared words that few other passages have

_PART_NAMES = {
    "Plan": lazy_pattern(
        r"(?<![a-z])plan(?:ning)?(?![a-z])|pre-?regist|acceptance|success criteria", re.IGNORECASE
    ),
    "Limits": lazy_pattern(
        r"limitation|caveat|deviation|threats? to|known issues|what was difficult", re.IGNORECASE
    ),
    "Conclusion": lazy_pattern(r"conclu|discussion", re.IGNORECASE),
    "Summary": lazy_pattern(
        r"summary|abstract|tl;? ?dr|key findings|scoreboard|^(?:index|readme)$", re.IGNORECASE
    ),
}
_STATES_A_RULE = lazy_pattern(
    r"\b(?:accept(?:ance)?:|(?:acceptance|decision|pass|success) (?:rule|criteri|threshold)|tolerance of|"
    r"(?:accept|pass|succeed|successful|verified|supported|falsified|refuted|reject)(?:e[sd])? "
    r"(?:only )?(?:if|when))",
    re.IGNORECASE,
)
_ADMITS_TROUBLE = CuedPattern(
    r"\b(?:timed out|crashed|out of memory|ran out of|did not (?:finish|converge))",
    re.IGNORECASE,
    cues=("timed out", "crashed", "out of", "did not"),
)
_ONLY_MARKUP = lazy_pattern(r"[-*| ]*(?:\[.*\]\(\S*\)[| ]*$|<|!\[)")  # a link, HTML or a picture
_ROW_NUMBER = lazy_pattern(r"\W{0,4}(\d{1,2})(?![\d.%]\d|%)\b")


@dataclass(frozen=True)
class _Candidate:
    """A sentence that may bear on a claim."""

    passage: Passage
    words: frozenset[str]
    claims: frozenset[int]  # the author's numbers, in it or in its heading


def find_passages(workspace: CheckedWorkspace) -> dict[str, tuple[Passage, ...]]:
    """Return, by the id of each target, the sentences elsewhere that are about it."""
    statements = statements_of(workspace)[:_MAX_STATEMENTS_SEARCHED]
    candidates = list(islice(_candidates_in(workspace, [*statements, *_notes(workspace)]), MAX_CANDIDATES))
    if not candidates:
        return {}
    counts = Counter(word for candidate in candidates for word in candidate.words)
    rarities = {word: math.log(1 + max(len(candidates), 50) / count) for word, count in counts.items()}
    weighed = [
        (candidate, math.fsum(map(rarities.__getitem__, candidate.words)) or 1) for candidate in candidates
    ]
    statements_by_target: dict[str, list[Statement]] = {}
    for statement in statements:
        for target_id in workspace.targets_presented_by(statement.at):
            statements_by_target.setdefault(target_id, []).append(statement)
    return {
        target.id: _choose(target, statements_by_target.get(target.id, []), weighed, rarities)
        for target in workspace.evidence.targets
    }


def _notes(workspace: CheckedWorkspace) -> Iterator[Statement]:
    """Yield the statements of plans, lists of limits and the like that are no part of the write-up."""
    texts = [path for path in workspace.own_files if suffix(path) in (".md", ".txt")]
    named = [path for path in texts if _part_named_by_file(path)]
    notes = [path for path in (*workspace.evidence.assumptions, *named) if path not in workspace.prose]
    nearest_first = sorted(dict.fromkeys(notes), key=lambda path: (path.count("/"), len(path)))
    for path in nearest_first[:_MAX_NOTES]:
        if path in workspace.tree and workspace.tree.files[path].size <= _MAX_NOTE_BYTES:
            yield from statements_in(path, workspace.read_prose(path))


def _part_named_by_file(path: str) -> str:
    """Return the part that a file's name says it is. A README speaks for the work only at the top."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    if stem.lower() == "readme" and folder:
        return ""
    return _part_named(posixpath.basename(folder) if stem == "page" else stem)


@lru_cache(maxsize=1000)
def _part_named(name: str) -> str:
    return next((part for part, pattern in _PART_NAMES.items() if pattern.search(name)), "")


def _candidates_in(workspace: CheckedWorkspace, statements: list[Statement]) -> Iterator[_Candidate]:
    seen = {target.title for target in workspace.evidence.targets}  # which a table of contents repeats
    for section, grouped in groupby(statements, key=attrgetter("section")):
        in_section = list(grouped)
        part = _part_of(section, in_section[0].path, workspace.evidence.assumptions)
        for statement in in_section if part else ():
            if statement.words not in seen and _is_worth_quoting(statement, part):
                seen.add(statement.words)
                yield _as_candidate(statement, part)


def _part_of(section: Section, path: str, assumptions: tuple[str, ...]) -> str:
    """Return the part that a section is, by its file if that is a plan, and else by its nearest heading."""
    by_file = _part_named_by_file(path)
    if by_file == "Plan":
        return by_file
    for heading in section.headings:
        if part := _part_named(heading):
            return part
    if posixpath.basename(path).lower().startswith("readme"):  # most of which is instructions
        return by_file if prose.claims_mentioned(section.heading) else ""
    return by_file or ("Limits" if path in assumptions else "")


def _is_worth_quoting(statement: Statement, part: str) -> bool:
    """Return whether a statement says something. Of a plan, only its rules do."""
    if statement.is_heading or len(statement.words) < _MIN_PASSAGE_LENGTH:
        return False
    if _ONLY_MARKUP.match(statement.text, endpos=_MAX_PASSAGE_LENGTH):
        return False
    return part != "Plan" or bool(_STATES_A_RULE.search(f"{statement.section.heading} {statement.words}"))


def _as_candidate(statement: Statement, part: str) -> _Candidate:
    words = statement.words
    if part != "Plan" and (prose.admits_a_limit(words) or _ADMITS_TROUBLE.search(words)):
        part = "Limits"
    passage = Passage(part, one_line(words, _MAX_PASSAGE_LENGTH), statement.at)
    return _Candidate(passage, frozenset(index_words(words)), frozenset(_claims_of(statement)))


def _claims_of(statement: Statement) -> set[int]:
    if row_number := statement.row and _ROW_NUMBER.match(statement.words):
        return {int(row_number[1])}
    return prose.claims_mentioned(statement.words) or prose.claims_mentioned(statement.section.heading)


def _choose(
    target: Target, own: list[Statement], weighed: list[tuple[_Candidate, float]], rarities: dict[str, float]
) -> tuple[Passage, ...]:
    """Return the best few passages of each part, leaving out the target's own.

    Each candidate comes with the weight of all its words.
    """
    stretches = Stretches(target.excerpts or target.shown)
    own_text = " ".join(statement.text for statement in own[:_MAX_STATEMENTS_OF_A_TARGET])
    each_once = " ".join(dict.fromkeys(f"{target.title} {own_text}".split()))
    own_words = set(index_words(each_once))
    scores = {}
    for candidate, whole_weight in weighed:
        shared_weight = math.fsum(map(rarities.__getitem__, candidate.words & own_words))
        by_words = min(shared_weight / _WEIGHT_FOR_FULL_SCORE, 2 * shared_weight / whole_weight)
        score = _score(candidate, target, by_words)
        if score >= _MIN_SCORE and not stretches.hold(candidate.passage.at):
            scores[candidate.passage] = score
    relevant = sorted(scores, key=scores.__getitem__, reverse=True)
    chosen: list[Passage] = []
    for part, most in _MOST_OF_EACH_PART.items():
        of_the_part = [passage for passage in relevant if passage.part == part]
        chosen += of_the_part[:most]
    return tuple(chosen)


def _score(candidate: _Candidate, target: Target, by_words: float) -> float:
    """Return how surely a sentence is about a target, where 1 is enough.

    A plan may number the claims otherwise than the finished work does, so its words count even then. A limit
    that names no claim may hold for all of them.
    """
    part = candidate.passage.part
    if not candidate.claims.isdisjoint(target.claim_numbers):
        return by_words + (2 if len(candidate.claims) == 1 else 1)
    if candidate.claims and target.claim_numbers:
        return by_words if part == "Plan" else 0
    return by_words + (0.6 if part == "Limits" else 0)
