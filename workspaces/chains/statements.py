"""Pick the number that each sentence of the write-up turns on, and weigh how much of a headline it is."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass

from workspaces.chains.model import Link
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers import NumberSource, TracedNumber, tracing_of
from workspaces.checks.paragraphs import Paragraph, ParagraphFinder, write_up_paragraphs
from workspaces.evidence.locators import path_of
from workspaces.text.strings import one_line

MAX_STATEMENTS = 3000
_MAX_SENTENCE_QUOTED = 220
_MAX_PARAGRAPHS_SEARCHED = 100  # of one cell or page, for one number

_BOLD = re.compile(r"\*\*(.+?)\*\*")
_OUTCOME_WORDS = re.compile(
    r"\b(?:verdict|result|measured|achiev|reach|obtain|outperform|improv|verified|reproduc|match)",
    re.IGNORECASE,
)
_CONTROL_WORDS = re.compile(r"negative control|sanity check|smoke test|\bNC-?\d", re.IGNORECASE)
_SETTING_WORDS = re.compile(
    r"learning.rate|\blr\b|temperature|dropout|batch|decay|\$\d|\bcost\b", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, its weightiest number, and where that number was found."""

    sentence: Link
    number: str
    result: Link
    weight: int


def find_statements(workspace: CheckedWorkspace) -> tuple[Statement, ...]:
    """Return one statement for each sentence that gives a number of the author's own."""
    finder = ParagraphFinder(write_up_paragraphs(workspace))
    numbers = tracing_of(workspace).numbers
    mentions = Counter(number.text for number in numbers)
    best: dict[tuple[str, str], Statement] = {}
    for number in numbers:
        if len(best) >= MAX_STATEMENTS:
            break
        found = None if number.quoted else _sentence_of(number, finder)
        if found:
            paragraph, sentence = found
            is_repeated = mentions[number.text] > 1 and number.result != "too_short"
            weight = _weigh(number, paragraph, sentence) + is_repeated
            statement = _as_statement(number, sentence, weight)
            rival = best.setdefault((paragraph.at, sentence), statement)
            if statement.weight > rival.weight:
                best[paragraph.at, sentence] = statement
    return tuple(best.values())


def _sentence_of(number: TracedNumber, finder: ParagraphFinder) -> tuple[Paragraph, str] | None:
    spelling = _spelling_of(number)
    for paragraph in finder.overlapping(number.at)[:_MAX_PARAGRAPHS_SEARCHED]:
        for sentence in paragraph.sentences:
            if spelling in sentence:
                return paragraph, sentence
    return None


def _spelling_of(number: TracedNumber) -> str:
    """Return a number as a paragraph has it, which is without LaTeX's marks."""
    return re.split(r"\\times|\\cdot", number.text)[0].replace("\\", "").replace("{,}", ",").strip()


def _as_statement(number: TracedNumber, sentence: str, weight: int) -> Statement:
    spelling = _spelling_of(number)
    sentence_link = Link(_shorten_around(sentence, spelling), number.at)
    return Statement(sentence_link, spelling, _link_to_result(number), weight)


def _shorten_around(sentence: str, spelling: str) -> str:
    """Cut a long sentence so that the number stays in it."""
    excess = sentence.index(spelling) - _MAX_SENTENCE_QUOTED * 2 // 3
    if excess > 0 and len(sentence) > _MAX_SENTENCE_QUOTED:
        sentence = "…" + sentence[excess:].partition(" ")[2]
    return one_line(sentence, _MAX_SENTENCE_QUOTED)


def _weigh(number: TracedNumber, paragraph: Paragraph, sentence: str) -> int:
    """Return how likely a number is to be the headline. One that disagrees with its source weighs most."""
    is_bold = any(_spelling_of(number) in words for words in _BOLD.findall(paragraph.text))
    return (
        6 * bool(number.near)
        + 4 * (number.result == "traced")
        + (number.result == "no_source")
        + 2 * (is_bold or paragraph.is_heading)
        + bool(_OUTCOME_WORDS.search(sentence))
        - paragraph.is_row
        - 3 * bool(_CONTROL_WORDS.search(sentence))
        - 4 * bool(_SETTING_WORDS.search(sentence))
    )


def _link_to_result(number: TracedNumber) -> Link:
    if number.near:
        return Link(_name_source(number.near), number.near.at, "near, but not the same", doubtful=True)
    if number.source is None:
        return Link("No source found")
    if number.result == "too_short":
        return Link("Too short to tell where it came from")
    return Link(_name_source(number.source), number.source.at, number.derivation)


def _name_source(source: NumberSource) -> str:
    """Return such as "errors.csv: rmse = 0.0123"."""
    value = f"{source.key} = {source.value}" if source.key else source.value
    return one_line(f"{posixpath.basename(path_of(source.at))}: {value}", _MAX_SENTENCE_QUOTED)
