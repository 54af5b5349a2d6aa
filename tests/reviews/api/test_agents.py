"""An agent is never a person."""

import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.api.admission import NEEDS_A_PERSON
from reviews.api.urls import RUNNER_ENDPOINTS
from reviews.models import AuditEntry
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
