from playwright.sync_api import expect

from tests.support import acting, making


def test_from_a_number_to_its_source_then_a_search_and_a_dismissal(owner, challenge, page_of):
    files = making.logbook("The error is 0.04813, from `repro/check.py`.") | {
        "out/result.csv": b"model,error\nbase,0.5\nours,0.048131\n",
        "repro/check.py": b'import json\n\nprint(json.dumps({"passed": True}))  # quince\n',
    }
    page = page_of(owner)
    page.goto(acting.case_of(acting.submit(owner, challenge, files)).get_absolute_url())
    page.locator("main").get_by_role("link", name="0.04813").click()
    expect(page.locator("#pane .marked")).to_have_text("ours,0.048131")

    page.keyboard.press("/")
    expect(page.get_by_label("Search the files")).to_be_focused()
    page.keyboard.type("quince")
    page.locator("#hits a").click()
    expect(page.locator("#pane .marked")).to_contain_text("quince")

    findings = page.get_by_role("region", name="Findings")
    findings.locator("summary").click()
    page.get_by_label("Why it does not matter").fill("It is only a log line")
    page.keyboard.press("Enter")
    expect(findings).to_have_count(0)
    page.get_by_role("link", name="Assumptions and findings").click()
    expect(page.locator("main")).to_contain_text("It is only a log line")
