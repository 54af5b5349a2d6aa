"""The shared inputs that earlier readers misread, read in place."""

import gzip

import pytest

from benchmarks.samples import SAMPLES
from tests.workspaces.traces import builders as b
from workspaces.files.trees import FileTree
from workspaces.traces.discovery import find_unread_traces

INPUTS = SAMPLES.parent / "faults" / "inputs"
pytestmark = pytest.mark.skipif(not INPUTS.is_dir(), reason="The shared inputs are absent.")


def read_input(name):
    return b.read_all(b.files_under(INPUTS / name))


@pytest.mark.parametrize(
    ("name", "calls_and_failures"),
    [
        ("claude-queued-message", [(2, 0)]),
        ("inspect-bridged-agent", [(1, 1)]),
        ("claude-stream-hides-session", [(4, 1)]),
        ("cursor-stream", [(2, 1)]),
        ("unread-traces", [(1, None)] * 3),
        ("utf16-stream", [(3, 1)]),
        ("inspect-json", [(1, None)]),
        ("claude-json-array", [(3, 1)]),
        ("inspect-chunked", [(1, None)] * 2),
        ("claude-fork", [(3, 1)]),
        ("codex-reverted", [(2, 0)]),
        ("recorder-and-session", [(1, 1)]),
    ],
)
def test_calls_and_failures(name, calls_and_failures):
    summaries = [run.summary for run in read_input(name)]
    assert [(summary.tool_calls, summary.failed_commands) for summary in summaries] == calls_and_failures
    assert not any({"unexplained", "unknown"} & summary.left_out.keys() for summary in summaries)


def test_the_queued_message_is_one_event():
    (run,) = read_input("claude-queued-message")
    assert [event.stepped_in for event in run.events if "copy 0.93" in event.output.head] == [True]


def test_time_cost_and_tokens():
    assert read_input("claude-stream-hides-session")[0].summary.seconds == 7320
    assert read_input("claude-cost-state")[0].summary.cost_usd == 12.5
    assert read_input("claude-fork")[0].summary.tokens.input == 300
    assert read_input("codex-subagent-alone")[0].summary.tokens.total == 500


def test_the_sub_agent_lies_beneath_its_call():
    (run,) = read_input("codex-subagent-task-name")
    assert [event.parent for event in run.calls] == [None, run.calls[0].sequence, None]
    assert run.summary.tokens.total == 2000 + 500


def test_long_openings():
    files = b.files_under(INPUTS / "long-opening")
    for data in (*files.values(), gzip.decompress(files["queued-image.jsonl.gz"])):
        assert b.read({"session.jsonl": data}).summary.tool_calls == 1


def test_each_other_format_is_read_or_named():
    tree = FileTree.from_contents(b.files_under(INPUTS / "unread-formats"))
    assert find_unread_traces(tree) == ["logs/opencode.jsonl", "logs/openhands.json", "logs/pi.jsonl"]
    assert len(read_input("unread-formats")) == 4
