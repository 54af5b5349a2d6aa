import pytest

from tests.reviews.leads.scoring_bug import FILES
from tests.support import acting


@pytest.fixture
def submission(owner, challenge, submitter):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    return acting.submit(submitter, challenge, FILES)
