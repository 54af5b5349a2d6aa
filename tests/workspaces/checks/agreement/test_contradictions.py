import pytest

from reproof.demo.builders import run_cell
from tests.workspaces.checks.helpers import findings, line_at, logbook, repository

TABLE = (
    "| Model | Accuracy | Coverage |\n|---|---|---|\n| A | 0.91 | 0.95 |\n| B | {} | 0.88 |\n"
    "| C | 0.82 | 0.93 |\n\n"
)


def messages(code, says, files=None):
    return [finding.message for finding in findings(repository(files or {}, says), code)]


def test_significant_against_the_files():
    says = "Our method yields significant improvements. It significantly outperforms the baseline."
    [message] = messages(
        "not-significant", says, {"results/stats.txt": "Task P-value: 0.7583\nQA P-value: 0.5754"}
    )
    assert "the least of 2 is 0.575 (line 2 of results/stats.txt)" in message
    assert not messages(
        "not-significant", says, {"results/stats.txt": "Task P-value: 0.75\nQA P-value: 0.004"}
    )
    assert not messages("not-significant", says, {"results/run.json": '{"p": 0.5}'})


@pytest.mark.parametrize(
    ("says", "count"),
    [
        ("The gain is significant (p = 0.21).", 1),
        ("The gain is statistically significant ($p > 0.05$).", 1),
        ("The gain is significant (p = 0.021).", 0),
        ("The gain is significant (p = 0.21 before, p < 0.001 after).", 0),
        ("The gain is not significant (p = 0.21).", 0),
        ("The gain is significant at α = 0.1 (p = 0.08).", 0),
        ("Is the gain significant (p = 0.21)?", 0),
    ],
)
def test_significant_against_the_p_value_beside_it(says, count):
    assert len(messages("not-significant", says)) == count


@pytest.mark.parametrize(
    ("wrong", "right", "fact"),
    [
        ("It solves 90% (43/50).", "It solves 86% (43/50).", "43 of 50 is 86.0%"),
        ("It gets 43 of 50 correct (90.0%).", "Its error is 43 of 50 (14%).", "43 of 50 is 86.0%"),
        ("It passes: 0.072 < 0.05.", "It fails, as we do not have 0.072 < 0.05.", "0.072 is the greater"),
        (
            "It goes from 80.0% to 84.0% (+9.0%).",
            "It goes from 80.0% to 84.0% (+5.0%).",
            "the difference is 4.0",
        ),
        ("The loss fell from 0.31 to 0.42.", "The loss rose from 0.31 to 0.42.", "that is a rise"),
        (
            "They match to 4 dp (0.7025 vs 0.703).",
            "They match to 3 dp (0.7025 vs 0.703).",
            "differ by 0.0005",
        ),
    ],
)
def test_arithmetic(wrong, right, fact):
    [message] = messages("arithmetic-differs", wrong)
    assert fact in message
    assert not messages("arithmetic-differs", right)


def ladder(last_error, says="The error is below the target at every step."):
    errors = ["2.1e-9", "3.4e-9", "4.2e-9", last_error]
    output = "\n".join(
        f"step {step}: error={error}, target 1.0e-{step + 3}" for step, error in enumerate(errors)
    )
    return logbook(run_cell("python ladder.py", output), says)


def test_every_case_against_the_pages_own_output():
    files = ladder("4.8e-5")
    [finding] = findings(files, "exception-shown")
    assert line_at(files, finding.at).startswith("The error is below")
    assert "in 1 of 4 rows error is above the target" in finding.message
    assert not findings(ladder("4.8e-9"), "exception-shown")
    assert not findings(
        ladder("4.8e-5", "It is below the target at every step but the last."), "exception-shown"
    )


def test_all_tests_pass_against_the_last_output():
    failed, passed = run_cell("pytest", "1 failed, 7 passed"), run_cell("pytest", "8 passed")
    [finding] = findings(logbook(failed, "All 8 tests pass."), "exception-shown")
    assert "1 failed, 7 passed" in finding.message
    assert not findings(logbook(failed, passed, "All 8 tests pass."), "exception-shown")


def test_a_bound_against_its_table():
    [message] = messages("exception-shown", TABLE.format("0.87") + "Every model has coverage above 0.90.")
    assert "line 10 of README.md has 0.88, which is below 0.90" in message
    assert not messages("exception-shown", TABLE.format("0.87") + "Every model has coverage above 0.85.")


def test_a_ranking_against_its_table():
    [message] = messages(
        "ranking-differs", TABLE.format("0.87") + "We find A > B > C on accuracy and coverage."
    )
    assert "Coverage has 0.95, 0.88, 0.93" in message
    assert not messages("ranking-differs", TABLE.format("0.87") + "We find A > B > C on accuracy.")


def test_a_bold_cell_that_is_not_the_best():
    table = (
        "The best is in bold.\n\n| Model | Accuracy |\n|---|---|\n| A | 0.91 |\n| B | **{}** |\n| C | 0.82 |"
    )
    [message] = messages("ranking-differs", table.format("0.87"))
    assert "0.87 lies between 0.82 and 0.91" in message
    assert not messages("ranking-differs", table.format("0.93"))
    assert not messages("ranking-differs", table.format("0.87").replace("The best", "Ours"))
