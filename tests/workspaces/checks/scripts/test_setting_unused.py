import pytest

from reproof.demo.builders import run_cell
from tests.workspaces.checks.scripts.sources import findings_in, marked_line

PLANTED = [
    "for lr in [0.1, 0.01]:  # here\n    print(lr)\n    results[lr] = train(model)",
    "def build(alpha):  # here\n    return Net()\nbuild(0.1)\nbuild(alpha=0.5)",
]
HONEST = [
    "for lr in [0.1, 0.01]:\n    results[lr] = train(model, lr)",
    "for run in [1, 2]:\n    train(model)",
    "def build(alpha):\n    return lambda: Net(alpha)\nbuild(0.1)\nbuild(0.5)",
    'parser.add_argument("--weight-decay")\nfit(args.weight_decay)',
    'parser.add_argument("--dropout")\nfit(**vars(args))',
]


@pytest.mark.parametrize("source", PLANTED)
def test_a_setting_that_is_varied_and_never_used(source):
    [finding] = findings_in(source, "setting-unused")
    assert (finding.at, finding.severity) == (marked_line(source), "warning")
    assert finding.targets == ("claim-1-speed",)


@pytest.mark.parametrize("source", HONEST)
def test_a_setting_that_is_used(source):
    assert findings_in(source, "setting-unused") == []


@pytest.mark.parametrize(("command", "severity"), [("fit.py --dropout 0.5", "warning"), ("fit.py", "info")])
def test_an_unread_option_is_a_warning_if_a_run_passes_it(command, severity):
    page = run_cell(f"python {command}", "done")
    [finding] = findings_in('parser.add_argument("--dropout")', "setting-unused", page)
    assert (finding.at, finding.severity) == ("fit.py#L1", severity)
