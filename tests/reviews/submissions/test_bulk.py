"""Many workspaces in one folder."""

import io
import subprocess
import sys
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reproof.cli import import_
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.jobs import running
from reviews.models import Revision, Submission
from reviews.submissions import imports, preparing, registering, withdrawals
from reviews.upkeep import purging
from tests.support import acting, making
from tests.support.running import Site
from workspaces.files.limits import RefusedError
from workspaces.files.trees import FileTree
from workspaces.progress import no_progress
from workspaces.storage import store


def write_teams(folder, numbers):
    for n in numbers:
        making.write_folder(folder / f"team-{n:02}", making.logbook(f"Error {n}.", space_id=f"team{n}/waves"))
    return folder


def perform(owner, challenge, folder, show=lambda *_: None):
    return running.perform_job(imports.start_import(owner, challenge, folder), show)


def test_a_submission_costs_the_same_queries_however_many_there_are(owner, challenge, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "_PROGRESS_SECONDS", float("inf"))
    acting.load(owner, challenge, "claims", acting.CLAIMS)

    def queries(first, number):
        with CaptureQueriesContext(connection) as made:
            perform(owner, challenge, write_teams(tmp_path / str(first), range(first, first + number)))
        return sum("SAVEPOINT" not in query["sql"] for query in made)

    queries(0, 1)
    among_few = queries(10, 3) - queries(20, 2)
    queries(30, 12)
    assert queries(50, 3) - queries(60, 2) == among_few <= 53


@pytest.mark.parametrize("has_claims", [True, False])
def test_a_new_submission_gets_the_rows_that_a_refresh_would_give_it(owner, challenge, has_claims):
    if has_claims:
        acting.load(owner, challenge, "claims", acting.CLAIMS)
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    revision = acting.submit(owner, challenge, making.replication()).latest

    def derived():
        return (
            list(revision.cases.values()),
            list(revision.observations.values("anchor", "outcome", "value", "at", "paths")),
            Revision.objects.values("claim_list", "gate_result", "anchor_counts", "trace_account").get(),
        )

    at_first = derived()
    with transaction.atomic():
        refresh_derived(changes.ClaimsOrFilesChanged(Revision.objects.get()))
    assert all(at_first)
    assert derived() == at_first


@pytest.mark.e2e
def test_a_worker_loads_no_models():
    code = "import sys, reviews.submissions.prepared; print('reviews.models' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_address_that_the_command_prints_is_that_of_the_imports(challenge):
    challenge.slug = "défi-2026"
    assert import_._totals_url(challenge, None).endswith(reverse("imports", args=[challenge.slug]))


def test_the_limits_of_an_upload_hold_for_each_workspace_of_a_folder(owner, challenge, tmp_path, monkeypatch):
    monkeypatch.setenv("REPROOF_MAX_FILES", "6")
    folder = write_teams(tmp_path / "all", range(4))
    assert len(perform(owner, challenge, folder).result["workspaces"]) == 4

    making.write_folder(folder / "team-01", {f"data/{n}": b"" for n in range(6)})
    assert (
        perform(owner, challenge, folder).error == "team-01: The upload has more files than the limit of 6."
    )
    assert "limit of 60." in perform(owner, challenge, write_teams(tmp_path / "more", range(30))).error


def test_a_file_that_changes_during_the_import_is_not_stored_under_its_old_hash(owner, challenge, tmp_path):
    folder = write_teams(tmp_path / "all", range(2))

    def edit(step, *_):
        if step == "Reading team-00":
            (folder / "team-01" / making.page_path()).write_text("# Another page")

    first, second = perform(owner, challenge, folder, edit).result["workspaces"]
    assert (first["outcome"], second["outcome"]) == ("imported", "failed")
    assert "changed while it was being imported" in second["message"]
    assert not any(map(store.find_blob_fault, store.list_blobs()))


