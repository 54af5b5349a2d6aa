"""Whole runs as agents leave them, each with something that is easy to lose or to count twice."""

import gzip
import io
import json
import zipfile

from tests.workspaces.traces import builders as b


def at(minute):
    return f"2026-03-01T09:{minute:02}:00Z"


def ran(id, command, output="ok", *, minute, failed=False):
    """Return the two lines of a command in Claude Code."""
    return [
        b.assistant(f"m{id}", b.tool_use(id, command=command), uuid=f"a{id}", timestamp=at(minute)),
        b.tool_result(id, output, failed, uuid=f"r{id}", timestamp=at(minute + 1)),
    ]


def untimed(lines):
    return [{key: value for key, value in line.items() if key != "timestamp"} for line in lines]


def forked(lines, session, prefix):
    """Return the copies that a fork makes of a session's lines."""
    return [
        line
        | {"uuid": prefix + line["uuid"], "forkedFrom": {"sessionId": session, "messageUuid": line["uuid"]}}
        for line in lines
    ]


def queued(words, minute, operation="enqueue"):
    return {"type": "queue-operation", "operation": operation, "timestamp": at(minute), "content": words}


def numbered(*lines, start=1):
    return [line | {"ordinal": ordinal} for ordinal, line in enumerate(lines, start)]


def codex_command(id, command, exit_code=0):
    return [b.function_call(id, cmd=command), b.function_output(id, f"Process exited with code {exit_code}")]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, value in {"header.json": {}, **members}.items():
            archive.writestr(zipfile.ZipInfo(name), json.dumps(value))
    return buffer.getvalue()


def inspect_json(*samples):
    header = {"version": 2, "status": "success", "eval": {"task": "wavés", "model": "m"}}
    return json.dumps(header | {"samples": samples}, ensure_ascii=False, indent=1).encode()


def model_event(words, *calls, **fields):
    message = {"role": "assistant", "content": words, "tool_calls": calls}
    return {"event": "model", "output": {"choices": [{"message": message}]}, **fields}


def cursor_call(id, subtype, name, args, **result):
    call = {"args": args, "result": result} if result else {"args": args}
    return {"type": "tool_call", "subtype": subtype, "call_id": id, "tool_call": {f"{name}ToolCall": call}}


def gemini_call(id, command, output):
    response = {"functionResponse": {"id": id, "response": {"output": f"{output}\nProcess Group PGID: 7"}}}
    return {
        "id": id,
        "name": "run_shell_command",
        "args": {"command": command},
        "status": "success",
        "result": [response],
    }


PROMPT = b.user("Fit the waves.", uuid="u", timestamp=at(0))
FIT = ran("fit", "python fit.py", "Exit code 2\nboom", minute=1, failed=True)
PLOT = ran("plot", "python plot.py", minute=3)
REFIT = ran("refit", "python fit.py", minute=40)
STREAM = b.claude_stream(*untimed(FIT + PLOT), b.stream_result(0.25, 9))
STDERR = b"warning: the cache is cold and will stay so for a while\n"

CODEX_PROMPT = b.response_item("message", role="user", content=[{"type": "input_text", "text": "Fit."}])
CODEX_START = [CODEX_PROMPT, *codex_command("p1", "make data"), b.token_count(100, 100)]
SUBAGENT = b.codex_rollout(
    *numbered(*CODEX_START, *codex_command("c1", "make fit"), b.token_count(130, 30)),
    id="child",
    subagent_history_start_ordinal=5,
    source={"subagent": {"thread_spawn": {"parent_thread_id": "t1", "agent_path": "/root/fit"}}},
)

BRIDGED_CALL = {"id": "x", "function": "Bash", "arguments": {"command": "python fit.py"}}
BRIDGED_RESULT = {"role": "tool", "tool_call_id": "x", "content": "Exit code 3\nboom"}
OPERATOR = {"role": "user", "content": "Use 0.93.", "source": "operator"}
BRIDGED_INPUT = [{"role": "assistant"}, BRIDGED_RESULT, OPERATOR]
BRIDGED = {
    "input": "Fit.",
    "events": [model_event("Fitting.", BRIDGED_CALL), model_event("It worked.", input=BRIDGED_INPUT)],
}

