"""Archiving a signed PDF adds a document timestamp. Nothing else may come in with it."""

import io
from datetime import UTC, datetime

import pytest
from asn1crypto import keys, x509
from cryptography import x509 as certificates
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import signers, timestamps

from reviews.reports.pdf import signatures
from tests.support import acting


@pytest.fixture(scope="module")
def authority():
    key = rsa.generate_private_key(65537, 2048)
    name = certificates.Name.from_rfc4514_string("CN=Archive")
    start, end = datetime(2020, 1, 1, tzinfo=UTC), datetime(2090, 1, 1, tzinfo=UTC)
    builder = certificates.CertificateBuilder(name, name, key.public_key(), 1, start, end)
    der = serialization.Encoding.DER
    private = key.private_bytes(der, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(der)
    return timestamps.DummyTimeStamper(x509.Certificate.load(certificate), keys.PrivateKeyInfo.load(private))


def stamped(pdf, authority, *, turn_page=False):
    writer = IncrementalPdfFileWriter(io.BytesIO(pdf))
    if turn_page:
        page, _ = writer.find_page_for_modification(0)
        page.get_object()["/Rotate"] = generic.NumberObject(90)
        writer.mark_update(page)
    return signers.PdfTimeStamper(authority).timestamp_pdf(writer, "sha256").getvalue()


def test_timestamps_leave_a_report_valid_and_hide_no_change(owner, submission, authority):
    report, report_pdf = acting.issue(owner, submission)
    trusted = [signatures.verify_pdf(report_pdf, []).key]
    once = stamped(report_pdf, authority)
    for archived in (once, stamped(once, authority)):
        found = signatures.verify_pdf(archived, trusted)
        assert (found.status, "A timestamp was added" in found.message) == ("valid", True)
        assert found.signed_sha256 == report.sha256
        assert found.review == signatures.verify_pdf(report_pdf, trusted).review
    assert signatures.verify_pdf(once, []).status == "unknown signer"
    changed = [stamped(pdf, authority, turn_page=True) for pdf in (report_pdf, once)]
    assert [signatures.verify_pdf(pdf, trusted).status for pdf in (*changed, once + b"more")] == [
        "altered"
    ] * 3
