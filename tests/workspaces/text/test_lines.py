import pytest
from hypothesis import given
from hypothesis import strategies as st

from workspaces.text import strings


@given(st.text("ab\r\n"))
def test_each_line_gives_what_a_split_does_wherever_a_stretch_ends(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(strings, "_CHARACTERS_SPLIT_AT_ONCE", 3)
        assert list(strings.each_line(text)) == text.split("\n")
