"""The plan of a rerun, and its report.

Both are stored, and a report comes from another machine. So decode them with msgspec, which holds every
field to its bounds. Paths start at the top of the workspace, whichever folder the command runs in.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from workspaces.files.trees import FileTree
from workspaces.reruns.bounds import Command, Count, Day, Line, Log, Seconds, Sentences, Sha256, WorkspacePath
from workspaces.reruns.probes.model import ProbeReport

DEFAULT_SECONDS = 300
MAX_SECONDS = 86_400
MAX_PACKAGES = 1000
MAX_DECLARED_PATHS = 200
MAX_OUTPUTS = 1000
MAX_DIFFERENCES = 20  # listed for one file
MAX_IGNORED = 20  # likewise
MAX_NOTES = 50

RerunResult = Literal["ran", "failed", "timed_out", "could_not_run"]
OutputResult = Literal["identical", "equal", "different", "not_produced", "new"]
ComparedAs = Literal["bytes", "json", "table", "text", "notebook", "picture", "array"]
LimitName = Literal["time", "memory", "processes", "disk", "output"]

Notes = Annotated[tuple[Sentences, ...], Meta(max_length=MAX_NOTES)]
Packages = Annotated[tuple[Line, ...], Meta(max_length=MAX_PACKAGES)]
DeclaredPaths = Annotated[tuple[WorkspacePath, ...], Meta(max_length=MAX_DECLARED_PATHS)]


class PlanError(ValueError):
    """A plan that cannot be used. The message is for a person, and `field` names the part at fault."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class CouldNotRunError(Exception):
    """The command was never started. The message says why, and becomes the report's reason."""


class RerunCancelledError(Exception):
    """The caller asked for the rerun to stop, and it has. There is no report."""


@dataclass(frozen=True)
class Plan:
    """What to run, as a person confirmed it."""

    command: Command  # for the shell, as the author wrote it; or just the path of a notebook
    folder: WorkspacePath = ""  # in which it runs
    # Files, folders or patterns with `*`, deleted first. With none, all that the command writes is compared.
    outputs: DeclaredPaths = ()
    keep: DeclaredPaths = ()  # inputs among the outputs, which are not deleted
    packages: Packages = ()  # such as "numpy" or "scipy>=1.13"
    pins: Packages = ()  # a lock file's versions, which hold for whichever of them gets installed
    python: Line = ""  # the versions that the work asks for, such as ">=3.12"
    as_of: Day = ""  # no package that was published after this day is installed
    commit: Line = ""  # what `git rev-parse HEAD` answers in the sandbox
    seconds: Annotated[int, Meta(ge=1, le=MAX_SECONDS)] = DEFAULT_SECONDS
    probe: bool = False


@dataclass(frozen=True)
class Proposal:
    """A plan drawn up from a submission, for a person to confirm."""

    plan: Plan
    source: str  # such as "A recorded run" or "The write-up"
    at: str = ""  # the locator of the command
    recorded_seconds: float | None = None
    notes: tuple[str, ...] = ()  # where its packages and outputs come from, and what was left out


@dataclass(frozen=True)
class RerunLimits:
    """What one run may use."""

    seconds: Count = 3600  # a plan may ask for less
    memory_bytes: Count = 4_000_000_000
    processes: Count = 256  # threads count too
    disk_bytes: Count = 1_000_000_000  # beyond the workspace's own size
    output_bytes: Count = 100_000_000  # what it prints, and likewise the files that come back


@dataclass(frozen=True)
class Difference:
    """One value as it was submitted and as the rerun wrote it. A side that lacks it is None."""

    where: Line  # a dotted key, "line 4, accuracy", "cell 3" or the like
    submitted: Line | None
    produced: Line | None


@dataclass(frozen=True)
class OutputComparison:
    """One file that the plan declared or the command wrote, beside the submitted one."""

    path: WorkspacePath
    result: OutputResult
    submitted_sha256: Sha256 = ""
    produced_sha256: Sha256 = ""
    compared_as: ComparedAs = "bytes"
    summary: Sentences = ""  # such as "2 of 140 values differ."
    differences: Annotated[tuple[Difference, ...], Meta(max_length=MAX_DIFFERENCES)] = ()  # the first ones
    difference_count: Count = 0
    # The timing and platform fields that differ, and were not counted.
    ignored: Annotated[tuple[Difference, ...], Meta(max_length=MAX_IGNORED)] = ()
    ignored_count: Count = 0


@dataclass(frozen=True)
class Versions:
    """What a rerun ran on. Whatever it did not get as far as is empty."""

    python: Line = ""
    packages: Packages = ()  # all that were installed, as "numpy==2.3.1"
    sandbox: Line = ""
    installer: Line = ""
    platform: Line = ""


@dataclass(frozen=True)
class RerunReport:
    """What came of running a plan. It is evidence, and never a verdict."""

    plan: Plan
    result: RerunResult
    exit_code: Annotated[int, Meta(ge=0, le=255)] | None = None  # None unless the command ended by itself
    reason: Sentences = ""  # why the result is not "ran"
    limit_passed: LimitName | None = None
    command: Command = ""  # as it was run, after the adaptations
    seconds: Seconds = 0.0  # that the command took
    log: Log = (
        ""  # standard output and error as they came, without terminal codes; a long one loses its middle
    )
    outputs: Annotated[tuple[OutputComparison, ...], Meta(max_length=MAX_OUTPUTS)] = ()
    also_written: DeclaredPaths = ()  # the first of the files that it wrote and the plan does not declare
    adaptations: Notes = ()
    limits: RerunLimits = field(default_factory=RerunLimits)
    versions: Versions = field(default_factory=Versions)
    workspace_digest: Sha256 = ""
    probes: ProbeReport | None = None


@dataclass(frozen=True)
class Rerun:
    """A report, and the outputs that it speaks of. The files are as untrusted as an upload."""

    report: RerunReport
    produced: FileTree


@dataclass(frozen=True)
class SelfTest:
    """Whether this machine's sandbox holds."""

    passed: bool
    reason: Sentences = ""  # why not, and what to do about it
    sandbox: Line = ""  # its name and version
