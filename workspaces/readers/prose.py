"""What authors say by convention, since a write-up has no field for a claim or a verdict."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Remark
from workspaces.text.patterns import CuedPattern, lazy_pattern
from workspaces.text.strings import format_count, one_line

PROSE_ONLY = "Prose only"
MAX_LIMITATIONS_QUOTED = 3
_MAX_LINE_LENGTH = 2000
_MAX_PARAGRAPH_LENGTH = 4000
_MAX_VERDICT_LENGTH = 240
_MAX_BARE_VERDICT_LENGTH = 40
_MAX_LIMITATION_LENGTH = 400
_MIN_LIMITATION_LENGTH = 31  # a shorter sentence is only a label, such as "Limitations."

# "Claim 2", "Claims 1-3", "Claim 1+2", "Claims 2 and 4", but not the 95 in "Claim 3, 95% fewer steps".
_CLAIMS = CuedPattern(
    r"\bclaims?[ #]*(\d{1,3}(?:(?:[-–]|\s*(?:[+&,/]|and|to)\s*)\d{1,3}(?![\d.%]))*)(?!\d)",
    re.IGNORECASE,
    cues=("claim",),
)
_NUMBER_OR_RANGE = lazy_pattern(r"(\d+)(?:(?:[-–]|\s*to\s*)(\d+))?")
_ABBREVIATED_CLAIM = lazy_pattern(r"C(?<!\wC)(\d{1,2})\b")
_CLAIM_IN_SLUG = lazy_pattern(r"(?:^|-)claims?-?(\d{1,3})(?!\d)", re.IGNORECASE)
_SUMMARY_NAME = lazy_pattern(r"index|(executive-)?summary|conclusions?", re.IGNORECASE)

# The labels that authors put on a verdict, the surest first. A label's position here is its rank.
_LABELS = ("verdict", "assessment", "outcome", "status", "result")
_RANK_OF_LABEL_WITHIN = _LABELS.index("assessment")
_RANK_OF_TITLE_OR_BOLD = _LABELS.index("status")
# ASCII only: otherwise a Turkish İ would match an i, and then not be one in lower case.
_LABEL = rf"(?:(?:reviewer|local|final|overall|current) )?(?P<label>(?a:{'|'.join(_LABELS)}))"
# "**Verdict:** verified", "## Final status — done", "**Assessment.** It holds".
_LABEL_AND_WORDS = lazy_pattern(
    rf"[#>*_ -]*{_LABEL}(?: and limitations?)?[*_ ]*(?:[:=—–]|\.\*\*)[*_ ]*\S", re.IGNORECASE
)
_LABEL_ALONE = lazy_pattern(rf"(?:#+ |\*\*){_LABEL}[:*\s]*", re.IGNORECASE)  # "## Verdict"
_LABEL_WITHIN = lazy_pattern(r"\*\*(verdict|assessment):", re.IGNORECASE)
_VERDICT_WORD = lazy_pattern(
    r"\b(verified|falsified|inconclusive|refuted|confirmed|supported|reproduced|blocked)\b", re.IGNORECASE
)
# Words by which authors admit what they did not do: "caveat", "not independently tested", "cannot verify".
_LIMITATION_WORDS = CuedPattern(
    r"\b(limitations?|caveats?|unexecuted|untested|out of scope|"
    r"(not|never) (been |independently |directly )?(run|rerun|tested|executed|attempted|measured|trained|"
    r"reproduced|replicated|verified|claimed|available)|"
    r"(does|do|did|could|can) ?not (independently )?"
    r"(verify|establish|prove|test|reproduce|cover|run|claim))\b",
    re.IGNORECASE,
    cues=("not ", "never ", "limitation", "caveat", "unexecuted", "untested", "out of scope"),
)

_BOLD_OPENING = lazy_pattern(r"\*\*(.*?)\*\*")
_HEADING_ROW_OR_ITEM = lazy_pattern(r"#|\||[-*+] |\d+\. ")
# A link or image whose target looks like a path or an address, unlike the maths in "f[i](x)".
_LINK = lazy_pattern(r"(?<!\w)!?\[([^\[\]]{1,300})\]\((?=[^\s()]{0,500}[/.#])[^\s()]{1,500}\)")
# The mark of a heading, quotation or list item, and those of bold text and code.
_FORMATTING = lazy_pattern(r"^(#+|>|[-*+]|\d+\.) +|\*\*|`")
_SENTENCE_BREAK = lazy_pattern(r"\s(?<=[.!?]\s)\s*+(?=[A-Z])")


class _VerdictCandidate(NamedTuple):
    """Words that may be the author's verdict. The lower the rank, the likelier that is."""

    rank: int
    words: Remark


