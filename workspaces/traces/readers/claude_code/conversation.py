"""The lines of a Claude Code session or stream, as events."""

from typing import Any

from workspaces.files.trees import FileTree
from workspaces.text.values import as_list, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import EventDraft, draft_message, draft_status
from workspaces.traces.events import LeftOutReason
from workspaces.traces.lines import read_records
from workspaces.traces.log import EventLog
from workspaces.traces.readers.claude_code.cursor_lines import CursorLines
from workspaces.traces.readers.claude_code.files import original_uuid
from workspaces.traces.readers.claude_code.jobs import POLLING_TOOLS, BackgroundJobs, launched_job_id
from workspaces.traces.readers.claude_code.prompts import Prompts
from workspaces.traces.readers.claude_code.results import claude_call_ending, is_answered_by_person
from workspaces.traces.readers.claude_code.saved_outputs import SavedOutputs
from workspaces.traces.readers.claude_code.subagents import SubagentLinks
from workspaces.traces.readers.claude_code.usage import ClaudeUsage
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import Record, as_string, content_text, pretty_text

# Lines of these types, and system lines of these subtypes, are known and not shown.
_BOOKKEEPING_TYPES = (
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "custom-title",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "rate_limit_event",
    "summary",
    "tag",
    "worktree-state",
)
_PROGRESS_TYPES = ("progress", "stream_event", "tool_progress", "tool_use_summary")
_REASON_BY_SUBTYPE: dict[str, LeftOutReason] = {
    "hook_started": "progress",
    "status": "progress",
    "task_progress": "progress",
    "task_updated": "progress",
    "thinking_tokens": "progress",
    "turn_duration": "bookkeeping",
}
_SUBAGENT_TOOLS = ("Task", "Agent")

# The memo's topics. A resumed session or a sub-agent's file repeats lines, and each is shown only once.
_SEEN_CALLS = "seen calls"
_SEEN_RESULTS = "seen results"
_SEEN_TEXTS = "seen texts"
_SEEN_THOUGHTS = "seen thoughts"
_SEEN_SYSTEM_LINES = "seen system lines"


