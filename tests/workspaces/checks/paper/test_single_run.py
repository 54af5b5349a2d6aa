import pytest

from tests.workspaces.checks.helpers import findings, logbook

TABLE = "| Method | Accuracy | F1 |\n|---|---|---|\n| Base | 81.2 | 0.71 |\n| Ours | 81.9 | 0.73 |"
TRAINING = {"fit.py": "train_model(net, data)"}


@pytest.mark.parametrize(
    "text",
    [
        "All results are from a single seed.",
        "Each model was trained only once.",
        "- **Runs**: 1",
        "We report no error bars.",
        "We use one run, where the original has five runs.",
    ],
)
def test_the_authors_own_words(text):
    [finding] = findings(logbook(text), "single-run")
    assert finding.severity == "info"


@pytest.mark.parametrize(
    "text",
    [
        "One run takes an hour.",
        "Of 5 seeds, one seed is worse.",
        "We use 11 runs.",
        "Runs: 10",
        "Runs: 1,000",
    ],
)
def test_words_that_admit_nothing(text):
    assert not findings(logbook(text), "single-run")


def test_a_table_with_no_spread_and_no_repeat():
    files = logbook(TABLE) | TRAINING
    [finding] = findings(files, "single-run")
    path, _, line = finding.at.partition("#L")
    assert files[path].decode().split("\n")[int(line) - 1].startswith("| Base")
    assert finding.severity == "info"


@pytest.mark.parametrize(
    ("text", "files"),
    [
        (TABLE.replace("81.2", "81.2 ± 0.3"), TRAINING),
        (f"Means of five seeds.\n\n## Scores\n\nSee below.\n\n{TABLE}", TRAINING),
        (f"## Hyperparameters\n\n{TABLE}", TRAINING),
        (TABLE, {"fit.py": "for seed in range(3):\n    train_model(net, data)"}),
        (TABLE, TRAINING | {"out/seed0.csv": "a", "out/seed1.csv": "b"}),
        (TABLE, {"fit.py": "print(solve(matrix))"}),
    ],
)
def test_a_table_that_may_be_of_several_runs_or_needs_only_one(text, files):
    assert not findings(logbook(text) | files, "single-run")
