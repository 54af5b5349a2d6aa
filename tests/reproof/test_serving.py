import json
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.support import making, needs
from tests.support.running import Site, free_port, wait_for

CHECKOUT = Path(__file__).parents[2]


def signed_in(link):
    """Return a function that gets a page as the person whose link this is."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor)
    assert "Sign out" in opener.open(link).read().decode()
    return lambda url: opener.open(url).read().decode()


def test_the_demo_shows_both_misses_with_data_of_its_own(new_site):
    with new_site.serving("--demo") as address:
        get = signed_in(new_site.first_link)
        assert "This challenge is synthetic" in get(f"{address}/demo/")
        pages = [get(f"{address}/submissions/{number}/") for number in (1, 2, 3)]
        signed_in(new_site.run("login").stdout.strip())
    assert ("4.8% &gt; 1%" in pages[0], "16.4% &gt; 10%" in pages[1], "Trackio logbook" in pages[2]) == (
        True,
    ) * 3
    rows = json.loads(new_site.run("export", "demo", "cases", "--format", "json", "--demo").stdout)
    missed = [row for row in rows if row["anchor"] == "outside"]
    assert [(row["recorded"], row["own_rule"], row["completion"]) for row in missed] == [
        ("MATCHED", "pass", "pass")
    ] * 2
    assert [row["decision"] or None for row in missed] == [None, "falsified"]
    assert [path.name for path in new_site.data.iterdir()] == ["demo"]


def test_without_pango_the_site_runs_and_names_the_fix(site, tmp_path):
    absent = making.write_folder(
        tmp_path / "lib", {"weasyprint.py": b"print('banner')\nraise OSError('pango')"}
    )
    site.environment["PYTHONPATH"] = str(absent)
    site.run("import", "spring", making.write_folder(tmp_path / "work", making.logbook()))
    with site.serving() as address:
        assert "Claim 1" in signed_in(site.first_link)(f"{address}/cases/1/")
        wait_for(lambda: "apt install libpango" in site.log.read_text())
    failed = site.run("report", "spring", "--out", "out", code=1)
    assert (failed.stdout, "apt install libpango" in failed.stderr) == ("", True)


def test_a_port_in_use_is_a_clear_error(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in site.run("serve", "--port", taken.getsockname()[1], code=2).stderr


def test_a_real_celery_worker_runs_an_upload_sent_through_redis(site, tmp_path):
    redis, port = needs.program("redis-server"), free_port()
    site.environment["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
    site.run("import", "spring", making.write_folder(tmp_path / "work", making.replication()))
    making.write(tmp_path / "book.zip", making.zipped(making.logbook()))
    upload = (
        "from django.core.files import File; from reviews.submissions import imports; "
        "from reviews.people import memberships; "
        "imports.start_import(memberships.site_owner(), Challenge.objects.get(), "
        "File(open('book.zip', 'rb')))"
    )
    worker = [sys.executable, "-m", "celery", "-A", "reproof.celery", "worker", "--pool", "solo"]
    with (
        site.started([redis, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]),
        site.started(worker),
    ):
        shell = [sys.executable, CHECKOUT / "manage.py", "shell", "-c", f"import reproof.celery; {upload}"]
        subprocess.run(shell, env=site.environment, cwd=tmp_path, check=True)
        assert wait_for(lambda: ",team," in site.run("export", "spring", "cases").stdout)


def committed_working_tree(repository):
    """Commit the checkout's files as they are now to a new repository, since its last commit may be older."""
    git = needs.program("git")
    listing = [git, "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    paths = subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0")
    files = {path: (CHECKOUT / path).read_bytes() for path in paths if (CHECKOUT / path).is_file()}
    making.write_folder(repository, files)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-q", "-m", "The working tree"]):
        subprocess.run([git, *arguments], cwd=repository, check=True)
    return repository


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.e2e
def test_it_runs_when_installed_outside_the_checkout(tmp_path, source):
    """Only Reproof itself is installed; its dependencies are this environment's."""
    uv, target = needs.program("uv"), tmp_path / "installed"
    needs.pango()
    if source == "wheel":
        subprocess.run([uv, "build", "-q", "--wheel", "-o", tmp_path, CHECKOUT], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    elif (CHECKOUT / ".git").exists():
        requirement = f"git+{committed_working_tree(tmp_path / 'repository').as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    install = [
        uv,
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--python",
        sys.executable,
        "--target",
        target,
        requirement,
    ]
    subprocess.run(install, check=True, cwd=tmp_path)
    site = Site(tmp_path, [target / "bin/reproof"], PYTHONPATH=str(target))
    (target / "reproof/_bundled/static/icon.svg").write_text("the installed copy")
    with site.serving("--demo") as address:
        get = signed_in(site.first_link)
        assert "Fixed anchor" in get(f"{address}/cases/2/")
        assert get(f"{address}/static/icon.svg") == "the installed copy"
        assert "plotly.js" in get(f"{address}/static/plotly/plotly.min.js")[:100]
    assert (
        "Valid."
        in site.run("verify", site.run("report", "demo", "--demo", "--out", "out").stdout.split()[0]).stdout
    )
