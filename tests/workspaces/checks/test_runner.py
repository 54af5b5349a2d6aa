import subprocess
import sys
from pathlib import Path

from tests.workspaces.checks.helpers import findings, logbook, read_revision, replication
from workspaces.checks import (
    CheckContext,
    CheckedWorkspace,
    check_workspace,
    run_checks,
    run_context_checks,
    runner,
    sort_by_usefulness,
)
from workspaces.evidence.model import Finding


def test_a_check_that_raises_says_so_and_the_others_go_on(monkeypatch):
    def failing(workspace):
        yield Finding("first", "info", "Found before the failure.")
        raise KeyError

    monkeypatch.setattr(runner, "WORKSPACE_CHECKS", {"faults": failing, **runner.WORKSPACE_CHECKS})
    revision = read_revision(replication("error <= 0.001"))
    reported = run_checks(revision.tree, revision.evidence)
    assert [finding.code for finding in reported] == ["first", "check-failed", "rule-broken"]
    assert reported[1].subject == "faults"


def test_a_flood_of_findings_is_cut_and_says_so():
    reported = findings(replication("error <= 0.001", names=[f"t{n}" for n in range(120)]))
    assert [finding.code for finding in reported] == ["rule-broken"] * 100 + ["check-limit"]
    assert len({finding.key for finding in reported}) == 101


def test_the_halves_run_apart():
    revision = read_revision(logbook("TODO: write this"))
    tree, evidence, context = revision.tree, revision.evidence, CheckContext(claims=["a", "b"])
    assert [finding.code for finding in check_workspace(CheckedWorkspace(tree, evidence))] == [
        "template-text"
    ]
    assert [finding.code for finding in run_context_checks(CheckedWorkspace(tree, evidence), context)] == [
        "fewer-claims"
    ]


def test_the_best_three_for_a_case_are_serious_its_own_and_varied():
    reported = [
        Finding("path-absent", "info", "e", targets=("a",)),
        Finding("fewer-claims", "warning", "c"),
        Finding("typed-run", "warning", "b", targets=("a",)),
        Finding("typed-run", "warning", "d", targets=("a",)),
        Finding("rule-broken", "problem", "other", targets=("b",)),
        Finding("hash-changed", "problem", "a", targets=("a", "b")),
    ]
    assert [finding.message for finding in sort_by_usefulness(reported, ["a"])] == list("abcde")
    assert sort_by_usefulness(reported)[0].message == "other"


def test_checking_a_plain_logbook_loads_no_heavy_library():
    script = """
import sys
from workspaces import readers
from workspaces.checks import run_checks, similarity, numbers
from workspaces.files.trees import FileTree
tree = FileTree.from_contents({"pages/index.md": b"# Title\\nText."})
evidence = readers.read_evidence(tree, "trackio", "")
run_checks(tree, evidence), numbers.trace_numbers(tree, evidence)
print({"numpy", "PIL", "pypdfium2", "django"} & set(sys.modules))
"""
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True) == "set()\n"
