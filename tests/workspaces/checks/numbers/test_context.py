import json

import pytest

from tests.workspaces.checks.helpers import read_revision, repository
from workspaces.checks import CheckedWorkspace, check_workspace
from workspaces.checks.numbers import trace_numbers, tracer, tracing_of
from workspaces.checks.written_tables import find_written_tables


def traced(says, **results):
    files = {f"results/{name.replace('_', '.')}": text for name, text in results.items()}
    revision = read_revision(repository(files, says))
    return trace_numbers(revision.tree, revision.evidence).numbers


def test_the_checks_and_the_analysis_share_one_tracing():
    revision = read_revision(repository({"results/a.json": "[0.3125]"}, "It is 0.3125."))
    workspace = CheckedWorkspace(revision.tree, revision.evidence)
    tracing = tracing_of(workspace)
    check_workspace(workspace)
    assert tracing_of(workspace) is tracing
    assert [number.result for number in tracing.numbers] == ["traced"]


def test_the_words_of_a_sentence_choose_the_key():
    scores = json.dumps({"linear": {"loss": 0.86}, "forest": {"loss": 0.4, "accuracy": 0.86}})
    [number] = traced("The forest has an accuracy of 86%.", a_json=scores)
    assert (number.result, number.source.key) == ("traced", "forest.accuracy")
    assert traced("The share of heads is 86%.", a_json=scores)[0].result == "too_short"


def test_a_tables_labels_choose_the_row_and_the_column():
    table = "| Model | Recall |\n|---|---|\n| Forest | 0.75 |"
    [number] = traced(table, a_csv="model,precision,recall\nlinear,0.75,0.75\nforest,0.75,0.75\n")
    assert (number.result, number.source.at, number.source.key) == ("traced", "results/a.csv#L3", "recall")


def test_context_rescues_a_number_in_a_crowd():
    crowd = "\n".join(f"step {step} loss={step * 7919 % 60_000 / 60_000:.5f}" for step in range(60_000))
    says = "The final accuracy is 0.913. The drift is 0.914."
    found, chance = traced(says, train_log=crowd, z_json='{"accuracy": 0.9131}')
    assert (found.result, found.source.at, chance.result) == (
        "traced",
        "results/z.json#/accuracy",
        "too_short",
    )


def test_the_file_that_the_sentence_names_comes_first():
    says = "It is 0.3125 in `z.json`. It is 0.3125 in `a.json`."
    numbers = traced(says, a_json="[0.3125]", z_json="[0.3125]")
    assert [number.source.at for number in numbers] == ["results/z.json#/0", "results/a.json#/0"]


@pytest.mark.parametrize(
    ("says", "results", "derivation"),
    [
        ("The forest gets 86% correct.", {"forest": {"correct": 43, "total": 50}}, "43 of 50"),
        ("The forest has an error of 14.2%.", {"forest": {"accuracy": 0.858}}, "1 − 0.858"),
        (
            "The forest has a length of 163.8.",
            {"forest": {"lengths": [150, 160.4, 181]}},
            "the mean of 3 values",
        ),
        (
            "The forest has a loss of 0.427.",
            [{"model": model, "loss": loss} for model in ("forest", "linear") for loss in (0.4, 0.41, 0.47)],
            "the mean of 3 rows",
        ),
        ("A gain of 0.0525, from 0.8127 to 0.8652.", [0.8127, 0.8652], "0.8652 − 0.8127"),
        ("It is 2.97× faster, at 12.34 against 36.65.", [12.34, 36.65], "36.65 ÷ 12.34"),
    ],
)
def test_derivations(says, results, derivation):
    number = traced(says, a_json=json.dumps(results))[0]
    assert (number.result, number.label) == ("traced", f"worked out as {derivation}")


def test_a_near_miss_has_its_near_value():
    [number] = traced("The forest has accuracy 0.885.", a_json='{"forest": {"accuracy": 0.8652}}')
    assert (number.result, number.near.key, number.label) == (
        "no_source",
        "forest.accuracy",
        "near miss of 0.8652",
    )


@pytest.mark.parametrize(
    ("says", "quoted"),
    [
        ("The paper reports 0.91, but we get 0.88.", [True, False]),
        ("We get 0.88 (paper: 0.91 ± 0.02), and then 0.89.", [False, True, True, False]),
        ("It is 0.88 against the paper's 0.91.", [False, True]),
        ("It is 0.88, and 0.91 in the original paper.", [False, True]),
        ("This paper reports 0.88.", [False]),
        (
            '## Claim text\n"It is small (0.77 vs.\ntuned 1.08). All are 0.91." We get 0.88.',
            [True] * 3 + [False],
        ),
        ('## Output\n"loss 0.88" was printed.', [False]),
        (
            "| Task | Ours | Paper | Gap vs paper |\n|---|---|---|---|\n| A | 0.88 | 0.91 | 0.03 |",
            [False, True, False],
        ),
        ("| Run | Score |\n|---|---|\n| Original | 0.91 |\n| Claim 2 | 0.88 |", [True, False]),
    ],
)
def test_numbers_quoted_from_the_paper(says, quoted):
    assert [number.label == "quoted from the paper" for number in traced(says)] == quoted


def test_latex_headings_span_their_columns():
    text = (
        r"\begin{tabular}{@{}lcc@{}} & \multicolumn{2}{c}{Test} \\"
        r" \cmidrule(lr){2-3} Model & Top-1 & Top-5 \\"
        r"\midrule A & \textbf{0.5} & 0.7 \\ & 0.4 & 0.6 \\ \bottomrule\end{tabular}"
    )
    [table] = find_written_tables(text, ".tex")
    assert table.headings == ["Model", "Test Top-1", "Test Top-5"]
    assert [[cell.text for cell in row] for row in table.rows] == [["A", "0.5", "0.7"], ["A", "0.4", "0.6"]]
    assert table.rows[0][1].is_bold


def test_past_the_limit_on_work_only_digits_count(monkeypatch):
    monkeypatch.setattr(tracer, "MAX_LOOKUPS", 0)
    says = "The forest has an accuracy of 86%. The forest has an accuracy of 86%."
    numbers = traced(says, a_json='{"forest": {"accuracy": 0.86}}')
    assert [number.result for number in numbers] == ["traced", "too_short"]


def test_no_percent_is_not_a_ratio_rounded_down():
    [number] = traced("The forest has an error of 0%.", a_json='{"forest": {"error": 0.187}}')
    assert number.result == "no_source"


def test_a_long_number_is_traced_however_often_a_large_file_repeats_it():
    [number] = traced("It has 22,624 weights.", a_json=json.dumps([22624, 1] * 600))
    assert number.result == "traced"


@pytest.mark.parametrize("says", ["The bound is set to B = 1.2.", "The delta is 1e-3."])
def test_a_short_setting_is_not_taken_for_a_mean(says):
    rows = "seed,B,delta\n0,0.5,0.001\n0,1.0,0.00001\n0,2.0,0.002\n"
    assert [number.derivation for number in traced(says, a_csv=rows)] == [""]
