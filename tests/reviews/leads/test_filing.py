"""Filing, merging, caps and answers, through the API."""

import pytest

from reviews.assistant import lead_filing
from reviews.errors import ActionError
from reviews.leads import shown
from reviews.models import AuditEntry, Challenge, Lead, LeadFiling
from reviews.people import conflicts
from tests.reviews.leads.scoring_bug import (
    DROPPED,
    EMPTY,
    EMPTY_AGAIN,
    FILES,
    FILTER,
    SCORER,
    SUBSTRING,
    answer,
    file_lead,
)
from tests.support import acting, tracing
from tests.support.calling import Caller


def post(caller, case, text=EMPTY, quotation=SUBSTRING, model="reader-1", status=201):
    return caller.post(f"cases/{case.pk}/leads/", status, model=model, text=text, quotations=[quotation])


def test_an_agent_files_a_lead_and_only_a_person_confirms_it(case, reviewer):
    agent, person = Caller(reviewer, is_agent=True), Caller(reviewer)
    lead = post(agent, case, f"{EMPTY}\n It prints {tracing.SECRET}.")
    assert lead["quotations"] == [{"at": "code/score.py#L4", "quote": SUBSTRING["quote"]}]
    assert (lead["state"], lead["was_merged"], lead["model"]) == ("open", False, "reader-1")
    assert tracing.SECRET not in LeadFiling.objects.get().text

    address = f"cases/{case.pk}/leads/{lead['id']}/answer/"
    agent.post(address, 403, value="confirmed")
    assert person.post(address, 200, value="confirmed")["confirmed_by"] == ["Reviewer"]
    person.judge(case.pk, "inconclusive")
    assert [citation["at"] for citation in case.verdicts.get().citations] == ["code/score.py#L4"]
    entries = AuditEntry.objects.filter(action__startswith="lead.", submission__isnull=False).order_by("pk")
    assert [(entry.action, entry.by_agent) for entry in entries] == [
        ("lead.filed", True),
        ("lead.confirmed", False),
    ]


def test_a_lead_is_refused_on_ones_own_work_and_with_false_or_too_many_words(case, submitter, reviewer):
    post(Caller(submitter, is_agent=True), case, status=403)
    agent = Caller(reviewer, is_agent=True)
    refusal = post(agent, case, quotation=SUBSTRING | {"quote": "sum(p == a for p, a"}, status=422)
    assert refusal["error"]["message"].startswith("Quotation 1: The words are not in “code/score.py”.")
    assert "at most 400 characters" in post(agent, case, "word " * 100, status=422)["error"]["message"]
    assert not Lead.objects.exists()


def test_repeats_are_merged_and_a_dismissed_lead_does_not_come_back(case, reviewer):
    agent = Caller(reviewer, is_agent=True)
    lead = file_lead(reviewer, case)
    answer(reviewer, case, lead, "dismissed")
    for model in ("reader-1", "reader-2", "reader-2"):
        again = post(agent, case, EMPTY_AGAIN, model=model)
        assert (again["id"], again["was_merged"], again["state"]) == (str(lead.id), True, "dismissed")
    assert (again["text"], [repeat["model"] for repeat in again["repeats"]]) == (EMPTY, ["reader-2"])

    another_point = "The scorer zips lists of unequal length without a warning."
    assert not post(agent, case, another_point)["was_merged"]
    assert not post(agent, case, EMPTY, FILTER)["was_merged"]
    assert len(agent.all(f"cases/{case.pk}/leads/")) == 3


def test_leads_are_capped_for_a_model_a_case_and_a_person(case, reviewer, monkeypatch):
    for cap, size in {"LEADS_BY_MODEL": 1, "LEADS_ON_CASE": 2, "FILINGS_BY_PERSON": 3}.items():
        monkeypatch.setattr(lead_filing, f"MAX_{cap}", size)
    file_lead(reviewer, case)
    with pytest.raises(ActionError, match="Reader-1 has filed 1 leads on this case, which is the limit"):
        file_lead(reviewer, case, DROPPED, FILTER, "Reader-1")
    file_lead(reviewer, case, DROPPED, FILTER, "reader-2")
    with pytest.raises(ActionError, match="This case has 2 leads"):
        file_lead(reviewer, case, "Something else.", model="reader-3")
    assert file_lead(reviewer, case, model="reader-3").was_merged
    with pytest.raises(ActionError, match="Your models have filed 3"):
        file_lead(reviewer, case, model="reader-4")


