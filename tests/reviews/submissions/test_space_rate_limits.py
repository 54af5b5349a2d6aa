from types import SimpleNamespace

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from reproof.cli import import_
from reviews.jobs import cancelling, fairness, running
from reviews.models import Job, Submission
from reviews.submissions import imports
from tests.support import making
from workspaces.files import hub_calls
from workspaces.files.hub import SpaceReference


@pytest.fixture
def slept(hub, monkeypatch):
    """The seconds that were waited in place. Each ends the Hub's window."""
    seconds = []

    def sleep(duration):
        seconds.append(duration)
        hub.window_end = 0

    hub.window = 3600
    monkeypatch.setattr(hub_calls, "_MAX_WAIT_SECONDS", 100)
    monkeypatch.setattr(hub_calls, "time", SimpleNamespace(sleep=sleep))
    return seconds


def work():
    while job := fairness.claim_next_job():
        running.perform_job(job, in_background=True)


def next_window(hub):
    hub.window_end = 0
    Job.objects.unfinished().update(run_after=timezone.now())
    work()


def paste(client, hub, count):
    for number in range(count):
        hub.push(f"team{number}/waves", making.logbook(f"Run {number}", root=""))
    spaces = "\n".join(f"team{number}/waves" for number in range(count))
    return client.post("/challenges/spring/upload/", {"spaces": spaces}).url


def test_a_list_waits_out_each_window_while_other_jobs_go_on(owner, challenge, hub, as_user):
    client = as_user(owner)
    url = paste(client, hub, 6)
    hub.quotas = {"api": 7}
    upload = imports.start_import(
        owner, challenge, ContentFile(making.zipped(making.replication()), name="a.zip")
    )
    work()
    assert (hub.refusals, Job.objects.get(pk=upload.pk).state) == (1, "done")
    waits = {(job.run_after - timezone.now()).total_seconds() for job in Job.objects.unfinished()}
    assert all(200 < seconds <= 301 for seconds in waits)
    page = client.get(url).text
    assert ("rate limit to pass" in page, "goes on by itself at" in page) == (True, True)

    for _ in range(5):
        next_window(hub)
    assert set(Job.objects.values_list("state", "attempts")) == {("done", 1)}
    assert (Submission.objects.count(), len(hub.downloads)) == (
        7,
        2 * len(set(hub.downloads)),
    )  # HEAD and GET
    assert "rate limit" not in client.get(url).text


def test_the_rest_is_queued_again_once_the_hub_answers(owner, challenge, hub, as_user):
    paste(as_user(owner), hub, 3)
    hub.quotas = {"api": 0}
    work()
    hub.quotas = {}
    Job.objects.update(run_after=timezone.now())
    running.perform_job(fairness.claim_next_job(), in_background=True)
    assert list(Job.objects.unfinished().values_list("state", "step")) == [("queued", "")] * 2


def test_a_waiting_list_is_cancelled_at_once(owner, challenge, hub, as_user):
    paste(as_user(owner), hub, 3)
    hub.quotas = {"api": 0}
    work()
    assert cancelling.cancel_jobs(owner, Job.objects.all()) == 3
    assert [job.was_cancelled for job in Job.objects.all()] == [True] * 3


def test_a_space_with_more_files_than_a_window_allows_arrives(owner, challenge, hub, slept):
    hub.push("team/waves", making.logbook(root="") | {f"{number}.txt": b"x" for number in range(30)})
    hub.quotas = {"resolvers": 40}
    imports.start_import(owner, challenge, SpaceReference("team/waves"))
    work()
    assert (slept, Job.objects.get().finished) == ([], False)
    next_window(hub)
    assert (Job.objects.get().state, bool(slept)) == ("done", True)


def test_a_command_waits_where_it_is_and_says_so(owner, challenge, hub, slept):
    hub.push("team/waves", making.logbook(root=""))
    hub.quotas, hub.used, hub.window_end = {"api": 5}, {"api": 5}, 10**9
    job = imports.start_import(owner, challenge, SpaceReference("team/waves"), here=True)
    steps = []
    running.perform_job(job, lambda *step: steps.append(step))
    assert (job.state, sum(slept), (hub_calls.WAITING, 99, 100) in steps) == ("done", 100, True)


def test_a_command_that_is_interrupted_goes_on_with_the_rest(owner, challenge, hub, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    spaces = [SpaceReference(f"team{number}/waves") for number in range(3)]
    for space in spaces:
        hub.push(space.space_id, making.logbook(space.space_id, root=""))
    hub.quotas = {"api": 3}
    monkeypatch.setattr(hub_calls, "time", SimpleNamespace(sleep=interrupt))
    monkeypatch.setattr(import_, "collect_garbage_seldom", lambda: None)
    with pytest.raises(KeyboardInterrupt):
        import_.import_sources("spring", spaces, None, paper_id="", participant="", again=False)
    hub.quotas, hub.requests = {}, []
    import_.retry_imports("spring")
    assert (Submission.objects.count(), [path for path, _ in hub.requests if "team0" in path]) == (3, [])
