"""Which files make up one Claude Code run.

A stream is one file. A session is `ID.jsonl`, with the sessions that resume it, its sub-agents in
`ID/subagents/` or in `agent-*.jsonl` beside it, and its long outputs in `ID/tool-results/`.
"""

import posixpath
from dataclasses import dataclass

from workspaces.files.trees import FileTree, ancestors
from workspaces.text.values import as_object
from workspaces.traces.lines import opening_records
from workspaces.traces.sources import TraceSource
from workspaces.traces.values import Record, as_string

SESSION_FORMAT = "claude-code-session"
STREAM_FORMAT = "claude-code-stream"
CURSOR_FORMAT = "cursor-stream"

# A file may open with any number of lines of these types before its first message.
_PREAMBLE_TYPES = (
    "attachment",
    "file-history-delta",
    "file-history-snapshot",
    "progress",
    "queue-operation",
    "stream_event",
    "summary",
)

# What the files of one run have in common: a session id, or the uuid and time of their first message.
_RunMark = str | tuple[str, str]


@dataclass(frozen=True)
class _SessionFile:
    """The file of a session or a sub-agent, with what its opening lines say about it."""

    path: str
    folder: str  # of the session's main file
    session_ids: tuple[str, ...]
    first_uuid: str
    first_timestamp: str
    is_subagent: bool
    forked_from: str  # the id of the session whose history it starts with, or ""

    @property
    def run_marks(self) -> list[_RunMark]:
        """Its session ids, and its first message, because a resumed session starts with a copy of that."""
        marks: list[_RunMark] = list(self.session_ids)
        if self.forked_from:
            marks.append(self.forked_from)
        if self.first_uuid and self.first_timestamp:
            marks.append((self.first_uuid, self.first_timestamp))
        return marks


