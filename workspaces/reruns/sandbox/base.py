"""What a sandbox is given, what it gives back, and how the two sides name their places."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from workspaces.reruns.model import LimitName, RerunLimits
from workspaces.reruns.watching import Watcher

# Places inside. The first holds the next three, so that one limit on disk covers them all.
WRITABLE_FOLDER = "/tmp"
WORKSPACE_FOLDER = "/tmp/workspace"
HOME_FOLDER = "/tmp/home"
SIDE_FOLDER = "/tmp/side"  # what Reproof's own launcher writes here comes back beside the outputs
ENVIRONMENT_FOLDER = "/reproof/environment"
LAUNCHER_FOLDER = "/reproof/launcher"


@dataclass(frozen=True)
class Interpreter:
    """A Python of this machine, outside any virtual environment."""

    executable: Path
    prefix: Path
    version: str


@dataclass(frozen=True)
class SandboxJob:
    """One command to run on a fresh copy of some files."""

    arguments: tuple[str, ...]
    interpreter: Interpreter
    parcel: Path  # the workspace, as `pack_parcel` wrote it
    workspace_bytes: int  # the room that its files take
    limits: RerunLimits
    folder: str = ""  # within the workspace
    variables: Mapping[str, str] = field(default_factory=dict)  # all that the command gets
    read_only: Mapping[str, Path] = field(
        default_factory=dict
    )  # this machine's folders, by their place inside
    wanted: str = ""  # a regular expression for the paths to bring back, if the command wrote them


@dataclass(frozen=True)
class Returned:
    """What came out of a sandbox. Its names are safe and its size is bounded, but none of it need be true."""

    exit_code: int | None = None
    seconds: float = 0.0
    limit_passed: LimitName | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    side_files: Mapping[str, bytes] = field(default_factory=dict)
    also_written: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()  # wanted, but links, devices or names that no upload could have


class Sandbox(Protocol):
    """A way to run a command with no network, no files of this machine but the system's, and limits."""

    def describe(self) -> str:
        """Return its name and version, or raise `CouldNotRunError` if it is not installed."""

    def run(self, job: SandboxJob, watcher: Watcher) -> tuple[Returned, str]:
        """Run a job, and return what came back and the log. No process of it outlives the call.

        Raise `CouldNotRunError` if the command was never started.
        """
