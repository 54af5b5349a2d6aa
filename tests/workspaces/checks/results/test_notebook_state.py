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


def test_many_notebooks_are_one_finding_at_the_cited_one():
    files = cited(code("print(1)")) | {"a.ipynb": notebook(code("print(2)"))}
    [finding] = findings(files, "notebook-unrun")
    assert (finding.at, "a.ipynb" in finding.message) == ("run.ipynb#cell=1", True)


@pytest.mark.parametrize(("shown", "severity"), [("rate", "warning"), ("other", "info")])
def test_an_output_older_than_a_value_it_uses_is_a_warning_in_the_write_up(shown, severity):
    text = markdown("# Reproduction\n\n## Claim 1: it is fast\n\n**Verdict: verified**")
    report = notebook(text, code("rate = 2", count=9), code(f"print({shown})", printed("1"), count=3))
    assert places({"report.ipynb": report}, "notebook-order") == [(severity, "report.ipynb#cell=3")]


def test_errors_are_reported_in_up_to_three_notebooks():
    broken = notebook(code("f()", raised("NameError", "no f")))
    reported = findings(repository({f"{name}.ipynb": broken for name in "abcd"}), "notebook-error")
    assert [finding.at for finding in reported] == [f"{name}.ipynb#cell=1" for name in "abc"]
    assert "d.ipynb" in reported[-1].message
