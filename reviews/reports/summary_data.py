"""Gather everything that a challenge's summary says. It names no reviewer."""

from typing import Any

from django.db.models import Count, Max, Model, Q, QuerySet

from reviews import access
from reviews.models import (
    Anchor,
    Attachment,
    Binding,
    CaseState,
    Challenge,
    ClaimList,
    LinkChoice,
    Membership,
    Observation,
    Opinion,
    Pick,
    Result,
    Revision,
    Submission,
    Verdict,
)
from reviews.planning import sampling
from reviews.reports.review_json.common import ChallengeData
from reviews.reports.review_json.encoding import format_moment, json_digest
from reviews.reports.review_json.summary import (
    AgreementData,
    AgreementsData,
    AuditData,
    CountedGapData,
    CountsData,
    ErrorRateData,
    LeaderboardRowData,
    MatrixData,
    OppositeCountsData,
    PolicyData,
    ReleaseData,
    SpreadData,
    SpreadsData,
    SummaryData,
    VerdictCountsData,
)
from reviews.results import agreement, comparison, exports, leaderboard, spreads
from reviews.scoring.anchors import AnchorOutcome
from reviews.triage import triage
from workspaces.text.strings import format_count

# The rows that a summary counts, each with its path to the challenge. `review_digest` rests on this order.
_COUNTED_MODELS: dict[type[Model], str] = {
    Verdict: "case__revision__submission__challenge",
    LinkChoice: "case__revision__submission__challenge",
    Pick: "batch__challenge",
    Binding: "revision__submission__challenge",
    Revision: "submission__challenge",
    Attachment: "submission__challenge",
    Opinion: "assessment__challenge",
    ClaimList: "paper__challenge",
    Anchor: "paper__challenge",
}


def build_summary_data(member: Membership, withheld_count: int) -> SummaryData:
    """Return the data of a summary as one organizer may know it, without its imprint.

    `withheld_count` is the number of submissions that are too close to them.
    """
    challenge = member.challenge
    submissions = challenge.submissions.filter(withdrawn_at=None)
    revisions = Revision.objects.filter(submission__in=submissions, is_latest=True)
    release = challenge.releases.first()
    papers = comparison.paper_overviews(member)
    verdict_counts = _count_verdicts(member, submissions)
    gate_counts = _count_by(revisions, "gate_result")
    anchor_counts = _count_by(Observation.objects.filter(revision__in=revisions), "outcome")
    return SummaryData(
        challenge=ChallengeData(name=challenge.name, synthetic=challenge.synthetic),
        policy=_describe_policy(challenge),
        release=ReleaseData(number=release.number, at=format_moment(release.created_at)) if release else None,
        counts=CountsData(
            submissions=submissions.count(),
            participants=submissions.values("participant").distinct().count(),
            papers=len(papers),
            withdrawn=challenge.submissions.exclude(withdrawn_at=None).count(),
            withheld=withheld_count,
            official_claims=leaderboard.official_cases(submissions).count(),
            decided=sum(counts.decided for counts in verdict_counts),
            released=sum(counts.released for counts in verdict_counts),
        ),
        completion={result or "none": number for result, number in gate_counts.items()},
        anchor_counts=anchor_counts,
        verdicts=verdict_counts,
        opposite=OppositeCountsData(
            people=sum(1 for paper in papers if paper.people_opposed),
            model=sum(1 for paper in papers if paper.model_opposed),
        ),
        audit=_describe_audit(member),
        agreement=_describe_agreements(member),
        spreads=_describe_spreads(revisions),
        leaderboard=[LeaderboardRowData(**row) for row in exports.leaderboard_rows(member.user, challenge)],
        gaps=[
            *_gaps_in_claims(member),
            *_gaps_in_submissions(member, submissions, withheld_count),
            *_gaps_in_observations(anchor_counts),
        ],
    )


def challenge_review_digest(challenge: Challenge) -> str:
    """Return a hash that changes when people or a model add anything that a summary counts.

    The highest id of each kind of row is enough, since they are only ever added. Issued summaries store the
    hash, so what goes into it must stay as it is.
    """
    highest_ids = []
    for model, path_to_challenge in _COUNTED_MODELS.items():
        rows = model._default_manager.filter(Q((path_to_challenge, challenge)))
        if model is Opinion:  # what agents filed counts for nothing that a summary prints
            rows = rows.filter(assessment__is_filed=False)
        highest_ids.append(rows.aggregate(highest=Max("pk"))["highest"])
    submissions = challenge.submissions.filter(withdrawn_at=None).order_by("pk").values_list("pk", "paper")
    return json_digest(
        [highest_ids, list(submissions), challenge.releases.count(), _describe_policy(challenge)]
    )


def _describe_policy(challenge: Challenge) -> PolicyData:
    return PolicyData(
        points=challenge.points,
        reviews_needed=challenge.reviews_needed,
        confirm_falsified=challenge.confirm_falsified,
    )


def _count_by(rows: QuerySet[Any], column: str) -> dict[str, int]:
    """Count the rows with each value of a column, in the order of the values."""
    return dict(rows.order_by(column).values_list(column).annotate(Count("pk")))


