"""Propose a review plan from the reviewers' hours, and adopt it."""

from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from reviews.errors import ActionError
from reviews.models import Challenge, Membership, Role
from reviews.planning import assigning, planning, sampling
from reviews.planning.views.bulk import announce_batch
from reviews.planning.views.forms import TermsForm, hours_field_name
from reviews.web import previews
from reviews.web.base import Request, errors_as_messages, get_member_or_404, render_page


def plan_page(request: Request, slug: str) -> HttpResponse:
    """Show a proposal for the terms in the address. A POST updates it, or adopts the one that was shown."""
    member = get_member_or_404(request, slug, Role.ORGANIZER)
    challenge = member.challenge
    reviewers = assigning.reviewing_members(challenge)
    if request.method == "POST":
        if "seed" in request.POST:
            return _update_or_adopt(request, member, reviewers)
        with errors_as_messages(request):
            return _adopt(request, member, _previewed_plan(request, member))

    was_submitted = "seed" in request.GET
    terms = request.GET.dict() if was_submitted else _default_terms(challenge)
    form = TermsForm(reviewers, _default_hours(reviewers) | terms)
    proposal = None
    previewed = None
    if form.is_valid():
        proposal = planning.propose_plan(request.user, challenge, form.entered_terms(), form.entered_hours())
        previewed = previews.seal_preview(member, "plan", proposal.plan_to_adopt)
    return render_page(
        request,
        challenge,
        "planning/plan.html",
        form=form,
        proposal=proposal,
        previewed=previewed,
        plans=challenge.plans.filter(batch__undone_at=None).select_related("batch", "author").order_by("-pk"),
        estimates=sampling.sample_estimates(member),
    )


def _update_or_adopt(request: Request, organizer: Membership, reviewers: list[Membership]) -> HttpResponse:
    """Adopt the proposal if that was asked for and it fits what is typed. Else show one for what is typed."""
    form = TermsForm(reviewers, request.POST)
    typed = {name: request.POST[name] for name in form.fields if name in request.POST}
    if "previewed" in request.POST:
        try:
            proposed = _previewed_plan(request, organizer)
            for member in _with_newer_hours(reviewers, proposed):
                typed.pop(hours_field_name(member), None)  # so that the next proposal has the newer ones
            if not form.describes(proposed):
                raise ActionError("The figures changed after the proposal was drawn. This is the new one.")
            return _adopt(request, organizer, proposed)
        except ActionError as error:
            messages.error(request, f"Not adopted. {error}")
    return redirect(f"{request.path}?{urlencode(typed)}")


def _previewed_plan(request: Request, organizer: Membership) -> planning.PlanToAdopt:
    proposed: planning.PlanToAdopt = previews.unseal_preview(
        organizer, "plan", request.POST.get("previewed", "")
    )
    return proposed


def _with_newer_hours(reviewers: list[Membership], proposed: planning.PlanToAdopt) -> list[Membership]:
    """Return the members whose stored hours have changed since a proposal was drawn."""
    offered = dict(proposed.get("offered", []))
    return [member for member in reviewers if offered.get(member.pk) != assigning.offered_hours(member)]


def _adopt(request: Request, organizer: Membership, proposed: planning.PlanToAdopt) -> HttpResponse:
    announce_batch(request, planning.adopt_plan(request.user, organizer.challenge, proposed))
    return redirect("dashboard", organizer.challenge.slug)


def _default_terms(challenge: Challenge) -> dict[str, Any]:
    """Return the form's data for a first proposal."""
    terms = planning.suggested_terms(challenge)
    return asdict(terms) | {"minutes": f"{terms.minutes:g}"}


def _default_hours(reviewers: list[Membership]) -> dict[str, str]:
    return {hours_field_name(member): f"{assigning.offered_hours(member):g}" for member in reviewers}
