import pytest

from reviews.jobs import retries
from reviews.models import Job, Revision, Submission
from reviews.people import participants
from reviews.submissions import imports
from tests.support import acting, making
from tests.support.running import Site, wait_for
from tests.support.servers.services import worker
from workspaces.files.hub import SpaceReference, parse_space_references
from workspaces.files.limits import RefusedError
from workspaces.files.trees import FileTree

UPLOAD = "/challenges/spring/upload/"


def published(*bodies, **options):
    return making.logbook(*bodies, root="", **options) | {"résultats/a b#1.csv": b"1\n", "empty": b""}


def fetch(user, challenge, text):
    job = imports.start_import(user, challenge, *parse_space_references(text))
    acting.run_jobs()
    return Job.objects.get(pk=job.pk)


def test_ids_are_read_as_people_paste_them():
    text = """\ufeffspace_id
        # first round
        team/waves, Team/Waves; "a/b"
        https://huggingface.co/spaces/c/d.e?logs=build\thf.co/spaces/f/g/tree/abc123/pages
        - h/i@v1.0 https://huggingface.co/spaces/j/k/blob/main/README.md"""
    assert list(map(str, parse_space_references(text))) == [
        "team/waves",
        "a/b",
        "c/d.e",
        "f/g@abc123",
        "h/i@v1.0",
        "j/k@main",
    ]


@pytest.mark.parametrize(
    "text", ["waves", "a/b/c", "../b", "a/b..c", "https://example.org/spaces/a/b", "hf.co/datasets/a/b"]
)
def test_anything_else_is_refused_with_its_line(text):
    with pytest.raises(RefusedError, match="line 2"):
        parse_space_references(f"a/b\n{text}")


def test_a_space_is_imported_whole_at_one_commit_which_its_revision_shows(owner, challenge, hub, as_user):
    files = published("first")
    commit = hub.push("Team/Waves", files)
    hub.after_look_up = lambda: hub.push("Team/Waves", published("pushed meanwhile"))
    assert not fetch(owner, challenge, "team/waves").error
    revision = Revision.objects.get()
    assert (revision.space_id, revision.space_commit) == ("Team/Waves", commit)
    assert revision.workspace.digest == FileTree.from_contents(files).digest
    assert (revision.submission.space_id, revision.submission.participant.name) == ("team/waves", "Team")
    assert commit in as_user(owner).get(revision.get_absolute_url()).text


def test_a_new_commit_is_a_revision_and_an_old_one_can_be_named(owner, challenge, hub):
    first, second = (hub.push("team/waves", published(body)) for body in ("a", "b"))
    asked = (f"team/waves@{first[:7]}", "team/waves", "team/waves")
    found = [fetch(owner, challenge, text).result["workspaces"][0]["outcome"] for text in asked]
    assert found == ["imported", "revised", "duplicate"]
    assert [one.space_commit for one in Revision.objects.order_by("number")] == [first, second]


def test_the_hub_says_whose_space_it_is_and_its_tag_names_the_paper(owner, challenge, hub):
    genuine = acting.submit(owner, challenge, making.logbook())
    hub.push("copier/waves", published("a copy", paper=""), tags=["icml2026-repro", "paper-2601.00044"])
    fetch(owner, challenge, "copier/waves")
    copy = Submission.objects.exclude(pk=genuine.pk).get()
    assert (copy.participant.name, copy.paper.public_id, genuine.revisions.count()) == (
        "copier",
        "2601.00044",
        1,
    )


def test_a_submitter_never_has_the_sites_token_even_when_an_organizer_retries(
    owner, challenge, submitter, hub
):
    hub.push("team/secret", published(), private=True)
    hub.push("team/waves", published("public"))
    job = fetch(submitter, challenge, "team/secret")
    assert job.error == fetch(submitter, challenge, "team/absent").error
    retries.retry_job(owner, job)
    assert not fetch(submitter, challenge, "team/waves").error
    assert {token for _, token in hub.requests} == {None}
    own = Submission.objects.get()
    assert (own.participant.user, own.space_id) == (submitter, "")
    assert not fetch(owner, challenge, "team/secret").error


def test_an_organizers_fetch_revises_what_the_spaces_owner_uploaded(owner, challenge, submitter, hub):
    participants.tie_participant(owner, submitter.memberships.get(), "team")
    own = acting.submit(submitter, challenge, making.logbook())
    hub.push("team/waves", published("later"))
    fetch(owner, challenge, "team/waves")
    assert (Submission.objects.get().space_id, own.latest.number) == ("team/waves", 2)


@pytest.mark.parametrize("limit", ["FILES", "UPLOAD_BYTES", "UNPACKED_BYTES"])
def test_a_space_past_a_limit_is_refused_before_any_download(owner, challenge, hub, monkeypatch, limit):
    monkeypatch.setenv(f"REPROOF_MAX_{limit}", "3")
    hub.push("team/waves", published())
    assert "than the limit" in fetch(owner, challenge, "team/waves").error
    assert hub.downloads == []


