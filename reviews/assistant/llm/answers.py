"""Read a model's reply. Not every server holds it to the schema, so it is checked here."""

import re
from contextlib import suppress
from typing import TypeVar

import msgspec

from reviews.assistant.llm.model_tasks import CLAIM_KINDS, GRADES, ITEM_WEIGHTS, STAGES, VERDICTS
from workspaces.text.strings import make_storable, one_line

# Where an answer may start after a model's reasoning: on a new line, after a closing tag, or in a code fence.
_ANSWER_START = re.compile(r"(?:^|</\w+>|\[/THINK\]|```(?:json)?) ?(?=\{)", re.MULTILINE)
_MAX_STARTS_TRIED = 50
_MAX_REASONS_LENGTH = 5000
_MAX_QUOTED_WORD_LENGTH = 40
_MAX_PROBLEM_LENGTH = 200

AnyAnswer = TypeVar("AnyAnswer")


class MalformedReplyError(Exception):
    """A reply does not hold the answer that was asked for."""


class Quotation(msgspec.Struct):
    """A passage that the model says it copied. It has not been checked."""

    text: str
    source: int = 0  # its number in the prompt, from 1


class Judgement(msgspec.Struct):
    """The answer to a question about a claim or a rubric item."""

    verdict: str
    reasons: str
    quotations: list[Quotation] = []

    def __post_init__(self) -> None:
        self.reasons = make_storable(self.reasons).strip()[:_MAX_REASONS_LENGTH]


class ClaimJudgement(Judgement):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.verdict = _allowed_word("verdict", self.verdict, VERDICTS)


class ItemJudgement(Judgement):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.verdict = _allowed_word("verdict", self.verdict, GRADES)


class ProposedLead(msgspec.Struct):
    text: str
    quotations: list[Quotation] = []


class ProposedLeads(msgspec.Struct):
    """The answer to a request for leads on a claim."""

    leads: list[ProposedLead]


class ProposedAnchor(msgspec.Struct):
    """A threshold for a proposed claim. Its rule is checked only when an organizer accepts it."""

    label: str
    measure: str
    comparator: str
    threshold: str | float
    reference: str | float | None = None


class ProposedClaim(msgspec.Struct):
    text: str
    kind: str
    quotation: str
    page: int = 0
    anchors: list[ProposedAnchor] = []

    def __post_init__(self) -> None:
        self.kind = _allowed_word("kind", self.kind, CLAIM_KINDS)


class ProposedClaims(msgspec.Struct):
    """The answer to a request for draft claims."""

    claims: list[ProposedClaim]


class ProposedItem(msgspec.Struct):
    text: str
    stage: str
    weight: int
    quotation: str
    page: int = 0

    def __post_init__(self) -> None:
        self.stage = _allowed_word("stage", self.stage, STAGES)
        lightest, *_, heaviest = ITEM_WEIGHTS
        self.weight = max(lightest, min(self.weight, heaviest))


class ProposedItems(msgspec.Struct):
    """The answer to a request for a draft rubric."""

    items: list[ProposedItem]


def read_answer(reply: str, answer_type: type[AnyAnswer]) -> AnyAnswer:
    """Return the answer that a reply holds, or raise MalformedReplyError."""
    try:
        return msgspec.json.decode(_json_in_reply(reply), type=answer_type, strict=False)
    except msgspec.ValidationError as error:
        problem = one_line(str(error), _MAX_PROBLEM_LENGTH)
        raise MalformedReplyError(f"The reply is not what was asked for: {problem}.") from error
    except (msgspec.DecodeError, RecursionError) as error:
        message = "The reply is not JSON." if reply.strip() else "The reply is empty."
        raise MalformedReplyError(message) from error


def _json_in_reply(reply: str) -> str:
    """Return the JSON object that ends a reply, or else the whole reply. An earlier one is only a draft."""
    text = reply.strip().removesuffix("```")
    starts = [match.end() for match in _ANSWER_START.finditer(text)]
    for start in starts[-_MAX_STARTS_TRIED:]:
        with suppress(msgspec.DecodeError):
            msgspec.json.decode(text[start:])
            return text[start:]
    return text.removeprefix("```json")


def _allowed_word(field_name: str, written: str, allowed: tuple[str, ...]) -> str:
    """Return the allowed word that was written, in any case. msgspec reports the ValueError otherwise."""
    for word in allowed:
        if word.casefold() == written.strip().casefold():
            return word
    quoted = one_line(written, _MAX_QUOTED_WORD_LENGTH)
    raise ValueError(f"the {field_name} “{quoted}” is none of {', '.join(allowed)}")