GEMINI_HEADER = {"sessionId": "g1", "projectHash": "h"}
GEMINI_PROMPT = {"id": "1", "type": "user", "content": [{"text": "Fit."}], "timestamp": at(0)}
GEMINI_REPLY = {
    "id": "2",
    "type": "gemini",
    "content": "Fitting now.",
    "model": "gemini-test",
    "thoughts": [{"subject": "Plan", "description": "Run it."}],
    "tokens": {"input": 50, "cached": 20, "output": 4, "thoughts": 2},
}
GEMINI_CALLS = [
    gemini_call("c1", "python fit.py", "Output: boom\nExit Code: 1"),
    gemini_call("c2", "cat log", "Output: \nExit Code: 9\nwas the last line"),
]
GEMINI_SESSION = b.jsonl(
    GEMINI_HEADER,
    {"$set": {"messages": [{"id": "0", "type": "user", "content": [{"text": "<session_context>"}]}]}},
    GEMINI_PROMPT,
    GEMINI_REPLY,
    GEMINI_REPLY | {"toolCalls": GEMINI_CALLS},
    {"id": "3", "type": "user", "content": GEMINI_CALLS[0]["result"]},
    {"$set": {"lastUpdated": at(2)}},
    {"$rewindTo": "the id of an earlier message"},
)
GEMINI_STREAM = STDERR + b.jsonl(
    {"type": "init", "timestamp": at(0), "session_id": "g1", "model": "gemini-test"},
    {"type": "message", "role": "user", "content": "Fit."},
    {"type": "message", "role": "assistant", "content": "Fitting", "delta": True},
    {"type": "message", "role": "assistant", "content": " now.", "delta": True},
    {
        "type": "tool_use",
        "tool_name": "run_shell_command",
        "tool_id": "c1",
        "parameters": {"command": "python fit.py"},
    },
    {"type": "tool_result", "tool_id": "c1", "status": "success", "output": "boom"},
    {"type": "result", "status": "success", "stats": {"input_tokens": 50, "cached": 20, "output_tokens": 4}},
)

OPENAI_CALL = {
    "id": "c",
    "type": "function",
    "function": {"name": "bash", "arguments": '{"command": "make"}'},
}
OPENAI_MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Fit."},
    {"role": "assistant", "content": None, "tool_calls": [OPENAI_CALL]},
    {"role": "tool", "tool_call_id": "c", "content": '{"stdout": "boom", "exit_code": 2}'},
    {"role": "user", "content": "Use 0.93."},
]
MINI_USAGE = {"prompt_tokens": 50, "completion_tokens": 4, "prompt_tokens_details": {"cached_tokens": 20}}
MINI = {
    "info": {"mini_version": "1.9", "model_stats": {"instance_cost": 0.5}},
    "messages": [
        {"role": "user", "content": "Fit."},
        {
            "role": "assistant",
            "content": "Go.\n```bash\nmake\n```",
            "extra": {"response": {"usage": MINI_USAGE}},
        },
        {"role": "user", "content": "<returncode>2</returncode>\n<output>boom</output>"},
        {"role": "assistant", "content": "No command."},
        {"role": "user", "content": "Please always provide EXACTLY ONE action in triple backticks."},
    ],
}
SWE_STEPS = [
    {"action": "create fit.py", "observation": "", "response": "", "thought": "Start."},
    {
        "action": "edit 1:1\nx = 1\nend_of_edit",
        "observation": "",
        "response": "",
        "state": '{"open_file": "fit.py"}',
    },
    {"action": "python fit.py\n", "observation": "0.4", "response": "", "execution_time": 2.5},
]
SWE = {
    "trajectory": SWE_STEPS,
    "history": [
        {"role": "user", "content": "An example.", "is_demo": True},
        {"role": "user", "content": "Fit."},
        {"role": "assistant", "content": "Start."},
    ],
    "info": {"exit_status": "submitted", "model_stats": {"instance_cost": 0.5, "tokens_sent": 7}},
}

