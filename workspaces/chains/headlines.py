"""Pick the number that each sentence of the write-up turns on, and weigh how much of a headline it is."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from workspaces.chains.model import Link
from workspaces.chains.pdf_sections import targets_elsewhere_on_page
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers import NumberSource, TracedNumber, tracing_of
from workspaces.checks.numbers.trace import traced_statements
from workspaces.checks.statements import Statement
from workspaces.evidence.locators import path_of
from workspaces.text.patterns import has_any
from workspaces.text.strings import one_line

MAX_HEADLINES = 3000
_MAX_SENTENCE_QUOTED = 220
_WEIGHTS_OF_RESULTS = {"traced": 4, "no_source": 1, "too_short": 0}

_BOLD = re.compile(r"\*\*([^*]++)\*\*")
_ROUND_NUMBER = re.compile(r"0?\.0*\d0*|\d(?:\.0+)?[eE][-−+]?\d+")  # as a setting or a threshold is
# Parts of words, in lower case, and how much likelier each kind makes a sentence to be the headline.
_WEIGHTS_OF_WORDS = {
    (
        "verdict",
        "result",
        "measured",
        "achiev",
        "reach",
        "obtain",
        "outperform",
        "improv",
        "verified",
        "match",
    ): 1,
    ("negative control", "sanity check", "smoke test"): -3,
    ("learning rate", "lr=", "temperature", "dropout", "batch size", "weight decay", "usd", "cost"): -4,
}


@dataclass(frozen=True, slots=True)
class Headline:
    """A sentence, its weightiest number, and where that number was found."""

    sentence: Link
    number: str
    result: Link
    weight: int
    outside: tuple[str, ...] = ()  # the ids of the targets that share its page of a PDF, but not its section


def find_headlines(workspace: CheckedWorkspace) -> tuple[Headline, ...]:
    """Return a possible headline for each sentence or row that gives a number of the author's own."""
    mentions = Counter(number.text for number in tracing_of(workspace).numbers)
    headlines = []
    for statement, numbers in islice(traced_statements(workspace), MAX_HEADLINES):
        in_bold = " ".join(_BOLD.findall(statement.text))
        weights = {
            number: _weigh_number(number, in_bold, mentions) for number in numbers if not number.quoted
        }
        is_in_table_heading = statement.table and not statement.row
        if weights and not is_in_table_heading:
            number = max(weights, key=weights.__getitem__)
            spelling = number.text.replace("\\%", "%").replace("{,}", ",")
            sentence = Link(_shorten_around(statement.words, spelling), number.at)
            weight = weights[number] + _weigh_statement(statement)
            offset = statement.numbers[numbers.index(number)].start
            outside = targets_elsewhere_on_page(workspace, statement, offset)
            headlines.append(Headline(sentence, spelling, _link_to_result(number), weight, outside))
    return tuple(headlines)


def _shorten_around(sentence: str, spelling: str) -> str:
    """Cut a long sentence so that the number stays in it."""
    excess = sentence.find(spelling) - _MAX_SENTENCE_QUOTED * 2 // 3
    if excess > 0 and len(sentence) > _MAX_SENTENCE_QUOTED:
        sentence = "…" + sentence[excess:].partition(" ")[2]
    return one_line(sentence, _MAX_SENTENCE_QUOTED)


def _weigh_number(number: TracedNumber, in_bold: str, mentions: Counter[str]) -> int:
    """Return how likely a number is to be the headline. One that disagrees with its source weighs most."""
    is_repeated = mentions[number.text] > 1 and number.result != "too_short"
    is_round = bool(_ROUND_NUMBER.fullmatch(number.text))
    return (
        6 * bool(number.near)
        + _WEIGHTS_OF_RESULTS[number.result]
        + 2 * (number.text in in_bold)
        + is_repeated
        - 4 * is_round
    )


def _weigh_statement(statement: Statement) -> int:
    text = statement.text.lower()
    by_words = sum(weight for words, weight in _WEIGHTS_OF_WORDS.items() if has_any(text, words))
    return by_words + 2 * statement.is_heading - bool(statement.row)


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