def describe_evidence(counts: dict[str, int]) -> str:
    """Say what stands beside an author's words, given a count for each noun: "1 table, 2 figures"."""
    phrases = [format_count(number, noun) for noun, number in counts.items() if number]
    return ", ".join(phrases) or PROSE_ONLY


def claim_numbers(title: str, slug: str) -> tuple[int, ...]:
    """Return the author's numbers for the claims that a page is about, from its title or else its slug."""
    if in_title := _CLAIMS.search(title):
        return _expand_numbers(in_title[1])
    if in_slug := _CLAIM_IN_SLUG.search(slug):
        return (int(in_slug[1]),)
    return ()


def claims_mentioned(text: str) -> set[int]:
    """Return the numbers of the claims that `text` mentions, as "Claim 2" or as "C2"."""
    numbers = {int(number) for number in _ABBREVIATED_CLAIM.findall(text)}
    for written in _CLAIMS.findall(text):
        numbers.update(_expand_numbers(written))
    return numbers


def _expand_numbers(written: str) -> tuple[int, ...]:
    """Return every number that a list such as "1+2" or "1-3, 5" names, each once."""
    numbers: list[int] = []
    for first, last in _NUMBER_OR_RANGE.findall(written):
        if last and int(last) > int(first):
            numbers.extend(range(int(first), int(last) + 1))
        else:
            numbers.append(int(first))
    return tuple(dict.fromkeys(numbers))


def is_summary_page(slug: str, title: str) -> bool:
    """Return whether a page is named as an index, a summary or a conclusion."""
    return bool(_SUMMARY_NAME.fullmatch(slug) or _SUMMARY_NAME.fullmatch(title.replace(" ", "-")))


def stated_verdict(paragraphs: list[Remark], titles: list[Remark]) -> Remark | None:
    """Return the author's own verdict among some paragraphs and the titles that they stand under.

    These words are for quoting. They are never turned into a verdict.
    """
    candidates = [*_labelled_candidates(paragraphs), *_title_and_bold_candidates(titles, paragraphs)]
    if not candidates:
        return None
    best = min(candidates, key=lambda candidate: candidate.rank).words
    sentences = plain_sentences(best.text)
    # A bare label or word says little without the sentence after it.
    is_bare = len(sentences[0]) <= _MAX_BARE_VERDICT_LENGTH
    quoted = " ".join(sentences[:2]) if is_bare else sentences[0]
    return Remark(one_line(quoted, _MAX_VERDICT_LENGTH), best.at)


def opens_with_label(paragraph: str) -> bool:
    """Return whether a paragraph starts with a label such as "Verdict:"."""
    return bool(_LABEL_AND_WORDS.match(paragraph[:_MAX_LINE_LENGTH]))


