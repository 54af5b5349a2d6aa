"""Which files make up one session of Gemini CLI. Its sub-agents are in a folder named for its id."""

import posixpath

from workspaces.files.trees import FileTree
from workspaces.traces.documents import read_opening_entries
from workspaces.traces.sources import TraceSource
from workspaces.traces.values import as_string

FORMAT = "gemini-cli-session"


def session_id_of(tree: FileTree, path: str) -> str:
    """Return the id at the top of a session's file, or "" for any other file."""
    fields = {key: value for key, _, value in read_opening_entries(tree, path)}
    return as_string(fields.get("sessionId")) if "projectHash" in fields else ""


def find_sessions(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each session, with the files of its sub-agents."""
    session_ids = {path: session_id for path in paths if (session_id := session_id_of(tree, path))}
    paths_by_folder: dict[str, list[str]] = {}
    for path in session_ids:
        paths_by_folder.setdefault(posixpath.dirname(path), []).append(path)
    sources = []
    taken_paths: set[str] = set()
    for path in sorted(session_ids, key=lambda path: path.count("/")):
        if path in taken_paths:
            continue
        own_folder = posixpath.join(posixpath.dirname(path), session_ids[path])
        files = (path, *paths_by_folder.pop(own_folder, []))
        taken_paths.update(files)
        sources.append(TraceSource(FORMAT, files, run_ids=(session_ids[path],)))
    return sources
