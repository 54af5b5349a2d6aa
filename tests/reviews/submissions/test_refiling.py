"""A wrong paper id gets a warning and a way back, and leaves nothing behind."""

import pytest
from django.urls import reverse

from reviews.models import Paper, Submission
from reviews.papers import papers
from tests.support import acting, making
from tests.support.acting import case_of, decision_on, judge

MISTYPED = "2601.00001"
UNTITLED = "2512.55555"


@pytest.fixture
def claims(owner, challenge):
    acting.load(owner, challenge, "claims", f"{acting.CLAIMS}{UNTITLED},Another paper's claim.\n")


def move(client, submission, paper_id, **more):
    address = reverse("submission-paper", args=[submission.pk])
    return client.post(address, {"paper": paper_id, **more}, follow=True)


def titles():
    return dict(Paper.objects.values_list("public_id", "title"))


def test_moving_to_an_untitled_paper_and_back_leaves_no_trace(owner, challenge, claims, as_user):
    submission = acting.submit(owner, challenge, making.replication())
    judge(owner, case_of(submission))
    before = titles()
    for paper_id in (UNTITLED, making.PAPER):
        move(as_user(owner), submission, paper_id)
        assert titles()[UNTITLED] == ""
    assert (titles(), decision_on(case_of(submission)).final) == (before, "verified")


def test_a_title_that_a_misfiled_import_gave_goes_with_it(owner, challenge, claims, as_user):
    submission = acting.submit(owner, challenge, making.replication(), paper_id=UNTITLED)
    assert titles()[UNTITLED] == "Wave networks"
    move(as_user(owner), submission, making.PAPER)
    assert titles()[UNTITLED] == ""


def test_a_title_that_an_organizer_gave_stays(owner, challenge, claims, as_user):
    submission = acting.submit(owner, challenge, making.replication(), paper_id=UNTITLED)
    papers.save_paper(owner, challenge, submission.paper, title="Wave networks", ids=[UNTITLED])
    move(as_user(owner), submission, making.PAPER)
    assert titles()[UNTITLED] == "Wave networks"


@pytest.mark.parametrize("typed_on", ["upload", "overview"])
def test_a_submitter_who_mistypes_is_offered_the_nearest_id_and_can_take_it(
    challenge, submitter, claims, as_user, typed_on
):
    client = as_user(submitter)
    if typed_on == "upload":
        job = acting.upload(submitter, challenge, making.replication(paper=""), paper_id=MISTYPED)
        assert f"The nearest is {making.PAPER}" in client.get(job.get_absolute_url()).text
    else:
        move(client, acting.submit(submitter, challenge, making.replication(paper="")), MISTYPED)
    submission = Submission.objects.get()
    assert f"It is {making.PAPER}" in client.get(submission.latest.get_absolute_url()).text
    page = move(client, submission, making.PAPER)
    assert (page.status_code, MISTYPED in titles(), "It is 2" in page.text) == (200, False, False)
    assert case_of(submission).claim is not None
    assert move(client, submission, UNTITLED).status_code == 403


def test_uploading_again_with_the_right_id_corrects_the_submission(challenge, submitter, claims):
    for paper_id in (MISTYPED, making.PAPER):
        submission = acting.submit(submitter, challenge, making.replication(paper=""), paper_id=paper_id)
    assert (Submission.objects.count(), submission.paper.public_id) == (1, making.PAPER)
    assert (MISTYPED in titles(), case_of(submission).claim is None) == (False, False)


@pytest.mark.parametrize(
    ("options", "advice"),
    [({}, "Paper needed"), ({"paper_id": MISTYPED}, "Is its id right?")],
    ids=["missing", "mistyped"],
)
def test_the_imports_list_drops_its_advice_once_the_paper_is_set(
    owner, challenge, claims, as_user, options, advice
):
    job = acting.upload(owner, challenge, making.replication(paper=""), **options)
    client = as_user(owner)
    addresses = (reverse("imports", args=["spring"]), job.get_absolute_url())
    assert all(advice in client.get(address).text for address in addresses)
    move(client, Submission.objects.get(), making.PAPER)
    assert not any(advice in client.get(address).text for address in addresses)
    assert ("warned", "With warnings", 0) in client.get(addresses[0]).context["tiles"]


def test_an_older_tab_does_not_move_a_submission_that_was_filed_since(owner, challenge, claims, as_user):
    submission = acting.submit(owner, challenge, making.replication(paper=""))
    client = as_user(owner)
    assert 'name="seen_paper" value="0"' in client.get(submission.latest.get_absolute_url()).text
    move(client, submission, making.PAPER, seen_paper=0)
    assert "since you opened" in move(client, submission, UNTITLED, seen_paper=0).text
    assert Submission.objects.get().paper.public_id == making.PAPER


def test_the_overview_says_when_a_paper_is_not_among_those_with_claims(owner, challenge, as_user):
    def overview():
        return as_user(owner).get(submission.get_absolute_url(), follow=True).text

    submission = acting.submit(owner, challenge, making.logbook("It holds.", paper="5nNNVY8NW4"))
    assert "so this earns no points" not in overview()
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    assert "have not listed 5nNNVY8NW4, so this earns no points" in overview()
