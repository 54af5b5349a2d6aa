import difflib

import pytest

from reproof.demo.builders import run_cell
from tests.workspaces.checks.helpers import findings, logbook, logbook_with_pages, read_revision, replication
from workspaces.checks.revisions.changes import compare_revisions, diff_file
from workspaces.files.trees import FileTree

METRICS = {"error": "0.004", "r2": "0.99", "support_match": True}


def findings_after_change(old, new):
    return findings(new, previous=read_revision(old))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("error <= 0.01", "error <= 0.05"),
        ("0.01", "5%"),
        ("error < 0.01", "error <= 0.01"),
        ("r2 >= 0.95", "r2 ≥ 0.9"),
        ("error <= 0.01; r2 >= 0.9", "error <= 0.01"),
        ("support exact; error <= 0.01", "error <= 0.01"),
        ("error <= 0.01", "roughly the same"),
        ("error <= 0.01", ""),
        ("buckets within 1 pp", "buckets within 3 pp"),
    ],
)
def test_a_loosened_tolerance(old, new):
    [finding] = findings_after_change(replication(old, METRICS), replication(new, METRICS))
    assert (finding.code, finding.severity, finding.targets) == ("tolerance-loosened", "warning", ("t1",))


@pytest.mark.parametrize("new", ["error <= 0.005", "error≤1%", "1e-2", "error < 0.01; r2 > 0.9"])
def test_a_tolerance_that_is_tightened_or_reworded(new):
    assert findings_after_change(replication("error <= 0.01", METRICS), replication(new, METRICS)) == []


def test_loosening_that_turns_a_miss_into_a_pass_is_a_problem():
    [finding] = findings_after_change(
        replication("error <= 0.001", METRICS), replication("error <= 0.01", METRICS)
    )
    assert finding.severity == "problem"
    assert "does not meet the earlier rule" in finding.message


def test_a_dropped_target():
    [finding] = findings_after_change(replication(names=("t1", "t2")), replication())
    assert (finding.code, finding.subject) == ("target-dropped", "t2")
    assert findings_after_change(replication(), replication(names=("t1", "t2"))) == []


def test_a_renamed_claim_page_is_not_dropped():
    assert (
        findings_after_change(
            logbook_with_pages({"Claim 1: a": "It is 0.3125."}),
            logbook_with_pages({"Claim 1: b": "We got 0.3125."}),
        )
        == []
    )


def test_a_dropped_metric():
    [finding] = findings_after_change(
        replication(metrics=METRICS), replication(metrics={"error": "0.002", "support_match": True})
    )
    assert (finding.code, finding.targets) == ("result-dropped", ("t1",))
    assert "the metrics r2." in finding.message


def test_results_dropped_from_a_page():
    old = logbook("Error rose from 3.06 to 3.71. See out/a.csv.", run_cell("python a.py", "control=0.5"))
    finding, run = findings_after_change(old | {"out/a.csv": "x\n1\n"}, logbook("A small study agrees."))
    assert run.code == "run-dropped"
    assert "the metrics control; the numbers 3.06, 3.71; the files out/a.csv." in finding.message


def test_a_new_value_is_not_a_dropped_result():
    old, new = (logbook(f"The error is {n}.", run_cell("python a.py", f"error={n}")) for n in (0.312, 0.298))
    assert [(found.code, found.severity) for found in findings_after_change(old, new)] == [
        ("run-dropped", "info")
    ]


@pytest.mark.parametrize(
    ("restated", "codes"),
    [
        ("0.35", []),
        ("0.3521", []),
        ("35.2%", []),
        ("35%", []),
        ("0.4", ["result-dropped"]),
        ("0.36", ["result-dropped"]),
    ],
)
def test_a_number_with_other_digits_is_not_a_dropped_result(restated, codes):
    reported = findings_after_change(logbook("The error is 0.352."), logbook(f"We find about {restated}."))
    assert [finding.code for finding in reported] == codes


def test_a_metric_past_those_that_a_case_lists_is_not_dropped():
    epochs = "".join(f"epoch={number}\n" for number in range(600))
    old, new = (logbook(run_cell("python a.py", f"{log}error=0.1")) for log in ("", epochs))
    assert "result-dropped" not in [finding.code for finding in findings_after_change(old, new)]


def test_the_comparison_of_two_revisions():
    old, new = replication(names=("t1", "t2")), replication("error <= 0.1", names=("t1", "t3"))
    changes = compare_revisions(read_revision(old), read_revision(new))
    assert "src/t3.py" in changes.files_added
    assert "src/t2.py" in changes.files_removed
    assert "spec/reproduction_matrix.csv" in changes.files_changed
    assert "src/t1.py" not in changes.files_changed
    assert [[target.id for target in ts] for ts in (changes.targets_added, changes.targets_dropped)] == [
        ["t3"],
        ["t2"],
    ]
    [rule] = changes.rules_changed
    assert (rule.target, rule.after, rule.loosened) == ("t1", "error <= 0.1", ("error <= 0.05",))


def diff_of_lines(old, new, **options):
    trees = (
        FileTree.from_contents({"a": "\n".join(lines).encode()} if lines else {}) for lines in (old, new)
    )
    return diff_file(*trees, "a", **options)


@pytest.mark.parametrize("place", [0, 2, 30_000, 49_999])
def test_a_diff_finds_a_change_anywhere_in_a_long_file(place):
    old = [str(number) for number in range(50_000)]
    new = [*old[:place], "new", "lines", *old[place + 1 :]]
    diff = diff_of_lines(old, new)
    assert list(diff.lines) == list(difflib.unified_diff(old, new, lineterm=""))[2:]
    assert not diff.note


def test_a_diff_is_bounded_and_says_so():
    diff = diff_of_lines([], ["x" * 900] * 50, max_lines=10)
    assert (len(diff.lines), len(diff.lines[1]), diff.note) == (10, 501, "Later changes are not shown.")
    assert "not text" in diff_of_lines(["a"], ["\0"]).note
