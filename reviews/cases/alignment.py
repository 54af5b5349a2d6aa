"""Suggest which targets address each official claim. A reviewer has the last word.

Where the author numbered exactly as many claims as the official list has, the number decides. Otherwise it
misleads, and the words decide (BM25), with the number as a small bonus. No score is low enough to prove
that a claim was left out, so none is used that way.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from workspaces.evidence.excerpts import ExcerptReader
from workspaces.evidence.model import Evidence, Target
from workspaces.files.trees import FileTree
from workspaces.text.strings import has_a_word_of
from workspaces.text.words import index_words, spellings_by_stem

# BM25's two parameters: how soon repeating a word stops counting, and how much a long document is damped.
_K1 = 1.5
_B = 0.75
_TITLE_WEIGHT = 3
_NUMBER_BONUS = 0.15
_MIN_SHARE_OF_BEST_SCORE = 0.85
_MIN_SHARED_WORDS = 2
_MAX_SUGGESTED = 4
_MAX_WORDS_NAMED = 4
_MAX_PAGE_CHARACTERS = 200_000
_MIN_INLINED_LENGTH = 120

_COMMENT = re.compile(r"<!--.{0,2000}?-->", re.DOTALL)
# That, or a long run without a space, such as an inlined image.
_NOT_PROSE = re.compile(rf"{_COMMENT.pattern}|\S{{{_MIN_INLINED_LENGTH},}}", re.DOTALL)


@dataclass(frozen=True)
class Suggestion:
    """A target that seems to address a claim, and why, in a sentence for the reviewer."""

    target: Target
    why: str


class _Match(NamedTuple):
    """How well one target fits one claim."""

    target: Target
    score: float  # 1 for the best fit by words, plus any bonus
    word_scores: dict[str, float]  # of the words that it shares with the claim


class TargetWordIndex:
    """The words of a workspace's targets, for scoring with BM25. Each target is one document.

    The IDF is a variant that stays positive: a logbook has too few pages for the classic one.
    """

    def __init__(self, tree: FileTree, evidence: Evidence) -> None:
        excerpts = ExcerptReader(tree, evidence)
        documents = [
            _target_words(target, evidence, tree, excerpts) for target in _candidate_targets(evidence)
        ]
        self.word_counts = [Counter(words) for words in documents]
        self.documents_with_word = Counter(chain.from_iterable(self.word_counts))
        mean_length = sum(map(len, documents)) / max(1, len(documents)) or 1
        self.damping = [_K1 * (1 - _B + _B * len(words) / mean_length) for words in documents]

    def word_scores(self, query: list[str]) -> list[dict[str, float]]:
        """Return, for each document, what each query word that it has adds to its score."""
        total = len(self.word_counts)
        idf = {word: math.log((total + 1) / (self.documents_with_word[word] + 0.5)) for word in query}
        scores = []
        for counts, damping in zip(self.word_counts, self.damping, strict=True):
            shared = [word for word in idf if word in counts]
            scores.append(
                {word: idf[word] * counts[word] * (_K1 + 1) / (counts[word] + damping) for word in shared}
            )
        return scores


def suggest_targets(
    claims: Sequence[str], evidence: Evidence, index: TargetWordIndex
) -> list[list[Suggestion]]:
    """Return, for each claim, the targets or pages that seem to address it, the best first."""
    candidates = _candidate_targets(evidence)
    if not candidates:
        return [[] for _ in claims]
    numbering_agrees = authors_claim_numbers(evidence) == set(range(1, len(claims) + 1))
    suggestions = []
    for position, claim in enumerate(claims, 1):
        matches = _score_targets(claim, position, candidates, index)
        if numbering_agrees:
            chosen = _suggest_by_number(position, matches)
        else:
            chosen = _suggest_by_words(claim, matches, evidence)
        suggestions.append(chosen[:_MAX_SUGGESTED])
    return suggestions


def authors_claim_numbers(evidence: Evidence) -> set[int]:
    """Return the claim numbers that the workspace's author gave to its targets."""
    return {number for target in evidence.targets for number in target.claim_numbers}


