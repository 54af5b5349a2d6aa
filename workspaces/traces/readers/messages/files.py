"""Files of messages: an array, an object that holds one, or a message on each line."""

from typing import Any

from workspaces.files.trees import FileTree
from workspaces.text.values import as_object
from workspaces.traces.cursor import RecordCursor
from workspaces.traces.documents import read_entries, read_opening_entries
from workspaces.traces.lines import opening_records, read_records
from workspaces.traces.log import EventLog
from workspaces.traces.readers.messages.conversation import MessageReader, is_agents_work, is_message
from workspaces.traces.sources import TraceSource
from workspaces.traces.unread import is_named_as_trace, lies_among_data
from workspaces.traces.values import Record, as_amount, as_string, first_string

FORMAT = "messages"

# The keys under which an object may hold its messages.
_MESSAGES_KEYS = ("messages", "history", "conversation")


def find_conversations(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    return [TraceSource(FORMAT, (path,)) for path in paths if _is_agents_conversation(tree, path)]


def _is_agents_conversation(tree: FileTree, path: str) -> bool:
    """Return whether a file holds one conversation, which its name or a call shows to be an agent's."""
    if lies_among_data(path):
        return False
    records = opening_records(tree, path)
    if _are_messages(records):
        messages = records
    elif len(records) > 1:  # many conversations, as in a data set
        return False
    else:
        entries = read_opening_entries(tree, path)
        messages = [as_object(entry.value) for entry in entries if entry.key in _MESSAGES_KEYS]
        is_mini = any("mini_version" in as_object(entry.value) for entry in entries)
        if not _are_messages(messages):
            return False
        if is_mini:
            return True
    has_reply = any(message.get("role") == "assistant" for message in messages)
    return any(map(is_agents_work, messages)) or (has_reply and is_named_as_trace(path))


def _are_messages(records: list[Record]) -> bool:
    return 2 * sum(map(is_message, records)) > len(records)


def read_conversation(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    log.totals.records_failures = False  # until a command's result says how it ended
    path = source.path
    reader = MessageReader(RecordCursor(log, path))
    if _are_messages(opening_records(tree, path)):
        for number, message in read_records(tree, path, log.notes):
            reader.read_message(number, message)
        return
    messages_key = ""
    for entry in read_entries(tree, path, log.notes):
        if entry.key in _MESSAGES_KEYS and entry.position:
            log.ledger.open_record(entry.locator(path), entry.value)
            messages_key = messages_key or entry.key
            if entry.key == messages_key:
                reader.read_message(entry.position, as_object(entry.value))
            else:
                log.leave_out("repeat")
        else:
            _read_header_field(log, entry.key, entry.value)


def _read_header_field(log: EventLog, key: str, value: Any) -> None:
    """Take the model and the cost from what stands beside the messages."""
    if key == "model":
        log.totals.add_model(as_string(value))
    elif key == "info":
        info = as_object(value)
        log.totals.cost_usd = as_amount(as_object(info.get("model_stats")).get("instance_cost"))
        model_settings = as_object(as_object(info.get("config")).get("model"))
        log.totals.add_model(first_string(model_settings, "model_name"))
