"""Score the checks on a folder of public works against the problems that a reader labelled in them.

Each work is a folder with the name of its file in `labels/`, which says where to get it.
"""

import posixpath
import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import typer

from benchmarks.tables import print_header, print_row
from workspaces.checks import run_checks
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Finding
from workspaces.files.limits import Limits, RefusedError
from workspaces.readers.discovery import discover_workspaces
from workspaces.readers.uploads import open_upload

LABELS = Path(__file__).parent / "labels"
MAX_LINES_AWAY = 3

# The findings that say the right thing about each kind of problem. Any other, in the same place, is no hit.
CODES_BY_KIND: dict[str, str] = {
    "number-differs": "number-differs arithmetic-differs artifact-differs pages-conflict",
    "absent": "script-absent result-absent results-absent result-empty module-absent input-absent "
    "machine-path outputs-ignored path-absent page-missing",
    "typed-verdict": "constant-pass typed-result",
    "typed-figure": "typed-result constant-pass",
    "true-by-construction": "self-comparison setting-unused constant-pass typed-result",
    "one-run": "single-run one-seed unseeded zero-spread",
    "test-selects": "chosen-on-test split-overlap",
    "no-source": "table-unsourced number-unsourced not-computed results-absent result-absent notebook-unrun",
    "contradicted": "flag-contradicted flag-failed exception-shown not-significant ranking-differs "
    "arithmetic-differs artifact-differs number-differs paper-differs run-failed rule-broken pages-conflict",
    "notebook-state": "notebook-error notebook-unrun notebook-order",
    "same-results": "results-identical zero-spread",
    "reduced-scale": "smaller-scale",
    "plan-rule": "criterion-left-out rule-broken flag-failed",
}


class Problem(msgspec.Struct):
    """A gap between a statement and its evidence, with each place that would lead a reviewer to it."""

    kind: str
    at: list[str]
    findable: bool  # by a program, in the reader's opinion
    serious: bool
    what: str


class LabelledWork(msgspec.Struct):
    repository: str
    commit: str
    folder: str
    set: str  # "open" if rules were written with it in view, and otherwise "aside"
    problems: list[Problem]


@dataclass(frozen=True)
class ScoredWork:
    name: str
    labels: LabelledWork
    findings: list[Finding]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity != "info"]

    def hits(self, problem: Problem) -> list[Finding]:
        return [finding for finding in self.findings if points_to(finding, problem)]


def points_to(finding: Finding, problem: Problem) -> bool:
    """Return whether a finding is of a problem's kind, and in or beside one of its places."""
    if finding.code not in CODES_BY_KIND.get(problem.kind, "").split():
        return False
    place = Locator.parse(finding.at)
    if place.lines:
        first, last = place.lines
        place = Locator(place.path, lines=(first - MAX_LINES_AWAY, last + MAX_LINES_AWAY))
    return any(place.overlaps(Locator.parse(at)) for at in problem.at)


def score_works(works: Path, labels: Path) -> Iterator[ScoredWork]:
    """Check each work in a folder that has labels."""
    for label_file in sorted(labels.glob("*.json")):
        folder = works / label_file.stem
        if folder.is_dir():
            labelled = msgspec.json.decode(label_file.read_bytes(), type=LabelledWork)
            yield ScoredWork(label_file.stem, labelled, list(_findings_in(folder)))


def _findings_in(folder: Path) -> Iterator[Finding]:
    """Yield the findings of each workspace in a folder, with places that start at the folder."""
    with open_upload(folder, Limits()) as upload:
        try:
            workspaces = discover_workspaces(upload).workspaces
        except RefusedError as refusal:  # whose problems all count as missed
            print(f"{folder.name} was refused. {refusal}", file=sys.stderr)
            return
        for workspace in workspaces:
            evidence = workspace.read()
            for finding in (*evidence.findings, *run_checks(workspace.tree, evidence)):
                yield replace(finding, at=posixpath.join(workspace.folder, finding.at))


def main(works: Path, labels: Path = LABELS, details: bool = False) -> None:
    """Print how many labelled problems the findings point to. With --details, list both."""
    scored = list(score_works(works, labels))
    if not scored:
        raise typer.BadParameter(f"no folder in {works} has a file of labels in {labels}")
    if details:
        for work in scored:
            _print_details(work)
    print_header(
        "Set", "Works", "Problems", "Findable", "Pointed to", "By a warning", "Warnings", "Median", "Most"
    )
    for name in sorted({work.labels.set for work in scored}):
        _print_set(name, [work for work in scored if work.labels.set == name])
    print()
    _print_kinds(scored)


def _findable(works: list[ScoredWork]) -> list[tuple[Problem, list[Finding]]]:
    return [
        (problem, work.hits(problem))
        for work in works
        for problem in work.labels.problems
        if problem.findable
    ]


def _print_set(name: str, works: list[ScoredWork]) -> None:
    findable = _findable(works)
    pointed_to = sum(1 for _, hits in findable if hits)
    warned_of = sum(any(hit.severity != "info" for hit in hits) for _, hits in findable)
    warnings = [len(work.warnings) for work in works]
    problems = sum(len(work.labels.problems) for work in works)
    counts = (len(works), problems, len(findable), pointed_to, warned_of)
    print_row(name, *counts, sum(warnings), statistics.median(warnings), max(warnings))


def _print_kinds(works: list[ScoredWork]) -> None:
    findable = _findable(works)
    pointed_to = Counter(problem.kind for problem, hits in findable if hits)
    print_header("Kind", "Findable", "Pointed to")
    for kind, count in Counter(problem.kind for problem, _ in findable).most_common():
        print_row(kind, count, pointed_to[kind])


def _print_details(work: ScoredWork) -> None:
    print(f"## {work.name}")
    for problem in work.labels.problems:
        if problem.findable:
            codes = ", ".join(dict.fromkeys(hit.code for hit in work.hits(problem))) or "missed"
            print(f"- [{codes}] {problem.kind} at {', '.join(problem.at)}: {problem.what}")
    for finding in work.findings:
        print(f"  {finding.severity} {finding.code} at {finding.at}: {finding.message}")
    print()


if __name__ == "__main__":
    typer.run(main)
