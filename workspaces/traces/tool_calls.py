"""What a tool call's name and arguments say about it, whichever agent made it."""

import difflib
import re
import shlex
from typing import Any

from workspaces.text.values import as_list, as_object
from workspaces.traces.drafts import EventDraft
from workspaces.traces.events import TouchedPath
from workspaces.traces.shell import examine_command
from workspaces.traces.values import Record, as_string, first_string, parse_if_json, pretty_text

# Comparing takes cubic time at worst. Longer edits are shown as all removed, then all added.
MAX_COMPARED_LINES = 300

# The names that agents give their tools, in lower case.
_SHELL_TOOLS = {
    "bash",
    "bash_command",
    "bash_session",
    "command_execution",
    "exec_command",
    "execute",
    "execute_bash",
    "execute_cmd",
    "execute_command",
    "run_terminal_cmd",
    "local_shell",
    "powershell",
    "run_command",
    "run_shell_command",
    "shell",
    "shell_command",
    "terminal",
}
_READ_TOOLS = {"read", "read_file", "view_image", "notebookread", "view", "open_file"}
_SEARCH_TOOLS = {
    "google_web_search",
    "web_fetch",
    "search_file_content",
    "grep_search",
    "read_many_files",
    "glob",
    "grep",
    "ls",
    "list_dir",
    "list_directory",
    "webfetch",
    "websearch",
    "web_search",
}
_WRITE_TOOLS = {
    "create_file",
    "edit",
    "edit_file",
    "multiedit",
    "notebookedit",
    "replace",
    "write",
    "write_file",
}
# These read or write, as their `command` argument says.
_EDITOR_TOOLS = {"text_editor", "str_replace_editor", "str_replace_based_edit_tool", "file_editor"}
# These run code or talk to a process, but take no shell command.
_RUN_TOOLS = {"python", "exec", "execute_ipython_cell", "write_stdin", "bashoutput"}

# The path in a line such as `*** Update File: src/a.py`. The patch may be quoted inside a script, so a path
# also ends at a quote or at an escaped line break.
_PATCHED_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n\"`]+?)(?=\\n|[\n\"`]|$)")
_DIFF_HEADER_LINES = 3  # `---`, `+++` and `@@`


def draft_call(tool: str, arguments: Any, *, is_call: bool = True) -> EventDraft:
    """Return the draft of a call, whose `arguments` may be an object, its JSON, or plain text.

    Without `is_call`, it is shown but not counted among the run's tool calls.
    """
    arguments = parse_if_json(arguments)
    name = tool.rpartition("__")[2].lower()  # an MCP tool is called `mcp__SERVER__NAME`
    draft = EventDraft("tool", tool=tool, is_call=is_call)
    if name in _SHELL_TOOLS:
        _describe_command(draft, arguments)
    elif name == "apply_patch":
        _describe_patch(draft, arguments)
    elif name in _READ_TOOLS or (name in _EDITOR_TOOLS and as_object(arguments).get("command") == "view"):
        _describe_read(draft, arguments)
    elif name in _WRITE_TOOLS or name in _EDITOR_TOOLS:
        _describe_write(draft, arguments)
    else:
        _describe_other_call(draft, name, arguments)
    return draft


def patched_files(patch: str) -> list[TouchedPath]:
    """Return the files that a patch in Codex's `apply_patch` format changes."""
    return [("wrote", path.strip()) for path in _PATCHED_FILE.findall(patch)]


def _describe_command(draft: EventDraft, arguments: Any) -> None:
    draft.input = _command_text(_command_argument(arguments))
    draft.is_command = True
    draft.activity, draft.paths = examine_command(draft.input)
    if folder := first_string(as_object(arguments), "workdir", "cwd", "dir_path", "directory"):
        draft.paths.insert(0, ("worked_in", folder))
    if "*** Begin Patch" in draft.input:
        draft.paths += patched_files(draft.input)
        if draft.input.startswith("apply_patch"):
            draft.activity = "writing"


def _describe_patch(draft: EventDraft, arguments: Any) -> None:
    draft.activity = "writing"
    draft.diff = first_string(as_object(arguments), "input", "patch") or pretty_text(arguments)
    draft.paths = patched_files(draft.diff)
    draft.title = ", ".join(path for _, path in draft.paths)


def _describe_read(draft: EventDraft, arguments: Any) -> None:
    path = _path_argument(as_object(arguments))
    draft.activity = "reading"
    draft.title = path
    draft.paths = [("read", path)]
    draft.input = pretty_text(arguments)


def _describe_write(draft: EventDraft, arguments: Any) -> None:
    """Show replacements as a diff, and any other write by its content."""
    fields = as_object(arguments)
    path = _path_argument(fields)
    draft.activity = "writing"
    draft.title = path
    draft.paths = [("wrote", path)]
    edits = as_list(fields.get("edits")) or [fields]
    draft.diff = "".join(_replacement_diff(path, as_object(edit)) for edit in edits)
    if not draft.diff:
        draft.input = first_string(
            fields, "content", "file_text", "new_source", "fileText", "streamContent"
        ) or pretty_text(arguments)


def _describe_other_call(draft: EventDraft, name: str, arguments: Any) -> None:
    fields = as_object(arguments)
    if name in _SEARCH_TOOLS:
        draft.activity = "reading"
    elif name in _RUN_TOOLS:
        draft.activity = "executing"
    draft.title = first_string(fields, "description", "pattern", "query", "url") or _path_argument(fields)
    lone_code = as_string(fields.get("code")) if len(fields) == 1 else ""
    draft.input = lone_code or pretty_text(arguments)


def _path_argument(fields: Record) -> str:
    return first_string(fields, "file_path", "path", "notebook_path", "filePath", "file", "absolute_path")


def _command_argument(arguments: Any) -> Any:
    """Return the argument that holds the command, or all of `arguments` if none is named so."""
    fields = as_object(arguments)
    for key in ("command", "cmd", "keystrokes"):
        if key in fields:
            return fields[key]
    return arguments


def _command_text(command: Any) -> str:
    """Return a command, given as text or as a list of words, as text without a shell that only wraps it."""
    if not isinstance(command, list):
        return pretty_text(command)
    words = [as_string(word) for word in command]
    match words:
        case [program, "-c" | "-lc", script] if program.endswith("sh"):
            return script
        case _:
            return shlex.join(words)


def _replacement_diff(path: str, edit: Record) -> str:
    """Return a replacement as a unified diff. It has no line numbers, because traces do not record them."""
    old_lines = first_string(edit, "old_string", "old_str", "oldText").splitlines()
    new_lines = first_string(edit, "new_string", "new_str", "newText").splitlines()
    if old_lines == new_lines:
        return ""
    if len(old_lines) + len(new_lines) > MAX_COMPARED_LINES:
        body = ["-" + line for line in old_lines] + ["+" + line for line in new_lines]
    else:
        # With this much context, every line is in one hunk.
        diff = list(difflib.unified_diff(old_lines, new_lines, n=MAX_COMPARED_LINES))
        body = diff[_DIFF_HEADER_LINES:]
    return "\n".join([f"--- {path}", f"+++ {path}", "@@", *body, ""])
