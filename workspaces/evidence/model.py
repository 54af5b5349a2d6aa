"""The one neutral model that every reader produces.

Paths and locators are relative to the workspace. What a format does not record is None or empty, never 0.
Evidence holds addresses and short quotations; the bodies stay in the files.
A field named `at` is the locator of the place that its object was read from.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal, get_args

from workspaces.evidence.locators import Locator

# Raise this when readers change what they produce: stored evidence is then read again from the files.
VERSION = 4

Severity = Literal["info", "warning", "problem"]
Standing = Literal["accepted", "failed", "replaced", "supporting"]
HashState = Literal["match", "line_endings", "changed", "absent"]
CellKind = Literal["markdown", "code", "figure", "artifact", "dashboard"]
PageKind = Literal["logbook", "markdown", "notebook", "latex", "pdf"]


class CheckOutcome(StrEnum):
    """The outcome of a rule, a clause or a condition."""

    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"

    @classmethod
    def combine(cls, outcomes: Iterable["CheckOutcome"]) -> "CheckOutcome":
        """Combine the outcomes of the parts into that of the whole.

        One failure fails the whole. Nothing to judge, or one part unjudged, is never a pass.
        """
        seen = set(outcomes)
        if cls.FAIL in seen:
            return cls.FAIL
        if seen == {cls.PASS}:
            return cls.PASS
        return cls.UNKNOWN


@dataclass(frozen=True, slots=True)
class Finding:
    """What a reader or check noticed. It guides and never decides."""

    code: str
    severity: Severity
    message: str
    at: str = ""
    subject: str = ""  # tells apart the findings that share a code and a locator
    targets: tuple[str, ...] = ()  # the ids of those it concerns; none for the whole submission

    @property
    def key(self) -> tuple[str, str, str]:
        """What identifies this finding when the checks run again."""
        return self.code, self.at, self.subject


@dataclass(frozen=True, slots=True)
class Remark:
    """A short text and the place that it comes from or is about."""

    text: str
    at: str = ""


@dataclass(frozen=True, slots=True)
class Fact:
    """A labelled detail of a target, such as its seed or its runner."""

    label: str
    value: str
    at: str = ""


@dataclass(frozen=True, slots=True)
class Metric:
    """A named value, spelled as in its file, so that no digit is lost and NaN stays NaN."""

    key: str
    value: str
    at: str


@dataclass(frozen=True, slots=True)
class MetricReading:
    """A metric that a clause was held to, and how it fared."""

    metric: Metric
    result: CheckOutcome


@dataclass(frozen=True, slots=True)
class Clause:
    """One of the demands that an own rule makes."""

    text: str
    result: CheckOutcome
    why: str = ""  # what kept it, or one of its readings, from being evaluated
    readings: tuple[MetricReading, ...] = ()
    summary: str = ""  # the worst reading against its limit, such as "0.048 ≤ 0.05"
    share_used: float | None = None  # of an upper limit


@dataclass(frozen=True, slots=True)
class OwnRule:
    """The acceptance rule that the agent set for a target, evaluated against its metrics."""

    text: str
    result: CheckOutcome
    clauses: tuple[Clause, ...]
    at: str


@dataclass(frozen=True, slots=True)
class HashCheck:
    """A file compared with the hash that a target's provenance recorded for it."""

    target: str
    role: str  # what the file is to the target, such as its output or its code
    path: str
    state: HashState
    at: str
    recorded: str = ""
    in_ledger: Remark | None = None  # the hash that the credited run recorded for the same file


@dataclass(frozen=True, slots=True)
class Run:
    """One execution of a command, as the workspace recorded it."""

    id: str
    label: str
    command: str
    exit_code: int | None
    standing: Standing
    at: str
    seconds: float | None = None
    targets: tuple[str, ...] = ()
    same_output: bool | None = None  # of a replaced run: did it write the bytes that were kept?
    logs: tuple[str, ...] = ()
    note: str = ""


@dataclass(frozen=True, slots=True)
class Cell:
    """A stretch of a page. Number 0 is the text before the first cell."""

    number: int
    kind: CellKind
    first_line: int
    last_line: int
    title: str = ""
    command: str = ""
    exit_code: int | None = None
    seconds: float | None = None
    artifact: str = ""  # the file that an artifact cell names, if the upload has it
    typed: bool = False  # has a command, but not the marks of a recorded run


@dataclass(frozen=True, slots=True)
class Page:
    """A page of a logbook, or one file of a repository's write-up."""

    path: str
    title: str
    listed: bool  # the manifest names it
    cells: tuple[Cell, ...]
    slug: str = ""
    kind: PageKind = "logbook"

    @property
    def cell_count(self) -> int:
        """The number of cells, without the text before the first."""
        return sum(1 for cell in self.cells if cell.number)


