import pytest

from tests.support.notebooks import code, markdown, notebook, printed, raised
from tests.workspaces.checks.helpers import findings, places, repository

RESULT = {"results/a.csv": "a\n1\n"}
RAN = code("print(1)", printed("1"), count=1)


def cited(*cells):
    return repository({"run.ipynb": notebook(*cells), **RESULT}, "See `run.ipynb`.")


def test_a_notebook_that_ran_in_order_has_no_finding():
    files = cited(RAN, code("def show():\n    print(2)"), code("print(3)", printed("3"), count=7))
    assert [finding for finding in findings(files) if finding.code.startswith("notebook-")] == []


@pytest.mark.parametrize(
    ("cells", "finding_code", "words"),
    [
        ([code("import os"), code("print(1)")], "notebook-unrun", "None of this notebook's 2 code cells"),
        ([RAN, *[code("plt.plot(x)")] * 3], "notebook-unrun", "This cell and 2 later ones"),
        ([RAN, code("f()", raised("NameError", "no f"))], "notebook-error", "“NameError: no f”"),
        ([RAN, code("f()", raised("KeyboardInterrupt", ""))], "notebook-error", "was interrupted"),
    ],
)
def test_a_fault_is_a_warning_only_if_the_write_up_rests_on_the_notebook(cells, finding_code, words):
    [finding] = findings(cited(*cells), finding_code)
    assert (finding.severity, finding.at, finding.targets) == ("warning", "run.ipynb#cell=2", ("claim-1",))
    assert words in finding.message
    unused = repository({"run.ipynb": notebook(*cells), **RESULT})
    assert places(unused, finding_code) == [("info", "run.ipynb#cell=2")]


def test_each_notebook_has_its_line_and_the_cited_one_has_the_warning():
    files = cited(code("print(1)")) | {"a.ipynb": notebook(code("print(2)"))}
    assert places(files, "notebook-unrun") == [("warning", "run.ipynb#cell=1"), ("info", "a.ipynb#cell=1")]


@pytest.mark.parametrize(("shown", "severity"), [("rate", "warning"), ("other", "info")])
def test_an_output_older_than_a_value_it_uses_is_a_warning_in_the_write_up(shown, severity):
    text = markdown("# Reproduction\n\n## Claim 1: it is fast\n\n**Verdict: verified**")
    report = notebook(text, code("rate = 2", count=9), code(f"print({shown})", printed("1"), count=3))
    assert places({"report.ipynb": report}, "notebook-order") == [(severity, "report.ipynb#cell=3")]


def test_errors_are_warnings_in_three_notebooks_and_eight_are_listed():
    broken = notebook(code("f()", raised("NameError", "no f")))
    reported = findings(repository({f"{name}.ipynb": broken for name in "abcdefghij"}), "notebook-error")
    assert [finding.severity for finding in reported] == ["warning"] * 3 + ["info"] * 5
    assert "Not listed: 2 more" in reported[-1].message


def test_the_crash_of_a_script_that_a_cell_starts():
    crash = 'Traceback (most recent call last):\n  File "a.py", line 1\nOSError: no file\n'
    [finding] = findings(cited(code("!python a.py", printed(crash), count=1)), "notebook-error")
    assert "“OSError: no file”" in finding.message
    assert not findings(cited(code("!python a.py", printed(f"{crash}Done\n"), count=1)), "notebook-error")


def test_output_that_stops_midway():
    [finding] = findings(cited(code("fit()", printed("Epoch 1/50\nEpoch 2/50\n"))), "notebook-unrun")
    assert "stops at step 2 of 50" in finding.message
    assert not findings(cited(code("fit()", printed("Epoch 50/50\n"))), "notebook-unrun")
    assert not findings(cited(code("fit()", printed("Epoch 2/50\n"), count=1)), "notebook-unrun")


@pytest.mark.parametrize(("count", "expected"), [(4, [("info", "run.ipynb#cell=2")]), (2, [])])
def test_a_model_that_may_have_been_trained_twice(count, expected):
    files = cited(code("model = Net()", count=1), code("model.fit(x)", printed("0.9"), count=count))
    assert places(files, "notebook-order") == expected


def test_a_plot_older_than_the_cell_that_feeds_it():
    files = cited(code("losses, scores = run()", count=5), code("plot(scores)", printed("Figure"), count=2))
    [finding] = findings(files, "notebook-order")
    assert "cell 1, which sets scores" in finding.message
