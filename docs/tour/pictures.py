"""Walk through a fresh demo as docs/tour.md does, and take its pictures and the README's.

Run `uv run python -m docs.tour.pictures` in a clone. It needs Chromium, Pango and a sandbox that works.
"""

import io
import sys
import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image
from playwright.sync_api import Locator, Page

from benchmarks.challenge.sites import Site
from benchmarks.challenge.visitors import chromium, tab

FOLDER = Path(__file__).parent
MAX_PICTURE_BYTES = 150_000
_MARGIN = 16  # pixels around a part of a page
_PATIENCE_MILLISECONDS = 120_000  # for the rerun and the report


def main() -> None:
    """Serve a demo in a temporary folder, and take every picture."""
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(Path(scratch))
        with site.serving("--demo") as address, chromium() as browser, tab(browser, address) as page:
            page.set_default_timeout(_PATIENCE_MILLISECONDS)
            page.goto(site.run("login", "--demo").output.strip())
            walk_through_the_demo(page)


def walk_through_the_demo(page: Page) -> None:
    """Do each step of the tour, from the page "Start here"."""
    save_part(page, page.get_by_role("heading", level=1), page.locator(".stops"), FOLDER / "start.png")

    follow(page, "A passed rule hides a missed anchor")
    save_window(page, FOLDER.parent / "desk.png")
    follow(page, "A person steps in")
    save_window(page, FOLDER / "trace.png")
    follow(page, "A passed rule hides a missed anchor")
    give_verdict(page, "f", "The error is 4.8%, where the paper claims about 0.2%.")

    follow(page, "A verdict is typed into the code")
    save_window(page, FOLDER / "typed-verdict.png")
    page.get_by_role("link", name="Run it again").click()
    page.get_by_label("Probe it too").check()
    page.get_by_role("button", name="Run it", exact=True).click()
    save_part(
        page, page.get_by_role("heading", level=1), page.locator("#probes .noticed"), FOLDER / "rerun.png"
    )

    follow(page, "Two reviewers disagree")
    page.get_by_label("Uphold Toy").check()
    save_part(
        page, page.get_by_role("heading", level=1), page.locator(".side").last, FOLDER / "disagreement.png"
    )
    page.get_by_label("Public reasons").fill("The grid is far smaller than the paper's.")
    page.get_by_role("button", name="Settle it").click()
    follow(page, "next release")
    page.get_by_role("button", name="Release 4 decisions").click()

    follow(page, "A signed report")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the PDF").click()
    save_top_of_pdf(download.value.path(), FOLDER / "report.png")


def follow(page: Page, words: str) -> None:
    """Go back to "Start here", and follow one of its links."""
    page.get_by_role("link", name="Start here").click()
    page.get_by_role("link", name=words, exact=True).click()
    page.wait_for_load_state("networkidle")


def give_verdict(page: Page, key: str, reasons: str) -> None:
    """Choose a verdict by its key, type the reasons, save, and wait for the next case."""
    address = page.url
    page.keyboard.press(key)
    page.keyboard.insert_text(reasons)
    page.get_by_role("button", name="Save and next").click()
    page.wait_for_url(lambda url: url != address)


def save_window(page: Page, path: Path) -> None:
    save_compressed(Image.open(io.BytesIO(page.screenshot())), path)


def save_part(page: Page, first: Locator, last: Locator, path: Path) -> None:
    """Save the page's main column, from the top of one element to the foot of another."""
    last.wait_for()
    page.evaluate("scrollTo(0, 0)")
    column, top, foot = page.locator("main").bounding_box(), first.bounding_box(), last.bounding_box()
    box = (
        column["x"],
        top["y"] - _MARGIN,
        column["x"] + column["width"],
        foot["y"] + foot["height"] + _MARGIN / 2,
    )
    save_compressed(Image.open(io.BytesIO(page.screenshot(full_page=True))).crop(box), path)


def save_top_of_pdf(pdf: Path, path: Path) -> None:
    """Save the first page of a report as far as its table of verdicts."""
    first_page = pypdfium2.PdfDocument(pdf)[0]
    _, _, _, heading_top = _box_of_words(first_page, "Claims")
    save_compressed(first_page.render(scale=1.5, crop=(0, heading_top + 6, 0, 20)).to_pil(), path)


def _box_of_words(pdf_page: pypdfium2.PdfPage, words: str) -> tuple[float, float, float, float]:
    text = pdf_page.get_textpage()
    index, _ = text.search(words, match_case=True, match_whole_word=True).get_next()
    return text.get_charbox(index)


def save_compressed(picture: Image.Image, path: Path) -> None:
    """Save a picture with a palette of 256 colours, and stop if it is still too large."""
    picture.convert("RGB").quantize(
        method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE, kmeans=1
    ).save(path, optimize=True)
    size = path.stat().st_size
    print(f"{path.name}: {size:,} bytes")
    if size > MAX_PICTURE_BYTES:
        sys.exit(f"{path.name} is larger than {MAX_PICTURE_BYTES:,} bytes.")


if __name__ == "__main__":
    main()
