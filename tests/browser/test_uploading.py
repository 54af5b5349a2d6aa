from playwright.sync_api import expect

from reviews.models import Revision
from tests.support import making
from workspaces.files.trees import FileTree


def test_a_folder_is_uploaded_with_every_file(submitter, page_of, runner, tmp_path):
    files = making.logbook() | {f"résultats/{'long-' * 30}.csv": b"x" * 513, "empty": b""}
    folder = making.write_folder(tmp_path / "work", files | {".git/HEAD": b"ref"})
    page = page_of(submitter)
    page.goto("/challenges/spring/upload/")
    page.get_by_label("Or a folder").set_input_files(folder)
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("h1.claim")).to_contain_text("Reproduction: Wave networks")
    assert Revision.objects.get().workspace.digest == FileTree.from_contents(files).digest


def test_refusals_are_shown(owner, challenge, page_of, runner, tmp_path, monkeypatch):
    page = page_of(owner)
    monkeypatch.setenv("REPROOF_MAX_UPLOAD_BYTES", "500")
    page.goto("/challenges/spring/upload/")
    for content, message in (
        (bytes(501), "larger than the limit"),
        (b"", "file is empty"),
        (making.zipped({"a.txt": b"a"}), "No workspace was found"),
    ):
        page.get_by_label("A zip or tar archive").set_input_files(making.write(tmp_path / "a.zip", content))
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_role("alert")).to_contain_text(message)


def test_several_archives_survive_an_interruption_and_end_in_totals(
    owner, challenge, page_of, runner, tmp_path
):
    contents = {
        "a.zip": making.zipped(making.logbook()),
        "b.zip": b"",
        "c.zip": making.zipped(making.replication()),
    }
    page, posts = page_of(owner), []
    page.goto("/challenges/spring/upload/")

    def drop_the_second(route):
        posts.append(route)
        route.abort() if len(posts) == 2 else route.continue_()

    page.route("**/upload/", drop_the_second)
    page.get_by_label("A zip or tar archive").set_input_files(
        [making.write(tmp_path / name, data) for name, data in contents.items()]
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("Sent so far: 1 of 3")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("link", name="2 Imported")).to_be_visible()
    expect(page.get_by_role("link", name="3 in all")).to_be_visible()
    page.get_by_role("link", name="1 Failed").click()
    expect(page.get_by_role("main").get_by_role("listitem")).to_contain_text("b.zip")
