"""Load a paper's rubric, or a model's grades on a submission, after a preview of how the file was read."""

from django import forms
from django.contrib import messages
from django.core import signing
from django.http import HttpResponse
from django.shortcuts import redirect

from reviews.domain import access, machine_grades, rubrics
from reviews.models import Role
from reviews.scoring.rubrics import score
from reviews.sheets.files import SheetError, check_size
from reviews.views.base import Form, Request, errors_in, number_in, page
from reviews.views.grading import grading_desk
from reviews.views.papers import paper_of
from workspaces import store

_MOST_SHOWN = 30


class UploadForm(Form):
    """First posted with the file; then, to confirm the preview, with a signed reference to it."""

    file = forms.FileField(required=False, widget=forms.FileInput(attrs={"required": True}))
    reason = forms.CharField(label="Why it changes", max_length=2000, required=False)
    previewed = forms.CharField(required=False)
    seen = forms.CharField(required=False)

    def upload(self, request: Request) -> rubrics.Upload | None:
        """None if there is none yet, or if it is refused: then the form says why."""
        if not self.is_valid():
            return None
        salt = f"{request.user.pk}:{request.path}"
        try:
            if file := self.cleaned_data["file"]:
                check_size(file.size)
                upload = rubrics.Upload.read(file.name, file.read())
                self.reference = signing.dumps([upload.name, store.put_bytes(upload.data).sha256], salt=salt)
                return upload
            self.reference = self.cleaned_data["previewed"]
            name, sha256 = signing.loads(self.reference, salt=salt)
            return rubrics.Upload.read(name, store.read(sha256))
        except (signing.BadSignature, FileNotFoundError):
            self.add_error("file", "Choose a file.")
        except SheetError as error:
            self.add_error(
                None, forms.ValidationError(["Nothing was loaded.", *error.problems[:_MOST_SHOWN]])
            )
        return None

    @property
    def is_confirmed(self) -> bool:
        return not self.cleaned_data["file"]


def load_rubric(request: Request, pk: int) -> HttpResponse:
    paper, form = paper_of(request, pk, Role.ORGANIZER), UploadForm.of(request)
    if (upload := form.upload(request)) is None:
        return page(request, paper.challenge, "rubrics/load.html", form=form, paper=paper)
    if form.is_confirmed:
        with errors_in(form):
            reason, seen = form.cleaned_data["reason"], number_in(form.cleaned_data["seen"])
            plan = rubrics.load(request.user, paper, upload, reason=reason, seen=seen)
            messages.success(request, f"Loaded the rubric. {plan.summary}.")
            return redirect(paper)
    plan = rubrics.plan(paper, upload.content.rubric)
    return page(
        request,
        paper.challenge,
        "rubrics/preview.html",
        form=form,
        paper=paper,
        upload=upload,
        plan=plan,
        scores=score(plan.rubric, {}),
        lists=[
            (title, items[:_MOST_SHOWN], len(items[_MOST_SHOWN:]))
            for title, items in (
                ("Removed items", plan.removed),
                ("New items", plan.added),
                ("Items, heaviest first", plan.rubric.heaviest_first),
            )
            if items
        ],
    )


def load_grades(request: Request, pk: int) -> HttpResponse:
    desk, form = grading_desk(request, pk), UploadForm.of(request)
    challenge, revision = desk.submission.challenge, desk.revision
    access.require(request.user, challenge, Role.ORGANIZER)
    context = {"form": form, "revision": revision, "paper": desk.submission.paper}
    if upload := form.upload(request):
        with errors_in(form):
            if form.is_confirmed:
                machine_grades.load(request.user, revision, upload)
                messages.success(request, "The model's grades are imported. They do not count as a person's.")
                return redirect(revision)
            plan = machine_grades.plan(revision, upload)
            return page(
                request, challenge, "rubrics/preview_grades.html", upload=upload, plan=plan, **context
            )
    return page(request, challenge, "rubrics/load_grades.html", **context)
