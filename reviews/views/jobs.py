"""A job's progress, and then its result."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django_htmx.http import HttpResponseClientRefresh

from reviews.domain import access
from reviews.models import Job
from reviews.views.base import Request, page

_LEFTOVERS_LISTED = 500


def detail(request: Request, pk: int) -> HttpResponse:
    job = get_object_or_404(access.jobs_for(request.user), pk=pk)
    if request.htmx:
        return (
            HttpResponseClientRefresh()
            if job.finished
            else page(request, job.challenge, "jobs/progress.html", job=job)
        )
    if job.kind == Job.Kind.PURGE:
        return redirect("purge", job.payload["submission"])
    if job.kind == Job.Kind.REPORT:
        submission = get_object_or_404(access.reviewable_by(request.user), pk=job.payload["submission"])
        report = submission.reports.filter(uuid=job.result["report"]).first() if job.result else None
        return page(request, job.challenge, "jobs/report.html", job=job, submission=submission, report=report)
    if job.kind == Job.Kind.ATTACH:
        submission = get_object_or_404(access.submissions_for(request.user), pk=job.payload["submission"])
        return page(request, job.challenge, "jobs/attach.html", job=job, submission=submission)
    if job.kind == Job.Kind.INVITE:
        return redirect("invitations", job.challenge.slug)
    leftovers = list(job.leftovers.tree)[:_LEFTOVERS_LISTED] if job.leftovers else []
    return page(request, job.challenge, "jobs/import.html", job=job, leftovers=leftovers)
