"""The public pages on which anyone checks a report. They reveal nothing that the PDF does not."""

import hashlib
from uuid import UUID

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt

from reviews.reports import issuing, signing_keys
from reviews.reports.pdf import signatures
from reviews.web.base import Form
from workspaces.text.strings import byte_size

_ALL_SITE_KEYS = "site"  # in an address, in place of a fingerprint


class VerifyForm(Form):
    pdf = forms.FileField(label="Report", widget=forms.FileInput({"accept": "application/pdf"}))

    def clean_pdf(self) -> bytes:
        upload = self.cleaned_data["pdf"]
        if upload.size > signatures.MAX_PDF_BYTES:
            limit = byte_size(signatures.MAX_PDF_BYTES)
            raise forms.ValidationError(f"The file is larger than the limit of {limit}.")
        return bytes(upload.read())


@login_not_required
@csrf_exempt  # it changes nothing
def verify_page(request: HttpRequest) -> HttpResponse:
    """Take a PDF, and say whether it is authentic and still current."""
    form = VerifyForm.for_request(request)
    verification = None
    report_status = None
    if form.is_valid():
        pdf = form.cleaned_data["pdf"]
        verification = signing_keys.verify_on_this_site(pdf)
        report_status = issuing.status_of_file(verification.signed_sha256 or hashlib.sha256(pdf).hexdigest())
    context = {"form": form, "verification": verification, "report_status": report_status}
    return render(request, "reports/verify.html", context)


@login_not_required
def report_status_page(request: HttpRequest, uuid: UUID) -> HttpResponse:
    """Confirm that this site issued a report or summary, and say whether it is still current."""
    report = issuing.find_issued(uuid=uuid)
    if report is None:
        raise Http404
    return render(request, "reports/status.html", {"status": issuing.status_of_report(report)})


@login_not_required
def download_certificate(request: HttpRequest, key: str) -> HttpResponse:
    """Send a key's certificate.

    For "site" it sends those of all keys that the site has had, so that its older reports verify offline too.
    """
    keyring = issuing.site_keyring()
    if key == _ALL_SITE_KEYS:
        fingerprints = keyring.site_keys()
    elif key in keyring.trusted():
        fingerprints = [key]
    else:
        raise Http404
    pem = b"".join(keyring.certificate_pem(fingerprint) for fingerprint in fingerprints)
    headers = {"Content-Disposition": f'attachment; filename="reproof-{key[:16]}.pem"'}
    return HttpResponse(pem, content_type="application/x-pem-file", headers=headers)
