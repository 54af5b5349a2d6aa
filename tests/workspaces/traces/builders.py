"""Small traces in each format, and a way to read them back."""

import io
import json
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from workspaces.files.trees import FileTree
from workspaces.traces.discovery import find_traces
from workspaces.traces.events import TraceEvent, TraceSummary
from workspaces.traces.index import MAX_PAGE_EVENTS, TraceIndex, build_index

GENERATED = Path(__file__).parent / "generated"


def jsonl(*records):
    """Return the bytes of a JSON Lines file."""
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def document(value):
    """Return the bytes of a JSON file."""
    return json.dumps(value, indent=1).encode()


def files_under(folder):
    """Return the bytes of every file in a folder, by its path from there."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def open_index(files, folder):
    """Build the index of the only run in `files`, in `folder`, and open it."""
    tree = FileTree.from_contents(files)
    (source,) = find_traces(tree)
    build_index(tree, source, folder / "trace.sqlite")
    return TraceIndex(folder / "trace.sqlite")


@dataclass
class IndexedRun:
    """A run as its index gives it back, with one page of events."""

    summary: TraceSummary
    events: tuple[TraceEvent, ...]

    @property
    def calls(self):
        return [event for event in self.events if event.kind == "tool"]

    @property
    def findings(self):
        """The code and locator of each finding."""
        return [(finding.code, finding.at) for finding in self.summary.findings]


def read_all(files):
    """Find and index every run in `files`, which maps paths to bytes."""
    tree = FileTree.from_contents(files)
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        index_path = Path(folder, "trace.sqlite")
        for source in find_traces(tree):
            build_index(tree, source, index_path)
            with TraceIndex(index_path) as index:
                runs.append(IndexedRun(index.summary, index.page(limit=MAX_PAGE_EVENTS).events))
    return runs


def read(files):
    """Find and index the only run in `files`."""
    (run,) = read_all(files)
    return run


# Action Recorder


def action(tool, arguments, result, timestamp="2026-01-01T10:00:10+00:00", duration_ms=2000):
    return {
        "timestamp": timestamp,
        "tool": tool,
        "arguments": arguments,
        "result": result,
        "duration_ms": duration_ms,
    }


def read_action(path, content):
    return action("Read", {"path": path}, {"content": content, "success": True})


def write_action(path, content):
    return action("Write", {"path": path, "content": content}, {"success": True})


def execute_action(command, stdout="", exit_code=0, stderr=""):
    result = {"stdout": stdout, "stderr": stderr, "exit_code": exit_code, "success": exit_code == 0}
    return action("Execute", {"cmd": command}, result)


def recorder_journal(*actions):
    lines = []
    for number, entry in enumerate(actions, 1):
        start = {key: entry[key] for key in ("timestamp", "tool", "arguments")}
        end = {key: entry[key] for key in entry if key not in ("tool", "arguments")}
        lines.append({"action-recorder": "start", "id": number, "cwd": "/work", **start})
        lines.append({"action-recorder": "end", **end, "id": number})
    return jsonl(*lines)


def recorder_log(*actions):
    return document([{"id": id, **entry} for id, entry in enumerate(actions, 1)])


# Claude Code


def text(words):
    return {"type": "text", "text": words}


def tool_use(id, name="Bash", **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def assistant(id, *blocks, output_tokens=10, **fields):
    """Return a line of the reply with this id. It has 1 input token, 20 cache reads and 3 cache writes."""
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 3}
    message = {
        "id": id,
        "model": "claude-test",
        "content": blocks,
        "usage": usage | {"output_tokens": output_tokens},
    }
    return {"type": "assistant", "message": message, **fields}


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def tool_result(id, content, is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}
    return user([block], **fields)


def claude_session(*lines, **common):
    """Return a session's file, with the `common` fields in each line that does not set its own."""
    return jsonl(*({"sessionId": "s1", "parentUuid": None, **common, **line} for line in lines))


def claude_stream(*lines, session="s1"):
    """Return a stream's file: the line that starts it, and then `lines`."""
    start = {"type": "system", "subtype": "init"}
    return jsonl(*({"session_id": session, **line} for line in (start, *lines)))


def stream_result(cost, output_tokens):
    """Return the line that ends a turn of one second, with these running totals."""
    usage = {"claude-test": {"inputTokens": 5, "outputTokens": output_tokens}}
    return {
        "type": "result",
        "is_error": False,
        "duration_ms": 1000,
        "total_cost_usd": cost,
        "modelUsage": usage,
    }


# Codex


def response_item(type, **fields):
    return {"type": "response_item", "payload": {"type": type, **fields}}


def event_msg(type, **fields):
    return {"type": "event_msg", "payload": {"type": type, **fields}}


def function_call(id, name="exec_command", **arguments):
    return response_item("function_call", call_id=id, name=name, arguments=json.dumps(arguments))


def function_output(id, header, body=""):
    """Return a call's output, where `header` is the line that says how its process stands."""
    output = f"Wall time: 1 seconds\n{header}\nOutput:\n{body}"
    return response_item("function_call_output", call_id=id, output=output)


def token_count(total, last):
    """Return a snapshot of tokens, in units of 10 input tokens, 4 of them cached, and 1 output token."""

    def usage(units):
        return {"input_tokens": 10 * units, "cached_input_tokens": 4 * units, "output_tokens": units}

    return event_msg("token_count", info={"total_token_usage": usage(total), "last_token_usage": usage(last)})


def codex_rollout(*lines, id="t1", **meta):
    """Return a rollout's file: the line that names its thread, and then `lines`."""
    start = {"type": "session_meta", "payload": {"id": id, **meta}}
    return jsonl(*({"timestamp": "2026-01-01T10:00:00Z", **line} for line in (start, *lines)))


def exec_item(state, id, type, **fields):
    return {"type": f"item.{state}", "item": {"id": id, "type": type, **fields}}


def thread_started(id="t1"):
    return {"type": "thread.started", "thread_id": id}


# ATIF


def step(message, *commands, results=(), **fields):
    """Return an agent's step that runs these shell commands, as the calls `c1`, `c2` and so on."""
    calls = [
        {"tool_call_id": f"c{n}", "function_name": "bash_command", "arguments": {"command": command}}
        for n, command in enumerate(commands, 1)
    ]
    return {
        "source": "agent",
        "message": message,
        "tool_calls": calls,
        "observation": {"results": results},
        **fields,
    }


def trajectory(*steps, **fields):
    numbered = [{"step_id": id, **step} for id, step in enumerate(steps, 1)]
    agent = {"name": "test", "model_name": "atif-test"}
    return {"schema_version": "ATIF-v1.7", "session_id": "a1", "agent": agent, "steps": numbered, **fields}


# Inspect


def inspect_log(*samples):
    """Return an `.eval` file with one epoch of each sample."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("_journal/start.json"), "{}")
        for id, sample in enumerate(samples, 1):
            member = zipfile.ZipInfo(f"samples/{id}_epoch_1.json")
            archive.writestr(member, json.dumps(sample), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
