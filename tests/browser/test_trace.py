import pytest
from playwright.sync_api import expect

from reproof.demo.works import replications
from tests.browser.accessibility import assert_accessible
from tests.support import acting, making, needs, tracing
from tests.workspaces.traces import builders as b


def test_add_a_trace_move_by_keyboard_cite_an_event_and_find_it_in_the_pdf(
    owner, submission, case, page_of, runner, tmp_path
):
    needs.pango()
    page, chosen = page_of(owner), ".event.marked"
    page.goto(submission.get_absolute_url())
    page.get_by_role("link", name="Add a trace").click()
    assert_accessible(page)
    output = "\n".join(["warming up", *(f"step {n}" for n in range(40)), "rel_error 0.048"])
    page.get_by_label("A trace").set_input_files(
        making.write(tmp_path / "run.jsonl", tracing.session(output))
    )
    page.get_by_role("button", name="Add").click()
    expect(page.locator("main")).to_contain_text("Added 1 trace")

    page.goto(case.get_absolute_url())
    page.keyboard.press("a")
    expect(page.locator(".trace .pane-body")).to_be_focused()
    page.keyboard.press("x")
    expect(page.locator(chosen)).to_contain_text("make data")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("button", name="Cite event 6")).to_be_visible()
    expect(page.get_by_text("warming up")).to_be_hidden()
    page.keyboard.press("Enter")
    expect(page.get_by_text("warming up")).to_be_visible()
    page.keyboard.press("c")
    assert_accessible(page)
    page.keyboard.press("v")
    page.keyboard.type("The run printed it.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("h1")).to_contain_text("Heat diffusion")

    page.goto(submission.get_absolute_url())
    page.get_by_role("button", name="Issue a signed report").click()
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("link", name="Download the PDF").click(timeout=120_000)
    text = " ".join(acting.pages_of(download.value.path().read_bytes()))
    assert (
        "run.jsonl#event=8.1 Event 6 · Bash · succeeded $ HF_TOKEN=«masked» python src/tab_wave.py …" in text
    )
    assert "rel_error 0.048" in text


def test_the_full_page_pages_searches_and_keeps_its_address(owner, challenge, page_of):
    files = {"a.jsonl": b.claude_session(*(b.user(f"Step {n}.") for n in range(1, 201))), "b.json": b"[]"}
    files["b.json"] = b.recorder_log(b.execute_action("make other"))
    page = page_of(owner)
    page.goto(f"/revisions/{acting.submit(owner, challenge, files).latest.pk}/trace/")
    chosen = page.locator(".event.marked")
    for key, number in (("End", 200), *(("PageUp", n) for n in (190, 181)), ("ArrowUp", 180)):
        page.keyboard.press(key)
        expect(chosen).to_contain_text(f"Step {number}.")
        expect(chosen).to_be_in_viewport()
    page.reload()
    expect(chosen).to_contain_text("Step 180.")
    page.locator(".lanes a").nth(25).click()
    expect(chosen).to_contain_text("Step 51.")
    page.keyboard.press("/")
    page.keyboard.type("step 77")
    expect(page.locator(".event")).to_have_count(1)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.reload()
    expect(page.locator(".event mark")).to_have_text("Step 77")
    page.locator(".event").click()
    page.get_by_role("link", name="Show all").click()
    expect(page.locator(".event")).to_have_count(20)
    expect(chosen).to_contain_text("Step 77.")
    page.get_by_label("Trace, one of 2").select_option(index=1)
    expect(page.locator(".event")).to_contain_text(["make other"])


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_the_viewer_is_accessible_and_fits_the_screen(owner, challenge, page_of, scheme, width):
    revision, page = acting.submit(owner, challenge, replications.waves_workspace()).latest, page_of(owner)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 2000})
    for address in ("trace/?event=7", ""):
        page.goto(f"{revision.get_absolute_url()}{address}")
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") == width
