import json

import pytest
from django.db import connection

from reproof.demo.works import replications
from reviews.cases import traces
from tests.support import acting, making, tracing
from tests.workspaces.traces import builders as b
from workspaces.models import Trace
from workspaces.storage import indexing, store

LOG = b.recorder_log(b.execute_action("python train.py", "done"))
MANIFEST = ".trackio/logbook/logbook.json"


def filed(challenge):
    return [
        (s.participant.name, s.domain, s.paper and s.paper.public_id, s.latest.workspace.format)
        for s in challenge.submissions.order_by("pk")
    ]


def test_a_trace_anywhere_in_a_workspace_is_indexed_outside_the_transaction(owner, challenge, monkeypatch):
    build, in_transaction = indexing.build_index, []
    monkeypatch.setattr(
        indexing, "build_index", lambda *a: in_transaction.append(connection.in_atomic_block) or build(*a)
    )
    files = making.replication() | {"deep/down/notes.txt": tracing.session()}
    for _ in range(2):
        revision = acting.submit(owner, challenge, files).latest
    assert [(t.source.path, t.summary.events) for t in traces.traces_of_revision(revision)] == [
        ("deep/down/notes.txt", 6)
    ]
    assert (revision.workspace.format, in_transaction) == ("paper-replication", [False])


@pytest.mark.parametrize(
    ("name", "data"),
    [("run.jsonl", tracing.session()), ("train.eval", (b.GENERATED / "train.eval").read_bytes())],
    ids=["lines", "inspect"],
)
def test_a_lone_trace_is_a_workspace_of_one_file(owner, challenge, name, data):
    revision = acting.submit(owner, challenge, data, name=name).latest
    assert (revision.workspace.format, list(revision.workspace.tree)) == ("traces", [name])
    assert revision.workspace.tree.read(name) == data
    assert revision.trace_account["tool_calls"] > 0


def test_a_benchmark_zip_is_one_submission_for_each_paper(owner, challenge):
    files = {
        "ML/alpha/log/actions.json": LOG,
        "ML/beta/log/actions.json": LOG,
        "Biology/gamma/log/actions.json": b"[]",
        "Biology/gamma/example/log/actions.json": LOG,
        **making.inside("Physics/delta", making.replication() | {"log/actions.json": LOG}),
    }
    for outcome in ("imported", "duplicate"):
        job = acting.upload(owner, challenge, making.inside("out", files), name="team-7.zip")
        assert [found["outcome"] for found in job.result["workspaces"]] == [outcome] * 4
    assert filed(challenge) == [
        ("team-7", "Biology", "gamma", "traces"),
        ("team-7", "ML", "alpha", "traces"),
        ("team-7", "ML", "beta", "traces"),
        ("team-7", "Physics", "delta", "paper-replication"),
    ]


def test_one_paper_keeps_its_folders_names_and_two_teams_stay_apart(owner, challenge):
    files = {"ML/alpha/log/actions.json": LOG}
    acting.upload(owner, challenge, files, name="one.zip")
    acting.upload(owner, challenge, files, name="two.zip")
    acting.upload(owner, challenge, files, participant="Given")
    assert filed(challenge) == [(name, "ML", "alpha", "traces") for name in ("one", "two", "Given")]


@pytest.mark.parametrize(
    "path", ["repo/log/actions.json", "repo/a/b/log/actions.json", "a/b/log/actions.json"]
)
def test_a_recorder_log_with_another_workspace_starts_no_second_one(owner, challenge, path):
    files = making.inside("repo", making.logbook()) | {path: LOG}
    submission = acting.submit(owner, challenge, making.inside("wrapper", files))
    assert filed(challenge) == [("team", "", making.PAPER, "trackio")]
    assert submission.latest.trace_account["runs"] == 1


def test_a_trace_outside_every_workspace_is_reported(owner, challenge):
    files = making.inside("a", making.logbook()) | making.inside("b", making.replication())
    job = acting.upload(owner, challenge, files | {"run.jsonl": tracing.session()})
    assert "In no submission until added to one: 1 trace (run.jsonl)." in job.result["notes"]


