"""Issue signed reports, and say whether one still stands."""

import uuid
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from reviews.domain import access, decisions, jobs, report_data
from reviews.domain.errors import ActionError
from reviews.models import AuditEntry, Job, Report, Submission, User
from reviews.reports import keys, signatures, typesetting
from workspaces import store
from workspaces.archives import Progress


@dataclass(frozen=True)
class Standing:
    report: Report
    newer: Report | None
    review_changed: bool

    @property
    def superseded(self) -> bool:
        return bool(self.newer) or self.review_changed

    def __str__(self) -> str:
        if self.newer:
            return f"It is superseded by report {self.newer.number} of {self.newer.created_at:%Y-%m-%d}."
        if self.review_changed:
            return "It is superseded: the review has changed since, and no newer report has been issued."
        return "It is the current report on this submission."


def keyring() -> keys.Keyring:
    return keys.Keyring(settings.KEYS_DIR)


def start(user: User, submission: Submission, *, here: bool = False) -> Job:
    access.require_reviewer(user, submission)
    if not access.reportable_by(user).filter(pk=submission.pk).exists():
        raise PermissionDenied(
            "A report shows other verdicts. First give your own on the claims that have one."
        )
    title = f"Report on {submission}"
    asked = {"submission": submission.pk, "site_key": keyring().site_key()}
    return jobs.create(user, submission.challenge, Job.Kind.REPORT, title, here=here, **asked)


def run(job: Job, progress: Progress) -> dict[str, Any]:
    """If the last report already says all that there is to say, it is the result, and no other is issued."""
    submission = Submission.objects.get(pk=job.payload["submission"])
    if (key := job.payload.get("site_key")) and key not in keyring().trusted():
        raise ActionError("This worker lacks the site's signing key. Share the keys folder with it.")
    progress("Typesetting and signing", 0, 0)
    try:
        while (report := _issue(job.author, submission)) is None:
            pass
    except (typesetting.TypesettingError, keys.UnusableKeyError) as error:
        raise ActionError(str(error)) from error
    return {"report": str(report.uuid)}


def _issue(user: User, submission: Submission) -> Report | None:
    """None if someone else issued a report meanwhile."""
    with transaction.atomic():
        submission.lock()
        revision, previous = submission.latest, submission.reports.first()
        data, key = report_data.build(revision), submission.challenge.signing_key or keyring().site_key()
        report = Report(
            author=user,
            uuid=uuid.uuid4(),
            submission=submission,
            revision=revision,
            number=previous.number + 1 if previous else 1,
            signing_key=key,
            review_digest=report_data.review_digest(revision),
            released=decisions.all_released(revision),
        )
    report.content_digest = report_data.digest([data, key, report.review_digest])
    if previous and previous.content_digest == report.content_digest:
        return previous
    data["report"] = {
        "id": str(report.uuid),
        "number": report.number,
        "issued_at": timezone.now().isoformat(timespec="seconds"),
        "issued_by": str(user),
        "supersedes": previous and str(previous.uuid),
        "signer": keys.name_of(keyring().certificate(key)),
        "certificate_sha256": key,
        "verify_at": settings.SITE_URL and settings.SITE_URL + reverse("report", args=[report.uuid]),
    }
    pdf, report.warnings = typesetting.typeset(data, revision.workspace.tree, revision.workspace.evidence)
    report.sha256 = store.put_bytes(signatures.sign(pdf, keyring(), key)).sha256
    with transaction.atomic():
        submission.lock()
        if submission.reports.first() != previous:
            return None
        report.save()
        AuditEntry.write(user, submission.challenge, "report.issued", report, sha256=report.sha256)
    return report


def standing(report: Report) -> Standing:
    latest = report.submission.reports.first()
    changed = report_data.review_digest(report.submission.latest) != report.review_digest
    return Standing(report, None if latest == report else latest, changed)


def standing_of_file(sha256: str) -> Standing | None:
    report = Report.objects.filter(sha256=sha256).first()
    return standing(report) if report else None
