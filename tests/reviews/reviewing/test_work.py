import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from reviews.challenges import challenges
from reviews.errors import ActionError
from reviews.models import Assignment, CaseState, Message
from reviews.people import conflicts
from reviews.planning import batches
from reviews.reviewing import correspondence, verdicts, waiting, work
from reviews.triage import triage
from tests.support import acting, making
from tests.support.acting import case_of, decision_on, judge


def save(client, user, case, value="verified"):
    seen = verdicts.seen_now(user, case)
    fields = {
        "value": value,
        "reasons": "Because.",
        "seen_verdict": seen.verdict,
        "seen_fingerprint": seen.fingerprint,
    }
    return client.post(reverse("verdict", args=[case.pk]), fields, follow=True)


def test_thirty_at_once_share_ten_claims_and_an_abandoned_one_comes_back(
    owner, challenge, submission, as_user, monkeypatch
):
    for number in range(4):
        acting.submit(owner, challenge, making.replication(f"0.00{number}"), participant=f"{number}")
    people = [acting.member(challenge, "reviewer", f"r{number}") for number in range(30)]
    together = threading.Barrier(30)

    def take(user):
        try:
            together.wait()
            return work.take_next_case(user, challenge)
        finally:
            connection.close()

    with ThreadPoolExecutor(30) as pool:
        taken = dict(zip(people, pool.map(take, people), strict=True))
    holders = {user: case for user, case in taken.items() if case}
    assert (len(holders), len(set(holders.values()))) == (10, 10)
    (leaver, case), *staying = holders.items()
    latecomer = next(user for user in people if user not in holders)
    for user, held in staying:
        judge(user, held)
    assert work.take_next_case(latecomer, challenge) is None

    later = timezone.now() + timedelta(minutes=31)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert work.take_next_case(latecomer, challenge) == case
    assert "no longer reserved for you" in save(as_user(leaver), leaver, case).text
    judge(latecomer, case)
    assert decision_on(case).decided_by == [leaver.pk, latecomer.pk]
    assert triage.triaged_cases(owner.memberships.get()).filter(seen_value="verified").count() == 10
    assert not Assignment.objects.exists()


def test_next_resumes_then_stays_with_the_submission_then_the_paper(
    owner, challenge, reviewer, submission, as_user
):
    elsewhere = acting.submit(
        owner, challenge, making.replication("0.9", paper="2601.00020"), participant="Far"
    )
    same_paper = acting.submit(owner, challenge, making.replication("0.001"), participant="Near")
    client = as_user(reviewer)
    page = client.post(reverse("work-next", args=["spring"]), follow=True)
    assert "Why: passed its own rule but missed the anchor." in page.text
    assert work.take_next_case(reviewer, challenge) == page.context["case"]
    order = []
    while "case" in page.context:
        order.append(page.context["case"])
        page = save(client, reviewer, order[-1])
    assert order == [case_of(one, n) for one in (submission, same_paper, elsewhere) for n in (1, 2)]
    assert "Nothing is left for you" in page.text


def test_a_falsified_goes_to_a_second_person_and_a_dispute_to_nobody(
    owner, challenge, reviewer, second, submission
):
    judge(reviewer, case_of(submission, 2), "falsified")
    assert work.take_next_case(reviewer, challenge) == case_of(submission)
    assert work.take_next_case(second, challenge) == case_of(submission, 2)
    judge(second, case_of(submission, 2), "verified")
    assert work.take_next_case(owner, challenge) is None


def test_the_policy_sets_how_many_reviews_decide_and_a_ruling_stands_in(
    owner, challenge, reviewer, second, case
):
    judge(reviewer, case)
    challenges.set_policy(owner, challenge, reviews_needed=3)
    assert (str(decision_on(case)), decision_on(case).final) == ("Verified, awaiting confirmation", None)
    assert work.take_next_case(second, challenge) == work.take_next_case(owner, challenge) == case
    assert work.take_next_case(acting.member(challenge, "reviewer", "third"), challenge) != case
    judge(owner, case, is_ruling=True)
    assert decision_on(case).final == "verified"


def test_a_case_that_was_passed_on_or_given_up_goes_to_someone_else(
    challenge, reviewer, second, submission, as_user
):
    first = work.take_next_case(reviewer, challenge)
    assert as_user(reviewer).post(reverse("case-pass", args=[first.pk]), follow=True).context[
        "case"
    ] == case_of(submission, 2)
    as_user(reviewer).post(reverse("work-stop", args=["spring"]))
    assert work.take_next_case(second, challenge) == first
    judge(second, first, "falsified")
    judge(second, work.take_next_case(second, challenge))
    assert work.take_next_case(reviewer, challenge) is None


