"""Saving turns to the next case without loading a page anew, and all on it works as if one had been."""

from playwright.sync_api import expect

from reproof.demo.builders import cell, run_cell
from reviews.cases import linking
from reviews.desk import turning
from reviews.models import Verdict
from tests.support import acting, making


def save(page, key, text):
    page.keyboard.press(key)
    page.keyboard.insert_text(text)
    page.keyboard.press("Control+Enter")


def test_the_next_case_has_its_own_address_keys_citations_and_draft(reviewer, submission, case, page_of):
    page, second = page_of(reviewer), acting.case_of(submission, 2)
    page.goto(case.get_absolute_url())
    page.evaluate("window.same = true")
    save(page, "f", "It misses the anchor.")
    expect(page.locator("h1")).to_contain_text("Heat")
    expect(page).to_have_url(second.get_absolute_url())
    expect(page.locator(".inventory [aria-current]")).to_contain_text("Heat")
    expect(page.get_by_label("Reasons")).to_have_value("")
    assert (page.evaluate("window.same"), page.title().startswith("Claim 2")) == (True, True)

    for key in ("s", "Shift+ArrowDown", "c", "v"):
        page.keyboard.press(key)
    page.keyboard.insert_text("A draft")
    page.go_back()
    expect(page.locator("h1")).to_contain_text("The wave equation")
    expect(page.get_by_label("Reasons")).to_have_value("It misses the anchor.")
    page.go_forward()
    expect(page.get_by_label("Reasons")).to_have_value("A draft")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("You have now reviewed every claim")).to_be_visible()
    last = Verdict.objects.latest("pk")
    assert (last.case, last.value, len(last.citations)) == (second, "verified", 1)


def test_typing_has_the_next_case_prepared_and_saving_takes_one_request(reviewer, case, page_of):
    page, asked = page_of(reviewer), []
    page.goto(case.get_absolute_url())
    page.on("request", lambda request: "/cases/" in request.url and asked.append(request.url.split("/")[-2]))
    with page.expect_response("**/ahead/"):
        page.keyboard.press("v")
    page.keyboard.type("It holds.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status").filter(has_text="Saved Verified")).to_be_visible()
    expect(page.locator("#main")).to_be_focused()
    assert asked == ["ahead", "verdict"]


def test_if_the_answer_lacks_the_next_case_the_browser_goes_there_itself(
    reviewer, case, page_of, monkeypatch
):
    monkeypatch.setattr(turning, "_page_or_nothing", lambda *_: "")
    page = page_of(reviewer)
    page.goto(case.get_absolute_url())
    page.route("**/ahead/", lambda route: route.abort())
    save(page, "v", "It holds.")
    expect(page.locator("h1")).to_contain_text("Heat")
    expect(page.get_by_text("Saved Verified")).to_be_visible()
    assert Verdict.objects.count() == 1


def test_a_script_is_coloured_once_it_is_unfolded(owner, challenge, page_of):
    ran = run_cell("python run.py", "done", source="import os  # <b>kept as text</b>\nprint(os.sep)")
    case = acting.case_of(acting.submit(owner, challenge, making.logbook(cell("It holds.") + ran)))
    page = page_of(owner)
    page.goto(case.get_absolute_url())
    fold = page.locator(".exhibit details", has_text="import os")
    text = fold.locator("pre").text_content()
    expect(fold.locator("pre span")).to_have_count(0)
    fold.locator("summary").click()
    expect(fold.locator("pre .kn")).to_have_text("import")
    assert fold.locator("pre").text_content() == text


def test_after_a_refusal_typing_goes_on_in_the_reasons_and_the_last_success_is_gone(
    reviewer, submission, case, page_of
):
    linking.link_targets(reviewer, acting.case_of(submission, 2), [], seen=0)
    page = page_of(reviewer)
    page.goto(case.get_absolute_url())
    save(page, "v", "It holds.")
    expect(page.get_by_text("Saved Verified")).to_be_visible()
    save(page, "v", "abc")
    expect(page.get_by_role("alert")).to_contain_text("With no evidence")
    page.keyboard.type(" if")
    expect(page.get_by_label("Reasons")).to_have_value("abc if")
    expect(page.get_by_role("radio", name="Verified")).to_be_checked()
    expect(page.get_by_text("Saved Verified")).to_have_count(0)
