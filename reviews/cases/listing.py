"""Derive the listing: narrow copies of submissions and cases, for lists and counts. `refreshing` calls this.

The rows of a submission depend on no other's, so its lock is all that the caller holds.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from reviews import blind
from reviews.cases import opinions
from reviews.compiled_queries import compiled_query
from reviews.models import (
    Assessment,
    Case,
    CaseState,
    Challenge,
    ClaimEntry,
    Lead,
    LeadFiling,
    ListedCase,
    ListedSubmission,
    Result,
    Revision,
    Submission,
)
from reviews.scoring.reasons import rank_of_case

_RowsBySubmission = dict[int, ListedSubmission]

_SUBMISSIONS_AT_ONCE = 500
# What is read of each case: first what identifies it, then what its rank needs, then its decision.
_CASE_COLUMNS = (
    *("pk", "revision_id", "claim_id", "entry", "position", "judge_verdict"),
    *("anchor_outcome", "rule_result", "says_falsified", "has_problem", "target_ids", "link_id"),
    *("decision__state", "decision__value", "decision__released"),
)
# The columns that people's reviewing can change, of a listed case and of a listed submission.
_CASE_REVIEW_COLUMNS = ("state", "value", "released", "opinion", "lean", "blind_rank", "open_rank")
_SUBMISSION_REVIEW_COLUMNS = ("cases", "cases_reviewed", "cases_decided", "claims", "decided", "points")
# A rebuilt row still says whose sums it is in, which are out of date too if it has gone to someone else.
_REBUILT_SUBMISSION_COLUMNS = [
    column.name for column in ListedSubmission._meta.fields if column.name not in ("submission", "summed_for")
]


def rebuild_rows(challenge: Challenge, submission_ids: Collection[int]) -> None:
    """Replace all rows of these submissions, after any change to them, their opinions or their results."""
    ids = list(submission_ids)
    for start in range(0, len(ids), _SUBMISSIONS_AT_ONCE):
        chunk = ids[start : start + _SUBMISSIONS_AT_ONCE]
        listed_submissions, listed_cases = derive_rows(challenge, chunk)
        ListedSubmission.objects.bulk_create(
            listed_submissions,
            update_conflicts=True,
            unique_fields=["submission"],
            update_fields=_REBUILT_SUBMISSION_COLUMNS,
        )
        ListedCase.objects.filter(submission__in=chunk).delete()
        ListedCase.objects.bulk_create(listed_cases)


def update_review_columns(revision: Revision) -> None:
    """Update a revision's rows when only its decisions, links or findings have changed.

    This is less work than `rebuild_rows`. It leaves an earlier revision or a withdrawn submission alone.
    """
    challenge = _reload_challenge(revision.submission.challenge_id)
    row = ListedSubmission(submission_id=revision.submission_id, revision=revision)
    listed_cases = _list_and_count_cases(challenge, {row.pk: row})
    stored_row = ListedSubmission.objects.filter(pk=row.pk, revision=revision, withdrawn=False)
    is_listed = stored_row.update(**_column_values(row, _SUBMISSION_REVIEW_COLUMNS), is_summed=False)
    if not is_listed:
        return
    stored = set(ListedCase.objects.filter(submission=row.pk).values_list("pk", *_CASE_REVIEW_COLUMNS))
    for listed_case in listed_cases:
        wanted = _column_values(listed_case, _CASE_REVIEW_COLUMNS)
        if (listed_case.pk, *wanted.values()) not in stored:
            ListedCase.objects.filter(pk=listed_case.pk).update(**wanted)


def unlisted_submissions() -> QuerySet[Submission]:
    """Return the submissions that have no row in the listing."""
    return Submission.objects.filter(~Exists(ListedSubmission.objects.filter(pk=OuterRef("pk"))))


def derive_rows(challenge: Challenge, ids: Sequence[int]) -> tuple[list[ListedSubmission], list[ListedCase]]:
    """Return the unsaved rows that the submissions with these ids should have."""
    challenge = _reload_challenge(challenge.pk)
    rows = _list_submissions(challenge, ids)
    counted_rows = {row.pk: row for row in rows if not row.withdrawn}
    listed_cases = _list_and_count_cases(challenge, counted_rows)
    _count_results(challenge, counted_rows)
    if _any_assessment(list(counted_rows)):
        _count_opinions(challenge, counted_rows)
    return rows, listed_cases


@compiled_query
def _any_assessment(submission_ids: list[int]) -> QuerySet[Any]:
    return Assessment.objects.filter(submission__in=submission_ids).order_by().values("pk")[:1]


def _reload_challenge(challenge_id: int) -> Challenge:
    """Read the challenge again, as its points may have changed since a long job loaded it."""
    return Challenge.objects.get(pk=challenge_id)


def _column_values(row: ListedCase | ListedSubmission, columns: Sequence[str]) -> dict[str, object]:
    return {column: getattr(row, column) for column in columns}


def _list_submissions(challenge: Challenge, ids: Sequence[int]) -> list[ListedSubmission]:
    """Return a row for each of these submissions, with all its figures still at 0."""
    return [
        ListedSubmission(
            challenge=challenge,
            submission_id=revision.submission_id,
            revision_id=revision.pk,
            participant_id=revision.participant_id,
            paper_id=revision.paper_id,
            withdrawn=revision.withdrawn_at is not None,
            gate_fails=revision.gate_result == "fail",
            missed_anchor="outside" in revision.anchor_counts,
        )
        for revision in _read_latest_revisions(list(ids))
    ]


@compiled_query
def _read_latest_revisions(submission_ids: list[int]) -> QuerySet[Any]:
    """Return a named tuple for each submission, of what its row copies from it and its latest revision."""
    of_submission = {
        name: F(f"submission__{name}") for name in ("participant_id", "paper_id", "withdrawn_at")
    }
    latest = Revision.objects.filter(submission__in=submission_ids, is_latest=True).annotate(**of_submission)
    columns = ("pk", "submission_id", "gate_result", "anchor_counts", *of_submission)
    return latest.values_list(*columns, named=True)


def _list_and_count_cases(challenge: Challenge, rows: _RowsBySubmission) -> list[ListedCase]:
    """Return a row for each present case of these submissions, and count it on its submission's row."""
    points = Counter(challenge.points)
    rows_by_revision = {row.revision_id: row for row in rows.values()}
    listed_cases = []
    with_lead_if_blind, with_lead_if_open = _cases_with_leads(challenge, rows_by_revision)
    for case in _read_active_cases(list(rows_by_revision)):
        row = rows_by_revision[case.revision_id]
        state = case.decision__state or CaseState.UNREVIEWED
        value = case.decision__value if state == CaseState.DECIDED else ""
        listed_case = ListedCase(
            case_id=case.pk,
            challenge=challenge,
            submission_id=row.pk,
            participant_id=row.participant_id,
            paper_id=row.paper_id,
            claim_id=case.claim_id,
            entry_id=case.entry,
            position=case.position,
            state=state,
            value=value,
            released=bool(case.decision__released),
            opinion=case.judge_verdict,
            lean=value or case.judge_verdict,
            blind_rank=rank_of_case(case, has_lead=case.pk in with_lead_if_blind),
            open_rank=rank_of_case(case, value, case.judge_verdict, has_lead=case.pk in with_lead_if_open),
        )
        _count_case(row, listed_case, points)
        listed_cases.append(listed_case)
    return listed_cases


