"""The tool calls of one Codex rollout.

A call may have three records: the model's call, the output that the model saw, and the interface's account of
how it ended. They become one event. The interface's account is the best, so it settles the call: it replaces
an earlier output, and a later one is left out.
"""

import re
from typing import Any

from workspaces.text.values import as_integer, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import EventDraft
from workspaces.traces.endings import outcome_from_exit_code, outcome_from_success_flag
from workspaces.traces.events import EventOutcome
from workspaces.traces.log import EventLog
from workspaces.traces.readers.codex_exec import codex_item_outcome
from workspaces.traces.readers.codex_rollout.results import CodexOutput, duration_seconds, parse_codex_output
from workspaces.traces.shell import MAX_SCANNED_LENGTH, examine_command
from workspaces.traces.tool_calls import draft_call, patched_files
from workspaces.traces.values import Record, as_string, content_text, first_string, join_texts, parse_if_json

# The string after `cmd:` or `"cmd":` in a script, with its escapes.
_SCRIPTED_COMMAND = re.compile(r'\bcmd"?: *"((?:[^"\\]|\\.)*+)"')
_MAX_SCRIPTED_COMMANDS = 20

# The memo's topics. Calls are event ids.
_CALL_BY_COMMAND = "call by command"  # the latest with that text
_CALL_BY_PROCESS = "call by process"  # the one that left it running
_CALL_BY_THREAD = "call by thread"  # the one that started that sub-agent
_OPEN_PATCH_BY_FILE = "open patch by file"  # the latest, until a patch ends
_SEEN_CALLS = "seen calls"
_CALLS_WITH_OUTPUT = "calls with output"
_CALLS_MATCHED_BY_COMMAND = "calls matched by command"
_SETTLED_CALLS = "settled calls"


def find_spawning_call(log: EventLog, thread_name: str) -> int | None:
    """Return the id of the call that started the sub-agent with this id or path, if it has been read."""
    call_id: int | None = log.memo.get(_CALL_BY_THREAD, thread_name) if thread_name else None
    return call_id


class RolloutCalls:
    """The reader of one file's records about calls."""

    def __init__(self, cursor: RecordCursor) -> None:
        self._cursor = cursor
        self._log = cursor.log
        self._memo = cursor.log.memo
        self._path = cursor.path

    def read_call(self, item: Record, tool: str, arguments: Any) -> None:
        """Add the model's call, and remember how later records can find it."""
        call_key = self._call_key(item)
        if not self._memo.mark_if_new(_SEEN_CALLS, call_key):
            self._log.leave_out("repeat")
            return
        draft = draft_call(tool, arguments)
        if tool == "exec":
            _describe_script(draft)
        call_id = self._cursor.add_call(call_key, draft)
        if draft.is_command:
            self._memo.put(_CALL_BY_COMMAND, (self._path, draft.input), call_id)
        elif tool == "apply_patch":
            self._memo.put(_OPEN_PATCH_BY_FILE, self._path, call_id)
        elif tool == "write_stdin":  # which polls a process that an earlier call left running
            process_id = as_string(as_object(parse_if_json(arguments)).get("session_id"))
            launch_id = self._memo.get(_CALL_BY_PROCESS, (self._path, process_id))
            self._log.amend(call_id, launched_by=launch_id)

    def read_built_in_call(self, item: Record, tool: str) -> None:
        """Add a call such as a web search, which has no output record and is shown but not counted."""
        arguments = item.get("action") or item.get("arguments") or item.get("revised_prompt")
        draft = draft_call(tool, arguments, is_call=False)
        draft.outcome = codex_item_outcome(item)
        self._cursor.add(draft)

    def read_output(self, item: Record) -> None:
        """Give a call the output that the model saw."""
        output = parse_codex_output(item.get("output"))
        call_id = self._cursor.call_for_result(self._call_key(item))
        self._log.leave_out("repeat")  # if it is the second, or the interface has settled the call
        if not self._memo.mark_if_new(_CALLS_WITH_OUTPUT, call_id):
            return
        call = self._log.state(call_id)
        if call.tool == "spawn_agent":
            thread_name = first_string(as_object(parse_if_json(output.text)), "agent_id", "task_name")
            self._memo.put(_CALL_BY_THREAD, thread_name, call_id)
        if call.launched_by:
            self._read_poll_output(call_id, call.launched_by, output)
            return
        if output.process_id:
            self._memo.put(_CALL_BY_PROCESS, (self._path, output.process_id), call_id)
        self._add_output_unless_settled(call_id, output, ends_call=True)

    def _read_poll_output(self, poll_id: int, launch_id: int, output: CodexOutput) -> None:
        """Give more of a process's output, and perhaps its end, to the poll and to the process's launch."""
        has_exited = output.exit_code is not None
        poll_outcome: EventOutcome = "succeeded" if output.process_id or has_exited else "unknown"
        self._log.append_text(poll_id, "output", output.text)
        self._log.end_call(poll_id, poll_outcome, time=self._cursor.time)
        if has_exited:
            self._log.amend(launch_id, ended_by=poll_id)
        self._add_output_unless_settled(launch_id, output, ends_call=has_exited)

    def _add_output_unless_settled(self, call_id: int, output: CodexOutput, *, ends_call: bool) -> None:
        if self._memo.get(_SETTLED_CALLS, call_id):
            return
        self._log.append_text(call_id, "output", output.text)
        if ends_call:
            self._log.end_call(
                call_id, output.outcome, output.exit_code, time=self._cursor.time, seconds=output.seconds
            )

    def read_command_end(self, item: Record) -> None:
        """Settle a shell command. One that a script ran gets a row of its own."""
        draft = draft_call("exec_command", {"command": item.get("command")}, is_call=False)
        call_id = self._find_command_call(item, draft.input) or self._cursor.add(draft)
        text = content_text(item.get("aggregated_output")) or _stdout_and_stderr(item)
        outcome = outcome_from_exit_code(as_integer(item.get("exit_code")))
        self._settle(call_id, item, text, outcome)

    def _find_command_call(self, item: Record, command: str) -> int | None:
        """Return the call that ran a command. Newer items do not carry its id, so they go by the text."""
        call_id = self._log.find_call(self._call_key(item))
        if call_id and self._log.state(call_id).tool != "exec":
            return call_id
        latest_call_id: int | None = self._memo.get(_CALL_BY_COMMAND, (self._path, command))
        if latest_call_id and self._memo.mark_if_new(_CALLS_MATCHED_BY_COMMAND, latest_call_id):
            return latest_call_id
        return None

    def read_patch_end(self, item: Record) -> None:
        """Settle a patch. One without a call gets a row of its own."""
        draft = _draft_applied_patch(as_object(item.get("changes")))
        call_key = self._call_key(item)
        call_id = self._log.find_call(call_key)
        if not call_id and item.get("type") == "FileChange":
            call_id = self._memo.get(_OPEN_PATCH_BY_FILE, self._path)
        if not call_id:
            call_id = self._cursor.add_call(call_key, draft)
        self._memo.put(_OPEN_PATCH_BY_FILE, self._path, None)
        self._settle(call_id, item, _stdout_and_stderr(item), outcome_from_success_flag(item.get("success")))
        self._log.add_paths(call_id, draft.paths)

    def read_tool_end(self, item: Record) -> None:
        """Settle a call of an MCP tool or a dynamic one. One without a call gets a row of its own."""
        call_key = self._call_key(item)
        call_id = self._log.find_call(call_key)
        if not call_id:
            invocation = as_object(item.get("invocation")) or item
            tool = as_string(invocation.get("tool")) or "tool"
            draft = draft_call(tool, invocation.get("arguments"), is_call=False)
            call_id = self._cursor.add_call(call_key, draft)
        text, outcome = _tool_reply(item)
        self._settle(call_id, item, text, outcome)

    def read_spawn_end(self, item: Record) -> None:
        """Remember which call started a sub-agent's thread."""
        self._log.leave_out("bookkeeping")
        call_id = self._log.find_call(self._call_key(item))
        self._memo.put(_CALL_BY_THREAD, as_string(item.get("new_thread_id")), call_id)

    def _settle(self, call_id: int, item: Record, text: str, outcome: EventOutcome) -> None:
        """End a call by the interface's account.

        The item's `status` replaces `outcome` only if it is a refusal, or if `outcome` is unknown.
        """
        if text:
            self._log.replace_text(call_id, "output", text)
        exit_code = as_integer(item.get("exit_code"))
        if text or exit_code is not None:
            self._memo.put(_SETTLED_CALLS, call_id, True)
        stated_outcome = codex_item_outcome(item)
        if stated_outcome == "refused" or outcome == "unknown":
            outcome = stated_outcome
        self._log.end_call(call_id, outcome, exit_code, seconds=duration_seconds(item.get("duration")))

    def _call_key(self, item: Record) -> tuple[str, str]:
        """Return what the records of one call have in common. An id counts only within its file."""
        return self._path, first_string(item, "call_id", "id") or self._cursor.locator()


