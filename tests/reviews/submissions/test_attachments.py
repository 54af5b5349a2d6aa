import hashlib

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from reviews.cases import citations
from reviews.challenges import challenges
from reviews.errors import ActionError
from reviews.models import AuditEntry, Job
from reviews.reports import issuing
from tests.support import acting, making, tracing
from tests.support.tracing import SECRET
from tests.workspaces.traces import builders as b


def test_an_attachment_is_no_revision_and_its_events_are_cited(owner, challenge, submission, case, as_user):
    digest, data = submission.latest.workspace.digest, tracing.session()
    earlier, _ = acting.issue(owner, submission)
    assert tracing.attach(owner, submission, data).result["is_new"]
    assert (submission.revisions.count(), submission.latest.workspace.digest) == (1, digest)
    assert AuditEntry.objects.filter(action="trace.attached").count() == 1
    assert issuing.status_of_report(earlier).superseded

    at = tracing.locators(tracing.view(as_user(owner), submission))[-1]
    path = at.removesuffix("#event=8.1")
    verdict = acting.judge(owner, case, citations=[at, f"{path}#L8"])
    assert path.startswith("@attached/")
    assert verdict.basis["files"][path] == hashlib.sha256(data).hexdigest()
    assert as_user(owner).get(reverse("raw", args=[case.revision_id]), {"at": path}).getvalue() == data
    assert "Reproduce" in tracing.view(as_user(owner), submission, "open", at=path)

    acting.submit(owner, challenge, making.replication() | {"new.txt": b"1"})
    assert acting.decision_on(acting.case_of(submission)).final == "verified"
    assert tracing.chosen(tracing.view(as_user(owner), submission, "open", at=at)) == 6
    text = " ".join(acting.pages_of(acting.issue(owner, submission)[1]))
    assert "$ HF_TOKEN=«masked» python src/tab_wave.py rel_error 0.048" in text
    assert "Trace included: claude-test · time unknown · 136 tokens · cost unknown" in text
    assert "run.jsonl, added by Site owner" in text
    assert SECRET not in str(verdict.citations)


def test_a_claim_judged_on_a_trace_alone_is_not_called_unaddressed(owner, challenge):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    submission = acting.submit(owner, challenge, {"run.jsonl": tracing.session()}, paper_id=making.PAPER)
    acting.judge(owner, acting.case_of(submission), citations=["run.jsonl#event=4.1"])
    text = " ".join(acting.pages_of(acting.issue(owner, submission)[1]))
    pending = "Pending: the organizers have not released it."
    assert f"Verified by Site owner. {pending} It was reviewed on the evidence cited below." in text
    assert "/repo/src/tab_wave.py -steps = 900 +steps = 9" in text
    assert "No target was found: claim 2." in text


def test_a_decision_is_stale_once_its_cited_trace_changes(owner, challenge, submission):
    acting.submit(owner, challenge, making.replication() | {"run.jsonl": tracing.session()})
    acting.judge(owner, acting.case_of(submission), citations=["run.jsonl#event=6.1"])
    acting.submit(owner, challenge, making.replication() | {"run.jsonl": tracing.session("0.001")})
    assert acting.decision_on(acting.case_of(submission)).changes == ["run.jsonl changed"]


def test_only_an_event_that_exists_is_cited_and_its_cuts_are_marked(owner, challenge):
    output = "\n".join(f"step {n}" for n in range(1000))
    revision = acting.submit(owner, challenge, {"run.jsonl": tracing.session(output)}).latest
    lines = citations.quote_citation(revision, "run.jsonl#event=8.1")["text"].split("\n")
    assert (lines[0], lines[2], lines[-1]) == ("Event 6 · Bash · succeeded", "…", "step 999")
    for at in ("run.jsonl#event=3.1", "run.jsonl#event=0.0", "other#event=1.1", "@attached/x/y#event=1.1"):
        with pytest.raises(ActionError):
            citations.quote_citation(revision, at)


