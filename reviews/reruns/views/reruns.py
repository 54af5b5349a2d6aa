"""A rerun's page, its live log, and the list of a challenge's reruns."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from reviews import access
from reviews.cases import observations
from reviews.models import Rerun, Role
from reviews.reruns import asking, new_values, outcomes, rerun_files, runners, visibility
from reviews.web.base import Request, errors_as_messages, get_member_or_404, render_page
from reviews.web.lookups import get_case_or_404
from workspaces.evidence.locators import at_page
from workspaces.files.trees import suffix
from workspaces.reruns.model import OutputComparison
from workspaces.text.strings import format_count

OUTPUTS_PER_PAGE = 40
RERUNS_PER_PAGE = 50


@dataclass(frozen=True)
class OutputSide:
    """The submitted or the produced file of one output."""

    label: str
    at: str
    sha256: str
    picture_at: str  # what an image of it is drawn from, if it is a picture or a PDF


@dataclass(frozen=True)
class ShownOutput:
    comparison: OutputComparison
    sides: list[OutputSide]  # those that exist
    is_alarming: bool  # its values differ, after a command that ended well


def show_rerun(request: Request, pk: int) -> HttpResponse:
    """Show a rerun's plan and either how far it is or what came of it."""
    rerun = _get_rerun_or_404(request, pk)
    context = _progress_context(rerun)
    if rerun.state == Rerun.State.FINISHED:
        context |= _report_context(request, rerun)
    return render_page(
        request,
        request.member.challenge,
        "reruns/rerun.html",
        revision=rerun.revision,
        cases=list(rerun.cases.all()),
        plan=rerun_files.masked_plan(rerun),
        may_cancel=asking.may_cancel(request.member, rerun),
        **context,
    )


def show_progress(request: Request, pk: int) -> HttpResponse:
    """Send the part of a rerun's page that changes while it runs. Once it has ended, the page is reloaded."""
    rerun = _get_rerun_or_404(request, pk)
    if rerun.has_ended:
        return HttpResponseClientRefresh()
    return render(request, "reruns/progress.html", _progress_context(rerun))


def show_signal(request: Request, pk: int) -> HttpResponse:
    """Send the part of a case's page that tells of its reruns."""
    case = get_case_or_404(request, pk)
    member = access.require_reviewer(request.user, case.revision.submission)
    return render(request, "reruns/signal.html", {"case": case, "member": member})


@require_POST
def cancel_rerun(request: Request, pk: int) -> HttpResponse:
    rerun = _get_rerun_or_404(request, pk)
    with errors_as_messages(request):
        asking.cancel_rerun(request.user, rerun)
    return redirect(rerun)


@require_POST
def cancel_all_reruns(request: Request, slug: str) -> HttpResponse:
    member = get_member_or_404(request, slug, Role.ORGANIZER)
    count = asking.cancel_all_reruns(request.user, member.challenge)
    messages.success(request, f"Cancelled {format_count(count, 'rerun')}.")
    return redirect("reruns", slug)


def list_reruns(request: Request, slug: str) -> HttpResponse:
    """Show a challenge's reruns, the newest first, and whether a runner is ready."""
    member = get_member_or_404(request, slug, *access.REVIEWING_ROLES)
    reruns = visibility.reruns_for(request.user).filter(revision__submission__challenge=member.challenge)
    rows = reruns.select_related("author", "revision__submission__participant").prefetch_related("cases")
    paginator = Paginator(rows.defer("live_log").order_by("-pk"), RERUNS_PER_PAGE)
    return render_page(
        request,
        member.challenge,
        "reruns/list.html",
        rows=paginator.get_page(request.GET.get("page")),
        unfinished_count=reruns.unfinished().count(),
        why_waiting=runners.why_nothing_runs(),
    )


def _get_rerun_or_404(request: Request, pk: int) -> Rerun:
    """Return a rerun that the visitor may see, and keep their membership as `request.member`."""
    reruns = visibility.reruns_for(request.user).select_related(
        "author", "runner", "revision__submission__challenge", "revision__submission__participant"
    )
    rerun = get_object_or_404(reruns, pk=pk)
    request.member = access.require_member(request.user, rerun.revision.submission.challenge)
    return rerun


def _progress_context(rerun: Rerun) -> dict[str, Any]:
    is_queued = rerun.present_state == Rerun.State.QUEUED
    return {"rerun": rerun, "why_waiting": runners.why_nothing_runs() if is_queued else ""}


def _report_context(request: Request, rerun: Rerun) -> dict[str, Any]:
    report = rerun_files.masked_report(rerun)
    rows = Paginator(outcomes.most_telling_first(report), OUTPUTS_PER_PAGE).get_page(request.GET.get("page"))
    observed = observations.observations_of_revision(rerun.revision)
    return {
        "report": report,
        "probes": report.probes,
        "rows": rows,
        "outputs": [_show_output(rerun, comparison) for comparison in rows],
        "anchors": new_values.apply_anchors(rerun, observed),
        "report_at": rerun_files.locator_in(rerun, rerun_files.REPORT_FILE),
        "report_sha256": rerun_files.files_of(rerun).sha256(rerun_files.REPORT_FILE),
    }


def _show_output(rerun: Rerun, comparison: OutputComparison) -> ShownOutput:
    path = comparison.path
    both_sides = [
        ("Submitted", path, comparison.submitted_sha256),
        ("Rerun", rerun_files.produced_locator(rerun, path), comparison.produced_sha256),
    ]
    sides = [
        OutputSide(label, at, sha256, _picture_locator(at)) for label, at, sha256 in both_sides if sha256
    ]
    values_differ = outcomes.differs_in_value(comparison)
    return ShownOutput(comparison, sides, is_alarming=values_differ and rerun.ended_well)


def _picture_locator(path: str) -> str:
    if not outcomes.is_figure(path):
        return ""
    return at_page(path, 1) if suffix(path) == ".pdf" else path
