"""The records of one Codex rollout, as events.

Most things are written twice: as what the model saw (`response_item`) and for the interface (`event_msg`).
The two records of one thing are called twins here.
"""

import re
from typing import Any, cast

from workspaces.text.values import as_list, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import draft_message, draft_status
from workspaces.traces.events import EventKind, LeftOutReason
from workspaces.traces.readers.codex_rollout.calls import RolloutCalls
from workspaces.traces.values import Record, as_string, content_text, first_string, pretty_text

# How a message starts that stands as the user's but was put there by Codex: with a tag, or with AGENTS.md.
_INJECTED_CONTEXT = re.compile(r"\s*(?:<[a-z_ ]+>|# AGENTS\.md instructions)")
_MESSAGE_KINDS: dict[str, EventKind] = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
    "agent_reasoning": "reasoning",
    "agent_reasoning_raw_content": "reasoning",
}
_STATUS_TITLES = {
    "turn_aborted": "Turn aborted",
    "Plan": "Plan",
    "warning": "Warning",
    "stream_error": "Connection error",
    "entered_review_mode": "Review started",
    "exited_review_mode": "Review ended",
    "thread_rolled_back": "Thread rolled back",
    "undo_completed": "Undo",
}
# The statuses that a person causes. A turn is aborted for other reasons too.
_BY_PERSON = ("thread_rolled_back", "undo_completed")
# Kinds that are known and not shown. Each group is named for its reason.
_IGNORED_KIND = re.compile(
    r"""
      (?P<usage> token_count )
    | (?P<progress> \w+_(?:begin|delta) | item_started )
    | (?P<bookkeeping>
          turn_diff | ghost_snapshot | guardian_assessment | Extension | thread_\w+
        | (?:task|turn|item)_(?:started|complete) | agent_reasoning_section_break
        | collab_\w+ | Collab\w+ | sub_agent_activity | SubAgentActivity
      )
    | (?P<context> tool_search_output | compaction )
    | (?P<repeat>
          context_compacted | ContextCompaction | Reasoning | dynamic_tool_call_request
        | web_search_end | WebSearch | image_generation_end | view_image_tool_call | ImageView
      )
    """,
    re.VERBOSE,
)

# The memo's topic for each text's balance: how often the model's side has had it, less the interface's side.
_TWIN_BALANCES = "twin balances"
_MODEL_SIDE = 1
_INTERFACE_SIDE = -1


class RolloutItems:
    """The reader of one file's `response_item` and `event_msg` records."""

    def __init__(self, cursor: RecordCursor) -> None:
        self._cursor = cursor
        self._memo = cursor.log.memo
        self._calls = RolloutCalls(cursor)

    def read_response_item(self, item: Record) -> bool:
        """Read a record of what the model saw or said, and return whether its kind is known."""
        kind = as_string(item.get("type"))
        match kind:
            case "message" | "agent_message":
                self._read_model_message(item)
            case "reasoning":
                self._read_model_reasoning(item)
            case "function_call" | "custom_tool_call":
                arguments = item.get("arguments", item.get("input"))
                self._calls.read_call(item, as_string(item.get("name")), arguments)
            case "local_shell_call":
                self._calls.read_call(item, "local_shell", item.get("action"))
            case "function_call_output" | "custom_tool_call_output":
                self._calls.read_output(item)
            case "web_search_call" | "tool_search_call" | "image_generation_call":
                self._calls.read_built_in_call(item, kind.removesuffix("_call"))
            case _:
                return self._leave_out_if_known(kind)
        return True

    def read_interface_event(self, item: Record) -> bool:
        """Read a record that was written for the interface, and return whether its kind is known."""
        if item.get("type") == "item_completed":
            item = as_object(item.get("item"))
        kind = as_string(item.get("type"))
        if kind in _MESSAGE_KINDS:
            text = first_string(item, "message", "text") or _text_without_images(item.get("content"))
            self._add_message(_MESSAGE_KINDS[kind], text, _INTERFACE_SIDE)
        elif kind in ("exec_command_end", "CommandExecution"):
            self._calls.read_command_end(item)
        elif kind in ("patch_apply_end", "FileChange"):
            self._calls.read_patch_end(item)
        elif kind in ("mcp_tool_call_end", "McpToolCall", "dynamic_tool_call_response"):
            self._calls.read_tool_end(item)
        elif kind == "collab_agent_spawn_end":
            self._calls.read_spawn_end(item)
        elif kind == "error":
            self._cursor.add(draft_status("Error", content_text(item.get("message")), "failed"))
        elif kind in _STATUS_TITLES:
            text = first_string(item, "reason", "message", "text") or pretty_text(item.get("review_output"))
            draft = draft_status(_STATUS_TITLES[kind], text)
            draft.stepped_in = kind in _BY_PERSON or item.get("reason") == "interrupted"
            self._cursor.add(draft)
        else:
            return self._leave_out_if_known(kind)
        return True

    def _leave_out_if_known(self, kind: str) -> bool:
        known = _IGNORED_KIND.fullmatch(kind)
        if known:
            self._cursor.log.leave_out(cast(LeftOutReason, known.lastgroup))
        return bool(known)

    def _read_model_message(self, item: Record) -> None:
        role = as_string(item.get("role")) or "assistant"
        text = _text_without_images(item.get("content"))
        if role == "assistant":
            self._add_message("assistant", text, _MODEL_SIDE)
        elif role == "user" and not _INJECTED_CONTEXT.match(text):
            self._add_message("user", text, _MODEL_SIDE)
        else:
            self._cursor.add(draft_status("Added context", text))

    def _read_model_reasoning(self, item: Record) -> None:
        """Add, as one event, the parts of the reasoning that the interface has not shown already."""
        self._cursor.log.leave_out("empty")
        new_texts = []
        for block in as_list(item.get("summary")) + as_list(item.get("content")):
            text = content_text(block)
            if self._count_twin("reasoning", text, _MODEL_SIDE):
                new_texts.append(text)
        if new_texts:
            self._cursor.add(draft_message("reasoning", "\n\n".join(new_texts)))

    def _add_message(self, kind: EventKind, text: str, side: int) -> None:
        if self._count_twin(kind, text, side):
            self._cursor.add(draft_message(kind, text))

    def _count_twin(self, kind: EventKind, text: str, side: int) -> bool:
        """Count a text for its side, and return whether to show it.

        It is not shown if it is blank, or the twin of one that came from the other side. A real repeat is.
        """
        text = text.strip()
        self._cursor.log.leave_out("repeat" if text else "empty")
        if not text:
            return False
        key = (self._cursor.path, kind, text)
        balance = self._memo.get(_TWIN_BALANCES, key) or 0
        self._memo.put(_TWIN_BALANCES, key, balance + side)
        other_side_is_ahead = balance < 0 if side == _MODEL_SIDE else balance > 0
        return not other_side_is_ahead


def _text_without_images(content: Any) -> str:
    """Return a message's text without its images, which its twin does not hold."""
    text_blocks = [block for block in as_list(content) if "text" in as_object(block)]
    return content_text(text_blocks or content)
