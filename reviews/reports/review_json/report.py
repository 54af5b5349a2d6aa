"""The `review.json` of a report on one submission. `ReportData`, at the end, is the whole file.

A verdict's value is "verified", "falsified", "toy" or "inconclusive". People are given by name.
A key that may be UNSET is written only where it applies, so an earlier release's report stays as it is.
"""

from msgspec import UNSET, Struct, UnsetType

from reviews.reports.review_json.chain import ChainData
from reviews.reports.review_json.common import ChallengeData, CitationData, Imprint
from reviews.reports.review_json.evidence import (
    AttachmentData,
    CompletionData,
    GitData,
    RepositoryData,
    TargetData,
    TraceData,
    WorkspaceData,
)
from reviews.reports.review_json.reruns import RerunData
from reviews.reports.review_json.rubric import RubricData

REPORT_SCHEMA = "reproof.review/1"


class PaperData(Struct, frozen=True, kw_only=True):
    """The paper that the submission tries to reproduce."""

    id: str  # its public id, such as arXiv's
    title: str


class SubmissionData(Struct, frozen=True, kw_only=True):
    """The submission that was reviewed."""

    id: int
    title: str
    participant: str
    revision: int  # the number of the revision that the report is about


class AnchorData(Struct, frozen=True, kw_only=True):
    """A threshold that the organizers fixed, and how the submission's value stands to it."""

    id: str
    version: int
    label: str
    rule: str  # the next four keys in words
    measure: str  # "value", or the kind of error from the reference
    reference: str  # numbers are text, so that no digit is lost
    comparator: str
    threshold: str
    source: str  # where the organizers took it from
    drafted_by: str | None  # the model that proposed it
    fixed_by: str
    fixed_at: str  # a date
    fixed_before_upload: bool
    result: str  # "within", "outside", "unobserved" or "invalid"
    value: str | None  # as the workspace spells it
    discrepancy: str | None  # the figure that was compared with the threshold
    headroom: float | None  # by how many decades it is within the threshold; negative if outside
    summary: str  # such as "4.8% > 1%"
    why: str  # why it could not be observed or checked, or a remark on a reviewer's value
    at: str  # the value's locator
    how: str  # "found automatically", "picked by NAME", "typed by NAME", or empty with no value


class VerdictData(Struct, frozen=True, kw_only=True):
    """One person's last verdict on a case."""

    value: str
    by: str
    at: str  # a moment
    revision: int  # the number of the revision that it was given on
    reasons: str
    reduced: str  # for a Toy: what was scaled down
    tags: list[str]
    citations: list[CitationData]
    is_ruling: bool  # an organizer's, which settles the earlier verdicts
    stale_because: list[str]  # what has changed since; if anything has, the verdict does not count


class MakingData(Struct, frozen=True, kw_only=True):
    """How a reviewer made a claim from a place in the files."""

    by: str
    at: str  # a moment
    revision: int  # the number of the revision that it was made in
    source: CitationData  # the place in that revision
    reworded_by: list[str]


class SetAsideData(Struct, frozen=True, kw_only=True):
    """A reviewer's word that a case is not to be reviewed."""

    by: str
    at: str  # a moment
    reason: str
    judged_by: list[str]  # whose verdicts no longer count. The report leaves those out


class CaseData(Struct, frozen=True, kw_only=True):
    """One claim, the evidence for it, and what people made of it."""

    name: str  # such as "Claim 2"
    position: int
    text: str
    self_declared: bool  # the paper has no official claims, and this is the author's target or a made claim
    drafted_by: str | None  # the model that proposed the claim
    is_suggested: bool  # nobody confirmed that its targets address it
    links_confirmed_by: str | None  # who said which targets address it, if only that none does
    rests_on_citations: bool  # it has no target, but a verdict cites evidence
    targets: list[TargetData]
    recorded: str | None  # what the agent or author said of it
    own_rule: str | None  # "pass", "fail" or "unknown", over all its targets
    anchor: str | None  # the worst result of its anchors
    anchors: list[str]  # their ids in `ReportData.anchors`
    state: str  # "unreviewed", "awaiting", "disputed", "decided", "stale" or "set_aside"
    decision: str | None  # the verdict, once the state is "decided"
    proposed: str | None  # the verdict that awaits another review
    decided_by: list[str]  # who holds the decided or proposed verdict
    unconfirmed: bool  # it is decided as Falsified, by one person
    verdicts: list[VerdictData]