def _count_verdicts(member: Membership, submissions: QuerySet[Submission]) -> list[VerdictCountsData]:
    official = access.reviewable_cases(member).official()
    decided = _count_by(official.in_state(CaseState.DECIDED), "decision__value")
    released = _count_by(Result.objects.earning_points_for(submissions), "value")
    model_only = _count_by(official.filter(decision=None), "judge_verdict")
    return [
        VerdictCountsData(
            value=value,
            points=member.challenge.points[value],
            decided=decided.get(value, 0),
            released=released.get(value, 0),
            model_only=model_only.get(value, 0),
        )
        for value in Verdict.Value.values
    ]


def _describe_audit(member: Membership) -> AuditData | None:
    estimate = sampling.latest_estimate(member)
    if estimate is None:
        return None
    rate_data = None
    if rate := estimate.rate:
        rate_data = ErrorRateData(
            wrong=rate.wrong,
            read=rate.read,
            clusters=rate.clusters,
            low=rate.low,
            high=rate.high,
            share=rate.share,
        )
    return AuditData(
        drawn=estimate.drawn,
        drawn_from=estimate.plan.unread_cases,
        drawn_on=estimate.plan.created_at.date().isoformat(),
        is_complete=estimate.is_complete,
        rate=rate_data,
    )


def _describe_agreements(member: Membership) -> AgreementsData:
    between_people = agreement.agreement_between_people(agreement.first_verdicts(member))
    with_model = agreement.agreement_with_model(member)
    return AgreementsData(people=_describe_agreement(between_people), model=_describe_agreement(with_model))


def _describe_agreement(measured: agreement.Agreement) -> AgreementData:
    matrix = measured.matrix
    return AgreementData(
        alpha=measured.alpha,
        cases=matrix.total,
        agreed=matrix.agreed,
        matrix=MatrixData(labels=matrix.labels, counts=matrix.counts),
    )


def _describe_spreads(revisions: QuerySet[Revision]) -> SpreadsData:
    measured = spreads.measure_spreads(revisions)
    return SpreadsData(
        headroom=SpreadData(bands=measured.headroom.bands, unknown=measured.headroom.unknown),
        seconds=SpreadData(bands=measured.seconds.bands, unknown=measured.seconds.unknown),
        cost_usd=SpreadData(bands=measured.cost_usd.bands, unknown=measured.cost_usd.unknown),
    )


def _gaps_in_claims(member: Membership) -> list[CountedGapData]:
    official = Q(claim__isnull=False)
    unreviewed = official & Q(state=CaseState.UNREVIEWED)
    conditions = {
        "Nobody reviewed": unreviewed,
        "Nobody reviewed, and a model judged": unreviewed & ~Q(opinion=""),
        "Nobody reviewed, though triage flags it": unreviewed & triage.IS_FLAGGED,
        "Awaiting another review": official & Q(state=CaseState.AWAITING),
        "Reviewers disagree": official & Q(state=CaseState.DISPUTED),
        "Changed since it was reviewed": official & Q(state=CaseState.STALE),
        "Decided, but not released": official & CaseState.PENDING.selects(),
    }
    counts = triage.count_matching(triage.triaged_cases(member), conditions)
    counts["Falsified by one person; nobody confirmed it"] = _count_falsified_by_one(member)
    return _describe_gaps(counts, "claim")


def _count_falsified_by_one(member: Membership) -> int:
    decided = access.reviewable_cases(member).official().in_state(CaseState.DECIDED)
    falsified = decided.filter(decision__value=Verdict.Value.FALSIFIED)
    return sum(
        1 for deciders in falsified.values_list("decision__decided_by", flat=True) if len(deciders) == 1
    )


def _gaps_in_submissions(
    member: Membership, submissions: QuerySet[Submission], withheld_count: int
) -> list[CountedGapData]:
    reviewed_ids = (
        access.reviewable_cases(member).filter(decision__isnull=False).values("revision__submission")
    )
    with_claims_ids = leaderboard.official_cases(submissions).values("revision__submission")
    counts = {
        "No claim or target was reviewed": access.reviewable_by_member(member)
        .exclude(pk__in=reviewed_ids)
        .count(),
        "No official claims, so no points from people": submissions.exclude(pk__in=with_claims_ids).count(),
        "Too close to the issuer, so only released verdicts are counted": withheld_count,
    }
    return _describe_gaps(counts, "submission")


def _gaps_in_observations(anchor_counts: dict[str, int]) -> list[CountedGapData]:
    counts = {
        "Anchor not observed": anchor_counts.get(AnchorOutcome.UNOBSERVED, 0),
        "Anchor cannot be checked": anchor_counts.get(AnchorOutcome.INVALID, 0),
    }
    return _describe_gaps(counts, "observation")


def _describe_gaps(counts_by_text: dict[str, int], noun: str) -> list[CountedGapData]:
    """Describe each gap that applies to at least one thing. `noun` says what was counted."""
    return [
        CountedGapData(text=text, number=number, of=noun, about=[format_count(number, noun)])
        for text, number in counts_by_text.items()
        if number
    ]
