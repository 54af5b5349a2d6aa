import gc
import re

import pytest

from workspaces import checks  # noqa: F401 - which makes every pattern that the last test looks for
from workspaces.text import patterns
from workspaces.text.patterns import CuedPattern, lazy_pattern


def test_a_pattern_is_compiled_only_when_it_is_used():
    broken = lazy_pattern("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.search("text")


def test_it_matches_as_a_compiled_pattern_does():
    assert lazy_pattern(r"a(\d)", re.IGNORECASE).findall("A1 a2") == ["1", "2"]


def test_every_pattern_of_the_checks_compiles():
    made = [found for found in gc.get_objects() if type(found) is patterns._LazyPattern]
    in_use = [found for found in made if found.pattern != "("]
    assert len(in_use) > 100
    assert all(found.groups >= 0 for found in in_use)


def test_a_cued_pattern_is_tried_only_on_a_text_that_has_a_cue():
    claims = CuedPattern(r"\bclaim (\d)", re.IGNORECASE, cues=["claim"])
    assert (claims.findall("CLAIM 1, disclaim 2"), claims.search("Claim 3")[1]) == (["1"], "3")
    assert CuedPattern("(", cues=["claim"]).search("no cue") is None
