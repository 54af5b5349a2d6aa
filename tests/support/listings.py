"""Compare the stored listing with what it should hold."""

from collections import Counter

from django.forms import model_to_dict

from reviews.cases import listing
from reviews.models import Case, Challenge, ListedCase, ListedSubmission, Result
from reviews.results import leaderboard, participant_sums

COUNTED = ("cases", "cases_reviewed", "cases_decided", "claims", "decided", "points")
COUNTED += ("released", "released_points")


def assert_in_step():
    for challenge in Challenge.objects.all():
        assert_no_update_was_missed(challenge)
        assert_it_agrees_with_the_decisions(challenge)
        if challenge.submissions.exists():
            assert_the_stored_sums_hold(challenge)


def assert_no_update_was_missed(challenge):
    wanted = listing.derive_rows(challenge, list(challenge.submissions.values_list("pk", flat=True)))
    for model, rows in zip((ListedSubmission, ListedCase), wanted, strict=True):
        stored = model.objects.filter(challenge=challenge)
        assert {r.pk: derived_columns(r) for r in stored} == {r.pk: derived_columns(r) for r in rows}


def derived_columns(row):
    return model_to_dict(row, exclude=("is_summed", "summed_for"))


def assert_the_stored_sums_hold(challenge):
    """Compare the leaderboard that uses them with one that adds up every row, before the chore and after."""
    for organizer in challenge.memberships.filter(role="organizer")[:2]:
        afresh = leaderboard.organizer_leaderboard(organizer)
        wanted = (afresh.ranked("points"), afresh.total, afresh.size)
        for _ in range(2):
            summed = participant_sums.SummedLeaderboard(organizer)
            assert (summed.leaders("points", afresh.size + 1), summed.total, summed.size) == wanted
            participant_sums.store_outdated_sums()


def assert_it_agrees_with_the_decisions(challenge):
    """Count again by the manual's rules, with none of the product's code, to find a wrong derivation."""
    counting = {"revision__submission__challenge": challenge, "revision__submission__withdrawn_at": None}
    cases = Case.objects.filter(**counting, revision__is_latest=True, retired=False)
    expected_cases, expected_counts = {}, Counter()
    for case in cases.select_related("decision", "revision"):
        submission = case.revision.submission_id
        state = case.decision.state if hasattr(case, "decision") else "unreviewed"
        value = case.decision.value if state == "decided" else ""
        expected_cases[case.pk] = (submission, state, value, case.judge_verdict)
        expected_counts[submission, "cases"] += 1
        expected_counts[submission, "cases_reviewed"] += state != "unreviewed"
        expected_counts[submission, "cases_decided"] += state == "decided"
        if case.claim_id is None:
            continue
        expected_counts[submission, "claims"] += 1
        if value:
            expected_counts[submission, "decided"] += 1
            expected_counts[submission, "points"] += challenge.points[value]

    # A result stands until a release ends it, even if its claim was reworded or removed since.
    results = Result.objects.filter(case__in=Case.objects.filter(**counting), ended_by=None)
    for result in results.select_related("case__revision"):
        if result.case.claim_id:
            submission = result.case.revision.submission_id
            expected_counts[submission, "released"] += 1
            expected_counts[submission, "released_points"] += challenge.points[result.value]

    listed_cases = ListedCase.objects.filter(challenge=challenge)
    assert {c.pk: (c.submission_id, c.state, c.value, c.opinion) for c in listed_cases} == expected_cases
    rows = ListedSubmission.objects.filter(challenge=challenge)
    assert (
        Counter({(row.pk, name): getattr(row, name) for row in rows for name in COUNTED}) == expected_counts
    )
