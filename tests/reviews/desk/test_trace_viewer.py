import pytest
from django.urls import reverse

from tests.support import acting, making, tracing
from tests.support.tracing import SECRET, numbers, view, words
from tests.workspaces.traces import builders as b
from workspaces.text.masking import MASK


@pytest.fixture
def traced(owner, challenge):
    return acting.submit(owner, challenge, making.replication() | {"run.jsonl": tracing.session()})


@pytest.fixture
def client(as_user, reviewer):
    return as_user(reviewer)


def test_each_filter_leaves_its_events(client, traced):
    for query, expected in [
        ({}, [1, 2, 3, 4, 5, 6]),
        ({"kind": "user"}, [1]),
        ({"kind": "writing"}, [4]),
        ({"tool": "Bash"}, [5, 6]),
        ({"tool": "Bash", "failed": 1}, [5]),
        ({"q": "BELOW 1%"}, [3]),
        ({"q": SECRET}, []),
        ({"stage": "Result Matching"}, [3, 5, 6]),
        ({"stage": "Result Matching", "kind": "writing"}, []),
        ({"q": "\0", "start": "9" * 40, "event": "-1", "trace": "x", "end": "²"}, []),
    ]:
        assert numbers(view(client, traced, **query)) == expected, query


def test_events_show_as_text_diffs_and_colours(client, traced):
    page = view(client, traced)
    assert "Reproduce &lt;b&gt;the paper" in page
    assert '<span class="removed">-steps = 900\n</span><span class="added">+steps = 9\n' in page
    assert '<span class="ansi-red">No rule</span>' in page
    assert " style=" not in page
    assert "Reading 1 Writing 1 Executing 2 Failures 1" in words(page)
    assert "time unknown" in words(page)


def test_every_event_opens_at_its_own_address(client, traced):
    locators = tracing.locators(view(client, traced))
    assert [tracing.chosen(view(client, traced, "open", at=at)) for at in locators] == [1, 2, 3, 4, 5, 6]
    assert "No event has the address" in view(client, traced, "open", at="run.jsonl#event=99.1")


def test_the_next_failure_is_found_going_round(client, traced):
    assert [tracing.chosen(view(client, traced, failure_after=n)) for n in (0, 6)] == [5, 5]


def test_a_file_leads_to_the_events_that_wrote_or_ran_it(client, traced):
    source = view(client, traced, "open", at="src/tab_wave.py")
    assert numbers(client.get(tracing.link(source, "2 events wrote or ran this file")).text) == [4, 6]
    assert "wrote or ran" not in view(client, traced, "open", at="src/tab_heat.py")


def test_secrets_are_masked_in_events_files_and_downloads(owner, challenge, client):
    key = "-----BEGIN PRIVATE KEY-----\n" + "QUJD" * 16 + "\n" + "REVG" * 16 + "\n-----END PRIVATE KEY-----\n"
    files = {
        "run.jsonl": tracing.session(),
        "a.md": f"{key}{SECRET}".encode(),
        "a.csv": f"k,v\nx,{SECRET}".encode(),
    }
    submission = acting.submit(owner, challenge, files)
    for at in ("run.jsonl#event=8.1", "run.jsonl", "a.md", "a.md#L5", "a.csv"):
        page = words(view(client, submission, "open", at=at))
        assert (MASK in page, SECRET in page, "QUJD" in page) == (True, False, False), at
    assert '<div data-line="5" class="marked"><code>«masked»' in view(
        client, submission, "open", at="a.md#L5"
    )
    query = {"at": "run.jsonl#event=8.1", "field": "input"}
    whole = client.get(reverse("trace-text", args=[submission.latest.pk]), query).getvalue().decode()
    assert whole == f"HF_TOKEN={MASK} python src/tab_wave.py"


def test_pages_cover_the_run_once_in_both_directions(owner, challenge, client):
    submission = acting.submit(
        owner, challenge, {"t": b.claude_session(*(b.user(str(n)) for n in range(100)))}
    )
    for query, label in (({}, "Later events"), ({"end": ""}, "Earlier events")):
        seen = numbers(page := view(client, submission, **query))
        while label in page:
            seen += numbers(page := client.get(tracing.link(page, label)).text)
        assert sorted(seen) == list(range(1, 101))


def test_each_run_of_one_file_can_be_chosen_and_addressed(owner, challenge, client):
    samples = [{"input": "Go", "events": [{"event": "tool", "id": "c", "function": name}]} for name in "xy"]
    submission = acting.submit(owner, challenge, b.inspect_log(*samples), name="two.eval")
    second = submission.latest.workspace.snapshot.traces.get(position=1)
    page = view(client, submission, trace=second.pk)
    assert f'<option value="{second.pk}" selected>2 of 2' in tracing.markup(page)
    assert "<b>y</b>" in tracing.markup(view(client, submission, "open", at=tracing.locators(page)[-1]))


def test_a_trace_of_another_submission_cannot_be_chosen(owner, challenge, client, traced):
    other = acting.submit(owner, challenge, {"t": b.claude_session(b.user("marmalade"))}, name="other.zip")
    assert "marmalade" not in view(client, traced, trace=other.latest.workspace.snapshot.traces.get().pk)


def test_the_end_of_the_judges_view_is_marked_for_a_stage(owner, challenge, client):
    writes = [b.write_action(f"{n}.py", "x" * 60_000) for n in range(4)]
    submission = acting.submit(
        owner, challenge, {"log.json": b.recorder_log(b.read_action("p", "a"), *writes)}
    )
    page = view(client, submission, stage="Code Implementation")
    before, after = page.split("view ended inside the event below")
    assert (numbers(before), numbers(after)) == ([2, 3], [4, 5])
    assert "ran out at event 4. It saw nothing of 1 event." in words(page)
    assert "This stage fits" in view(client, submission, stage="Paper Observation")


@pytest.mark.parametrize("runs", [1, 4])
def test_query_counts_do_not_grow_with_the_traces(owner, challenge, client, django_assert_num_queries, runs):
    for team in range(runs):
        files = {
            f"{n}.json": b.recorder_log(*[b.execute_action(f"run {team}")] * 30 * n)
            for n in range(1, runs + 1)
        }
        submission = acting.submit(owner, challenge, files, participant=str(team))
        tracing.attach(owner, submission, tracing.session())
    revision = submission.latest
    for url, queries in [
        (reverse("trace", args=[revision.pk]), 9),
        (reverse("trace-text", args=[revision.pk]) + "?at=1.json%23event=1.1", 5),
        (revision.get_absolute_url(), 18),
        (challenge.get_absolute_url(), 13),
    ]:
        with django_assert_num_queries(queries):
            assert client.get(url).getvalue() is not None