def _cases_with_leads(challenge: Challenge, revision_ids: Collection[int]) -> tuple[set[int], set[int]]:
    """Return the ids of the cases that have a lead: for someone to whom they are not open, and are.

    Only the second may know that a lead was dismissed.
    """
    if not challenge.has_leads:
        return set(), set()
    states = LeadFiling.objects.filter(case__revision__in=revision_ids).values_list("case", "lead__state")
    with_any = {case_id for case_id, _ in states}
    with_standing = {case_id for case_id, state in states if state != Lead.State.DISMISSED}
    return with_any if blind.sees_all_leads(challenge, is_open=False) else set(), with_standing


@compiled_query
def _read_active_cases(revision_ids: list[int]) -> QuerySet[Any]:
    """Return a named tuple of `_CASE_COLUMNS` for each active case. `entry` is its `ClaimEntry`'s id."""
    entries = ClaimEntry.objects.filter(claim_list=OuterRef("revision__claim_list"), claim=OuterRef("claim"))
    entry_id = Subquery(entries.order_by().values("pk")[:1])
    cases = Case.objects.active().filter(revision__in=revision_ids).order_by()
    return cases.annotate(entry=entry_id).values_list(*_CASE_COLUMNS, named=True)


def _count_case(row: ListedSubmission, case: ListedCase, points: Counter[str]) -> None:
    row.cases += 1
    if case.state != CaseState.UNREVIEWED:
        row.cases_reviewed += 1
    if case.value:
        row.cases_decided += 1
    if case.claim_id:
        row.claims += 1
    if case.claim_id and case.value:
        row.decided += 1
        row.points += points[case.value]


def _count_results(challenge: Challenge, rows: _RowsBySubmission) -> None:
    """Add each submission's released results, and their points, to its row."""
    points = Counter(challenge.points)
    for submission_id, value in _read_results(list(rows)):
        row = rows[submission_id]
        row.released += 1
        row.released_points += points[value]


@compiled_query
def _read_results(submission_ids: list[int]) -> QuerySet[Any]:
    results = Result.objects.earning_points_for(submission_ids)
    return results.values_list("case__revision__submission", "value")


def _count_opinions(challenge: Challenge, rows: _RowsBySubmission) -> None:
    """Add the model's opinions, and their points, to each submission's row. Count the results first."""
    points = Counter(challenge.points)
    assessments = opinions.assessments_that_count(list(rows))
    assessment_ids = []
    for assessment_id, submission_id, judged_at in assessments.values_list("pk", "submission", "judged_at"):
        assessment_ids.append(assessment_id)
        row = rows[submission_id]
        row.is_judged = True
        row.judged_at = judged_at

    scoring = opinions.opinions_that_score(assessment_ids).order_by()
    scored = scoring.values_list("assessment__submission", "value", opinions.IS_ON_PRESENT_CLAIM)
    for submission_id, value, is_current in scored:
        row = rows[submission_id]
        row.judged += 1
        row.judge_points += points[value]
        if not is_current:
            row.judge_points_on_older_claims += points[value]

    if ids_with_results := [submission_id for submission_id, row in rows.items() if row.released]:
        for submission_id, _, value in opinions.opinions_on_results(ids_with_results, assessment_ids):
            row = rows[submission_id]
            row.open_judged += 1
            row.open_judge_points += points[value]
