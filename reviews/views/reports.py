"""Issue and download signed reports."""

from uuid import UUID

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from reviews.domain import access, reports
from reviews.views.base import Request
from workspaces import store


@require_POST
def issue(request: Request, pk: int) -> HttpResponse:
    return redirect(
        reports.start(request.user, get_object_or_404(access.submissions_for(request.user), pk=pk))
    )


def download(request: Request, uuid: UUID) -> FileResponse:
    report = get_object_or_404(access.reports_for(request.user), uuid=uuid)
    file = store.open_blob(report.sha256)
    return FileResponse(file, as_attachment=True, filename=report.filename, content_type="application/pdf")
