"""A stretch of a write-up that states one claim or result, and the words that name it."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from workspaces.evidence.model import Remark
from workspaces.readers import prose
from workspaces.readers.outlines.model import Block, paragraphs_of
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line, snake_case

_MAX_TITLE_LENGTH = 300
_MAX_TITLE_SOURCE = 2000
_MAX_ID_WORDS = 8
_MAX_ID_LENGTH = 80
_MAX_VERDICT_LENGTH = 240
_MIN_SENTENCE_LENGTH = 50  # a shorter first sentence is a label, and needs the next one
_MAX_VERDICT_SENTENCE = 40

_TAG_OR_PICTURE = lazy_pattern(r"</?[A-Za-z][A-Za-z0-9]*(?:\s[^<>]*=[^<>]*)?/?>|!\[[^\[\]]*\]\([^()]*\)")
_EMPHASIS = lazy_pattern(r"(?<![\w*])[*_]{1,2}(?=\S)([^*_]+)(?<=\S)[*_]{1,2}(?![\w*])")
_SECTION_NUMBER = lazy_pattern(r"^[^\w(\[$\"“]*(?:\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}[.)]|[IVX]{1,4}\.)?\s+")
_HASH = lazy_pattern(r" ?\(?\b[0-9a-f]{16,}\b\)?")
_NESTED_ITEM_MARK = lazy_pattern(r"\n\s*[-*+] ")
_VERDICT_WORDS = (
    r"(?:(?:not|partially|partly|mostly|toy)[ _-]|[a-z]{2,12}_)?"
    r"(?:verified|falsified|inconclusive|refuted|confirmed|"
    r"supported|rejected|reproduced|replicated|blocked)|toy|unavailable|unreplicated|partial(?:[_-]support)?"
)
_VERDICT = lazy_pattern(rf"\b(?:{_VERDICT_WORDS})\b", re.IGNORECASE)
# A verdict that is set off in a line: in capitals, or alone between marks.
_MARKED_VERDICT = lazy_pattern(
    rf"\b(?:{_VERDICT_WORDS.upper()})\b|(?i:(?<=[`*(\[])(?:{_VERDICT_WORDS})(?=[`*)\]]))"
)
_VERDICT_COLUMN = lazy_pattern(
    r"verdict|status|outcome|assessment|reproduced\?|replicated\?|conclusion|^\W*result\W*$", re.IGNORECASE
)
_LONE_VERDICT = lazy_pattern(rf"\W*(?:{_VERDICT_WORDS})\W*", re.IGNORECASE)
# A verdict that stands between a label and a statement: "Claim 1: verified: It holds", "(Status: toy)".
_VERDICT_AS_LABEL = lazy_pattern(
    rf"(?:^|(?<=[:—–(-])|(?<=[:—–.-] )|(?= status:)) ?(?:(?:status|verdict): )?(?P<verdict>{_VERDICT_WORDS})"
    r"(?: verified)?(?=[:.)]| [—–(-]|$)[:.]?",
    re.IGNORECASE,
)
_DASH_BEFORE_COMMA = lazy_pattern(r" [—–](?=,)")
_LEFTOVER_MARKS = lazy_pattern(r" ?\( ?\)|^(?:\d{1,2}(?=[:.] ))?[ :.—–-]+|[ :—–-]+$|(?<=:) [—–-](?= )")
# The words of a statement that only say which claim it is.
_LABEL_WORDS = lazy_pattern(
    r"\b(?:claim|hypothesis|finding|status|verdict|RQ|H|C)[ #_-]*\d*\b|\([^()]*\)", re.IGNORECASE
)
_STATEMENT_LABEL = lazy_pattern(
    r"^(?:(?:official|challenge|paper|target) )?(?:claim|statement|text): ", re.IGNORECASE
)
_BOOKKEEPING = lazy_pattern(r"[\w -]{0,40}(?:sha-?256|hash|\bid)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Cut:
    """What a write-up says of one claim or result, perhaps in several places."""

    id: str
    title: str
    stretches: tuple[Sequence[Block], ...]  # the fullest first
    claim_numbers: tuple[int, ...] = ()

    @property
    def blocks(self) -> list[Block]:
        return [block for stretch in self.stretches for block in stretch]

    @property
    def verdict(self) -> Remark | None:
        """The author's own verdict, for quoting."""
        openings = [stretch[0] for stretch in self.stretches]
        labelled = prose.stated_verdict(paragraphs_of(self.blocks), titles=[])
        return labelled or next(filter(None, map(_verdict_in_opening, openings)), None)


