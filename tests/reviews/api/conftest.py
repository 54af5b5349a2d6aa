import pytest

from tests.calling import Caller


@pytest.fixture
def api(owner):
    """The organizer's."""
    return Caller(owner)
