"""The public sees only what an organizer saw and released."""

import pytest
from django.urls import reverse

from reviews.challenges import challenges
from reviews.models import Message, Participant, Release, Result
from reviews.people import conflicts
from reviews.results import releases
from reviews.reviewing import correspondence, waiting
from reviews.submissions import refiling, withdrawals
from tests.support import acting, judging, making
from tests.support.acting import case_of, decision_on, judge
from tests.support.judging import HEAT, WAVE, record
from tests.support.released_pages import RELEASE, press_release, public_pages, public_words
from tests.support.releasing import answer_notice, attempt, release, set_policy
from tests.support.tracing import words

REWORDED = "The wave equation error is below 2% (Table 1)."


@pytest.fixture(autouse=True)
def public(challenge):
    set_policy(challenge, public=True, confirm_falsified=False)


@pytest.fixture
def organizer(owner, as_user):
    return as_user(owner)


def reword_first_claim_and_remove_second(owner, challenge):
    acting.load(owner, challenge, "claims", f"paper,text\n{making.PAPER},{REWORDED}\n")


def test_an_answer_added_after_a_release_waits_for_the_next(
    owner, challenge, reviewer, submitter, entered, organizer, as_user
):
    judge(reviewer, case_of(entered), "falsified")
    answer_notice(owner, submitter, challenge, "The grid was finer.")
    release(owner, challenge)
    correspondence.answer_message(submitter, Message.objects.get(kind="notice"), "Also, marmalade.")
    assert "The grid was finer." in public_words()
    assert "marmalade" not in public_words()

    thread = words(as_user(submitter).get(case_of(entered).get_absolute_url()).text)
    assert "Released The grid was finer." in thread
    assert "Waits for the next release Also, marmalade." in thread
    (reminder,) = waiting.reminders_for(owner.memberships.get())
    assert reminder.text == "1 answer to a released Falsified, not yet released"
    page = organizer.get(RELEASE)
    assert "Also, marmalade." in page.text
    press_release(organizer, page)
    assert "Also, marmalade." in public_words()
    assert (waiting.reminders_for(owner.memberships.get()), Result.objects.count()) == ([], 1)


@pytest.mark.parametrize("correction", [{"reasons": "Corrected."}, {"reduced": "Corrected."}])
def test_corrected_reasons_are_pending_until_the_next_release(
    owner, challenge, reviewer, entered, organizer, correction
):
    mistaken = {"reasons": "Sound.", "reduced": "Sound."} | dict.fromkeys(correction, "Mistaken.")
    judge(reviewer, case_of(entered), "toy", **mistaken)
    release(owner, challenge)
    judge(reviewer, case_of(entered), "toy", **mistaken)
    assert decision_on(case_of(entered)).released
    judge(reviewer, case_of(entered), "toy", **mistaken | correction)
    assert not decision_on(case_of(entered)).released
    assert ("Mistaken." in public_words(), "Corrected." in public_words()) == (True, False)
    page = organizer.get(RELEASE)
    assert "Release 1 decision" in page.text
    press_release(organizer, page)
    assert ("Mistaken." in public_words(), "Corrected." in public_words()) == (False, True)


def test_one_of_two_reviewers_rewriting_needs_a_new_notice(
    owner, challenge, reviewer, second, submitter, entered, organizer
):
    judge(reviewer, case_of(entered), "falsified", "The error is large.")
    judge(second, case_of(entered), "falsified", "The seed is missing.")
    answer_notice(owner, submitter, challenge, "The seed is 7.")
    judge(second, case_of(entered), "falsified", "The data are made up.")
    press_release(organizer, organizer.get(RELEASE))
    assert not Result.objects.exists()

    answer_notice(owner, submitter, challenge, "The data are real.")
    assert "The data are made up." in Message.objects.filter(kind="notice").last().text
    release(owner, challenge)
    assert "answer to another version of the reasons The seed is 7." in public_words()
    assert "The submitter's answer The data are real." in public_words()


def test_an_answer_given_while_the_release_page_is_open_waits(
    owner, challenge, reviewer, submitter, entered, organizer
):
    other = attempt(owner, challenge, "zoe/waves")
    judge(reviewer, case_of(other))
    judge(reviewer, case_of(entered, 2))
    judge(reviewer, case_of(entered), "falsified")
    releases.give_notices(owner, challenge)
    page = organizer.get(RELEASE)
    assert "Release 2 decisions" in page.text
    correspondence.answer_message(submitter, Message.objects.get(), "marmalade")
    judge(reviewer, case_of(other, 2), "inconclusive", "marmalade")
    attempt(owner, challenge, "late/waves")
    assert "Release 1 is out" in press_release(organizer, page).text
    assert list(Result.objects.values_list("value", flat=True)) == ["verified", "verified"]
    assert "marmalade" not in public_words()


