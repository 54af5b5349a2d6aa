import pytest

from tests.workspaces.checks.scripts.sources import findings_in, marked_line

PLANTED = [
    'wins = {"a": 12, "b": 45, "c": 7}  # here\nplt.bar(wins.keys(), list(wins.values()))',
    "acc = [84.0, 89.0, 88.0]  # here\nplt.bar(names, acc)",
    "plt.plot(sizes, np.array([0.312, 0.457, 0.61]))",
    'def evaluate():\n    return {"fid": 24.6, "lpips": 0.174, "clip_score": 0.325}',
    'accuracy = {"cnn": 91.2, "mlp": 88.4, "ours": 93.7}',
    'pd.DataFrame({"a": [0.72, 0.83, 0.56], "b": [0.73, 0.89, 0.58]})',
    'rows = [("a", 0.81), ("b", 0.77), ("c", 0.93)]',
    "accuracy = 0.9 - 0.3 / epoch + np.random.normal(0, 0.01)",
    "score = round(0.92 + 0.05 * rng.uniform(), 4)",
]
HONEST = [
    "paper_acc = [84.1, 89.3, 88.2]\nplt.bar(names, paper_acc)",
    "# From Table 2 of the paper\nacc = [84.1, 89.3, 88.2]\nplt.bar(names, acc)",
    'plt.plot(sizes, [0.312, 0.457, 0.61], label="Reported")',
    "noise = [0.12, 0.37, 0.81]\nplt.plot(noise, measure(noise))\nplt.plot([0, 1], [0, 1])",
    "acc = [0.0, 0.0, 0.0]\nacc[0] = measure()\nplt.bar(names, acc)",
    'THRESHOLDS = {"fid": 24.6, "lpips": 0.174, "accuracy": 0.85}',
    "best_acc = 0.0\nloss = means[arm] + 0.35 * rng.normal()",
]


@pytest.mark.parametrize("source", PLANTED)
def test_a_result_that_no_run_supplies(source):
    [finding] = findings_in(source, "typed-result")
    assert (finding.at, finding.severity) == (marked_line(source), "warning")
    assert finding.targets == ("claim-1-speed",)


@pytest.mark.parametrize("source", HONEST)
def test_the_papers_values_settings_and_measurements(source):
    assert findings_in(source, "typed-result") == []
