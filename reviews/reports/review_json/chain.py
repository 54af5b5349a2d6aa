"""A claim's chain of evidence in `review.json`. A program gathered it, and it decides nothing."""

from msgspec import Struct

from reviews.reports.review_json.evidence import RemarkData


class LinkData(Struct, frozen=True, kw_only=True):
    """One step of a chain."""

    text: str  # for a missing step, what was not found
    at: str  # a locator; empty if the step is missing
    note: str  # how it is tied to the step before, or what to know about it
    doubtful: bool  # it disagrees with the step before, or its run failed


class StrandData(Struct, frozen=True, kw_only=True):
    """One number, followed from its sentence to the run that made it."""

    number: str
    sentence: LinkData
    result: LinkData
    script: LinkData
    run: LinkData


class SideBySideData(Struct, frozen=True, kw_only=True):
    """One quantity or setting, as the author has it and as the author quotes it from the paper."""

    label: str
    ours: RemarkData | None  # None if it was not found, and likewise the paper's
    paper: RemarkData | None
    note: str
    doubtful: bool  # the two are far apart


class PassageData(Struct, frozen=True, kw_only=True):
    """What another part of the submission says of the claim."""

    part: str  # "Summary", "Limits", "Conclusion" or "Plan"
    text: str
    at: str  # a locator


class ChainData(Struct, frozen=True, kw_only=True):
    """All that the submission offers for one claim."""

    strands: list[StrandData]
    scripts: list[LinkData]
    runs: list[LinkData]
    values: list[SideBySideData]
    scale: list[SideBySideData]
    passages: list[PassageData]
