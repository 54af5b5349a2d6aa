"""The case's screen: the evidence starts near its top, and keys follow its warnings and its chain."""

from playwright.sync_api import expect

from reproof.demo.builders import cell, run_cell
from reviews.models import Finding
from tests.browser.accessibility import assert_accessible
from tests.support import acting, making, notebooks
from tests.support.chains import README, followed

VERDICT = (
    "**Verdict: verified.** The error is 0.04813 on the full grid, which is well inside what the paper "
    "reports for this setting. The largest network was not trained, for want of a GPU with enough memory."
)


def warn(submission, count):
    for line in range(1, count + 1):
        message = f"Warning {line} has many words. " * 12
        fields = {"key": line, "code": "planted", "severity": "warning", "at": f"train.py#L{line}"}
        Finding.objects.create(revision=submission.latest, message=message, **fields)


def test_the_evidence_starts_in_the_top_third_in_every_format(owner, challenge, page_of):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    notebook = notebooks.notebook(
        notebooks.markdown(README), notebooks.code("go()", notebooks.printed("0.9"))
    )
    works = {
        "replication": making.replication(),
        "logbook": making.logbook(cell(VERDICT) + run_cell("python wave.py", "error 0.048131")),
        "repository": followed(),
        "notebook": {"report.ipynb": notebook},
    }
    page = page_of(owner)
    tops = {}
    for name, files in works.items():
        submission = acting.submit(owner, challenge, files, name=f"{name}.zip", participant=name)
        warn(submission, 4)
        page.goto(acting.case_of(submission).get_absolute_url())
        tops[name] = page.locator(".exhibit").first.bounding_box()["y"]
        assert page.locator("#pane .pane-body").bounding_box()["height"] > 320
    assert max(tops.values()) < 900 / 3, tops


def test_keys_open_each_warning_and_each_link_of_the_chain(owner, challenge, page_of):
    files = followed(README.replace("0.91274.", "0.91274. The loss is 0.35817."))
    files["results.json"] = b'{\n"accuracy": 0.912741,\n"loss": 0.358172\n}'
    submission = acting.submit(owner, challenge, files)
    Finding.objects.all().delete()
    warn(submission, 4)
    page = page_of(owner)
    page.goto(acting.case_of(submission).get_absolute_url())
    marked = page.locator("#pane .marked")
    expect(marked).to_contain_text("0.912741")
    expect(page.locator("#where-to-look .findings > li:visible")).to_have_count(3)
    assert_accessible(page)

    steps = [("2", "evaluate()"), ("6", "json.dump"), ("4", "The accuracy is"), (".", "0.358172")]
    for key, line in [*steps, ("6", "json.dump"), ("5", "0.358172"), (",", "0.912741")]:
        page.keyboard.press(key)
        expect(marked).to_contain_text(line)

    page.keyboard.press("p")
    expect(page.locator(".chain")).to_be_hidden()
    page.keyboard.press("5")
    expect(page.locator(".chain")).to_be_visible()

    page.keyboard.press("h")
    expect(page.locator(".chain")).to_be_hidden()
    page.reload()
    expect(page.locator(".chain")).to_be_hidden()
    page.keyboard.press("d")
    expect(page.get_by_role("link", name="train.py, line 4")).to_be_focused()
    page.keyboard.press("9")
    expect(page.locator("#making")).to_be_focused()
    assert "#" not in page.url


def test_a_long_path_takes_one_line_over_the_file(owner, challenge, page_of):
    files = followed()
    path = "outputs/" + "a-folder-with-a-long-name/" * 4 + "results.json"
    files[path] = files.pop("results.json")
    page = page_of(owner)
    page.goto(acting.case_of(acting.submit(owner, challenge, files)).get_absolute_url())
    expect(page.locator(".file-path")).to_have_attribute("title", path)
    assert page.locator(".file-path").bounding_box()["height"] < 25
