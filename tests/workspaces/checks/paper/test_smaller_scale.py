import pytest

from tests.workspaces.checks.helpers import findings, logbook

SCOPE = (
    "| | This reproduction | Full replication |\n|---|---|---|\n| Scope | 350 sequences | 27,405 sequences |"
)


@pytest.mark.parametrize(
    "text",
    [
        "We used 3 seeds instead of 10.",
        "We train for 20 epochs (paper: 200).",
        "The original study draws 1M samples, but we draw 50k samples.",
        "A single run, where the budget allowed no more; the authors average five runs.",
        "| Setting | Paper | Ours |\n|-|-|-|\n| Epochs | 200 | 20 |",
        "The graphs have 5 nodes (paper: 20 nodes).",
        "We reduced the width from 512 to 64.",
        "We use a subset of the benchmark due to limited compute.",
        "We ran only one of the three models.",
        "We evaluate 2 of 5 data sets.",
        "None of the Transformer experiments are included.",
        "The ImageNet experiments were omitted.",
        "It does not rerun the OCR baselines.",
        SCOPE,
    ],
)
def test_a_smaller_size_is_a_fact_and_never_a_warning(text):
    [finding] = findings(logbook(text), "smaller-scale")
    assert finding.severity == "info"


@pytest.mark.parametrize(
    "text",
    [
        "We used 10 seeds instead of 3.",
        "We train for 200 epochs, as in the paper.",
        "We use 3 seeds (see the paper's Table 12).",
        "It outperforms the baseline on only 2 of 5 data sets.",
        "We ran 3 of the 3 models.",
        "The paper does not evaluate larger models.",
        "This is a toy, with reduced and synthetic data.",
    ],
)
def test_no_word_alone_and_no_larger_size_is_reported(text):
    assert not findings(logbook(text), "smaller-scale")


def test_a_scope_table_is_found_in_the_script_that_writes_the_pages():
    files = logbook("Text.") | {"pages.py": f'SUMMARY = """\n{SCOPE}\n"""\n'}
    [finding] = findings(files, "smaller-scale")
    assert finding.at == "pages.py#L4"


def test_a_comment_in_a_script_counts():
    script = "set -e\n# Only three seeds, because of our compute budget.\nseeds=(0 1 2)\n"
    [finding] = findings(logbook("Text.") | {"run.sh": script}, "smaller-scale")
    assert finding.at == "run.sh#L2"


@pytest.mark.parametrize(
    ("log", "places"),
    [
        ("Epoch 1\nEpoch 20, loss 0.3", ["run/train.log#L2"]),
        ("Epoch 20/20", []),
        ("Epoch 299", []),
        ("Epoch 20\nEarly stopping", []),
    ],
)
def test_a_log_that_stops_far_short_of_its_settings(log, places):
    files = logbook("Text.") | {"run/train.log": log, "run/args.json": '{"num_epochs": 300}'}
    assert [finding.at for finding in findings(files, "smaller-scale")] == places
