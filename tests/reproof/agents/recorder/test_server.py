import os
import signal
import subprocess
import sys

import anyio
import pytest
from mcp import Client, MCPError

from reproof.agents.recorder.server import build_server
from tests.reproof.agents.recorder.recording import (
    client_of_process,
    exported,
    has_ended,
    journal,
    pid_in,
    recorder_in,
    wait_until,
)

SLOW = "echo $PPID > recorder.pid; echo epoch 1; sleep 600 & echo $! > sleep.pid; wait"


async def call(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    return reply.content[0].text, reply.is_error


@pytest.mark.e2e
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_session_has_the_benchmarks_tools_replies_and_log(tmp_path, mode):
    async def session():
        async with client_of_process(tmp_path, mode=mode, env={"REPROOF_TOKEN": "secret"}) as client:
            assert client.server_info.name == "action-recorder"
            assert "the user's own rights on the user's own machine" in client.instructions
            tools = (await client.list_tools()).tools
            assert {tool.name: list(tool.input_schema["properties"]) for tool in tools} == {
                "read_file": ["path", "start_offset", "end_offset"],
                "write_file": ["path", "content"],
                "execute_cmd": ["cmd"],
                "export_log": [],
            }
            return [
                await call(client, "write_file", path="src/a.txt", content="é\n[2]\n3\n"),
                await call(client, "read_file", path="src/a.txt", start_offset=1, end_offset=2),
                await call(client, "execute_cmd", cmd='cat; echo "<$REPROOF_TOKEN>"; echo no >&2; exit 3'),
                await call(client, "export_log"),
            ]

    assert anyio.run(session) == [
        ("Successfully wrote to src/a.txt", False),
        ("é\n[2]\n", False),
        ("<>\n\n[stderr]\nno\n\n[exit code: 3]", False),
        (f"Exported 3 actions to {tmp_path}/log/actions.json", False),
    ]
    actions = exported(tmp_path)
    assert [(action["id"], action["tool"], action["result"]) for action in actions] == [
        (1, "Write", {"success": True}),
        (2, "Read", {"content": "é\n[2]\n", "success": True}),
        (3, "Execute", {"stdout": "<>\n", "stderr": "no\n", "exit_code": 3, "success": False}),
        (
            4,
            "ExportRecord",
            {"log_path": f"{tmp_path}/log/actions.json", "actions_count": 3, "success": True},
        ),
    ]
    assert set(actions[1]) == {"id", "timestamp", "tool", "arguments", "result", "duration_ms", "cwd"}


@pytest.mark.e2e
@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_recorder_loses_nothing_and_leaves_no_command_running(tmp_path, sent):
    def kill_recorder():
        pid_in(tmp_path / "sleep.pid")
        wait_until(lambda: b'"output"' in (tmp_path / "log/journal.jsonl").read_bytes())
        os.kill(pid_in(tmp_path / "recorder.pid"), sent)

    async def session():
        async with client_of_process(tmp_path) as client, anyio.create_task_group() as tasks:
            await call(client, "write_file", path="a.txt", content="1")
            tasks.start_soon(anyio.to_thread.run_sync, kill_recorder)
            with pytest.raises(MCPError):
                await call(client, "execute_cmd", cmd=SLOW)

    anyio.run(session)
    wait_until(lambda: has_ended(pid_in(tmp_path / "sleep.pid")))
    assert len(exported(tmp_path)) == (0 if sent == signal.SIGKILL else 2)
    with recorder_in(tmp_path) as recorder:
        recorder.read_file("a.txt")
    actions = exported(tmp_path)
    assert [(action["id"], action.get("stopped")) for action in actions] == [
        (1, None),
        (2, "interrupted" if sent == signal.SIGKILL else "cancelled"),
        (3, None),
    ]
    assert (actions[1]["result"]["stdout"], actions[1]["result"]["exit_code"]) == ("epoch 1\n", -1)


@pytest.mark.e2e
def test_a_cancelled_call_ends_its_command(tmp_path):
    async def session(recorder):
        async with Client(build_server(recorder)) as client:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(client.call_tool, "execute_cmd", {"cmd": SLOW})
                await anyio.to_thread.run_sync(pid_in, tmp_path / "sleep.pid")
                tasks.cancel_scope.cancel()
            await anyio.to_thread.run_sync(wait_until, lambda: "stopped" in journal(tmp_path)[-1])

    with recorder_in(tmp_path) as recorder:
        anyio.run(session, recorder)
        assert has_ended(pid_in(tmp_path / "sleep.pid"))
    assert "the call was cancelled" in exported(tmp_path)[0]["result"]["stderr"]


def test_a_wrong_call_is_refused_by_name_and_the_server_lives_on(tmp_path):
    async def session(recorder):
        async with Client(build_server(recorder)) as client:
            return [
                await call(client, "execute_cmd", cmd="touch a", timeout=5),
                await call(client, "read_file", path="a", start_offset=0),
                await call(client, "read_file", path="a"),
            ]

    with recorder_in(tmp_path) as recorder:
        texts, errors = zip(*anyio.run(session, recorder), strict=True)
    assert all(errors)
    assert ("“timeout”" in texts[0], "start_offset:" in texts[1]) == (True, True)
    assert texts[2] == "Error: No file 'a'."
    assert [action["tool"] for action in exported(tmp_path)] == ["Read"]


@pytest.mark.e2e
def test_a_missing_work_folder_is_named_and_django_is_not_loaded(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "reproof", "record", "--work-dir", tmp_path / "gone"]
    ended = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert "gone does not exist" in ended.stderr
    assert " django" not in ended.stderr
