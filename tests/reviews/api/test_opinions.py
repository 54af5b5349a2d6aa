"""What an agent files is a model's opinion: checked, labelled, hidden while blind, and counted nowhere."""

import pytest

from reviews.assistant import filed_opinions
from reviews.cases import changes, opinions
from reviews.cases.refreshing import refresh_derived
from reviews.models import Assessment, AuditEntry, Case, Opinion, Reading
from reviews.reports import summary_data
from tests.support import acting, making
from tests.support.calling import Caller

NOTES = b"# Notes\nThe grid had only 16 points.\n"


@pytest.fixture
def case(owner, challenge, submitter):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    return acting.case_of(acting.submit(submitter, challenge, making.replication() | {"notes.md": NOTES}))


def file_opinion(caller, case, status=201, quote="grid had only 16 points", **more):
    body = {"model": "reader-1", "value": "toy", "reasons": "A <b>small</b> grid."} | more
    quotations = [{"at": "notes.md", "quote": quote}]
    return caller.post(f"cases/{case.pk}/opinions/", status, quotations=quotations, **body)


def test_it_is_hidden_from_its_own_reviewer_until_they_have_chosen(case, reviewer, as_user):
    agent = Caller(reviewer, is_agent=True)
    filed = file_opinion(agent, case)
    assert filed["quotations"] == [{"at": "notes.md#L2", "quote": "grid had only 16 points"}]
    assert (file_opinion(agent, case), Opinion.objects.count(), Reading.objects.count()) == (filed, 1, 0)
    assert AuditEntry.objects.get(action="opinion.filed").by_agent
    agent.get(f"cases/{case.pk}/opinions/", 403)
    assert "reader-1" not in as_user(reviewer).get(case.get_absolute_url()).text

    acting.judge(reviewer, case)
    page = as_user(reviewer).get(case.get_absolute_url()).text
    assert ("filed by an agent of Reviewer" in page, "A &lt;b&gt;small" in page) == (True, True)
    assert agent.all(f"cases/{case.pk}/opinions/") == [filed]


def test_it_never_takes_the_place_of_the_organizers_judge(case, api, owner, challenge, reviewer):
    revision, digest = case.revision, summary_data.challenge_review_digest(challenge)

    def what_counts():
        refresh_derived(changes.OpinionGiven(revision))
        counting = opinions.assessments_that_count([revision.submission_id])
        return Case.objects.get(pk=case.pk).judge_verdict, [assessment.model for assessment in counting]

    file_opinion(Caller(reviewer, is_agent=True), case)
    assert (what_counts(), summary_data.challenge_review_digest(challenge)) == (("", []), digest)
    asked = Assessment.objects.create(
        author=owner, challenge=challenge, submission=revision.submission, revision=revision, model="judge"
    )
    asked.opinions.create(position=1, claim_text=case.text, value="verified")
    file_opinion(api, case, value="falsified")
    assert what_counts() == ("verified", ["judge"])
    assert [row["value"] for row in api.all(f"cases/{case.pk}/opinions/")] == ["verified", "falsified", "toy"]


def test_a_false_quotation_own_work_too_many_and_a_past_case_are_refused(
    case, api, challenge, submitter, monkeypatch
):
    assert "Quotation 1" in file_opinion(api, case, 422, "the grid had 4096 points")["error"]["message"]
    file_opinion(Caller(submitter, is_agent=True), case, 403)
    monkeypatch.setattr(filed_opinions, "MAX_FILED_PER_CASE", 1)
    file_opinion(api, case)
    assert "the limit" in file_opinion(api, case, 422, model="reader-2")["error"]["message"]
    acting.upload(submitter, challenge, making.replication("0.001"), revises=case.revision.submission)
    assert "earlier revision" in file_opinion(api, case, 422, value="verified")["error"]["message"]
    assert (Assessment.objects.count(), Opinion.objects.count()) == (1, 1)
