"""The changes page says what a revision did to the review; and a dismissal stays on its page."""

import pytest
from django.urls import reverse

from reproof.demo.builders import Replication
from tests.support import acting, making
from tests.support.acting import case_of, judge, submit


def changes_page(client, submission):
    return " ".join(client.get(reverse("changes", args=[submission.latest.pk])).text.split())


def test_verdicts_that_went_stale_are_listed_as_blind_review_allows(
    owner, challenge, submitter, reviewer, as_user
):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    entered = submit(submitter, challenge, making.replication())
    quillon = acting.member(challenge, "reviewer", "quillon")
    for position in (1, 2):
        judge(quillon, case_of(entered, position))
    entered = submit(submitter, challenge, making.replication(error="0.001"))

    page = changes_page(as_user(owner), entered)
    assert ("Verdicts that went stale" in page, page.count("by Quillon")) == (True, 1)
    page = changes_page(as_user(reviewer), entered)
    assert ("Verdicts that went stale" in page, "Quillon" in page, "Verified" in page) == (True, False, False)
    assert "went stale" not in changes_page(as_user(submitter), entered)

    entered = submit(submitter, challenge, making.replication(error="0.001") | {"more.md": b"More"})
    assert "went stale" not in changes_page(as_user(owner), entered)


def run_again():
    workspace = Replication("Wave networks", source=f"https://arxiv.org/abs/{making.PAPER}")
    rule = "rel_error <= 0.05"
    workspace.target(
        "tab_wave", "Table 1, wave equation error", rule, {"rel_error": "0.001"}, earlier_exits=(0,)
    )
    return workspace.build()


@pytest.mark.parametrize(
    ("files", "is_flagged"), [(making.replication(error="0.001"), True), (run_again(), False)]
)
def test_an_anchor_that_is_met_with_no_new_run_is_flagged(
    owner, challenge, submission, as_user, files, is_flagged
):
    page = changes_page(as_user(owner), submit(owner, challenge, files))
    assert "from missed to met" in page
    assert ("no new run" in page) == is_flagged


def test_dismissing_a_finding_on_the_overview_stays_there(owner, challenge, submission, as_user):
    revision = submit(owner, challenge, making.replication(tolerance="rel_error <= 0.5")).latest
    client = as_user(owner)
    for section in ("revision", "changes", "notes"):
        url = reverse(section, args=[revision.pk])
        shown_in = client.get(url).context["section"]
        posted = {"key": revision.findings.first().key, "reason": "Harmless", "section": shown_in}
        assert client.post(reverse("dismiss", args=[revision.pk]), posted).url == url


def test_a_stale_verdict_is_explained_once(owner, challenge, reviewer, submission, case, as_user):
    acting.judge(reviewer, case)
    acting.load(owner, challenge, "anchors", acting.ANCHORS.replace("1%", "2%"))

    centre = as_user(reviewer).get(case.get_absolute_url()).text.partition("<main")[2]

    assert (centre.count("Stale"), "(1 earlier verdict)" in centre) == (1, True)
