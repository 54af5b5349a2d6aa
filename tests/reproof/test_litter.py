"""What a killed command leaves is cleared away by the next."""

import signal
import subprocess

import pytest

from tests.support import making
from tests.support.running import script, wait_for

KILL = "lambda *_, **__: os.kill(os.getpid(), 9)"


@pytest.fixture
def temporary(site, tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    site.environment["TMPDIR"] = str(folder)
    making.write(tmp_path / "book.zip", making.zipped(making.logbook()))
    return folder


def run_until_killed(site, function, *arguments):
    module, _, _ = function.rpartition(".")
    code = f"""
        import os, {module}
        from reproof.cli import main
        {function} = {KILL}
        sys.argv = ["reproof", *{arguments}]
        main()
    """
    assert subprocess.run(script(code), env=site.environment, cwd=site.folder).returncode == -signal.SIGKILL


def test_the_next_import_removes_the_temporary_files_of_a_killed_one(site, temporary):
    run_until_killed(site, "workspaces.storage.store.put_files", "import", "spring", "book.zip")
    assert any(temporary.iterdir())
    site.run("import", "spring", "book.zip")
    assert list(temporary.iterdir()) == []


def test_a_running_site_removes_the_temporary_files_of_a_killed_import(site, temporary):
    run_until_killed(site, "workspaces.storage.store.put_files", "import", "spring", "book.zip")
    with site.serving():
        wait_for(lambda: not any(temporary.iterdir()), 60)


def test_the_next_backup_removes_the_part_of_a_killed_one_whatever_its_name(site, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    making.write(folder / "download.part", "Not ours.")
    site.run("login")
    run_until_killed(site, "reviews.upkeep.backups._add_tables", "backup", "backups/monday.zip")
    site.run("backup", "backups/tuesday.zip")
    assert sorted(path.name for path in folder.iterdir()) == ["download.part", "tuesday.zip"]
