import pytest
from django.test import Client
from django.urls import reverse

from reviews.challenges import challenges
from reviews.results import exports
from reviews.submissions import withdrawals
from tests.support import acting, judging, making
from tests.support.acting import case_of, judge
from tests.support.judging import HEAT, WAVE, record
from tests.support.releasing import answer_notice, attempt, release, set_policy
from tests.support.tracing import words

RESULTS = "/challenges/spring/results/"


def board(user, challenge, *columns):
    rows = exports.leaderboard_rows(user, challenge)
    return [(row["participant"], *(row[column] for column in columns)) for row in rows]


def test_peoples_released_and_the_models_points_stay_apart(owner, challenge, reviewer):
    first = attempt(owner, challenge, "ann/waves")
    judging.load(
        owner, challenge, record({WAVE: "toy", HEAT: "splendid", "An old claim": "verified"}, "ann/waves")
    )
    judge(reviewer, case_of(first), "falsified")
    release(owner, challenge)
    judge(reviewer, case_of(first, 2), "toy", reduced="A coarse grid")
    columns = ("points", "released_points", "judge_points", "judge_points_on_older_claims")
    assert board(owner, challenge, *columns) == [("ann", 3, 2, 3, 2)]

    judge(owner, case_of(first), "inconclusive")  # a dispute earns nothing, but the result stands
    assert board(owner, challenge, *columns) == [("ann", 1, 2, 3, 2)]
    challenges.set_policy(owner, challenge, points_toy=5, points_falsified=7)
    assert board(owner, challenge, *columns) == [("ann", 5, 7, 7, 2)]


def test_the_first_judged_submission_counts_whatever_its_score(owner, challenge, as_user):
    unjudged, later, earlier = (
        attempt(owner, challenge, f"ann/{name}", n) for n, name in enumerate("abc", 1)
    )
    judge(owner, case_of(unjudged), "toy", reduced="Smaller")
    assert board(owner, challenge, "submissions", "points") == [("ann", 1, 1)]
    nothing = {WAVE: "inconclusive", HEAT: "inconclusive"}
    judging.load(owner, challenge, record(space="ann/b", day=2), record(nothing, "ann/c", day=1))
    assert board(owner, challenge, "submissions", "points", "judge_points") == [("ann", 1, 0, 0)]
    sheets = words(
        as_user(owner).get(reverse("leaderboard-participant", args=["spring", later.participant_id])).text
    )
    assert "because it was judged, and this one was not" in sheets
    assert "because it was judged earlier" in sheets

    withdrawals.withdraw_submission(owner, earlier, "Sent by mistake")
    assert board(owner, challenge, "judge_points") == [("ann", 3)]
    judging.load(owner, challenge, record({WAVE: "toy"}, "ann/a", day=2))
    assert board(owner, challenge, "judge_points") == [("ann", 1)]  # the smaller Space id


def test_only_official_claims_earn_and_more_submissions_break_a_tie(owner, challenge):
    attempt(owner, challenge, "ann/waves", pages=6)
    attempt(owner, challenge, "zoe/waves")
    own_targets = acting.submit(owner, challenge, making.replication(paper="2601.00099"), participant="zoe")
    acting.submit(owner, challenge, making.replication(paper=""), participant="lost")
    judge(owner, case_of(own_targets))
    release(owner, challenge)
    assert board(owner, challenge, "rank", "claims", "points", "released_points") == [
        ("zoe", 1, 2, 0, 0),
        ("ann", 2, 2, 0, 0),
    ]


@pytest.fixture
def released(owner, challenge, reviewer, submitter):
    """Give a Falsified that its submitter answered, a pending Toy, and someone else's pending Verified."""
    own = acting.submit(submitter, challenge, making.replication())
    judge(reviewer, case_of(own), "falsified", "The error is <b>five</b> times as large.")
    answer_notice(owner, submitter, challenge, "The paper used a finer grid.")
    release(owner, challenge)
    judge(reviewer, case_of(own, 2), "toy", "marmalade", reduced="marmalade")
    judge(reviewer, case_of(attempt(owner, challenge, "unreleased/waves")), reasons="marmalade")
    return [
        RESULTS,
        reverse("results-papers", args=["spring"]),
        reverse("results-participant", args=["spring", own.participant_id]),
        reverse("results-paper", args=["spring", own.paper_id]),
    ]


