"""A session that Gemini CLI recorded: one document with its `messages`, or a file of lines.

In a file of lines, a message is written again under its id whenever it gains tokens, calls or results.
"""

from typing import Any

from workspaces.files.trees import FileTree
from workspaces.text.values import as_list, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.documents import read_entries
from workspaces.traces.drafts import EventDraft, draft_intervention, draft_message, draft_status
from workspaces.traces.endings import CallEnding
from workspaces.traces.events import Tokens
from workspaces.traces.lines import opening_records, read_records
from workspaces.traces.log import EventLog
from workspaces.traces.readers.gemini.results import command_ending
from workspaces.traces.readers.gemini.session_files import session_id_of
from workspaces.traces.sources import TraceSource
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import (
    Record,
    TokenKeys,
    as_string,
    as_tokens,
    content_text,
    first_string,
    join_texts,
    pretty_text,
)

_TOKEN_KEYS = TokenKeys("input", "cached", "", "output")
_THOUGHT_TOKEN_KEYS = TokenKeys("tool", "", "", "thoughts")
_STATUS_TITLES = {"info": "Notice", "warning": "Warning", "error": "Error"}
_ADDED_CONTEXT = ("<session_context>", "<state_snapshot>", "This is the Gemini CLI. We are setting up")

# The memo's topics.
_EVENT_BY_MESSAGE = "event by message"  # by id and kind
_EVENT_BY_TEXT = "event by text"
_TOKENS_BY_MESSAGE = "tokens by message"
_ENDED_CALLS = "ended calls"
_CALL_BY_AGENT = "call by agent"


