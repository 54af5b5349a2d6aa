import pytest

from reviews.scoring.statements import says_falsified


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("**Verdict: FALSIFIED.** The rate is 0.4, not 0.9.", True),
        ("Not verified: refuted by a counterexample", True),
        ("It is not reproduced but contradicted", True),
        ("MATCHED", False),
        ("Verdict: verified, not falsified", False),
        ("The claim is neither verified nor falsified.", False),
        ("It couldn't be falsified at this scale", False),
        ("Inconclusive rather than falsified", False),
        ("5 verified, 0 falsified", False),
    ],
)
def test_a_denial_is_no_report_of_falsification(words, expected):
    assert says_falsified(words) is expected
