import pytest

from tests.support.reruns import rerunning


@pytest.fixture
def case(owner, challenge, submitter):
    """Of a submitter's work that can be rerun, in a challenge that allows it."""
    return rerunning.submit_work(owner, challenge, submitter)


@pytest.fixture
def runner(owner):
    return rerunning.StandInRunner()
