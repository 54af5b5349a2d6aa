"""Leads in triage, and the policy that hides them."""

from reviews.challenges import challenges
from tests.reviews.leads.scoring_bug import answer, file_lead
from tests.support import acting
from tests.support.calling import Caller


def flagged(user):
    return [case["id"] for case in Caller(user).all("challenges/spring/cases/", reason="lead")]


def test_a_lead_puts_its_case_first_until_it_is_dismissed(submission, owner, reviewer, as_user):
    second = acting.case_of(submission, 2)
    lead = file_lead(owner, second)
    page = as_user(reviewer).get("/challenges/spring/cases/").text
    assert page.index(f"/cases/{second.pk}/") < page.index(f"/cases/{acting.case_of(submission).pk}/")
    assert ">Lead from a model</li>" in page
    assert flagged(owner) == flagged(reviewer) == [second.pk]

    answer(owner, second, lead, "dismissed")
    assert (flagged(owner), flagged(reviewer)) == ([], [second.pk])  # which would tell of another's answer
    acting.judge(reviewer, second)
    assert flagged(reviewer) == []


def test_a_hidden_lead_changes_nothing_that_a_reviewer_is_shown(
    submission, owner, reviewer, challenge, as_user
):
    second = acting.case_of(submission, 2)
    person, browser = Caller(reviewer), as_user(reviewer)

    def all_that_is_shown():
        pages = ["cases/", "cases/?reason=lead", "submissions/"]
        texts = [browser.get(f"/challenges/spring/{page}", follow=True).text for page in pages]
        texts.append(browser.get(second.get_absolute_url()).text)
        lines = [line for text in texts for line in text.splitlines() if "csrfmiddlewaretoken" not in line]
        return lines, person.all("challenges/spring/cases/"), person.get(f"cases/{second.pk}/")

    challenges.set_policy(owner, challenge, hides_leads=True)
    before = all_that_is_shown()
    file_lead(owner, second)
    assert all_that_is_shown() == before
    challenges.set_policy(owner, challenge, hides_leads=False)
    assert flagged(reviewer) == [second.pk]


def test_a_row_says_that_a_lead_is_confirmed_but_not_to_a_blind_reviewer(
    submission, owner, reviewer, as_user
):
    def is_told(user):
        return "A person confirmed a lead" in as_user(user).get("/challenges/spring/cases/").text

    second = acting.case_of(submission, 2)
    lead = file_lead(owner, second)
    assert not is_told(owner)
    answer(owner, second, lead, "confirmed")
    assert (is_told(owner), is_told(reviewer)) == (True, False)
    acting.judge(reviewer, second)
    assert is_told(reviewer)