def test_a_trace_that_cannot_be_indexed_is_a_finding_and_is_tried_again(
    owner, challenge, as_user, monkeypatch
):
    files = making.replication() | {"run.jsonl": tracing.session()}
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "build_index", lambda *_: 1 / 0)
        submission = acting.submit(owner, challenge, files)
    for route in ("trace", "notes", "revision"):
        assert "could not be indexed" in tracing.view(as_user(owner), submission, route)
    acting.submit(owner, challenge, files)
    assert (submission.latest.trace_account["unreadable"], Trace.objects.get().error) == (0, "")


@pytest.mark.parametrize("is_lost", [True, False])
def test_a_lost_or_stale_index_is_built_again(owner, challenge, as_user, is_lost):
    submission = acting.submit(owner, challenge, {"run.jsonl": tracing.session()})
    if is_lost:
        store.local_path(Trace.objects.get().index_sha256).unlink()
    else:
        Trace.objects.update(version=0, summary_json="{}", index_sha256=store.put_bytes(b"older").sha256)
    assert tracing.numbers(tracing.view(as_user(owner), submission)) == [1, 2, 3, 4, 5, 6]


def test_an_index_in_remote_storage_is_read_from_a_local_copy(owner, challenge, as_user, settings):
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    }
    submission = acting.submit(owner, challenge, {"run.jsonl": tracing.session()})
    assert len(tracing.numbers(tracing.view(as_user(owner), submission))) == 6


LISTED = {"traces": [{"id": "s1", "title": "Day one", "index_file": "traces/s1/index.json"}]}


@pytest.mark.parametrize(
    ("manifest", "more", "presence", "says"),
    [
        ({}, {}, "none", "No trace"),
        (LISTED, {}, "missing", "lists “Day one”"),
        ({"traces_ref": {"repo_id": "a/b", "private": True}}, {}, "elsewhere", "the private dataset a/b"),
        (
            LISTED,
            making.inside(".trackio/logbook", b.files_under(b.GENERATED)),
            "included",
            "traces included",
        ),
    ],
)
def test_a_logbook_says_where_its_traces_are(owner, challenge, as_user, manifest, more, presence, says):
    files = making.logbook() | more
    files[MANIFEST] = json.dumps(json.loads(files[MANIFEST]) | manifest).encode()
    submission = acting.submit(owner, challenge, files)
    overview = tracing.words(tracing.view(as_user(owner), submission, "revision"))
    assert submission.latest.trace_account["presence"] == presence
    assert says in overview
    assert ("not in the upload" in overview) == (presence == "missing")


def test_a_sum_that_leaves_out_a_run_says_so(owner, challenge, as_user):
    files = {"a.jsonl": b.claude_stream(b.stream_result(1.5, 20)), "b.json": LOG}
    acting.submit(owner, challenge, files)
    listing = tracing.words(as_user(owner).get(challenge.get_absolute_url()).text)
    assert "at least 25 tokens · at least $1.50" in listing


def test_the_demo_has_a_trace_with_a_failed_job(owner, challenge):
    account = acting.submit(owner, challenge, replications.waves_workspace()).latest.trace_account
    assert (account["failed_background_jobs"], account["cost_usd"]) == (1, 1.37)


def test_a_paper_without_a_log_is_no_part_of_its_neighbour(owner, challenge):
    files = {
        "ML/alpha/log/actions.json": LOG,
        "ML/beta/notes.md": b"Unfinished",
        "Bio/c/log/actions.json": LOG,
    }
    acting.upload(owner, challenge, files)
    assert [list(s.latest.workspace.tree) for s in challenge.submissions.all()] == [["log/actions.json"]] * 2


def test_two_traces_of_a_common_name_are_not_taken_for_revisions(owner, challenge):
    for output in ("one", "two"):
        acting.upload(owner, challenge, tracing.session(output), name="trajectory.jsonl")
    assert [submission.revisions.count() for submission in challenge.submissions.all()] == [1, 1]
