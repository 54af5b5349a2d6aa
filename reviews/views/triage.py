"""The two triage tables: cases and submissions. All that they show is chosen by the address."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Exists, F, OuterRef
from django.http import HttpResponse, QueryDict
from django.urls import reverse

from reviews.domain import (
    access,
    exports,
    holds,
    saved_views,
    submission_exports,
    triage,
    triage_filters,
    waiting,
)
from reviews.domain.triage_filters import CaseTable, SubmissionTable, Table
from reviews.models import Finding, Membership, Role, RubricVersion
from reviews.scoring.reasons import REASONS
from reviews.views.base import Request, member_of, page
from reviews.views.exports import as_file

PAGE_SIZE = 50
TABLES: dict[str, tuple[str, Any]] = {
    "cases": ("cases", CaseTable),
    "submissions": ("challenge", SubmissionTable),
}


@dataclass(frozen=True)
class Narrowing:
    """A filter that a link set, and the address without it."""

    words: str
    without: str


def address(member: Membership, table: str, query: str = "") -> str:
    return reverse(TABLES[table][0], args=[member.challenge.slug]) + (f"?{query}" if query else "")


def query_of(table: Table) -> QueryDict:
    """The address's filters, less the page and whatever is empty or unknown."""
    query = QueryDict(mutable=True)
    query.update({name: value for name in table.filters if (value := table.data.get(name))})
    return query


def cases(request: Request, slug: str) -> HttpResponse:
    member = member_of(request, slug, *access.REVIEWING)
    table = CaseTable(member, request.GET)
    rows = _page_of(table, request)
    shown = table.queryset.filter(pk__in=list(rows)).select_related(
        "case__decision", "case__pick", "submission", "participant", "paper"
    )
    holders = defaultdict(list)
    for held in holds.live().filter(case__in=list(rows)).select_related("user") if member.organizes else ():
        holders[held.case_id].append(held)
    listed = _in_order(shown, rows)
    for row in listed:
        row.holders = holders[row.pk]
    return _show(request, member, "cases", table, rows, cases=listed, withheld=len(member.withheld))


def submissions(request: Request, slug: str) -> HttpResponse:
    member = member_of(request, slug)
    table = SubmissionTable(member, request.GET)
    rows = _page_of(table, request)
    findings = Finding.objects.filter(revision=OuterRef("revision"), dismissal=None)
    shown = (
        table.queryset.filter(pk__in=list(rows))
        .select_related("revision", "submission__participant", "paper")
        .prefetch_related("submission__tags")
        .annotate(
            has_twin=Exists(findings.filter(other__isnull=False)),
            has_problem=Exists(findings.filter(severity="problem")),
            has_rubric=Exists(RubricVersion.objects.filter(paper=OuterRef("paper"))),
            done=F(triage_filters.done_column(member)),
        )
    )
    reasons = triage.reasons_by_submission(table.cases.filter(submission__in=list(rows)))
    listed, withheld = _in_order(shown, rows), set(member.withheld)
    for row in listed:
        row.may_review = member.reviews and row.pk not in withheld
        row.reasons = [(name, REASONS[name], n) for name, n in reasons[row.pk].items()]
    return _show(request, member, "submissions", table, rows, listed=listed, waiting=waiting.items(member))


def export(request: Request, slug: str, table: str) -> HttpResponse:
    member = member_of(request, slug, Role.ORGANIZER)
    matching, name = TABLES[table][1](member, request.GET).rows, f"{slug}-matching-{table}"
    if table == "cases":
        return as_file(
            exports.case_rows(request.user, member.challenge, matching), exports.CASE_COLUMNS, name, "csv"
        )
    return as_file(submission_exports.rows(member, matching), submission_exports.COLUMNS, name, "csv")


def _page_of(table: Table, request: Request) -> "Page[int]":
    """Ids only: sorting whole rows would cost more than fetching a page of them again."""
    return Paginator(table.rows.values_list("pk", flat=True), PAGE_SIZE).get_page(request.GET.get("page"))


def _in_order(found: Iterable[Any], ids: Iterable[int]) -> list[Any]:
    by_id = {row.pk: row for row in found}
    return [by_id[pk] for pk in ids if pk in by_id]


def _show(
    request: Request, member: Membership, name: str, table: Table, rows: "Page[int]", **context: Any
) -> HttpResponse:
    query = query_of(table)
    return page(
        request,
        member.challenge,
        f"triage/{name}.html",
        name=name,
        table=table,
        rows=rows,
        query=query,
        narrowings=list(_narrowings(member, name, table)),
        views=saved_views.views_for(member).filter(table=name) if member.reviews else (),
        **context,
    )


def _narrowings(member: Membership, name: str, table: Table) -> Iterable[Narrowing]:
    challenge, people = member.challenge, member.challenge.memberships
    visible = access.submissions_for(member.user).filter(challenge=challenge)
    named: dict[str, Callable[[int], object]] = {
        "paper": lambda pk: challenge.papers.filter(pk=pk).first(),
        "participant": lambda pk: (
            visible.filter(participant=pk).values_list("participant__name", flat=True).first()
        ),
        "submission": lambda pk: visible.filter(pk=pk).first(),
        **dict.fromkeys(
            ("held_by", "judged_by"), lambda pk: (found := people.filter(user=pk).first()) and found.user
        ),
    }
    for field in table.form.hidden_fields():
        if (value := table.form.cleaned_data.get(field.name)) not in (None, ""):
            without = query_of(table)
            del without[field.name]
            words = named[field.name](value) if field.name in named else value
            yield Narrowing(
                f"{field.label}: {words or 'unknown'}", address(member, name, without.urlencode())
            )