def test_refusals_say_why(owner, challenge, hub):
    hub.push("team/waves", published())
    hub.push("team/climbs", published() | {"../x": b""})
    assert "no such branch, tag or commit" in fetch(owner, challenge, "team/waves@v9").error
    assert "“../x” cannot be used" in fetch(owner, challenge, "team/climbs").error
    hub.broken = {"empty"}
    assert "It stopped at “empty”" in fetch(owner, challenge, "team/waves").error
    assert not Submission.objects.exists()


def test_a_pasted_list_ends_in_totals_and_a_retry_sees_a_mended_space(owner, challenge, hub, as_user):
    client = as_user(owner)
    hub.push("a/one", published())
    hub.push("b/two", {"README.md": b"soon"})
    assert (client.post(UPLOAD, {"spaces": "a/one\nnonsense"}).status_code, Job.objects.count()) == (422, 0)
    url = client.post(UPLOAD, {"spaces": "a/one\nb/two"}).url
    acting.run_jobs()
    assert [number for *_, number in client.get(url).context["tiles"]] == [1, 0, 0, 1]
    hub.push("b/two", published("done"))
    hub.requests.clear()
    client.post(url.replace("?", "retry/?"))
    acting.run_jobs()
    assert [number for *_, number in client.get(url).context["tiles"]] == [2, 0, 0, 0]
    assert all("b/two" in path for path, _ in hub.requests)


def test_the_command_fetches_by_the_librarys_variables_and_retries_only_failures(hub, site, tmp_path):
    commit = hub.push("a/one", published(), private=True)
    listed = making.write(tmp_path / "spaces.txt", "https://huggingface.co/spaces/b/two\r\n".encode("utf-16"))
    done = site.run("import", "spring", tmp_path / "late", "--space", "a/one", "--spaces", listed, code=1)
    assert f"by a, at commit {commit}" in done.stdout
    assert "3 in all, and of the 1 that are new, 0 with warnings" in done.stdout
    assert done.stdout.endswith("\n1 imported, 0 revised, 0 duplicate, 2 failed\n")
    assert (len(done.stderr.splitlines()), "b/two : There is no such Space" in done.stderr) == (3, True)
    hub.push("b/two", published())
    making.write_folder(tmp_path / "late", making.replication())
    assert site.run("import", "spring", "--retry").stdout.endswith(
        "\n2 imported, 0 revised, 0 duplicate, 0 failed\n"
    )


def test_a_hub_that_is_down_is_named(owner, challenge, hub):
    hub.shutdown()
    hub.server_close()
    job = imports.start_import(owner, challenge, SpaceReference("a/one"))
    acting.run_jobs()
    assert "The Hub could not be reached" in Job.objects.get(pk=job.pk).error


def test_a_listing_that_never_comes_is_asked_for_again(owner, challenge, hub, monkeypatch):
    monkeypatch.setattr("workspaces.files.hub_calls.TIMEOUT_SECONDS", 2)
    hub.push("team/waves", published())
    hub.stalls = 1
    assert (fetch(owner, challenge, "team/waves").error, hub.stalls) == ("", 0)


def test_a_former_organizer_cannot_retry_with_the_sites_token(owner, challenge, hub, as_user):
    former = acting.member(challenge, "organizer")
    job = fetch(former, challenge, "team/later")
    former.memberships.update(role="submitter")
    assert as_user(former).post(f"{job.get_absolute_url()}retry/").status_code == 403


def test_a_real_worker_fetches_a_space_and_takes_a_retry(hub, tmp_path, migrated_database, redis):
    site = Site(tmp_path, CELERY_BROKER_URL=redis.url, **migrated_database)
    site.run("import", "spring", "--space", "team/waves", code=1)
    commit = hub.push("team/waves", published())
    with worker(site, "imports"):
        site.shell("""
            from reviews.jobs import retries
            retries.retry_job(memberships.site_owner(), Job.objects.get())
        """)
        assert (
            wait_for(lambda: site.shell("print(*Revision.objects.values_list('space_commit', flat=True))"))
            == commit
        )


@pytest.mark.parametrize("tab", ["discussions", "discussions/3", "settings", "tree", "commits/"])
def test_the_address_of_a_tab_names_its_space(tab):
    assert parse_space_references(f"https://huggingface.co/spaces/a/b/{tab}") == [SpaceReference("a/b")]


def test_the_hub_says_which_space_is_served_at_an_address(owner, challenge, hub):
    hub.push("my-team/wave_nets", published())
    assert not fetch(owner, challenge, "https://my-team-wave-nets.static.hf.space/index.html#/claim-1").error
    assert Revision.objects.get().space_id == "my-team/wave_nets"
    assert "Give the Space's id" in fetch(owner, challenge, "no-such.hf.space").error


def test_a_gate_and_a_failure_of_xet_are_named(owner, challenge, hub, monkeypatch):
    from huggingface_hub import HfApi, errors

    hub.push("team/waves", published())
    hub.gated = {"team/waves"}
    assert "The Space is gated" in fetch(owner, challenge, "team/waves").error

    def fail(*_, **__):
        raise errors.XetDownloadError

    monkeypatch.setattr(HfApi, "hf_hub_download", fail)
    assert "Xet storage did not deliver a file. It stopped at" in fetch(owner, challenge, "team/waves").error
