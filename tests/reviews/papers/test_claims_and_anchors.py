import json
from dataclasses import replace

import pytest

from reviews.cases import bindings
from reviews.errors import ActionError, OutdatedError
from reviews.models import Anchor, Job, Paper
from reviews.papers import anchors, claims, loading, papers
from reviews.papers.claims import Wording
from tests.support import acting, making
from tests.support.acting import case_of, decision_on, judge, load, submit

COMPARISON = "artifacts/tables/comparison/tab_wave.json"
UNNAMED = f"id,paper,claim,comparator,threshold\nwave,{making.PAPER},1,<=,1%\n"


def observation(submission):
    return submission.latest.observations.get()


def test_official_claims_retire_self_declared_cases_and_keep_their_verdicts(owner, challenge):
    submission = submit(owner, challenge, making.replication())
    declared = case_of(submission)
    judge(owner, declared)
    load(owner, challenge, "claims", acting.CLAIMS)
    declared.refresh_from_db()
    assert (declared.retired, decision_on(declared).final) == (True, "verified")
    assert (case_of(submission).self_declared, decision_on(case_of(submission))) == (False, None)


def test_claims_keep_their_identity_when_a_new_file_moves_or_rewords_them(owner, challenge, submission):
    wave, heat = case_of(submission, 1), case_of(submission, 2)
    judge(owner, wave)
    judge(owner, heat)
    header, first, second = acting.CLAIMS.splitlines()
    text = "\n".join([header, f"{making.PAPER},A new one.", second, first.replace("1%", "2%")])
    with pytest.raises(ActionError, match="Say why"):
        load(owner, challenge, "claims", text, reason="")
    load(owner, challenge, "claims", text, reason="The paper says 2%")
    assert (case_of(submission, 2), case_of(submission, 3)) == (heat, wave)
    assert (decision_on(heat).final, decision_on(wave).changes) == ("verified", ["the claim was reworded"])
    current = submission.paper.claim_list
    assert (current.version, current.reason, current.author) == (2, "The paper says 2%", owner)
    assert wave.verdicts.get().basis["claim"] == wave.text


def test_an_anchor_follows_its_claim_even_if_loaded_before_the_list(owner, challenge):
    load(owner, challenge, "anchors", UNNAMED)
    load(owner, challenge, "claims", acting.CLAIMS)
    submission = submit(owner, challenge, making.replication())
    swapped = [Wording(entry.claim_id, entry.text) for entry in reversed(submission.paper.current_claims)]
    claims.save_typed_claims(owner, submission.paper, swapped, reason="Order", seen_version=1)
    assert [case_of(submission, position).anchor_keys for position in (1, 2)] == [[], ["wave"]]
    with pytest.raises(OutdatedError):
        claims.save_typed_claims(
            owner, submission.paper, swapped[:1], reason="From an old tab", seen_version=1
        )


def test_a_new_anchor_version_reopens_only_the_cases_that_it_touches(owner, challenge, submission):
    for position in (1, 2):
        judge(owner, case_of(submission, position))
    looser = loading.Sheet("anchors", "a.csv", acting.ANCHORS.replace("1%", "5%").encode())
    assert [change.flips for change in loading.plan_sheet(challenge, looser).changes] == [1]
    loading.load_sheet(owner, challenge, looser, reason="Misread")
    assert [decision_on(case_of(submission, position)).state for position in (1, 2)] == ["stale", "decided"]
    assert (observation(submission).outcome, observation(submission).anchor.version) == ("within", 2)
    assert [anchor.threshold for anchor in Anchor.objects.order_by("version")] == ["1%", "5%"]


def test_an_anchor_edit_needs_a_reason_and_the_latest_version(owner, submission):
    paper, spec = submission.paper, replace(Anchor.objects.get().spec, threshold="2%")
    with pytest.raises(ActionError, match="Say why"):
        anchors.save_typed_anchor(owner, paper, spec, reason="", seen_version=1)
    anchors.save_typed_anchor(owner, paper, spec, reason="Not in the paper", seen_version=1, withdrawn=True)
    assert not submission.latest.observations.exists()
    with pytest.raises(OutdatedError):
        anchors.save_typed_anchor(owner, paper, spec, reason="From an old tab", seen_version=1)


def test_a_change_to_many_submissions_is_a_background_job(owner, challenge):
    for number in range(11):
        submission = submit(owner, challenge, making.logbook(space_id=f"team{number}/waves"))
    loading.load_sheet(owner, challenge, loading.Sheet("claims", "c.csv", acting.CLAIMS.encode()), reason="")
    assert (Job.objects.get(kind="refresh").state, case_of(submission).self_declared) == ("queued", True)
    acting.run_jobs()
    assert not case_of(submission).self_declared


def test_one_of_the_values_that_a_notebooks_cell_prints_can_be_picked(owner, challenge):
    load(owner, challenge, "anchors", UNNAMED)
    printed = {"output_type": "stream", "name": "stdout", "text": "error=0.004\nerror=0.4\n"}
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": "", "outputs": [printed]}]})
    submission = submit(owner, challenge, making.replication() | {"run.ipynb": notebook.encode()})
    metric = {"at": "run.ipynb#cell=1", "key": "error", "value": "0.4", "seen": 0}
    bindings.bind_to_metric(owner, submission.latest, Anchor.objects.get(), unit="ratio", **metric)
    assert observation(submission).summary == "40% > 1%"


