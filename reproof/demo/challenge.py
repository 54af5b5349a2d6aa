"""Make the demo's challenge, through the same functions as any real one."""

import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import PermissionDenied
from django.db import transaction

from reproof.demo import model, people, review, rubric
from reproof.demo.papers import ANCHORS, claims_table, paper_pdfs
from reproof.demo.submissions import FLOWS_WORKSPACE, SUBMISSIONS, DemoSubmission
from reviews.challenges import challenges
from reviews.errors import ActionError
from reviews.jobs import retries, running
from reviews.models import Challenge, Job, User
from reviews.models.challenges import DEMO_SLUG
from reviews.papers import loading, papers
from reviews.reports import issuing
from reviews.submissions import imports

_GUIDANCE = "This challenge is synthetic. Its papers, teams, reviewers and model were made up for the demo."


def load_demo(owner: User) -> Challenge:
    """Return the demo's challenge, making it if there is none. One that exists stays as its visitor left it.

    It is made in one transaction, so a start that is interrupted leaves nothing half made, and a second
    start waits for the first. Its report is left to the job runner, so that the first page need not wait.
    """
    with transaction.atomic():
        challenge = challenges.find_challenge(DEMO_SLUG) or _make_challenge(owner)
    job = first_report_job(challenge)
    if job and job.has_failed and not job.was_cancelled:  # Pango may have been installed since
        with suppress(ActionError, PermissionDenied):  # whatever the visitor has changed, the demo starts
            retries.retry_job(owner, job)
    return challenge


def first_report_job(challenge: Challenge) -> Job | None:
    """Return the job that issues the demo's report. The demo of an earlier release may have none."""
    return challenge.jobs.filter(kind=issuing.REPORT_JOB.name).order_by("pk").first()


def _make_challenge(owner: User) -> Challenge:
    challenge = challenges.create_challenge(owner, "Demo challenge", slug=DEMO_SLUG, synthetic=True)
    challenges.set_policy(owner, challenge, guidance=_GUIDANCE, public=True, allows_reruns=True)
    _load_papers(owner, challenge)
    people.add_people(owner, challenge)
    for submission in SUBMISSIONS:
        _import_submission(owner, challenge, submission)
    model.load_opinions(owner, challenge)
    model.file_leads(owner, challenge)
    rubric.load_and_grade_rubric(owner, challenge)
    review.review_part_of_the_challenge(owner, challenge)
    issuing.start_report_job(owner, FLOWS_WORKSPACE.stored_in(challenge))
    return challenge


def _load_papers(owner: User, challenge: Challenge) -> None:
    """Load the demo's claims and anchors, and give each paper its PDF."""
    for kind, text in (("claims", claims_table()), ("anchors", ANCHORS)):
        sheet = loading.Sheet(kind, f"{kind}.csv", text.encode())
        loading.load_sheet(owner, challenge, sheet, reason="Written for the demo", here=True)
    for paper_id, pdf in paper_pdfs().items():
        papers.attach_pdf(owner, challenge.papers.get(public_id=paper_id), pdf)


def _import_submission(owner: User, challenge: Challenge, submission: DemoSubmission) -> None:
    """Zip one of the demo's submissions, and import it as an organizer would."""
    with tempfile.TemporaryDirectory() as scratch:
        zip_path = Path(scratch, submission.archive_name)
        with zipfile.ZipFile(zip_path, "w") as archive:
            for path, data in submission.build_files().items():
                archive.writestr(path, data)
        job = imports.start_import(
            owner, challenge, zip_path, paper_id=submission.paper.id, participant=submission.team
        )
        running.perform_job(job)
    refusals = [work.message for work in imports.workspace_results(job) if work.outcome == "failed"]
    if job.error or refusals:
        raise ActionError(f"The demo could not be loaded: {job.error or refusals[0]}")
