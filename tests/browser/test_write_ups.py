from playwright.sync_api import expect

from tests.support import acting, making
from tests.support.notebooks import code, markdown, notebook, printed

LOG = "".join(f"epoch {number} error {1 / (number + 7):.6f}\n" for number in range(1, 2001))


def open_case(owner, challenge, page_of, text, files):
    page = page_of(owner)
    page.goto(
        acting.case_of(acting.submit(owner, challenge, making.logbook(text) | files)).get_absolute_url()
    )
    return page


def cited(page):
    return page.locator('.citations input[name="citations"]').evaluate_all(
        "inputs => inputs.map(i => i.value)"
    )


def test_from_a_number_to_its_cell_and_citing_cells(owner, challenge, page_of):
    run = notebook(
        markdown("# Training"), code("fit()", printed(LOG + "best 0.918273\n" + LOG)), markdown("Done")
    )
    page = open_case(owner, challenge, page_of, "The best is 0.9183.", {"run.ipynb": run.encode()})
    page.locator("main").get_by_role("link", name="0.9183").click()
    expect(page.locator("#pane .marked mark")).to_have_text("best 0.918273")
    expect(page.locator("#pane .marked mark")).to_be_in_viewport()
    page.get_by_role("button", name="Cite cell 2").click()
    page.locator("#pane .pane-body").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("c")
    assert cited(page) == ["run.ipynb#cell=2", "run.ipynb#cell=3"]


def test_citing_blocks_of_latex_by_their_lines(owner, challenge, page_of):
    report = b"\\section{Results}\nFirst words\ngo on.\n\nSecond words\ngo on too.\n"
    page = open_case(owner, challenge, page_of, "See report.tex.", {"report.tex": report})
    page.locator("main").get_by_role("link", name="report.tex").first.click()
    expect(page.locator("#pane .pane-body")).to_be_focused()  # the pane showed this file already
    page.locator("#pane").get_by_text("First words").click()
    expect(page.get_by_role("button", name="Cite lines 2–3")).to_be_visible()
    page.keyboard.press("Shift+ArrowDown")
    page.keyboard.press("c")
    assert cited(page) == ["report.tex#L2-L6"]
