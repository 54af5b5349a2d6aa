import pytest

from tests.workspaces.checks.scripts.sources import findings_in, marked_line

PLANTED = [
    "R1 = a > 0\nR2 = b > 0\nR3 = c > 0\noverall = R1 and R3",
    "c1_ok = a > 0\nc2_ok = b > 0\nc3_ok = c > 0\npassed = all([c1_ok, c2_ok])",
]
HONEST = [
    "R1 = a > 0\nR2 = b > 0\noverall = R1 and R2",
    "R1 = a > 0\nR2 = b > 0\nR3 = c > 0\ncore_ok = R1 and R2\npassed = core_ok and R3",
]


@pytest.mark.parametrize("source", PLANTED)
def test_a_test_that_the_pass_leaves_out(source):
    [finding] = findings_in(source, "criterion-left-out")
    assert (finding.at, finding.severity) == (marked_line(source), "warning")
    assert finding.targets == ("claim-1-speed",)


@pytest.mark.parametrize("source", HONEST)
def test_a_pass_that_counts_every_test(source):
    assert findings_in(source, "criterion-left-out") == []
