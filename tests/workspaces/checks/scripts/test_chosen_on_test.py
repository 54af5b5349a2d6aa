import pytest

from tests.workspaces.checks.scripts.sources import findings_in, marked_line

PLANTED = [
    "is_best = test_acc > best_acc",
    "_, acc = evaluate(net, train_loader)\n_, acc = evaluate(net, test_loader)\nbetter = best < acc.avg",
    "for x, y in testloader:\n    correct += hits(x, y)\nacc = correct / total\nsave = acc > best_acc",
    'chosen = max(runs, key=lambda run: run["test_accuracy"])',
    "best = max(test_accs)",
    "early_stopping(test_loss, model)",
    "model.fit(x, y, validation_data=(x_test, y_test), callbacks=[EarlyStopping()])",
    "best = None\nval_loader = DataLoader(test_set)",
    'best = None\nvalid_path = "data/qa_test.txt"',
    "def train(model, val_loader):\n    return best(model, val_loader)\ntrain(model, test_loader)",
]
HONEST = [
    "is_best = val_acc > best_acc\ntest_acc = evaluate(model, test_loader)",
    "acc = evaluate(model, test_loader)\nacc = evaluate(model, val_loader)\nbetter = acc > best",
    "model.fit(x, y, validation_data=(x_test, y_test))",
    "best = None\nval_set, test_set = random_split(test_set, [5, 5])\nval_loader = DataLoader(val_set)",
    "plt.ylim(0, max(test_accs))\nlabels = test_scores.argmax(axis=1)",
]


@pytest.mark.parametrize("source", PLANTED)
def test_the_test_data_choose(source):
    [finding] = findings_in(source, "chosen-on-test")
    assert (finding.at, finding.severity) == (marked_line(source), "warning")
    assert finding.targets == ("claim-1-speed",)


@pytest.mark.parametrize("source", HONEST)
def test_other_data_choose(source):
    assert findings_in(source, "chosen-on-test") == []


def test_a_search_that_is_scored_on_the_test_data_alone_is_a_fact():
    [finding] = findings_in("for lr in rates:\n    scores[lr] = fit(lr).score(x_test)", "chosen-on-test")
    assert (finding.at, finding.severity) == ("fit.py#L2", "info")


KEEPS_BEST = "if val_f1 > best_f1:\n    save(model)"


@pytest.mark.parametrize(("data", "places"), [("val_mask", ["fit.py#L1"]), ("test_mask", [])])
def test_the_split_that_chooses_the_checkpoint_is_also_the_test(data, places):
    scoring = {"net_test.py": f"def test(model, test_mask):\n    pass\ntest(model, {data})"}
    assert [finding.at for finding in findings_in(KEEPS_BEST, "chosen-on-test", **scoring)] == places


def test_a_best_checkpoint_with_no_test_data_at_all():
    [finding] = findings_in(KEEPS_BEST, "chosen-on-test")
    assert finding.severity == "info"


def test_the_authors_own_words():
    [finding] = findings_in("", "chosen-on-test", "The epoch is selected by test accuracy.")
    assert finding.severity == "info"
    assert findings_in("", "chosen-on-test", "The epoch is never selected by test accuracy.") == []
