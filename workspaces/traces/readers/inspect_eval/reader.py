"""One sample of an Inspect log, from its `events`.

In this module an "event" is one of Inspect's records, and a "row" is what it becomes in the log.
"""

from typing import Any

from workspaces.evidence.locators import at_pointer
from workspaces.files.trees import FileTree
from workspaces.text.values import as_integer, as_list, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import EventDraft, draft_message, draft_status
from workspaces.traces.endings import outcome_from_exit_code
from workspaces.traces.events import EventOutcome, at_event
from workspaces.traces.log import MAX_NESTING, EventLog
from workspaces.traces.readers.inspect_eval import json_log
from workspaces.traces.readers.inspect_eval.archive import EvalArchive
from workspaces.traces.readers.inspect_eval.lookahead import SampleLookahead, first_reply
from workspaces.traces.readers.messages.conversation import MessageReader
from workspaces.traces.readers.stated_endings import end_call_as_stated
from workspaces.traces.sources import TraceSource
from workspaces.traces.streams import UnreadableError
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.totals import RunTotals
from workspaces.traces.values import (
    Record,
    TokenKeys,
    as_amount,
    as_string,
    as_tokens,
    content_text,
    first_string,
    join_texts,
    pretty_text,
    sum_known,
)

# A locator's LINE is the sample. Its PART is this many times the event's position, plus the row's own.
PARTS_PER_EVENT = 1000
# The rows that only a model's input or its calls give are numbered on from here, apart from the others.
_PARTS_BEFORE_BRIDGED = 500
# And those of the message at that position, where the events lack it.
_PARTS_BEFORE_MESSAGE = 800

_TOKEN_KEYS = TokenKeys(
    "input_tokens", "input_tokens_cache_read", "input_tokens_cache_write", "output_tokens"
)
# Events of these kinds are known and tell a reviewer nothing.
_IGNORED_KINDS = {"sample_init", "state", "store", "step", "span_end", "anchor", "checkpoint"}
_STATUS_KINDS = {
    "approval",
    "branch",
    "compaction",
    "error",
    "info",
    "input",
    "interrupt",
    "logger",
    "sample_limit",
    "score",
    "score_edit",
    "subtask",
}

_CALL_BY_SPAN = "call by span"  # the memo's topic for the tool call that each span lies within
_SEEN_PROMPTS = "seen prompts"
_INPUT_TEXTS = "texts of the input"


