"""The output of `gemini --output-format stream-json`.

It holds what the terminal would show. That has a command's exit code only if the command printed nothing.
"""

import re

from workspaces.files.trees import FileTree
from workspaces.text.values import as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.drafts import draft_message, draft_status
from workspaces.traces.endings import CallEnding, outcome_from_exit_code
from workspaces.traces.lines import opening_records, read_records
from workspaces.traces.log import EventLog
from workspaces.traces.sources import TraceSource
from workspaces.traces.tool_calls import draft_call
from workspaces.traces.values import Record, TokenKeys, as_string, as_tokens, content_text, join_texts

FORMAT = "gemini-cli-stream"

_TOKEN_KEYS = TokenKeys("input_tokens", "cached", "", "output_tokens")
_SILENT_EXIT = re.compile(r"Command exited with code: (-?\d{1,9})\s*\Z")
# The types of error which mean that the tool was never run.
_NEVER_RAN = ("policy_violation", "tool_not_registered", "invalid_tool_params")
# A reply that is longer goes on in a new event.
_MAX_REPLY_PIECES = 10_000


def find_streams(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each file that starts a session or holds a call in Gemini's words."""
    sources = []
    for path in paths:
        lines = opening_records(tree, path)
        starts = [line for line in lines if _is_start(line)]
        if starts or any(_is_call(line) for line in lines):
            session_ids = tuple(as_string(line["session_id"]) for line in starts)
            sources.append(TraceSource(FORMAT, (path,), run_ids=session_ids))
    return sources


def _is_start(line: Record) -> bool:
    return line.get("type") == "init" and {"session_id", "model", "timestamp"} <= line.keys()


def _is_call(line: Record) -> bool:
    return line.get("type") == "tool_use" and {"tool_name", "tool_id"} <= line.keys()


def read_stream(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    log.totals.records_failures = False  # until a command's result says how it ended
    reader = _StreamReader(RecordCursor(log, source.path))
    for number, line in read_records(tree, source.path, log.notes):
        reader.read_line(number, line)
    reader.end_reply()


class _StreamReader:
    """The reader of one file, to which several invocations may have written."""

    def __init__(self, cursor: RecordCursor) -> None:
        self._cursor = cursor
        self._log = cursor.log
        self._reply_pieces: list[str] = []

    def read_line(self, number: int, line: Record) -> None:
        time = self._log.totals.add_time(line.get("timestamp"))
        is_piece = line.get("type") == "message" and line.get("role") != "user" and line.get("delta") is True
        if not is_piece or len(self._reply_pieces) >= _MAX_REPLY_PIECES:
            with self._log.ledger.set_aside():
                self.end_reply()
        if not self._reply_pieces:  # the cursor stays at a reply's first piece
            self._cursor.number = number
            self._cursor.time = time
        if is_piece:
            self._log.ledger.mark_shown()
            self._reply_pieces.append(content_text(line.get("content")))
        else:
            self._read_whole_line(line)

    def end_reply(self) -> None:
        """Add the reply that has come in pieces. A secret may span two, so they are joined first."""
        if self._reply_pieces:
            self._cursor.add(draft_message("assistant", "".join(self._reply_pieces)))
            self._reply_pieces = []

    def _read_whole_line(self, line: Record) -> None:
        cursor = self._cursor
        match as_string(line.get("type")):
            case "init":
                self._log.totals.add_model(as_string(line.get("model")))
                cursor.add(draft_status("Turn started"))
            case "message":
                text = content_text(line.get("content"))
                cursor.add(draft_message("user" if line.get("role") == "user" else "assistant", text))
            case "tool_use":
                draft = draft_call(as_string(line.get("tool_name")), line.get("parameters"))
                cursor.add_call(self._call_key(line), draft)
            case "tool_result":
                self._read_call_result(line)
            case "error" if line.get("severity") == "warning":
                cursor.add(draft_status("Warning", content_text(line.get("message"))))
            case "error":
                cursor.add(draft_status("Error", content_text(line.get("message")), "failed"))
            case "result":
                self._read_turn_result(line)
            case kind:
                self._log.notes.add_unknown_record(kind)

    def _call_key(self, line: Record) -> str:
        return as_string(line.get("tool_id")) or self._cursor.locator()

    def _read_call_result(self, line: Record) -> None:
        call_id = self._cursor.call_for_result(self._call_key(line))
        output = content_text(line.get("output"))
        error = content_text(as_object(line.get("error")).get("message"))
        self._log.append_text(call_id, "output", output if error in output else join_texts(output, error))
        is_command = bool(self._log.state(call_id).is_command)
        outcome, exit_code = _call_ending(line, output, is_command=is_command)
        self._log.end_call(call_id, outcome, exit_code, time=self._cursor.time)
        if is_command and outcome == "failed":
            self._log.totals.records_failures = True

    def _read_turn_result(self, line: Record) -> None:
        """Read the line that ends an invocation, whose tokens are those of that invocation alone."""
        stats = as_object(line.get("stats"))
        self._log.totals.tokens += as_tokens(stats, _TOKEN_KEYS).without_cache()
        for model in as_object(stats.get("models")):
            self._log.totals.add_model(model)
        if line.get("status") == "error":
            text = content_text(as_object(line.get("error")).get("message"))
            self._cursor.add(draft_status("Run failed", text, "failed"))
        else:
            self._cursor.add(draft_status("Turn ended"))


def _call_ending(line: Record, output: str, *, is_command: bool) -> CallEnding:
    """Return how a call ended. To Gemini, a command that exits with a failure is a success."""
    if is_command and (stated := _SILENT_EXIT.match(output)):
        exit_code = int(stated[1])
        return CallEnding(outcome_from_exit_code(exit_code), exit_code)
    if line.get("status") == "error":
        never_ran = as_object(line.get("error")).get("type") in _NEVER_RAN
        return CallEnding("refused" if never_ran else "failed")
    return CallEnding("unknown" if is_command else "succeeded")