@pytest.mark.parametrize("about", ["participant", "paper"])
def test_a_conflict_ends_the_hold_and_shuts_out_until_an_organizer_lifts_it(
    owner, challenge, reviewer, case, as_user, about
):
    work.take_next_case(reviewer, challenge)
    as_user(reviewer).post(reverse("case-conflict", args=[case.pk]), {"with": about})
    assert (Assignment.objects.count(), work.take_next_case(reviewer, challenge)) == (0, None)
    for forbidden in (
        lambda: judge(reviewer, case),
        lambda: conflicts.lift_conflict(reviewer, reviewer.conflicts.get()),
    ):
        with pytest.raises(PermissionDenied):
            forbidden()
    conflicts.lift_conflict(owner, reviewer.conflicts.get())
    assert work.take_next_case(reviewer, challenge) == case


def test_a_new_revision_reopens_only_what_it_touches_and_work_moves_on_with_it(
    owner, challenge, reviewer, second, submission
):
    for position in (1, 2):
        judge(reviewer, case_of(submission, position))
    acting.upload(owner, challenge, making.replication("0.02"), revises=submission)
    assert [decision_on(case_of(submission, n)).state for n in (1, 2)] == ["stale", "decided"]
    assert "1 case that you reviewed went stale" in [
        item.text for item in waiting.reminders_for(reviewer.memberships.get())
    ]
    batches.pick_cases(owner, challenge, [case_of(submission).pk], reviews=2)
    on_screen = work.take_next_case(second, challenge)
    acting.upload(owner, challenge, making.replication("0.02") | {"note.txt": b"1"}, revises=submission)
    assert (Assignment.objects.get().case, case_of(submission).pick.reviews) == (case_of(submission), 2)
    judge(second, on_screen)
    assert (Assignment.objects.count(), decision_on(case_of(submission)).state) == (
        0,
        CaseState.AWAITING,
    )
    assert work.take_next_case(reviewer, challenge) == case_of(submission)


def test_a_question_parks_the_case_and_the_submitter_never_learns_who_asked(
    challenge, submitter, entered, as_user
):
    asker = acting.member(challenge, "reviewer", "quillon")
    judge(asker, case_of(entered, 2))
    case = work.take_next_case(asker, challenge)
    page = as_user(asker).post(
        reverse("question", args=[case.pk]), {"text": "Which <b>seed</b>?"}, follow=True
    )
    assert "Nothing is left" in page.text
    assert work.take_next_case(acting.member(challenge, "reviewer"), challenge) is None

    client = as_user(submitter)
    (item,) = waiting.reminders_for(submitter.memberships.get())
    assert "Which &lt;b&gt;seed" in client.get(item.url).text
    for page in (challenge, entered.latest, case, case_of(entered, 2)):
        assert "quillon" not in client.get(page.get_absolute_url()).text.lower()
    answering = reverse("answer", args=[case.pk, Message.objects.get().pk])
    refused = client.post(answering, {"text": "long " * 3000})
    assert (refused.status_code, "long " * 3000 in refused.text) == (422, True)
    client.post(answering, {"text": "Seed 7."})
    assert (waiting.reminders_for(submitter.memberships.get()), work.take_next_case(asker, challenge)) == (
        [],
        case,
    )
    assert "1 case with an answer to your question" in as_user(asker).get("/challenges/spring/work/").text
    assert "Seed 7." in as_user(asker).get(case.get_absolute_url()).text


def test_a_participant_without_an_account_cannot_be_asked(reviewer, case):
    with pytest.raises(ActionError, match="no account"):
        correspondence.ask_submitter(reviewer, case, "Which seed?")


def test_a_verdict_counts_only_while_its_reviewer_has_no_conflict(owner, reviewer, second, case):
    judge(reviewer, case, "falsified")
    conflict = conflicts.declare_conflict(reviewer, reviewer.memberships.get(), participant="Team")
    assert decision_on(case).changes == ["its reviewer was found to have a conflict"]
    judge(second, case, "falsified")
    assert (decision_on(case).state, decision_on(case).decided_by) == ("awaiting", [second.pk])
    conflicts.lift_conflict(owner, conflict)
    assert decision_on(case).final == "falsified"


def test_an_organizer_neither_lifts_their_conflict_nor_undoes_a_plan_that_covers_it(owner, challenge, case):
    other = acting.member(challenge, "organizer")
    conflict = conflicts.declare_conflict(owner, other.memberships.get(), participant="team")
    batch = batches.pick_cases(owner, challenge, [case.pk], reviews=2)
    for attempt in (
        lambda: conflicts.lift_conflict(other, conflict),
        lambda: batches.undo_batch(other, batch),
    ):
        with pytest.raises(ActionError, match="nother organizer must"):
            attempt()


def test_a_save_in_an_old_tab_says_that_a_revision_overtook_it(
    owner, challenge, reviewer, submission, case, as_user
):
    acting.upload(owner, challenge, making.replication("0.02"), revises=submission)
    page = save(as_user(reviewer), reviewer, case)
    assert ("does not count there" in page.text, page.context["case"]) == (True, case_of(submission))
