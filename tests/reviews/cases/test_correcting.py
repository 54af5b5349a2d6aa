"""A reviewer makes a claim, rewords it, adds a target and sets a case aside."""

import json

import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse

from reviews.cases import correcting
from reviews.errors import ActionError, OutdatedError
from reviews.models import Case
from reviews.reports import issuing
from reviews.submissions import withdrawals
from reviews.upkeep import purging, reindexing
from tests.support import acting, making, releasing, tables
from tests.support.calling import Caller
from tests.support.forms import open_form

NOTES = "# Notes\n\n- **The zebra error** is 0.4%, see `out/error.json`.\n- It ran for an hour.\n"
WORDS = "The zebra error is 0.4%, see out/error.json."
PLACE = "notes.md#L3"


def files_with(notes=NOTES):
    return making.logbook("One.", "Two.") | {
        "notes.md": notes.encode(),
        "out/error.json": b'{"error": 0.004}',
    }


@pytest.fixture
def work(submitter, challenge):
    return acting.submit(submitter, challenge, files_with())


@pytest.fixture
def made(reviewer, work):
    return correcting.make_claim(reviewer, work.latest, PLACE)


def correct(change, user, case, *arguments, **options):
    case = Case.objects.get(pk=case.pk)
    change(user, case, *arguments, seen=correcting.claim_fingerprint(case), **options)
    return Case.objects.get(pk=case.pk)


def revise(submitter, work, notes):
    acting.upload(submitter, work.challenge, files_with(notes), revises=work)


def test_a_claim_takes_the_chosen_words_and_the_files_that_they_name(made, work):
    assert (str(made), made.text) == ("Claim 3", WORDS)
    (target,) = made.targets
    assert (target.excerpts, target.files) == ((PLACE,), ("notes.md", "out/error.json"))
    assert work.challenge.audit_entries.get(action="claim.made").details["at"] == PLACE


@pytest.mark.parametrize(
    ("at", "text", "message"),
    [
        ("", "x", "Choose the lines"),
        ("absent.md", "x", "not among the uploaded files"),
        ("notes.md#L99", "x", "points at nothing"),
        ("notes.md#L2", "", "Say what is claimed"),
        ("notes.md", "", "Say what is claimed"),
        (PLACE, "x" * 2001, "at most 2,000"),
        (PLACE, " Claim\n1 ", "Target 1 says this already"),
    ],
)
def test_a_bad_claim_is_refused_and_leaves_nothing(reviewer, work, at, text, message):
    with pytest.raises(ActionError, match=message):
        correcting.make_claim(reviewer, work.latest, at, text)
    assert (work.latest.cases.count(), work.latest.added_targets.count()) == (2, 0)


def test_only_a_reviewer_makes_a_claim_and_only_in_the_latest_revision(submitter, reviewer, work):
    first = work.latest
    with pytest.raises(PermissionDenied):
        correcting.make_claim(submitter, first, PLACE)
    revise(submitter, work, NOTES + "More.\n")
    with pytest.raises(OutdatedError, match="newer revision"):
        correcting.make_claim(reviewer, first, PLACE)


def test_official_claims_retire_a_made_one_and_take_added_targets(owner, challenge, reviewer, work, made):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    assert Case.objects.get(pk=made.pk).retired
    with pytest.raises(ActionError, match="has official claims"):
        correcting.make_claim(reviewer, work.latest, "notes.md#L4")
    official = correct(correcting.add_target, reviewer, acting.case_of(work), "notes.md#L4")
    assert official.targets[-1].title == "notes.md, line 4"
    with pytest.raises(ActionError, match="official claim cannot"):
        correct(correcting.set_aside, reviewer, official, "Dull.")


def test_a_claim_follows_its_text_and_outlasts_it(submitter, reviewer, work, made, as_user):
    revise(submitter, work, "A preface.\n\n" + NOTES)
    assert [target.at for target in acting.case_of(work, 3).targets] == ["notes.md#L5"]

    revise(submitter, work, NOTES.replace("0.4%", "4%"))
    lost = acting.case_of(work, 3)
    assert (lost.key, lost.text, lost.targets) == (made.key, WORDS, [])
    assert "has changed or gone" in as_user(reviewer).get(lost.get_absolute_url()).text
    assert [target.at for target in correct(correcting.add_target, reviewer, lost, PLACE).targets] == [PLACE]


