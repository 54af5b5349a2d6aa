import pytest

from tests.workspaces.checks.scripts.sources import findings_in, marked_line

PLANTED = [
    'T = {"ours": {"acc": 0.93}, "base": 0.9}\nif T["ours"]["acc"] > T["base"]:  # here\n    status = "ok"',
    "a = solve(x)\nb = solve(x)\nsame = np.allclose(a, b)",
    "ours = exact\ngap = abs(ours - exact)",
    "assert norm(x) <= norm(x) + 0 or norm(x) <= norm(x)",
    "acc_base = evaluate(model, data)\nacc_ours = evaluate(model, data)",
    "ours = 0.93\nbaseline = 0.9\npassed = ours > baseline",
    "a = f(x)\nb = g(x)\ntotal = a + b\nerror = abs(total - a - b)",
    "a = f(x)\ntotal = g(x)\nrest = total - a\nok = np.isclose(a + rest, total)",
    "def bound(n):\n    return 2 / n\nn = size()\nok = np.isclose(bound(n), 2 / n)",
    'def parts(a, b):\n    s = a + b\n    return {"all": s, "sum": a + b}\nisclose(r["all"], r["sum"])',
]
HONEST = [
    "a = f(x)\nb = g(x)\ntotal = h(x)\nerror = abs(total - a - b)",
    "a = f(x)\nb = g(x)\ntotal = a + b\na = h(x)\nerror = abs(total - a - b)",
    "def bound(n):\n    return 2 / n\nok = np.isclose(bound(n), 2 / m)",
    'def parts(a, b):\n    return {"all": whole(), "sum": a + b}\nisclose(r["all"], r["sum"])',
    "a = solve(x)\nb = solve(y)\nsame = np.allclose(a, b)",
    "a = loss(model)\nmodel.step()\nb = loss(model)\ngain = a - b",
    "w[0] += h; up = loss(x)\nw[0] -= h; down = loss(x)\nslope = up - down",
    "a = solve(x)\nb = solve(x)\ndeterministic = a == b",
    "gap = rng.normal(size) - rng.normal(size)\nis_nan = x != x",
    "start = n\nwhile n - start < 5:\n    n += 1",
    "ours = measure()\npassed = ours > 0.9",
]


@pytest.mark.parametrize("source", PLANTED)
def test_a_comparison_that_cannot_fail(source):
    [finding] = findings_in(source, "self-comparison")
    assert (finding.at, finding.severity) == (marked_line(source), "warning")
    assert finding.targets == ("claim-1-speed",)


@pytest.mark.parametrize("source", HONEST)
def test_a_comparison_that_can_fail(source):
    assert findings_in(source, "self-comparison") == []
