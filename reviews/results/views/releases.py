"""The preview of a release, notices to submitters, and the release itself."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from reviews.models import Membership, Role
from reviews.results import previews, releases
from reviews.results.pending import PendingDecision, ReplyState
from reviews.results.previews import ReleasePreview
from reviews.results.views.leaderboard import SHEETS_PER_PAGE
from reviews.triage import triage
from reviews.web.base import Form, Request, errors_in_form, get_member_or_404, int_or_zero, render_page

_MAX_FALSIFIED_LISTED = 200


class ReleaseForm(Form):
    note = forms.CharField(
        label="A note to go with it",
        help_text="Only organizers read it.",
        max_length=releases.MAX_NOTE_LENGTH,
        required=False,
    )
    previewed = forms.CharField(required=False)  # the page always has that of the preview that it shows


def release_page(request: Request, slug: str) -> HttpResponse:
    """Show the preview, and on a POST release it."""
    member = get_member_or_404(request, slug, Role.ORGANIZER)
    form = ReleaseForm.for_request(request)
    ending_ids = {int_or_zero(result_id) for result_id in request.POST.getlist("end")}
    if form.is_valid():
        with errors_in_form(form):
            new_release = releases.release_decisions(
                request.user, member.challenge, end=ending_ids, **form.cleaned_data
            )
            messages.success(request, f"{new_release} is out.")
            return redirect("release", slug)

    # The links between the preview's pages carry its fingerprint, so that all of them show one preview.
    begun = "" if form.is_bound else request.GET.get("previewed", "")
    preview = previews.preview_release(member, previews.moment_of_fingerprint(begun))
    if begun and begun != preview.fingerprint:
        messages.warning(request, "The preview changed while you were reading it. This is the new one.")
        return redirect("release", slug)
    return render_page(
        request,
        member.challenge,
        "results/release.html",
        form=form,
        ending_ids=ending_ids,
        **_checklist_context(member, preview),
        **_preview_context(request, preview, from_start=form.is_bound),
    )


def _checklist_context(member: Membership, preview: ReleasePreview) -> dict[str, Any]:
    """Return what is ready, what stays behind, and the earlier releases."""
    falsified = _answerable_decisions(preview.pending)
    state_counts, _ = triage.count_cases(member)
    earlier_releases = member.challenge.releases.select_related("author").annotate(size=Count("results"))
    return {
        "ready": len(preview.ready),
        "replies": dict(Counter(decision.reply.name.lower() for decision in preview.pending)),
        "falsified": falsified[:_MAX_FALSIFIED_LISTED],
        "more": len(falsified[_MAX_FALSIFIED_LISTED:]),
        "states": state_counts,
        "outdated": preview.outdated,
        "has_conflicts": bool(member.withheld),
        "releases": earlier_releases.order_by("-number"),
    }


def _preview_context(request: Request, preview: ReleasePreview, *, from_start: bool) -> dict[str, Any]:
    """Return one page of the sheets that would change, with people's words first, and the totals."""
    with_words = preview.changes_to_read
    totals = previews.totals_before_and_after(preview)
    paginator = Paginator(with_words, SHEETS_PER_PAGE)
    return {
        "preview": preview,
        "rows": paginator.get_page(1 if from_start else request.GET.get("page")),
        "with_peoples_words": sum(1 for change in with_words if change.changes_peoples_words),
        "totals": [(label, *totals[figure]) for figure, label in previews.TOTALS.items()],
    }


def _answerable_decisions(pending_decisions: list[PendingDecision]) -> list[PendingDecision]:
    """Return the decisions that a submitter has a right to answer, in the order of `ReplyState`."""
    states_in_order = list(ReplyState)
    answerable = [decision for decision in pending_decisions if decision.reply != ReplyState.NOT_NEEDED]
    return sorted(answerable, key=lambda decision: states_in_order.index(decision.reply))


@require_POST
def give_notices(request: Request, slug: str) -> HttpResponse:
    """Tell submitters of each pending Falsified."""
    releases.give_notices(request.user, get_member_or_404(request, slug, Role.ORGANIZER).challenge)
    messages.success(request, "The submitters can now read and answer those verdicts.")
    return redirect("release", slug)