class Conversation:
    """One Claude Code run, as its files are read one after another."""

    def __init__(self, tree: FileTree, log: EventLog, saved_outputs: SavedOutputs) -> None:
        self.usage = ClaudeUsage(log)
        self.subagents = SubagentLinks(log)
        self._tree = tree
        self._log = log
        self._memo = log.memo
        self._saved_outputs = saved_outputs
        self._cursor = RecordCursor(log)
        self._jobs = BackgroundJobs(self._cursor)
        self._prompts = Prompts(self._cursor, self._jobs)
        self._cursor_lines = CursorLines(self._cursor)

    def read_file(self, path: str, *, parent: int | None = None, is_subagent: bool = False) -> None:
        """Read one file. For a sub-agent's, `parent` is the call that started it, if that is known."""
        cursor = self._cursor
        cursor.path = path
        with self._log.beneath(parent):
            for number, line in read_records(self._tree, path, self._log.notes):
                cursor.number = number
                cursor.time = self._log.totals.add_time(line.get("timestamp", line.get("timestamp_ms")))
                cursor.parent, cursor.depth = self._find_parent_and_depth(line, parent, is_subagent)
                self._read_line(line)
        self._cursor_lines.end_thought()

    def _find_parent_and_depth(
        self, line: Record, file_parent: int | None, is_subagent_file: bool
    ) -> tuple[int | None, int]:
        """Return the call that a line lies beneath, and the depth to give it if that call is not known."""
        if call_key := as_string(line.get("parent_tool_use_id")):  # as a stream marks a sub-agent's line
            return self._log.find_call(call_key), 1
        if is_subagent_file:
            return file_parent, 1
        if line.get("isSidechain") is True:
            return self.subagents.follow_sidechain(line), 1
        return None, 0

    def _read_line(self, line: Record) -> None:
        kind = as_string(line.get("type"))
        if kind in ("user", "assistant"):
            self._read_message(kind, line)
        elif kind == "system":
            self._read_system_line(line)
        elif kind == "result":
            self._read_turn_result(line)
        elif kind == "attachment":
            self._prompts.read_attachment(line)
        elif kind == "queue-operation":
            self._prompts.read_queue_operation(line)
        elif kind == "cost-state":
            self._log.leave_out("usage")
            self.usage.add_cost_state(line)
        elif kind == "tool_call":
            self._cursor_lines.read_call(line)
        elif kind == "thinking":
            self._cursor_lines.read_thinking(line)
        elif kind in _BOOKKEEPING_TYPES:
            self._log.leave_out("bookkeeping")
        elif kind in _PROGRESS_TYPES:
            self._log.leave_out("progress")
        else:
            self._log.notes.add_unknown_record(kind)

    def _read_message(self, role: str, line: Record) -> None:
        """Read a user's or the assistant's line. One reply may be spread over lines that share its id."""
        message = as_object(line.get("message"))
        content = message.get("content")
        self._log.leave_out("empty")
        if not isinstance(content, str | list):
            self._log.notes.add_bad_line("This message has no content.", self._log.ledger.at)
        message_id = as_string(message.get("id")) or original_uuid(line) or self._cursor.locator(0)
        if role == "assistant":
            self.usage.add_response(message_id, message.get("usage"))
            model = as_string(message.get("model"))
            if model != "<synthetic>":  # Claude Code's name for messages that it writes itself
                self._log.totals.add_model(model)
        blocks = [content] if isinstance(content, str) else as_list(content)
        for part, block in enumerate(blocks, 1):
            self._read_block(block, part, role, message_id, line)

    def _read_block(self, block: Any, part: int, role: str, message_id: str, line: Record) -> None:
        """Read one content block of a message: a call, a result, reasoning or text."""
        fields = as_object(block)
        kind = as_string(fields.get("type"))
        if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
            self._read_call(fields, part)
        elif kind.endswith("tool_result"):
            details = as_object(line.get("toolUseResult", line.get("tool_use_result")))
            self._read_call_result(fields, details, part)
        elif kind.endswith("thinking"):
            if thought := as_string(fields.get("thinking")):
                self._cursor.add_once(
                    _SEEN_THOUGHTS, (message_id, thought), draft_message("reasoning", thought), part
                )
        else:
            text = content_text(block)
            if text.strip() and role == "assistant":
                self._cursor.add_once(_SEEN_TEXTS, (message_id, text), draft_message("assistant", text), part)
            elif text.strip():
                self._prompts.read_text(text, part, line)

    def _read_call(self, block: Record, part: int) -> None:
        call_key = as_string(block.get("id")) or self._cursor.locator(part)
        if not self._memo.mark_if_new(_SEEN_CALLS, call_key):
            self._cursor.repeat(self._cursor.call_for_result(call_key, part), part)
            return
        tool = as_string(block.get("name"))
        call_id = self._cursor.add_call(call_key, draft_call(tool, block.get("input")), part)
        arguments = as_object(block.get("input"))
        if tool in _SUBAGENT_TOOLS:
            if prompt := as_string(arguments.get("prompt")):
                self.subagents.remember_prompt(prompt, call_id)
        elif tool in POLLING_TOOLS:
            self._jobs.remember_poll(call_id, arguments)

    def _read_call_result(self, block: Record, details: Record, part: int) -> None:
        """Give a call its output and its ending. `details` is what the line records beside the block."""
        call_key = as_string(block.get("tool_use_id")) or self._cursor.locator(part)
        if not self._memo.mark_if_new(_SEEN_RESULTS, call_key):
            self._log.leave_out("repeat")
            return
        call_id = self._cursor.call_for_result(call_key, part)
        text = content_text(block.get("content"))
        self._saved_outputs.write_output(call_id, text)
        if agent_id := as_string(details.get("agentId")):
            self.subagents.remember_agent(agent_id, call_id)

        tool = self._log.state(call_id).tool
        if job_id := launched_job_id(tool, text, details):
            self._jobs.mark_launch(job_id, call_id)
            return
        is_error = block.get("is_error") is True
        outcome, exit_code = claude_call_ending(text, is_error=is_error, tool=tool)
        if is_answered_by_person(tool, text, is_error=is_error):
            self._log.amend(call_id, stepped_in=True)
        if details.get("interrupted") is True and not is_error:
            outcome = "unknown"
        self._log.end_call(call_id, outcome, exit_code, time=self._cursor.time)
        if tool in POLLING_TOOLS:
            self._jobs.read_poll_result(call_id, text, details)

    def _read_turn_result(self, line: Record) -> None:
        """Read the line with which a stream ends each turn."""
        self.usage.add_result_line(line)
        if line.get("is_error") is True:
            text = content_text(line.get("result") or line.get("errors"))
            self._cursor.add(draft_status("Run failed", text, "failed"))
        else:
            self._cursor.add(draft_status("Turn ended"))

    def _read_system_line(self, line: Record) -> None:
        subtype = as_string(line.get("subtype"))
        if subtype in _REASON_BY_SUBTYPE:
            self._log.leave_out(_REASON_BY_SUBTYPE[subtype])
        elif subtype == "task_started":
            self._log.leave_out("bookkeeping")
            self._jobs.read_task_started(line)
        elif subtype == "task_notification":
            self._jobs.read_notification_line(line)
        else:
            if subtype == "init":
                self._log.totals.add_model(as_string(line.get("model")))
            key = (original_uuid(line) or self._cursor.locator(), subtype)
            self._cursor.add_once(_SEEN_SYSTEM_LINES, key, _draft_system_line(subtype, line))


def _draft_system_line(subtype: str, line: Record) -> EventDraft:
    if subtype == "init":
        return draft_status("Turn started")
    if subtype == "compact_boundary":
        metadata = line.get("compactMetadata", line.get("compact_metadata"))
        return draft_status("Context compacted", pretty_text(metadata))
    title = subtype.replace("_", " ").capitalize() or "System"
    return draft_status(title, content_text(line.get("content") or line.get("error") or line.get("output")))