def _candidate_targets(evidence: Evidence) -> list[Target]:
    return [target for target in evidence.linkable.values() if not target.is_summary]


def _score_targets(
    claim: str, position: int, candidates: list[Target], index: TargetWordIndex
) -> list[_Match]:
    scores_of_targets = index.word_scores(index_words(claim))
    best = max(sum(word_scores.values()) for word_scores in scores_of_targets) or 1
    matches = []
    for target, word_scores in zip(candidates, scores_of_targets, strict=True):
        bonus = _NUMBER_BONUS if position in target.claim_numbers else 0
        matches.append(_Match(target, sum(word_scores.values()) / best + bonus, word_scores))
    return matches


def _suggest_by_number(position: int, matches: list[_Match]) -> list[Suggestion]:
    """Suggest the targets that carry the claim's number, those that the workspace lists first."""
    numbered = [match for match in matches if position in match.target.claim_numbers]
    numbered.sort(key=lambda match: (not match.target.listed, -match.score))
    why = f"The author numbered it claim {position}, and has as many claims as the official list."
    return [Suggestion(match.target, why) for match in numbered]


def _suggest_by_words(claim: str, matches: list[_Match], evidence: Evidence) -> list[Suggestion]:
    """Suggest the target that best fits the claim's words, and any that come close to it."""
    plausible = [match for match in matches if len(match.word_scores) >= _MIN_SHARED_WORDS]
    if not plausible:
        return []
    # A page devoted to some claim is a better guess than a page on methods that mentions all of them.
    plausible.sort(key=lambda match: (match.target not in evidence.targets, -match.score))
    min_score = _MIN_SHARE_OF_BEST_SCORE * plausible[0].score
    return [
        Suggestion(match.target, _name_shared_words(claim, match.word_scores))
        for match in plausible
        if match.score >= min_score
    ]


def _name_shared_words(claim: str, word_scores: dict[str, float]) -> str:
    """Return a sentence that names the weightiest shared words, as the claim spells them."""
    spellings = {stem: word for stem, word in spellings_by_stem(claim).items() if stem in word_scores}
    weightiest_first = sorted(spellings, key=lambda stem: -word_scores[stem])
    words = [spellings[stem] for stem in weightiest_first[:_MAX_WORDS_NAMED]]
    return f"It shares words with the claim: {', '.join(words)}."


def _target_words(target: Target, evidence: Evidence, tree: FileTree, excerpts: ExcerptReader) -> list[str]:
    """Return the words of a target's title, facts, passages, and excerpts or else pages.

    Those of the title are repeated.
    """
    texts = [fact.value for fact in target.facts]
    texts += [passage.text for passage in target.passages]
    if target.excerpts:
        stated = "\n".join(excerpts.text_at(at) for at in target.excerpts)
        texts.append(_only_prose(stated))
    else:
        texts += [_page_prose(path, evidence, tree) for path in target.shown if path.endswith(".md")]
    title_words = index_words(f"{target.id} {target.title}")
    return title_words * _TITLE_WEIGHT + index_words(" ".join(texts))


def _page_prose(path: str, evidence: Evidence, tree: FileTree) -> str:
    """Return the text of a Markdown page, without its figures, comments and inlined data."""
    lines = tree.text(path).split("\n")
    page = evidence.page(path)
    figures = [cell for cell in page.cells if cell.kind == "figure"] if page else []
    for figure in figures:
        height = figure.last_line - figure.first_line + 1
        lines[figure.first_line - 1 : figure.last_line] = [""] * height
    return _only_prose("\n".join(lines))


def _only_prose(text: str) -> str:
    start = text[:_MAX_PAGE_CHARACTERS]
    pattern = _NOT_PROSE if has_a_word_of(_MIN_INLINED_LENGTH, start) else _COMMENT  # which is much quicker
    return pattern.sub(" ", start)
