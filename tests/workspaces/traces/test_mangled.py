"""Whatever is done to a trace, reading it gives findings and never an exception."""

import io
import json

import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workspaces.traces import builders as b
from tests.workspaces.traces import runs
from workspaces.traces import documents

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)

CLAUDE = [
    b.user("Go", uuid="u", timestamp="2026-01-01T10:00:00Z"),
    b.assistant("m", b.tool_use("t", "Task", prompt="Go"), b.tool_use("c", command="make")),
    b.assistant("n", b.tool_use("e", "Edit", file_path="a", old_string="a"), isSidechain=True),
    b.tool_result("c", "ok", toolUseResult={"backgroundTaskId": "j", "agentId": "a"}),
    {"type": "system", "subtype": "task_notification", "task_id": "j", "status": "failed"},
    b.stream_result(1, 2),
]
CODEX = [
    b.function_call("c", cmd="make"),
    b.function_output("c", "Process running with session ID 1"),
    b.event_msg("exec_command_end", call_id="c", exit_code=1, command=["make"], duration={"secs": 1}),
    b.event_msg("patch_apply_end", changes={"a": {"type": "add", "content": "x"}}),
    b.token_count(1, 1),
]
STEP = b.step("Hi", "make", results=[{"content": "x", "subagent_trajectory_ref": [{"trajectory_id": "i"}]}])
INSPECT = {
    "input": "Go",
    "events": [
        {"event": "span_begin", "id": "s", "type": "tool"},
        {"event": "tool", "function": "bash", "arguments": {"cmd": "attachment://k"}, "error": {"type": "x"}},
        {"event": "sandbox", "span_id": "s", "action": "exec", "result": 1},
        {"event": "model", "output": {"choices": [{"message": {"content": [b.text("Hi")]}}]}},
    ],
    "model_usage": {"m": {"input_tokens": 1}},
    "attachments": {"k": "make"},
}
LINES = [
    b.claude_session(*CLAUDE),
    b.claude_stream(*CLAUDE),
    b.codex_rollout(*CODEX, forked_from_id="t0"),
    b.jsonl(b.thread_started(), b.exec_item("completed", "0", "file_change", changes=[{"path": "a"}])),
    runs.RUNS["queued"]["s.jsonl"],
    runs.RUNS["cursor"]["cursor.txt"],
    runs.SUBAGENT,
    runs.GEMINI_SESSION,
    runs.GEMINI_STREAM.removeprefix(runs.STDERR),
]
DOCUMENTS = [
    runs.inspect_json(runs.BRIDGED | {"messages": runs.BRIDGED_INPUT}),
    *(b.document(value) for value in (runs.OPENAI_MESSAGES, runs.MINI, runs.SWE)),
    b.recorder_log(b.read_action("a", "x"), b.execute_action("make")),
    b.document(b.trajectory(STEP, subagent_trajectories=[b.trajectory(STEP, trajectory_id="i")])),
    (b.GENERATED / "traces/s1/events-0001.json").read_bytes(),
]
PACKED = [zstandard.compress(LINES[2]), b.inspect_log(INSPECT), (b.GENERATED / "train.eval").read_bytes()]
# Each trace as parsed JSON, with the function that writes it back.
SHAPES = [
    *(([json.loads(line) for line in data.splitlines()], lambda lines: b.jsonl(*lines)) for data in LINES),
    *((json.loads(data), b.document) for data in DOCUMENTS),
    (INSPECT, b.inspect_log),
]
ODD_VALUES = [
    None,
    True,
    -1,
    10**40,
    float("nan"),
    1e308,
    "",
    "\0\ud83e",
    "0001-01-01T00:00+23:00",
    [],
    [[{}]],
    {"a": []},
]


def mangled(value, random):
    """Return a copy of a JSON value with about a tenth of what it holds, at any depth, made odd."""
    if isinstance(value, dict):
        return {key: odd_or_mangled(item, random) for key, item in value.items()}
    if isinstance(value, list):
        return [odd_or_mangled(item, random) for item in value]
    return value


def odd_or_mangled(value, random):
    return random.choice(ODD_VALUES) if random.random() < 0.1 else mangled(value, random)


def assert_storable(runs):
    """Check that no text holds a NUL, or half a surrogate pair, which `encode` refuses."""
    for run in runs:
        assert run.summary.events == len(run.events)
        texts = [text for event in run.events for text in (event.title, event.tool, event.output.head)]
        texts += [
            run.summary.title,
            *run.summary.models,
            *(finding.message for finding in run.summary.findings),
        ]
        assert b"\0" not in "".join(texts).encode()


@quick
@given(st.sampled_from(SHAPES), st.randoms(use_true_random=True))
def test_values_of_the_wrong_type(shape, random):
    value, write = shape
    assert_storable(b.read_all({"t": write(mangled(value, random))}))


@quick
@given(st.sampled_from(LINES + DOCUMENTS + PACKED), st.randoms(use_true_random=True), st.binary(max_size=8))
def test_damaged_bytes(data, random, noise):
    start = random.randrange(len(data))
    assert_storable(b.read_all({"t": data[:start] + noise + data[start + len(noise) :]}))


@quick
@given(st.sampled_from(LINES), st.integers(2, 30))
def test_a_cut_last_line_is_reported(data, cut):
    assert b.read({"t": data[:-cut]}).summary.bad_lines == 1


@quick
@given(
    st.lists(st.text() | st.floats(allow_nan=False) | st.lists(st.integers() | st.none())), st.integers(1, 9)
)
def test_a_document_reads_the_same_through_any_window(values, window):
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(window)

    file = Trickle(json.dumps({"k": values}, ensure_ascii=window % 2).encode())
    assert [entry.value for entry in documents.JsonDocument(file).entries()] == values
