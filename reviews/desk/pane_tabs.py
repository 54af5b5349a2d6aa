"""The second pane's tabs. Each is a fragment for htmx and, opened on its own, a page with an address."""

from contextlib import suppress

from django.http import HttpResponse

from reviews.desk import panes
from reviews.desk.frame import open_desk
from reviews.desk.panes import MAX_LISTED, PaperPane, RunsPane, SearchPane, render_pane
from reviews.desk.trace_pane import trace_pane
from reviews.models import Paper
from reviews.web.base import Request, int_or_zero
from workspaces.files import pdfs
from workspaces.rendering import notebooks, pages, searching
from workspaces.rendering.files import parse_locator
from workspaces.storage import store
from workspaces.text.strings import make_storable


def source_tab(request: Request, pk: int) -> HttpResponse:
    """Open the locator `at`: by default the write-up, or else the first file. An event opens its trace.

    `number` is the index of the traced number that was clicked, which the pane then explains.
    `from` is the position of the first cell to show of a logbook's page or a notebook, or the first line
    of LaTeX. An opened cell of a notebook is shown from its row `row`, or around the text `find`.
    """
    desk = open_desk(request, pk)
    at = make_storable(request.GET.get("at", "")) or desk.evidence.write_up or next(iter(desk.links.tree))
    if parse_locator(desk.links.tree, at).event:
        return render_pane(desk, trace_pane(desk))
    first = int_or_zero(request.GET.get("from"))
    pane = panes.focused_pane(desk, at, request.GET.dict(), as_source="source" in request.GET, first=first)
    return render_pane(desk, pane)


def coloured_source(request: Request, pk: int) -> HttpResponse:
    """Send a logbook's or notebook's code, highlighted, when it is unfolded. Answer 204 if there is none."""
    links = open_desk(request, pk).links
    locator = parse_locator(links.tree, make_storable(request.GET.get("at", "")))
    html = pages.coloured_source(locator, links) or notebooks.coloured_code(locator, links)
    return HttpResponse(status=204) if html is None else HttpResponse(html)


def search_tab(request: Request, pk: int) -> HttpResponse:
    """Search inside the revision's files."""
    desk = open_desk(request, pk)
    query = make_storable(request.GET.get("q", "")).strip()[: searching.MAX_QUERY_LENGTH]
    is_long_enough = len(query) >= searching.MIN_QUERY_LENGTH
    search = searching.search_files(desk.links.tree, query, desk.evidence) if is_long_enough else None
    return render_pane(desk, SearchPane(tab="search", query=query, search=search))


def files_tab(request: Request, pk: int) -> HttpResponse:
    desk = open_desk(request, pk)
    folder = request.GET.get("folder", "")
    query = make_storable(request.GET.get("q", ""))
    return render_pane(desk, panes.files_pane(desk, folder, query))


def runs_tab(request: Request, pk: int) -> HttpResponse:
    """List the recorded runs from the index `start` on: all of them, or those of the given targets."""
    desk = open_desk(request, pk)
    target_ids = set(request.GET.getlist("target"))
    runs = [run for run in desk.evidence.runs if not target_ids or target_ids.intersection(run.targets)]
    start = int_or_zero(request.GET.get("start"))
    end = start + MAX_LISTED
    later = end if end < len(runs) else None
    return render_pane(
        desk, RunsPane(tab="runs", runs=runs[start:end], filtered=bool(target_ids), later=later)
    )


def trace_tab(request: Request, pk: int) -> HttpResponse:
    desk = open_desk(request, pk)
    return render_pane(desk, trace_pane(desk))


def paper_tab(request: Request, pk: int) -> HttpResponse:
    """Show the page of the paper that was asked for, or the nearest that it has."""
    desk = open_desk(request, pk)
    page_count = _count_pdf_pages(desk.submission.paper)
    asked_page = max(1, int_or_zero(request.GET.get("page")))
    return render_pane(desk, PaperPane(tab="paper", page=min(asked_page, page_count), page_count=page_count))


def _count_pdf_pages(paper: Paper | None) -> int:
    """Return how many pages a paper's PDF has, or 0 if there is none that can be read."""
    if paper and paper.pdf_sha256:
        with store.open_blob(paper.pdf_sha256) as file, suppress(pdfs.UnreadablePdfError):
            return pdfs.page_count(file)
    return 0
