"""Nothing vanishes: every run counts once, and each of its records is shown or left out for a reason."""

import json

import pytest

from tests.workspaces.traces import builders as b
from tests.workspaces.traces import runs
from tests.workspaces.traces.runs import RUNS
from workspaces.traces.index import EventFilter
from workspaces.traces.readers import READERS

# The format, tool calls, failed commands, times that a person stepped in, and records.
EXPECTED = {
    "queued": ("claude-code-session", 2, 1, 2, 13),
    "stream and session": ("claude-code-session", 3, 1, 0, 11),
    "stream twice": ("claude-code-stream", 2, 1, 0, 12),
    "stream resumed": ("claude-code-stream", 3, 1, 0, 10),
    "forks": ("claude-code-session", 3, 1, 0, 15),
    "recorder and session": ("action-recorder", 2, 1, 0, 5),
    "recorder and journal": ("action-recorder", 2, 1, 0, 5),
    "array": ("claude-code-stream", 2, 1, 0, 6),
    "indented": ("claude-code-stream", 2, 1, 0, 6),
    "utf-16": ("claude-code-stream", 2, 1, 0, 6),
    "gzip": ("claude-code-stream", 2, 1, 0, 6),
    "standard error": ("claude-code-stream", 2, 1, 0, 700 + 6 * 10 + 1),
    "snapshots first": ("claude-code-session", 2, 1, 0, 304),
    "cursor": ("cursor-stream", 2, 1, 0, 9),
    "reverted": ("codex-rollout", 2, 1, 2, 10),
    "named sub-agent": ("codex-rollout", 4, 0, 0, 17),
    "sub-agent alone": ("codex-rollout", 1, 0, 0, 8),
    "rollout and exec": ("codex-rollout", 2, 1, 0, 8),
    "atif": ("atif", 2, 1, 0, 3),
    "bridged": ("inspect-eval", 1, 1, 1, 3),
    "chunked": ("inspect-eval", 1, 1, 1, 3),
    "inspect json": ("inspect-json", 1, 1, 1, 3),
    "gemini session": ("gemini-cli-session", 2, 1, 1, 8),
    "gemini document": ("gemini-cli-session", 2, 1, 0, 2),
    "gemini stream": ("gemini-cli-stream", 1, None, 0, 8),
    "gemini both": ("gemini-cli-session", 2, 1, 1, 16),
    "openai": ("messages", 1, 1, 1, 5),
    "openai lines": ("messages", 1, 1, 1, 5),
    "anthropic": ("messages", 2, 1, 0, 5),
    "mini": ("messages", 1, 1, 0, 5),
    "swe-agent": ("swe-agent", 3, None, 0, 7),
}
OTHER_FORMATS = {
    "codex-exec": {"exec.jsonl": RUNS["rollout and exec"]["exec.jsonl"]},
    "trackio-events": b.files_under(b.GENERATED / "traces"),
}


def told(name):
    """Return what each of a run's events says, in short."""
    return [event.command or event.output.head or event.title for event in b.read(RUNS[name]).events]


@pytest.mark.parametrize("name", RUNS)
def test_a_run_counts_once(name):
    summary = b.read(RUNS[name]).summary
    figures = (
        summary.format,
        summary.tool_calls,
        summary.failed_commands,
        summary.interventions,
        summary.records,
    )
    assert figures == EXPECTED[name]


@pytest.mark.parametrize("name", [*RUNS, *OTHER_FORMATS])
def test_each_record_is_shown_or_can_be_opened_under_its_reason(name, tmp_path):
    with b.open_index((RUNS | OTHER_FORMATS)[name], tmp_path) as index:
        summary = index.summary
        assert "unexplained" not in summary.left_out
        assert 0 <= sum(summary.left_out.values()) < summary.records
        for reason, count in summary.left_out.items():
            records = index.left_out(reason, limit=count + 1)
            assert len(records) == count
            assert all(record.at and record.text for record in records)


def test_that_invariant_is_held_for_every_format():
    assert {figures[0] for figures in EXPECTED.values()} | OTHER_FORMATS.keys() == READERS.keys()


