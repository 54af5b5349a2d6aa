"""Where a reviewer goes once their verdict is saved."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews.compiled_queries import compiled_query
from reviews.desk.frame import Desk
from reviews.models import Assignment, Case, CaseState, Decision, Verdict
from reviews.reviewing import work
from reviews.web.base import redirect_whole_page
from reviews.web.next_case import go_to_next_case


def confirm_and_go_on(
    desk: Desk, case: Case, verdict: Verdict, assignment: Assignment | None
) -> HttpResponse:
    """Say that a verdict is saved, and redirect.

    Someone who held the case goes to their next one. Anyone else stays within this submission.
    """
    request = desk.request
    note = ""
    if _id_if_awaiting(case.pk):
        note += " It is final once a second person confirms it."
    if assignment:
        if assignment.has_run_out:
            note += " It was no longer reserved for you, so someone else may review it too. It counts once."
        messages.success(request, saved_message(verdict, case, note))
        return go_to_next_case(request, desk.submission.challenge)
    next_case = work.next_case_of_submission(desk.member, case)
    if next_case is None:
        if all(row.has_own_verdict for row in desk.active_inventory):
            note += " You have now reviewed every claim of this submission."
        else:
            note += " No other claim of this submission waits for you."
    messages.success(request, saved_message(verdict, case, note))
    destination = next_case or desk.revision
    return redirect_whole_page(request, destination.get_absolute_url())


@compiled_query
def _id_if_awaiting(case_id: int) -> QuerySet[Any]:
    return Decision.objects.filter(case=case_id, state=CaseState.AWAITING).values_list("case")


def saved_message(verdict: Verdict, case: Case, note: str) -> SafeString:
    url = case.get_absolute_url()
    return format_html('Saved {} for <a href="{}">{}</a>.{}', verdict, url, str(case).lower(), note)
