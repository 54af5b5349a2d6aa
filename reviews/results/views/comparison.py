"""Attempts side by side: the list of papers, each paper's grid, and the charts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.core.paginator import Page
from django.http import HttpResponse

from reviews import access
from reviews.models import Paper, Revision
from reviews.results import attempt_charts, attempt_measures, charts, comparison, spreads
from reviews.results.comparison import Attempt, AttemptGrid, GridCell, GridRow, PaperOverview
from reviews.results.views.searching import requested_page, search_papers, search_text
from reviews.web.base import Request, get_member_or_404, render_page
from reviews.web.lookups import get_paper_or_404

PAPERS_PER_PAGE = 50
ATTEMPTS_PER_PAGE = 40
MAX_ATTEMPTS_IN_FULL = 5  # with more attempts than this, a cell is only its marks
MAX_GRID_ROWS = 200


class _PaperFilter(NamedTuple):
    label: str
    keeps: Callable[[PaperOverview], bool]


_NO_FILTER = ""
_PAPER_FILTERS = {
    _NO_FILTER: _PaperFilter("All", lambda overview: True),
    "several": _PaperFilter("Several submissions", lambda overview: overview.attempts > 1),
    "people": _PaperFilter("Opposite verdicts by people", lambda overview: overview.people_opposed > 0),
    "model": _PaperFilter("Opposite opinions by the model", lambda overview: overview.model_opposed > 0),
    "omitted": _PaperFilter("Claims omitted", lambda overview: overview.omitted > 0),
}


@dataclass(frozen=True)
class _ComparedAttempts:
    """One page of the attempts at a paper, and the paper's grid."""

    paper: Paper
    revision_page: "Page[Revision]"
    attempts: list[Attempt]
    grid: AttemptGrid


class _GridLine(NamedTuple):
    """A row of the grid, with a place for each attempt on the page."""

    row: GridRow
    cells: list[tuple[Attempt, GridCell | None]]


def attempted_papers_page(request: Request, slug: str) -> HttpResponse:
    """List the papers that someone attempted."""
    member = get_member_or_404(request, slug, *access.REVIEWING_ROLES)
    query = search_text(request)
    filter_name = request.GET.get("show", _NO_FILTER)
    if filter_name not in _PAPER_FILTERS:
        filter_name = _NO_FILTER

    matching_ids = set(search_papers(member.challenge.papers.all(), query).values_list("pk", flat=True))
    overviews = comparison.paper_overviews(member)
    matching = [overview for overview in overviews if overview.paper_id in matching_ids]
    by_filter = {name: list(filter(keeps, matching)) for name, (_, keeps) in _PAPER_FILTERS.items()}

    overview_page = requested_page(request, by_filter[filter_name], PAPERS_PER_PAGE)
    papers_by_id = Paper.objects.in_bulk([overview.paper_id for overview in overview_page])
    return render_page(
        request,
        member.challenge,
        "results/papers.html",
        rows=overview_page,
        papers=[(papers_by_id[overview.paper_id], overview) for overview in overview_page],
        filters=[(name, label, len(by_filter[name])) for name, (label, _) in _PAPER_FILTERS.items()],
        is_empty=not overviews,
        query=query,
        show=filter_name,
    )


def paper_grid_page(request: Request, pk: int) -> HttpResponse:
    """Show a paper's claims against the attempts at it."""
    compared = _compare_attempts(request, pk)
    attempts = compared.attempts
    grid_rows = compared.grid.rows
    lines = _grid_lines(compared)
    target_counts = [attempt.target_count for attempt in attempts]
    return _render_comparison(
        request,
        compared,
        "results/grid.html",
        lines=lines[:MAX_GRID_ROWS],
        lines_cut=len(lines[MAX_GRID_ROWS:]),
        unlinked=[compared.grid.count_unlinked_targets(attempt) for attempt in attempts],
        fewest=min(target_counts, default=0),
        most=max(target_counts, default=0),
        is_compact=len(attempts) > MAX_ATTEMPTS_IN_FULL,
        omitted=sum(row.omitted for row in grid_rows),
        people_opposed=sum(1 for row in grid_rows if row.people_opposed),
        model_opposed=sum(1 for row in grid_rows if row.model_opposed),
    )


def paper_charts_page(request: Request, pk: int) -> HttpResponse:
    """Show the attempts at a paper in charts, and how their acceptance rules differ."""
    compared = _compare_attempts(request, pk)
    all_measures = attempt_measures.measure_attempts(compared.attempts)
    claim_rules = attempt_measures.rules_by_claim(compared.grid, compared.attempts)
    shared_claims = [claim for claim in claim_rules if claim.attempt_count > 1]
    return _render_comparison(
        request,
        compared,
        "results/paper_charts.html",
        measured=all_measures,
        charts=attempt_charts.chart_attempts(all_measures),
        rules=claim_rules,
        shared=len(shared_claims),
        same_mode=sum(1 for claim in shared_claims if claim.same_mode),
        same_rule=sum(1 for claim in shared_claims if claim.same_rule),
    )


def challenge_charts_page(request: Request, slug: str) -> HttpResponse:
    """Show how headroom, time and cost are spread over the whole challenge."""
    challenge = get_member_or_404(request, slug, *access.REVIEWING_ROLES).challenge
    revisions = access.revisions_for(request.user).filter(submission__challenge=challenge, is_latest=True)
    measured = spreads.measure_spreads(revisions)
    return render_page(
        request,
        challenge,
        "results/charts.html",
        headroom=charts.spread_chart(measured.headroom.bands, measured.headroom.unknown),
        seconds=charts.spread_chart(measured.seconds.bands, measured.seconds.unknown),
        cost_usd=charts.spread_chart(measured.cost_usd.bands, measured.cost_usd.unknown),
    )


def _compare_attempts(request: Request, paper_id: int) -> _ComparedAttempts:
    """Require a reviewer or organizer, and load the page of attempts that they ask for."""
    paper = get_paper_or_404(request, paper_id)
    member = access.require_member(request.user, paper.challenge, *access.REVIEWING_ROLES)
    revisions = comparison.revisions_on_paper(member, paper)
    revisions = revisions.select_related("submission__participant", "workspace")
    revision_page = requested_page(request, revisions, ATTEMPTS_PER_PAGE)
    attempts = comparison.label_attempts(list(revision_page))
    return _ComparedAttempts(paper, revision_page, attempts, comparison.build_attempt_grid(member, paper))


def _render_comparison(
    request: Request, compared: _ComparedAttempts, template: str, **context: Any
) -> HttpResponse:
    """Render a template that extends `results/paper_base.html`."""
    return render_page(
        request,
        compared.paper.challenge,
        template,
        paper=compared.paper,
        rows=compared.revision_page,
        attempts=compared.attempts,
        grid=compared.grid,
        **context,
    )


def _grid_lines(compared: _ComparedAttempts) -> list[_GridLine]:
    """Return the grid's rows for this page, less the self-declared targets that no attempt on it has."""
    lines = []
    for row in compared.grid.rows:
        cells = [(attempt, row.cell_of(attempt)) for attempt in compared.attempts]
        if not compared.grid.self_declared or any(cell for _, cell in cells):
            lines.append(_GridLine(row, cells))
    return lines