def test_released_results_are_for_members_until_they_are_made_public(challenge, submitter, released, as_user):
    stranger, outsider = Client(), as_user(acting.User.objects.create_user("outsider"))
    for url in released:
        assert as_user(submitter).get(url).status_code == 200
        assert (outsider.get(url).status_code, stranger.get(url).url[:9]) == (404, "/sign-in/")
    assert stranger.get("/challenges/autumn/results/").url.startswith("/sign-in/")
    set_policy(challenge, public=True)
    assert {client.get(url).status_code for url in released for client in (stranger, outsider)} == {200}
    assert {
        stranger.get(f"{RESULTS}{kind}/{10**30}/").status_code for kind in ("papers", "participants")
    } == {404}
    assert stranger.get("/challenges/spring/leaderboard/").url.startswith("/sign-in/")


def test_the_public_sees_the_answer_and_nothing_pending_or_named(challenge, released):
    set_policy(challenge, public=True)
    pages = [Client().get(url).text for url in released]
    assert "verdicts cover 1 of 2 official claims" in words(pages[0])
    for page in pages[2:]:
        assert "The submitter's answer The paper used a finer grid." in words(page)
        assert "&lt;b&gt;five" in page
        assert "None released" in page
    for leak in ("marmalade", "Reviewer", "unreleased", "verdict toy"):
        assert not any(leak in page for page in pages), leak
    hidden = challenge.participants.get(name="unreleased")
    assert Client().get(reverse("results-participant", args=["spring", hidden.pk])).status_code == 404


def test_a_withdrawn_submission_leaves_the_results(owner, challenge, released, as_user):
    withdrawals.withdraw_submission(owner, challenge.submissions.earliest("pk"), "Asked for")
    assert [as_user(owner).get(url).status_code for url in released] == [200, 200, 404, 404]
    assert "Submitter" not in as_user(owner).get(RESULTS).text


def test_the_models_total_waits_until_review_is_no_longer_blind(owner, challenge, reviewer, as_user):
    first = attempt(owner, challenge, "team/waves")
    judging.load(owner, challenge, record({WAVE: "toy", HEAT: "verified", "An old claim": "verified"}))
    judge(owner, case_of(first))
    release(owner, challenge)
    sheet = reverse("results-participant", args=["spring", first.participant_id])
    assert "model's 1 opinion comes to 1 point" in words(as_user(reviewer).get(sheet).text)
    assert "An old claim" not in as_user(reviewer).get(sheet).text
    set_policy(challenge, blind=False)
    release(owner, challenge)
    page = words(as_user(reviewer).get(sheet).text)
    assert (
        "2 points from people, on 1 claim. Apart from these, the model's 3 opinions come to 5 points" in page
    )
    assert "Older claim list An old claim" in page


def test_the_public_board_has_a_column_for_the_model_only_if_it_gave_an_opinion(owner, challenge, as_user):
    judge(owner, case_of(attempt(owner, challenge, "ann/waves")))
    release(owner, challenge)
    assert "Model's points" not in as_user(owner).get(RESULTS).text
    judging.load(owner, challenge, record({WAVE: "toy"}, "ann/waves"))
    release(owner, challenge)
    assert "Model's points" in as_user(owner).get(RESULTS).text


def test_a_public_sheet_has_a_column_for_the_model_only_with_an_opinion(owner, challenge, reviewer, as_user):
    submission = attempt(owner, challenge, "ann/waves")
    url = reverse("results-participant", args=["spring", submission.participant_id])
    judge(reviewer, case_of(submission))
    release(owner, challenge)
    assert "Model's opinion" not in as_user(owner).get(url).text
    judging.load(owner, challenge, record({WAVE: "toy"}, "ann/waves"))
    release(owner, challenge)
    assert "Model's opinion" in as_user(owner).get(url).text