def test_a_rebuild_keeps_every_correction_and_verdict(reviewer, work, made):
    correct(correcting.add_target, reviewer, made, "out/error.json")
    correct(correcting.reword_claim, reviewer, made, "The error is below 1%.")
    correct(correcting.set_aside, reviewer, acting.case_of(work), "It is the setup.")
    acting.judge(reviewer, made)
    before = list(Case.objects.values())
    work.revisions.update(extra_targets=[])

    assert reindexing.rebuild_submissions().problems == []

    assert list(Case.objects.values()) == before
    assert len(acting.case_of(work, 3).targets) == 2
    assert acting.decision_on(made).final == "verified"


@pytest.mark.parametrize(
    ("change", "argument", "why"),
    [
        (correcting.reword_claim, "It is exact.", "the claim was reworded"),
        (correcting.add_target, "notes.md#L4", "its linked evidence changed"),
    ],
)
def test_a_verdict_stands_only_for_the_wording_and_evidence_that_it_saw(
    reviewer, made, change, argument, why
):
    acting.judge(reviewer, made)
    assert correct(change, reviewer, made, argument).decision.changes == [why]


def test_a_case_stays_aside_in_later_revisions_and_comes_back_with_its_verdict(submitter, reviewer, work):
    first = acting.case_of(work)
    acting.judge(reviewer, first)
    correct(correcting.set_aside, reviewer, first, "It is the setup.")
    with pytest.raises(OutdatedError, match="set aside"):
        acting.judge(reviewer, first, "inconclusive")
    revise(submitter, work, "Other notes.")
    later = work.latest.cases.get(key=first.key)
    assert (later.retired, later.set_aside.reason) == (True, "It is the setup.")

    back = correct(correcting.bring_back, reviewer, later)
    assert (back.retired, back.position, back.decision.final) == (False, 1, "verified")


@pytest.mark.parametrize("change", [correcting.set_aside, correcting.reword_claim])
def test_only_an_organizer_who_says_so_overrides_someone_elses_verdict(owner, reviewer, second, made, change):
    acting.judge(second, made)
    with pytest.raises(ActionError, match="only an organizer"):
        correct(change, reviewer, made, "Other words.", despite_verdicts=True)
    with pytest.raises(ActionError, match="Confirm that"):
        correct(change, owner, made, "Other words.")
    changed = correct(change, owner, made, "Other words.", despite_verdicts=True)
    assert changed.retired or changed.state == "stale"
    assert changed.verdicts.count() == 1


def test_a_released_result_is_never_set_aside(owner, challenge, made):
    acting.judge(owner, made)
    releasing.release(owner, challenge)
    with pytest.raises(ActionError, match="released result"):
        correct(correcting.set_aside, owner, made, "A mistake.", despite_verdicts=True)


def test_an_outdated_form_saves_nothing_and_keeps_what_was_typed(reviewer, second, made, as_user):
    client = as_user(reviewer)
    form = open_form(client, made.get_absolute_url(), "Save the wording")
    correct(correcting.reword_claim, second, made, "The other wording.")
    response = form.send(client, text="My own wording.")
    assert response.status_code == 409
    assert "My own wording." in response.text
    assert Case.objects.get(pk=made.pk).text == "The other wording."


def test_the_pages_make_a_claim_and_set_it_aside(reviewer, work, as_user):
    client = as_user(reviewer)
    address = reverse("claim-make", args=[work.latest.pk])
    assert client.get(address, {"at": PLACE, "wording": ""}).json() == {"text": WORDS}
    form = open_form(client, f"{address}?at=notes.md%23L3", "Make the claim")
    refused = form.send(client, at="notes.md#L99", text="Typed words")
    assert (refused.status_code, "Typed words" in refused.text) == (422, True)

    page = open_form(client, f"{address}?at=notes.md%23L3", "Make the claim").send(client, follow=True)
    assert "made by Reviewer" in page.text
    case = acting.case_of(work, 3)
    open_form(client, case.get_absolute_url(), "Set it aside").send(client, reason="A duplicate.")
    assert "A duplicate." in client.get(work.latest.get_absolute_url()).text
    open_form(client, case.get_absolute_url(), "Bring it back").send(client)
    assert acting.case_of(work, 3) == case


