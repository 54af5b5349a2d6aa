"""The dataset of traces and the bucket of results that Trackio publishes beside a Space."""

import json

import pytest

from reviews.models import Revision
from tests.reviews.submissions.test_spaces import fetch
from tests.support import making
from workspaces.traces.discovery import find_traces

EVENTS = json.dumps({"events": [{"sequence": 1, "turn": 1, "kind": "user", "title": "User"}]}).encode()
SESSION = {"type": "user", "sessionId": "own", "uuid": "1", "message": {"role": "user", "content": "Go."}}
TRACES = {
    "README.md": b"Traces",
    "own.jsonl": json.dumps(SESSION).encode() + b"\n",
    "other.jsonl": b'{"type": "session", "id": "other"}\n',
    "trackio/index.json": b"{}",
    "trackio/traces/own/events-0000.json": EVENTS,
    "trackio/traces/other/events-0000.json": EVENTS,
    "trackio/traces/other/index.json": b'{"id": "other"}',
}
RESULTS = {"workspace/results/é 1.csv": b"error\n0.1\n", "logbook-files/fit.json": b'{"error": 0.1}'}
ADDED = {"traces/own.jsonl", "traces/other/events-0000.json", "traces/other/index.json", *RESULTS}


def publish(hub, *, store_owner="team", private=True, results=RESULTS):
    files = making.logbook(root="")
    manifest = json.loads(files["logbook.json"]) | {
        "traces_ref": {"repo_id": f"{store_owner}/waves-traces", "repo_type": "dataset"},
        "workspace_bucket": f"https://huggingface.co/buckets/{store_owner}/waves-artifacts",
    }
    hub.push("team/waves", files | {"logbook.json": json.dumps(manifest).encode()})
    hub.push(f"{store_owner}/waves-traces", TRACES, kind="dataset", private=private)
    hub.push(f"{store_owner}/waves-artifacts", results, kind="bucket", private=private)


def imported(user, challenge):
    job = fetch(user, challenge, "team/waves")
    assert not job.error
    (result,) = job.result["workspaces"]
    return result


def added():
    return set(Revision.objects.get(is_latest=True).workspace.tree) - set(making.logbook(root=""))


def test_traces_and_results_come_with_the_space_and_each_session_counts_once(owner, challenge, hub):
    publish(hub)
    assert "fetched" not in imported(owner, challenge)["message"]
    assert added() == ADDED
    assert len(find_traces(Revision.objects.get().workspace.tree)) == 2


def test_only_a_change_makes_a_revision_and_a_lapsed_token_does_not(owner, challenge, hub, monkeypatch):
    publish(hub)
    outcomes = [imported(owner, challenge)["outcome"] for _ in range(2)]
    hub.push("team/waves-artifacts", RESULTS | {"workspace/new.csv": b"a\n"}, kind="bucket", private=True)
    outcomes.append(imported(owner, challenge)["outcome"])
    monkeypatch.setenv("HF_TOKEN", "hf_lapsed")
    last = imported(owner, challenge)
    assert [*outcomes, last["outcome"]] == ["imported", "duplicate", "revised", "duplicate"]
    assert "HF_TOKEN does not open it. What an earlier import had of them is kept." in last["message"]


@pytest.mark.parametrize("private", [True, False])
def test_a_submitter_gets_only_public_stores(owner, challenge, submitter, hub, private):
    publish(hub, private=private)
    message = imported(submitter, challenge)["message"]
    assert (added(), message.count("fetch has no token")) == ((set(), 2) if private else (ADDED, 0))
    assert {token for _, token in hub.requests} == {None}


@pytest.mark.parametrize("was_given_away", [False, True])
def test_the_token_opens_no_store_of_another_owner(owner, challenge, hub, was_given_away):
    publish(hub, store_owner="team" if was_given_away else "victim")
    for (kind, _), store in hub.spaces.items():
        if kind != "space":
            store["id"] = store["id"].replace("team/", "victim/")
    assert imported(owner, challenge)["message"].count("does not belong to the Space's owner") == 2
    assert (added(), [path for path, _ in hub.requests if "victim" in path]) == (set(), [])


def test_what_is_too_large_or_badly_named_is_left_out_and_named(owner, challenge, hub, monkeypatch):
    monkeypatch.setenv("REPROOF_MAX_UPLOAD_BYTES", "50000")
    odd = {"workspace/model.pt": bytes(50_000), "workspace/../../x": b"", "trackio/runs.db": b""}
    publish(hub, results=RESULTS | odd)
    message = imported(owner, challenge)["message"]
    assert (added(), [path for path in odd if path not in message]) == (ADDED, [])


def test_a_download_that_fails_makes_no_revision(owner, challenge, hub):
    publish(hub)
    hub.broken = {"logbook-files/fit.json"}
    assert "It stopped at “logbook-files/fit.json”" in fetch(owner, challenge, "team/waves").error
    assert not Revision.objects.exists()


def test_a_bucket_with_a_write_up_of_its_own_stays_part_of_the_logbook(owner, challenge, hub):
    write_up = b"# Reproduction of wave networks\n\n## Results\n\nWe reproduce Table 1: the error is 0.1.\n"
    publish(hub, results=RESULTS | {"workspace/README.md": write_up, "workspace/train.py": b"print(1)\n"})
    imported(owner, challenge)
    assert (Revision.objects.get().space_id, "workspace/README.md" in added()) == ("team/waves", True)
