"""A work that was made through `reproof record`, on the desk."""

import pytest

from reviews.cases import dismissals
from reviews.cases.chains import chain_of_case
from reviews.reruns.proposals import proposals_for_case
from tests.reproof.agents.recorder.recording import README, RESULT, RUN, files_in, recorder_in, reproduce
from tests.support import acting, making, tracing

pytestmark = pytest.mark.e2e

CAVEAT = "The submitter controls the machine that the recorder ran on, so its log proves nothing by itself."


@pytest.mark.parametrize("is_attached", [False, True])
def test_the_desk_says_which_command_wrote_a_file_and_what_that_is_worth(
    owner, challenge, as_user, tmp_path, is_attached
):
    with recorder_in(tmp_path) as recorder:
        reproduce(recorder)
    files = files_in(tmp_path) | {"weights.bin": b"other"}
    if is_attached:
        del files["log/journal.jsonl"]
        export = files.pop("log/actions.json")
    submission = acting.submit(owner, challenge, files, paper_id=making.PAPER)
    if is_attached:
        tracing.attach(owner, submission, export)
    case = acting.case_of(submission)
    client = as_user(owner)

    trace = tracing.words(tracing.view(client, submission))
    assert CAVEAT in trace
    assert "Written while it ran: results/metrics.json" in trace
    assert f"data-pane>{RESULT}</a></code>" in tracing.view(client, submission)
    source = tracing.words(client.get(f"/revisions/{case.revision_id}/open/", {"at": RESULT}).text)
    assert ("event 2 of the trace wrote metrics.json" in source, CAVEAT in source) == (True, True)
    assert "weights.bin differs from the hash" in client.get(f"/cases/{case.pk}/").text
    (strand,) = chain_of_case(acting.case_of(submission)).strands
    assert (strand.script.at, strand.run.note) == ("train.sh", "event 2 of the trace wrote metrics.json")
    best = proposals_for_case(case)[0]
    assert (best.source, best.plan.command) == ("The recorder's log", RUN)
    assert best.plan.outputs == (RESULT, "weights.bin")


def test_a_case_warns_of_the_edited_file_that_its_anchor_reads_though_another_claim_cites_it(
    owner, challenge, as_user, tmp_path
):
    acting.load(owner, challenge, "claims", f"{acting.CLAIMS}{making.PAPER},Training is quick.\n")
    anchors = f"id,paper,claim,metric,comparator,threshold\naccurate,{making.PAPER},2,accuracy,>=,0.95\n"
    acting.load(owner, challenge, "anchors", anchors)
    with recorder_in(tmp_path) as recorder:
        reproduce(recorder)
        more_claims = "\n## Claim 2: heat does not drift\n\nNo drift.\n\n## Claim 3: quick\n\nIt is quick.\n"
        recorder.write_file("README.md", README + more_claims)
    files = files_in(tmp_path) | {RESULT: b'{"accuracy": 0.999}'}
    submission = acting.submit(owner, challenge, files, paper_id=making.PAPER)
    pages = [
        as_user(owner).get(f"/cases/{acting.case_of(submission, claim).pk}/").text for claim in (1, 2, 3)
    ]
    assert ["metrics.json differs from the hash" in page for page in pages] == [True, True, False]
    assert [acting.case_of(submission, claim).has_problem for claim in (1, 2, 3)] == [True, True, False]

    finding = submission.latest.findings.get(code="hash-changed")
    dismissals.dismiss_finding(owner, submission.latest, finding.key, "Expected.")
    assert not submission.latest.cases.filter(has_problem=True).exists()
