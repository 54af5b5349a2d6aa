"""Confirm or dismiss a model's lead, or take that back."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from reviews.desk.cases import open_case
from reviews.leads import answers
from reviews.web.base import Request, errors_as_messages, redirect_whole_page


@require_POST
def answer_lead(request: Request, pk: int, lead_id: UUID) -> HttpResponse:
    """Record an answer. htmx gets the lead's form again, and a plain form goes back to the lead."""
    desk, case = open_case(request, pk)
    with errors_as_messages(request):
        lead = answers.answer_lead(request.user, case, lead_id, request.POST.get("value", ""))
        if request.htmx:
            return desk.render("desk/lead_answer.html", case=case, lead=lead)
        return redirect(f"{case.get_absolute_url()}?lead={lead_id}#model-leads")
    return redirect_whole_page(request, case.get_absolute_url())
