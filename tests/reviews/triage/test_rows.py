"""What a row of triage says of a case that is not flagged."""

from tests.support import acting, making

README = """# A reproduction

## Claim 1: the error is small

The errors are in `results/errors.csv`.

| Method | Error |
|---|---|
| tides | 0.8875 |
| swell | 0.7125 |
| waves | 0.8520 |

## Claim 2: it is quick

It is quick.
"""


def test_a_row_tells_of_warnings_though_they_do_not_flag_it(owner, challenge, as_user):
    errors = b"method,error\ntides,0.8875\nswell,0.7125\nwaves,0.8250\n"
    files = {"README.md": README.encode(), "results/errors.csv": errors}
    submission = acting.submit(owner, challenge, files, paper_id=making.PAPER)
    browser = as_user(owner)
    cases = browser.get("/challenges/spring/cases/").text
    assert cases.index("Has warnings") < cases.index("The work has warnings")
    assert "Nothing flagged</li>" not in cases
    assert "Has warnings" in browser.get("/challenges/spring/", follow=True).text

    acting.case_of(submission).revision.findings.update(severity="info")
    assert browser.get("/challenges/spring/cases/").text.count("Nothing flagged</li>") == 2
