"""What the probes of one rerun found.

The submitted code could have written any of it, so it is bounded like the rest of a report. Each `at` is a
locator in the workspace, or empty.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from workspaces.reruns.bounds import Count, Line, Seconds, Sentences, WorkspacePath

MAX_FLAGS = 300
MAX_FUNCTIONS = 60
MAX_BROKEN_FUNCTIONS = 10
MAX_SIZES = 8  # of one function
MAX_PLACES = 5  # of one typed flag
MAX_LISTED = 20  # files, processes, draws, subtractions and notes

# What stands in for a function's numbers. Mirrored noise pushes each value the other way.
Fault = Literal["nan", "noise", "mirrored_noise"]
FAULT_WORDS: dict[Fault, str] = {"nan": "NaN", "noise": "noise", "mirrored_noise": "mirrored noise"}
# "stopped" is the script's own doing: an exit code other than 0, or a `raise` in the author's code.
Ending = Literal["finished", "stopped", "assertion_failed", "crashed", "timed_out"]
WhyNotBroken = Literal["no_floats", "too_many", "no_time", "no_flags"]

FlagNumber = Annotated[int, Meta(ge=0, lt=MAX_FLAGS)]  # a position in `ProbeReport.flags`


@dataclass(frozen=True)
class Flag:
    """A boolean or a verdict in an output. The positions of a list, and the rows of a table, are one flag."""

    path: WorkspacePath
    key: Line  # nested keys are joined by dots
    changed: bool  # by any sabotage
    value: Line = ""  # such as "true", or "true ×30, false ×6"
    count: Count = 1  # of its positions
    typed_count: Count = 0  # the positions that come from a literal, and that no sabotage changed
    typed_at: Annotated[tuple[WorkspacePath, ...], Meta(max_length=MAX_PLACES)] = ()
    describes_run: bool = False  # it stands among settings or scope, where a constant is to be expected
    unsteady: bool = False  # it also varies when nothing is broken, so no sabotage is credited with it
    neighbours_changed: Count = 0  # the numbers and other flags in its file that a sabotage changed


@dataclass(frozen=True)
class FlagChange:
    """What a flag became."""

    flag: FlagNumber
    after: Line


@dataclass(frozen=True)
class Trial:
    """One run with one function broken."""

    fault: Fault
    ending: Ending
    detail: Line = ""  # the exception or the exit code
    at: WorkspacePath = ""  # the last of the author's lines on the way to the exception
    changes: Annotated[tuple[FlagChange, ...], Meta(max_length=MAX_FLAGS)] = ()
    unwritten: Annotated[tuple[FlagNumber, ...], Meta(max_length=MAX_FLAGS)] = ()
    numbers_changed: Count = 0
    without_assertions: bool = False  # the flags come from a second run, which went past the assertion


@dataclass(frozen=True)
class SizeSeen:
    """The range of one argument's shape, length or whole value."""

    name: Line  # "return" stands for the result
    seen: Line  # such as "3 × 100", "12 to 40 items" or "50"


@dataclass(frozen=True)
class ProbedFunction:
    """One of the author's functions that the command called."""

    name: Line
    at: WorkspacePath
    calls: Count
    sizes: Annotated[tuple[SizeSeen, ...], Meta(max_length=MAX_SIZES)] = ()
    sizes_are_sampled: bool = False  # it was called too often to measure every call
    trials: Annotated[tuple[Trial, ...], Meta(max_length=3)] = ()
    why_not_broken: WhyNotBroken | None = None


@dataclass(frozen=True)
class CountedLine:
    """Something that one line of the author's code did, and how often."""

    text: Line
    at: WorkspacePath
    calls: Count


CountedLines = Annotated[tuple[CountedLine, ...], Meta(max_length=MAX_LISTED)]


@dataclass(frozen=True)
class Observation:
    """What the command's Python processes did in a run with nothing broken. Each list is only the start."""

    files_read: Annotated[tuple[WorkspacePath, ...], Meta(max_length=MAX_LISTED)] = ()  # submitted; not code
    files_read_count: Count = 0
    processes: CountedLines = ()
    process_count: Count = 0
    draws: CountedLines = ()
    draw_count: Count = 0  # calls, each of which may draw many numbers


@dataclass(frozen=True)
class ProbeReport:
    """The outcome of all probes of one plan."""

    reason: Sentences = ""  # why nothing was probed
    flags: Annotated[tuple[Flag, ...], Meta(max_length=MAX_FLAGS)] = ()
    flag_count: Count = 0
    functions: Annotated[tuple[ProbedFunction, ...], Meta(max_length=MAX_FUNCTIONS)] = ()  # broken ones first
    function_count: Count = 0
    observation: Observation | None = None
    identical_sides: CountedLines = ()  # subtractions and comparisons whose sides never differed by a bit
    notes: Annotated[tuple[Sentences, ...], Meta(max_length=MAX_LISTED)] = ()  # such as what was not tried
    runs: Count = 0
    seconds: Seconds = 0.0
