"""A finished rerun is stored truth: cited, signed, checked and purged."""

import io
import json

import pytest

from reviews.errors import ActionError
from reviews.reports import staleness
from reviews.reruns import rerun_files
from reviews.upkeep import fsck
from tests.reviews.upkeep.test_purging import SECRET, places_with, purge
from tests.support import acting, grading, releasing
from tests.support.reruns import rerunning
from tests.support.reruns.rerunning import RESULT, queue, result
from workspaces.files import pdfs
from workspaces.reruns.model import Plan
from workspaces.storage import store


def test_a_verdict_cites_a_rerun_and_is_stale_once_the_files_are_others(
    owner, challenge, submitter, case, runner, as_user
):
    rerun, submission = runner.finish(owner, case, {RESULT: result(0.048)}), case.revision.submission
    cited = [f"{rerun.folder}/rerun.txt", f"{rerun.folder}/outputs/{RESULT}#L1"]
    verdict = acting.judge(owner, case, "inconclusive", citations=cited)
    summary, line = (citation["text"] for citation in verdict.citations)
    assert summary.startswith(f"{rerun}, of revision 1: Different results.\nCommand: python wave.py\n")
    assert "rel_error: submitted 0.008, rerun 0.048" in summary
    assert line == result(0.048).decode()
    assert "wave.json of a rerun, line 1" in as_user(owner).get(case.get_absolute_url()).text

    releasing.release(owner, challenge)
    opened = as_user(submitter).get(f"/revisions/{case.revision_id}/open/", {"at": cited[0]})
    assert "Different results" in opened.text

    grading.attach(owner, submission.paper)
    grading.grade(owner, submission, grading.RUN, citations=cited)
    acting.upload(submitter, challenge, rerunning.work() | {"helper.py": b""}, revises=submission)
    later = acting.case_of(submission)
    assert (later.state, "it cites a rerun of other files" in later.decision.changes) == ("stale", True)
    assert grading.range_of(submission) == (0, 1)
    with pytest.raises(ActionError, match="not a file of this revision"):
        acting.judge(owner, later, citations=cited)


def test_a_report_has_each_finished_rerun_and_is_outdated_only_by_one_that_finishes(owner, case, runner):
    submission = case.revision.submission
    before, pdf = acting.issue(owner, submission)
    assert "reruns" not in json.loads(pdfs.read_attachment(io.BytesIO(pdf), "review.json"))
    rerun = queue(owner, case)
    lease = runner.take()
    assert not staleness.report_has_changed(before)
    runner.report(lease, {RESULT: result(0.048)})
    assert staleness.report_has_changed(before)

    report, pdf = acting.issue(owner, submission)
    (signed,) = json.loads(pdfs.read_attachment(io.BytesIO(pdf), "review.json"))["reruns"]
    rerun.refresh_from_db()
    produced_sha256 = rerun_files.produced_by(rerun).sha256(RESULT)
    assert (signed["plan"], signed["outputs"][0]["produced_sha256"]) == (rerun.plan_json, produced_sha256)
    assert (
        json.loads(store.read_blob(signed["report_sha256"]))["workspace_digest"]
        == case.revision.workspace.digest
    )
    printed = " ".join(acting.pages_of(pdf))
    for words in (
        "python wave.py",
        "Different results",
        "submitted 0.008, rerun 0.048",
        "4.8% > 1%",
        produced_sha256,
    ):
        assert words in printed
    assert f"the code missed an anchor: wave in rerun {rerun.pk}" in acting.pages_of(pdf)[0]
    assert "No submitted code was run" not in printed
    assert not staleness.report_has_changed(report)


def test_fsck_misses_a_lost_output(owner, case, runner):
    rerun = runner.finish(owner, case, {RESULT: result(0.048)})
    assert fsck.check_site().problems == []
    store.delete_blob(rerun_files.produced_by(rerun).sha256(RESULT))
    (problem,) = fsck.check_site().problems
    assert problem.startswith(f"Missing: {rerun.folder}/outputs/{RESULT}")


def test_a_purge_erases_plans_logs_and_outputs(owner, case, runner):
    plan = Plan(f"python wave.py {SECRET}", outputs=(RESULT,))
    runner.finish(owner, case, {RESULT: result(SECRET)}, plan, log=SECRET)
    queue(owner, case, plan)
    lease = runner.take()
    runner.beat(lease, SECRET)
    assert len(places_with(SECRET)) > 5

    purge(owner, case.revision.submission)

    runner.report(lease, {RESULT: result(SECRET)}, 409)
    assert (places_with(SECRET), fsck.check_site().problems) == ([], [])
