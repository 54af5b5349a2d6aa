import pytest

from tests.workspaces.checks.helpers import findings, line_at, logbook


def table(paper, ours, note=""):
    return logbook(
        f"| Metric | Paper | Ours | Note |\n|---|---|---|---|\n| Accuracy | {paper} | {ours} | {note} |"
    )


@pytest.mark.parametrize(
    ("paper", "ours"),
    [("91.0 ± 0.4", "86.0"), ("0.90", "0.70"), ("91.0% ± 0.4", "0.86"), ("91.0 (0.4)", "**86**")],
)
def test_a_far_value_that_is_called_a_match_is_a_warning_at_its_row(paper, ours):
    files = table(paper, ours, "✅ matches")
    [finding] = findings(files, "paper-differs")
    assert finding.severity == "warning"
    assert line_at(files, finding.at).startswith("| Accuracy")


@pytest.mark.parametrize("note", ["", "does not match", "the trend matches"])
def test_an_admitted_gap_is_only_a_fact(note):
    [finding] = findings(table("0.90", "0.70", note), "paper-differs")
    assert finding.severity == "info"


@pytest.mark.parametrize(
    ("paper", "ours"),
    [
        ("91.0 ± 0.4", "90.7"),
        ("91.0 ± 0.4", "90.0 ± 1.1"),
        ("0.90", "0.88"),
        ("91%", "0.91"),
        ("0", "1"),
        ("–", "3"),
    ],
)
def test_a_near_value_or_none_is_left_alone(paper, ours):
    assert not findings(table(paper, ours, "matches"), "paper-differs")


@pytest.mark.parametrize(
    "text",
    [
        "| | F1 | AUC |\n|---|---|---|\n| Original | 0.90 | 0.95 |\n| Reproduced | 0.70 | 0.95 |",
        "| F1 (paper) | AUC (paper) | F1 (ours) | AUC (ours) |\n|-|-|-|-|\n| 0.90 | 0.95 | 0.70 | 0.95 |",
        "| F1 | Reported F1 |\n|-|-|\n| 0.70 | 0.90 |",
    ],
)
def test_the_sides_may_be_rows_or_marked_columns(text):
    [finding] = findings(logbook(text), "paper-differs")
    assert "F1” is 0.70 here, and the author quotes 0.90" in finding.message


def test_a_table_in_latex_is_read():
    rows = "Metric & Paper & Ours \\\\\n\\midrule\nF1 & $0.90 \\pm 0.01$ & \\textbf{0.70} \\\\"
    tabular = f"\\begin{{tabular}}{{lcc}}\n{rows}\n\\end{{tabular}}"
    report = (
        f"\\documentclass{{article}}\n\\begin{{document}}\n\\section{{Results}}\n{tabular}\n\\end{{document}}"
    )
    [finding] = findings({"report.tex": report, "run.py": ""}, "paper-differs")
    assert finding.at == "report.tex#L7"
