"""Check that everything which the database names is there and unchanged. Nothing is written."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from django.db import IntegrityError, connection

from reviews.jobs import kept_uploads
from reviews.models import Job, Report, Rerun, Submission, Summary
from reviews.reports import issuing, signing_keys
from reviews.reports.pdf import signatures
from reviews.upkeep import stored_files
from workspaces.models import Snapshot
from workspaces.progress import Progress, no_progress
from workspaces.storage import store


@dataclass(frozen=True)
class SiteCheck:
    """How much of a site was checked, and what is wrong with it."""

    files: int
    reports: int  # and summaries
    unused: int  # stored files that previews, failed imports and rebuilt indexes left; harmless
    problems: list[str]
    bad_files: dict[str, stored_files.NeededFile]  # those that are missing or damaged, by hash


def check_site(progress: Progress = no_progress) -> SiteCheck:
    """Check the database, the keys, the kept uploads, the stored files and the reports' signatures."""
    progress("Checking the database", 0, 0)
    problems = [*_database_problems(), *_key_problems(), *_upload_problems()]
    # Listed before the files are, so that the file of each is among those that are checked.
    documents: list[Report | Summary] = [
        *Report.objects.filter(submission__purged_at=None),
        *Summary.objects.all(),
    ]
    needed_files = stored_files.needed_files()
    faults = _find_faults(needed_files, progress)
    still_needed = stored_files.needed_files() if faults else {}  # a purge may have run meanwhile
    bad_files = {sha256: still_needed[sha256] for sha256 in faults if sha256 in still_needed}
    for sha256, file in bad_files.items():
        problems.append(f"{faults[sha256].capitalize()}: {file.description} ({sha256}).")
    for done, document in enumerate(documents):
        progress("Verifying reports", done, len(documents))
        if document.sha256 not in faults:
            problems += _signature_problems(document)
    return SiteCheck(
        files=len(needed_files),
        reports=len(documents),
        unused=sum(1 for sha256 in store.list_blobs() if sha256 not in needed_files),
        problems=problems,
        bad_files=bad_files,
    )


def _database_problems() -> Iterator[str]:
    if connection.vendor == "sqlite":  # PostgreSQL lets no key dangle, and checks its own pages
        yield from _sqlite_problems()
    for snapshot in Snapshot.objects.iterator(chunk_size=stored_files.SNAPSHOTS_PER_QUERY):
        if snapshot.tree.digest != snapshot.digest:
            yield f"The list of files of workspace {snapshot} no longer matches its digest."
    for pk in Submission.objects.exclude(revisions__is_latest=True).values_list("pk", flat=True):
        yield f"Submission {pk} has no latest revision."
    for pk in Rerun.objects.finished().filter(snapshot=None).values_list("pk", flat=True):
        yield f"Rerun {pk} has finished, but has no report."


def _sqlite_problems() -> Iterator[str]:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA integrity_check")
        for (line,) in cursor.fetchall():
            if line != "ok":
                yield f"The database is damaged: {line}"
    try:
        connection.check_constraints()
    except IntegrityError as error:
        yield str(error)


def _key_problems() -> Iterator[str]:
    keyring = issuing.site_keyring()
    present_keys = keyring.trusted()
    for key in sorted(present_keys):
        if not keyring.is_intact(key):
            yield f"The files of the signing key {key[:16]}… are damaged or incomplete."
    expected_keys = {keyring.current(), *signing_keys.missing_keys()} - {""}
    for key in sorted(expected_keys - present_keys):
        yield f"The signing key {key[:16]}… is not in the keys folder."


def _upload_problems() -> Iterator[str]:
    unfinished_jobs = Job.objects.unfinished().with_upload()
    for job in list(unfinished_jobs):
        # A job that has finished meanwhile has rightly deleted its upload.
        if not kept_uploads.has_upload(job) and unfinished_jobs.filter(pk=job.pk).exists():
            yield f"Missing: the upload of job {job.pk}."


def _find_faults(hashes: Collection[str], progress: Progress) -> dict[str, store.BlobFault]:
    """Read each stored file through, and return what is wrong with the bad ones, by hash."""
    faults = {}
    for done, sha256 in enumerate(hashes):
        progress("Checking files", done, len(hashes))
        if fault := store.find_blob_fault(sha256):
            faults[sha256] = fault
    return faults


def _signature_problems(document: Report | Summary) -> Iterator[str]:
    """Yield a problem unless the stored PDF is validly signed, and is the one that its row describes."""
    try:
        with store.open_original(document.sha256) as file:
            verification = signatures.verify_pdf(file.read(), issuing.site_keyring().trusted())
    except FileNotFoundError:  # it was there a moment ago, so it has been purged
        return
    if isinstance(document, Summary):
        name = f"{document} of {document.challenge}"
        workspace_digest = None
    else:
        name = f"{document} on submission {document.submission_id}"
        digests = Snapshot.objects.values_list("digest", flat=True)
        workspace_digest = digests.get(workspaces=document.revision.workspace_id)
    if verification.status != signatures.SignatureStatus.VALID:
        yield f"{name}: {verification.status}. {verification.message}"
        return
    signed_data = verification.heading
    matches_its_row = (
        verification.key == document.signing_key
        and signed_data.report.id == str(document.uuid)
        and signed_data.workspace.digest == workspace_digest
    )
    if not matches_its_row:
        yield f"{name} is authentic, but is not the one that the database describes."
