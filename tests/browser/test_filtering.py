from playwright.sync_api import expect


def test_going_back_shows_the_filters_that_the_rows_are_under(owner, submission, page_of):
    page = page_of(owner)
    page.goto("/challenges/spring/cases/")
    page.get_by_label("Search cases").fill("heat")
    page.locator("[name=state]").select_option("unreviewed")
    expect(page.locator("h1")).to_have_text("Cases 1")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Cases 2")
    expect(page.locator("[name=state]")).to_have_value("")
    expect(page.get_by_label("Search cases")).to_have_value("")