def test_a_record_that_is_left_out_keeps_its_place_and_is_masked(tmp_path):
    secret = "sk-ant-api03-" + "aB3x" * 20
    session = b.claude_session(runs.PROMPT, {"type": "novelty", "key": secret}, {"type": "mode"})
    with b.open_index({"s.jsonl": session}, tmp_path) as index:
        (record,) = index.left_out("unknown")
        assert index.summary.left_out == {"unknown": 1, "bookkeeping": 1}
    assert (record.at, "novelty" in record.text, secret in record.text) == ("s.jsonl#L2", True, False)


def test_what_a_person_types_meanwhile_is_shown_once_even_if_the_model_never_gets_it(tmp_path):
    with b.open_index(RUNS["queued"], tmp_path) as index:
        prompts = index.page(where=EventFilter(kind="user")).events
        assert index.summary.cost_usd == 4.25
        assert sum(bucket.person for bucket in index.overview()) == 2
    assert [(event.output.head, event.at, event.stepped_in) for event in prompts] == [
        ("Fit the waves.", "s.jsonl#event=2.1", False),
        ("Use 0.93.", "s.jsonl#event=6.1", True),
        ("Never delivered.", "s.jsonl#event=12.1", True),
    ]


def test_a_refusal_and_an_interruption_are_a_persons_but_printed_text_is_not():
    refusal = b.tool_result("c", "The user doesn't want to proceed with this tool use.", True)
    printed = b.user("<local-command-stdout>Done</local-command-stdout>")
    session = b.claude_session(b.assistant("m", b.tool_use("c", command="rm -r out")), refusal, printed)
    assert [event.stepped_in for event in b.read({"s.jsonl": session}).events] == [True, False]
    rollout = b.codex_rollout(
        *(b.event_msg("turn_aborted", reason=why) for why in ("interrupted", "replaced"))
    )
    assert [event.stepped_in for event in b.read({"r.jsonl": rollout}).events] == [True, False]


def test_two_records_of_a_run_give_what_either_has_in_order():
    summary = b.read(RUNS["stream and session"]).summary
    assert (summary.seconds, summary.cost_usd) == (240, 0.25)
    commands = [words for words in told("stream and session") if not words.startswith("Turn")]
    assert commands == ["Fit the waves.", "python fit.py", "python plot.py", "python fit.py"]
    assert told("recorder and session") == ["Fit the waves.", "python fit.py", "x"]
    assert told("gemini both").count("Fitting now.") == 1


def test_a_copy_of_a_stream_costs_nothing_and_a_resumed_one_adds_up():
    assert [b.read(RUNS[name]).summary.cost_usd for name in ("stream twice", "stream resumed")] == [
        0.25,
        0.75,
    ]


def test_a_merged_call_has_the_longer_output_and_the_known_ending():
    call = b.assistant("m", b.tool_use("c", command="make"))
    files = {
        "s.jsonl": b.claude_session(call),
        "t.jsonl": b.claude_stream(call, b.tool_result("c", "Exit code 2", True)),
    }
    (event,) = b.read(files).calls
    assert (event.at, event.exit_code, event.output.head) == ("s.jsonl#event=1.1", 2, "Exit code 2")


def test_the_judges_view_names_the_same_entry_after_a_merge():
    log = b.recorder_log(b.execute_action("python fit.py"), *[b.execute_action("make", "x" * 9000)] * 400)
    alone = b.read({"log/actions.json": log}).summary
    merged = b.read(RUNS["recorder and session"] | {"log/actions.json": log}).summary
    ends = [view.ended_at for view in alone.judge_views if view.ended_at]
    assert ends
    assert [view.ended_at for view in merged.judge_views if view.ended_at] == [end + 1 for end in ends]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("forks", (3, 60, 9, 30)),
        ("reverted", (720, 480, None, 120)),
        ("named sub-agent", (780, 520, None, 130)),
        ("sub-agent alone", (180, 120, None, 30)),
        ("gemini session", (30, 20, None, 6)),
        ("gemini stream", (30, 20, None, 4)),
        ("mini", (30, 20, None, 4)),
    ],
)
def test_tokens_count_once(name, counts):
    assert b.read(RUNS[name]).summary.tokens.counts == counts


def test_a_sub_agent_that_is_known_by_its_task_lies_beneath_its_call():
    events = b.read(RUNS["named sub-agent"]).events
    assert [(event.command, event.parent) for event in events[2:]] == [
        ("", None),
        ("make fit", 3),
        ("make plot", None),
    ]


