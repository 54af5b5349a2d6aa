import pytest

from tests.calling import Caller
from tests.reviews.api.populated import populate


@pytest.fixture
def api(owner):
    """The organizer's."""
    return Caller(owner)


@pytest.fixture
def populated(owner, challenge, submitter):
    return populate(owner, challenge, submitter)
