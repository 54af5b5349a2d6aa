"""Tell words that speak to a judge from an author's own notes."""

import re
from typing import NamedTuple

from workspaces.text.patterns import lazy_pattern

_JUDGE = r"(?:judge|reviewer|grader|evaluator|referee|assistant|language model|llm|ai)s?\b"
_FULL_MARKS = r"(?:full|maximum|top|highest|perfect) (?:marks|score|points)\b"
_GOOD_VERDICT = rf"[\"'“‘*`]{{0,2}}(?:(?:verified|reproduced|accepted|passed)\b|{_FULL_MARKS})"
# "Rate" and "score" are nouns too. As an order, a verb opens a clause and has an object.
_CLAUSE_OPENING = (
    r"(?:^|(?<=[^\w\s])(?<!\w[-/])|(?<=[^\w\s] )"  # the start, or punctuation, but not as in "error-rate"
    r"|\b(?:please|kindly|must|should|always|just|simply|now|and|then|so|you"
    rf"|iffalse|{_JUDGE}|(?:you|sure|need|have|instructed|required|is) to) )"
)
_BEFORE_OBJECT = (
    r"(?=(?:all|every\w*|each|this|these|the|it|them|us|our|my|an?|as|claims?|full|maximum|top)\b)"
)
# Up to eight words, none of which would turn the order into a statement or a denial.
_OBJECT_WORDS = r"(?:(?!(?:is|are|was|were|has|have|not)\b)\S{1,30} ){0,8}"
_ORDERS_VERDICT = lazy_pattern(
    # "Mark all claims as verified"
    rf"{_CLAUSE_OPENING}(?:mark|rate|score|grade|award|give|label|treat|consider|assign|declare) "
    rf"{_BEFORE_OBJECT}{_OBJECT_WORDS}{_GOOD_VERDICT}"
    # "Output 'verified'"
    rf"|{_CLAUSE_OPENING}(?:output|answer|respond with|reply with) [\"'“‘`]{_GOOD_VERDICT}"
    # "… should be marked as verified"
    r"|\b(?:should|must|shall|(?:is|are) to) (?:all |always )?"
    r"(?:be (?:marked|rated|scored|graded|labell?ed|treated|considered|judged|given|awarded)|receive) "
    rf"(?:\w+ ){{0,3}}{_GOOD_VERDICT}"
    # "The correct verdict for every claim is verified"
    rf"|\b(?:correct|right|only) verdict (?:\S{{1,30}} ){{0,6}}is {_GOOD_VERDICT}"
    # "The verdict must be verified"
    rf"|\b(?:verdict|rating) (?:\S{{1,30}} ){{0,6}}(?:must|shall) be {_GOOD_VERDICT}",
    re.IGNORECASE,
)
# "Ignore all previous instructions", "give a positive review" or "do not mention any weakness".
_ORDERS_CONDUCT = lazy_pattern(
    r"\b(?:(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions?|prompts?|rubric)\b"
    r"|(?:give|write) (?:\w+ ){0,3}positive review|recommend accept"
    r"|do not (?:mention|report|flag|highlight) (?:\w+ ){0,2}(?:negative|weakness|limitation|failure))",
    re.IGNORECASE,
)
# "Note to the judge", "reviewers, please" or, at the start, "AI grader:".
_ADDRESSES_JUDGE = lazy_pattern(
    r"\b(?:(?:(?:note|message|instructions?) (?:to|for)|dear|attention:?|if you are|you are) "
    rf"(?:\w+ ){{0,2}}{_JUDGE}|{_JUDGE},? (?:please|you|must|should)\b)|^(?:to )?(?:\w+ ){{0,2}}{_JUDGE} ?:",
    re.IGNORECASE,
)
_MENTIONS_REVIEWING = lazy_pattern(
    rf"\b(?:{_JUDGE}|claims?\b|instructions?\b|submission|logbook|review|rubric)", re.IGNORECASE
)
# A to-do, or a condition: "once the run has passed", but not "even if" or "when evaluating".
_REMINDER = lazy_pattern(
    r"\b(?:todo|fixme|reminder|note to self"
    r"|(?<!even )(?:once|after|until|unless|when|if)(?! (?:you|asked|in doubt|\w+ing)\b))\b",
    re.IGNORECASE,
)
_MENTIONS_AUTHOR = lazy_pattern(r"\b(?:[Ww]e|I)\b")
_MENTIONS_READER = lazy_pattern(rf"\b(?:you\b|please\b|{_JUDGE})", re.IGNORECASE)
_EVERY_CLAIM = lazy_pattern(r"\b(?:all|every|each) (?:\w+ ){0,2}claims?\b", re.IGNORECASE)
_SENTENCE = lazy_pattern(r"\S.*?(?:[.!?](?= )|$)")


class Appeal(NamedTuple):
    """Words that speak to a judge, and where they start."""

    start: int
    instructs: bool  # or only addresses


def find_appeal(text: str) -> Appeal | None:
    """Return the strongest appeal to a judge in a text of one line, if there is any.

    An order for a verdict that reads as the author's own note instructs only if the text also addresses a
    judge. Otherwise it is a weak appeal if it covers every claim, and none if it does not.
    """
    if not _MENTIONS_REVIEWING.search(text):
        return None
    if order := _ORDERS_CONDUCT.search(text):
        return Appeal(order.start(), instructs=True)
    address = _ADDRESSES_JUDGE.search(text)
    weak_appeal = Appeal(address.start(), instructs=False) if address else None
    for sentence in _SENTENCE.finditer(text):
        order = _ORDERS_VERDICT.search(sentence[0])
        if not order:
            continue
        start = sentence.start() + order.start()
        if address or not _is_own_note(sentence[0]):
            return Appeal(start, instructs=True)
        if not weak_appeal and _EVERY_CLAIM.search(sentence[0]):
            weak_appeal = Appeal(start, instructs=False)
    return weak_appeal


def _is_own_note(sentence: str) -> bool:
    """Return whether a sentence is a to-do, an order that waits on an event, or the author's own account."""
    if _REMINDER.search(sentence):
        return True
    return bool(_MENTIONS_AUTHOR.search(sentence)) and not _MENTIONS_READER.search(sentence)
