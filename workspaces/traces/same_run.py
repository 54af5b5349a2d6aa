"""Which of the records that the readers found are of one run. `merging` then makes one trace of them."""

import posixpath
import re
from dataclasses import replace

from workspaces.files.trees import FileTree, ancestors
from workspaces.traces.readers import READERS, action_recorder
from workspaces.traces.readers.atif.files import FORMAT as ATIF_FORMAT
from workspaces.traces.sources import TraceSource, shared_prefix_length

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def join_records_of_one_run(tree: FileTree, sources: list[TraceSource]) -> list[TraceSource]:
    """Return a source for each run, with the sources that record it as its parts.

    `sources` must be in the order of `READERS`, which is the order of preference.
    """
    runs = _Runs(tree)
    for source in sources:
        runs.add(source)
    return [_join(parts) for parts in runs.all]


class _Runs:
    """The runs found so far. Each is the list of its records, the main one first."""

    def __init__(self, tree: FileTree) -> None:
        self.all: list[list[TraceSource]] = []
        self._tree = tree
        self._by_run_id: dict[str, list[list[TraceSource]]] = {}
        self._by_folder: dict[str, list[list[TraceSource]]] = {}
        self._recorders_by_paper: dict[str, list[list[TraceSource]]] = {}

    def add(self, source: TraceSource) -> None:
        candidates = [run for run in self._runs_like(source) if _may_join(source, run)]
        if candidates:
            # Among copies of an upload, the nearest is the one that belongs with this file.
            run = max(candidates, key=lambda run: shared_prefix_length(run[0].path, source.path))
            run.append(source)
        else:
            run = self._start_run(source)
        for run_id in filter(None, source.run_ids):
            self._by_run_id.setdefault(run_id, []).append(run)

    def _start_run(self, source: TraceSource) -> list[TraceSource]:
        run = [source]
        self.all.append(run)
        folder = posixpath.dirname(source.path)
        for ancestor in ancestors(folder):
            self._by_folder.setdefault(ancestor, []).append(run)
        if source.format == action_recorder.FORMAT:
            paper_folder = posixpath.dirname(folder) if posixpath.basename(folder) == "log" else folder
            self._recorders_by_paper.setdefault(paper_folder, []).append(run)
        return run

    def _runs_like(self, source: TraceSource) -> list[list[TraceSource]]:
        """Return the earlier runs that a source may record too."""
        folder = posixpath.dirname(source.path)
        runs = [run for run_id in source.run_ids for run in self._by_run_id.get(run_id, [])]
        # Harbor keeps a trial's native log beside `agent/trajectory.json`, not always under the same id.
        if f"/{source.path}".endswith("/agent/trajectory.json"):
            runs += self._by_folder.get(folder, [])
        if runs or source.format == action_recorder.FORMAT:
            return runs
        # The Action Recorder has no id, so its run is known by the calls.
        nearby = [run for home in ancestors(folder) for run in self._recorders_by_paper.get(home, [])]
        return [run for run in nearby if action_recorder.is_driven_by(self._tree, run[0], source.path)]


def _may_join(source: TraceSource, run: list[TraceSource]) -> bool:
    """Return whether a source may be one more record of a run.

    Two of one format are one run if they share a UUID. Any other id may be made up, and so counts only for
    outputs that were captured side by side. ATIF gives sub-agents their parent's id, and links them itself.
    """
    alike = [part for part in run if part.format == source.format]
    if not alike:
        return True
    shared_ids = set(source.run_ids).intersection(alike[0].run_ids)
    if source.format != ATIF_FORMAT and any(map(_UUID.fullmatch, shared_ids)):
        return True
    is_beside = posixpath.dirname(alike[0].path) == posixpath.dirname(source.path)
    return is_beside and (
        READERS[source.format].is_captured_output or run[0].format == action_recorder.FORMAT
    )


def _join(parts: list[TraceSource]) -> TraceSource:
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[0],
        files=tuple(dict.fromkeys(path for part in parts for path in part.files)),
        run_ids=tuple(dict.fromkeys(run_id for part in parts for run_id in part.run_ids)),
        duplicates=tuple(path for part in parts for path in part.duplicates),
        parts=tuple(parts),
    )
