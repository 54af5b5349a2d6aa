from datetime import timedelta

import pytest
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.forms import model_to_dict
from django.utils import timezone

from reproof.demo import papers as demo_papers
from reproof.demo.submissions import FLOWS_WORKSPACE, WAVES_LOGBOOK, WAVES_WORKSPACE
from reviews import tasks
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.jobs import queueing, running
from reviews.models import Case, Job, Paper, Participant, Revision, Submission
from reviews.submissions import imports, refiling, registering
from tests.support import acting, making
from tests.support.acting import submit, upload
from workspaces.models import Snapshot


def outcomes(job):
    return [found["outcome"] for found in job.result["workspaces"]]


def test_a_first_revision_gets_the_rows_that_a_refresh_would_give_it(owner, challenge):
    def rows():
        found = [model_to_dict(case) for case in Case.objects.order_by("pk")]
        return found, [model_to_dict(one, exclude=["checked"]) for one in Revision.objects.order_by("pk")]

    acting.load(owner, challenge, "claims", demo_papers.claims_table())
    acting.load(owner, challenge, "anchors", demo_papers.ANCHORS)
    for work in (WAVES_WORKSPACE, FLOWS_WORKSPACE, WAVES_LOGBOOK):
        submit(owner, challenge, work.build_files(), paper_id=work.paper.id, participant=work.team)
    imported = rows()
    assert {case["anchor_outcome"] for case in imported[0]} >= {"outside", "within"}
    for revision in Revision.objects.filter(is_latest=True):
        refresh_derived(changes.ClaimsOrFilesChanged(revision))
    assert rows() == imported


def test_every_file_is_kept_and_each_target_is_a_self_declared_case(owner, challenge):
    files = making.logbook("a", "b") | {"src/run.py": b"print(1)", "model.bin": b"\0\xff"}
    submission = submit(owner, challenge, files)
    tree = submission.latest.workspace.tree
    assert {path: tree.read(path) for path in tree} == files
    assert (submission.participant.name, submission.paper.public_id) == ("team", making.PAPER)
    assert [(c.text, c.self_declared) for c in submission.latest.cases.all()] == [
        ("Claim 1", True),
        ("Claim 2", True),
    ]
    assert not list(settings.UPLOADS_DIR.iterdir())


def test_repeats_of_one_paper_in_one_archive_are_separate_submissions(owner, challenge):
    files = making.inside("run_1/pinn", making.replication()) | making.inside(
        "run_2/pinn", making.replication("0")
    )
    job = upload(owner, challenge, files | {"README.md": b"about"})
    assert outcomes(job) == ["imported", "imported"]
    assert [s.participant.name for s in Submission.objects.order_by("pk")] == ["run_1/pinn", "run_2/pinn"]
    assert job.leftovers.tree.read("README.md") == b"about"


@pytest.mark.parametrize(
    "make", [making.replication, making.logbook, lambda x: making.replication(x, paper="")]
)
def test_new_bytes_are_a_revision_and_old_bytes_change_nothing(owner, challenge, make):
    results = [outcomes(upload(owner, challenge, make(value))) for value in ("0.01", "0.02", "0.01", "0.02")]
    assert results == [["imported"], ["revised"], ["duplicate"], ["duplicate"]]
    assert Submission.objects.get().latest.number == 2


def test_the_same_bytes_under_another_name_are_a_duplicate_unless_a_participant_is_named(owner, challenge):
    upload(owner, challenge, making.replication())
    assert outcomes(upload(owner, challenge, making.replication(), name="copy.zip")) == ["duplicate"]
    assert outcomes(upload(owner, challenge, making.replication(), participant="Other")) == ["imported"]


def test_a_paper_that_the_files_do_not_name_is_asked_for(owner, challenge, reviewer):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    job = upload(owner, challenge, making.replication(paper=""))
    assert "Paper needed" in job.result["workspaces"][0]["message"]
    submission = Submission.objects.get(paper=None)
    refiling.set_paper(reviewer, submission, f"https://arxiv.org/abs/{making.PAPER}")
    assert acting.case_of(submission).text.startswith("The wave equation")
    assert outcomes(upload(owner, challenge, making.replication("0.01", paper=""))) == ["revised"]
    with pytest.raises(PermissionDenied):
        refiling.set_paper(reviewer, submission, "another")


