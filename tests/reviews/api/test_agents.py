"""An agent is never a person."""

import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.api.admission import NEEDS_A_PERSON
from reviews.api.urls import RUNNER_ENDPOINTS
from reviews.models import AuditEntry, Revision
from reviews.people import participants
from reviews.submissions.registering import NOT_THE_AGENTS
from tests.support import acting, making
from tests.support.calling import Caller, file

OPEN_TO_AGENTS = ("uploads/", "fetches/", "fetch-again/", "choice/", "/leads/", "opinions/")


def test_an_organizers_agent_is_refused_every_post_but_submitting_leads_and_opinions(populated, owner):
    agent = Caller(owner, is_agent=True)
    entries = AuditEntry.objects.count()
    routes = [route for method, route in populated.operations() if method == "POST"]
    refused = []
    for route in routes:
        answer = agent.client.post(populated.path(route), {"unknown": 1}, "application/json")
        if answer.status_code == 403 and answer.json()["error"]["message"] == NEEDS_A_PERSON:
            refused.append(route)
    assert refused == [route for route in routes if not route.endswith(OPEN_TO_AGENTS)]
    assert AuditEntry.objects.count() == entries
    for route in RUNNER_ENDPOINTS:
        agent.post(route.replace("<uuid:id>", str(populated.ids["reports"])), 401)


def test_an_agent_reads_as_its_owner_does_and_leaves_no_mark(populated, reviewer):
    agent, person = Caller(reviewer, is_agent=True), Caller(reviewer)
    assert (agent.get("me/")["is_agent"], person.get("me/")["is_agent"]) == (True, False)
    paths = [populated.path(route) for method, route in populated.operations() if method == "GET"]
    with CaptureQueriesContext(connection) as queries:
        statuses = [agent.client.get(path).status_code for path in paths]
    written = {
        match[1]
        for query in queries
        if (match := re.match(r'(?:INSERT|UPDATE|DELETE).*?"(\w+)"', query["sql"]))
    }
    assert written == {"reviews_allowance"}
    assert statuses == [person.client.get(path).status_code for path in paths]


def test_the_audit_log_says_which_imports_were_an_agents(owner, challenge, submitter, as_user):
    archive = file(making.zipped(making.replication()))
    Caller(submitter, is_agent=True).send("challenges/spring/uploads/", 202, archive=archive)
    acting.run_jobs()
    acting.submit(submitter, challenge, making.replication(paper="2601.00099"))
    imports = AuditEntry.objects.filter(action="revision.imported").order_by("pk")
    assert [(entry.author, entry.by_agent) for entry in imports] == [(submitter, True), (submitter, False)]
    page = as_user(owner).get("/challenges/spring/log/", {"q": "agent"})
    assert (page.text.count("By their agent"), len(page.context["entries"])) == (1, 1)


def upload_as_agent(user, files, **options):
    """Return the outcome and the message of an upload of one work."""
    agent = Caller(user, is_agent=True)
    job = agent.send("challenges/spring/uploads/", 202, archive=file(making.zipped(files)), **options)
    acting.run_jobs()
    (work,) = agent.get(f"jobs/{job['id']}/")["workspaces"]
    return work["outcome"], work["message"]


def test_an_organizers_agent_cannot_change_what_others_submitted(owner, challenge, submitter):
    uploaded = acting.submit(submitter, challenge, making.replication())
    acting.submit(owner, challenge, making.logbook(), participant="Zoë")
    participants.tie_participant(owner, submitter.memberships.get(), "Sam")
    attempts = [
        upload_as_agent(owner, making.replication("0.9"), revises=uploaded.pk),
        upload_as_agent(owner, making.logbook("It fails.")),  # which names the same Space
        upload_as_agent(owner, making.replication(paper="2601.00099"), participant="Sam"),
    ]
    assert attempts == [("failed", NOT_THE_AGENTS)] * 3
    assert Revision.objects.count() == 2


def test_an_organizers_agent_revises_its_own_uploads_and_its_holders_work(owner, challenge):
    assert upload_as_agent(owner, making.replication(), participant="Bot")[0] == "imported"
    assert upload_as_agent(owner, making.replication("0.01"), participant="Bot")[0] == "revised"
    acting.submit(owner, challenge, making.replication("0.02"), participant="Bot")
    assert upload_as_agent(owner, making.replication("0.03"), participant="Bot")[0] == "failed"
    participants.tie_participant(owner, owner.memberships.get(), "Bot")
    assert upload_as_agent(owner, making.replication("0.03"), participant="Bot")[0] == "revised"


def test_an_agent_chooses_the_works_of_its_holders_imports_alone(owner, challenge, submitter):
    works = {f"{name}/{path}": data for name in "ab" for path, data in making.replication().items()}
    job = acting.upload(submitter, challenge, works, preview=True)
    Caller(owner, is_agent=True).post(f"jobs/{job.pk}/choice/", 403, only=["a"])
    Caller(submitter, is_agent=True).post(f"jobs/{job.pk}/choice/", 202, only=["a"])
