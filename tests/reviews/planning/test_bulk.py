import pytest

from reviews.errors import ActionError
from reviews.models import Assignment, Batch, Pick, SubmissionTag
from reviews.people import conflicts
from reviews.planning import batches
from reviews.reviewing import work
from reviews.triage import triage
from tests.support import acting, crowding, making
from tests.support.acting import case_of, decision_on, judge


@pytest.fixture
def act(owner, as_user):
    """Previews a bulk action, then confirms it. Gives both pages."""
    client = as_user(owner)

    def through(table, query, meanwhile=lambda: None, **typed):
        url = f"/challenges/spring/{table}/bulk/?{query}"
        preview = client.get(url)
        meanwhile()
        return preview, client.post(url, {"previewed": preview.context["previewed"], **typed}, follow=True)

    return through


def undo_last(owner):
    batches.undo_batch(owner, Batch.objects.latest("pk"))


def test_it_applies_to_every_page_and_to_no_row_that_came_after_the_count(owner, submission, act):
    crowding.crowd(submission, 120, 240)
    preview, done = act(
        "submissions",
        "action=tag&q=attempt",
        lambda: crowding.crowd(submission, 3, 3, seed=1),
        name="Held-Out",
    )
    assert ("Tag: 120 submissions" in preview.text, "Tagged 120 submissions “held-out”" in done.text) == (
        True,
        True,
    )
    assert done.context["rows"].paginator.count == 123
    assert (
        act("cases", "action=pick&tag=held-out", reviews=1)[0].context["number"]
        == 240
        == Pick.objects.count()
    )
    act("submissions", "action=untag&q=attempt+11", name="held-out")
    assert 0 < SubmissionTag.objects.count() < 120
    undo_last(owner)
    assert SubmissionTag.objects.count() == 120
    batches.undo_batch(owner, Batch.objects.earliest("pk"))
    assert SubmissionTag.objects.count() == 0
    with pytest.raises(ActionError, match="undone already"):
        batches.undo_batch(owner, Batch.objects.earliest("pk"))


def test_ticks_narrow_it_and_a_bad_filter_widens_nothing(submission, act):
    act("cases", f"action=pick&id={case_of(submission, 2).pk}", reviews=1)
    assert Pick.objects.get().case == case_of(submission, 2)
    preview, done = act("cases", "action=pick&state=nonsense", reviews=3)
    assert (preview.context["number"], "Nothing was changed" in done.text, Pick.objects.get().reviews) == (
        0,
        True,
        1,
    )


def test_asking_for_another_review_reopens_a_decision_until_it_is_undone(owner, reviewer, case, act):
    act("cases", "action=pick", reviews=1)
    judge(reviewer, case)
    act("cases", "action=pick&state=pending", reviews=2)
    assert decision_on(case).state == "awaiting"
    undo_last(owner)
    assert (decision_on(case).state, Pick.objects.count()) == ("decided", 2)


def test_work_is_assigned_around_conflicts_and_returned_from_someone_who_vanished(
    owner, challenge, reviewer, second, submission, act
):
    other = acting.submit(owner, challenge, making.replication("0.001"), participant="Other")
    conflicts.declare_conflict(owner, reviewer.memberships.get(), participant="other")
    preview, _ = act("submissions", f"action=assign&to={reviewer.pk}")
    assert "2 reviews would stay unassigned" in preview.text
    act("cases", "action=assign")
    holders = {(held.case.revision.submission, held.user) for held in Assignment.objects.all()}
    assert holders == {(submission, reviewer), (other, second)}
    assert work.take_next_case(owner, challenge) is None

    act("cases", f"action=return&held_by={reviewer.pk}")
    assert set(Assignment.objects.values_list("user", flat=True)) == {second.pk}
    judge(owner, work.take_next_case(owner, challenge))
    acting.upload(owner, challenge, making.replication() | {"more.txt": b"1"}, revises=submission)
    undo_last(owner)
    assert reviewer.assignments.get().case == case_of(submission, 2)


def test_a_withdrawn_submission_counts_nowhere_and_comes_back_whole(
    owner, reviewer, submission, case, act, as_user
):
    judge(reviewer, case)
    assert act("submissions", "action=withdraw")[1].status_code == 422
    act("submissions", "action=withdraw", reason="A duplicate")
    assert (
        triage.triaged_cases(owner.memberships.get()).count(),
        as_user(reviewer).get(case.get_absolute_url()).status_code,
    ) == (0, 404)
    assert "Purge its files" in as_user(owner).get("/challenges/spring/?show=withdrawn").text
    act("submissions", "action=restore&show=withdrawn")
    assert triage.triaged_cases(owner.memberships.get()).get(pk=case.pk).seen_value == "verified"
    log = as_user(owner).get("/challenges/spring/log/", {"submission": submission.pk})
    assert [words for _, words, _ in log.context["entries"]][:3] == [
        "Submission restored",
        "Submission withdrawn",
        "Verdict given",
    ]
    assert "reason: A duplicate" in log.text
