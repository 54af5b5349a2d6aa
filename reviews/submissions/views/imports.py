"""The pages of import jobs: one job, the totals of many, and the rows behind each total."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from reviews import access
from reviews.jobs import cancelling, retries
from reviews.jobs.visibility import visible_jobs
from reviews.models import Challenge, Job, Membership, Revision
from reviews.models.jobs import JobQuerySet
from reviews.submissions import choosing, import_totals
from reviews.submissions.attachments import ATTACH_JOB
from reviews.submissions.import_totals import HEADINGS, ImportRow
from reviews.submissions.imports import IMPORT_JOB, may_upload_now
from reviews.submissions.views.previews import preview_page
from reviews.web.base import Request, get_challenge_or_404, render_page
from reviews.web.job_pages import render_job_page, retry_failures
from workspaces.files import hub_calls
from workspaces.text.strings import format_count

PAGE_SIZE = 50
_MAX_LEFTOVERS_LISTED = 500
_JOBS_PER_SECOND_OF_POLLING = 1000


@dataclass(frozen=True)
class ShownImportRow:
    """A row, with what depends on who is looking at it."""

    row: ImportRow
    latest_revision_id: int | None  # None unless the visitor may open the submission
    obstacle: str  # why a workspace that failed cannot be tried again


def imports_page(request: Request, slug: str) -> HttpResponse:
    """Show the totals of the imports that were sent together, or of all of them."""
    challenge = get_challenge_or_404(request, slug, *access.UPLOADING_ROLES)
    order = "pk" if request.GET.get("group") else "-pk"
    jobs = list(_chosen_jobs(request, challenge).order_by(order))
    is_running = not all(job.finished for job in jobs)
    if request.htmx and not is_running:
        return HttpResponseClientRefresh()
    context = _totals_and_rows(request, access.require_member(request.user, challenge), jobs)
    template = "submissions/totals.html" if request.htmx else "submissions/imports.html"
    # Adding up thousands of jobs takes a moment, so that is asked for less often.
    poll_seconds = 1 + len(jobs) // _JOBS_PER_SECOND_OF_POLLING if is_running else 0
    return render_page(request, challenge, template, poll_seconds=poll_seconds, **context)


@require_POST
def retry_imports(request: Request, slug: str) -> HttpResponse:
    """Try the failed imports of a group, or all of them, again."""
    challenge = get_challenge_or_404(request, slug, *access.UPLOADING_ROLES)
    retry_failures(request, _chosen_jobs(request, challenge), "upload")
    return redirect(reverse("imports", args=[slug], query=request.GET))


@require_POST
def cancel_imports(request: Request, slug: str) -> HttpResponse:
    """Cancel the unfinished imports of a group. With no group, nothing is cancelled."""
    challenge = get_challenge_or_404(request, slug, *access.UPLOADING_ROLES)
    jobs = _chosen_jobs(request, challenge) if request.GET.get("group") else Job.objects.none()
    cancelled = cancelling.cancel_jobs(request.user, jobs)
    messages.success(request, f"Cancelled {format_count(cancelled, 'upload')}.")
    return redirect(reverse("imports", args=[slug], query=request.GET))


def import_job_page(request: Request, job: Job) -> HttpResponse:
    """Show one import job: what came of each workspace, and the files that belong to none.

    With `?then=open` it leads on to its one submission, unless the page has something to tell.
    """
    if previews := choosing.previews_of(job):
        return preview_page(request, job, previews)
    member = access.require_member(request.user, job.challenge)
    context = _totals_and_rows(request, member, [job])
    if request.GET.get("then") == "open" and (revision_id := _plain_result(job, context["outcomes"])):
        messages.success(request, f"Imported {job}.")
        return redirect("revision", revision_id)
    context["may_fetch"] = member.uploads and may_upload_now(member)
    leftovers = list(job.leftovers.tree)[:_MAX_LEFTOVERS_LISTED] if job.leftovers else []
    return render_job_page(request, job, "submissions/import_job.html", leftovers=leftovers, **context)


def attach_job_page(request: Request, job: Job) -> HttpResponse:
    """Show a job that adds traces to a submission."""
    submission_id = ATTACH_JOB.payload_of(job).submission
    submission = get_object_or_404(access.submissions_for(request.user), pk=submission_id)
    return render_job_page(request, job, "submissions/attach_job.html", submission=submission)


def _plain_result(job: Job, outcomes: list[ShownImportRow]) -> int | None:
    """Return the id of the one revision that a job made, if it ended with no warning and no note."""
    if not job.finished or job.error or job.leftovers or len(outcomes) != 1:
        return None
    row = outcomes[0].row
    result = IMPORT_JOB.result_of(job)
    if row.outcome == "duplicate" or row.message or row.warnings or (result and result.notes):
        return None
    return outcomes[0].latest_revision_id


def _chosen_jobs(request: Request, challenge: Challenge) -> JobQuerySet:
    """Return the imports that the visitor may see: those of the address's `group`, or all."""
    jobs = visible_jobs(request.user).filter(challenge=challenge, kind=IMPORT_JOB.name)
    if not request.GET.get("group"):
        return jobs
    try:
        return jobs.filter(group=UUID(request.GET["group"]))
    except ValueError as error:
        raise Http404 from error