def test_files_that_are_purged_during_the_import_are_not_taken_again(owner, challenge, tmp_path):
    folder = write_teams(tmp_path / "all", range(2))
    perform(owner, challenge, folder)
    leaky = Submission.objects.latest("pk")

    def purge(step, *_):
        if step == "Reading team-00":
            withdrawals.withdraw_submission(owner, leaky, "It holds a key.")
            purging.start_purge(owner, leaky, "It holds a key.")

    assert perform(owner, challenge, folder, purge).result["workspaces"][1]["message"] == registering.PURGED
    assert Submission.objects.count() == 2


_IMPORT = """
    from functools import partial
    from pathlib import Path
    from reviews.challenges import challenges
    from reviews.submissions import preparing
    owner, here, prepare = memberships.site_owner(), [], preparing._prepare_here
    preparing._prepare_here = lambda *arguments: here.append(arguments) or prepare(*arguments)
    job = imports.start_import(owner, challenges.find_challenge("c"), Path("../all"))
    print(running.perform_job(job, handler=partial(imports.run_import_job, processes={})).result)
    for r in Revision.objects.order_by("pk"):
        print(r.submission_id, r.number, r.checked, bytes(r.signature), r.workspace.analysis_sha256)
    print(list(Case.objects.order_by("pk").values()), sorted(Finding.objects.values_list("revision", "key")))
    print(len(here))
"""


@pytest.mark.e2e
def test_further_processes_give_the_same_rows(tmp_path, sqlite_template):
    folder = write_teams(tmp_path / "all", range(preparing.MIN_WORKSPACES_FOR_PROCESSES))
    prose = " ".join(f"At step {n} the error was 0.{n}431 in `absent.csv`." for n in range(30))
    for n in range(3):
        making.write_folder(folder / f"version-{n}", making.logbook(f"{prose} {n}", space_id="one/waves"))
    making.write_folder(folder / "workspace", making.replication())
    claims, printed = making.write(tmp_path / "claims.csv", acting.CLAIMS), []
    for processes in (0, 2):
        site = Site(making.write_folder(tmp_path / str(processes), {"empty": b""})).starting_from(
            sqlite_template
        )
        site.run("load", "c", "claims", claims)
        printed.append(site.shell(_IMPORT.format(processes)).rsplit("\n", 1))
    (serial, by_itself), (parallel, left_to_it) = printed
    assert serial == parallel
    assert serial.count("'revised'") == 2
    assert (by_itself, left_to_it) == ("16", "0")


@pytest.mark.e2e
def test_further_processes_run_no_code_from_the_current_folder(tmp_path, sqlite_template):
    folder = write_teams(tmp_path / "all", range(preparing.MIN_WORKSPACES_FOR_PROCESSES))
    making.write(folder / "multiprocessing.py", "open('ran', 'w')")
    site = Site(tmp_path, [Path(sys.executable).with_name("reproof")]).starting_from(sqlite_template)
    site.folder = folder

    assert "12 imported" in site.run("import", "c", ".").stdout
    assert not (folder / "ran").exists()


def test_on_sqlite_a_long_job_pauses_only_while_others_write(site):
    site.run("login")
    paused_before = site.shell(
        """
        import sqlite3, time
        from django.db import connection
        from reviews.jobs import sqlite_pause
        other, pauses = sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None), []
        time.sleep = pauses.append
        for step in sqlite_pause.pause_between_writes(range(6)):
            print(len(pauses), end=" ")
            User.objects.update(name=f"Its own {step}")
            if step in (2, 3):
                other.execute("UPDATE reviews_user SET name = 'Another'")
        """
    )
    assert paused_before == "0 0 0 0 1 2"


def test_files_stored_together_are_all_there_and_a_changed_one_is_refused():
    contents = {f"log-{n}.txt": f"loss {n % 20}".encode() for n in range(30)}
    tree = FileTree.from_contents(contents)
    store.put_files_together(tree, no_progress)
    assert {path: store.read_blob(tree.sha256(path)) for path in tree} == contents

    changed = FileTree(tree.files, lambda _: io.BytesIO(b"edited since"))
    with pytest.raises(RefusedError, match="changed while it was being imported"):
        store.put_files_together(changed, no_progress)
