"""Read one page of a triage table, without sorting all its rows where they are many."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet, Window

from reviews.triage.triage_addresses import PAGE_SIZE, filters_in_use
from reviews.triage.triage_filters import TriageTable

NarrowRow = dict[str, Any]  # a row's "pk", and any annotations that were read with it

MAX_ROWS_SORTED_AT_ONCE = 1000
_QUICK_TO_COUNT = {"sort", "state"}  # these leave most rows in, and an index alone counts them


def read_page(table: TriageTable, number: int, *annotations: str) -> "Page[NarrowRow]":
    """Return the page of this number or the nearest, with only each row's id and these annotations."""
    rows = table.rows
    paginator: Paginator[NarrowRow] = Paginator(rows.values("pk", *annotations), PAGE_SIZE)
    if not filters_in_use(table).keys() <= _QUICK_TO_COUNT:
        return _read_with_count(paginator, rows, number, annotations)
    page = paginator.get_page(number)
    if paginator.count > MAX_ROWS_SORTED_AT_ONCE:
        start = page.start_index() - 1
        end = page.end_index()
        for part in table.leading_parts(end):
            found = list(rows.filter(part).values("pk", *annotations)[start:end])
            if len(found) == end - start:
                return Page(found, page.number, paginator)
    return page


def _read_with_count(
    paginator: "Paginator[NarrowRow]", rows: QuerySet[Any], number: int, annotations: tuple[str, ...]
) -> "Page[NarrowRow]":
    """Let each row bring the count with it, so that the filters run once and not again to count."""
    start = (number - 1) * PAGE_SIZE
    page_rows = list(rows.values("pk", *annotations, total=Window(Count("*")))[start : start + PAGE_SIZE])
    is_past_the_end = not page_rows and number > 1
    if is_past_the_end:
        return paginator.get_page(number)
    vars(paginator)["count"] = page_rows[0]["total"] if page_rows else 0  # fills its cached property
    return Page(page_rows, number, paginator)