def _totals_and_rows(request: Request, member: Membership, jobs: Sequence[Job]) -> dict[str, Any]:
    """Return the context of submissions/totals.html and submissions/outcomes.html."""
    all_rows = list(import_totals.import_rows(jobs))
    totals = import_totals.count_rows(all_rows)
    show = request.GET.get("show", "")
    if show != "revised" and show not in HEADINGS:
        show = ""
    rows = Paginator(_rows_under(show, all_rows), PAGE_SIZE).get_page(request.GET.get("page"))
    shown_rows = _shown_rows(member, list(rows))
    headings = [heading for heading in HEADINGS if heading != "waiting" or totals["waiting"]]
    return {
        "tiles": [(heading, HEADINGS[heading], totals[heading]) for heading in headings],
        "in_all": len(all_rows),
        "paused": _first_paused(jobs),
        "revised": totals["revised"],
        "may_retry_failures": _may_retry_any(all_rows, shown_rows),
        "show": show,
        "rows": rows,
        "outcomes": shown_rows,
    }


def _first_paused(jobs: Sequence[Job]) -> Job | None:
    """Return a job that is put off until later, or that waits for the Hub where it is."""
    now = timezone.now()
    for job in jobs:
        is_paused = job.run_after > now if job.run_after else job.step == hub_calls.WAITING
        if is_paused and not job.finished:
            return job
    return None


def _rows_under(show: str, rows: list[ImportRow]) -> list[ImportRow]:
    """Keep the rows behind one total: a heading's, or "revised". With "", keep them all."""
    if show == "revised":
        return [row for row in rows if row.outcome == "revised"]
    if show:
        return [row for row in rows if row.heading == show]
    return rows


def _may_retry_any(all_rows: list[ImportRow], shown_rows: list[ShownImportRow]) -> bool:
    """Say whether to offer to retry the failures."""
    if any(
        shown.row.needs_retry and not (shown.obstacle or shown.row.job.was_cancelled) for shown in shown_rows
    ):
        return True
    # Obstacles are known only for this page's rows. On another page there may be one without.
    has_other_pages = len(all_rows) > len(shown_rows)
    return has_other_pages and any(row.needs_retry and not row.job.was_cancelled for row in all_rows)


def _shown_rows(member: Membership, rows: list[ImportRow]) -> list[ShownImportRow]:
    """Look up what a member can open, and what they can try again, of these rows."""
    submission_ids = [row.workspace.submission for row in rows if row.workspace.submission]
    visible = access.submissions_for(member.user).filter(pk__in=submission_ids)
    latest = Revision.objects.filter(is_latest=True, submission__in=visible)
    revision_ids: dict[int | None, int] = dict(latest.values_list("submission", "pk"))
    unsettled_jobs = {row.job for row in rows if row.needs_retry}
    obstacles = {job: retries.retry_obstacle(member, job) for job in unsettled_jobs}
    return [
        ShownImportRow(row, revision_ids.get(row.workspace.submission), obstacles.get(row.job, ""))
        for row in rows
    ]