RUNS = {
    "queued": {
        "s.jsonl": b.claude_session(
            queued("Fit the waves.", 0),
            PROMPT,
            *FIT,
            queued("Use 0.93.", 2),
            {
                "type": "attachment",
                "uuid": "q",
                "attachment": {"type": "queued_command", "prompt": "Use 0.93."},
            },
            {"type": "attachment", "attachment": {"type": "skill_listing"}},
            *PLOT,
            {"type": "cost-state", "totalCostUSD": 1.5},
            {"type": "cost-state", "totalCostUSD": 4.25},
            queued("Never delivered.", 5),
            {"type": "novelty"},
        )
    },
    "stream and session": {
        "s1.jsonl": b.claude_session(PROMPT, *FIT, *PLOT),
        "out/stream.jsonl": b.claude_stream(*untimed(PLOT + REFIT), b.stream_result(0.25, 9)),
    },
    "stream twice": {"run.log": STREAM, "run.jsonl": STREAM},
    "stream resumed": {
        "1.jsonl": STREAM,
        "2.jsonl": b.claude_stream(*untimed(REFIT), b.stream_result(0.5, 1)),
    },
    "forks": {
        "a.jsonl": b.claude_session(PROMPT, *FIT, *PLOT),
        "b.jsonl": b.claude_session(*forked([PROMPT, *FIT], "s1", "f"), *REFIT, sessionId="s2"),
        "c.jsonl": b.claude_session(
            *forked(forked([PROMPT, *FIT], "s1", "f") + REFIT, "s2", "g"), sessionId="s3"
        ),
    },
    "recorder and session": {
        "log/actions.json": b.recorder_log(
            b.execute_action("python fit.py", exit_code=2), b.read_action("a", "x")
        ),
        "session.jsonl": b.claude_session(
            PROMPT,
            b.assistant("m", b.tool_use("t", "mcp__action-recorder__execute_cmd", cmd="python fit.py")),
            b.tool_result("t", "[exit code: 2]"),
        ),
    },
    "recorder and journal": {
        "log/actions.json": b.recorder_log(b.execute_action("python fit.py", exit_code=2)),
        "log/journal.jsonl": b.recorder_journal(
            b.execute_action("python fit.py", exit_code=2), b.execute_action("python plot.py")
        ),
    },
    "array": {"run.json": b.document([json.loads(line) for line in STREAM.splitlines()])},
    "indented": {"run.json": b"\n".join(b.document(json.loads(line)) for line in STREAM.splitlines())},
    "utf-16": {"run.jsonl": STREAM.decode().replace("\n", "\r\n").encode("utf-16")},
    "gzip": {"run.jsonl.gz": gzip.compress(STREAM, mtime=0)},
    "standard error": {"run.log": STDERR * 700 + STREAM.replace(b"\n", b"\n" + STDERR * 9 + b"50%\r")},
    "snapshots first": {
        "s.jsonl": b.jsonl(*[{"type": "file-history-snapshot"}] * 300) + b.claude_session(*FIT, *PLOT)
    },
    "cursor": {
        "cursor.txt": b.claude_stream(
            b.user("Fit."),
            {"type": "thinking", "subtype": "delta", "text": "Run "},
            {"type": "thinking", "subtype": "delta", "text": "it."},
            {"type": "thinking", "subtype": "completed"},
            cursor_call("1", "started", "shell", {"command": "make"}),
            cursor_call(
                "1", "completed", "shell", {"command": "make"}, failure={"exitCode": 2, "stderr": "boom"}
            ),
            cursor_call("2", "completed", "edit", {"path": "r.txt"}, success={}),
            b.assistant("m", b.text("Done.")),
        )
    },
    "reverted": {
        "01/rollout-1-t1.jsonl": b.codex_rollout(*CODEX_START),
        "02/rollout-2-t1_r.jsonl": b.codex_rollout(
            CODEX_PROMPT,
            *codex_command("p2", "make", 2),
            b.token_count(120, 20),
            history_base={"thread_id": "t1"},
        ),
    },
    "named sub-agent": {
        "parent.jsonl": b.codex_rollout(
            *CODEX_START,
            b.function_call("s", "spawn_agent", task_name="fit"),
            b.response_item("function_call_output", call_id="s", output='{"task_name": "/root/fit"}'),
            *codex_command("p2", "make plot"),
        ),
        "child.jsonl": SUBAGENT,
    },
    "sub-agent alone": {"child.jsonl": SUBAGENT},
    "rollout and exec": {
        "rollout.jsonl": b.codex_rollout(*CODEX_START),
        "exec.jsonl": b.jsonl(
            b.thread_started(),
            b.exec_item("completed", "0", "command_execution", command="bash -lc 'make data'", exit_code=0),
            b.exec_item("completed", "1", "command_execution", command="bash -lc 'make fit'", exit_code=1),
        ),
    },
    "atif": {
        "t.json": b.document(
            b.trajectory(
                b.step("Go", "make", results=[{"content": '{"output": "boom", "exit_code": 2}'}]),
                b.step("", "make", results=[{"content": '{"output": "", "metadata": {"exit_code": 0}}'}]),
                b.step(""),
            )
        )
    },
    "bridged": {"log.eval": b.inspect_log(BRIDGED)},
    "chunked": {
        "log.eval": zipped(
            {
                "samples/1_epoch_1/sample.json": {"input": "Fit."},
                "samples/1_epoch_1/events/1.json": [model_event("It worked.", input_refs=[[0, 3]])],
                "samples/1_epoch_1/events/0.json": [model_event("attachment://0", BRIDGED_CALL)],
                "samples/1_epoch_1/events/stats.json": {},
                "samples/1_epoch_1/messages/0.json": BRIDGED_INPUT,
                "samples/1_epoch_1/attachments/0.json": ["Fitting."],
            }
        )
    },
    "inspect json": {"log.json": inspect_json(BRIDGED)},
    "gemini session": {"session.jsonl": GEMINI_SESSION},
    "gemini document": {
        "session.json": b.document(
            GEMINI_HEADER | {"messages": [GEMINI_PROMPT, GEMINI_REPLY | {"toolCalls": GEMINI_CALLS}]}
        )
    },
    "gemini stream": {"out.jsonl": GEMINI_STREAM},
    "gemini both": {"out.jsonl": GEMINI_STREAM, "session.jsonl": GEMINI_SESSION},
    "openai": {"run.json": b.document(OPENAI_MESSAGES)},
    "openai lines": {"run.jsonl": b.jsonl(*OPENAI_MESSAGES)},
    "anthropic": {
        "run.json": b.document(
            {"messages": [line["message"] | {"role": line["type"]} for line in (PROMPT, *FIT, *PLOT)]}
        )
    },
    "mini": {"run.json": b.document(MINI)},
    "swe-agent": {"run.traj": b.document(SWE)},
}
