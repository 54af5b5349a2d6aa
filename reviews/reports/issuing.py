"""Issue signed reports, and say whether one is still current.

What reports and summaries share, from the key to the status, is here too.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import msgspec
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from reviews import access, blind
from reviews.errors import ActionError
from reviews.jobs import queueing
from reviews.jobs.kinds import JobKind, Queue
from reviews.models import AuditEntry, Challenge, Job, Membership, Report, Role, Submission, Summary, User
from reviews.reports import report_data, staleness
from reviews.reports.pdf import keys, signatures, typesetting
from reviews.reports.review_json.common import Imprint
from reviews.reports.review_json.encoding import format_moment, json_digest
from reviews.reports.review_json.report import ReportData
from workspaces.progress import Progress
from workspaces.storage import store

# What keeps every report from being issued, not only the one at hand.
SETUP_ERRORS = (typesetting.TypesettingError, keys.UnusableKeyError)
# What a strictly blind reviewer is told, whether they ask to issue a report or to read one.
JUDGE_FIRST = "A report shows other verdicts. First give your own on the claims that have one."


class SigningPayload(msgspec.Struct, kw_only=True):
    """What every job that signs is given. Its handler works within `ready_to_sign`."""

    site_key: str = ""  # the fingerprint of the site's key when the job was queued


class ReportPayload(SigningPayload):
    """What a report's job is given."""

    submission: int


class ReportResult(msgspec.Struct):
    """The result of a report's job."""

    report: uuid.UUID


# Signing, for reports and summaries alike.


def site_keyring() -> keys.Keyring:
    """Return the keyring with the site's keys and those that organizers have loaded."""
    return keys.Keyring(settings.KEYS_DIR)


def signing_key_of(challenge: Challenge) -> str:
    """Return the fingerprint of the key that signs for a challenge: its own, or else the site's."""
    return challenge.signing_key or site_keyring().site_key()


@contextmanager
def ready_to_sign(payload: SigningPayload) -> Iterator[None]:
    """Refuse to sign on a worker that lacks the site's key, and explain what goes wrong in the block."""
    if payload.site_key and payload.site_key not in site_keyring().trusted():
        raise ActionError("This worker lacks the site's signing key. Share the keys folder with it.")
    try:
        yield
    except SETUP_ERRORS as error:
        raise ActionError(str(error)) from error


def organizer_of_job(job: Job) -> Membership:
    """Return the membership of a job's author, or fail the job if they are no longer an organizer."""
    try:
        return access.require_member(job.author, job.challenge, Role.ORGANIZER)
    except PermissionDenied as error:
        raise ActionError(f"{job.author} no longer organizes this challenge.") from error


def build_imprint(report: Report | Summary, previous: Report | Summary | None) -> Imprint:
    """Return the imprint of a report or summary that is being issued in place of `previous`."""
    public_page = reverse("report", args=[report.uuid])
    return Imprint(
        id=str(report.uuid),
        number=report.number,
        issued_at=format_moment(timezone.now()),
        issued_by=str(report.author),
        supersedes=str(previous.uuid) if previous else None,
        signer=keys.certificate_name(site_keyring().certificate(report.signing_key)),
        certificate_sha256=report.signing_key,
        verify_at=settings.SITE_URL + public_page if settings.SITE_URL else "",
    )


def sign_and_store(report: Report | Summary, typeset: typesetting.TypesetPdf) -> None:
    """Sign the PDF with the report's key and store it. The caller saves the report."""
    signed_pdf = signatures.sign_pdf(typeset.pdf, site_keyring(), report.signing_key)
    report.sha256 = store.put_bytes(signed_pdf).sha256
    report.warnings = typeset.warnings


# Issuing a report.


def start_report_job(user: User, submission: Submission, *, here: bool = False) -> Job:
    """Create the job that issues a report. With `here`, the caller performs it, and it is not queued."""
    access.require_reviewer(user, submission)
    if not blind.reportable_by(user).filter(pk=submission.pk).exists():
        raise PermissionDenied(JUDGE_FIRST)
    title = f"Report on {submission}"
    payload = ReportPayload(submission.pk, site_key=site_keyring().site_key())
    return queueing.create_job(user, submission.challenge, REPORT_JOB, title, payload, here=here)


def run_report_job(job: Job, progress: Progress) -> ReportResult:
    payload = REPORT_JOB.payload_of(job)
    submission = Submission.objects.get(pk=payload.submission)
    with ready_to_sign(payload):
        progress("Typesetting and signing", 0, 0)
        return ReportResult(issue_report(job.author, submission).uuid)


def issue_report(user: User, submission: Submission) -> Report:
    """Issue a report on a submission's latest revision. The caller has checked that the user may.

    If the last report already says all that there is to say, it is returned, and no other is issued.
    """
    while True:
        if report := _try_to_issue(user, submission):
            return report


