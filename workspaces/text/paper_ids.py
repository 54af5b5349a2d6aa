"""The ids by which a paper is known."""

import re
import unicodedata

from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line

_MAX_TEXT_LENGTH = 1000
_MAX_ID_LENGTH = 200
_OPENREVIEW_ID_LENGTH = 10
_MIN_RANDOM_RUNS = 5
_FIRST_YEAR_OF_FIVE_DIGITS = 15  # arXiv's serial numbers grew from four digits to five in 2015

# "arXiv:2601.00010", "arxiv 2601.00010" or "arxiv.org/abs/2601.00010".
_ARXIV_MENTION = lazy_pattern(
    r"arxiv(?:\.org/(?:abs|pdf|e-print|src|html)/|[\s:._-]{0,3})(\d{4}\.\d{4,5})(?!\d)", re.IGNORECASE
)
_OPENREVIEW_URL = lazy_pattern(r"openreview\.net/\w+\?id=([\w-]+)", re.IGNORECASE)
# A DOI may hold brackets, as in "10.1016/S0140-6736(20)30183-5", but not the one that closes a link.
_DOI = lazy_pattern(r"(?<![\w.])10\.\d{4,9}/(?:[\w.:;/+-]|\([\w.-]{1,30}\)){0,150}\w")
_ADDRESS_OF_DOI = lazy_pattern(r"^(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/|doi:\s*)(?=10\.)", re.IGNORECASE)
_AFTER_DOI = lazy_pattern(r"(?:v\d+)?(?:\.full)?(?:\.pdf|\.svg|/full|/abstract|/pdf)$|(?<=\d{6})v\d+$")
_PLACEHOLDER = lazy_pattern(r"\d{4}\.(?:0+|12345?)|10\.\d+/.*xxx.*|x+", re.IGNORECASE)
# What comes before the id in a tag, and the apostrophe that marks a spreadsheet's cell as text.
_PREFIX = lazy_pattern(r"^(paper-|arxiv:\s*|openreview:\s*|')", re.IGNORECASE)

# A spreadsheet takes an arXiv id for a number. It drops the zeros at both ends and may use a decimal comma.
_ARXIV_ID = lazy_pattern(r"(?P<year>\d?\d)(?P<month>0[1-9]|1[0-2])[.,](?P<serial>\d{1,5})(?:v\d+)?")
_WITH_THOUSANDS_MARK = lazy_pattern(r"^(\d)[ .,'](\d{3})[.,](\d{1,5})$")  # "1.509,03580"
_WITH_EXPONENT = lazy_pattern(r"(\d)[.,](\d{3})(\d+)[eE]\+?0*3")  # "1.50903580E+03"
# What stands in a cell that has no value, or whose formula failed: "n/a", "-", "#DIV/0!".
_NO_VALUE = lazy_pattern(r"#[A-Z/0]+[!?]?|n/?a|nan|null|none|-?inf(inity)?|[-–—]", re.IGNORECASE)


def normalise_paper_id(text: str) -> str:
    """Return the bare id in a tag, URL or spreadsheet cell. Compare the results without regard to case."""
    text = unicodedata.normalize("NFKC", text[:_MAX_TEXT_LENGTH])
    text = one_line(text, _MAX_ID_LENGTH)
    if _NO_VALUE.fullmatch(text):
        return ""
    text = _undo_number_format(text)
    if mention := _ARXIV_MENTION.search(text) or _OPENREVIEW_URL.search(text):
        text = mention[1]
    text = _PREFIX.sub("", text)
    text = _ADDRESS_OF_DOI.sub("", text)
    return _restore_arxiv_zeros(text)


def _undo_number_format(text: str) -> str:
    """Take the thousands mark or the exponent out of an arXiv id that a spreadsheet wrote as a number."""
    text = _WITH_THOUSANDS_MARK.sub(r"\1\2.\3", text)
    if match := _WITH_EXPONENT.fullmatch(text):
        thousands, hundreds, fraction = match.groups()
        serial = fraction.rstrip("0") or "0"
        return f"{thousands}{hundreds}.{serial}"
    return text


