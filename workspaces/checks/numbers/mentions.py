"""What the write-up calls each of its numbers."""

import re
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.quotations import is_quoted
from workspaces.checks.numbers.words import Words, word_set, words_in
from workspaces.checks.statements import Statement
from workspaces.checks.written_numbers import ProseNumber
from workspaces.checks.written_tables import name_of_row
from workspaces.text.patterns import lazy_pattern

MAX_NAME_DISTANCE = 60  # how far from a number the words that name it are looked for
MAX_SUBJECT_DISTANCE = 300  # and those that say what it is of
WORDS_BEFORE = 3
WORDS_AFTER = 2

_WORDS_AFTER = lazy_pattern(r"[*`$}]*+((?: [A-Za-z][\w-]*+){1,3})")
_BEFORE_SPREAD = lazy_pattern(r"(?:±|\\pm|\+/?-)[\s${]*+\Z")
_BEFORE_ROUGH = lazy_pattern(
    r"(?:[~≈<>≤≥≲≳]=?|[\[–+^]|\.\.|max\S*+ =|min\S*+ =|\\(?:sim|approx|[lg]eq?)|&[lg]t;"
    r"|\b(?:about|around|roughly|nearly|almost|approximately|over|under|above|below|than|within|least|most))"
    r"[\s*`$}+]*+\Z"
)
_AFTER_ROUGH = lazy_pattern(r"[*`]*+(?:[-–]\d|\.\.|[x×]| ?\\times|% (?:CI|confidence))")
_TAG_OR_ARROW = lazy_pattern(r"</?[a-z][^<>]*+>|[-=]>")
_WITHIN_RANGE = lazy_pattern(r", ?|-")
_IN_PERCENT = lazy_pattern(
    r"%|\b(?:percent|acc|accuracy|f1|precision|recall|rate|auc|nmi|ari|m?iou|dice)\b", re.IGNORECASE
)
_NO_WORDS: Words = frozenset()


class Mention(Struct, frozen=True):
    """A number in its statement, with the words by which its source can be told."""

    number: ProseNumber
    name: Words  # what it is: its column's heading, or the words next to it
    subject: Words  # what it is of: its row's labels, or the rest of its sentence
    topic: Words  # the heading of its section, and its table's caption
    column: tuple[int, int] | None  # in a table: its column, and its place among the cell's numbers
    is_spread: bool  # it follows "±"
    quoted: bool
    is_rough: bool  # it is given as an estimate, a bound, an end of a range or a change

    @property
    def is_own_and_exact(self) -> bool:
        """Whether it is a result that the author's files should hold just so."""
        return not self.quoted and not self.is_rough and self.number.significant_digits > 1


def mentions_of(workspace: CheckedWorkspace, statement: Statement) -> list[Mention]:
    """Return each number of one of a workspace's statements with its context, which is read once."""
    known = workspace.shared(_no_mentions_yet)
    if statement not in known:
        known[statement] = _mentions_in(statement) if statement.numbers else []
    return known[statement]


def _no_mentions_yet(_: CheckedWorkspace) -> dict[Statement, list[Mention]]:
    return {}


def _mentions_in(statement: Statement) -> list[Mention]:
    mentions: list[Mention] = []
    topic = word_set(statement.section.heading) | word_set(statement.lead_in)
    for number in statement.numbers:
        mentions.append(_mention(statement, number, mentions[-1] if mentions else None, topic))
    return mentions


def _mention(statement: Statement, number: ProseNumber, previous: Mention | None, topic: Words) -> Mention:
    column = statement.column_of(number)
    start = statement.start if column is None else statement.row[column].start
    if previous and previous.number.start < start:  # it is in another cell
        previous = None
    start = max(previous.number.end if previous else start, number.start - MAX_NAME_DISTANCE)
    before = statement.prose.text[start : number.start]
    is_spread = bool(_BEFORE_SPREAD.search(before))
    name = _words_next_to(statement, number, before) or (previous.name if previous else _NO_WORDS)
    mention = Mention(
        number,
        name | {"std"} if is_spread else name,
        _subject(statement, number),
        topic,
        column=None,
        is_spread=is_spread,
        quoted=previous.quoted if previous and is_spread else is_quoted(statement, number),
        is_rough=_is_rough(statement, number, before, previous),
    )
    return mention if column is None else _in_cell(mention, statement, column, previous)


def _words_next_to(statement: Statement, number: ProseNumber, before: str) -> Words:
    after = _WORDS_AFTER.match(statement.prose.text, number.end, statement.end)
    following = words_in(after[1])[:WORDS_AFTER] if after else []
    return frozenset([*words_in(before)[-WORDS_BEFORE:], *following])


def _is_rough(statement: Statement, number: ProseNumber, before: str, previous: Mention | None) -> bool:
    if previous and previous.is_rough and _WITHIN_RANGE.fullmatch(before):
        return True
    return _ends_with_rough_mark(before) or bool(_AFTER_ROUGH.match(statement.prose.text, number.end))


@lru_cache(maxsize=1000)
def _ends_with_rough_mark(text: str) -> bool:
    without_tags = _TAG_OR_ARROW.sub(" ", text) if ">" in text else text
    return bool(_BEFORE_ROUGH.search(without_tags))


def _in_cell(mention: Mention, statement: Statement, column: int, previous: Mention | None) -> Mention:
    """Add what a table tells of a number: its heading, its place, and whether it may be a percentage."""
    number = mention.number
    heading = statement.table.heading(statement.row, column) if statement.table else ""
    labels = (heading, name_of_row(statement.row) if column else "", statement.lead_in)
    if number.shifts == (0,) and 1 < number.value <= 100 and any(map(_speaks_of_percent, labels)):
        number = replace(number, shifts=(0, -2))
    position = previous.column[1] + 1 if previous and previous.column else 0
    return replace(mention, number=number, name=mention.name | word_set(heading), column=(column, position))


@lru_cache(maxsize=1000)
def _speaks_of_percent(label: str) -> bool:
    return bool(_IN_PERCENT.search(label))


def _subject(statement: Statement, number: ProseNumber) -> Words:
    """Return the words of a statement around a number, without the number itself."""
    text = statement.prose.text
    before = text[max(statement.start, number.start - MAX_SUBJECT_DISTANCE) : number.start]
    after = text[number.end : min(statement.end, number.end + MAX_SUBJECT_DISTANCE)]
    return frozenset(words_in(f"{before} {after}"))
