"""The two triage tables: cases and submissions. All that they show is chosen by the address.

A page is read in two steps: first the ids of its rows, then all that is shown of those. Sorting whole rows
would cost more than fetching a page of them again.
"""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page
from django.http import HttpResponse, QueryDict

from reviews import access, blind
from reviews.models import Membership, Role
from reviews.results import exports, submission_exports
from reviews.reviewing import waiting
from reviews.triage import saved_views
from reviews.triage.table_pages import NarrowRow, read_page
from reviews.triage.triage_addresses import filters_in_use, table_address, table_named
from reviews.triage.triage_filters import CaseTable, SubmissionTable, TriageTable
from reviews.triage.views.case_rows import case_rows
from reviews.triage.views.submission_rows import submission_rows
from reviews.web.base import Request, get_member_or_404, int_or_zero, render_page
from reviews.web.downloads import table_as_download

_FILTERS_THAT_ROWS_SET = ("submission", "participant", "paper", "tag")


@dataclass(frozen=True)
class LinkedFilter:
    """A filter that a link set. It has no control, so it is shown as a chip that removes it."""

    label: str
    address_without: str


def cases_page(request: Request, slug: str) -> HttpResponse:
    """Show a page of the table of cases."""
    member = get_member_or_404(request, slug, *access.REVIEWING_ROLES)
    table = CaseTable(member, request.GET)
    narrow_rows = read_page(table, _page_number(request), "rank", "seen_state", "seen_value", "seen_judge")
    return _render_table(
        request,
        member,
        "cases",
        table,
        narrow_rows,
        cases=case_rows(member, narrow_rows),
        withheld=len(member.withheld),
        works_alone=member.works_alone,
    )


def submissions_page(request: Request, slug: str) -> HttpResponse:
    """Show a page of the table of submissions, which is the challenge's front page."""
    member = get_member_or_404(request, slug)
    table = SubmissionTable(member, request.GET)
    narrow_rows = read_page(table, _page_number(request))
    listed = submission_rows(table, narrow_rows)
    reminders = waiting.reminders_for(member)
    return _render_table(request, member, "submissions", table, narrow_rows, listed=listed, waiting=reminders)


def export_matching_rows(request: Request, slug: str, table: str) -> HttpResponse:
    """Download all the rows that match a table's filters, as CSV."""
    member = get_member_or_404(request, slug, Role.ORGANIZER)
    matching = table_named(member, table, request.GET).rows
    file_name = f"{slug}-matching-{table}"
    if table == "cases":
        exported = exports.case_rows(request.user, member.challenge, matching)
        return table_as_download(exported, exports.CASE_COLUMNS, file_name, "csv")
    return table_as_download(
        submission_exports.submission_rows(member, matching),
        submission_exports.SUBMISSION_COLUMNS,
        file_name,
        "csv",
    )


def _page_number(request: Request) -> int:
    return max(1, int_or_zero(request.GET.get("page")))


def _render_table(
    request: Request,
    member: Membership,
    table_name: str,
    table: TriageTable,
    rows: "Page[NarrowRow]",
    **context: Any,
) -> HttpResponse:
    query = filters_in_use(table)
    return render_page(
        request,
        member.challenge,
        f"triage/{table_name}.html",
        name=table_name,
        table=table,
        rows=rows,
        query=query,
        narrow_to={name: _start_of_address(query, name) for name in _FILTERS_THAT_ROWS_SET},
        linked_filters=_linked_filters(member, table_name, table),
        views=saved_views.saved_views_for(member).filter(table=table_name) if member.reviews else (),
        is_strictly_blind=blind.is_strictly_blind(member),
        **context,
    )


def _start_of_address(query: QueryDict, filter_name: str) -> str:
    """Return the table's address with one more filter, up to where that filter's value goes."""
    others = {name: value for name, value in query.items() if name != filter_name}
    return "?" + urlencode(others | {filter_name: ""})


def _linked_filters(member: Membership, table_name: str, table: TriageTable) -> list[LinkedFilter]:
    linked_filters = []
    for field in table.form.hidden_fields():
        value = table.form.cleaned_data.get(field.name)
        if value in (None, ""):
            continue
        other_filters = filters_in_use(table)
        del other_filters[field.name]
        subject = _subject_of_filter(member, field.name, value) or "unknown"
        address_without = table_address(member, table_name, other_filters.urlencode())
        linked_filters.append(LinkedFilter(f"{field.label}: {subject}", address_without))
    return linked_filters


def _subject_of_filter(member: Membership, filter_name: str, value: Any) -> object:
    """Return what a linked filter's id or tag stands for, or None if the member may see no such thing."""
    challenge = member.challenge
    visible = access.submissions_for(member.user).filter(challenge=challenge)
    match filter_name:
        case "paper":
            return challenge.papers.filter(pk=value).first()
        case "participant":
            return visible.filter(participant=value).values_list("participant__name", flat=True).first()
        case "submission":
            return visible.filter(pk=value).first()
        case "held_by" | "judged_by":
            membership = challenge.memberships.filter(user=value).first()
            return membership.user if membership else None
        case _:
            return value
