"""A runner's turns against a live site, with the sandbox replaced."""

import pytest

from reproof.reruns import working
from reproof.reruns.client import RunnerClient, SiteAwayError
from reviews.models import Rerun
from reviews.reruns import runners
from tests.support.reruns import rerunning
from workspaces.reruns import model
from workspaces.reruns.settings import RerunSettings


@pytest.fixture
def worker(owner, challenge, live_server, monkeypatch):
    """With one rerun waiting, which writes the submitted result."""
    rerunning.queue(owner, rerunning.submit_work(owner, challenge))

    def run_plan(plan, tree, **_):
        return model.Rerun(model.RerunReport(plan, "ran", 0), tree.only([rerunning.RESULT]))

    monkeypatch.setattr(working, "run_plan", run_plan)
    monkeypatch.setattr(working, "self_test", lambda _: model.SelfTest(True))
    monkeypatch.setattr(working, "PAUSE_SECONDS", 0.01)
    client = RunnerClient(live_server.url, runners.create_runner("lab"), uses_proxy=False)
    return working.Worker(client, RerunSettings())


def test_a_runner_whose_self_test_fails_says_so_and_takes_nothing(worker, monkeypatch):
    monkeypatch.setattr(working, "self_test", lambda _: model.SelfTest(False, "There is no bubblewrap."))
    worker.take_turn()
    assert runners.why_nothing_runs().endswith("There is no bubblewrap.")
    assert Rerun.objects.get().state == "queued"


def test_a_report_is_kept_until_the_site_is_back(worker, monkeypatch):
    send_report, outages = worker.client.send_report, [SiteAwayError("Down.")] * 3

    def send_when_back(*arguments):
        if outages:
            raise outages.pop()
        send_report(*arguments)

    monkeypatch.setattr(worker.client, "send_report", send_when_back)
    worker.take_turn()
    assert Rerun.objects.values_list("outcome", "attempts").get() == ("same", 1)


def test_a_report_that_the_site_refuses_becomes_one_that_says_why(worker, monkeypatch):
    monkeypatch.setenv("REPROOF_RERUN_MAX_OUTPUT_BYTES", "10")
    worker.take_turn()
    rerun = Rerun.objects.get()
    assert (rerun.outcome, "The site takes" in rerun.summary) == ("could_not_run", True)


def test_an_error_of_the_runners_own_ends_the_rerun_and_not_the_runner(worker, monkeypatch):
    monkeypatch.setattr(working, "run_plan", lambda *_, **__: 1 / 0)
    worker.take_turn()
    rerun = Rerun.objects.get()
    assert (rerun.outcome, "ZeroDivisionError" in rerun.summary) == ("could_not_run", True)


def test_the_command_refuses_a_missing_token_or_half_an_address(commands, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.delenv("REPROOF_TOKEN", raising=False)
    assert "runner-token" in commands.run("runner", "--url", "http://127.0.0.1", code=2).stderr
    assert "whole address" in commands.run("runner", "--url", "127.0.0.1", code=2).stderr
