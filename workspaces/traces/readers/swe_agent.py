"""SWE-agent's `.traj`: one document, with a step for each action under `trajectory`.

Its `history` has the same steps again as the model saw them, after the prompts. It records no exit code.
"""

from typing import Any

from workspaces.files.trees import FileTree
from workspaces.text.values import as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.documents import read_entries, read_opening_entries
from workspaces.traces.drafts import EventDraft, draft_message, draft_status
from workspaces.traces.log import EventLog
from workspaces.traces.notes import ReadingNotes
from workspaces.traces.sources import TraceReader, TraceSource
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import (
    Record,
    TokenKeys,
    as_amount,
    as_string,
    as_tokens,
    content_text,
    parse_if_json,
)

FORMAT = "swe-agent"

_TOKEN_KEYS = TokenKeys("tokens_sent", "", "", "tokens_received")
# The parts of a step in its locators. The prompts are step 0, and the ending follows the last step.
_THOUGHT_PART = 1
_ACTION_PART = 2
# The commands that are SWE-agent's own tools, and not the shell's.
_READING_TOOLS = ("open", "goto", "scroll_up", "scroll_down", "search_file", "search_dir", "find_file")
_WRITING_TOOLS = ("create", "edit", "insert", "append")
_EDITOR = "str_replace_editor"


def find_trajectories(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    return [TraceSource(FORMAT, (path,)) for path in paths if _is_trajectory(tree, path)]


def _is_trajectory(tree: FileTree, path: str) -> bool:
    """Return whether a file's first step has SWE-agent's fields, which a game's or a robot's has not."""
    steps = (as_object(value) for key, _, value in read_opening_entries(tree, path) if key == "trajectory")
    step = next(steps, {})
    return isinstance(step.get("action"), str) and "observation" in step and "response" in step


def read_trajectory(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    """Read the prompts in one pass, since they come last in the file, and the steps in another."""
    log.totals.records_failures = False
    cursor = RecordCursor(log, source.path)
    _read_history(tree, cursor)
    for entry in read_entries(tree, source.path, log.notes):
        if entry.key == "trajectory":
            log.ledger.open_record(entry.locator(source.path), entry.value)
            cursor.number = entry.position
            _read_step(cursor, as_object(entry.value))
        elif entry.key == "info":
            log.ledger.open_record(entry.locator(source.path), entry.value)
            cursor.number += 1
            _read_info(cursor, as_object(entry.value))
        elif entry.key == "replay_config":
            agent = as_object(as_object(parse_if_json(entry.value)).get("agent"))
            log.totals.add_model(as_string(as_object(agent.get("model")).get("name")))


def _read_history(tree: FileTree, cursor: RecordCursor) -> None:
    """Add the messages that come before the agent's first reply."""
    log = cursor.log
    has_begun = False
    for entry in read_entries(tree, cursor.path, ReadingNotes()):
        if entry.key != "history":
            continue
        log.ledger.open_record(entry.locator(cursor.path), entry.value)
        message = as_object(entry.value)
        text = content_text(message.get("content"))
        if message.get("is_demo"):
            log.leave_out("context")
        elif has_begun or message.get("role") == "assistant":
            has_begun = True
            log.leave_out("repeat")
        elif message.get("role") == "system":
            cursor.add(draft_status("System", text), entry.position)
        else:
            cursor.add(draft_message("user", text), entry.position)


def _read_step(cursor: RecordCursor, step: Record) -> None:
    cursor.log.leave_out("empty")
    action = as_string(step.get("action")).strip()
    observation = content_text(step.get("observation"))
    thought = content_text(step.get("thought" if action else "response")) or content_text(step.get("thought"))
    if thought.strip():
        cursor.add(draft_message("assistant", thought), _THOUGHT_PART)
    if action:
        draft = _draft_action(action, parse_if_json(step.get("state")))
        draft.output = observation
        call_id = cursor.add(draft, _ACTION_PART)
        was_refused = observation.startswith("Your proposed edit has introduced new syntax error")
        seconds = as_amount(step.get("execution_time"))
        cursor.log.end_call(call_id, "refused" if was_refused else "unknown", seconds=seconds)
    elif observation:
        cursor.add(draft_status("Result of this step", observation), _ACTION_PART)


def _draft_action(action: str, state: Any) -> EventDraft:
    """Return the draft of an action: one of SWE-agent's own tools, or else a shell command."""
    program, first, second, *_ = *action.split(maxsplit=3), "", ""
    if program not in (*_READING_TOOLS, *_WRITING_TOOLS, _EDITOR, "submit"):
        return draft_call("bash", {"command": action})
    draft = EventDraft("tool", tool=program, input=action, is_call=True)
    if program == _EDITOR:
        path = second
    elif program in ("open", "create"):
        path = first
    else:
        path = as_string(as_object(state).get("open_file")).removeprefix("n/a")
    path = path.strip("'\"")
    if program in _READING_TOOLS or (program, first) == (_EDITOR, "view"):
        draft.activity = "reading"
        draft.paths = [("read", path)] if program in ("open", _EDITOR) else []
    elif program != "submit":
        draft.activity = "writing"
        draft.paths = [("wrote", path)]
    return draft


def _read_info(cursor: RecordCursor, info: Record) -> None:
    stats = as_object(info.get("model_stats"))
    totals = cursor.log.totals
    totals.tokens = as_tokens(stats, _TOKEN_KEYS)
    totals.cost_usd = as_amount(stats.get("instance_cost"))
    cursor.log.leave_out("usage")
    if exit_status := as_string(info.get("exit_status")):
        draft = draft_status(f"Ended: {exit_status}")
        draft.diff = as_string(info.get("submission"))
        cursor.add(draft)


READER = TraceReader(FORMAT, "SWE-agent", find_trajectories, read_trajectory)