@dataclass(frozen=True, slots=True)
class Target:
    """A unit of work as the agent cut it."""

    id: str
    title: str
    path: str
    at: str
    recorded: Remark | None = None  # the agent's own status, or the author's words
    recorded_is_quotation: bool = False
    own_rule: OwnRule | None = None
    claim_numbers: tuple[int, ...] = ()  # the author's numbering, which need not be the official one
    listed: bool = True
    is_summary: bool = False
    evidence_kind: str = ""
    facts: tuple[Fact, ...] = ()
    metrics: tuple[Metric, ...] = ()
    passages: tuple[Remark, ...] = ()  # what the author says of it elsewhere, or its stated limits
    shown: tuple[str, ...] = ()  # the files that present it
    files: tuple[str, ...] = ()  # every file that it rests on, present or not
    source: str = ""  # the locator to open beside it
    paper_figure: str = ""  # the paper's own image that it was compared with, if the upload has it
    recorded_as_met: bool = False  # its status says so; an author's quoted words never do
    named_metric: str = ""  # what a bare number in its own rule bounds
    scripts: tuple[str, ...] = ()  # files that its runner or its credited run names
    report_marks: tuple[str, ...] = ()  # the label and the output path by which the report has to cover it
    excerpts: tuple[str, ...] = ()  # the locators of the stretches that state it; none if its whole page does

    def rests_on_any(self, places: Iterable[str]) -> bool:
        """Say whether one of these files or cells is in its files and, where it has stretches, in one."""
        return any(self._rests_on(Locator.parse(at)) for at in places)

    def _rests_on(self, place: Locator) -> bool:
        if place.path not in self.files:
            return False
        stretches = [stretch for stretch in map(Locator.parse, self.excerpts) if stretch.path == place.path]
        return not stretches or any(stretch.overlaps(place) for stretch in stretches)

    def role_of(self, path: str) -> str:
        """Return what one of a repository's files is to it, such as "Codechecker's copy", or ""."""
        facts = self.facts if self.excerpts else ()
        return next((fact.label for fact in facts if fact.at == path), "")


@dataclass(frozen=True, slots=True)
class Condition:
    """One demand of the completion gate, with remarks on what fell short or could not be told."""

    code: str
    group: str
    label: str
    result: CheckOutcome
    remarks: tuple[Remark, ...] = ()


@dataclass(frozen=True, slots=True)
class Completion:
    """The workspace's completion gate: what it recorded, and what its files show now."""

    recorded: bool | None
    recorded_at: str  # a locator, not a time
    recorded_errors: tuple[str, ...]
    result: CheckOutcome
    conditions: tuple[Condition, ...]
    absent: tuple[str, ...]  # files that the gate needs and the upload lacks


@dataclass(frozen=True, slots=True)
class ListedTrace:
    """A trace as the workspace describes it, whether or not its events are there."""

    id: str
    title: str
    path: str
    at: str
    model: str = ""
    seconds: float | None = None


@dataclass(frozen=True)
class Evidence:
    """All that a reader found in one workspace."""

    format: str
    format_label: str
    title: str
    paper_title: str = ""
    paper_ids: tuple[str, ...] = ()
    paper_hints: tuple[str, ...] = ()  # ids mentioned in passing: offered to a person, never used unasked
    space_id: str = ""
    listed_traces: tuple[ListedTrace, ...] = ()
    unread_traces: tuple[str, ...] = ()  # the first files that look like traces, in no format that is read
    traces_elsewhere: Remark | None = None  # where the workspace says that its traces are kept
    files_elsewhere: Remark | None = None  # and likewise its result files
    pages: tuple[Page, ...] = ()
    targets: tuple[Target, ...] = ()
    supporting: tuple[Target, ...] = ()  # other pages that a case may link to
    runs: tuple[Run, ...] = ()
    hashes: tuple[HashCheck, ...] = ()
    completion: Completion | None = None  # None where the format has no gate
    assumptions: tuple[str, ...] = ()  # files that state assumptions, scope and limits
    write_up: str = ""
    findings: tuple[Finding, ...] = ()
    report_source: str = ""  # the TeX behind the write-up
    records: tuple[str, ...] = ()  # the format's own bookkeeping: neither results nor prose
    orphans: tuple[Remark, ...] = ()  # ids that have provenance but are not targets
    paper_files: tuple[str, ...] = ()  # the source paper's own files
    paper_hashes: tuple[Remark, ...] = ()  # of the paper's files, present or not, as its indexes list them
    guesses: tuple[Remark, ...] = ()  # what the reader chose where the files do not say, and why
    write_up_candidates: tuple[str, ...] = ()  # the files that could be the write-up, likeliest first
    commands: tuple[Remark, ...] = ()  # documented, but not recorded as run
    result_files: tuple[str, ...] = ()
    logs: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()  # files that say what to install
    not_the_authors: tuple[str, ...] = ()  # folders and files of vendored code, agents' settings and papers

    @cached_property
    def linkable(self) -> dict[str, Target]:
        """The targets and supporting pages that a case may link to, by id."""
        return {target.id: target for target in (*self.targets, *self.supporting)}

    def supporting_beside(self, targets: Sequence[Target]) -> list[Target]:
        """Return the pages and sections that belong to no claim, less those that `targets` show already."""
        linked_ids = {target.id for target in targets}
        shown_paths = {target.path for target in targets}
        unlinked = [page for page in self.supporting if page.id not in linked_ids]
        return [page for page in unlinked if page.excerpts or page.path not in shown_paths]

    @property
    def hash_counts(self) -> dict[str, int]:
        """How many of the hash checks are in each state."""
        states = [check.state for check in self.hashes]
        return {state: states.count(state) for state in get_args(HashState)}

    @property
    def run_counts(self) -> dict[str, int]:
        """How many of the runs have each standing."""
        standings = [run.standing for run in self.runs]
        return {standing: standings.count(standing) for standing in get_args(Standing)}

    def page(self, path: str) -> Page | None:
        """Return the page that is kept in the file at `path`, if there is one."""
        return self._pages_by_path.get(path)

    @cached_property
    def _pages_by_path(self) -> dict[str, Page]:
        return {page.path: page for page in reversed(self.pages)}

    def cell(self, path: str, number: int) -> Cell | None:
        """Return a cell of the page at `path`, if there is such a page and it has that cell."""
        page = self.page(path)
        if page is None:
            return None
        return next((cell for cell in page.cells if cell.number == number), None)