def cut_at(stretch: Sequence[Block]) -> Cut:
    """Make a cut of a section, a list item or a table's row, named by its opening words."""
    title = statement_of(stretch)
    return Cut(id_from_words(title), title, (stretch,))


def plain_words(text: str) -> str:
    """Return Markdown's words on one line, without its marks."""
    text = _NESTED_ITEM_MARK.sub(" ", text[:_MAX_TITLE_SOURCE])
    text = _TAG_OR_PICTURE.sub("", " ".join(text.split()))
    text = " ".join(prose.plain_sentences(text))
    return html.unescape(_EMPHASIS.sub(r"\1", text)).strip()


def heading_words(heading: Block) -> str:
    """Return a heading's words, without its number or a symbol in front."""
    return _SECTION_NUMBER.sub("", plain_words(heading.text)).strip(" :.")


def statement_of(stretch: Sequence[Block]) -> str:
    """Return the words with which a stretch says what it is about, without any verdict or hash among them.

    If it opens with only a label, such as "Claim 2", the first statement after that is added.
    """
    words = opening_words(stretch[0])
    if not states_something(words):
        following = (block for block in stretch[1:] if block.kind in ("paragraph", "item"))
        statements = (
            _STATEMENT_LABEL.sub("", opening_words(block)) for block in following if _may_state(block)
        )
        if statement := next(filter(states_something, statements), ""):
            words = f"{words.rstrip('.:')}: {statement}" if words else statement
    return one_line(words or "Claim", _MAX_TITLE_LENGTH)


def opening_words(block: Block) -> str:
    """Return a heading's words, a row's statement or a passage's first sentence, less verdicts and hashes."""
    if block.kind == "row":
        words = _statement_in_row(block)
    elif block.kind == "heading":
        words = heading_words(block)
    else:
        words = first_sentences(_without_asides(plain_words(block.text)))
    return _without_asides(words)


def states_something(words: str) -> bool:
    """Return whether some words are more than a claim's label."""
    return any(character.isalpha() for character in _LABEL_WORDS.sub("", words))


def _may_state(block: Block) -> bool:
    return not prose.opens_with_label(block.text) and not _BOOKKEEPING.match(plain_words(block.text))


def _without_asides(words: str) -> str:
    words = " ".join(_VERDICT_AS_LABEL.sub("", _HASH.sub("", words)).split())
    return _DASH_BEFORE_COMMA.sub("", _LEFTOVER_MARKS.sub("", words))


def first_sentences(text: str) -> str:
    """Return a text's first sentence, with the next if the first is only a label."""
    sentences = prose.plain_sentences(plain_words(text))
    is_label = len(sentences[0]) < _MIN_SENTENCE_LENGTH
    return " ".join(sentences[:2]) if is_label else sentences[0]


def id_from_words(words: str) -> str:
    """Return an id that stays the same when what comes before or after the words changes.

    Figures with decimals are left out, so that a corrected result keeps its id.
    """
    without_results = re.sub(r"\d+\.\d+|\d+%", " ", words)
    parts = snake_case(without_results).split("_")
    return "-".join(parts[:_MAX_ID_WORDS])[:_MAX_ID_LENGTH] or "result"


def _statement_in_row(row: Block) -> str:
    """Return a row's first cell that says something, after any that only number it."""
    cells = [_HASH.sub("", plain_words(cell)) for cell in row.cells]
    wordy = [cell for cell in cells if len(cell.split()) > 2 and not _LONE_VERDICT.fullmatch(cell)]
    if not wordy or wordy[0] == cells[0]:
        return cells[0]
    return f"{cells[0].rstrip(':.')}: {wordy[0]}" if cells[0] else wordy[0]


def _verdict_in_opening(block: Block) -> Remark | None:
    """Return the verdict in a row's own column, or one that a heading or an item sets off."""
    for column, cell in zip(block.columns, block.cells, strict=False):
        if cell and (_VERDICT_COLUMN.search(column) or _LONE_VERDICT.fullmatch(cell)):
            return Remark(one_line(plain_words(cell), _MAX_VERDICT_LENGTH), block.at)
    if marked := _MARKED_VERDICT.search(block.text[:_MAX_TITLE_SOURCE]):
        return Remark(marked[0], block.at)
    if labelling := _VERDICT_AS_LABEL.search(_HASH.sub("", plain_words(block.text))):
        return Remark(labelling["verdict"], block.at)
    *first_words, last_words = re.split(r"[:.—–] ", plain_words(block.text))
    if first_words and len(last_words) <= _MAX_VERDICT_SENTENCE and _VERDICT.match(last_words):
        return Remark(last_words, block.at)
    return None