def test_a_submitter_sees_the_claim_but_no_name_reason_or_unreleased_target(submitter, second, work, as_user):
    made = correcting.make_claim(second, work.latest, PLACE)
    correct(correcting.add_target, second, made, "notes.md#L4")
    aside = correct(correcting.set_aside, second, acting.case_of(work), "A private doubt.")
    api = Caller(submitter)
    shown = [as_user(submitter).get(row.get_absolute_url()).text for row in (work.latest, made, aside)]
    paths = (f"revisions/{work.latest.pk}/", f"cases/{made.pk}/", f"cases/{aside.pk}/")
    everything = "".join([*shown, *(json.dumps(api.get(path)) for path in paths)])
    assert "zebra" in shown[0]
    assert [
        word for word in ("Second<", "by Second", "private doubt", "added:2", "line 4") if word in everything
    ] == []


def test_the_api_makes_the_same_corrections(reviewer, work):
    api = Caller(reviewer)
    case = api.post(f"revisions/{work.latest.pk}/claims/", at=PLACE)
    assert (case["text"], case["is_made"], case["targets"]) == (WORDS, True, ["added:1"])
    path = f"cases/{case['id']}/"
    api.post(path + "wording/", 409, seen="old", text="It is small.")
    case = api.post(path + "wording/", 200, seen=case["seen_claim"], text="It is small.")
    case = api.post(path + "targets/", seen=case["seen_claim"], at="out/error.json")
    assert (case["text"], case["targets"]) == ("It is small.", ["added:1", "added:2"])
    case = api.post(path + "links/", 200, seen=case["seen_claim"], targets=["added:2", "claim-1"])
    assert case["targets"] == ["added:2", "claim-1"]
    case = api.post(path + "set-aside/", 200, seen=case["seen_claim"], reason="A duplicate.")
    assert (case["state"], case["set_aside"]["reason"]) == ("past", "A duplicate.")
    assert api.get(f"revisions/{work.latest.pk}/")["cases_set_aside"] == [case["id"]]
    assert api.post(path + "bring-back/", 200, seen=case["seen_claim"])["state"] == "unreviewed"


def test_the_report_says_who_made_and_set_aside_what(owner, reviewer, second, work, made):
    correct(correcting.reword_claim, second, made, "The error is below 1%.")
    first = acting.case_of(work)
    acting.judge(second, first, reasons="Seen and sound.")
    correct(correcting.set_aside, owner, first, "It is the setup.", despite_verdicts=True)
    report, pdf = acting.issue(owner, work)
    text = " ".join(acting.pages_of(pdf))
    for words in (
        "Made by Reviewer",
        "Reworded by Second",
        f"Set aside by {owner}",
        "the setup",
        "Second had reviewed it",
    ):
        assert words in text
    assert "Seen and sound" not in text  # a blind reviewer may read the report, and then bring the case back
    assert not issuing.status_of_report(report).superseded
    correct(correcting.bring_back, reviewer, first)
    assert issuing.status_of_report(report).superseded


def test_a_purge_erases_every_correction(owner, reviewer, work, made):
    correct(correcting.reword_claim, reviewer, made, "The zebra is small.")
    correct(correcting.add_target, reviewer, made, "notes.md#L4")
    correct(correcting.set_aside, reviewer, made, "No zebra here.")
    withdrawals.withdraw_submission(owner, work, "A leak.")
    purging.start_purge(owner, work, "A leak.")
    acting.run_jobs()
    stored = repr(tables.everything())
    assert [word for word in ("zebra", "notes.md") if word in stored] == []