def test_a_reviewer_learns_of_others_answers_only_after_their_verdict(case, owner, reviewer):
    lead = file_lead(owner, case)
    answer(owner, case, lead, "confirmed")
    person = Caller(reviewer)
    (before,) = person.all(f"cases/{case.pk}/leads/")
    assert (before["state"], before["confirmed_by"]) == ("open", [])
    assert answer(reviewer, case, lead, "dismissed").state == "dismissed"
    acting.judge(reviewer, case)
    (after,) = person.all(f"cases/{case.pk}/leads/")
    assert (after["state"], after["my_answer"]) == ("confirmed", "dismissed")
    assert answer(owner, case, lead, "open").state == Lead.objects.get().state == "dismissed"


def test_a_hidden_lead_shows_through_no_merge_cap_or_answer(case, owner, reviewer, monkeypatch):
    Challenge.objects.update(hides_leads=True)
    monkeypatch.setattr(lead_filing, "MAX_LEADS_ON_CASE", 2)
    file_lead(owner, case)
    hidden = file_lead(owner, case, DROPPED, FILTER)
    person = Caller(reviewer)
    assert person.all(f"cases/{case.pk}/leads/") == []
    person.post(f"cases/{case.pk}/leads/{hidden.id}/answer/", 404, value="confirmed")
    own = post(person, case, EMPTY_AGAIN, model="reader-2")
    assert (own["text"], own["was_merged"], own["repeats"]) == (EMPTY_AGAIN, False, [])
    person.post(f"cases/{case.pk}/leads/{own['id']}/answer/", 200, value="confirmed")
    assert [lead.text for lead in shown.confirmed_leads(case.revision)[case.pk]] == [EMPTY_AGAIN]
    acting.judge(reviewer, case)
    leads = person.all(f"cases/{case.pk}/leads/")
    assert [(lead["text"], len(lead["repeats"])) for lead in leads] == [(EMPTY, 1), (DROPPED, 0)]


def test_a_lead_follows_its_lines_to_a_later_revision_until_they_change(case, reviewer, submitter, challenge):
    kept = file_lead(reviewer, case)
    answer(reviewer, case, kept, "dismissed")
    file_lead(reviewer, case, DROPPED, FILTER)
    mended = "# Scores.\n" + SCORER.replace(' if row["finished"]', "")
    later = acting.case_of(acting.submit(submitter, challenge, FILES | {"code/score.py": mended.encode()}))
    agent = Caller(reviewer, is_agent=True)
    (lead,) = agent.all(f"cases/{later.pk}/leads/")
    assert (lead["id"], lead["state"]) == (str(kept.id), "dismissed")
    assert lead["quotations"][0]["at"] == "code/score.py#L5"
    assert len(agent.all(f"cases/{case.pk}/leads/")) == 2
    assert f"Read case {later.pk}," in post(agent, case, "Late.", status=409)["error"]["message"]


def test_another_point_in_much_the_same_words_stays_apart(case, reviewer):
    file_lead(reviewer, case, "Test accuracy is averaged over patches and not whole images.")
    other = file_lead(
        reviewer, case, "Test accuracy is averaged over batches, and the last holds few images."
    )
    assert not other.was_merged


def test_an_answer_does_not_count_while_its_author_has_a_conflict(case, challenge, owner, reviewer):
    answer(reviewer, case, file_lead(owner, case), "confirmed")

    def standing():
        (lead,) = Caller(owner).all(f"cases/{case.pk}/leads/")
        return Lead.objects.get().state, lead["state"], lead["confirmed_by"]

    member = challenge.memberships.get(user=reviewer)
    conflict = conflicts.declare_conflict(
        reviewer, member, participant=case.revision.submission.participant.name
    )
    assert standing() == ("open", "open", [])
    conflicts.lift_conflict(owner, conflict)
    assert standing() == ("confirmed", "confirmed", ["Reviewer"])


@pytest.mark.parametrize(
    ("quote", "kept"),
    [
        ('"finished"]]', '"finished"]]'),
        ('if row["finished"', 'if row["finished"'),
        ('"import json"', "import json"),
    ],
)
def test_a_quotation_keeps_only_the_sources_own_quotation_marks(case, reviewer, quote, kept):
    lead = file_lead(reviewer, case, DROPPED, {"at": "code/score.py", "quote": quote})
    assert lead.citations[0]["text"] == kept
