"""Cut a write-up at the claims, hypotheses or questions that its author numbered."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from workspaces.readers import prose
from workspaces.readers.outlines.cuts import Cut, opening_words, plain_words, statement_of, states_something
from workspaces.readers.outlines.model import Block, Outline
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line

# The words by which authors number what they test, the surest first.
_FAMILIES = {
    "claim": r"claim|(?-i:C)(?=\d)",
    "hypothesis": r"hypothesis|(?-i:H)(?=\d)",
    "question": r"research question|(?-i:RQ)",
    "finding": r"finding",
}
_ANY_LABEL = "|".join(f"(?P<{family}>{words})" for family, words in _FAMILIES.items())
_LABEL = lazy_pattern(
    rf"\W*(?:\d[\d.]* +)?(?:(?:main|target|paper|official|key|core) )?(?:{_ANY_LABEL})[ #_-]*"
    r"(?P<number>\d{1,2})(?!\d|\.\d)[a-z]?\b",
    re.IGNORECASE,
)
# What follows a label that introduces a claim, unlike that of the sentence "Claim 2 needs a GPU".
_INTRODUCES = lazy_pattern(r"\s*(?:[:.—–()|]|- |status:|$)")
_NUMBER_ALONE = lazy_pattern(r"[0-9]{1,2}\.?")
_CLAIM_COLUMN = lazy_pattern(r"\bclaim\b", re.IGNORECASE)
_MAX_OPENING_LENGTH = 300
_MAX_TITLE_LENGTH = 300
_MIN_STATEMENT_WORDS = 5  # with its label


class _Mention(NamedTuple):
    """A stretch that opens with the label of a numbered claim."""

    family: str
    number: int
    stretch: Sequence[Block]


def cut_numbered_claims(outlines: Sequence[Outline]) -> list[Cut]:
    """Return one cut for each number of the surest family of labels that the outlines use.

    Authors often list their claims, tabulate them, and then give each a section. All three go into one cut.
    """
    mentions = [mention for outline in outlines for mention in _find_mentions(outline)]
    for family in _FAMILIES:
        stretches_by_number = defaultdict(list)
        for mention in mentions:
            if mention.family == family:
                stretches_by_number[mention.number].append(mention.stretch)
        if _is_a_numbering(family, stretches_by_number):
            numbered = sorted(stretches_by_number.items())
            return _merge_inseparable([_join(family, number, found) for number, found in numbered])
    return []


def _is_a_numbering(family: str, stretches_by_number: dict[int, list[Sequence[Block]]]) -> bool:
    """Return whether the labels number something, as "H1" and "H2" do and "C4" or "H20" alone does not."""
    openings = [stretch[0].text for stretches in stretches_by_number.values() for stretch in stretches]
    if family == "claim" and any("claim" in opening[:40].lower() for opening in openings):
        return True
    return {1, 2} <= stretches_by_number.keys()


def _find_mentions(outline: Outline) -> Iterator[_Mention]:
    sections_by_heading = {id(section.heading): section for section in outline.sections}
    labels = [_labels_of(block) for block in outline.blocks]
    covered_until: dict[tuple[str, int], int] = {}
    for index, block in enumerate(outline.blocks):
        if not labels[index]:
            continue
        if block.kind == "heading":
            stretch = sections_by_heading[id(block)].blocks
        elif block.kind == "paragraph":
            stretch = outline.blocks[index : _end_of_passage(outline.blocks, labels, index)]
        else:
            stretch = [block]
        parted = _labels_with_own_subsection(stretch) if len(labels[index]) > 1 else set()
        for label in labels[index]:
            if index >= covered_until.get(label, 0) and label not in parted:
                covered_until[label] = index + len(stretch)
                yield _Mention(*label, stretch)


def _labels_with_own_subsection(shared: Sequence[Block]) -> set[tuple[str, int]]:
    """Return the claims that have a heading to themselves under one such as "Claims 2 and 3"."""
    headed = (_labels_of(block) for block in shared[1:] if block.kind == "heading")
    return {labels[0] for labels in headed if len(labels) == 1}


def _end_of_passage(blocks: Sequence[Block], labels: list[list[tuple[str, int]]], start: int) -> int:
    """Return the index of the heading or label that ends the passage which opens at `start`."""
    for index in range(start + 1, len(blocks)):
        if labels[index] or blocks[index].kind == "heading":
            return index
    return len(blocks)


def _labels_of(block: Block) -> list[tuple[str, int]]:
    """Return the family and number of each claim that a block introduces."""
    if not block.is_prose:
        return []
    opening = plain_words((block.cells[0] if block.cells else block.text)[:_MAX_OPENING_LENGTH])
    if block.kind == "heading" and (numbers := prose.claim_numbers(opening, slug="")):
        return [("claim", number) for number in numbers]
    if (
        block.kind == "row"
        and _NUMBER_ALONE.fullmatch(opening)
        and _CLAIM_COLUMN.search(" ".join(block.columns[:2]))
    ):
        return [("claim", int(opening.rstrip(".")))]
    label = _LABEL.match(opening)
    if not label:
        return []
    is_set_off = block.kind in ("heading", "row") or block.text.startswith("**")
    if not is_set_off and not _INTRODUCES.match(opening, label.end()):
        return []
    family = next(family for family in _FAMILIES if label[family])
    return [(family, int(label["number"]))]


def _join(family: str, number: int, stretches: list[Sequence[Block]]) -> Cut:
    """Make one cut of all that is said of a claim. The first statement of it in words is its title."""
    fullest_first = sorted(stretches, key=lambda stretch: (_is_shared(stretch), -len(stretch)))
    openings = [opening_words(stretch[0]) for stretch in stretches if not _is_shared(stretch)]
    statements = [words for words in openings if len(words.split()) >= _MIN_STATEMENT_WORDS]
    title = next(filter(states_something, statements), "") or statement_of(fullest_first[0])
    if not _LABEL.match(title) and not prose.claims_mentioned(title):
        title = f"{family.capitalize()} {number}: {title}"
    claim_numbers = (number,) if family == "claim" else ()
    return Cut(f"{family}-{number}", one_line(title, _MAX_TITLE_LENGTH), tuple(fullest_first), claim_numbers)


def _is_shared(stretch: Sequence[Block]) -> bool:
    """Return whether a stretch is about several claims, as one headed "Claims 3-5" is."""
    return len(_labels_of(stretch[0])) > 1


def _merge_inseparable(cuts: list[Cut]) -> list[Cut]:
    """Make one cut of the claims that are only ever treated together."""
    merged: dict[tuple[tuple[str, str], ...], Cut] = {}
    for cut in cuts:
        openings = tuple((stretch[0].at, stretch[0].text) for stretch in cut.stretches)
        first = merged.setdefault(openings, cut)
        if first is not cut:
            merged[openings] = replace(first, claim_numbers=(*first.claim_numbers, *cut.claim_numbers))
    return list(merged.values())