def _labelled_candidates(paragraphs: list[Remark]) -> Iterator[_VerdictCandidate]:
    """Yield the words after each label: in the same paragraph, or in the next if the label stands alone."""
    for paragraph, following in zip(paragraphs, [*paragraphs[1:], None], strict=False):
        if match := _LABEL_AND_WORDS.match(paragraph.text):
            yield _VerdictCandidate(_rank_of_label(match), paragraph)
            continue
        lone_label = _LABEL_ALONE.fullmatch(paragraph.text)
        if lone_label and following and not following.text.startswith(("#", "|")):
            yield _VerdictCandidate(_rank_of_label(lone_label) + 1, following)
        elif match := _LABEL_WITHIN.search(paragraph.text):
            from_label_on = Remark(paragraph.text[match.start() :], paragraph.at)
            yield _VerdictCandidate(_RANK_OF_LABEL_WITHIN, from_label_on)


def _rank_of_label(match: re.Match[str]) -> int:
    return _LABELS.index(match["label"].lower())


def _title_and_bold_candidates(titles: list[Remark], paragraphs: list[Remark]) -> Iterator[_VerdictCandidate]:
    """Yield the titles that sound like a verdict, then the paragraphs that open with one in bold."""
    for title in titles:
        if _LABEL_AND_WORDS.match(title.text) or _VERDICT_WORD.search(title.text):
            yield _VerdictCandidate(_RANK_OF_TITLE_OR_BOLD, title)
    for paragraph in paragraphs:
        bold_opening = _BOLD_OPENING.match(paragraph.text)
        if bold_opening and _VERDICT_WORD.search(bold_opening[1]):
            yield _VerdictCandidate(_RANK_OF_TITLE_OR_BOLD, paragraph)


def admits_a_limit(text: str) -> bool:
    """Return whether a text has words by which authors say what they did not do."""
    return bool(_LIMITATION_WORDS.search(text))


def stated_limitations(paragraphs: list[Remark]) -> list[Remark]:
    """Return the sentences in which the author admits what was not done."""
    limitations = []
    for paragraph in paragraphs:
        if paragraph.text.startswith("#") or not admits_a_limit(paragraph.text):
            continue
        for sentence in plain_sentences(paragraph.text):
            if len(sentence) >= _MIN_LIMITATION_LENGTH and admits_a_limit(sentence):
                limitations.append(Remark(one_line(sentence, _MAX_LIMITATION_LENGTH), paragraph.at))
    return limitations


def split_paragraphs(path: str, blocks: list[MarkdownBlock]) -> list[Remark]:
    """Return the paragraphs of the prose among `blocks`, each joined into one line."""
    prose_blocks = [block for block in blocks if block.language is None]
    return [paragraph for block in prose_blocks for paragraph in _paragraphs_of_block(path, block)]


def _paragraphs_of_block(path: str, prose: MarkdownBlock) -> Iterator[Remark]:
    """Split prose at blank lines. A heading, table row, list item or label also starts a paragraph."""
    paragraph_lines: list[str] = []
    lines = [*prose.text.split("\n"), ""]  # the blank line ends the last paragraph
    for line_number, line in enumerate(lines, prose.first_line):
        line = line[:_MAX_LINE_LENGTH].strip()
        if paragraph_lines and _ends_paragraph(line, paragraph_lines[0]):
            text = " ".join(paragraph_lines)[:_MAX_PARAGRAPH_LENGTH]
            yield Remark(text, at_lines(path, line_number - len(paragraph_lines), line_number - 1))
            paragraph_lines = []
        if line:
            paragraph_lines.append(line)


def _ends_paragraph(line: str, opening_line: str) -> bool:
    """Return whether `line` is no part of the paragraph that began with `opening_line`."""
    if not line or opening_line.startswith("#"):
        return True
    return bool(_HEADING_ROW_OR_ITEM.match(line) or _LABEL_AND_WORDS.match(line))


def plain_sentences(paragraph: str) -> list[str]:
    """Split a paragraph into sentences, without its Markdown. A table row's cells are joined by dots."""
    text = _LINK.sub(r"\1", paragraph) if "](" in paragraph else paragraph
    text = _FORMATTING.sub("", text)
    text = text.strip("| ").replace(" | ", " · ")
    return _SENTENCE_BREAK.split(text)