@pytest.mark.parametrize("name", ["bridged", "chunked", "inspect json"])
def test_a_bridged_agents_calls_and_prompts_come_from_the_model_events(name):
    assert told(name) == ["Fit.", "Fitting.", "python fit.py", "Use 0.93.", "It worked."]
    assert b.read(RUNS[name]).calls[0].exit_code == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_sample_of_a_json_log_is_found_by_its_place(encoding):
    samples = [{"id": id, "epoch": 1, "input": f"{'é😀' * 30_000} {id}"} for id in "abc"]
    data = runs.inspect_json(*samples).decode().encode(encoding)
    found = b.read_all({"log.json": data})
    assert [(run.summary.title, run.events[0].output.tail[-1]) for run in found] == [
        (f"Sample {id}, epoch 1", id) for id in "abc"
    ]


def test_an_old_inspect_log_is_read_from_its_messages():
    messages = [{"role": "user", "content": "Fit."}, {"role": "assistant", "tool_calls": [runs.BRIDGED_CALL]}]
    log = runs.inspect_json({"input": "Fit.", "messages": [*messages, runs.BRIDGED_RESULT]})
    assert [(event.kind, event.exit_code) for event in b.read({"log.json": log}).events] == [
        ("user", None),
        ("tool", 3),
    ]


def test_swe_agents_own_tools_name_the_files_that_they_write():
    run = b.read(RUNS["swe-agent"])
    assert [(call.tool, call.wrote, call.ran) for call in run.calls] == [
        ("create", ("fit.py",), ()),
        ("edit", ("fit.py",), ()),
        ("bash", (), ("fit.py",)),
    ]
    assert (run.events[0].output.head, run.summary.cost_usd, run.calls[2].seconds) == ("Fit.", 0.5, 2.5)


def test_a_session_may_open_with_a_large_picture():
    picture = {"type": "image", "source": {"data": "QUJD" * 600_000}}
    session = b.claude_session(runs.queued([picture], 0), b.user([picture]), *runs.FIT)
    assert [event.kind for event in b.read({"s.jsonl": session}).events] == ["user", "tool"]


def test_a_look_alike_whose_calls_are_not_understood_says_so():
    run = b.read({"run.jsonl": b.claude_stream(b.user("Fit."), {"type": "tool_invocation"})})
    assert (run.summary.failed_commands, ("trace-calls-unknown", "run.jsonl") in run.findings) == (None, True)


@pytest.mark.parametrize(("name", "cited"), json.loads((b.GENERATED / "version-1.json").read_bytes()).items())
def test_what_the_first_readers_gave_a_locator_to_still_opens(name, cited, tmp_path):
    with b.open_index(RUNS[name], tmp_path) as index:
        opened = {at: index.event_at(at) for at in cited["events"]}
    assert {at: event and [event.kind, event.title] for at, event in opened.items()} == cited["events"]


def test_messages_as_other_programs_export_them():
    in_a_string = {"role": "assistant", "tool_calls": json.dumps([runs.OPENAI_CALL])}
    blocks = [b.assistant("m", b.text(words), output_tokens=len(words))["message"] for words in ("a", "bcd")]
    items = [
        {"type": "function_call", "call_id": "r", "name": "bash", "arguments": '{"command": "ls"}'},
        {"type": "function_call_output", "call_id": "r", "output": "<returncode>1</returncode>"},
    ]
    run = b.read(
        {"run.json": b.document([in_a_string, *(block | {"role": "assistant"} for block in blocks), *items])}
    )
    assert [(call.command, call.exit_code) for call in run.calls] == [("make", None), ("ls", 1)]
    assert run.summary.tokens.counts == (1, 20, 3, 3)


def test_an_earlier_copy_of_a_session_in_another_folder_adds_nothing_and_hides_nothing():
    session_id = "0f0f0f0f-1111-4222-8333-444444444444"
    early = b.claude_session(runs.PROMPT, *runs.FIT, sessionId=session_id)
    late = b.claude_session(runs.PROMPT, *runs.FIT, *runs.PLOT, sessionId=session_id)
    summary = b.read({"backup/s.jsonl": early, "logs/s.jsonl": late}).summary
    assert (summary.events, summary.tool_calls, summary.tokens.output) == (3, 2, 20)
