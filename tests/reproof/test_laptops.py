"""What differs on macOS and Windows, as far as it can be imitated here."""

import errno
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes.macholib import dyld
from pathlib import Path
from types import SimpleNamespace

import pytest

from reproof import safety
from reviews.accounts import tokens
from reviews.models import Submission
from reviews.reports.pdf import keys, typesetting
from tests.support import acting, making, repositories, tracing
from tests.support.running import Site
from workspaces.files import members
from workspaces.files.limits import Limits

LIKE_WINDOWS = [sys.executable, "-X", "warn_default_encoding", Path(__file__).with_name("like_windows.py")]
REPOSITORY = {
    "README.md": repositories.REPORT.encode(),
    "résultats/λ.json": b'{"error": 0.048}',
    "run.py": b"print(0.048)\r\n",
    "run.jsonl": tracing.session(),
    "paper.pdf": repositories.pdf("The error is 0.048."),
}


@pytest.fixture
def laptop(tmp_path):
    """A computer without Unix's modules, whose console and pipes cannot spell much."""
    temporary = tmp_path / "temp"  # its folders have no locks, so other tests would take them for abandoned
    temporary.mkdir()
    return Site(tmp_path, LIKE_WINDOWS, PYTHONIOENCODING="cp1252", TMPDIR=str(temporary))


@pytest.mark.e2e
def test_check_needs_nothing_of_unix_and_prints_the_same(laptop, tmp_path):
    works = (
        making.inside("波 [1]", making.replication())
        | making.inside("book", making.logbook())
        | making.inside("repo", REPOSITORY)
    )
    archive = making.write(tmp_path / "my works.zip", making.zipped(works))
    printed = laptop.run("check", archive).stdout
    assert "波 [1]" in printed
    assert printed == Site(tmp_path).run("check", archive).stdout


@pytest.mark.e2e
def test_submit_needs_nothing_of_unix(laptop, live_server, submitter, tmp_path):
    folder = making.write_folder(tmp_path / "my λ work", REPOSITORY)
    laptop.environment["REPROOF_TOKEN"] = tokens.create_token(submitter, "a test", is_agent=True)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(laptop.run, "submit", folder, "--to", live_server.url)
        while not running.done():
            acting.run_jobs()
            time.sleep(0.2)
    printed, submission = running.result().stdout, Submission.objects.get()
    assert printed == f"{live_server.url}{submission.get_absolute_url()}\n"
    assert set(submission.latest.workspace.tree) == set(REPOSITORY)


@pytest.mark.e2e
def test_a_child_that_listens_to_its_parent_has_nothing_on_its_standard_input():
    code = "import sys; from reproof import parent_pipe as p; pipe = p.take_parent_pipe(); "
    code += "print(repr(sys.stdin.read()), pipe.read())"
    done = subprocess.run([sys.executable, "-c", code], input="7 1", capture_output=True, text=True)
    assert done.stdout == "'' b'7 1'\n"


def test_a_junction_and_a_link_to_another_drive_are_listed_as_links(tmp_path, monkeypatch):
    folder = making.write_folder(tmp_path / "work", {"a.md": b"A", "data/large.csv": b"1"})
    real_lstat = Path.lstat

    def lstat(path):
        if path.name == "data":
            return SimpleNamespace(st_reparse_tag=0xA0000003, st_mode=real_lstat(path).st_mode)
        return real_lstat(path)

    def relpath(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "lstat", lstat)
        patch.setattr(os.path, "relpath", relpath)
        listing = members.list_members(folder, Limits.from_environment(), "work", lambda *_: False)
    assert {member.name: bool(member.link) for member in listing.members} == {"a.md": False, "data": True}


def test_a_key_is_written_once_on_a_disk_without_hard_links(tmp_path, monkeypatch):
    def link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    def lose_the_race():
        keys.write_once(path, lambda: b"first")
        return b"second"

    monkeypatch.setattr(os, "link", link)
    path = tmp_path / "keys" / "secret"
    assert keys.write_once(path, lose_the_race) == b"first"
    assert (list(path.parent.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)


def test_windows_gets_no_warning_about_modes_that_it_does_not_have(tmp_path, settings, monkeypatch):
    settings.KEYS_DIR = tmp_path
    for path in (tmp_path, making.write(tmp_path / "a.p12", b"")):
        path.chmod(0o755)
    assert "chmod 700" in str(safety.risky_settings())
    monkeypatch.setattr(safety, "sys", SimpleNamespace(platform="win32"))
    assert safety.risky_settings() == []


def test_on_macos_the_search_for_pango_reaches_homebrew_after_the_users_own_folders(monkeypatch):
    monkeypatch.setenv("DYLD_FALLBACK_LIBRARY_PATH", "/mine")
    monkeypatch.setattr(typesetting, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "weasyprint", SimpleNamespace())
    typesetting._load_weasyprint.__wrapped__()
    searched = list(dyld.dyld_default_search("libpango-1.0.dylib"))
    assert searched[1:3] == ["/mine/libpango-1.0.dylib", "/opt/homebrew/lib/libpango-1.0.dylib"]
    assert "/usr/local/lib/libpango-1.0.dylib" in searched
