"""The steps of an ATIF trajectory, as events."""

from workspaces.text.values import as_list, as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import draft_message, draft_status
from workspaces.traces.events import Tokens
from workspaces.traces.log import EventLog
from workspaces.traces.readers.atif.files import step_results, subagent_references
from workspaces.traces.readers.atif.subagents import TrajectoryLinks
from workspaces.traces.readers.stated_endings import end_call_as_stated, is_command_result
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import (
    Record,
    TokenKeys,
    as_amount,
    as_string,
    as_tokens,
    content_text,
    sum_known,
)

# The parts of a step in its locators. Its results are numbered on from its calls.
_REASONING_PART = 1
_MESSAGE_PART = 2
_FIRST_CALL_PART = 3

# ATIF has no count of tokens written to the cache.
_METRICS_KEYS = TokenKeys("prompt_tokens", "cached_tokens", "", "completion_tokens")


class StepReader:
    """The reader of all the steps of one run, which adds up their tokens and cost as it goes."""

    def __init__(self, log: EventLog, links: TrajectoryLinks) -> None:
        self.tokens = Tokens()
        self.cost: float | None = None
        self.timed_steps = 0
        self._log = log
        self._links = links

    def read_step(self, step: Record, cursor: RecordCursor) -> None:
        """Add a step's reasoning, message, calls and results."""
        cursor.time = self._log.totals.add_time(step.get("timestamp"))
        if cursor.time is not None:
            self.timed_steps += 1
        self._log.totals.add_model(as_string(step.get("model_name")))
        if not step.get("is_copied_context"):
            metrics = as_object(step.get("metrics"))
            self.tokens += as_tokens(metrics, _METRICS_KEYS)
            self.cost = sum_known([self.cost, as_amount(metrics.get("cost_usd"))])
        if reasoning := content_text(step.get("reasoning_content")):
            cursor.add(draft_message("reasoning", reasoning), _REASONING_PART)
        message_id = _add_message(step, cursor)
        self._add_calls_and_results(step, cursor, message_id)

    def _add_calls_and_results(self, step: Record, cursor: RecordCursor, message_id: int | None) -> None:
        call_ids = []
        call_id_by_key = {}
        for part, call in enumerate(map(as_object, as_list(step.get("tool_calls"))), _FIRST_CALL_PART):
            draft = draft_call(as_string(call.get("function_name")), call.get("arguments"))
            call_ids.append(cursor.add(draft, part))
            if call_key := as_string(call.get("tool_call_id")):
                call_id_by_key[call_key] = call_ids[-1]

        results = step_results(step)
        has_one_call = len(call_ids) == 1
        # What the step says about an ending can only be put down to a call if there is no other.
        step_extra = as_object(step.get("extra")) if has_one_call else {}
        for part, result in enumerate(results, _FIRST_CALL_PART + len(call_ids)):
            text = content_text(result.get("content"))
            # A result may state its exit code beside its content, or in an object that is its content.
            stated = step_extra | as_object(result.get("content")) | result | as_object(result.get("extra"))
            if has_one_call and len(results) == 1:
                event_id: int | None = call_ids[0]
            else:
                event_id = call_id_by_key.get(as_string(result.get("source_call_id")))
            if event_id:
                self._log.append_text(event_id, "output", text)
                end_call_as_stated(self._log, event_id, text, stated)
            elif message_id and not text:  # nothing to show, so any sub-agent goes beneath the message
                event_id = message_id
            else:
                event_id = self._add_result_without_call(text, cursor, part)
            for reference in subagent_references(result):
                self._links.remember_reference(reference, cursor.path, event_id)

    def _add_result_without_call(self, text: str, cursor: RecordCursor, part: int) -> int:
        event_id = cursor.add(draft_status("Result of this step", text), part)
        if is_command_result(text):  # the command is only in the message
            self._log.amend(event_id, is_command=True, activity="executing")
            end_call_as_stated(self._log, event_id, text, {})
        return event_id


def _add_message(step: Record, cursor: RecordCursor) -> int | None:
    """Add a step's message and return its id, or None if the step has none."""
    text = content_text(step.get("message"))
    if not text:
        return None
    match step.get("source"):
        case "system":
            draft = draft_status("System", text)
        case "user":
            draft = draft_message("user", text)
            if is_command_result(text):
                draft.stepped_in = False
        case _:
            draft = draft_message("assistant", text)
    return cursor.add(draft, _MESSAGE_PART)
