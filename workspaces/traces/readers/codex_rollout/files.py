"""Which rollout files make up one Codex run. Each file records one thread."""

import posixpath
from dataclasses import dataclass

from workspaces.files.trees import FileTree
from workspaces.text.values import as_integer, as_object
from workspaces.traces.lines import opening_records
from workspaces.traces.sources import TraceSource, shared_prefix_length
from workspaces.traces.values import Record, as_string

FORMAT = "codex-rollout"

_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")


@dataclass(frozen=True)
class CodexThread:
    """A thread, and how it descends from another."""

    id: str
    parent_id: str  # of the thread that it was forked from or started by; empty if there is none
    is_fork: bool  # starts with a copy of its parent's history
    is_subagent: bool
    agent_path: str  # a sub-agent's name, such as `/root/train`
    first_own_ordinal: int  # the lines before this one are its parent's; 0 if the file does not say
    goes_on_from_base: bool  # its earlier history stays in another file, as after a revert


def examine_thread(tree: FileTree, path: str) -> CodexThread | None:
    """Return the thread that a file records, or None if it is not a rollout.

    The first `session_meta` is the file's own. A later one is its parent's.
    """
    lines = [line for line in opening_records(tree, path) if _is_rollout_line(line)]
    if not lines:
        return None
    metas = [line["payload"] for line in lines if line["type"] == "session_meta"]
    own_meta = metas[0] if metas else {}
    copied_ids = [as_string(meta.get("id")) for meta in metas[1:]]
    forked_from_id = as_string(own_meta.get("forked_from_id"))
    spawn = _thread_spawn(own_meta)
    started_by_id = as_string(own_meta.get("parent_thread_id")) or as_string(spawn.get("parent_thread_id"))
    base_id = as_string(as_object(own_meta.get("history_base")).get("thread_id"))
    is_subagent = bool(started_by_id)
    copies_its_starter = is_subagent and started_by_id in copied_ids
    return CodexThread(
        id=as_string(own_meta.get("id")),
        parent_id=base_id or forked_from_id or started_by_id,
        is_fork=bool(forked_from_id) or copies_its_starter,
        is_subagent=is_subagent,
        agent_path=as_string(own_meta.get("agent_path")) or as_string(spawn.get("agent_path")),
        first_own_ordinal=as_integer(own_meta.get("subagent_history_start_ordinal")) or 0,
        goes_on_from_base=bool(base_id),
    )


def _is_rollout_line(line: Record) -> bool:
    return line.get("type") in _LINE_TYPES and bool(as_object(line.get("payload")))


def _thread_spawn(meta: Record) -> Record:
    """Return what a sub-agent's file says about how it was started."""
    source = as_object(meta.get("source"))
    subagent = as_object(source.get("subagent"))
    return as_object(subagent.get("thread_spawn"))


def find_rollouts(tree: FileTree, paths: list[str]) -> list[TraceSource]:
    """Return a source for each thread with its descendants. A `.zst` beside its plain file is a duplicate."""
    threads = {path: thread for path in paths if (thread := examine_thread(tree, path))}
    packed_copies = {f"{path}.zst" for path in threads} & threads.keys()
    originals = {path: thread for path, thread in threads.items() if path not in packed_copies}
    sources = []
    for files in _group_by_root(originals):
        thread_ids = tuple(threads[path].id for path in files)
        duplicates = tuple(f"{path}.zst" for path in files if f"{path}.zst" in packed_copies)
        sources.append(TraceSource(FORMAT, tuple(files), run_ids=thread_ids, duplicates=duplicates))
    return sources


def _group_by_root(threads: dict[str, CodexThread]) -> list[list[str]]:
    """Group the files that descend from the same one, with each parent before its children."""
    paths_by_id: dict[str, list[str]] = {}
    for path in sorted(threads):
        paths_by_id.setdefault(threads[path].id, []).append(path)
        if threads[path].goes_on_from_base:  # a later revert knows this file by the id that ends its name
            file_id = posixpath.basename(path).partition(".")[0].rpartition("_")[2]
            paths_by_id.setdefault(file_id, []).append(path)
    lineages = {path: _lineage(path, threads, paths_by_id) for path in threads}
    runs: dict[str, list[str]] = {}
    for path in sorted(threads, key=lambda path: len(lineages[path])):
        root = lineages[path][-1]
        runs.setdefault(root, []).append(path)
    return list(runs.values())


def _lineage(path: str, threads: dict[str, CodexThread], paths_by_id: dict[str, list[str]]) -> list[str]:
    """Return a file and then its ancestors. Parents that form a circle end at the first of them by name."""
    lineage = [path]
    while True:
        copies = _files_of_parent(lineage[-1], threads, paths_by_id)
        if not copies:
            return lineage
        # Of several copies of the parent, the nearest is the one that belongs with this file.
        parent = max(copies, key=lambda copy: shared_prefix_length(copy, path))
        if parent in lineage:
            circle = lineage[lineage.index(parent) :]
            root = min(circle)
            return lineage[: lineage.index(root) + 1]
        lineage.append(parent)


def _files_of_parent(
    path: str, threads: dict[str, CodexThread], paths_by_id: dict[str, list[str]]
) -> list[str]:
    """Return the files that a file may descend from. A reverted thread goes on from its own earlier ones."""
    thread = threads[path]
    files = paths_by_id.get(thread.parent_id, []) if thread.parent_id else []
    if not thread.goes_on_from_base:
        return files
    name = posixpath.basename(path)
    files = files or paths_by_id[thread.id]
    return [file for file in files if not threads[file].goes_on_from_base or posixpath.basename(file) < name]
