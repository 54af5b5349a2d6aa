"""Nothing that is submitted runs with the site's rights."""

from playwright.sync_api import expect

from reproof.demo.builders import cell, figure_cell
from reproof.demo.works.plots import plotly_figure
from tests.support import acting, making

MARK = "top.document.title='owned'"
NAME = f'<img src=x onerror="{MARK}">.svg'
PROBE = """<p id="out"></p><script>
const tried = async (act) => { try { await act(); return "allowed" } catch { return "blocked" } };
Promise.all([
  () => top.document.title = "owned", () => document.cookie,
  () => localStorage.length, () => fetch("/account/"),
].map(tried)).then((results) => out.textContent = results.join(" "));
</script>"""


def test_a_script_in_a_page_figure_or_file_name_gains_nothing(owner, challenge, page_of):
    prose = f'<script>{MARK}</script> <img src="x" onerror="{MARK}"> [press](javascript:{MARK})'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" onload="{MARK}"><script>{MARK}</script></svg>'
    files = making.logbook(cell(prose, title=NAME) + figure_cell(NAME, PROBE)) | {NAME: svg.encode()}
    case = acting.case_of(acting.submit(owner, challenge, files, participant=NAME, name=f"{NAME}.zip"))
    page = page_of(owner)
    # Without the policy, so that this shows the escaping and the sandbox to hold on their own.
    page.route(
        "**/cases/*/",
        lambda route: route.fulfill(response=route.fetch(), headers={"Content-Type": "text/html"}),
    )
    page.goto(case.get_absolute_url())
    expect(page.locator(".exhibit")).to_contain_text(f"<script>{MARK}</script>")
    page.locator("iframe").scroll_into_view_if_needed()
    expect(page.frame_locator("iframe").locator("#out")).to_have_text("blocked blocked blocked blocked")
    page.locator("main").get_by_text("press", exact=True).click()
    page.keyboard.press("/")
    expect(page.get_by_label("Search the files")).to_be_focused()
    page.keyboard.type("onerror\n")
    expect(page.locator("#pane img")).to_have_attribute("alt", NAME)
    page.keyboard.press("c")
    expect(page.locator(".citation")).to_contain_text(NAME)
    assert page.title() != "owned"

    figure, image = (
        page.locator("iframe").get_attribute("src"),
        page.locator("#pane img").get_attribute("src"),
    )
    page.goto(image)
    assert page.title() != "owned"
    page.goto(figure)  # opened on its own, it is still in an origin of its own
    expect(page.locator("#out")).to_contain_text("blocked blocked blocked")


def test_a_plotly_figure_is_drawn_offline(owner, challenge, page_of):
    files = making.logbook(figure_cell("Error", plotly_figure("Error", [1, 2, 3], [3, 2, 1])))
    page = page_of(owner)
    page.goto(acting.case_of(acting.submit(owner, challenge, files)).get_absolute_url())
    expect(page.frame_locator("iframe").locator(".scatterlayer .point")).to_have_count(3)
