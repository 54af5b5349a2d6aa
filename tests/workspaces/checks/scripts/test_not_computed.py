import pytest

from tests.workspaces.checks.helpers import line_at, logbook
from tests.workspaces.checks.scripts.sources import findings_in, notebook

SCRIPT = 'claim = "The schedule gives a lower FID than the default"\nfit()'


@pytest.mark.parametrize("text", ["Our schedule gives a lower FID.", "The gain is significant (p < 0.01)."])
def test_a_measure_that_no_code_computes(text):
    [finding] = findings_in(SCRIPT, "not-computed", text)
    assert line_at(logbook(text), finding.at) == text
    assert finding.targets == ("claim-1-speed",)


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("Our schedule gives a lower FID.", {"score.py": "from cleanfid import fid"}),
        ("Our schedule gives a lower FID.", {"score.sh": "python -m pytorch_fid a b"}),
        ("Our schedule gives a lower FID.", {"old.py": "print 'unread'"}),
        ("The gain is significant (p < 0.01).", {"stats.R": "t.test(a, b)"}),
        ("Our schedule gives a lower FID.", {"run.ipynb": notebook("!python -m pytorch_fid a b")}),
        ("The paper reports a lower FID.", {}),
        ("We did not test for a lower FID.", {}),
        ("The fit has exponent p = 0.258.", {}),
    ],
)
def test_a_measure_that_may_be_computed_or_is_not_the_authors(text, files):
    assert findings_in(SCRIPT, "not-computed", text, **files) == []
