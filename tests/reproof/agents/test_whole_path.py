"""From an agent's first command to a signed report, with real MCP processes and the real sandbox."""

import re
import sys

import pytest
from mcp import StdioServerParameters

from reproof.reruns.client import RunnerClient
from reproof.reruns.working import Worker
from reviews.accounts import tokens
from reviews.models import Submission
from reviews.reruns import runners
from reviews.reruns.proposals import proposals_for_case
from tests.reproof.agents.connecting import connected
from tests.support import acting, making, releasing
from tests.support.reruns import rerunning

pytestmark = pytest.mark.e2e

EXPERIMENT = """import json
error = abs(sum(1 / n**2 for n in range(1, 100)) / 1.6449340668 - 1)
with open("results/wave.json", "w") as file:
    json.dump({"rel_error": round(error, 4)}, file)
"""
WRITE_UP = """# Wave networks

## Claim 1: the wave equation error is below 1%

The error is 0.0061, in `results/wave.json`.

![The error](results/wave.svg)
"""
RUN = "mkdir -p results && python3 experiment.py"


def process(*arguments, **environment):
    command = ["-m", "reproof", *map(str, arguments)]
    return connected(StdioServerParameters(command=sys.executable, args=command, env=environment))


def record_a_reproduction(folder):
    folder.mkdir()
    with process("record", "--work-dir", folder) as agent:
        agent.call("write_file", path="experiment.py", content=EXPERIMENT)
        assert "FileNotFoundError" in agent.call("execute_cmd", cmd="python3 experiment.py")
        agent.call("execute_cmd", cmd=RUN)
        agent.call("write_file", path="plot.sh", content="echo '<svg/>' > results/wave.svg")
        agent.call("execute_cmd", cmd="sh plot.sh")
        agent.call("write_file", path="README.md", content=WRITE_UP)
        agent.call("export_log")


def test_a_recorded_work_is_submitted_rerun_judged_and_signed(
    owner, reviewer, submitter, challenge, live_server, sandbox_settings, commands, tmp_path
):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    rerunning.turn_on(owner, challenge)
    work = tmp_path / "work"
    record_a_reproduction(work)

    token = tokens.create_token(submitter, "an agent", is_agent=True)
    with process("mcp", "--url", live_server.url, REPROOF_TOKEN=token) as agent:
        assert "0 problems" in agent.call("check_workspace", path=str(work))
        uploaded = agent.call("submit", path=str(work), paper=making.PAPER)
        acting.run_jobs()
        assert "is imported" in agent.call("get_job", job=int(re.search(r"Job (\d+)", uploaded)[1]))
        submission = Submission.objects.get()
        case = acting.case_of(submission)

        plan = proposals_for_case(case)[0].plan
        assert (plan.command, plan.outputs) == (RUN, ("results/wave.json",))
        rerun = rerunning.queue(reviewer, case, plan)
        runner = RunnerClient(live_server.url, runners.create_runner("lab"), uses_proxy=False)
        Worker(runner, sandbox_settings).take_turn()
        rerun.refresh_from_db()
        assert rerun.outcome == "same"

        acting.judge(reviewer, case, "verified", "The rerun gives the same error.")
        releasing.release(owner, challenge)
        feedback = agent.call("get_feedback", submission=submission.pk)
        assert ("Claim 1: Verified" in feedback, "- wave: within | 0.0061" in feedback) == (True, True)

    _, pdf = acting.issue(owner, submission)
    printed = " ".join(acting.pages_of(pdf))
    for words in ("event 3 of the trace wrote wave.json", "Same results", "The rerun gives the same error."):
        assert words in printed
    report = making.write(tmp_path / "report.pdf", pdf)
    assert commands.run("verify", report, "--workspace", work).stdout.startswith("Valid.")
