"""The lines that Cursor's stream has and Claude Code's lacks: its calls, and its reasoning in pieces."""

from workspaces.text.values import as_integer, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import draft_message
from workspaces.traces.endings import outcome_from_exit_code
from workspaces.traces.events import EventOutcome
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import Record, as_string, first_string, join_texts, pretty_text

# A result is an object with one key, which says how the call ended. Any other key is a kind of failure.
_OUTCOME_BY_KEY: dict[str, EventOutcome] = {
    "success": "succeeded",
    "rejected": "refused",
    "permissionDenied": "refused",
}


class CursorLines:
    """The reader of one stream's `tool_call` and `thinking` lines."""

    def __init__(self, cursor: RecordCursor) -> None:
        self._cursor = cursor
        self._log = cursor.log
        self._thought_id: int | None = None
        self._thought_pieces: list[str] = []

    def read_call(self, line: Record) -> None:
        """Read a line that starts or completes a call. Both hold its arguments."""
        calls = as_object(line.get("tool_call"))
        name = next((key for key in calls if key.endswith("ToolCall")), "function")
        call = as_object(calls.get(name))
        call_key = as_string(line.get("call_id")) or self._cursor.locator()
        call_id = self._log.find_call(call_key)
        if call_id:
            self._cursor.repeat(call_id)
        else:
            tool = as_string(call.get("name")) or name.removesuffix("ToolCall")
            draft = draft_call(tool, call.get("args", call.get("arguments")))
            call_id = self._cursor.add_call(call_key, draft)
        if result := as_object(call.get("result")):
            self._read_result(call_id, result)

    def _read_result(self, call_id: int, result: Record) -> None:
        key = next((key for key, value in result.items() if isinstance(value, dict)), "")
        details = as_object(result.get(key))
        printed = join_texts(as_string(details.get("stdout")), as_string(details.get("stderr")))
        exit_code = as_integer(details.get("exitCode"))
        if exit_code is None:
            printed = printed or first_string(details, "content") or pretty_text(details or result)
        self._log.replace_text(call_id, "output", printed)
        stated_outcome = _OUTCOME_BY_KEY.get(key, "failed" if key else "unknown")
        outcome = outcome_from_exit_code(exit_code, otherwise=stated_outcome)
        self._log.end_call(call_id, outcome, exit_code, time=self._cursor.time)

    def read_thinking(self, line: Record) -> None:
        """Read a piece of reasoning, or the line that ends it."""
        self._log.leave_out("progress")
        if text := as_string(line.get("text")):
            self._thought_id = self._thought_id or self._cursor.add(draft_message("reasoning", ""))
            self._thought_pieces.append(text)
            self._log.ledger.mark_shown()
        if line.get("subtype") == "completed":
            self.end_thought()

    def end_thought(self) -> None:
        """Store the reasoning that has come in pieces. A secret may span two, so they are joined first."""
        if self._thought_id:
            self._log.append_text(self._thought_id, "output", "".join(self._thought_pieces))
        self._thought_id = None
        self._thought_pieces = []
