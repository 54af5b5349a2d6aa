"""PAdES signatures. "Unaltered", "covers the whole file" and "by a trusted key" are three separate checks."""

import hashlib
import io
import json
import logging
import warnings
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from reviews.reports.pdf.keys import Keyring
from reviews.reports.review_json.heading import ReviewHeading, read_heading
from workspaces.files import pdfs

if TYPE_CHECKING:
    from pyhanko.sign.validation import EmbeddedPdfSignature

ATTACHMENT_NAME = "review.json"
_MAX_PDF_REVISIONS = 50  # each is compared with the one that was signed
MAX_PDF_BYTES = 200_000_000

# Trust is a pinned fingerprint, so pyHanko's complaints about chains and damaged files are expected.
logging.getLogger("pyhanko").setLevel(logging.CRITICAL)
logging.getLogger("pyhanko_certvalidator").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", message="DSA is deprecated")  # pyHanko imports it; Reproof never uses it


class SignatureStatus(StrEnum):
    """What verifying a PDF can find."""

    VALID = "valid"
    ALTERED = "altered"
    UNKNOWN_SIGNER = "unknown signer"
    UNSIGNED = "unsigned"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Verification:
    """What was found of one PDF. `heading` and `review` are empty unless it is valid."""

    status: SignatureStatus
    message: str
    signer: str = ""  # the name in its certificate, which anyone can choose
    key: str = ""  # the certificate's fingerprint
    heading: ReviewHeading = field(default_factory=ReviewHeading)
    review: dict[str, Any] = field(
        default_factory=dict
    )  # all of its `review.json`, whichever release wrote it
    signed_sha256: str = ""  # of a valid file as it was signed, before any timestamp

    @property
    def is_summary(self) -> bool:
        return self.heading.is_summary


@dataclass(frozen=True)
class _Signature:
    """What a PDF's first signature shows, before any question of trust."""

    signer: str
    key: str
    is_intact: bool
    covers_whole_file: bool
    is_only_timestamped_since: bool
    signed_length: int  # in bytes, from the start of the file


def sign_pdf(pdf: bytes, keyring: Keyring, key: str) -> bytes:
    """Return a PDF with a signature by the key that has this fingerprint.

    No timestamp or revocation server is asked, so signing never depends on the network.
    """
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter  # noqa: PLC0415 - slow to load
    from pyhanko.sign import fields, signers  # noqa: PLC0415 - slow to load

    signer = signers.SimpleSigner.load_pkcs12_data(keyring.private_bundle(key), other_certs=[])
    metadata = signers.PdfSignatureMetadata(
        field_name="Reproof",
        subfilter=fields.SigSeedSubFilter.PADES,
        md_algorithm="sha256",
        reason="Review report",
    )
    signed = io.BytesIO()
    signers.sign_pdf(IncrementalPdfFileWriter(io.BytesIO(pdf)), metadata, signer, output=signed)
    return signed.getvalue()


def verify_pdf(pdf: bytes, trusted: Collection[str]) -> Verification:
    """Check that a PDF is a report or summary, unaltered, and wholly signed by a trusted key.

    `trusted` holds the fingerprints of certificates. Such a key stays trusted after its certificate expires.
    """
    try:
        signature = _read_signature(pdf)
    except pdfs.UnreadablePdfError:
        if b"/ByteRange" in pdf:  # which every signature has
            return Verification(
                SignatureStatus.ALTERED, "The file is damaged or was changed after it was signed."
            )
        return Verification(SignatureStatus.UNREADABLE, "This is not a readable PDF.")
    if signature is None:
        return Verification(SignatureStatus.UNSIGNED, "This PDF has no signature.")

    signer = signature.signer
    key = signature.key
    if not signature.is_intact:
        return Verification(SignatureStatus.ALTERED, "The file was changed after it was signed.", signer, key)
    if not (signature.covers_whole_file or signature.is_only_timestamped_since):
        message = "Something was added to the file after it was signed."
        return Verification(SignatureStatus.ALTERED, message, signer, key)
    if key not in trusted:
        message = "The file is unaltered, but its key is not a trusted one. Anyone can give a key that name."
        return Verification(SignatureStatus.UNKNOWN_SIGNER, message, signer, key)

    signed_part = pdf[: signature.signed_length]
    try:
        review = json.loads(pdfs.read_attachment(io.BytesIO(signed_part), ATTACHMENT_NAME))
        heading = read_heading(review)
    except (ValueError, pdfs.UnreadablePdfError):
        message = "A trusted key signed this, but it is no Reproof report."
        return Verification(SignatureStatus.UNREADABLE, message, signer, key)
    message = "The whole file is unaltered and signed by a trusted key."
    if not signature.covers_whole_file:
        message = (
            "The pages are unaltered and signed by a trusted key. A timestamp was added, and is not checked."
        )
    signed_sha256 = hashlib.sha256(signed_part).hexdigest()
    return Verification(SignatureStatus.VALID, message, signer, key, heading, review, signed_sha256)


def _read_signature(pdf: bytes) -> _Signature | None:
    """Check a PDF's first signature, if it has one. Raise UnreadablePdfError if that cannot be done."""
    from pyhanko.pdf_utils.reader import PdfFileReader  # noqa: PLC0415 - slow to load
    from pyhanko.sign import validation  # noqa: PLC0415 - slow to load
    from pyhanko_certvalidator import ValidationContext  # noqa: PLC0415 - slow to load

    try:
        embedded = PdfFileReader(io.BytesIO(pdf), strict=False).embedded_regular_signatures
        if not embedded:
            return None
        certificate = embedded[0].signer_cert
        offline = ValidationContext(trust_roots=[], allow_fetching=False)
        checked = validation.validate_pdf_signature(embedded[0], offline, skip_diff=True)
        covers_whole_file = checked.coverage == validation.SignatureCoverageLevel.ENTIRE_FILE
        is_only_timestamped_since = not covers_whole_file and _is_only_timestamped_since(embedded[0], pdf)
        *_, last_start, last_length = embedded[0].byte_range
        signer = str(certificate.subject.native.get("common_name") or certificate.subject.human_friendly)
    except Exception as error:  # a damaged PDF can fail anywhere in the parser
        raise pdfs.UnreadablePdfError from error
    return _Signature(
        signer=signer,
        key=hashlib.sha256(certificate.dump()).hexdigest(),
        is_intact=checked.intact and checked.valid,
        covers_whole_file=covers_whole_file,
        is_only_timestamped_since=is_only_timestamped_since,
        signed_length=int(last_start + last_length),
    )


def _is_only_timestamped_since(signature: "EmbeddedPdfSignature", pdf: bytes) -> bool:
    """Say whether all that follows a signature is PAdES timestamps and their validation data."""
    from pyhanko.sign.diff_analysis import DiffResult, ModificationLevel  # noqa: PLC0415 - slow to load

    reader = signature.reader
    if not reader.embedded_timestamp_signatures or reader.xrefs.total_revisions > _MAX_PDF_REVISIONS:
        return False
    if not pdf.rstrip().endswith(b"%%EOF"):
        return False
    signature.compute_integrity_info()  # type: ignore[no-untyped-call]
    changes = signature.diff_result
    return isinstance(changes, DiffResult) and changes.modification_level == ModificationLevel.LTA_UPDATES
