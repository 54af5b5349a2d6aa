"""What a reviewer sees of a person's part in a run, of records that are left out, and of unread traces."""

import json

from django.template.loader import render_to_string

from reviews.cases import refresh_jobs, traces
from reviews.reports import report_data
from reviews.triage.triage_addresses import table_address
from tests.support import acting, calling, making, tracing
from tests.workspaces.traces import builders as b
from tests.workspaces.traces.runs import RUNS
from workspaces.models import Trace, Workspace

OPENCODE = b.jsonl({"type": "step_start", "sessionID": "s", "part": {}})


def test_the_timeline_leads_to_each_time_that_a_person_stepped_in(owner, submission, as_user):
    tracing.attach(owner, submission, RUNS["queued"]["s.jsonl"])
    client = as_user(owner)
    page = tracing.view(client, submission)
    assert page.count("person_after=") == 2
    assert tracing.numbers(client.get(tracing.link(page, "stepped in 2 times")).text) == [3, 5]
    assert tracing.chosen(tracing.view(client, submission, person_after=3)) == 5


def test_a_case_says_that_a_person_stepped_in(owner, submission, as_user):
    address = acting.case_of(submission).get_absolute_url()
    assert "stepped in" not in as_user(owner).get(address).text
    tracing.attach(owner, submission, RUNS["queued"]["s.jsonl"])
    assert "A person stepped in 2 times" in tracing.words(as_user(owner).get(address).text)


def test_records_that_are_left_out_open_page_by_page_as_text(owner, submission, as_user):
    odd_lines = [{"type": "novelty", "words": f"<b>line {n}</b>"} for n in range(25)]
    tracing.attach(owner, submission, b.claude_session(b.user("Go"), *odd_lines))
    client = as_user(owner)
    page = tracing.view(client, submission)
    assert "1 of 26 are shown as events" in tracing.words(page)
    first = client.get(tracing.link(page, "Of a kind that Reproof does not know")).text
    second = client.get(tracing.link(first, "Later records")).text
    assert (first.count("&lt;b&gt;line"), second.count("&lt;b&gt;line"), "Later records" in second) == (
        20,
        5,
        False,
    )


def test_an_unread_trace_is_named_everywhere_with_the_advice(owner, challenge, as_user):
    submission = acting.submit(owner, challenge, making.replication() | {"logs/agent.jsonl": OPENCODE})
    revision = submission.latest
    client = as_user(owner)
    data = report_data.build_report_data(revision)
    pages = [
        client.get(f"/revisions/{revision.pk}/").text,
        tracing.view(client, submission),
        client.get(table_address(challenge.memberships.get(user=owner), "submissions")).text,
        render_to_string("reports/pdf/traces.html", {"data": data}),
    ]
    for page in map(tracing.words, pages):
        assert ("not read" in page.lower(), "agent.jsonl" in page, "ATIF" in page) == (True, True, True)
    in_api = calling.Caller(owner).get(f"revisions/{revision.pk}/")
    assert (in_api["trace_presence"], in_api["unread_traces"]) == ("unread", ["logs/agent.jsonl"])
    assert (data.trace.presence, data.trace.unread) == ("unread", ["logs/agent.jsonl"])


def test_the_command_names_an_unread_trace_even_alone(commands, tmp_path):
    (tmp_path / "agent.jsonl").write_bytes(OPENCODE)
    (row,) = json.loads(commands.run("check", tmp_path / "agent.jsonl", "--json").stdout)["workspaces"]
    assert (row["trace_presence"], row["unread_traces"]) == ("unread", ["agent.jsonl"])
    assert [finding["code"] for finding in row["findings"]] == ["trace-unread"]
    assert "Convert it to ATIF" in commands.run("check", tmp_path / "agent.jsonl").stdout


def test_adding_an_unread_trace_is_refused_with_the_advice(owner, submission):
    assert "Convert it to ATIF" in tracing.attach(owner, submission, OPENCODE).error


def test_after_an_upgrade_a_job_finds_the_runs_again_and_citations_open_the_same_events(owner, challenge):
    first_version = json.loads((b.GENERATED / "version-1.json").read_bytes())["forks"]
    files = making.replication() | RUNS["forks"] | RUNS["gemini stream"]
    revision = acting.submit(owner, challenge, files).latest
    Trace.objects.all().delete()
    for position, source in enumerate(first_version["sources"]):
        snapshot = revision.workspace.snapshot
        Trace.objects.create(snapshot=snapshot, position=position, source_json=json.dumps(source), version=1)
    Workspace.objects.update(evidence_version=2)

    refresh_jobs.queue_rereading()
    acting.run_jobs()

    revision.refresh_from_db()
    found = traces.traces_of_revision(revision)
    assert len(first_version["sources"]) == 3
    assert [trace.source.format for trace in found] == ["claude-code-session", "gemini-cli-stream"]
    assert (revision.trace_account["tool_calls"], Trace.objects.stale().count()) == (4, 0)
    for at, kind_and_title in first_version["events"].items():
        _, event = traces.locate_event(found, at)
        assert [event.kind, event.title] == kind_and_title
