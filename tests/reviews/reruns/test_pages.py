"""Planning a rerun, reading it, and finding it again."""

import html
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from reproof.demo.builders import one_page_pdf
from reviews.cases import linking
from reviews.models import Rerun
from tests.support import acting
from tests.support.calling import Caller
from tests.support.forms import form_in, open_form
from tests.support.reruns import rerunning
from tests.support.reruns.rerunning import RESULT, queue, result
from workspaces.reruns.model import Plan


def test_a_reviewer_sees_the_proposed_plan_changes_it_and_confirms(reviewer, case, as_user):
    client = as_user(reviewer)
    assert f'href="/cases/{case.pk}/rerun/"' in client.get(case.get_absolute_url()).text
    form = open_form(client, f"/cases/{case.pk}/rerun/", "Run it")
    assert (form.fields["command"][0].strip(), Rerun.objects.count()) == ("python wave.py", 0)

    refused = form.send(client, packages="numpy\r\n-e ./folder")
    assert (refused.status_code, "-e ./folder" in refused.context["form"].errors["packages"][0]) == (
        422,
        True,
    )
    changes = {"packages": " numpy \r\n\r\n", "outputs": "results/", "seconds": 20, "probe": "on"}
    done = form_in(refused, "Run it").send(client, **changes)

    rerun = Rerun.objects.get()
    day = case.revision.created_at.date().isoformat()
    assert done.url == rerun.get_absolute_url()
    assert rerun.plan == Plan(
        "python wave.py", outputs=("results",), packages=("numpy",), as_of=day, seconds=20, probe=True
    )


def test_proposing_for_a_typed_command_queues_nothing(reviewer, case, as_user):
    typed = {"command": "python wave.py --quick", "seconds": 20, "propose": "1"}
    fields = form_in(as_user(reviewer).post(f"/cases/{case.pk}/rerun/", typed), "Run it").fields
    assert (fields["command"][0].strip(), fields["seconds"]) == ("python wave.py --quick", ["20"])
    assert not Rerun.objects.exists()


def test_an_organizer_queues_exactly_the_plans_that_were_shown_and_left_ticked(
    owner, challenge, case, as_user
):
    second_work = rerunning.work() | {"more.txt": b"1"}
    acting.submit(owner, challenge, second_work, participant="Second")
    client = as_user(owner)
    assert "/challenges/spring/reruns/queue/" in client.get("/challenges/spring/cases/").text
    page = client.get("/challenges/spring/reruns/queue/?rerun=none")
    shown = page.context["shared_plans"]
    assert len({shared.cases[0].revision_id for shared in shown}) == 2
    form = form_in(page, "Run the ticked plans")
    acting.submit(owner, challenge, second_work | {"late.txt": b"1"}, participant="Late")

    assert form.send(client, plan=None).status_code == 422
    assert form.send(client, plan="0", previewed="forged").status_code == 422
    assert form.send(client, plan="0").url == "/challenges/spring/reruns/"
    rerun = Rerun.objects.get()
    assert (rerun.plan, list(rerun.cases.all())) == (shown[0].proposal.plan, shown[0].cases)


def test_the_page_follows_the_log_and_reloads_when_it_has_ended(owner, case, runner, as_user):
    address, client = f"/reruns/{queue(owner, case).pk}/progress/", as_user(owner)
    assert "Queued" in client.get(address).text
    lease = runner.take()
    runner.beat(lease, "epoch 3")
    assert "epoch 3" in client.get(address).text
    runner.report(lease, {RESULT: result()})
    assert client.get(address).headers["HX-Refresh"] == "true"


def test_pictures_stand_side_by_side_and_produced_files_are_served_inert(
    owner, challenge, case, runner, as_user
):
    figures = {"a.svg": b"<svg>1</svg>", "b.pdf": one_page_pdf("One"), "c.html": b"<p>1</p>"}
    submission = acting.submit(owner, challenge, rerunning.work() | figures, participant="Drawer")
    produced = {
        "a.svg": b"<svg><script/></svg>",
        "b.pdf": one_page_pdf("Two"),
        "c.html": b"<script></script>",
    }
    rerun = runner.finish(owner, acting.case_of(submission), produced, Plan("python wave.py"))
    client = as_user(owner)
    page = html.unescape(client.get(rerun.get_absolute_url()).text)

    pictures = [client.get(address) for address in re.findall(r'<img src="([^"]+)"', page)]
    assert (
        sorted(picture["Content-Type"] for picture in pictures) == ["image/png"] * 2 + ["image/svg+xml"] * 2
    )
    raw = client.get(f"/revisions/{rerun.revision_id}/raw/", {"at": f"{rerun.folder}/outputs/c.html"})
    assert (raw.getvalue(), raw["Content-Type"]) == (produced["c.html"], "application/octet-stream")
    framed = client.get(f"/revisions/{rerun.revision_id}/frame/", {"at": f"{rerun.folder}/outputs/c.html"})
    for response in (raw, framed, *(picture for picture in pictures if "svg" in picture["Content-Type"])):
        assert response["Content-Security-Policy"].startswith("sandbox")
        response.close()


