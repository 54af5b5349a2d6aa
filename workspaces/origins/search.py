"""Find the origins of a workspace's files in its traces."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from posixpath import dirname
from typing import TypeVar

from workspaces import outages
from workspaces.checks.base import CheckedWorkspace
from workspaces.evidence.model import Finding
from workspaces.files.trees import FileTree, suffix
from workspaces.origins.findings import findings_of
from workspaces.origins.following import Record, TraceFollower
from workspaces.origins.history import FileHistory
from workspaces.origins.model import Origins
from workspaces.origins.outputs import OutputFinder
from workspaces.origins.sources import Sources
from workspaces.readers.repository.inventory import PICTURE_SUFFIXES, SCRIPT_SUFFIXES, Inventory
from workspaces.traces.discovery import HEAD_BYTES
from workspaces.traces.index import TraceIndex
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
        self, workspace: CheckedWorkspace, sources: Iterable[TraceSource], also: Iterable[str] = ()
    ) -> None:
        """Prepare to seek the results, figures and logs, less the traces' own files, and `also` these."""
        trace_files = {path for source in sources for path in (*source.files, *source.duplicates)}
        paths = [path for path in dict.fromkeys([*also, *_made_files(workspace)]) if path not in trace_files]
        histories = {path: FileHistory() for path in paths[:MAX_FILES]}
        self._record = Record(workspace, histories, Sources(workspace), OutputFinder(histories))
        self._notices: list[Finding] = []
        # Without results or scripts, the traces need not be followed.
        self.has_work = bool(paths) or any(suffix(path) in SCRIPT_SUFFIXES for path in workspace.own_files)
        if len(paths) > MAX_FILES:
            message = f"Origins were sought for {MAX_FILES:,} of {len(paths):,} files."
            self._notices.append(Finding("check-limit", "info", message, subject="origins"))

    def follow(self, tree: FileTree, source: TraceSource, index: TraceIndex) -> None:
        """Follow a trace whose files are in `tree`. Only an outage is raised."""
        try:
            TraceFollower(self._record, index, _stated_start(tree, source)).follow()
        except Exception as error:
            if outages.describe_outage(error):
                raise
            logger.exception("A trace could not be followed")
            message = (
                f"The search for origins could not finish ({type(error).__name__}), so it may miss something."
            )
            self._notices.append(Finding("check-failed", "warning", message, source.path, "origins"))

    def origins(self) -> Origins:
        histories = self._record.histories
        return Origins(
            {path: histories[path].origins() for path in sorted(histories)}, self._record.last_runs
        )

    def findings(self) -> list[Finding]:
        return [*findings_of(self._record), *self._notices]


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
