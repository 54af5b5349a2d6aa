"""Messages in the words of OpenAI's chat and Responses APIs, or of Anthropic's, as events.

mini-swe-agent adds an `extra` object to each. With some models it has no tool calls: the command is a block
of code in the reply, and its result comes back as the user's next message.
"""

import re
from copy import copy
from typing import Any

from workspaces.text.values import as_list, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import EventDraft, draft_message, draft_status
from workspaces.traces.events import EventKind, Tokens
from workspaces.traces.readers.stated_endings import end_call_as_stated, is_command_result
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import (
    Record,
    TokenKeys,
    as_string,
    as_tokens,
    content_text,
    first_string,
    join_texts,
    parse_if_json,
)

_CALL_TYPES = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "custom_tool_call")
_OUTPUT_TYPES = ("function_call_output", "custom_tool_call_output")
_COMMAND_BLOCK = re.compile(r"```(mswea_bash_command|bash)[ \t]*\n(.*?)\n```", re.DOTALL)
# How mini-swe-agent starts what it says itself in the user's name.
_HARNESS_WORDS = (
    "Please always provide EXACTLY ONE action",
    "Format error",
    "Tool call error",
    "The last command",
)
_SUBMITS = re.compile(r"echo ['\"]?(?:COMPLETE_TASK_AND_SUBMIT|MINI_SWE_AGENT)_FINAL_OUTPUT")
_ANTHROPIC_KEYS = TokenKeys(
    "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"
)

_TOKENS_BY_RESPONSE = "tokens by response"  # the memo's topic


def is_message(record: Record) -> bool:
    has_words = "role" in record and ("content" in record or "tool_calls" in record)
    is_item = record.get("type") in (*_CALL_TYPES, *_OUTPUT_TYPES) and "call_id" in record
    return has_words or is_item or record.get("object") == "response"


def is_agents_work(message: Record) -> bool:
    """Return whether a message calls a tool, or holds a command's result."""
    content = message.get("content")
    blocks = [message, *as_list(content), *as_list(message.get("output"))]
    has_call_block = any(as_object(block).get("type") in _CALL_TYPES for block in blocks)
    has_calls = bool(message.get("tool_calls") or message.get("function_call"))
    return has_call_block or has_calls or is_command_result(content_text(content))


