"""A run that the author says is smaller than the paper's. Saying so is candour, never a warning."""

from collections.abc import Iterator
from itertools import islice

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.paper.reductions import stated_reductions
from workspaces.checks.paper.scale import Size, scope_rows, sizes_in, stated_sizes
from workspaces.checks.paper.short_runs import short_runs
from workspaces.evidence.locators import path_of
from workspaces.evidence.model import Finding, Remark
from workspaces.text.strings import one_line

MAX_FINDINGS = 6
MAX_SHORT_RUNS = 2
_MAX_QUOTED = 200


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report where the author gives a smaller size than the paper's, or says that the work was cut down."""
    facts_by_place = {}
    for ours, paper in [*_smaller_in_scope_rows(workspace), *_smaller_in_prose(workspace)]:
        own_words, papers_words = (one_line(side.text, _MAX_QUOTED) for side in (ours, paper))
        facts_by_place[ours.at] = f"The author gives “{own_words}” here, and “{papers_words}” for the paper."
    for reduction in stated_reductions(workspace):
        facts_by_place.setdefault(reduction.at, f"The author says: “{reduction.text}”")
    for at, fact in islice(facts_by_place.items(), MAX_FINDINGS):
        message = f"{fact} That does not show whether the claim depends on the size."
        yield Finding("smaller-scale", "info", message, at, targets=workspace.targets_presented_by(at))
    for run in islice(short_runs(workspace), MAX_SHORT_RUNS):
        message = f"{run.text} That does not show that a reported result is from this run."
        targets = workspace.targets_resting_on(path_of(run.at))
        yield Finding("smaller-scale", "info", message, run.at, targets=targets)


def _smaller_in_scope_rows(workspace: CheckedWorkspace) -> Iterator[tuple[Remark, Remark]]:
    for row in scope_rows(workspace):
        ours, papers = (_largest_sizes(row.label, side) for side in (row.ours, row.paper))
        if any(ours[dimension] < papers[dimension] for dimension in ours.keys() & papers.keys()):
            yield row.ours, row.paper


def _largest_sizes(label: str, cell: Remark) -> dict[str, int]:
    """Return the largest count of each dimension in a cell. A bare number counts what its row names."""
    sizes = list(sizes_in(cell.text, cell.at)) or sizes_in(f"{cell.text} {label}", cell.at)
    return {size.dimension: size.count for size in sorted(sizes, key=lambda size: size.count)}


def _smaller_in_prose(workspace: CheckedWorkspace) -> Iterator[tuple[Remark, Remark]]:
    together: dict[tuple[str, str], list[Size]] = {}
    for size in stated_sizes(workspace):
        together.setdefault((size.words.at, size.dimension), []).append(size)
    for sizes in together.values():
        ours = next((size for size in sizes if not size.is_the_papers), None)
        papers = next((size for size in sizes if size.is_the_papers), None)
        if ours and papers and ours.count < papers.count:
            yield ours.words, papers.words
