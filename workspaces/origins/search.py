"""Find the origins of a workspace's files in its traces."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from posixpath import dirname
from typing import TypeVar

from workspaces import outages
from workspaces.checks.base import CheckedWorkspace
from workspaces.evidence.model import Finding
from workspaces.files.trees import FileTree, suffix
from workspaces.origins.findings import findings_of, findings_of_changed_files
from workspaces.origins.following import Record, TraceFollower
from workspaces.origins.history import FileHistory
from workspaces.origins.model import Origins
from workspaces.origins.outputs import OutputFinder
from workspaces.origins.recorded import MAX_COMMANDS, LastRecord, RecorderLog
from workspaces.origins.sources import Sources
from workspaces.readers.repository.inventory import PICTURE_SUFFIXES, SCRIPT_SUFFIXES, Inventory
from workspaces.traces.discovery import HEAD_BYTES
from workspaces.traces.index import TraceIndex
from workspaces.traces.journal import RecordedCommand
from workspaces.traces.readers import action_recorder
from workspaces.traces.sources import TraceSource
from workspaces.traces.streams import UnreadableError, open_trace

MAX_FILES = 1000
_STATED_START = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.){1,1000}")')
_OUTPUT_FOLDER = re.compile(r"(?:^|/)(?:results?|outputs?|figures?|figs|plots?)/", re.IGNORECASE)

_Trace = TypeVar("_Trace")

logger = logging.getLogger(__name__)


class OriginSearch:
    """Is given a workspace's traces, the earliest first, and keeps none of them open."""

    def __init__(
        self, workspace: CheckedWorkspace, sources: Sequence[TraceSource], also: Iterable[str] = ()
    ) -> None:
        """Prepare to seek the results, figures and logs, less the traces' own files, and `also` these."""
        trace_files = {path for source in sources for path in (*source.files, *source.duplicates)}
        paths = [path for path in dict.fromkeys([*also, *_made_files(workspace)]) if path not in trace_files]
        histories = {path: FileHistory() for path in paths[:MAX_FILES]}
        self._record = Record(workspace, histories, Sources(workspace), OutputFinder(histories))
        self._notices: list[Finding] = []
        self._trace_files = trace_files
        self._last_records: dict[str, LastRecord] = {}
        self._commands: list[RecordedCommand] = []
        # Without results, scripts or other files that a recorder saw, the traces need not be followed.
        has_scripts = any(suffix(path) in SCRIPT_SUFFIXES for path in workspace.own_files)
        has_recorder = any(source.format == action_recorder.FORMAT for source in sources)
        self.has_work = (
            bool(paths) or has_scripts or (has_recorder and not trace_files.issuperset(workspace.tree))
        )
        if len(paths) > MAX_FILES:
            message = f"Origins were sought for {MAX_FILES:,} of {len(paths):,} files."
            self._notices.append(Finding("check-limit", "info", message, subject="origins"))

    def follow(self, tree: FileTree, source: TraceSource, index: TraceIndex) -> None:
        """Follow a trace whose files are in `tree`. Only an outage is raised."""
        try:
            start = _stated_start(tree, source)
            if source.format == action_recorder.FORMAT:
                self._follow_recorder(
                    RecorderLog(self._record.workspace.tree, tree, source, index), index, start
                )
            else:
                TraceFollower(self._record, index, start).follow()
        except Exception as error:
            if outages.describe_outage(error):
                raise
            logger.exception("A trace could not be followed")
            message = (
                f"The search for origins could not finish ({type(error).__name__}), so it may miss something."
            )
            self._notices.append(Finding("check-failed", "warning", message, source.path, "origins"))

    def _follow_recorder(self, log: RecorderLog, index: TraceIndex, start: str) -> None:
        """Follow a recorder's log, seeking also the other files that it saw commands write."""
        histories = self._record.histories
        for path in log.outputs_of_commands():
            if len(histories) < MAX_FILES and path not in self._trace_files:
                histories.setdefault(path, FileHistory())
        self._record.outputs = OutputFinder(histories)
        TraceFollower(self._record, index, start).follow()
        for path, last in log.settle(histories).items():
            known = self._last_records.get(path)
            if path not in self._trace_files and (
                known is None or known.change.seen_at < last.change.seen_at
            ):
                self._last_records[path] = last
        self._commands = [*log.commands(), *self._commands][:MAX_COMMANDS]

    def origins(self) -> Origins:
        histories = self._record.histories
        of_files = {path: histories[path].origins() for path in sorted(histories)}
        return Origins(of_files, self._record.last_runs, tuple(self._commands))

    def findings(self) -> list[Finding]:
        changed = findings_of_changed_files(self._record.workspace, self._last_records)
        return [*findings_of(self._record), *changed, *self._notices]


def earliest_first(traces: Iterable[_Trace], start_of: Callable[[_Trace], datetime | None]) -> list[_Trace]:
    """Sort traces by when they started. If one does not say, they stay in their order."""
    listed = list(traces)
    starts = [start for start in map(start_of, listed) if start]
    if len(starts) < len(listed):
        return listed
    return [listed[position] for position in sorted(range(len(listed)), key=starts.__getitem__)]


def _made_files(workspace: CheckedWorkspace) -> list[str]:
    """Return the results, figures and logs: those that targets rest on first, and crowded folders last."""
    own_files = workspace.own_files
    paths = {*workspace.result_paths, *Inventory(tuple(own_files), ()).logs}
    paths.update(
        path
        for path in own_files
        if suffix(path) in PICTURE_SUFFIXES
        or (_OUTPUT_FOLDER.search(path) and suffix(path) not in SCRIPT_SUFFIXES)
    )
    crowding = Counter(map(dirname, paths))
    return sorted(
        paths, key=lambda path: (not workspace.targets_resting_on(path), crowding[dirname(path)], path)
    )


def _stated_start(tree: FileTree, source: TraceSource) -> str:
    """Return the folder that a trace's first records give as the agent's, if they give one."""
    with suppress(UnreadableError, ValueError), open_trace(tree, source.path) as file:
        if stated := _STATED_START.search(file.read(HEAD_BYTES)):
            return str(json.loads(stated[1]))
    return ""