class MessageReader:
    """The reader of one conversation."""

    def __init__(self, cursor: RecordCursor) -> None:
        self._cursor = cursor
        self._log = cursor.log
        self._last_part = 0
        self._last_call_id: int | None = None
        self._waits_for_user = False  # the last call's result will come as the user's message
        # A command in the last reply's text, with its place. It is a call once a result shows that it ran.
        self._written_command: tuple[RecordCursor, int, EventDraft] | None = None

    def read_message(self, number: int, message: Record, *, parts_before: int = 0) -> None:
        extra = as_object(message.get("extra"))
        self._cursor.number = number
        self._cursor.time = self._log.totals.add_time(message.get("timestamp", extra.get("timestamp")))
        self._last_part = parts_before
        self._log.leave_out("empty")
        self._count_usage(as_object(extra.get("response")) or message)
        self._read_item(message, extra)

    def _read_item(self, message: Record, extra: Record) -> None:
        role = as_string(message.get("role"))
        if role == "assistant":
            self._read_reply(message)
        elif role == "user":
            self._read_user_message(message, extra)
        elif role in ("tool", "function"):
            is_error = {"is_error": True} if message.get("error") else {}
            self._read_result(message, message | extra | is_error)
        elif role in ("system", "developer", "exit"):
            title = f"Ended: {extra.get('exit_status')}" if role == "exit" else "System"
            self._add(draft_status(title, content_text(message.get("content"))))
        elif message.get("object") == "response":
            for item in map(as_object, as_list(message.get("output"))):
                self._read_block(item, "assistant", {})
        elif message.get("type") in (*_CALL_TYPES, *_OUTPUT_TYPES, "reasoning"):
            self._read_block(message, "assistant", extra)
        else:
            self._log.notes.add_unknown_record(role or as_string(message.get("type")))

    def _next_part(self) -> int:
        self._last_part += 1
        return self._last_part

    def _add(self, draft: EventDraft) -> None:
        part = self._next_part()
        if draft.kind == "status" or draft.output.strip():
            self._cursor.add(draft, part)

    def _count_usage(self, response: Record) -> None:
        self._log.totals.add_model(as_string(response.get("model")))
        if usage := as_object(response.get("usage")):
            # A response that was saved block by block repeats its usage, which counts as it last stood.
            key = as_string(response.get("id")) or self._cursor.locator(self._last_part)
            earlier = Tokens(*(self._log.memo.get(_TOKENS_BY_RESPONSE, key) or ()))
            tokens = _tokens_in(usage)
            self._log.totals.tokens += tokens.change_since(earlier)
            self._log.memo.put(_TOKENS_BY_RESPONSE, key, tokens.counts)

    def _read_reply(self, message: Record) -> None:
        self._add(draft_message("reasoning", first_string(message, "reasoning_content", "reasoning")))
        for block in _blocks(message):
            self._read_block(block, "assistant", {})
        self._add(draft_message("assistant", as_string(message.get("refusal"))))
        calls = _tool_calls(message) or [message.get("function_call")]
        for call in filter(None, map(as_object, calls)):
            self._read_call(call)
        blocks = _COMMAND_BLOCK.findall(content_text(message.get("content"))) if not any(calls) else []
        self._written_command = None
        if len(blocks) == 1:
            draft = draft_call("bash", {"command": blocks[0][1].strip()})
            self._written_command = (copy(self._cursor), self._next_part(), draft)
            is_surely_run = blocks[0][0] != "bash" or _SUBMITS.search(draft.input)
            if is_surely_run:
                self._add_written_command()

    def _add_written_command(self) -> None:
        """Add the command in the last reply's text as a call, which then waits for its result."""
        if self._written_command:
            cursor, part, draft = self._written_command
            self._last_call_id = cursor.add(draft, part)
            self._waits_for_user = True
            self._written_command = None

    def _read_user_message(self, message: Record, extra: Record) -> None:
        text = content_text(message.get("content"))
        is_result = "returncode" in extra or is_command_result(text)
        if is_result:
            self._add_written_command()
        stepped_in = as_string(extra.get("interrupt_type")).startswith("User")
        if self._waits_for_user and self._last_call_id and not stepped_in:
            self._end_call(self._last_call_id, text, extra)
        elif is_result:
            self._add(draft_status("Result of a command", text))
        elif text.startswith(_HARNESS_WORDS) or extra.get("interrupt_type") == "FormatError":
            self._add(draft_status("Added context", text))
        else:
            for block in _blocks(message):
                self._read_block(block, "user", extra)
        self._waits_for_user = False

    def _read_block(self, block: Any, role: EventKind, extra: Record) -> None:
        """Read a block of a message's content, or an item of the Responses API."""
        fields = as_object(block)
        kind = as_string(fields.get("type"))
        if kind in _CALL_TYPES:
            self._read_call(fields)
        elif kind.endswith("tool_result") or kind in _OUTPUT_TYPES:
            self._read_result(fields, fields | extra)
        elif kind.endswith(("thinking", "reasoning")):
            text = first_string(fields, "thinking", "reasoning") or content_text(fields.get("summary"))
            self._add(draft_message("reasoning", text))
        else:
            text = content_text(fields.get("content") if kind == "message" else block)
            self._add(draft_message(role, text))

    def _read_call(self, call: Record) -> None:
        function = as_object(call.get("function")) or as_object(call.get("custom")) or call
        name = first_string(function, "name", "function")
        draft = draft_call(name, function.get("arguments", function.get("input")))
        part = self._next_part()
        call_key = first_string(call, "call_id", "id") or self._cursor.locator(part)
        self._last_call_id = self._cursor.add_call(call_key, draft, part)

    def _read_result(self, result: Record, stated: Record) -> None:
        """Give a result to the call that it names, or else to the last."""
        call_key = first_string(result, "tool_call_id", "tool_use_id", "call_id")
        part = self._next_part()
        if call_key or not self._last_call_id:
            call_id = self._cursor.call_for_result(call_key or self._cursor.locator(part), part)
        else:
            call_id = self._last_call_id
        if result.get("type") == "tool_result" and self._log.state(call_id).tool == "Bash":
            stated = {"is_error": False} | stated  # Claude Code's shell flags each failure
        text = content_text(result.get("content", result.get("output")))
        error = as_string(as_object(result.get("error")).get("message"))
        self._end_call(call_id, text if error in text else join_texts(text, error), stated)

    def _end_call(self, call_id: int, text: str, stated: Record) -> None:
        self._log.append_text(call_id, "output", text)
        end_call_as_stated(self._log, call_id, text, stated, self._cursor.time)


def _tool_calls(message: Record) -> list[Any]:
    """Return a message's calls. One that was exported from a database has them as JSON in a string."""
    calls = message.get("tool_calls")
    if isinstance(calls, str):
        return as_list(as_object(parse_if_json(f'{{"calls": {calls}}}')).get("calls"))
    return as_list(calls)


def _blocks(message: Record) -> list[Any]:
    content = message.get("content")
    return content if isinstance(content, list) else [content]


def _tokens_in(usage: Record) -> Tokens:
    """Return a usage object's counts. OpenAI has the cache inside the input, and Anthropic beside it."""
    details = as_object(usage.get("prompt_tokens_details", usage.get("input_tokens_details")))
    if "prompt_tokens" not in usage and not details:
        return as_tokens(usage, _ANTHROPIC_KEYS)
    is_chat = "prompt_tokens" in usage
    input_key, output_key = (
        ("prompt_tokens", "completion_tokens") if is_chat else ("input_tokens", "output_tokens")
    )
    keys = TokenKeys(input_key, "cached_tokens", "cache_creation_input_tokens", output_key)
    return as_tokens(details | usage, keys).without_cache()
