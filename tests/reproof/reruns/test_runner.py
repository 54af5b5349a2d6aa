"""Real runners in processes of their own, with the real sandbox."""

import json
import os
import select
import signal
import sys
from pathlib import Path

from tests.support import needs
from tests.support.running import Site, free_port, wait_for

SUBMIT = """
from reviews.challenges import challenges
from tests.support.reruns import rerunning
owner = memberships.site_owner()
rerunning.queue(owner, rerunning.submit_work(owner, challenges.create_challenge(owner, "Spring")))
"""
QUEUE_SLEEPER = """
from tests.support.reruns import rerunning
plan = rerunning.Plan("echo sleeping; sleep 250")
rerunning.queue(memberships.site_owner(), Case.objects.get(position=2), plan)
"""
TURN = "Challenge.objects.update(allows_reruns={})"
WAIT = """
from tests.support.running import wait_for
wait_for(lambda: Rerun.objects.filter({}).exists())
"""
CANCEL = """
from reviews.reruns import asking
asking.cancel_rerun(memberships.site_owner(), Rerun.objects.get(state="running"))
"""
SIGN = """
import io
from tests.support import acting
from workspaces.files import pdfs
_, pdf = acting.issue(memberships.site_owner(), Submission.objects.get())
open("report.pdf", "wb").write(pdf)
print(pdfs.read_attachment(io.BytesIO(pdf), "review.json").decode())
"""


def local_runners_of(server):
    children = [
        pid
        for listing in Path(f"/proc/{server.pid}/task").glob("*/children")
        for pid in listing.read_text().split()
    ]
    return [int(pid) for pid in children if b"reproof.reruns" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def test_a_rerun_goes_through_a_separate_runner_into_a_signed_report(site, tmp_path):
    needs.pango()
    needs.program("bwrap")
    site.environment["REPROOF_LOCAL_RUNNER"] = "off"
    site.shell(SUBMIT)
    token = site.run("runner-token", "elsewhere").stdout.strip()
    port, log = free_port(), tmp_path / "runner.log"
    (tmp_path / "elsewhere").mkdir()
    elsewhere = Site(tmp_path / "elsewhere", REPROOF_TOKEN=token)
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "reproof",
        "runner",
        "--url",
        f"http://127.0.0.1:{port}",
    ]

    with log.open("w") as output, elsewhere.started(command, stderr=output) as runner:
        wait_for(lambda: "The runner keeps trying" in log.read_text())  # the site is not up yet
        with site.serving("--port", str(port)):
            site.shell(QUEUE_SLEEPER + WAIT.format("live_log__contains='\\nsleeping'") + CANCEL)
            wait_for(lambda: "Rerun 2 was cancelled" in log.read_text())
            assert local_runners_of(site.server) == []
            site.run("runner-token", "elsewhere", "--revoke")
            assert runner.wait(60) == 2

    assert (" django" in log.read_text(), elsewhere.data.exists()) == (False, False)
    (signed,) = json.loads(site.shell(SIGN))["reruns"]
    assert (signed["runner"], signed["outcome"], signed["anchors"][0]["value"]) == (
        "elsewhere",
        "different",
        "0.048",
    )
    assert "bubblewrap" in signed["versions"]["sandbox"]
    site.run("backup", "site.zip")
    elsewhere.run("restore", tmp_path / "site.zip")
    elsewhere.run("fsck")
    assert "It is the current report" in elsewhere.run("verify", tmp_path / "report.pdf").stdout


def test_serve_has_a_runner_only_while_reruns_are_on_and_never_leaves_it_behind(site):
    needs.program("bwrap")
    site.environment["REPROOF_SECRET_KEY"] = "a secret of the site's own, " * 3
    site.shell(SUBMIT + TURN.format(False))
    with site.serving():
        assert local_runners_of(site.server) == []
        site.shell(TURN.format(True) + WAIT.format("outcome='different', runner__is_local=True"))
        (pid,) = local_runners_of(site.server)
        assert b"REPROOF_SECRET_KEY" not in Path(f"/proc/{pid}/environ").read_bytes()
        site.shell(TURN.format(False))
        wait_for(lambda: not Path(f"/proc/{pid}").exists())

        site.shell(TURN.format(True))
        (pid,) = wait_for(lambda: local_runners_of(site.server))
        watched = os.pidfd_open(pid)
        site.server.send_signal(signal.SIGKILL)
        assert select.select([watched], [], [], 60)[0] == [watched]
        os.close(watched)