class ResultData(Struct, frozen=True, kw_only=True):
    """A decision as it was released."""

    number: int  # of the release
    at: str  # a moment
    decision: str


class AnswerData(Struct, frozen=True, kw_only=True):
    """What the submitter answered to a Falsified."""

    text: str
    at: str  # a moment


class OpinionData(Struct, frozen=True, kw_only=True):
    """A model's opinion on a claim. It decides nothing."""

    model: str
    value: str | None
    reasons: str
    unsupported: bool  # it gave no true quotation


class LeadData(Struct, frozen=True, kw_only=True):
    """A model's lead that a person confirmed."""

    model: str  # the first that made the point
    text: str
    citations: list[CitationData]
    confirmed_by: list[str]


class ActiveCaseData(CaseData, frozen=True, kw_only=True):
    """A case that is not retired. These keys follow the others, and a retired case has only `made`."""

    released: bool  # its present decision is released
    release: ResultData | None  # the result in force, which may be that of an earlier decision
    answers: list[AnswerData]
    model_opinion: OpinionData | None
    made: MakingData | UnsetType = UNSET  # only if a reviewer made the claim
    chain: ChainData | UnsetType = UNSET  # only if it has targets, and the checks have run
    leads: list[LeadData] | UnsetType = UNSET  # only if any is confirmed


class RetiredCaseData(CaseData, frozen=True, kw_only=True):
    """A case that no longer counts."""

    made: MakingData | UnsetType = UNSET  # only if a reviewer made the claim
    set_aside: SetAsideData | UnsetType = UNSET  # absent if the list of claims changed instead


class DismissalData(Struct, frozen=True, kw_only=True):
    """A reviewer's word that a finding does not matter."""

    by: str
    reason: str


class FindingData(Struct, frozen=True, kw_only=True):
    """What a check noticed. It decides nothing."""

    code: str
    severity: str  # "info", "warning" or "problem"
    message: str
    at: str  # a locator, or empty
    dismissed: DismissalData | None


class GapData(Struct, frozen=True, kw_only=True):
    """Something that a reader must know before trusting the rest."""

    text: str  # such as "Nobody reviewed"
    about: list[str]  # the claims, anchors, files or other things to which it applies


class ReportData(Struct, frozen=True, kw_only=True):
    """Everything that a report says."""

    schema: str = REPORT_SCHEMA
    challenge: ChallengeData
    paper: PaperData | None  # None if it is not identified
    submission: SubmissionData
    workspace: WorkspaceData
    claims_version: int | None  # of the paper's official list of claims
    completion: CompletionData | None  # None where the workspace's format has no completion gate
    hashes: dict[str, int] | None  # how many recorded hashes are in each state; None with no gate
    runs: dict[str, int]  # how many runs have each standing
    anchor_counts: dict[str, int]  # how many anchors have each result
    anchors: list[AnchorData]
    cases: list[ActiveCaseData]
    retired_cases: list[RetiredCaseData]  # set aside, or reviewed before the list of claims changed
    findings: list[FindingData]
    rubric: RubricData | None  # None if the paper has no rubric
    all_released: bool  # there has been a release, and no verdict here is pending
    gaps: list[GapData]
    trace: TraceData
    attachments: list[AttachmentData]
    repository: RepositoryData | UnsetType = UNSET  # absent in a stricter format
    git: GitData | UnsetType = UNSET  # only if the revision was fetched from a git repository
    reruns: list[RerunData] | UnsetType = UNSET  # only if any of this revision has finished
    personal: bool | UnsetType = UNSET  # only, and true, in one person's review, which awaits no release
    report: Imprint | UnsetType = UNSET  # always in the file, but left out of the hash of the content
