"""Find what the summary, the limits, the conclusion and the plan say of each claim."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from workspaces.chains.model import Passage
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.paragraphs import Paragraph, ParagraphFinder, paragraphs_in, write_up_paragraphs
from workspaces.evidence.model import Target
from workspaces.files.trees import suffix
from workspaces.readers import prose
from workspaces.text.strings import one_line
from workspaces.text.words import index_words

MAX_CANDIDATES = 600
_MAX_NOTES = 6  # files beside the write-up
_MAX_NOTE_BYTES = 300_000
_MAX_PASSAGE_LENGTH = 320
_MIN_PASSAGE_LENGTH = 30
_MAX_PARAGRAPHS_OF_A_TARGET = 200
_MOST_OF_EACH_PART = {"Limits": 3, "Plan": 3, "Summary": 1, "Conclusion": 1}  # in the order shown
_MIN_SCORE = 1.0
_WEIGHT_FOR_FULL_SCORE = 12  # about three shared words that few other passages have

_PART_NAMES = {
    "Plan": re.compile(
        r"(?<![a-z])plan(?:ning)?(?![a-z])|pre-?regist|acceptance|success criteria", re.IGNORECASE
    ),
    "Limits": re.compile(
        r"limitation|caveat|deviation|threats? to|known issues|what was difficult", re.IGNORECASE
    ),
    "Conclusion": re.compile(r"conclu|discussion", re.IGNORECASE),
    "Summary": re.compile(
        r"summary|abstract|tl;? ?dr|key findings|scoreboard|^(?:index|readme)$", re.IGNORECASE
    ),
}
_STATES_A_RULE = re.compile(
    r"\b(?:accept(?:ance)?:|(?:acceptance|decision|pass|success) (?:rule|criteri|threshold)|tolerance of|"
    r"(?:accept|pass|succeed|successful|verified|supported|falsified|refuted|reject)(?:e[sd])? "
    r"(?:only )?(?:if|when))",
    re.IGNORECASE,
)
_ADMITS_TROUBLE = re.compile(
    r"\b(?:timed out|crashed|out of memory|ran out of|did not (?:finish|converge))", re.IGNORECASE
)
_ONLY_A_LINK = re.compile(r"[-*| ]*\[.*\]\(\S*\)[| ]*")
_NUMBERED_ROW = re.compile(r"\|\W{0,4}(\d{1,2})(?![\d.%]\d|%)\b")


@dataclass(frozen=True)
class _Candidate:
    """A sentence that may bear on a claim."""

    passage: Passage
    paragraph: Paragraph
    words: frozenset[str]
    claims: frozenset[int]  # the author's numbers, in it or in its heading


def find_passages(workspace: CheckedWorkspace) -> dict[str, tuple[Passage, ...]]:
    """Return, by the id of each target, the sentences elsewhere that are about it."""
    paragraphs = write_up_paragraphs(workspace)
    candidates = list(islice(_candidates_in(workspace, [*paragraphs, *_notes(workspace)]), MAX_CANDIDATES))
    counts = Counter(word for candidate in candidates for word in candidate.words)
    rarities = {word: math.log(1 + max(len(candidates), 50) / count) for word, count in counts.items()}
    finder = ParagraphFinder(paragraphs)
    passages = {}
    for target in workspace.evidence.targets:
        own = [found for at in target.excerpts or target.shown for found in finder.overlapping(at)]
        passages[target.id] = _choose(target, own, candidates, rarities)
    return passages


def _notes(workspace: CheckedWorkspace) -> Iterator[Paragraph]:
    """Yield the paragraphs of plans, lists of limits and the like that are no part of the write-up."""
    is_a_note = (".md", ".txt")
    named = [path for path in workspace.own_files if suffix(path) in is_a_note and _part_named_by_file(path)]
    notes = [path for path in (*workspace.evidence.assumptions, *named) if path not in workspace.prose]
    nearest_first = sorted(dict.fromkeys(notes), key=lambda path: (path.count("/"), len(path)))
    for path in nearest_first[:_MAX_NOTES]:
        if path in workspace.tree and workspace.tree.files[path].size <= _MAX_NOTE_BYTES:
            yield from paragraphs_in(path, workspace.read_prose(path))


def _part_named_by_file(path: str) -> str:
    """Return the part that a file's name says it is. A README speaks for the work only at the top."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    if stem.lower() == "readme" and folder:
        return ""
    return _part_named(posixpath.basename(folder) if stem == "page" else stem)