def read_session(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    """Read the session's own file, and then each sub-agent's beneath the call that started it."""
    for path in source.files:
        cursor = RecordCursor(log, path)
        if path != source.path:
            cursor.parent = log.memo.get(_CALL_BY_AGENT, session_id_of(tree, path))
            cursor.depth = 1
        with log.beneath(cursor.parent):
            _read_file(tree, _SessionReader(cursor), cursor)
    for counts in log.memo.values(_TOKENS_BY_MESSAGE):
        log.totals.tokens += Tokens(*counts)


def _read_file(tree: FileTree, reader: "_SessionReader", cursor: RecordCursor) -> None:
    notes = cursor.log.notes
    opening = opening_records(tree, cursor.path)
    if opening and "sessionId" in opening[0] and "messages" not in opening[0]:
        for number, line in read_records(tree, cursor.path, notes):
            reader.read_record(number, line)
        return
    for entry in read_entries(tree, cursor.path, notes):
        if entry.key == "messages":
            notes.ledger.open_record(entry.locator(cursor.path), entry.value)
            reader.read_record(entry.position, as_object(entry.value))


class _SessionReader:
    """The reader of one file."""

    def __init__(self, cursor: RecordCursor) -> None:
        self._cursor = cursor
        self._log = cursor.log
        self._memo = cursor.log.memo
        self._last_part = 0

    def read_record(self, number: int, record: Record) -> None:
        self._cursor.number = number
        self._last_part = 0
        if "$rewindTo" in record:
            self._cursor.add(draft_intervention("Conversation rewound to an earlier message"))
        elif "$set" in record or "projectHash" in record:
            self._log.leave_out("bookkeeping")
            for message in as_list(as_object(record.get("$set", record)).get("messages")):
                self._read_message(as_object(message), is_checkpoint=True)
        else:
            self._read_message(record, is_checkpoint=False)

    def _next_part(self) -> int:
        self._last_part += 1
        return self._last_part

    def _read_message(self, message: Record, *, is_checkpoint: bool) -> None:
        """Read a message. One in a checkpoint may repeat an earlier one under a new id."""
        kind = as_string(message.get("type"))
        if kind not in ("user", "gemini", *_STATUS_TITLES):
            self._log.notes.add_unknown_record(kind)
            return
        self._log.leave_out("empty")
        self._cursor.time = self._log.totals.add_time(message.get("timestamp"))
        message_id = as_string(message.get("id")) or self._cursor.locator(self._last_part)
        self._count_usage(message_id, message)
        content = message.get("content")
        parts = content if isinstance(content, list) else [content]
        thoughts = "\n\n".join(_thought_text(thought) for thought in as_list(message.get("thoughts")))
        words = join_texts(*map(_part_text, parts))
        for draft in (draft_message("reasoning", thoughts), _draft_words(kind, words)):
            if draft.output.strip():
                self._add_or_update(message_id, draft, is_checkpoint=is_checkpoint)
        for call in as_list(message.get("toolCalls")):
            self._read_call(as_object(call))
        for part in map(as_object, parts):
            if call := as_object(part.get("functionCall")):
                self._read_call(call)
            elif "functionResponse" in part:
                self._read_lone_response(part)

    def _count_usage(self, message_id: str, message: Record) -> None:
        self._log.totals.add_model(as_string(message.get("model")))
        if usage := as_object(message.get("tokens")):
            self._log.leave_out("usage")
            tokens = as_tokens(usage, _TOKEN_KEYS).without_cache() + as_tokens(usage, _THOUGHT_TOKEN_KEYS)
            self._memo.put(_TOKENS_BY_MESSAGE, message_id, tokens.counts)

    def _add_or_update(self, message_id: str, draft: EventDraft, *, is_checkpoint: bool) -> None:
        """Add a message's words or thoughts, unless they are shown. Any that changed are shown again."""
        text_key = (draft.kind, draft.output)
        part = self._next_part()
        if is_checkpoint and (event_id := self._memo.get(_EVENT_BY_TEXT, text_key)):
            self._cursor.repeat(event_id, part)
            return
        event_id = self._cursor.add_once(_EVENT_BY_MESSAGE, (message_id, *text_key), draft, part)
        self._memo.put(_EVENT_BY_TEXT, text_key, event_id)

    def _read_call(self, call: Record) -> None:
        part = self._next_part()
        call_key = as_string(call.get("id")) or self._cursor.locator(part)
        call_id = self._log.find_call(call_key)
        if call_id and self._log.state(call_id).tool:
            self._cursor.repeat(call_id, part)
        else:
            draft = draft_call(as_string(call.get("name")), call.get("args"))
            call_id = self._cursor.add_call(call_key, draft, part)
        if agent_id := as_string(call.get("agentId")):
            self._memo.put(_CALL_BY_AGENT, agent_id, call_id)
        if call.get("result") or call.get("status") in ("success", "error", "cancelled"):
            self._end_call(call_id, call)

    def _read_lone_response(self, part: Record) -> None:
        """Read a result as the model was sent it, which mostly repeats the one that is with its call."""
        call_key = as_string(as_object(part.get("functionResponse")).get("id"))
        self._log.leave_out("repeat")
        if call_key:
            self._end_call(self._cursor.call_for_result(call_key, self._next_part()), {"result": part})

    def _end_call(self, call_id: int, call: Record) -> None:
        if not self._memo.mark_if_new(_ENDED_CALLS, call_id):
            return
        result = call.get("result")
        parts = result if isinstance(result, list) else [result]
        responses = [
            as_object(as_object(as_object(part).get("functionResponse")).get("response")) for part in parts
        ]
        texts = [first_string(response, "output", "error") or pretty_text(response) for response in responses]
        text = join_texts(*texts, *map(_part_text, parts)) or as_string(call.get("resultDisplay"))
        self._log.append_text(call_id, "output", text)
        if call.get("status") == "cancelled":
            ending = CallEnding("refused")
            self._log.amend(call_id, stepped_in=True)
        elif call.get("status") == "error" or any("error" in response for response in responses):
            never_ran = "denied by policy" in text
            ending = CallEnding("refused" if never_ran else "failed", command_ending(text).exit_code)
        elif self._log.state(call_id).is_command:
            ending = command_ending(text)
        else:
            ending = CallEnding("succeeded")
        time = self._log.totals.add_time(call.get("timestamp"))
        self._log.end_call(call_id, ending.outcome, ending.exit_code, time=time)


def _thought_text(thought: Any) -> str:
    fields = as_object(thought)
    return join_texts(as_string(fields.get("subject")), as_string(fields.get("description")))


def _part_text(part: Any) -> str:
    """Return the words in a part of a message. Inline media is named, not kept."""
    fields = as_object(part)
    if "functionCall" in fields or "functionResponse" in fields:
        return ""
    return "[media]" if "inlineData" in fields else content_text(part)


def _draft_words(kind: str, text: str) -> EventDraft:
    if kind == "gemini":
        return draft_message("assistant", text)
    if kind == "user":
        is_context = text.lstrip().startswith(_ADDED_CONTEXT)
        return draft_status("Added context", text) if is_context else draft_message("user", text)
    if text.startswith("Request cancelled"):
        return draft_intervention("Interrupted", text)
    return draft_status(_STATUS_TITLES[kind], text, "failed" if kind == "error" else "unknown")