def read_sample(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    is_json = source.format == json_log.FORMAT
    log_file = (json_log.JsonLog if is_json else EvalArchive)(tree.files[source.path], tree, source.path)
    log.totals.title = _sample_title(source.member)
    log.totals.records_failures = False  # until a sandbox event or a result gives a command's exit code

    lookahead = SampleLookahead(log.memo, log_file.sample_entries(source.member))
    sample_position = log_file.sample_position(source.member)
    reader = _SampleReader(log, lookahead, source.path, sample_position)
    try:
        for key, position, value in log_file.sample_entries(source.member):
            if key in ("input", "events", "messages"):
                steps = ["samples", str(sample_position - 1), key, *([str(position - 1)] if position else [])]
                log.ledger.open_record(at_pointer(source.path, steps) if is_json else source.path, value)
                reader.read_record(key, position, value)
            elif key == "model_usage":
                for model, usage in as_object(value).items():
                    _add_model_usage(log.totals, model, as_object(usage))
    except UnreadableError as error:
        log.notes.add_unread_rest(UnreadableError(f"{log.totals.title}: {error}"), source.path)


def _sample_title(member: str) -> str:
    """Return the title for a member of the zip, which is named for `samples/NAME_epoch_N`."""
    stem = member.removeprefix("samples/").removesuffix("/sample.json").removesuffix(".json")
    name, _, epoch = stem.rpartition("_epoch_")
    return f"Sample {name}, epoch {epoch}"


def _add_model_usage(totals: RunTotals, model: str, usage: Record) -> None:
    tokens = as_tokens(usage, _TOKEN_KEYS)
    # Older logs count the cache inside the input for some providers, which their total gives away.
    input_and_output = (tokens.input or 0) + (tokens.output or 0)
    if as_integer(usage.get("total_tokens")) == input_and_output:
        tokens = tokens.without_cache()
    totals.tokens += tokens
    totals.cost_usd = sum_known([totals.cost_usd, as_amount(usage.get("total_cost"))])
    totals.add_model(model)


class _SampleReader:
    """The reader of one sample's prompt and events.

    What happens within a tool call is either nested in the call's event, or lies in a span that opens just
    before it. Either way, it is put beneath the call.
    """

    def __init__(self, log: EventLog, lookahead: SampleLookahead, path: str, position: int) -> None:
        self._log = log
        self._lookahead = lookahead
        self._attachments = lookahead.attachments
        self._messages = MessageReader(RecordCursor(log, path))
        self._has_replied = False
        self._last_bridged_part = 0
        self._path = path
        self._sample_position = position
        self._last_part = 0
        self._span_awaiting_call = ""

    def read_record(self, key: str, position: int, value: Any) -> None:
        """Read an item of the sample's `input`, `events` or `messages`."""
        if key == "input":
            self._read_prompt(value)
        elif key == "events":
            self._read_top_event(position, as_object(value))
        else:
            self._read_message(position, as_object(value))

    def _read_message(self, position: int, message: Record) -> None:
        """Read a message of the final conversation, if neither the events nor the input have it."""
        self._attachments.start_event()
        whole = self._attachments.put_back(message)
        role = message.get("role")
        self._has_replied = self._has_replied or role == "assistant"
        if self._log.memo.get(_INPUT_TEXTS, content_text(whole.get("content"))):
            self._log.leave_out("repeat")
        elif self._lookahead.is_absent_from_events(message):
            parts_before = position * PARTS_PER_EVENT + _PARTS_BEFORE_MESSAGE
            self._messages.read_message(self._sample_position, whole, parts_before=parts_before)
        else:  # before the first reply, it is the input as the task's templates reworded it
            self._log.leave_out("repeat" if self._has_replied else "context")

    def _read_prompt(self, message: Any) -> None:
        """Add a message of the sample's input, which may be plain text."""
        fields = as_object(message)
        text = content_text(self._attachments.put_back(fields.get("content", message)))
        self._log.memo.put(_INPUT_TEXTS, text, bool(text))
        match fields.get("role"):
            case "system":
                draft = draft_status("System", text)
            case "assistant":
                draft = draft_message("assistant", text)
            case _:
                draft = draft_message("user", text)
                draft.stepped_in = False  # it is part of the task, wherever the log has it
        self._add_row(draft, time=None, parent=None)

    def _read_top_event(self, position: int, event: Record) -> None:
        """Read an item of the sample's `events`, with the events that are nested in it."""
        self._last_part = position * PARTS_PER_EVENT
        self._last_bridged_part = self._last_part + _PARTS_BEFORE_BRIDGED
        self._log.leave_out("bookkeeping")
        self._attachments.start_event()
        self._read_event(event, parent=None, nesting=0)

    def _add_row(self, draft: EventDraft, time: float | None, parent: int | None) -> int:
        self._last_part += 1
        at = at_event(self._path, self._sample_position, self._last_part)
        return self._log.add(draft, at, time, parent)

    def _add_bridged_row(self, draft: EventDraft, time: float | None, parent: int | None) -> int:
        self._last_bridged_part += 1
        at = at_event(self._path, self._sample_position, self._last_bridged_part)
        return self._log.add(draft, at, time, parent)

    def _read_event(self, event: Record, parent: int | None, nesting: int) -> None:
        log = self._log
        kind = as_string(event.get("event"))
        time = log.totals.add_time(event.get("timestamp"))
        end_time = log.totals.add_time(event.get("completed"))
        parent = log.memo.get(_CALL_BY_SPAN, as_string(event.get("span_id"))) or parent
        if kind == "span_begin":
            self._read_span_begin(event)
        elif kind == "model":
            self._read_model_event(event, time, parent)
        elif kind == "tool":
            parent = self._read_tool_event(event, time, end_time, parent)
        elif kind == "sandbox":
            self._read_sandbox_event(event, parent)
        elif kind in _STATUS_KINDS:
            self._add_row(self._draft_status_event(kind, event), time, parent)
        elif kind not in _IGNORED_KINDS:
            log.notes.add_unknown_record(kind, self._path)
        if nesting < MAX_NESTING:
            for inner in as_list(event.get("events")):
                self._read_event(as_object(inner), parent, nesting + 1)

    def _read_span_begin(self, event: Record) -> None:
        """Give a span to the tool call that it lies within. A tool's own span waits for its call."""
        memo = self._log.memo
        span_id = as_string(event.get("id"))
        enclosing_call_id = memo.get(_CALL_BY_SPAN, as_string(event.get("parent_id")))
        # Events outside any span look up "", so a span without an id must not be kept under that.
        memo.put(_CALL_BY_SPAN, span_id or None, enclosing_call_id)
        if event.get("type") == "tool":
            self._span_awaiting_call = span_id

    def _read_model_event(self, event: Record, time: float | None, parent: int | None) -> None:
        """Add a model's output and any error. Its input repeats everything, so only new prompts show."""
        self._log.totals.add_model(as_string(event.get("model")))
        self._log.leave_out("usage")
        self._read_new_prompts(event, time, parent)
        if message := first_reply(event):
            content = self._attachments.put_back(message.get("content"))
            blocks = content if isinstance(content, list) else [content]
            for block in blocks:
                draft = _draft_content_block(block)
                if draft.output.strip():
                    self._add_row(draft, time, parent)
            for call in map(as_object, as_list(message.get("tool_calls"))):
                self._read_bridged_call(call, time, parent)
        if error := event.get("error"):
            text = pretty_text(self._attachments.put_back(error))
            self._add_row(draft_status("Model error", text, "failed"), time, parent)

    def _read_new_prompts(self, event: Record, time: float | None, parent: int | None) -> None:
        """Add what was said to the model since its last reply. Only an operator is surely a person."""
        for message in self._lookahead.new_prompts(event):
            text = content_text(self._attachments.put_back(message.get("content")))
            key = (as_string(message.get("id")) or len(as_list(event.get("input"))), text)
            if text.strip() and self._log.memo.mark_if_new(_SEEN_PROMPTS, key):
                draft = draft_message("user", text)
                draft.stepped_in = message.get("source") == "operator"
                self._add_bridged_row(draft, time, parent)

    def _read_bridged_call(self, call: Record, time: float | None, parent: int | None) -> None:
        """Add a call that the model asked for, with its result, unless it has a tool event."""
        call_key = as_string(call.get("id"))
        if self._lookahead.has_tool_event(call_key):
            return
        result = self._attachments.put_back(self._lookahead.result_of(call_key))
        error = as_object(result.get("error"))
        draft = draft_call(as_string(call.get("function")), self._attachments.put_back(call.get("arguments")))
        draft.output = content_text(result.get("content"))
        message = as_string(error.get("message"))
        if message not in draft.output:
            draft.output = join_texts(draft.output, message)
        call_id = self._add_bridged_row(draft, time, parent)
        end_call_as_stated(self._log, call_id, draft.output, {"is_error": True} if error else {})

    def _read_tool_event(
        self, event: Record, time: float | None, end_time: float | None, parent: int | None
    ) -> int:
        """Add a call with its result, and return its id."""
        arguments = self._attachments.put_back(event.get("arguments"))
        result = self._attachments.put_back(event.get("result"))
        error_message = as_string(as_object(event.get("error")).get("message"))
        draft = draft_call(as_string(event.get("function")), arguments)
        draft.output = join_texts(content_text(result), error_message)
        if draft.tool == "python":
            draft.is_command = True
        call_id = self._add_row(draft, time, parent)
        self._log.end_call(call_id, _tool_outcome(event, is_command=draft.is_command), time=end_time)
        if self._span_awaiting_call:
            self._log.memo.put(_CALL_BY_SPAN, self._span_awaiting_call, call_id)
            self._span_awaiting_call = ""
        return call_id

    def _read_sandbox_event(self, event: Record, call_id: int | None) -> None:
        """Give a command the exit code of what it ran in the sandbox. A failure, once known, stands."""
        exit_code = as_integer(event.get("result"))
        if not call_id or event.get("action") != "exec" or exit_code is None:
            return
        call = self._log.state(call_id)
        if not call.is_command:
            return
        self._log.totals.records_failures = True
        self._log.amend(call_id, exit_code=exit_code)
        if call.outcome != "failed":
            self._log.amend(call_id, outcome=outcome_from_exit_code(exit_code))

    def _draft_status_event(self, kind: str, event: Record) -> EventDraft:
        title = kind.replace("_", " ").capitalize()
        details = next((event[key] for key in ("score", "error", "message", "data") if event.get(key)), None)
        text = pretty_text(self._attachments.put_back(details))
        if not text:
            text = first_string(event, "decision", "name", "input")
        draft = draft_status(title, text, "failed" if kind == "error" else "unknown")
        is_by_operator = event.get("approver") == "human" or event.get("type") == "operator"
        is_interrupt = kind == "interrupt" and event.get("source") == "user_cancel"
        draft.stepped_in = kind == "input" or is_by_operator or is_interrupt
        return draft


def _draft_content_block(block: Any) -> EventDraft:
    """Return the draft of a block of a model's output. Of redacted reasoning, only the summary is shown."""
    fields = as_object(block)
    if fields.get("type") != "reasoning":
        return draft_message("assistant", content_text(block))
    reasoning = fields.get("summary") if fields.get("redacted") else fields.get("reasoning")
    return draft_message("reasoning", as_string(reasoning))


def _tool_outcome(event: Record, *, is_command: bool) -> EventOutcome:
    if event.get("pending") is True:
        return "running"
    if error := as_object(event.get("error")):
        return "refused" if error.get("type") in ("approval", "parsing") else "failed"
    # To Inspect, a command that exits with a failure is no error.
    return "unknown" if is_command else "succeeded"
