import re

import pytest

from reproof.demo.builders import cell, run_cell
from tests.workspaces.checks.helpers import (
    PAGE,
    findings,
    line_at,
    logbook,
    logbook_with_pages,
    places,
    read_revision,
    repository,
)

OUTPUT = "delta=1e-1: K=987, G=79.1\ndelta=1e-2: K=3843, G=177.4\ndone in 3s"
RUN = re.sub(r'"duration_s": [\d.]+', '"duration_s": 262.45', run_cell("python ladder.py", OUTPUT))
ARTIFACT = cell("A table", "artifact", path="results/ladder.csv")
TABLE = "delta,K,G\n0.1,987,79.087\n0.01,3843,177.357\n"
JOB = "https://huggingface.co/jobs/someone/0123456789abcdef01234567"


def test_an_artifact_that_differs_from_its_run():
    files = logbook(RUN, ARTIFACT)
    assert findings(files | {"results/ladder.csv": TABLE}, "artifact-differs") == []
    [finding] = findings(files | {"results/ladder.csv": TABLE.replace("3843", "3901")}, "artifact-differs")
    assert finding.at == "results/ladder.csv#L3"
    assert "K = 3901, but the run credited with it printed 3843" in finding.message


def test_a_json_artifact_is_compared_by_names_and_only_with_the_last_run():
    artifact = cell("A result", "artifact", path="results/a.json")
    result = {"results/a.json": '{\n"n": 200,\n"bias": 0.1234,\n"error": 0.456,\n"seconds": 9.99\n}'}
    first, second = (
        run_cell("python a.py", f"n=200\nbias: 0.123\nerror: {e}\nseconds=1.23") for e in (0.789, 0.456)
    )
    assert places(logbook(first, artifact) | result, "artifact-differs") == [("warning", "results/a.json#L4")]
    assert findings(logbook(first, artifact, second, artifact) | result, "artifact-differs") == []


@pytest.mark.parametrize(
    ("says", "outcome", "count"),
    [
        (f"The values are from {JOB}.", "timed out", 1),
        ("The large values are from GPU Job #2.", "cancelled", 1),
        (f"The values are from {JOB}.", "completed", 0),
        (f"{JOB} timed out, so the values are from a laptop.", "timed out", 0),
    ],
)
def test_a_claim_that_cites_a_job_which_only_another_page_says_failed(says, outcome, count):
    files = logbook_with_pages({"Claim 1: speed": says, "Conclusion": f"| {JOB} | {outcome} |"})
    assert [line_at(files, finding.at) for finding in findings(files, "run-failed")] == [says] * count


def test_a_claim_stated_to_hold_whose_script_never_finished():
    crash = run_cell("python a.py --full", "Killed", exit_code=137)
    assert places(logbook("**Verdict: verified**", crash), "run-failed") == [("warning", f"{PAGE}#cell=2")]
    assert findings(logbook("**Verdict: inconclusive**", crash), "run-failed") == []
    assert findings(logbook("**Verdict: verified**", crash, run_cell("python a.py", "1")), "run-failed") == []


def test_a_log_that_ends_in_a_crash():
    log = "epoch 1\nTraceback (most recent call last):\n  File a.py\nRuntimeError: out of memory\n"
    assert places(repository({"logs/a.log": log}), "run-failed") == [("warning", "logs/a.log#L4")]
    assert findings(repository({"logs/a.log": log + "epoch 1\nepoch 2\ndone\n"}), "run-failed") == []


@pytest.mark.parametrize(
    ("cells", "severity", "words"),
    [
        (["It holds."], "warning", "no other of the same command"),
        ([f"```\n{OUTPUT.replace('987', '900')}\n```"], "warning", "now stands here with no recorded run"),
        ([RUN.replace("987", "900")], "warning", "now shows other numbers"),
        ([run_cell("python ladder.py", "Killed", exit_code=1)], "info", "another of the same command"),
    ],
)
def test_a_recorded_run_that_is_gone_or_changed(cells, severity, words):
    [finding] = findings(logbook(*cells), "run-dropped", previous=read_revision(logbook(RUN)))
    assert (finding.severity, finding.targets) == (severity, ("claim-1-speed",))
    assert words in finding.message


def test_a_run_that_moved_or_only_probed_the_machine_is_no_drop():
    previous = read_revision(logbook(RUN, run_cell("nvidia-smi", "40 MiB")))
    moved = logbook_with_pages({"Claim 1: speed": "It holds.", "Methods": RUN})
    assert findings(moved, "run-dropped", previous=previous) == []
