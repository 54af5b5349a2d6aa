from playwright.sync_api import expect

from reviews.models import Revision
from tests import making
from workspaces.trees import FileTree


def test_a_folder_is_uploaded_with_every_file(submitter, page_of, runner, tmp_path):
    files = making.logbook() | {f"résultats/{'long-' * 30}.csv": b"x" * 513, "empty": b""}
    folder = making.write_folder(tmp_path / "work", files | {".git/HEAD": b"ref"})
    page = page_of(submitter)
    page.goto("/challenges/spring/upload/")
    page.get_by_label("Or a folder").set_input_files(folder)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("link", name="Reproduction: Wave networks")).to_be_visible()
    assert Revision.objects.get().workspace.digest == FileTree.of(files).digest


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
