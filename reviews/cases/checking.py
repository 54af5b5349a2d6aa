"""Run the checks on a revision, and store what they find."""

from collections.abc import Iterator
from dataclasses import replace

from django.db import transaction

from reviews import access
from reviews.cases import changes, findings, likeness, origins, traces
from reviews.cases.refreshing import refresh_derived
from reviews.models import Finding, Revision, Submission
from workspaces import checks
from workspaces.evidence import model
from workspaces.storage import store
from workspaces.text.masking import mask
from workspaces.text.strings import one_line

MAX_REVISIONS_COMPARED = 10
_MAX_SUBJECT_LENGTH = 1000


def check_revision(revision: Revision) -> None:
    """Replace a revision's findings. The slow part holds no lock, so call this outside a transaction."""
    submission = revision.submission
    workspace = revision.workspace
    context = _check_context(revision)
    revision_traces = traces.traces_of_revision(revision)
    revision.origins_sha256, about_origins = origins.find_and_store_origins(revision, revision_traces)
    noticed = [
        *workspace.evidence.findings,
        *workspace.analyse().findings,
        *checks.run_context_checks(workspace.checked, context),
        *_findings_against_older_revisions(revision),
        *traces.findings_in_traces(revision_traces),
        *about_origins,
    ]
    signature = likeness.signature_of(revision, context.claims)
    with transaction.atomic():
        access.lock_challenge(submission.challenge)  # findings of likeness touch two submissions
        submission.lock()
        its_row = Revision.objects.filter(pk=revision.pk)
        outcome = {"checked": True, "origins_sha256": revision.origins_sha256}
        is_latest = its_row.filter(is_latest=True).update(**outcome, signature=signature)
        revision.findings.all().delete()
        new_findings = [_stored_finding(revision, finding) for finding in noticed]
        if is_latest:
            Finding.objects.filter(other=submission, revision__is_latest=True).delete()
            new_findings += _findings_of_likeness(revision, signature)
        else:
            its_row.update(**outcome)
        Finding.objects.bulk_create(new_findings, ignore_conflicts=True, batch_size=200)
        for touched in {revision, *(finding.revision for finding in new_findings)}:
            refresh_derived(changes.FindingsChanged(touched))


def previous_revision(revision: Revision) -> Revision | None:
    if revision.number == 1:
        return None
    return revision.submission.revisions.filter(number=revision.number - 1).first()


def revision_contents(revision: Revision) -> checks.RevisionContents:
    """Return a revision as the checks take it: its files and their evidence."""
    return checks.RevisionContents(revision.workspace.tree, revision.workspace.evidence)


def _contents_to_compare(older: Revision, revision: Revision) -> checks.RevisionContents:
    """Return an older revision as read with a newer one's write-up, so that only changed files show."""
    chosen = revision.workspace.chosen_write_up
    if not chosen or chosen == older.workspace.chosen_write_up or chosen not in older.workspace.tree:
        return revision_contents(older)
    return checks.RevisionContents(older.workspace.tree, older.workspace.read_with_write_up(chosen))


def _check_context(revision: Revision) -> checks.CheckContext:
    """Return what the checks compare a revision with: its paper, the claims and the previous revision."""
    paper = revision.submission.paper
    previous = previous_revision(revision)
    return checks.CheckContext(
        claims=[entry.text for entry in paper.current_claims] if paper else (),
        paper_pdf=store.read_blob(paper.pdf_sha256) if paper and paper.pdf_sha256 else None,
        previous=_contents_to_compare(previous, revision) if previous else None,
    )


def _findings_against_older_revisions(revision: Revision) -> Iterator[model.Finding]:
    """Compare with the revisions before the previous one, so that a trivial upload hides no change."""
    if revision.number <= 2:
        return
    workspace = revision.workspace
    earlier = revision.submission.revisions.filter(number__lt=revision.number - 1)
    # The first revision is compared however many follow it.
    chosen = {*earlier.order_by("-number")[:MAX_REVISIONS_COMPARED], *earlier.filter(number=1)}
    for older in sorted(chosen, key=lambda other: -other.number):
        context = checks.CheckContext(previous=_contents_to_compare(older, revision))
        for finding in checks.run_context_checks(workspace.checked, context):
            yield replace(finding, message=f"Against revision {older.number}: {finding.message}")


def _findings_of_likeness(revision: Revision, signature: bytes) -> Iterator[Finding]:
    """Yield a finding on each side of every near-identical pair that this revision is part of."""
    for twin, share in likeness.index_and_find_twins(revision, signature):
        yield _stored_finding(
            revision, likeness.near_identical_finding(twin.submission, share), twin.submission
        )
        yield _stored_finding(
            twin, likeness.near_identical_finding(revision.submission, share), revision.submission
        )


def _stored_finding(revision: Revision, finding: model.Finding, other: Submission | None = None) -> Finding:
    """Return an unsaved row for a finding, with likely secrets masked. `other` is what it resembles."""
    finding = replace(finding, message=mask(finding.message))
    return Finding(
        revision=revision,
        key=findings.digest_of_parts(finding.key),
        code=finding.code,
        severity=finding.severity,
        message=finding.message,
        at=finding.at,
        subject=one_line(finding.subject, _MAX_SUBJECT_LENGTH),
        targets=list(finding.targets),
        other=other,
    )
