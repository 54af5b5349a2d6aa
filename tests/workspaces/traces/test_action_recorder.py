import pytest

from tests.workspaces.traces import builders as b
from workspaces.traces.events import JudgeView
from workspaces.traces.judge_view import judge_view_for_stage


def read_log(*actions):
    return b.read({"log/actions.json": b.recorder_log(*actions)})


def read_action_of_length(length):
    """Return an entry that takes this many characters of the judge's view."""
    return b.read_action("p", "x" * (length - len("[Read] path=p\n")))


def test_an_entry_is_one_event_that_starts_before_its_timestamp():
    run = read_log(b.execute_action("python src/train.py > out.log", "loss 3", 1, "diverged"))
    (event,) = run.events
    assert (event.at, event.output.head, event.exit_code) == (
        "log/actions.json#event=1.1",
        "loss 3\ndiverged",
        1,
    )
    assert (event.time.isoformat(), event.seconds) == ("2026-01-01T10:00:08+00:00", 2)
    assert (event.ran, event.wrote, run.summary.tokens.total) == (("src/train.py",), ("out.log",), None)


def test_a_failed_write_shows_its_error_and_is_no_failed_command():
    run = read_log(
        b.action("Write", {"path": "a.py", "content": "x"}, {"success": False, "error": "read-only"})
    )
    assert (run.events[0].outcome, run.events[0].output.head) == ("failed", "read-only")
    assert run.summary.failed_commands == 0


def test_an_empty_log_is_a_run():
    assert read_log().summary.events == 0


def test_a_log_that_was_cut_keeps_its_whole_entries():
    run = b.read({"a.json": b.recorder_log(b.execute_action("ls"), b.execute_action("pwd"))[:-30]})
    assert (run.summary.events, run.findings) == (1, [("trace-bad-line", "a.json#L17")])


@pytest.mark.parametrize(
    ("lengths", "view"),
    [
        ([100_000, 50_000], (None, False, 0, ())),
        ([100_000, 50_001, 20], (2, True, 1, ())),
        ([100_000, 49_800, 201, 20], (3, False, 2, ())),
        ([100_000, 49_799, 202], (3, True, 0, ())),
        ([400_000, 49_984], (None, False, 0, (1,))),
        ([400_000, 49_985], (2, True, 0, (1,))),
    ],
)
def test_the_judges_view_ends_exactly_at_its_limit(lengths, view):
    summary = read_log(*map(read_action_of_length, lengths)).summary
    assert judge_view_for_stage(summary, "Paper Observation") == JudgeView("Paper Observation", *view)


@pytest.mark.parametrize(("extra", "end"), [(0, None), (1, 3)])
def test_each_stage_spends_only_its_own_tools(extra, end):
    room = 50_000 - len("[Execute] cmd=make\nOutput: \nError: Empty")
    summary = read_log(
        read_action_of_length(100_000),
        b.write_action("a", "x" * 60_000),
        b.execute_action("make", "x" * (room + extra)),
    ).summary
    stages = ["Result Matching", "Command Execution", "Code Implementation", "Anything else"]
    assert [judge_view_for_stage(summary, stage).ended_at for stage in stages] == [end, None, None, 2]


FIT = b.execute_action("python fit.py", "loss 3")
PLOT = b.execute_action("python plot.py", "saved")


def read_both(exported, journal):
    return b.read({"log/actions.json": b.recorder_log(*exported), "log/journal.jsonl": journal})


def test_a_journal_alone_is_a_run():
    run = b.read({"anywhere.txt": b.recorder_journal(FIT, PLOT)})
    assert [(event.at, event.output.head, event.exit_code) for event in run.events] == [
        ("anywhere.txt#event=1.1", "loss 3", 0),
        ("anywhere.txt#event=3.1", "saved", 0),
    ]
    assert run.findings == [("trace-not-exported", "anywhere.txt#event=1.1")]


@pytest.mark.parametrize("exported", [0, 1, 2])
def test_an_action_that_is_also_exported_counts_once(exported):
    run = read_both([FIT, PLOT][:exported], b.recorder_journal(FIT, PLOT))
    assert [event.output.head for event in run.events] == ["loss 3", "saved"]
    assert sum("actions.json" in event.at for event in run.events) == exported
    assert len(run.findings) == (exported < 2)


def test_a_command_without_an_end_is_interrupted_and_keeps_what_it_printed():
    start = b.recorder_journal(FIT).splitlines(keepends=True)[0]
    printed = [{"action-recorder": "output", "id": 1, "result": {"stdout": text}} for text in ("1", "1 2")]
    run = b.read({"log/journal.jsonl": start + b.jsonl(*printed)})
    (event,) = run.events
    assert (event.outcome, event.output.head, run.summary.failed_commands) == ("interrupted", "1 2", 0)
    assert ("trace-interrupted", event.at) in run.findings


@pytest.mark.parametrize(
    ("stopped", "outcome"),
    [("interrupted", "interrupted"), ("time-limit", "failed"), ("unfinished", "running")],
)
def test_a_command_that_the_recorder_stopped_has_no_exit_code(stopped, outcome):
    (event,) = read_log(b.execute_action("make", exit_code=-1) | {"stopped": stopped}).events
    assert (event.outcome, event.exit_code) == (outcome, None)


def test_the_journal_ends_a_command_that_ran_during_the_export():
    running = b.execute_action("python fit.py", "lo", -1) | {"stopped": "unfinished"}
    run = read_both([running], b.recorder_journal(FIT))
    assert ([(event.output.head, event.exit_code) for event in run.events], run.findings) == (
        [("loss 3", 0)],
        [],
    )


@pytest.mark.parametrize(("edited", "line"), [(PLOT, 1), (b.execute_action("python fit.py", "loss 1"), 2)])
def test_an_export_that_differs_from_its_journal_is_shown_beside_it(edited, line):
    run = read_both([edited], b.recorder_journal(FIT))
    assert run.findings == [("trace-records-differ", f"log/journal.jsonl#event={line}.1")]
    assert "loss 3" in run.events[1].output.head


def test_an_agents_own_trace_joins_a_journal():
    call = b.assistant("m", b.tool_use("t", "mcp__action-recorder__execute_cmd", cmd="python fit.py"))
    run = b.read({"log/journal.jsonl": b.recorder_journal(FIT), "session.jsonl": b.claude_session(call)})
    assert (run.summary.format, run.summary.tool_calls) == ("action-recorder", 1)