def _restore_arxiv_zeros(text: str) -> str:
    """Return an arXiv id with all its digits and no version. Any other text comes back as it is."""
    match = _ARXIV_ID.fullmatch(text)
    if not match:
        return text
    year = int(match["year"])
    serial_length = 5 if year >= _FIRST_YEAR_OF_FIVE_DIGITS else 4
    serial = match["serial"].ljust(serial_length, "0")
    return f"{year:02}{match['month']}.{serial}"


def mentioned_paper_ids(text: str) -> list[str]:
    """Return the arXiv ids that `text` mentions, then the OpenReview ids. Repeats are kept."""
    return [*_ARXIV_MENTION.findall(text), *_OPENREVIEW_URL.findall(text)]


def paper_ids_in_order(text: str) -> list[str]:
    """Return the arXiv ids, OpenReview ids and DOIs in `text` as they come, less placeholders."""
    by_offset = {match.start(): match[1] for match in _OPENREVIEW_URL.finditer(text)}
    for match in _ARXIV_MENTION.finditer(text):
        if _ARXIV_ID.fullmatch(match[1]):
            by_offset[match.start()] = match[1]
    for match in _DOI.finditer(text):
        if not _ARXIV_MENTION.search(match[0]):
            by_offset[match.start()] = _AFTER_DOI.sub("", match[0])
    return [paper_id for _, paper_id in sorted(by_offset.items()) if not is_placeholder(paper_id)]


def is_placeholder(paper_id: str) -> bool:
    """Return whether an id is one that a template leaves to be filled in, such as 2101.12345."""
    return bool(_PLACEHOLDER.fullmatch(paper_id))


def paper_id_in_name(name: str) -> str:
    """Return the arXiv or OpenReview id that is a word of a folder's name, or nothing if none is.

    An OpenReview id is random, so it changes between small letters, capitals and digits as no word does.
    """
    for word in re.split(r"[-_ ]", name):
        if re.fullmatch(r"\d{4}\.\d{4,5}(?:v\d+)?", word) and _ARXIV_ID.fullmatch(word):
            return _restore_arxiv_zeros(word)
        runs = re.findall(r"[A-Z][a-z]{2,}|[a-z]+|[A-Z]+|\d+", word)
        is_mixed = word not in (word.lower(), word.upper())
        if (
            len(word) == _OPENREVIEW_ID_LENGTH
            and word.isalnum()
            and is_mixed
            and len(runs) >= _MIN_RANDOM_RUNS
        ):
            return word
    return ""


def scheme_of(paper_id: str) -> str:
    """Return "arxiv" or "doi" for such an id, and "other" for the rest."""
    if _ARXIV_ID.fullmatch(paper_id):
        return "arxiv"
    return "doi" if _DOI.fullmatch(paper_id) else "other"


def unique_paper_ids(ids: list[str]) -> tuple[str, ...]:
    """Normalise `ids`, and drop the empty ones and the repeats, whatever their case."""
    first_spellings: dict[str, str] = {}
    for written in ids:
        if paper_id := normalise_paper_id(written):
            first_spellings.setdefault(paper_id.casefold(), paper_id)
    return tuple(first_spellings.values())


def looks_like_paper_id(text: str) -> bool:
    """Return whether `text` has the form of an arXiv id, an OpenReview id or a submission number."""
    return bool(
        _ARXIV_ID.fullmatch(text) or _looks_like_openreview_id(text) or re.fullmatch(r"\d{4,6}", text)
    )


def _looks_like_openreview_id(text: str) -> bool:
    """Return whether `text` is ten or so characters, with more capitals or digits than a word has."""
    if not re.fullmatch(r"[A-Za-z0-9]{10,11}", text):
        return False
    capitals_and_digits = re.findall(r"[A-Z0-9]", text[1:])
    return len(capitals_and_digits) >= 2
