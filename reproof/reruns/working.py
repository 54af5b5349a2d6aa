"""`reproof runner`: take one rerun after another, for as long as the token holds.

It needs no database, no key and nothing of Django. A site that is down is waited for.
"""

import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from reproof.cli.client import SiteError
from reproof.cli.terminal import fail, say, warn
from reproof.reruns.client import Lease, LeaseLostError, RunnerClient, SiteAwayError, TokenRefusedError
from workspaces.files.limits import RefusedError
from workspaces.files.scratch import scratch_folder
from workspaces.files.trees import FileTree
from workspaces.reruns.bounds import MAX_SENTENCES_LENGTH
from workspaces.reruns.model import PlanError, Rerun, RerunCancelledError, RerunReport
from workspaces.reruns.running import run_plan
from workspaces.reruns.self_test import self_test
from workspaces.reruns.settings import RerunSettings
from workspaces.text.strings import make_storable, one_line

POLL_SECONDS = 2.0
HEARTBEAT_SECONDS = 2.0
PAUSE_SECONDS = 10.0  # after anything has gone wrong
_MAX_LOG_SENT = 20_000  # characters, with each heartbeat


def run_reruns_for(address: str, token: str, *, uses_proxy: bool = True) -> NoReturn:
    """Work for a site until the process is stopped. Exit if a setting or the token cannot be used."""
    try:
        worker = Worker(RunnerClient(address, token, uses_proxy=uses_proxy), RerunSettings.from_environment())
        while True:
            time.sleep(worker.take_turn())
    except (SiteError, RefusedError) as error:
        fail(str(error))


class Heartbeats:
    """Tells the site that one rerun is still at work, and learns whether it is still wanted."""

    def __init__(self, client: RunnerClient, lease: Lease) -> None:
        self.client = client
        self.lease = lease
        self.log = ""
        self.is_lost = threading.Event()

    def add_to_log(self, text: str) -> None:
        self.log = (self.log + make_storable(text))[-_MAX_LOG_SENT:]

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Send heartbeats from another thread during the block, so that no slow step looks like a death."""
        ended = threading.Event()
        threading.Thread(target=self._beat_until, args=(ended,), daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _beat_until(self, ended: threading.Event) -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(SiteError):  # the command goes on while the site is away
                try:
                    self.client.send_heartbeat(self.lease, self.log)
                except (LeaseLostError, TokenRefusedError):
                    self.is_lost.set()
                    return


class Worker:
    """One runner's turns at the queue."""

    def __init__(self, client: RunnerClient, settings: RerunSettings) -> None:
        self.client = client
        self.settings = settings
        self._last_news = ""

    def take_turn(self) -> float:
        """Do the next rerun if there is one, and return the seconds to wait before the next turn.

        Raise `TokenRefusedError` if there will never be another.
        """
        tested = self_test(self.settings)
        problem = (
            "" if tested.passed else one_line(tested.reason, MAX_SENTENCES_LENGTH) or "It gave no reason."
        )
        try:
            lease = self.client.take_lease(problem)
        except TokenRefusedError:
            raise
        except SiteError as error:
            self._tell(f"{error} The runner keeps trying.")
            return PAUSE_SECONDS
        if problem:
            self._tell(f"The sandbox failed its self-test, so nothing is run. {problem}")
            return PAUSE_SECONDS
        self._tell(f"Taking reruns from {self.client.site_url}, with {tested.sandbox}.")
        if lease is None:
            return POLL_SECONDS
        self._work_on(lease)
        return 0

    def _tell(self, news: str) -> None:
        """Print how the runner fares, unless that is as before."""
        if news != self._last_news:
            say(news, err=True)
        self._last_news = news

    def _work_on(self, lease: Lease) -> None:
        """Fetch, run and report. A rerun that is dropped here goes back to the queue when its lease ends."""
        heartbeats = Heartbeats(self.client, lease)
        try:
            with heartbeats.beating(), scratch_folder() as scratch:
                done = self._run(lease, self.client.fetch_workspace(lease, scratch), heartbeats)
                result = self._report(lease, done)
            say(f"Rerun {lease.rerun}: {result}.", err=True)
        except (RerunCancelledError, LeaseLostError):
            say(f"Rerun {lease.rerun} was cancelled, or has gone to another runner.", err=True)
        except (SiteError, RefusedError, OSError) as error:
            warn(f"Rerun {lease.rerun} was dropped: {error}")
            time.sleep(PAUSE_SECONDS)  # the next would most likely fare no better

    def _run(self, lease: Lease, tree: FileTree, heartbeats: Heartbeats) -> Rerun:
        try:
            return run_plan(
                lease.plan,
                tree,
                on_log=heartbeats.add_to_log,
                is_cancelled=heartbeats.is_lost.is_set,
                settings=self.settings,
            )
        except RerunCancelledError:
            raise
        except PlanError as error:
            return _could_not_run(lease, str(error), heartbeats.log)
        except Exception as error:  # one submission must not stop the runner, and then each that takes over
            warn(traceback.format_exc())
            reason = f"The runner met an error of its own ({type(error).__name__}). Its log has the details."
            return _could_not_run(lease, reason, heartbeats.log)

    def _report(self, lease: Lease, done: Rerun) -> str:
        """Send a report or, if the site refuses it, one that says why. Return the result that was kept."""
        try:
            self._send_until_answered(lease, done)
        except (LeaseLostError, TokenRefusedError):
            raise
        except SiteError as error:
            done = _could_not_run(lease, f"The site refused the runner's report. {error}", done.report.log)
            self._send_until_answered(lease, done)
        return done.report.result

    def _send_until_answered(self, lease: Lease, done: Rerun) -> None:
        while True:
            try:
                return self.client.send_report(lease, done)
            except SiteAwayError as error:
                self._tell(f"{error} The runner keeps the report, and keeps trying.")
                time.sleep(PAUSE_SECONDS)


def _could_not_run(lease: Lease, reason: str, log: str) -> Rerun:
    report = RerunReport(lease.plan, "could_not_run", reason=one_line(reason, MAX_SENTENCES_LENGTH), log=log)
    return Rerun(report, FileTree.from_contents({}))
