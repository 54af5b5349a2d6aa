"""Leads on the desk, without JavaScript."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.models import Challenge
from tests.reviews.leads.scoring_bug import DROPPED, EMPTY_AGAIN, FILTER, answer, file_lead
from tests.support import acting

CITED = '<input type="hidden" name="citations" value="code/score.py#L4">'


def test_a_confirmed_lead_is_cited_until_a_verdict_says_otherwise(case, reviewer, submitter, as_user):
    lead = file_lead(reviewer, case, "It <b>counts</b> an empty prediction as correct.")
    browser, address = as_user(reviewer), f"/cases/{case.pk}/leads/{lead.id}/"
    page = browser.post(address, {"value": "confirmed"}, follow=True).text
    assert all(part in page for part in (CITED, "You confirmed it", "Model · reader-1", "It &lt;b&gt;counts"))
    assert CITED not in browser.post(address, {"value": "open"}, follow=True).text
    assert "Confirm the lead, dismiss it" in browser.post(address, {"value": "yes"}, follow=True).text

    answer(reviewer, case, lead, "confirmed")
    acting.judge(reviewer, case)
    assert CITED not in browser.get(case.get_absolute_url()).text
    assert "reader-1" not in as_user(submitter).get(case.get_absolute_url()).text
    assert as_user(submitter).post(address, {"value": "dismissed"}).status_code == 403


def test_leads_add_two_queries_to_the_desk(case, owner, reviewer, as_user):
    browser = as_user(reviewer)

    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            browser.get(case.get_absolute_url())
        return len(queries)

    count_queries()
    without_leads = count_queries()
    for user in (owner, reviewer):
        answer(user, case, file_lead(user, case, EMPTY_AGAIN, model=user.username), "confirmed")
        answer(user, case, file_lead(user, case, DROPPED, FILTER), "dismissed")
    assert count_queries() == without_leads + 2


def test_a_case_points_to_others_only_for_leads_that_its_reader_may_know(
    submission, owner, reviewer, as_user
):
    first, second = acting.case_of(submission), acting.case_of(submission, 2)

    def is_pointed_to(user):
        return "Leads elsewhere in this work" in as_user(user).get(second.get_absolute_url()).text

    lead = file_lead(owner, first)
    assert [is_pointed_to(owner), is_pointed_to(reviewer)] == [True, True]
    answer(owner, first, lead, "dismissed")
    assert [is_pointed_to(owner), is_pointed_to(reviewer)] == [False, True]
    answer(owner, first, lead, "open")
    Challenge.objects.update(hides_leads=True)
    assert not is_pointed_to(reviewer)
    acting.judge(reviewer, first)
    assert is_pointed_to(reviewer)
