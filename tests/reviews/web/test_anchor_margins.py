"""How far a value lies from its anchor is said in words."""

import pytest

from reviews.templatetags.reproof import describe_margin


@pytest.mark.parametrize(
    ("headroom", "words"),
    [
        (-0.681, "missed by a factor of 4.8"),
        (1, "met by a factor of 10"),
        (-0.001, "missed narrowly"),
        (0, "reached exactly"),
        (400, "met by a factor of over 1,000"),
    ],
)
def test_the_margin_is_a_factor_that_needs_no_logarithm(headroom, words):
    assert describe_margin(headroom) == words
