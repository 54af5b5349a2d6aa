"""A Claude Code run's files, each sub-agent's beneath the call that started it."""

import posixpath
from typing import NamedTuple

from workspaces.files.trees import FileTree
from workspaces.text.values import as_object
from workspaces.traces.log import EventLog
from workspaces.traces.readers.claude_code.conversation import Conversation
from workspaces.traces.readers.claude_code.files import (
    CURSOR_FORMAT,
    SESSION_FORMAT,
    is_saved_output,
    opening_lines,
)
from workspaces.traces.readers.claude_code.saved_outputs import SavedOutputs
from workspaces.traces.sources import TraceSource
from workspaces.traces.values import as_string, content_text


class _SubagentFile(NamedTuple):
    """A sub-agent's file, with the two things by which the call that started it can be found."""

    path: str
    agent_id: str
    prompt: str


def read_claude_run(tree: FileTree, source: TraceSource, log: EventLog) -> None:
    """Read the main file, then the sessions that resume it, then the sub-agents' files."""
    other_paths = source.files[1:]
    saved_paths = [path for path in other_paths if is_saved_output(path)]
    conversation = Conversation(tree, log, SavedOutputs(tree, log, saved_paths))
    conversation.read_file(source.path)

    subagent_files = []
    for path in other_paths:
        if is_saved_output(path):
            continue
        if subagent_file := _examine_subagent_file(tree, path):
            subagent_files.append(subagent_file)
        else:
            conversation.read_file(path)
    _read_subagent_files(conversation, subagent_files)

    is_stream = source.format != SESSION_FORMAT
    if not is_stream:  # a stream's sub-agents have no files
        conversation.subagents.note_missing_files()
    conversation.usage.write_totals(
        source.path, is_stream=is_stream, has_few_times=source.format == CURSOR_FORMAT
    )


def _read_subagent_files(conversation: Conversation, files: list[_SubagentFile]) -> None:
    """Read each file beneath its call.

    One sub-agent may start another, so those whose call is known go first.
    """
    subagents = conversation.subagents
    waiting = files
    while waiting:
        ready: dict[_SubagentFile, int | None] = {}
        for file in waiting:
            if call_id := subagents.claim_call(file.agent_id, file.prompt):
                ready[file] = call_id
        if not ready:  # go on with one whose call is not known, since it may hold the calls of the others
            ready[waiting[0]] = None
        for file, call_id in ready.items():
            subagents.mark_read(file.agent_id)
            conversation.read_file(file.path, parent=call_id, is_subagent=True)
        waiting = [file for file in waiting if file not in ready]


def _examine_subagent_file(tree: FileTree, path: str) -> _SubagentFile | None:
    """Return a sub-agent file's id and prompt, or None for a resumed session."""
    first_line = next((line for line in opening_lines(tree, path) if "message" in line), {})
    name = posixpath.basename(path).partition(".")[0]
    is_subagent = (
        first_line.get("isSidechain") is True or name.startswith("agent-") or "/subagents/" in f"/{path}"
    )
    if not is_subagent:
        return None
    agent_id = as_string(first_line.get("agentId")) or name.removeprefix("agent-")
    prompt = content_text(as_object(first_line.get("message")).get("content"))
    return _SubagentFile(path, agent_id, prompt)