def _part_named(name: str) -> str:
    return next((part for part, pattern in _PART_NAMES.items() if pattern.search(name)), "")


def _candidates_in(workspace: CheckedWorkspace, paragraphs: list[Paragraph]) -> Iterator[_Candidate]:
    seen = {target.title for target in workspace.evidence.targets}  # which a table of contents repeats
    for paragraph in paragraphs:
        part = (
            ""
            if paragraph.is_heading or _ONLY_A_LINK.fullmatch(paragraph.text)
            else _part_of(paragraph, workspace.evidence.assumptions)
        )
        for sentence in paragraph.sentences if part else ():
            claims = _claims_of(sentence, paragraph)
            is_plain_plan = part == "Plan" and not _STATES_A_RULE.search(
                f"{_nearest_heading(paragraph)} {sentence}"
            )
            if is_plain_plan or len(sentence) < _MIN_PASSAGE_LENGTH or sentence in seen:
                continue
            seen.add(sentence)
            admits = part != "Plan" and (prose.admits_a_limit(sentence) or _ADMITS_TROUBLE.search(sentence))
            text = one_line(sentence, _MAX_PASSAGE_LENGTH)
            passage = Passage("Limits" if admits else part, text, paragraph.at)
            yield _Candidate(passage, paragraph, frozenset(index_words(sentence)), claims)


def _part_of(paragraph: Paragraph, assumptions: tuple[str, ...]) -> str:
    """Return the part that a paragraph is in, by its file if that is a plan, and else its nearest heading."""
    path = paragraph.place.path
    by_file = _part_named_by_file(path)
    if by_file == "Plan":
        return by_file
    by_heading = next(
        filter(None, map(_part_named, reversed(paragraph.headings[1:] or paragraph.headings))), ""
    )
    is_readme = posixpath.basename(path).lower().startswith("readme")
    if by_heading or (is_readme and not _claims_of(paragraph.text, paragraph)):
        return by_heading
    return by_file or ("Limits" if path in assumptions else "")


def _claims_of(sentence: str, paragraph: Paragraph) -> frozenset[int]:
    if row_number := _NUMBERED_ROW.match(paragraph.text):
        return frozenset([int(row_number[1])])
    return frozenset(prose.claims_mentioned(sentence) or prose.claims_mentioned(_nearest_heading(paragraph)))


def _nearest_heading(paragraph: Paragraph) -> str:
    return paragraph.headings[-1] if paragraph.headings else ""


def _choose(
    target: Target, own: list[Paragraph], candidates: list[_Candidate], rarities: dict[str, float]
) -> tuple[Passage, ...]:
    """Return the best few passages of each part, leaving out the target's own."""
    own_places = {paragraph.at for paragraph in own}
    own_text = " ".join(paragraph.text for paragraph in own[:_MAX_PARAGRAPHS_OF_A_TARGET])
    own_words = set(index_words(f"{target.title} {own_text}"))
    scored = [
        (_score(candidate, target, own_words, rarities), candidate.passage)
        for candidate in candidates
        if candidate.paragraph.at not in own_places
    ]
    scored.sort(key=lambda pair: pair[0], reverse=True)
    chosen: list[Passage] = []
    for part, most in _MOST_OF_EACH_PART.items():
        chosen += [passage for score, passage in scored if passage.part == part and score >= _MIN_SCORE][
            :most
        ]
    return tuple(chosen)


def _score(candidate: _Candidate, target: Target, own_words: set[str], rarities: dict[str, float]) -> float:
    """Return how surely a sentence is about a target, where 1 is enough.

    A plan may number the claims otherwise than the finished work does, so its words count even then. A limit
    that names no claim may hold for all of them.
    """
    shared_weight = sum(rarities[word] for word in candidate.words & own_words)
    whole_weight = sum(rarities[word] for word in candidate.words) or 1
    by_words = min(shared_weight / _WEIGHT_FOR_FULL_SCORE, 2 * shared_weight / whole_weight)
    part = candidate.passage.part
    if candidate.claims & set(target.claim_numbers):
        return by_words + (2 if len(candidate.claims) == 1 else 1)
    if candidate.claims and target.claim_numbers:
        return by_words if part == "Plan" else 0
    return by_words + (0.6 if part == "Limits" else 0)