def find_streams(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each file that holds the output of `--output-format stream-json`."""
    sources = []
    for path in paths:
        lines = _opening_stream_lines(tree, path)
        if any(_is_message(line) or _is_stream_start(line) for line in lines):
            sources.append(_stream_source(STREAM_FORMAT, path, lines))
    return sources


def find_cursor_streams(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each stream that has Cursor's own lines for calls or reasoning."""
    sources = []
    for path in paths:
        lines = _opening_stream_lines(tree, path)
        if any(line.get("type") in ("tool_call", "thinking") and "subtype" in line for line in lines):
            sources.append(_stream_source(CURSOR_FORMAT, path, lines))
    return sources


def _opening_stream_lines(tree: FileTree, path: str) -> list[Record]:
    return [line for line in opening_lines(tree, path) if _is_stream_line(line)]


def _stream_source(format: str, path: str, lines: list[Record]) -> TraceSource:
    session_ids = dict.fromkeys(as_string(line["session_id"]) for line in lines)
    return TraceSource(format, (path,), run_ids=tuple(session_ids))


def opening_lines(tree: FileTree, path: str) -> list[Record]:
    """Return a file's first lines, without the snapshots, hooks and the like that may come before them."""
    return opening_records(tree, path, tells_nothing=_is_preamble)


def _is_preamble(line: Record) -> bool:
    is_system_line = line.get("type") == "system" and not _is_stream_start(line)
    return is_system_line or line.get("type") in _PREAMBLE_TYPES


def find_sessions(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each saved session, with all the files that belong to it."""
    files = [file for path in paths if (file := _examine_session_file(tree, path))]
    if not files:
        return []
    sessions = [file for file in files if not file.is_subagent]
    subagents = [file for file in files if file.is_subagent]
    # A resumed session holds a copy of the one before it, so the smaller file is the earlier.
    sessions.sort(key=lambda file: (bool(file.forked_from), tree.files[file.path].size))
    saved_outputs = _saved_outputs_by_home(tree)
    return [_session_source(run, saved_outputs) for run in _group_into_runs(sessions + subagents)]


def original_uuid(line: Record) -> str:
    """Return a line's uuid or, if a fork copied the line under a new one, the uuid that it had."""
    return as_string(as_object(line.get("forkedFrom")).get("messageUuid")) or as_string(line.get("uuid"))


def is_saved_output(path: str) -> bool:
    """Return whether a file is where Claude Code saves an output that is too long for the session."""
    return posixpath.basename(posixpath.dirname(path)) == "tool-results"


def _examine_session_file(tree: FileTree, path: str) -> _SessionFile | None:
    """Return what a file's opening says about its session, or None if it is not part of one."""
    if is_saved_output(path):
        return None
    lines = [line for line in opening_lines(tree, path) if _is_session_line(line)]
    first_message = next(filter(_is_message, lines), None)
    if first_message is None:
        return None
    folder = posixpath.dirname(path)
    is_in_subagents_folder = posixpath.basename(folder) == "subagents"
    if is_in_subagents_folder:
        folder = posixpath.dirname(posixpath.dirname(folder))
    is_subagent = (
        is_in_subagents_folder
        or first_message.get("isSidechain") is True
        or posixpath.basename(path).startswith("agent-")
    )
    session_ids = [session_id for line in lines if (session_id := as_string(line.get("sessionId")))]
    return _SessionFile(
        path=path,
        folder=folder,
        session_ids=tuple(dict.fromkeys(session_ids)),
        first_uuid=original_uuid(first_message),
        first_timestamp=as_string(first_message.get("timestamp")),
        is_subagent=is_subagent,
        forked_from=as_string(as_object(first_message.get("forkedFrom")).get("sessionId")),
    )


def _group_into_runs(files: list[_SessionFile]) -> list[list[_SessionFile]]:
    """Group the files that share a folder and a mark. The first file of each group is its main one."""
    runs: dict[str, list[_SessionFile]] = {}
    main_paths: dict[tuple[str, _RunMark], str] = {}
    for file in files:
        main_path = _find_main_path(file, main_paths)
        runs.setdefault(main_path, []).append(file)
        for mark in file.run_marks:
            main_paths[file.folder, mark] = main_path
    return list(runs.values())


def _find_main_path(file: _SessionFile, main_paths: dict[tuple[str, _RunMark], str]) -> str:
    """Return the main file of the run that a file belongs to, which is itself if it starts a new one."""
    folders = ancestors(file.folder) if file.is_subagent else [file.folder]
    for folder in folders:
        for mark in file.run_marks:
            if (folder, mark) in main_paths:
                return main_paths[folder, mark]
    return file.path


def _saved_outputs_by_home(tree: FileTree) -> dict[str, list[str]]:
    """Return the saved outputs by the folder that holds their `tool-results/`."""
    saved_outputs: dict[str, list[str]] = {}
    for path in tree:
        if is_saved_output(path):
            home = posixpath.dirname(posixpath.dirname(path))
            saved_outputs.setdefault(home, []).append(path)
    return saved_outputs


def _session_source(run: list[_SessionFile], saved_outputs: dict[str, list[str]]) -> TraceSource:
    """Return a run's source, with the outputs in folders named after its sessions or its main file."""
    main_file = run[0]
    session_ids = tuple(dict.fromkeys(session_id for file in run for session_id in file.session_ids))
    homes = [posixpath.join(main_file.folder, session_id) for session_id in session_ids]
    main_path_without_suffix, _ = posixpath.splitext(main_file.path)
    homes.append(main_path_without_suffix)
    paths = [file.path for file in run]
    for home in dict.fromkeys(homes):
        paths += saved_outputs.get(home, [])
    return TraceSource(SESSION_FORMAT, tuple(paths), run_ids=session_ids)


def _is_session_line(line: Record) -> bool:
    return "sessionId" in line or "parentUuid" in line


def _is_stream_line(line: Record) -> bool:
    return "session_id" in line and "parentUuid" not in line


def _is_stream_start(line: Record) -> bool:
    return line.get("type") == "system" and line.get("subtype") == "init"


def _is_message(line: Record) -> bool:
    message = line.get("message")
    return line.get("type") in ("user", "assistant") and isinstance(message, dict) and "content" in message