def test_triage_and_the_api_go_by_the_last_finished_rerun(owner, case, runner, as_user):
    client, api = as_user(owner), Caller(owner)

    def matching(name):
        return [row.pk for row in client.get("/challenges/spring/cases/", {"rerun": name}).context["cases"]]

    runner.finish(owner, case, {}, result="could_not_run", exit_code=None)
    runner.finish(owner, case, {RESULT: result(0.048)})
    queue(owner, case)
    found = {name: matching(name) for name in ("different", "waiting", "could_not_run", "none")}
    other_case = acting.case_of(case.revision.submission, 2)
    assert found == {
        "different": [case.pk],
        "waiting": [case.pk],
        "could_not_run": [],
        "none": [other_case.pk],
    }
    (listed,) = api.all("challenges/spring/cases/", rerun="different")
    assert (listed["id"], listed["rerun"]) == (case.pk, "different")
    own, others = (client.get(f"/cases/{each.pk}/").text for each in (case, other_case))
    assert ("Different results" in own, "4.8% &gt; 1%" in own, "for another claim" in own) == (
        True,
        True,
        False,
    )
    assert ("None for this claim" in others, "for another claim" in others) == (True, True)


def test_the_api_takes_a_proposal_back_as_it_gave_it(reviewer, case):
    api = Caller(reviewer)
    plan = api.all(f"cases/{case.pk}/rerun-proposals/")[0]["plan"]
    assert api.post(f"cases/{case.pk}/reruns/", 422, **plan | {"folder": "absent"})["error"]["details"]
    rerun = api.post(f"cases/{case.pk}/reruns/", 202, **plan)
    assert (rerun["plan"], rerun["state"], rerun["cases"]) == (plan, "queued", [case.pk])
    assert api.post(f"reruns/{rerun['id']}/cancel/", 200)["state"] == "cancelled"


def test_a_submitter_learns_nothing_and_a_blind_reviewer_not_who_asked(
    reviewer, second, submitter, case, runner, as_user
):
    rerun = runner.finish(second, case, {RESULT: result(0.048)})
    assert "Rerun" not in as_user(submitter).get(case.get_absolute_url()).text
    api = Caller(submitter)
    assert api.get(f"cases/{case.pk}/")["rerun"] is None
    assert api.all("challenges/spring/cases/", rerun="different") == []
    for address in (rerun.get_absolute_url(), "/challenges/spring/reruns/"):
        assert "by someone else" in as_user(reviewer).get(address).text


def test_query_counts_do_not_grow_with_the_reruns(owner, case, runner, as_user):
    client = as_user(owner)

    def counts():
        runner.finish(owner, case, {RESULT: result()})
        for address in ("/challenges/spring/reruns/", f"/cases/{case.pk}/rerun/signal/"):
            with CaptureQueriesContext(connection) as queries:
                client.get(address)
            yield len(queries)

    few = list(counts())
    runner.finish(owner, case, {})
    assert list(counts()) == few
    assert max(few) <= 16


def test_a_locator_gives_a_submitter_that_file_of_a_rerun_and_no_other(reviewer, submitter, case, runner):
    folder = runner.finish(reviewer, case, {RESULT: result(0.048)}).folder
    revision = f"revisions/{case.revision_id}/"
    api = Caller(submitter)
    assert api.get(revision + "passage/", at=f"{folder}/rerun.txt#L1")["kind"] == "lines"
    api.get(revision + "search/", q="error", path=f"{folder}/rerun.txt")
    for place in (folder, f"{folder}/", f"{folder}/absent.json"):
        api.get(revision + "passage/", 404, at=place)
    for place in (folder, f"./{folder}"):
        api.get(revision + "search/", 404, q="error", path=place)
    assert Caller(reviewer).get(revision + "passage/", at=folder)["kind"] == "folder"
    assert Caller(reviewer).all(revision + "search/", q="error", path=folder)


def test_a_case_without_evidence_is_not_given_the_command_of_another(owner, case, as_user):
    linking.link_targets(owner, case, [], seen=case.link_id or 0)
    page = as_user(owner).get("/challenges/spring/reruns/queue/")
    assert case in page.context["unplanned"]
