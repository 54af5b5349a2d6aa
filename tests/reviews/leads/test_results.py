"""What comes of people's answers: the report, each model's share, the export, and a purge."""

import io
import json

from reviews import blind
from reviews.leads import shown
from reviews.models import Lead, LeadAnswer, LeadFiling
from reviews.reports import staleness
from reviews.submissions import withdrawals
from reviews.upkeep import purging, tables
from tests.reviews.leads.scoring_bug import DROPPED, EMPTY, EMPTY_AGAIN, FILTER, SUBSTRING, answer, file_lead
from tests.support import acting
from tests.support.calling import Caller


def test_a_report_prints_only_confirmed_leads(submission, case, owner, reviewer):
    confirmed = file_lead(owner, case)
    answer(owner, case, file_lead(owner, case, DROPPED, FILTER), "dismissed")
    file_lead(owner, case, "Nobody has read this one.")
    first, _ = acting.issue(owner, submission)
    assert "leads" not in staleness._attached_data(first)["cases"][0]
    assert submission in blind.reportable_by(reviewer)

    answer(owner, case, confirmed, "confirmed")
    assert staleness.report_has_changed(first)
    assert submission not in blind.reportable_by(reviewer)
    second, pdf = acting.issue(owner, submission)
    citations = [{"at": "code/score.py#L4", "text": SUBSTRING["quote"]}]
    data = staleness._attached_data(second)
    assert data["cases"][0]["leads"] == [
        {"model": "reader-1", "text": EMPTY, "citations": citations, "confirmed_by": [str(owner)]}
    ]
    printed = " ".join(acting.pages_of(pdf))
    assert f"in the words of reader-1 {EMPTY}" in printed
    assert not any(words in printed + json.dumps(data) for words in (DROPPED, "Nobody has read"))
    file_lead(owner, case, EMPTY_AGAIN, model="reader-2")
    assert not staleness.report_has_changed(second)


def test_a_report_prints_once_the_lines_that_a_lead_and_a_verdict_share(submission, case, owner):
    answer(owner, case, file_lead(owner, case), "confirmed")
    answer(owner, case, file_lead(owner, case, DROPPED, FILTER), "confirmed")
    acting.judge(owner, case, citations=["code/score.py#L4"])
    printed = " ".join(acting.pages_of(acting.issue(owner, submission)[1]))
    assert [printed.count(words) for words in ("sum(p in a", FILTER["quote"], "Quoted above")] == [1, 1, 1]


def test_leads_come_through_a_backups_tables(case, reviewer):
    before = answer(reviewer, case, file_lead(reviewer, case), "confirmed")
    dumps = {model: io.BytesIO() for model in (Lead, LeadFiling, LeadAnswer)}
    for model, file in dumps.items():
        tables.dump_table(model, file)
        file.seek(0)
    Lead.objects.all().delete()
    tables.replace_tables(dumps.items())
    (after,) = shown.confirmed_leads(case.revision)[case.pk]
    assert (after.id, after.citations, after.answers) == (before.id, before.citations, before.answers)


def test_each_model_has_its_share_and_its_rows_until_a_purge(submission, case, owner, reviewer, as_user):
    answer(reviewer, case, file_lead(reviewer, case), "confirmed")
    answer(reviewer, case, file_lead(reviewer, case, DROPPED, FILTER), "dismissed")
    file_lead(reviewer, case, "=Nobody has read this one.")
    file_lead(reviewer, case, EMPTY_AGAIN, model="reader-2")
    assert Caller(owner).all("challenges/spring/lead-shares/") == [
        {"model": "reader-1", "leads": 3, "open": 1, "confirmed": 1, "dismissed": 1, "share": 0.5},
        {"model": "reader-2", "leads": 1, "open": 0, "confirmed": 1, "dismissed": 0, "share": 1.0},
    ]
    browser = as_user(owner)
    assert "/challenges/spring/model/" in browser.get("/challenges/spring/cases/").text
    assert "<b>50%</b>" in browser.get("/challenges/spring/model/").text
    rows = json.loads(browser.get("/challenges/spring/leads.json").getvalue())
    assert [row["state"] for row in rows] == ["confirmed", "dismissed", "open", "confirmed"]
    assert rows[0]["lead"] == rows[3]["lead"]
    assert b"'=Nobody" in browser.get("/challenges/spring/leads.csv").getvalue()

    withdrawals.withdraw_submission(owner, submission, "A test")
    purging.start_purge(owner, submission, "A test")
    acting.run_jobs()
    assert [model.objects.count() for model in (Lead, LeadFiling, LeadAnswer)] == [0, 0, 0]
