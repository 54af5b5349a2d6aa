"""The one way to bring what is derived up to date: say what changed, and this rebuilds what depends on it.

Each of these is derived from those before it: extra targets, cases, observations, the cases' links and
signals, decisions, the listing. The holds that a case no longer needs end last.
"""

from collections.abc import Collection
from itertools import groupby
from typing import assert_never

from django.db import transaction
from django.db.models import QuerySet

from reviews.access import lock_submissions
from reviews.cases import (
    alignment,
    case_rows,
    changes,
    decisions,
    extra_targets,
    findings,
    holds,
    listing,
    observations,
    opinions,
    signals,
    traces,
)
from reviews.models import Case, Challenge, ListedCase, Revision, Submission, Verdict
from reviews.query_planner import update_statistics

_SUBMISSIONS_AT_ONCE = 400


def refresh_derived(change: changes.Change) -> None:
    """Rebuild all that depends on a change, within the transaction that made it."""
    match change:
        case changes.SubmissionMade(revision, words):
            case_rows.make_first_cases(revision, words)
            listing.rebuild_rows(revision.submission.challenge, [revision.submission_id])
        case changes.ClaimsOrFilesChanged(revision, words):
            _refresh_from_cases(revision, words)
        case changes.CasesCorrected(revision):
            _refresh_after_correction(revision)
        case changes.EarlierRevisionReread(revision):
            _refresh_earlier_revision(revision)
        case changes.TraceAttached(submission):
            for revision in submission.revisions.select_related("workspace"):
                traces.update_trace_account(revision)
        case changes.AnchorBound(revision):
            _refresh_after_binding(revision)
        case changes.TargetsLinked(revision):
            for affected in revision.with_later_ones():
                _refresh_from_signals(affected)
        case changes.FindingsChanged(revision):
            if findings.apply_dismissals(revision):
                listing.update_review_columns(revision)
        case changes.VerdictRecorded(case):
            _refresh_after_verdict(case)
        case changes.OpinionGiven(revision):
            opinions.update_case_opinions([Revision.objects.get(pk=revision.pk)])
            listing.rebuild_rows(revision.submission.challenge, [revision.submission_id])
        case changes.LeadsChanged(submission):
            listing.rebuild_rows(submission.challenge, [submission.pk])
        case changes.DecisionRulesChanged(cases):
            _refresh_from_decisions(cases)
        case changes.ConfirmersChanged(challenge):
            cases = Case.objects.filter(revision__submission__challenge=challenge)
            _refresh_from_decisions(cases.filter(decision__value=Verdict.Value.FALSIFIED))
        case changes.JudgeRecordsLoaded(challenge, submission_ids, are_first):
            _refresh_after_judge_records(challenge, submission_ids, are_first)
        case changes.ListedFactsChanged(challenge, submissions):
            listing.rebuild_rows(challenge, lock_submissions(submissions))
            holds.end_needless_holds(Case.objects.present_in(submissions))
        case changes.SiteMigrated():
            _list_the_unlisted()
        case _:
            assert_never(change)


def _refresh_from_cases(revision: Revision, words: alignment.TargetWordIndex | None) -> None:
    case_rows.take_paper_and_gate(revision)
    traces.update_trace_account(revision)
    extra_targets.update_extra_targets(revision)
    case_rows.match_cases_to_claims(revision, words)
    observations.rebuild_observations(revision)
    _refresh_from_signals(revision)


def _refresh_after_correction(revision: Revision) -> None:
    extra_targets.update_extra_targets(revision)
    if not signals.claim_entries(revision):
        case_rows.match_cases_to_claims(revision, None)
    _refresh_from_signals(revision)


def _refresh_after_binding(revision: Revision) -> None:
    for affected in revision.with_later_ones():
        observations.rebuild_observations(affected)
        _refresh_from_signals(affected)


def _refresh_earlier_revision(revision: Revision) -> None:
    traces.update_trace_account(revision)
    extra_targets.update_extra_targets(revision)
    has_lost_observations = revision.anchor_counts and not revision.observations.exists()
    if has_lost_observations:
        observations.rebuild_observations(revision)
    _refresh_from_signals(revision)


def _refresh_from_signals(revision: Revision) -> None:
    cases = case_rows.update_links_and_signals(revision)
    decisions.rebuild_decisions(revision, cases)
    listing.rebuild_rows(revision.submission.challenge, [revision.submission_id])
    holds.end_needless_holds(revision.cases.all())


def _refresh_after_verdict(case: Case) -> None:
    """Decide one case again. In later revisions the verdict may also have confirmed links."""
    revision, *later_revisions = case.revision.with_later_ones()
    decisions.rebuild_decisions(revision, [case])
    listing.update_review_columns(revision)
    holds.end_needless_holds_on_case(case)
    for later in later_revisions:
        _refresh_from_signals(later)


def _refresh_from_decisions(cases: QuerySet[Case]) -> None:
    reviewed = cases.filter(decision__isnull=False).select_related("revision__submission__challenge")
    in_lock_order = reviewed.order_by("revision__submission", "revision")
    for revision, its_cases in groupby(in_lock_order, key=lambda case: case.revision):
        revision.submission.lock()
        as_locked = revision.cases.filter(pk__in=[case.pk for case in its_cases])
        decisions.rebuild_decisions(revision, list(as_locked))
        listing.update_review_columns(revision)
    holds.end_needless_holds(cases)


def _refresh_after_judge_records(
    challenge: Challenge, submission_ids: Collection[int], are_first: bool
) -> None:
    ordered_ids = sorted(submission_ids)
    for start in range(0, len(ordered_ids), _SUBMISSIONS_AT_ONCE):
        batch = Submission.objects.filter(pk__in=ordered_ids[start : start + _SUBMISSIONS_AT_ONCE])
        latest = Revision.objects.filter(submission__in=lock_submissions(batch), is_latest=True)
        opinions.update_case_opinions(list(latest))
    update_statistics(Case)
    # Once there is any record, a model that was asked here no longer earns points on other submissions.
    affected = challenge.submissions.filter(pk__in=challenge.assessments.values("submission"))
    if not are_first:
        affected = challenge.submissions.filter(pk__in=ordered_ids)
    listing.rebuild_rows(challenge, lock_submissions(affected))
    update_statistics(ListedCase)


def _list_the_unlisted() -> None:
    unlisted = listing.unlisted_submissions()
    for challenge in Challenge.objects.filter(pk__in=unlisted.values("challenge")):
        with transaction.atomic():
            listing.rebuild_rows(challenge, lock_submissions(unlisted.filter(challenge=challenge)))