def _describe_script(draft: EventDraft) -> None:
    """Set the activity and paths of an `exec` call, whose script may run commands and apply patches."""
    draft.paths = patched_files(draft.input)
    escaped_commands = _SCRIPTED_COMMAND.findall(draft.input[:MAX_SCANNED_LENGTH])
    draft.activity = "writing" if draft.paths and not escaped_commands else "executing"
    for escaped in escaped_commands[:_MAX_SCRIPTED_COMMANDS]:
        command = escaped.replace("\\n", "\n").replace('\\"', '"')
        draft.paths += examine_command(command).paths


def _stdout_and_stderr(item: Record) -> str:
    return join_texts(as_string(item.get("stdout")), as_string(item.get("stderr")))


def _tool_reply(item: Record) -> tuple[str, EventOutcome]:
    """Return the text and outcome of a tool's reply, which may be wrapped in `Ok` or `Err`."""
    result = as_object(item.get("result"))
    reply = as_object(result.get("Ok")) or result
    content = reply.get("content") or item.get("content_items") or result.get("Err") or item.get("error")
    text = content_text(content)
    if "Err" in result or reply.get("isError") is True:
        return text, "failed"
    if reply:
        return text, "succeeded"
    return text, outcome_from_success_flag(item.get("success"))


def _draft_applied_patch(change_by_path: Record) -> EventDraft:
    diffs = [_file_diff(path, as_object(change)) for path, change in change_by_path.items()]
    return EventDraft(
        "tool",
        title=", ".join(change_by_path),
        diff="".join(diffs),
        tool="apply_patch",
        activity="writing",
        paths=[("wrote", path) for path in change_by_path],
    )


def _file_diff(path: str, change: Record) -> str:
    """Return the change to one file as a diff. An added or deleted file comes as its whole content."""
    body = as_string(change.get("unified_diff"))
    if not body:
        sign = "-" if change.get("type") == "delete" else "+"
        lines = as_string(change.get("content")).splitlines()
        body = "@@\n" + "".join(f"{sign}{line}\n" for line in lines)
    return f"--- {path}\n+++ {path}\n{body.rstrip()}\n"