def _try_to_issue(user: User, submission: Submission) -> Report | None:
    """Return the current report, issuing it if need be, or None if someone else issued one meanwhile.

    Typesetting is slow, so the submission is locked only to gather the data, and again to save the report.
    """
    with transaction.atomic():
        submission.lock()
        revision = submission.latest
        previous = submission.reports.first()
        data = report_data.build_report_data(revision)
        report = Report(
            author=user,
            uuid=uuid.uuid4(),
            submission=submission,
            revision=revision,
            number=previous.number + 1 if previous else 1,
            signing_key=signing_key_of(submission.challenge),
            review_digest=report_data.revision_review_digest(revision),
            reader_versions=staleness.READER_VERSIONS,
            released=data.all_released,
        )
    report.content_digest = json_digest([data, report.signing_key, report.review_digest])
    if previous and _says_the_same(previous, report, data):
        return previous

    data = msgspec.structs.replace(data, report=build_imprint(report, previous))
    workspace = revision.workspace
    sign_and_store(report, typesetting.typeset_report(data, workspace.tree, workspace.evidence))
    with transaction.atomic():
        submission.lock()
        if submission.reports.first() != previous:
            return None
        report.save()
        AuditEntry.write(user, submission.challenge, "report.issued", report, sha256=report.sha256)
    return report


REPORT_JOB: JobKind[ReportPayload, ReportResult] = JobKind(
    name="report",
    payload=ReportPayload,
    result=ReportResult,
    handler=run_report_job,
    queue=Queue.REPORTS,
    time_limit=timedelta(hours=1),
    page="reviews.reports.views.report_jobs.report_job_page",
    author_may_retry=lambda member, payload: member.reviews,
)


# The status of what was issued.


@dataclass(frozen=True)
class ReportStatus:
    """Whether an issued report or summary is still current. As a string, it says so in a sentence."""

    report: Report | Summary
    newer: Report | Summary | None  # the latest one, unless that is this one
    review_changed: bool  # since it was issued; not looked into if there is a newer one

    @property
    def superseded(self) -> bool:
        """Whether it is no longer current, for any reason."""
        return self.newer is not None or self.review_changed or self.withdrawn

    @property
    def withdrawn(self) -> bool:
        """Whether it is a report on a submission that was withdrawn."""
        return isinstance(self.report, Report) and self.report.submission.withdrawn_at is not None

    @property
    def is_synthetic(self) -> bool:
        """Whether its challenge's papers and results are invented, as the demo's are."""
        about = self.report if isinstance(self.report, Summary) else self.report.submission
        return about.challenge.synthetic

    @property
    def noun(self) -> str:
        return "summary" if isinstance(self.report, Summary) else "report"

    def __str__(self) -> str:
        if self.withdrawn:
            return "It no longer stands: its submission was withdrawn."
        if self.newer:
            return f"It is superseded by {self.noun} {self.newer.number} of {self.newer.created_at:%Y-%m-%d}."
        if self.review_changed:
            return (
                f"It is superseded: the review has changed since, and no newer {self.noun} has been issued."
            )
        about = "of this challenge" if isinstance(self.report, Summary) else "on this submission"
        return f"It is the current {self.noun} {about}."


def find_issued(**lookup: Any) -> Report | Summary | None:
    """Return the report or summary with this `uuid` or `sha256`, if this site issued one."""
    return Report.objects.filter(**lookup).first() or Summary.objects.filter(**lookup).first()


def status_of_report(report: Report | Summary) -> ReportStatus:
    """Work out whether a report or summary is still current."""
    latest: Report | Summary | None
    if isinstance(report, Summary):
        latest = report.challenge.summaries.first()
    else:
        latest = report.submission.reports.first()
    if latest != report:
        return ReportStatus(report, newer=latest, review_changed=False)
    if isinstance(report, Summary):
        return ReportStatus(report, newer=None, review_changed=staleness.summary_has_changed(report))
    return ReportStatus(report, newer=None, review_changed=staleness.report_has_changed(report))


def status_of_file(sha256: str) -> ReportStatus | None:
    """Return the status of the PDF with this hash, or None if this site did not issue it."""
    report = find_issued(sha256=sha256)
    return status_of_report(report) if report else None


def _says_the_same(previous: Report, report: Report, data: ReportData) -> bool:
    """Say whether an issued report can stand in for a new one with this data.

    One that calls a personal review's verdicts pending can, since that is still true.
    """
    as_in_an_event = msgspec.structs.replace(data, personal=msgspec.UNSET)
    digest_in_an_event = json_digest([as_in_an_event, report.signing_key, report.review_digest])
    return previous.content_digest in (report.content_digest, digest_in_an_event)
