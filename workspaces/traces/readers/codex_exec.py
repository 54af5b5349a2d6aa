"""The output of `codex exec --json`: items that start, change and complete."""

from workspaces.files.trees import FileTree
from workspaces.text.values import as_integer, as_list, as_object
from workspaces.traces.drafts import EventDraft, draft_message, draft_status
from workspaces.traces.endings import CallEnding, outcome_from_exit_code
from workspaces.traces.events import EventOutcome, Tokens, at_event
from workspaces.traces.lines import opening_records, read_records
from workspaces.traces.log import EventLog
from workspaces.traces.sources import TraceReader, TraceSource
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

FORMAT = "codex-exec"
CODEX_TOKEN_KEYS = TokenKeys(
    "input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"
)

_OUTCOME_BY_STATUS: dict[str, EventOutcome] = {
    "in_progress": "running",
    "completed": "succeeded",
    "failed": "failed",
    "declined": "refused",
}
_ITEM_LINE_TYPES = ("item.started", "item.updated", "item.completed")

# The memo's topics.
_EVENT_BY_ITEM = "event by item"
_TOKENS_BY_THREAD = "tokens by thread"
_SEEN_UNKNOWN_ITEMS = "seen unknown items"


def find_exec_outputs(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each file that starts a thread or holds an item."""
    sources = []
    for path in paths:
        lines = opening_records(tree, path)
        thread_starts = [line for line in lines if line.get("type") == "thread.started"]
        thread_ids = tuple(as_string(line.get("thread_id")) for line in thread_starts)
        has_items = any(line.get("type") in _ITEM_LINE_TYPES and "item" in line for line in lines)
        if any(thread_ids) or has_items:
            sources.append(TraceSource(FORMAT, (path,), run_ids=thread_ids))
    return sources


def read_exec_output(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    reader = _ExecReader(log, source.path)
    for number, line in read_records(tree, source.path, log.notes):
        reader.read_line(number, line)
    for counts in log.memo.values(_TOKENS_BY_THREAD):
        log.totals.tokens += Tokens(*counts)


def codex_item_outcome(item: Record, otherwise: EventOutcome = "unknown") -> EventOutcome:
    """Return what an item's `status` means, or `otherwise` if it has none that is known."""
    return _OUTCOME_BY_STATUS.get(as_string(item.get("status")), otherwise)


class _ExecReader:
    """The reader of one file, to which several invocations of `codex exec` may have written."""

    def __init__(self, log: EventLog, path: str) -> None:
        self._log = log
        self._path = path
        # With each invocation item ids start again, but a thread's running total of tokens goes on.
        self._invocation_line = 0
        self._thread_id = ""

    def read_line(self, number: int, line: Record) -> None:
        kind = as_string(line.get("type"))
        if kind == "thread.started":
            self._log.leave_out("bookkeeping")
            self._invocation_line = number
            self._thread_id = as_string(line.get("thread_id"))
        elif kind in _ITEM_LINE_TYPES:
            self._read_item(number, as_object(line.get("item")), is_complete=kind == "item.completed")
        elif kind == "turn.completed":
            self._log.leave_out("usage")
            tokens = as_tokens(line.get("usage"), CODEX_TOKEN_KEYS)
            if tokens.total is not None:
                self._log.memo.put(_TOKENS_BY_THREAD, self._thread_id, tokens.without_cache().counts)
        elif kind in ("turn.failed", "error"):
            title = "Error" if kind == "error" else "Turn failed"
            error = as_object(line.get("error")) or line
            draft = draft_status(title, content_text(error.get("message")), "failed")
            self._log.add(draft, at_event(self._path, number))
        elif kind == "turn.started":
            self._log.leave_out("bookkeeping")
        else:
            self._log.notes.add_unknown_record(kind)

    def _read_item(self, number: int, item: Record, *, is_complete: bool) -> None:
        """Add or update an item's event. It keeps the place of its first line and the state of its last."""
        log = self._log
        at = at_event(self._path, number)
        item_key = (self._invocation_line, as_string(item.get("id")) or at)
        draft = _draft_item(item)
        if draft is None:
            log.leave_out("unknown")
            if log.memo.mark_if_new(_SEEN_UNKNOWN_ITEMS, item_key):
                log.notes.add_unknown_record(as_string(item.get("type")))
            return
        if event_id := log.memo.get(_EVENT_BY_ITEM, item_key):
            log.replace_text(event_id, "output", draft.output)
            log.add_paths(event_id, draft.paths)
            if not draft.is_command:
                log.replace_text(event_id, "input", draft.input)
        else:
            event_id = log.add(draft, at)
            log.memo.put(_EVENT_BY_ITEM, item_key, event_id)
        if draft.kind == "tool":
            ending = _item_ending(item, is_complete=is_complete)
            log.end_call(event_id, ending.outcome, ending.exit_code)


def _item_ending(item: Record, *, is_complete: bool) -> CallEnding:
    """Return how a call ended. A stated refusal or failure counts for more than the exit code."""
    exit_code = as_integer(item.get("exit_code"))
    stated = codex_item_outcome(item, otherwise="unknown" if is_complete else "running")
    if stated in ("refused", "failed"):
        return CallEnding(stated, exit_code)
    return CallEnding(outcome_from_exit_code(exit_code, otherwise=stated), exit_code)


def _draft_item(item: Record) -> EventDraft | None:
    """Return the draft of an item, or None if its kind is unknown."""
    kind = first_string(item, "type", "item_type")
    match kind:
        case "agent_message" | "assistant_message":
            return draft_message("assistant", content_text(item.get("text")))
        case "reasoning":
            return draft_message("reasoning", content_text(item.get("text")))
        case "error":
            return draft_status("Warning", content_text(item.get("message")))
        case "todo_list":
            return _draft_plan(item)
        case "command_execution":
            draft = draft_call(kind, {"command": item.get("command")})
            draft.output = content_text(item.get("aggregated_output"))
            return draft
        case "file_change":
            return _draft_file_change(item)
        case "mcp_tool_call":
            return _draft_mcp_call(item)
        case "web_search":
            return draft_call(kind, {"query": item.get("query")})
        case "collab_tool_call":
            draft = draft_call(as_string(item.get("tool")) or kind, item.get("prompt"))
            draft.output = pretty_text(item.get("agents_states"))
            return draft
        case _:
            return None


def _draft_plan(item: Record) -> EventDraft:
    lines = []
    for step in map(as_object, as_list(item.get("items"))):
        checkbox = "[x]" if step.get("completed") else "[ ]"
        lines.append(f"{checkbox} {as_string(step.get('text'))}")
    return draft_status("Plan", "\n".join(lines))


def _draft_file_change(item: Record) -> EventDraft:
    paths = []
    lines = []
    for change in map(as_object, as_list(item.get("changes"))):
        path = as_string(change.get("path"))
        paths.append(path)
        lines.append(f"{as_string(change.get('kind'))} {path}")
    return EventDraft(
        "tool",
        title=", ".join(paths),
        input="\n".join(lines),
        tool="file_change",
        activity="writing",
        is_call=True,
        paths=[("wrote", path) for path in paths],
    )


def _draft_mcp_call(item: Record) -> EventDraft:
    server = as_string(item.get("server"))
    tool = as_string(item.get("tool"))
    result = as_object(item.get("result"))
    draft = draft_call(f"mcp__{server}__{tool}", item.get("arguments"))
    draft.output = join_texts(content_text(result.get("content")), pretty_text(item.get("error")))
    return draft


READER = TraceReader(FORMAT, "Codex exec", find_exec_outputs, read_exec_output, is_captured_output=True)
