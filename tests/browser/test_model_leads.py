"""One key opens a model's lead at its lines, and one more confirms or dismisses it."""

from playwright.sync_api import expect

from reviews.models import Lead
from tests.browser.accessibility import assert_accessible
from tests.reviews.leads.scoring_bug import DROPPED, EMPTY, FILES, FILTER, file_lead
from tests.support import acting, tracing


def test_keys_open_confirm_dismiss_and_undo(owner, challenge, reviewer, page_of):
    case = acting.case_of(acting.submit(owner, challenge, FILES))
    page = page_of(reviewer)
    page.goto(case.get_absolute_url())
    evidence_top = page.locator("#evidence").bounding_box()["y"]
    confirmed, dismissed = file_lead(owner, case), file_lead(owner, case, DROPPED, FILTER)
    page.reload()
    assert page.locator("#evidence").bounding_box()["y"] == evidence_top
    lead, cited = page.locator(".model-lead:visible"), page.locator("#verdict .citation a")
    expect(lead).to_contain_text(f"Model · reader-1 {EMPTY}")
    assert_accessible(page)

    page.keyboard.press("x")  # its lines have not been opened, so this does nothing
    page.keyboard.press("z")
    expect(page.locator("#pane .marked")).to_contain_text("correct = sum(")
    for key, words, citations in [("=", "You confirmed it", 1), ("Z", "Dismiss", 0), ("=", "Undo", 1)]:
        page.keyboard.press(key)
        expect(lead).to_contain_text(words)
        expect(cited).to_have_count(citations)
    page.keyboard.press("z")
    expect(page.locator("#pane .marked")).to_contain_text('row["finished"]')
    page.keyboard.press("x")
    expect(lead).to_contain_text("You dismissed it")

    page.reload()  # with all answered, the key still opens the lead that is in view
    page.keyboard.press("z")
    expect(page.locator("#pane .marked")).to_contain_text("correct = sum(")

    page.keyboard.press("i")
    page.keyboard.type("The scorer is wrong.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#main .notice.good")).to_be_visible()
    assert [citation["at"] for citation in case.verdicts.get().citations] == ["code/score.py#L4"]
    assert dict(Lead.objects.values_list("pk", "state")) == {
        confirmed.id: "confirmed",
        dismissed.id: "dismissed",
    }


def test_a_lead_that_quotes_a_trace_stays_in_view_at_its_event(owner, challenge, page_of):
    case = acting.case_of(acting.submit(owner, challenge, FILES | {"run.jsonl": tracing.session()}))
    file_lead(owner, case)
    file_lead(owner, case, "The steps were cut.", {"at": "run.jsonl", "quote": "steps = 900"})
    page = page_of(owner)
    page.goto(case.get_absolute_url())
    page.keyboard.type("zz")
    expect(page.locator('[data-tab="trace"]')).to_have_attribute("aria-current", "true")
    expect(page.locator("#pane").get_by_text("steps = 900")).to_be_in_viewport()
    expect(page.locator(".model-lead [data-place]:visible")).to_have_text("steps = 900")
    page.keyboard.press("x")
    expect(page.locator(".model-lead:visible")).to_contain_text("You dismissed it")


def test_a_long_lead_shows_its_start_until_it_is_clicked(owner, challenge, page_of):
    case = acting.case_of(acting.submit(owner, challenge, FILES))
    file_lead(owner, case, "The scorer counts an empty answer as correct. " * 8)
    page = page_of(owner)
    page.goto(case.get_absolute_url())
    point = page.locator(".model-lead .point")
    height_of_start = point.bounding_box()["height"]
    point.click()
    expect(page.locator("#pane .marked")).to_contain_text("correct = sum(")
    assert point.bounding_box()["height"] > height_of_start
