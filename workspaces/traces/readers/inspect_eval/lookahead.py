"""What a sample says later that its events need: attachments, pooled messages, and the results of calls.

An agent under Inspect's bridge runs its own tools, so they have no tool events. Its calls are then only in
the output of one model event, and their results in the input of a later one.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from workspaces.text.values import as_integer, as_list, as_object
from workspaces.traces.documents import DocumentEntry
from workspaces.traces.log import MAX_NESTING
from workspaces.traces.memo import DiskMemo
from workspaces.traces.readers.inspect_eval.attachments import SampleAttachments
from workspaces.traces.streams import UnreadableError
from workspaces.traces.values import Record, as_string

# The most messages that are looked at, from the end of a model's input back to the model's last reply.
_MAX_NEW_MESSAGES = 200

# The memo's topics.
_RESULT_BY_CALL = "result by call"
_CALLS_WITH_EVENT = "calls with a tool event"
_CALLS_IN_EVENTS = "calls in any event"
_MESSAGE_BY_INDEX = "pooled message by index"


class SampleLookahead:
    """The outcome of a first pass over a sample."""

    def __init__(self, memo: DiskMemo, entries: Iterable[DocumentEntry]) -> None:
        """Read a sample's entries up to any fault, which is not reported here."""
        self.attachments = SampleAttachments(memo)
        self._has_work_in_events = False
        self._memo = memo
        with suppress(UnreadableError):
            for key, position, value in entries:
                self._keep_entry(key, position, value)

    def _keep_entry(self, key: str, position: int, value: Any) -> None:
        if key == "attachments" and isinstance(value, tuple):
            self.attachments.keep(*value)
        elif key == "events":
            self._keep_event(as_object(value), nesting=0)
        elif key == "messages":
            self._keep_result(as_object(value))
        elif key == "message_pool":
            self._keep_pooled(position - 1, as_object(value))
        elif key == "events_data" and isinstance(value, tuple) and value[0] == "messages":
            for index, message in enumerate(as_list(value[1])):
                self._keep_pooled(index, as_object(message))

    def _keep_event(self, event: Record, nesting: int) -> None:
        if event.get("event") == "tool":
            self._has_work_in_events = True
            self._memo.put(_CALLS_WITH_EVENT, as_string(event.get("id")), True)
            self._memo.put(_CALLS_IN_EVENTS, as_string(event.get("id")), True)
        elif event.get("event") == "model":
            self._has_work_in_events = True
            for call_key in _call_keys(first_reply(event)):
                self._memo.put(_CALLS_IN_EVENTS, call_key, True)
            for message in _since_last_reply(map(as_object, reversed(as_list(event.get("input"))))):
                self._keep_result(message)
        if nesting < MAX_NESTING:
            for inner in as_list(event.get("events")):
                self._keep_event(as_object(inner), nesting + 1)

    def _keep_pooled(self, index: int, message: Record) -> None:
        self._keep_result(message)
        is_prompt = message.get("role") == "user"
        self._memo.put(_MESSAGE_BY_INDEX, index, message if is_prompt else {"role": message.get("role")})

    def _keep_result(self, message: Record) -> None:
        if message.get("role") == "tool":
            self._memo.put(_RESULT_BY_CALL, as_string(message.get("tool_call_id")), message)

    def has_tool_event(self, call_key: str) -> bool:
        return bool(self._memo.get(_CALLS_WITH_EVENT, call_key))

    def is_absent_from_events(self, message: Record) -> bool:
        """Return whether a message of the final conversation records work that no event has."""
        if not self._has_work_in_events:  # as in old logs
            return True
        call_keys = _call_keys(message) if message.get("source") != "input" else []
        return bool(call_keys) and not any(self._memo.get(_CALLS_IN_EVENTS, key) for key in call_keys)

    def result_of(self, call_key: str) -> Record:
        """Return the message with a call's result, or nothing."""
        return as_object(self._memo.get(_RESULT_BY_CALL, call_key))

    def new_prompts(self, event: Record) -> list[Record]:
        """Return the user's messages that a model event's input has after the model's last reply."""
        messages = _since_last_reply(self._input_backwards(event))
        return [message for message in messages if message.get("role") == "user"]

    def _input_backwards(self, event: Record) -> Iterator[Record]:
        yield from map(as_object, reversed(as_list(event.get("input"))))
        for bounds in reversed(as_list(event.get("input_refs"))):
            start, end, *_ = *map(as_integer, as_list(bounds)), None, None
            for index in reversed(range(start or 0, end or 0)):
                yield as_object(self._memo.get(_MESSAGE_BY_INDEX, index))


def first_reply(event: Record) -> Record:
    """Return the message that a model event's output offers first, or nothing."""
    choices = as_list(as_object(event.get("output")).get("choices"))
    return as_object(as_object(choices[0]).get("message")) if choices else {}


def _call_keys(message: Record) -> list[str]:
    """Return the ids of the calls that a message makes or answers."""
    keys = [as_object(call).get("id") for call in as_list(message.get("tool_calls"))]
    return [as_string(key) for key in (*keys, message.get("tool_call_id")) if key]


def _since_last_reply(backwards: Iterable[Record]) -> list[Record]:
    """Return, in order, the messages that follow the last reply, or none if there is no reply."""
    messages: list[Record] = []
    for message in backwards:
        if message.get("role") == "assistant":
            return messages[::-1]
        if len(messages) == _MAX_NEW_MESSAGES:
            break
        messages.append(message)
    return []
