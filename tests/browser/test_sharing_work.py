"""Two reviewers on one case, and an organizer who adopts a plan."""

from playwright.sync_api import expect

from reviews.models import Plan, Verdict
from reviews.reviewing import work
from tests.support import acting


def test_the_keys_do_not_save_a_verdict_that_someone_else_made_needless(challenge, reviewer, case, page_of):
    page = page_of(reviewer)
    page.goto(case.get_absolute_url())
    page.keyboard.press("v")
    page.keyboard.insert_text("It holds.")
    acting.judge(acting.member(challenge, "reviewer", "second"), case)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Someone else has reviewed this case")).to_be_visible()
    expect(page.get_by_label("Reasons")).to_have_value("It holds.")
    expect(page.get_by_label("Reasons")).to_be_focused()
    assert Verdict.objects.count() == 1
    page.keyboard.press("Control+Enter")
    expect(page.locator("h1")).to_contain_text("Heat")
    assert Verdict.objects.count() == 2


def test_the_sign_leads_on_to_a_case_that_is_free(challenge, reviewer, submission, case, page_of):
    work.take_next_case(acting.member(challenge, "reviewer", "second"), challenge)
    page = page_of(reviewer)
    page.goto(acting.case_of(submission, 2).get_absolute_url())
    page.keyboard.press("k")
    expect(page.get_by_text("Someone else has this case")).to_be_visible()
    page.get_by_role("button", name="Take another case").click()
    expect(page.get_by_text("Yours until")).to_be_visible()
    expect(page.locator("h1")).to_contain_text("Heat")


def test_adopt_sends_the_hours_as_they_are_typed(owner, reviewer, submission, page_of):
    page = page_of(owner)
    page.goto("/challenges/spring/plan/")
    page.get_by_label("Reviewer", exact=True).fill("2")
    page.get_by_role("button", name="Adopt this plan").click()
    expect(page.get_by_text("Not adopted")).to_be_visible()
    expect(page.get_by_text("30 reviews")).to_be_visible()
    page.get_by_role("button", name="Adopt this plan").click()
    expect(page.get_by_text("Planned 1 flagged case").first).to_be_visible()
    assert (Plan.objects.count(), reviewer.memberships.get().hours) == (1, 2)
