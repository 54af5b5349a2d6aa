"""Upload a submission."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from reviews.domain import access, imports
from reviews.models import Job
from reviews.views.base import Form, Request, challenge_of, errors_in, go_to, number_in, page
from workspaces.limits import Limits


class UploadForm(Form):
    archive = forms.FileField(error_messages={"required": "Choose an archive or a folder."})
    paper_id = forms.CharField(
        label="Paper",
        max_length=200,
        required=False,
        help_text="Its arXiv or OpenReview id. Leave it empty if the files name the paper.",
        widget=forms.TextInput({"list": "paper-ids"}),
    )
    participant = forms.CharField(
        max_length=200, required=False, help_text="Left empty, it is the Space's owner or the folder's name."
    )


def upload(request: Request, slug: str) -> HttpResponse:
    challenge = challenge_of(request, slug, *access.UPLOADING)
    revises = None
    if "revises" in request.GET:
        visible = access.submissions_for(request.user).filter(challenge=challenge)
        revises = get_object_or_404(visible, pk=number_in(request.GET["revises"]))
    form = UploadForm.of(request)
    if form.is_valid():
        with errors_in(form):
            archive = form.cleaned_data.pop("archive")
            job = imports.start(request.user, challenge, archive, revises=revises, **form.cleaned_data)
            return go_to(request, job.get_absolute_url())
    recent = access.jobs_for(request.user).filter(challenge=challenge, kind=Job.Kind.IMPORT)
    return page(
        request,
        challenge,
        "challenges/upload.html",
        form=form,
        revises=revises,
        limits=Limits.from_environment(),
        papers=challenge.papers.order_by("pk")[:500],
        recent=recent.select_related("author").order_by("-pk")[:10],
    )
