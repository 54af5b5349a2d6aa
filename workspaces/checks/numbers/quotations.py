"""Whether a write-up gives a number as the paper's, and not as its own result."""

import re
from functools import lru_cache

from workspaces.checks.statements import Statement
from workspaces.checks.written_numbers import ProseNumber
from workspaces.text.patterns import has_any, lazy_pattern

MAX_LABEL_WORDS = 5
MAX_CUE_DISTANCE = 160  # from the words that name the paper to the number
MAX_QUOTATION_LENGTH = 1500

_CUES = ("paper", "author", "article", "publi", "original", "report", "claim", "et al", "they", ">")
_THE_PAPER = r"(?<!this )(?<!our )(?:paper|authors|article|publication|original (?:study|work))"
_OURS = lazy_pattern(
    r"\b(?:ours?|we|my|I|this (?:work|run|study)|here|repro\w*+|replicat\w++|re-?implement\w++"
    r"|measured|observed|obtained|recomputed|rerun|local)\b",
    re.IGNORECASE,
)
_PAPERS_LABEL = lazy_pattern(
    rf"\b(?:{_THE_PAPER}|orig(?:inal)?|reported|published|claimed|^claim$|et al)\b", re.IGNORECASE
)
_COMPARING_LABEL = lazy_pattern(
    r"\b(?:vs|diff\w*+|gap|delta|deviation|from|ratio|match\w*+|protocol|scale|grid|settings?|config\w*+|code)\b|Δ",
    re.IGNORECASE,
)
_REPORTS = r"(?:report|claim|state|give|find|found|show|list|quote|say|achieve|obtain|print)(?:s|e?d)?"
# What follows these words is the paper's, up to the end of the clause.
_OPENS_QUOTATION = lazy_pattern(
    rf"\b(?:{_THE_PAPER}|et al\.?(?: \(\d{{4}}\))?|they)(?: \w++ly| also)? {_REPORTS}\b"
    rf"|\b(?:according to|(?:reported|claimed|stated) (?:in|by)) the (?:original )?{_THE_PAPER}"
    rf"|\b(?:{_THE_PAPER}|original|published|reported)(?: (?:claim|value|result|target)s?)?\**+:"
    r"|^(?:[>#][>#*\s]*+claim \d++|[>#*\s-]*+(?:(?:official|paper|exact) claim(?: \d++)?|claim))"
    r"(?: \([^()]*+\))?\**+ ?[:.—–]"
    r"|^> ?[*_]*+[\"“]",
    re.IGNORECASE,
)
_CLOSES_QUOTATION = lazy_pattern(
    r"[;)|]|\b(?:but|while|whereas|vs|versus|against|compared|verified|confirmed|supported)\b", re.IGNORECASE
)
_JUST_BEFORE = lazy_pattern(
    rf"\b(?:{_THE_PAPER}(?:['’]s?(?: [a-z-]++){{0,3}})?"
    r"|(?:the|their|its) (?:reported|published|claimed|original)(?: [a-z-]++){0,2})[ *`$(≈~=]*+\Z",
    re.IGNORECASE,
)
_JUST_AFTER = lazy_pattern(
    rf"[ *`$]*+(?:(?:as )?(?:reported|claimed|stated) )?(?:(?:in|by|from) the (?:original )?{_THE_PAPER}"
    rf"|\((?:{_THE_PAPER}|original|reported)\))",
    re.IGNORECASE,
)
_MARKUP_ALONE = lazy_pattern(r"[> *_]*")
_ENDS_QUOTED_PARAGRAPH = lazy_pattern(r"”|\n[> \t\r]*\n")
_HEADS_THE_PAPERS_WORDS = lazy_pattern(rf"\b(?:claims?|verbatim|{_THE_PAPER})\b", re.IGNORECASE)


def is_in_quoted_paragraph(statement: Statement, offset: int) -> bool:
    """Return whether a place is inside quotation marks that open a line, under a heading about a claim."""
    text = statement.prose.text
    start = max(0, offset - MAX_QUOTATION_LENGTH)
    mark = max(text.rfind('"', start, offset + 1), text.rfind("“", start, offset + 1))
    if mark < 0 or _ENDS_QUOTED_PARAGRAPH.search(text, mark, offset):
        return False
    opens_its_line = _MARKUP_ALONE.fullmatch(text[start:mark].rpartition("\n")[2])
    return bool(opens_its_line and _HEADS_THE_PAPERS_WORDS.search(statement.section.heading))


def is_quoted(statement: Statement, number: ProseNumber) -> bool:
    """Return whether the words around a number, or its table's labels, say that it is the paper's."""
    start = statement.start
    column = statement.column_of(number)
    if statement.table and column is not None:
        labels = [statement.table.heading(statement.row, column), statement.row[0].text if column else ""]
        if column > 1 and not statement.row[1].is_value:
            labels.append(statement.row[1].text)
        if any(map(_names_the_paper, labels)) and not any(map(_names_ours, labels)):
            return True
        start = statement.row[column].start
    text = statement.prose.text
    before = text[max(start, number.start - MAX_CUE_DISTANCE) : number.start].replace("\n", " ")
    if _JUST_AFTER.match(text, number.end, statement.end) or is_in_quoted_paragraph(statement, number.start):
        return True
    if not has_any(before.lower(), _CUES):  # which is much quicker than the patterns
        return False
    if _JUST_BEFORE.search(before[-60:]):
        return True
    openings = list(_OPENS_QUOTATION.finditer(before))
    if not openings:
        return False
    since = re.sub(r"\([^()]*+\)", "", before[openings[-1].end() :])
    return not _CLOSES_QUOTATION.search(since) and not _OURS.search(since)


@lru_cache(maxsize=1000)
def _names_the_paper(label: str) -> bool:
    is_label = len(label.split()) <= MAX_LABEL_WORDS
    return is_label and bool(_PAPERS_LABEL.search(label)) and not _COMPARING_LABEL.search(label)


def _names_ours(label: str) -> bool:
    return bool(_OURS.search(label))