@pytest.mark.parametrize("change", ["reasons", "name", "points", "opinions", "withdrawal"])
def test_the_button_refuses_a_preview_that_has_changed(owner, challenge, reviewer, organizer, change):
    first, other = (attempt(owner, challenge, space) for space in ("ann/waves", "zoe/waves"))
    for submission in (first, other):
        judge(reviewer, case_of(submission))
    page = organizer.get(RELEASE)
    {
        "reasons": lambda: judge(reviewer, case_of(first), reasons="Unread."),
        "name": lambda: Participant.objects.filter(name="ann").update(name="Unread"),
        "points": lambda: challenges.set_policy(owner, challenge, points_verified=9),
        "opinions": lambda: judging.load(owner, challenge, record(space="ann/waves")),
        "withdrawal": lambda: withdrawals.withdraw_submission(owner, first, "Asked for"),
    }[change]()
    refused = press_release(organizer, page, note="Kept")
    assert (refused.status_code, Release.objects.count()) == (422, 0)
    assert "the preview has changed" in refused.text
    assert 'value="Kept"' in refused.text
    assert "Release 1 is out" in press_release(organizer, refused).text


@pytest.mark.parametrize("previewed", ["", "nonsense", "99991231T000000000000-0", "00010101T000000000000-0"])
def test_nothing_is_released_without_a_preview(reviewer, case, organizer, previewed):
    judge(reviewer, case)
    sent = {"previewed": previewed, "seen_at": "2100-01-01T00:00:00"}
    assert (organizer.post(RELEASE, sent).status_code, Release.objects.count()) == (422, 0)


def test_two_organizers_with_one_preview_make_one_release(challenge, reviewer, case, organizer, as_user):
    judge(reviewer, case)
    colleague = as_user(acting.member(challenge, "organizer"))
    pages = [(client, client.get(RELEASE)) for client in (organizer, colleague)]
    answers = [press_release(client, page) for client, page in pages]
    assert ([answer.status_code for answer in answers], Release.objects.count()) == ([200, 422], 1)
    assert "the preview has changed" in answers[1].text


def test_reworded_and_removed_claims_wait_for_a_release(owner, challenge, reviewer, organizer):
    set_policy(challenge, blind=True)
    first = attempt(owner, challenge, "ann/waves")
    judging.load(owner, challenge, record({WAVE: "verified", HEAT: "verified"}, "ann/waves"))
    for position in (1, 2):
        judge(reviewer, case_of(first, position))
    release(owner, challenge)
    released = public_pages()
    assert "2 opinions come to 4 points" in public_words()
    reword_first_claim_and_remove_second(owner, challenge)
    assert public_pages() == released

    page = organizer.get(RELEASE)
    assert "The model's points 4 0" in words(page.text)
    assert f"Ends Verified on {HEAT}" in words(page.text)
    press_release(organizer, page)
    assert f"{REWORDED} The released verdict is on an earlier wording: {WAVE}" in public_words()


def test_a_verdict_on_a_reworded_claim_is_not_taken_for_released(owner, challenge, reviewer, entered):
    judge(reviewer, case_of(entered))
    release(owner, challenge)
    reword_first_claim_and_remove_second(owner, challenge)
    judge(reviewer, case_of(entered))
    assert not decision_on(case_of(entered)).released


@pytest.mark.parametrize(
    "change", ["revision", "upload", "name", "paper", "points", "opinions", "unblinding"]
)
def test_nothing_else_moves_the_public_pages(owner, challenge, reviewer, submitter, entered, change):
    attempt(owner, challenge, "zoe/waves")
    judging.load(owner, challenge, record(space="zoe/waves"))
    set_policy(challenge, blind=change == "unblinding")
    judge(reviewer, case_of(entered))
    release(owner, challenge)
    released = public_pages()
    {
        "revision": lambda: acting.upload(submitter, challenge, making.logbook(), revises=entered),
        "upload": lambda: attempt(owner, challenge, "late/waves"),
        "name": lambda: Participant.objects.filter(user=submitter).update(name="Unread"),
        "paper": lambda: refiling.set_paper(owner, entered, "2601.00099"),
        "points": lambda: challenges.set_policy(owner, challenge, points_verified=9),
        "opinions": lambda: judging.load(owner, challenge, record({WAVE: "toy"}, "zoe/waves", day=2)),
        "unblinding": lambda: challenges.set_policy(owner, challenge, blind=False),
    }[change]()
    assert public_pages() == released
    release(owner, challenge)
    assert public_pages() != released


