"""A file that looks like a trace and is not read is named. Other files are not."""

import gzip
import lzma

import pytest

from tests.workspaces.traces import builders as b
from tests.workspaces.traces import runs
from workspaces.files.trees import FileTree
from workspaces.traces.discovery import find_traces, find_unread_traces

CHAT = [{"role": "user", "content": "Tell a joke."}, {"role": "assistant", "content": "No."}]
OPENCODE = b.jsonl({"type": "step_start", "sessionID": "s", "part": {}})


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("out.jsonl", OPENCODE),
        ("out.log", runs.STDERR + OPENCODE),
        ("out.txt", OPENCODE.decode().encode("utf-16")),
        ("unmarked.jsonl", OPENCODE.decode().encode("utf-16-le")),
        ("session.jsonl.xz", lzma.compress(OPENCODE)),
        ("pi.jsonl", b.jsonl({"type": "session", "version": 3})),
        ("events.json", b.document([{"id": 1, "source": "agent", "message": "Run", "action": "run"}])),
        ("qwen.jsonl", b.jsonl({"parentUuid": None, "sessionId": "s", "message": {"parts": []}})),
        ("logs/transcript.json", b.document({"turns": CHAT})),
        ("run.traj", b.document({"trajectory": []})),
        ("broken.eval", b"PK\x03\x04 cut"),
        ("codex.log", b"OpenAI Codex v0.9 (research preview)\n--------\nworkdir: /w\n"),
        (".aider.chat.history.md", b"# aider chat started"),
    ],
)
def test_another_agents_trace_is_named(path, data):
    assert find_unread_traces(FileTree.from_contents({path: data})) == [path]


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("results/chat.json", b.document(CHAT)),
        ("datasets/calls.json", b.document(runs.OPENAI_MESSAGES)),
        ("results/trajectory.json", b.document({"trajectory": [{"action": 1, "observation": [0.1]}]})),
        ("results/scores.jsonl.xz", lzma.compress(b"{}")),
        ("agent.py", b'CALL = {"type": "tool_use", "role": "user"}\n'),
        ("README.md", b"# Notes\n\n" + OPENCODE),
        ("tools.json", b.document([{"type": "function", "function": {"name": "search"}}])),
    ],
)
def test_data_code_and_prose_are_neither_read_nor_named(path, data):
    tree = FileTree.from_contents({path: data})
    assert (find_traces(tree), find_unread_traces(tree)) == ([], [])


@pytest.mark.parametrize("name", runs.RUNS)
def test_no_file_of_a_run_that_is_read_is_named(name):
    assert find_unread_traces(FileTree.from_contents(runs.RUNS[name])) == []


def test_a_packed_trace_in_utf16_is_read():
    session = b.claude_session(b.assistant("m1", b.tool_use("t1", command="ls é")))
    run = b.read({"out.jsonl.gz": gzip.compress(session.decode().encode("utf-16"))})
    assert [call.command for call in run.calls] == ["ls é"]


def test_a_stream_between_two_long_stretches_of_standard_error_is_read():
    calls = [b.assistant(f"m{n}", b.tool_use(f"t{n}", command="ls")) for n in range(200)]
    noise = b"npm warn deprecated\n" * 2000
    assert b.read({"nohup.out": noise + b.claude_stream(*calls) + noise}).summary.tool_calls == 200
