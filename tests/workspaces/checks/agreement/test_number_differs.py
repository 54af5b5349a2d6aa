import json

import pytest

from reproof.demo.builders.pdfs import paper_pdf
from tests.support.notebooks import code, markdown, notebook, printed
from tests.support.showing import repository as with_pages
from tests.workspaces.checks.helpers import findings, line_at, repository
from workspaces.checks import run_checks

SCORES = "model,accuracy,loss\nlinear,0.8127,0.4413\nforest,0.8652,0.3871\nnetwork,0.9034,0.2958\n"
ROWS = [("Linear", "0.813", "0.441"), ("Forest", "{}", "0.387"), ("Network", "0.903", "0.296")]
MARKDOWN = "| Model | Accuracy | Loss |\n|---|---|---|\n" + "\n".join(
    f"| {' | '.join(row)} |" for row in ROWS
)
HTML = "<table><tr><th>Model<th>Accuracy<th>Loss\n" + "\n".join(f"<tr><td>{'<td>'.join(row)}" for row in ROWS)
LATEX = (
    "\\begin{{tabular}}{{lcc}}\\toprule Model & Accuracy & Loss \\\\ \\midrule\n"
    + "".join(f"{' & '.join(row)} \\\\\n" for row in ROWS)
    + "\\end{{tabular}}"
)
PLAIN = "Model Accuracy Loss\n" + "\n".join(map(" ".join, ROWS))


def differences(files, *pages):
    found = run_checks(*with_pages(files, *pages))
    assert "check-failed" not in [finding.code for finding in found]
    return [finding for finding in found if finding.code == "number-differs"]


@pytest.mark.parametrize(
    ("path", "table", "at"),
    [("README.md", MARKDOWN, "#L4"), ("README.md", HTML, "#L3"), ("main.tex", LATEX, "#L3")],
)
def test_a_cell_differs_from_its_row_and_column(path, table, at):
    [finding] = differences({path: table.format("0.885"), "scores.csv": SCORES}, path)
    assert finding.at == path + at
    assert "gives 0.885, where line 3 of scores.csv has 0.8652 for accuracy" in finding.message
    assert not differences({path: table.format("0.865"), "scores.csv": SCORES}, path)


def test_a_table_in_a_pdf():
    def found(cell):
        return differences({"a.pdf": paper_pdf([PLAIN.format(cell)]), "scores.csv": SCORES}, "a.pdf")

    assert [finding.at for finding in found("0.885")] == ["a.pdf#page=1"]
    assert not found("0.865")


def test_a_notebook_says_other_than_it_printed():
    def found(accuracy):
        cells = [
            code("fit()", printed("forest accuracy: 0.8652")),
            markdown(f"The forest has accuracy {accuracy}."),
        ]
        return differences({"a.ipynb": notebook(*cells)}, "a.ipynb")

    [finding] = found("0.891")
    assert (finding.at, "cell 1 of a.ipynb has 0.8652" in finding.message) == ("a.ipynb#cell=2", True)
    assert not found("0.865")


def test_a_stale_table_is_one_finding():
    stale = "model,accuracy,loss\nlinear,0.7927,0.4413\nforest,0.8452,0.3871\nnetwork,0.8834,0.2958\n"
    [finding] = differences({"README.md": MARKDOWN.format("0.865"), "scores.csv": stale}, "README.md")
    assert "2 more numbers here differ too" in finding.message


@pytest.mark.parametrize(
    "sentence",
    [
        "The forest has accuracy 0.866.",  # rounded up
        "The forest has accuracy of about 0.88.",
        "The paper reports that the forest has accuracy 0.885.",
        "If the forest has accuracy 0.885, the claim holds.",
        "The transformer has accuracy 0.885.",
    ],
)
def test_what_is_no_difference(sentence):
    assert not findings(repository({"results/scores.csv": SCORES}, sentence), "number-differs")


def test_a_sentence_differs_from_its_result():
    files = repository({"results/scores.csv": SCORES}, "The forest has accuracy 88.5%.")
    [finding] = findings(files, "number-differs")
    assert "88.5%" in line_at(files, finding.at)
    assert finding.targets


def test_two_pages_differ_on_one_cell():
    def found(cell):
        return differences(
            {"README.md": MARKDOWN.format("0.865"), "main.tex": LATEX.format(cell)}, "README.md", "main.tex"
        )

    [finding] = found("0.885")
    assert "gives 0.865, where line 3 of main.tex has 0.885 for Forest, Accuracy" in finding.message
    assert not found("0.87")


def test_prose_differs_from_a_table():
    def found(accuracy):
        page = f"{MARKDOWN.format('0.865')}\n\nThe forest reaches an accuracy of {accuracy}."
        return differences({"README.md": page}, "README.md")

    assert [finding.at for finding in found("88.5%")] == ["README.md#L7"]
    assert not found("86.5%")


@pytest.mark.parametrize(
    ("wrong", "right", "results", "other"),
    [
        (
            "Over five seeds the loss is 0.4413.",
            "Over three seeds the loss is 0.4413.",
            {"seeds": [0, 1, 2], "loss": 0.4413},
            "has 3 seeds",
        ),
        (
            "We ran 30 tasks, and all 30 ended. The sample is small (n = 29).",
            "We ran 30 tasks, and all 30 ended. The sample is small (n = 30).",
            {"n": 30},
            "has 30 for n",
        ),
        (
            "Its accuracy is 18/20.",
            "Its accuracy is 15/20.",
            [{"id": number, "correct": number < 15} for number in range(20)],
            "has 15 of 20 for correct",
        ),
    ],
)
def test_a_stated_count(wrong, right, results, other):
    files = {"results/run.json": json.dumps(results)}
    [finding] = findings(repository(files, wrong), "number-differs")
    assert other in finding.message
    assert not findings(repository(files, right), "number-differs")


def test_a_table_without_a_source():
    table = MARKDOWN.format("0.865")
    other = {"results/other.json": '{"seconds": 12.5}'}
    [finding] = findings(repository(other, table), "table-unsourced")
    assert (finding.severity, finding.at) == ("warning", "README.md#L9")
    assert "6 of the 6 results" in finding.message
    assert not findings(repository({"results/scores.csv": SCORES}, table), "table-unsourced")
    assert not findings(repository(other, f"The paper's results:\n\n{table}"), "table-unsourced")
    [unread] = findings(repository(other | {"results/scores.npy": "x"}, table), "table-unsourced")
    assert (unread.severity, "results/scores.npy" in unread.message) == ("info", True)


def test_a_table_of_which_a_part_has_no_source():
    table = "| Model | Score |\n|-|-|\n| A | 0.81234 |\n| B | 0.72345 |\n| C | 0.63456 |\n| D | 0.54567 |"
    [finding] = findings(repository({"results/a.json": "[0.81234, 0.72345]"}, table), "table-unsourced")
    assert (finding.severity, finding.at) == ("info", "README.md#L11")


def test_a_passage_without_a_source():
    says = "The energy kept is 0.98892 and the error 0.03271."
    [finding] = findings(repository({"results/a.json": "[12.5]"}, says), "number-unsourced")
    assert (finding.severity, finding.at) == ("info", "README.md#L7")
    assert not findings(repository({"results/a.json": "[0.98892, 0.03271]"}, says), "number-unsourced")