def test_a_picked_metric_is_read_again_in_a_new_revision(owner, challenge):
    load(owner, challenge, "anchors", UNNAMED)
    submission = submit(owner, challenge, making.replication(error="4.8"))
    assert observation(submission).outcome == "unobserved"
    metric = {"at": f"{COMPARISON}#/metrics/rel_error", "key": "rel_error", "seen": 0}
    with pytest.raises(ActionError, match="ratio or a percentage"):
        bindings.bind_to_metric(owner, submission.latest, Anchor.objects.get(), unit="", **metric)
    bindings.bind_to_metric(owner, submission.latest, Anchor.objects.get(), unit="percent", **metric)
    assert (observation(submission).summary, observation(submission).how) == (
        "4.8% > 1%",
        "picked by Site owner",
    )
    with pytest.raises(OutdatedError):
        bindings.bind_to_metric(owner, submission.latest, Anchor.objects.get(), unit="ratio", **metric)
    submit(owner, challenge, making.replication(error="0.5"))
    assert observation(submission).summary == "0.5% ≤ 1%"


def test_a_typed_value_needs_a_citation_and_lapses_when_its_file_changes(owner, challenge):
    load(owner, challenge, "anchors", UNNAMED)
    submission = submit(owner, challenge, making.logbook("The error is 0.004."))
    typed = {"value": "0,004", "unit": "ratio", "seen": 0}
    with pytest.raises(ActionError, match="Cite the line"):
        bindings.bind_to_typed_value(owner, submission.latest, Anchor.objects.get(), at="", **typed)
    bindings.bind_to_typed_value(
        owner, submission.latest, Anchor.objects.get(), at=f"{making.page_path()}#L7", **typed
    )
    assert observation(submission).outcome == "within"
    submit(owner, challenge, making.logbook("The error is 0.4."))
    assert observation(submission).outcome == "unobserved"


def test_two_entries_for_one_paper_can_be_merged(owner, challenge):
    load(owner, challenge, "claims", acting.CLAIMS.replace(making.PAPER, "Ab3dEf7hIj"))
    load(owner, challenge, "anchors", acting.ANCHORS)
    submission = submit(owner, challenge, making.replication())
    papers.save_paper(
        owner,
        challenge,
        papers.find_paper(challenge, ["ab3def7hij"]),
        title="",
        ids=["Ab3dEf7hIj", making.PAPER],
    )
    assert Paper.objects.count() == 1
    assert (case_of(submission).self_declared, case_of(submission).anchor_outcome) == (False, "outside")


def test_an_organizers_file_overrules_an_id_that_a_submission_taught(owner, challenge):
    files = making.edited(
        making.logbook(paper="First12345"),
        ".trackio/logbook/logbook.json",
        '345"',
        '345", "paper-2601.00002"',
    )
    submit(owner, challenge, files)
    load(owner, challenge, "claims", "paper,arxiv,text\nSecond1234,2601.00002,A claim.\n")
    assert papers.find_paper(challenge, ["2601.00002"]).public_id == "Second1234"
    assert not papers.find_paper(challenge, ["First12345"]).current_claims


def test_rewording_an_anchors_label_reopens_nothing(owner, submission, case):
    judge(owner, case)
    spec = replace(Anchor.objects.get().spec, label="Clearer")
    anchors.save_typed_anchor(owner, submission.paper, spec, reason="A typo", seen_version=1)
    assert decision_on(case).final == "verified"


def test_a_reworded_claim_is_previewed_and_loses_its_confirmed_links(owner, challenge, submission, case):
    judge(owner, case)
    plan = load(owner, challenge, "claims", acting.CLAIMS.replace("wave", "Hopf"))
    assert plan.changes[0].lines[0][1:] == ("reworded", case.text)
    assert "1 reviewed case" in plan.warnings[0]
    assert case_of(submission).is_suggested


def test_a_value_that_overrides_the_automatic_one_is_on_page_one(owner, submission):
    typed = {"value": "0.001", "at": f"{COMPARISON}#L5", "unit": "ratio", "seen": 0}
    bindings.bind_to_typed_value(owner, submission.latest, Anchor.objects.get(), **typed)
    assert "in place of 0.048" in observation(submission).why
    assert (
        "overridden by a reviewer: wave (typed by Site owner)"
        in acting.pages_of(acting.issue(owner, submission)[1])[0]
    )


@pytest.mark.parametrize(("stored", "saved_again"), [("M\u00fc", "Mu\u0308"), ("Mu\u0308", "M\u00fc")])
def test_another_encoding_of_an_accent_rewords_no_claim(owner, challenge, stored, saved_again):
    def sheet_naming(name):
        return loading.Sheet("claims", "claims.csv", f"paper,text\n2601.00077,{name} is right.\n".encode())

    loading.load_sheet(owner, challenge, sheet_naming(stored), reason="First", here=True)
    [change] = loading.plan_sheet(challenge, sheet_naming(saved_again)).changes
    assert change.status == "unchanged"