def test_blind_review_hides_released_opinions_at_once(owner, challenge, reviewer):
    first, _ = (attempt(owner, challenge, space) for space in ("ann/waves", "zoe/waves"))
    older = {WAVE: "verified", HEAT: "toy", "An old claim": "toy"}
    judging.load(owner, challenge, record(older, "ann/waves"), record(space="zoe/waves"))
    set_policy(challenge, blind=False)
    judge(reviewer, case_of(first))
    release(owner, challenge)
    assert all(text in public_words() for text in ("zoe", "An old claim", "model: 4 points"))
    set_policy(challenge, blind=True)
    assert not any(text in public_words() for text in ("zoe", "An old claim", "None released Toy"))
    assert "model: 2 points" in public_words()


def test_what_an_organizer_may_not_read_stays_for_another(
    owner, challenge, reviewer, submitter, entered, organizer
):
    colleague = acting.member(challenge, "organizer")
    other = attempt(owner, challenge, "zoe/waves")
    judge(reviewer, case_of(entered), "falsified")
    answer_notice(colleague, submitter, challenge, "Read by the colleague.")
    release(colleague, challenge)
    conflicts.declare_conflict(owner, owner.memberships.get(), participant="Submitter")
    correspondence.answer_message(submitter, Message.objects.get(kind="notice"), "marmalade")
    judge(reviewer, case_of(entered, 2), reasons="quince")
    judge(reviewer, case_of(other))
    page = organizer.get(RELEASE)
    press_release(organizer, page)
    assert all(text in public_words() for text in ("zoe", "Read by the colleague."))
    assert not any(text in page.text + public_words() for text in ("marmalade", "quince"))
    assert "stay behind, for another organizer" in page.text
    release(colleague, challenge)
    assert all(text in public_words() for text in ("marmalade", "quince"))


def test_a_restored_submission_never_counts_beside_its_rival(owner, challenge, reviewer):
    first, rival = (attempt(owner, challenge, f"ann/{name}", n) for n, name in enumerate("ab", 2))
    for submission in (first, rival):
        judge(reviewer, case_of(submission))
    release(owner, challenge)
    released = public_pages()
    withdrawals.withdraw_submission(owner, first, "By mistake")
    withdrawals.restore_submission(owner, first)
    assert public_pages() == released
    withdrawals.withdraw_submission(owner, first, "Again")
    release(owner, challenge)
    withdrawals.restore_submission(owner, first)
    assert "2 points from people, on 1 claim" in public_words()
    release(owner, challenge)
    assert "This earns no points" in public_words()


def test_the_pages_of_a_preview_all_show_one_preview(owner, challenge, reviewer, organizer, monkeypatch):
    monkeypatch.setattr("reviews.results.views.releases.SHEETS_PER_PAGE", 1)
    first, other = (attempt(owner, challenge, space) for space in ("ann/waves", "zoe/waves"))
    judge(reviewer, case_of(first), reasons="On the first page.")
    judge(reviewer, case_of(other), reasons="On the second page.")
    page = organizer.get(RELEASE)
    assert ("On the first page." in page.text, "On the second page." in page.text) == (True, False)
    onward = f"?page=2&previewed={page.context['preview'].fingerprint}"
    assert onward.replace("&", "&amp;") in page.text
    judge(reviewer, case_of(first, 2), "inconclusive")  # on the page that was read, so it waits
    second_page = organizer.get(RELEASE + onward).text
    assert ("On the second page." in second_page, "Release 2 decisions" in second_page) == (True, True)
    judge(reviewer, case_of(first), reasons="Rewritten.")
    restarted = organizer.get(RELEASE + onward, follow=True).text
    assert ("changed while you were reading" in restarted, "Rewritten." in restarted) == (True, True)


def test_the_previews_queries_do_not_grow(owner, challenge, reviewer, organizer, django_assert_num_queries):
    for spaces in (["ann/a"], ["ann/b", "bob/a", "cy/a"]):
        submissions = [attempt(owner, challenge, space) for space in spaces]
        for submission in submissions:
            judge(reviewer, case_of(submission))
        release(owner, challenge)
        for submission in submissions:
            judge(reviewer, case_of(submission), "falsified")
        with django_assert_num_queries(28):
            organizer.get(RELEASE)


def test_each_box_says_who_will_read_it(owner, challenge, reviewer, submitter, entered, as_user):
    desk = reverse("case", args=[case_of(entered).pk])
    assert "The submitter reads this without your name" in words(as_user(reviewer).get(desk).text)
    correspondence.ask_submitter(reviewer, case_of(entered), "Which seed?")
    assert "Reviewers and organizers read this. It is not published." in words(
        as_user(submitter).get(desk).text
    )
    judge(reviewer, case_of(entered), "falsified")
    releases.give_notices(owner, challenge)
    assert "publishes your answer beside it, for anyone to read" in words(as_user(submitter).get(desk).text)
