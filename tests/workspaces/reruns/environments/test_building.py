"""Environments are built from wheels on an index of our own, kept, and evicted."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.reruns.sandbox import rerun, tree_of
from workspaces.reruns.environments import interpreters
from workspaces.reruns.environments.building import environment_for
from workspaces.reruns.model import Plan, RerunCancelledError
from workspaces.reruns.running import run_plan
from workspaces.reruns.watching import Watcher

pytestmark = pytest.mark.usefixtures("sandbox_settings")

FILES = {"run.py": "import pendulum; print(pendulum.VERSION)"}


def installed(**plan):
    return rerun(FILES, **{"packages": ("pendulum",), **plan}).report


def environments(settings):
    return list(settings.cache_folder.glob("*/venv"))


def test_the_version_is_the_locks_or_else_the_newest_of_the_submissions_day(package_index):
    for version, day in [("1.0", "2025-01-01"), ("2.0", "2026-03-01"), ("3.0", "2026-03-02")]:
        package_index.add("pendulum", version, day=day)

    dated = installed(as_of="2026-03-01")
    locked = installed(
        as_of="2026-03-01", pins=("pendulum==1.0", "unused==1", "pendulum==3.0; os_name == 'nt'")
    )
    undated = installed()

    assert [report.log for report in (dated, locked, undated)] == ["2.0\n", "1.0\n", "3.0\n"]
    assert locked.versions.packages == ("pendulum==1.0",)
    assert dated.adaptations == undated.adaptations[1:]
    assert "date is unknown" in undated.adaptations[0]


@pytest.mark.parametrize(
    ("day", "adaptation"), [(None, "gives no dates"), ("2026-05-05", "could not be had as of")]
)
def test_a_date_that_the_index_cannot_meet_is_given_up_and_that_is_recorded(package_index, day, adaptation):
    package_index.add("pendulum", "1.0", day=day)
    first, cached = installed(as_of="2026-03-01"), installed(as_of="2026-03-01")
    assert first.log == "1.0\n"
    assert adaptation in first.adaptations[0]
    assert cached.adaptations == first.adaptations


def test_another_installed_python_is_found(sandbox_settings, monkeypatch):
    real = interpreters.own_interpreter()
    monkeypatch.setattr(
        interpreters, "own_interpreter", lambda: replace(real, version="3.0.0", prefix=Path("/"))
    )
    monkeypatch.setenv("PATH", str(real.executable.parent))
    assert (
        interpreters.find_interpreter(f"=={real.version}", sandbox_settings.cache_folder, Watcher()) == real
    )


def test_a_python_that_is_not_here_and_its_versions_are_given_up_and_that_is_recorded(
    package_index, monkeypatch
):
    monkeypatch.setattr(interpreters, "_search_path", lambda own: str(own.executable.parent))
    package_index.add("pendulum", "1.0")
    package_index.add("pendulum", "2.0", headers="Requires-Python: >=3.90\n")

    report = installed(python=">=3.90", pins=("pendulum==2.0",))

    assert report.log == "1.0\n"
    assert "asks for Python >=3.90" in report.adaptations[0]
    assert "others were used" in report.adaptations[1]


@pytest.mark.parametrize("wanted", ["absent", "pendulum==9", "sources"])
def test_what_has_no_wheel_could_not_run_and_leaves_nothing(package_index, sandbox_settings, wanted):
    package_index.add("pendulum", "1.0")
    package_index.files["sources-1.0.tar.gz"] = ("sources", b"never fetched", "2020-01-01")

    report = installed(packages=(wanted,))

    assert report.result == "could_not_run"
    assert wanted in report.reason
    assert "/files/sources-1.0.tar.gz" not in package_index.requests
    assert environments(sandbox_settings) == []


def test_nothing_of_a_wheel_or_of_the_submission_runs_outside(package_index, tmp_path, monkeypatch):
    mark = tmp_path / "ran"
    leaves_mark = f"import os; os.path.isdir({str(tmp_path)!r}) and open({str(mark)!r}, 'w')\n"
    package_index.add(
        "pendulum",
        "1.0",
        {"pendulum.py": "VERSION = 1", "start.pth": leaves_mark, "compileall.py": leaves_mark},
    )
    (tmp_path / "uv.toml").write_text("this would not parse")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("UV_NO_CONFIG")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "config/uv").mkdir(parents=True)
    (tmp_path / "config/uv/uv.toml").write_text("compile-bytecode = true")

    assert installed().log == "1\n"
    assert not mark.exists()


def test_pips_index_is_used_where_uv_has_none_and_its_password_is_not_shown(package_index, monkeypatch):
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("PIP_INDEX_URL", package_index.url.replace("//", "//me:hunter2@"))
    report = installed()
    assert package_index.requests == ["/simple/pendulum/"]
    assert "hunter2" not in report.reason


def test_runs_at_once_build_one_environment_and_later_ones_ask_the_index_nothing(
    package_index, sandbox_settings
):
    package_index.add("pendulum", "1.0")
    with ThreadPoolExecutor(3) as pool:
        logs = [report.log for report in pool.map(lambda _: installed(), range(3))]
    logs.append(installed().log)

    assert logs == ["1.0\n"] * 4
    assert package_index.requests.count("/simple/pendulum/") == 1
    assert len(environments(sandbox_settings)) == 1


def test_the_least_recently_used_is_evicted_but_never_one_in_use(package_index, sandbox_settings):
    settings = replace(sandbox_settings, cache_bytes=2_500_000)
    for name in "abc":
        package_index.add(name, "1.0", {f"{name}.bin": bytes(1_000_000)})

    def use(name):
        return environment_for(Plan("true", packages=(name,)), [], settings, Watcher())

    with use("a") as oldest:
        with use("b") as idle:
            pass
        with use("c") as newest:
            assert [one.folder.exists() for one in (oldest, idle, newest)] == [True, False, True]
    os.utime(oldest.folder.parent / "size", (0, 0))
    with use("c"):
        assert environments(settings) == [newest.folder]


def test_packages_larger_than_the_whole_cache_are_refused(package_index, monkeypatch):
    monkeypatch.setenv("REPROOF_RERUN_CACHE_BYTES", "500000")
    package_index.add("pendulum", "1.0", {"weights.bin": bytes(1_000_000)})
    assert "more than the limit of 500 kB" in installed().reason


def test_installing_can_be_cancelled(package_index, sandbox_settings):
    package_index.add("pendulum", "1.0")
    with pytest.raises(RerunCancelledError):
        run_plan(Plan("true", packages=("pendulum",)), tree_of(FILES), is_cancelled=lambda: True)
    assert environments(sandbox_settings) == []


def test_a_cache_that_cannot_be_made_names_its_setting(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("REPROOF_RERUN_CACHE", str(tmp_path / "file" / "cache"))
    assert "REPROOF_RERUN_CACHE" in installed().reason


@pytest.mark.parametrize(
    ("day", "asked_for"), [("2022-10-30", [">=3.9,==3.10.*", ">=3.9"]), ("2099-01-01", [">=3.9"])]
)
def test_the_python_of_an_older_works_year_is_looked_for_first(monkeypatch, tmp_path, day, asked_for):
    searches = []
    monkeypatch.setattr(interpreters, "find_interpreter", lambda versions, *_: searches.append(versions))
    interpreters.choose_interpreter(
        Plan("true", packages=("a",), python=">=3.9", as_of=day), tmp_path, Watcher()
    )
    assert searches == asked_for
