"""The public pages on which anyone checks a report. They reveal nothing that the PDF does not."""

import hashlib
from uuid import UUID

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.csrf import csrf_exempt

from reviews.domain import reports
from reviews.models import Report
from reviews.reports import signatures
from reviews.views.base import Form
from workspaces.text import byte_size


class VerifyForm(Form):
    pdf = forms.FileField(label="Report", widget=forms.FileInput({"accept": "application/pdf"}))

    def clean_pdf(self) -> bytes:
        if self.cleaned_data["pdf"].size > signatures.MAX_PDF_BYTES:
            raise forms.ValidationError(
                f"The file is larger than the limit of {byte_size(signatures.MAX_PDF_BYTES)}."
            )
        return bytes(self.cleaned_data["pdf"].read())


@login_not_required
@csrf_exempt  # it changes nothing
def verify(request: HttpRequest) -> HttpResponse:
    form, keyring = VerifyForm.of(request), reports.keyring()
    context = {"form": form, "site_key": keyring.site_key()}
    if form.is_valid():
        pdf = form.cleaned_data["pdf"]
        context["result"] = signatures.verify(pdf, keyring.trusted())
        context["standing"] = reports.standing_of_file(hashlib.sha256(pdf).hexdigest())
    return render(request, "verify/verify.html", context)


@login_not_required
def status(request: HttpRequest, uuid: UUID) -> HttpResponse:
    return render(
        request, "verify/status.html", {"standing": reports.standing(get_object_or_404(Report, uuid=uuid))}
    )


@login_not_required
def certificate(request: HttpRequest, key: str) -> HttpResponse:
    if key not in reports.keyring().trusted():
        raise Http404
    headers = {"Content-Disposition": f'attachment; filename="reproof-{key[:16]}.pem"'}
    return HttpResponse(
        reports.keyring().certificate_pem(key), content_type="application/x-pem-file", headers=headers
    )