def test_the_same_trace_is_not_added_twice_and_other_files_are_left_out(owner, submission):
    archive = making.zipped({"logs/run.jsonl": tracing.session(), "results.json": b"{}"})
    assert tracing.attach(owner, submission, archive, "a.zip").result == {
        "traces": 1,
        "is_new": True,
        "left_out": 1,
        "first_trace": submission.attachments.get().snapshot.traces.get().pk,
    }
    assert not tracing.attach(owner, submission, tracing.session(), "renamed.jsonl").result["is_new"]
    assert submission.latest.trace_account["runs"] == 1


def test_a_run_that_is_attached_again_counts_once(owner, challenge, as_user):
    early, late = b.stream_result(1.0, 10), b.stream_result(3.0, 30)
    submission = acting.submit(owner, challenge, {"run.jsonl": b.claude_stream(early)})
    tracing.attach(owner, submission, b.claude_stream(early, late))
    tracing.attach(owner, submission, b.claude_stream(early, session="another"))
    assert submission.latest.trace_account["cost_usd"] == 4.0
    assert "3 of 3 · run.jsonl (added later)" in tracing.view(as_user(owner), submission)


def test_a_file_that_is_no_trace_is_refused(owner, submission, as_user):
    job = tracing.attach(owner, submission, making.zipped({"a.txt": b"hello"}), "a.zip")
    page = tracing.words(as_user(owner).get(job.get_absolute_url()).text)
    assert "No agent's trace was found in it. Nothing was added." in page
    assert not submission.attachments.exists()


def test_no_upload_can_use_the_attachments_folder(owner, challenge):
    job = acting.upload(owner, challenge, making.replication() | {"@attached/x/run.jsonl": tracing.session()})
    assert "is kept for traces added later" in job.error


@pytest.mark.parametrize(
    ("role", "reading", "attaching"),
    [
        ("organizer", 200, 200),
        ("reviewer", 200, 403),
        ("its submitter", 200, 200),
        ("submitter", 404, 404),
        ("outsider", 404, 404),
        ("nobody", 302, 302),
    ],
)
def test_each_role_on_each_route(owner, challenge, as_user, role, reading, attaching):
    author = acting.member(challenge, "submitter", "author")
    submission = acting.submit(author, challenge, {"run.jsonl": tracing.session()})
    added = tracing.attach(author, submission, tracing.session("more"))
    if role == "outsider":
        user = acting.member(challenges.create_challenge(owner, "Other"), "organizer")
    else:
        user = {"its submitter": author, "nobody": None}.get(role, role)
        user = acting.member(challenge, role) if user == role else user
    client, pk = as_user(user) if user else Client(), submission.latest.pk
    (path,) = submission.attachments.get().snapshot.tree
    for route, at in (("trace", ""), ("trace-text", f"{path}#event=1.1"), ("open", path), ("raw", path)):
        assert client.get(reverse(route, args=[pk]), {"at": at}).status_code == reading, route
    assert client.get(added.get_absolute_url()).status_code == reading
    url = reverse("trace-attach", args=[submission.pk])
    assert client.get(url).status_code == attaching
    client.post(url, {"archive": SimpleUploadedFile("t.jsonl", tracing.session("third"))})
    assert Job.objects.filter(kind="attach").count() == (2 if attaching == 200 else 1)
    if user and attaching != 200:
        with pytest.raises(PermissionDenied):
            tracing.attach(user, submission, tracing.session())


def test_a_folder_sent_again_adds_only_its_new_traces(owner, submission):
    tracing.attach(owner, submission, tracing.session())
    both = making.zipped(
        {"run.jsonl": tracing.session(), "actions.json": b.recorder_log(b.execute_action("ls", ""))}
    )
    assert tracing.attach(owner, submission, both, name="traces.zip").result["traces"] == 1
    assert submission.latest.trace_account["runs"] == 2
