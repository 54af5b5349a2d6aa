"""One disagreement at a time: every side's reasons and citations, and the organizer's ruling.

The disputed rubric items are listed below it.
"""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from reviews import access
from reviews.cases import decisions, observations
from reviews.models import CaseState, Decision, Membership, Role
from reviews.reviewing import correspondence
from reviews.reviewing.views.ruling_form import RulingForm
from reviews.rubrics import disputes as rubric_disputes
from reviews.web.base import Request, get_member_or_404, int_or_zero, render_page

_ITEMS_PER_PAGE = 20


def disputes_page(request: Request, slug: str) -> HttpResponse:
    """Show the case that the request names or else a page's one disputed case, and take a ruling on it."""
    member = get_member_or_404(request, slug, Role.ORGANIZER)
    cases = access.reviewable_cases(member).select_related("decision", "revision__submission__participant")
    disputed = cases.filter(decision__state=CaseState.DISPUTED).order_by("pk")
    disputed_page = Paginator(disputed, per_page=1).get_page(request.GET.get("page"))
    named_id = request.POST.get("case", request.GET.get("case"))
    case = get_object_or_404(cases, pk=int_or_zero(named_id)) if named_id else next(iter(disputed_page), None)
    on_rubrics = {} if named_id else _rubric_context(request, member)
    if case is None:
        return render_page(
            request, member.challenge, "reviewing/disputes.html", rows=disputed_page, **on_rubrics
        )

    observed = observations.observations_of_revision(case.revision)
    sides = decisions.verdicts_that_count(decisions.verdicts_on_case(case), case, observed)
    form = RulingForm(request, case, sides)
    if form.save():
        decision = Decision.objects.get(case=case)
        messages.success(
            request, f"Settled as {decision}: {str(case).lower()} of {case.revision.submission}."
        )
        return redirect("disputes", slug)
    return render_page(
        request,
        member.challenge,
        "reviewing/disputes.html",
        rows=None if named_id else disputed_page,
        case=case,
        revision=case.revision,
        sides=sides,
        form=form,
        observations=[observation for observation in observed if observation.anchor.key in case.anchor_keys],
        thread=correspondence.thread_on_claim(member, case),
        **on_rubrics,
    )


def _rubric_context(request: Request, organizer: Membership) -> dict[str, Any]:
    """Return one page of the rubric items on which graders disagree."""
    open_disputes = rubric_disputes.open_item_disputes(organizer)
    page = Paginator(open_disputes, _ITEMS_PER_PAGE).get_page(request.GET.get("items"))
    return {"item_page": page, "item_disputes": rubric_disputes.show_item_disputes(list(page))}
