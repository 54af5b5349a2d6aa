"""The files of one agent run, and what every trace reader provides."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from workspaces.files.trees import FileTree

if TYPE_CHECKING:
    from workspaces.traces.log import EventLog


@dataclass(frozen=True, slots=True)
class TraceSource:
    """The files that record one run. It is stored as JSON."""

    format: str
    files: tuple[str, ...]  # the main file first
    member: str = ""  # which run, where a file holds several
    run_ids: tuple[str, ...] = ()  # the agent's own ids, by which another record of this run is known
    duplicates: tuple[str, ...] = ()  # copies of its files, which are not read
    parts: tuple["TraceSource", ...] = ()  # each record, if the run has several; `files` has the files of all

    @property
    def path(self) -> str:
        """The main file."""
        return self.files[0]

    @property
    def main_record(self) -> "TraceSource":
        """The run's leading record, without the files of any others."""
        return self.parts[0] if self.parts else self

    @property
    def key(self) -> str:
        """A name that tells this run from the others in its upload."""
        return f"{self.path}!{self.member}" if self.member else self.path


@dataclass(frozen=True)
class TraceReader:
    """How to find and read the runs of one format."""

    format: str
    label: str
    find: Callable[[FileTree, list[str]], list[TraceSource]]  # the runs among the files with its marker
    read: Callable[[FileTree, TraceSource, "EventLog"], None]  # writes one run's events and totals to the log
    is_captured_output: bool = False  # one run may then be in several files, which `find` leaves apart
    counts_each_process: bool = False  # its tokens and cost start again when a run is resumed


def shared_prefix_length(path: str, other_path: str) -> int:
    """Return how many characters two paths start with in common, as a measure of how near they are."""
    return len(posixpath.commonprefix([path, other_path]))