def test_a_submitter_cannot_revise_or_capture_another_spaces_submission(owner, challenge, submitter):
    theirs = submit(submitter, challenge, making.logbook("forged"), participant="team")
    genuine = submit(owner, challenge, making.logbook("genuine"))
    assert submit(submitter, challenge, making.logbook("forged again")) == theirs != genuine
    assert (genuine.revisions.count(), theirs.participant.user) == (1, submitter)


@pytest.mark.parametrize(
    "archive",
    [b"not an archive", making.zipped({"a.txt": b""}), making.zipped(making.logbook() | {"../x": b""})],
)
def test_an_unusable_upload_leaves_nothing(owner, challenge, archive):
    job = upload(owner, challenge, archive)
    assert (job.state, bool(job.error)) == ("failed", True)
    assert not any(model.objects.exists() for model in (Submission, Participant, Paper, Snapshot))
    assert not list(settings.UPLOADS_DIR.iterdir())


def test_a_workspace_that_fails_midway_leaves_nothing_and_the_others_go_on(owner, challenge, monkeypatch):
    def fail_on_logbooks(change):
        refresh_derived(change)
        if change.revision.workspace.format == "trackio":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(registering, "refresh_derived", fail_on_logbooks)
    job = upload(
        owner, challenge, making.inside("a", making.logbook()) | making.inside("b", making.replication())
    )
    assert outcomes(job) == ["failed", "imported"]
    assert "No space left" in job.result["workspaces"][0]["message"]
    assert [model.objects.count() for model in (Submission, Participant, Snapshot, Case)] == [1, 1, 1, 2]


def test_an_abandoned_job_is_taken_up_again_and_running_it_twice_changes_nothing(owner, challenge, tmp_path):
    job = imports.start_import(owner, challenge, making.write_folder(tmp_path, making.replication()))
    first = imports.run_import_job(job, lambda *_: None)  # and then its process dies
    assert queueing.waiting_job_ids() == []
    Job.objects.update(heartbeat=timezone.now() - Job.LEASE - timedelta(seconds=1))
    for _ in range(2):
        tasks.run_job.apply((job.pk,))
    job.refresh_from_db()
    assert (job.state, job.attempts, imports.IMPORT_JOB.result_of(job)) == ("done", 2, first)
    assert Submission.objects.get().revisions.count() == 1


def test_a_job_that_keeps_killing_its_process_is_given_up(owner, challenge, tmp_path):
    job = imports.start_import(owner, challenge, tmp_path)
    Job.objects.update(state="queued", attempts=running.MAX_ATTEMPTS)
    acting.run_jobs()
    job.refresh_from_db()
    assert (job.state, job.error) == ("failed", "Its process stopped 3 times while working on it.")


def test_two_peoples_folders_named_workspace_are_not_one_submission(owner, challenge):
    for name, error in (("first", "0.01"), ("second", "0.02")):
        upload(owner, challenge, making.inside("workspace", making.replication(error)), name=f"{name}.zip")
    assert sorted(submission.participant.name for submission in Submission.objects.all()) == [
        "first",
        "second",
    ]


def test_uploading_earlier_files_as_a_revision_undoes_a_wrong_one(owner, challenge):
    submission = submit(owner, challenge, making.replication())
    for files in (making.logbook(), making.replication(), making.replication()):
        upload(owner, challenge, files, revises=submission)
    assert (submission.latest.number, submission.latest.workspace.format) == (3, "paper-replication")


def test_a_mistyped_paper_disappears_once_it_is_corrected(owner, challenge):
    submission = submit(owner, challenge, making.replication(), paper_id="2601.00001")
    refiling.set_paper(owner, submission, making.PAPER)
    assert Paper.objects.get().public_id == making.PAPER
