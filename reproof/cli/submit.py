"""`reproof submit`: check a submission here, upload it to a site, and print its link."""

import json
import shutil
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import typer

from reproof.cli import check_result
from reproof.cli.check_rows import WorkspaceRow
from reproof.cli.client import ApiJob, SiteClient, SiteError
from reproof.cli.terminal import EXIT_FAILED, fail, progress_bar, say, say_error, warn
from workspaces.checks import CheckContext
from workspaces.files.archives import Upload
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.scratch import scratch_folder
from workspaces.files.trees import suffix
from workspaces.progress import Progress, no_progress
from workspaces.readers.discovery import Discovery, discover_workspaces
from workspaces.readers.uploads import open_upload
from workspaces.text.strings import format_count

_MAX_PROBLEMS_SHOWN = 5
_MIN_POLL_SECONDS = 0.2
_MAX_POLL_SECONDS = 3
_POLL_SLOWDOWN = 1.5
_QUICKEST_COMPRESSION = 1
_COMPRESSED_ALREADY = {
    ".gif",
    ".gz",
    ".jpeg",
    ".jpg",
    ".mp4",
    ".parquet",
    ".pdf",
    ".png",
    ".webp",
    ".zip",
    ".zst",
}


def submit_upload(
    path: Path, *, address: str, token: str, paper_id: str, participant: str, strict: bool, as_json: bool
) -> None:
    """Check an upload, send it to the site at `address`, wait for its import and print what came of it."""
    try:
        with SiteClient(address, token) as client, scratch_folder() as scratch:
            slug = client.choose_challenge()
            max_bytes = client.fetch_max_upload_bytes()
            with progress_bar() as progress:
                archive = _check_and_pack(path, scratch, max_bytes, progress, strict=strict)
                progress("Uploading", 0, 0)
                job = client.upload(slug, archive, paper_id=paper_id, participant=participant)
                job = _wait_until_finished(client, job, progress)
    except SiteError as error:
        fail(str(error))
    if as_json:
        typer.echo(json.dumps(job, indent=2))
    else:
        _show_finished_job(job)
    if job["state"] == "failed" or any(workspace["outcome"] == "failed" for workspace in job["workspaces"]):
        sys.exit(EXIT_FAILED)


def _check_and_pack(path: Path, scratch: Path, max_bytes: int, progress: Progress, *, strict: bool) -> Path:
    """Check an upload, and return the file to send."""
    try:
        limits = replace(Limits.from_environment(), upload_bytes=max_bytes)
        with open_upload(path, limits, progress=progress) as upload:
            _check_workspaces(discover_workspaces(upload), strict=strict)
            archive = pack_upload(path, upload, scratch, progress)
        limits.check_upload(archive.stat().st_size)
    except RefusedError as error:
        fail(f"{path}: {error}")
    return archive


def _check_workspaces(discovery: Discovery, *, strict: bool) -> None:
    rows = [
        check_result.describe_workspace(
            workspace, claim_lists=[], anchor_rows=[], paper_id="", context=CheckContext()
        )
        for workspace in discovery.workspaces
    ]
    for row in rows:
        _show_check_summary(row)
    if strict and any(check_result.has_failure(row) for row in rows):
        fail(
            "Nothing was uploaded, since the completion gate or a rule fails. `reproof check` says more.",
            code=EXIT_FAILED,
        )


def _show_check_summary(row: WorkspaceRow) -> None:
    problems = [finding for finding in row["findings"] if finding["severity"] == "problem"]
    parts = [format_count(row["files"], "file"), format_count(len(row["targets"]), "target")]
    if row["completion"]["conditions"]:
        parts.append(f"completion gate: {row['completion']['result']}")
    if broken_rules := check_result.count_broken_rules(row):
        parts.append(f"{format_count(broken_rules, 'own rule')} broken")
    parts.append(format_count(len(problems), "problem"))
    say(f"Checked {row['name']}: {', '.join(parts)}.", err=True)
    for finding in problems[:_MAX_PROBLEMS_SHOWN]:
        warn(f"  {finding['message']} {finding['at']}".rstrip())


def pack_upload(path: Path, upload: Upload, scratch: Path, progress: Progress = no_progress) -> Path:
    """Return the file to send for what was opened at `path`: itself, or a folder's zip in `scratch`.

    Only the files that were read are packed, and so nothing of .git.
    """
    if not path.is_dir():
        return path
    tree = upload.tree
    target = scratch / f"{upload.name}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICKEST_COMPRESSION) as archive:
        for done, name in enumerate(tree):
            progress("Packing", done, len(tree))
            entry = zipfile.ZipInfo(name) if suffix(name) in _COMPRESSED_ALREADY else name  # stored as it is
            with tree.open(name) as file, archive.open(entry, "w", force_zip64=True) as member:
                shutil.copyfileobj(file, member)
    return target


def _wait_until_finished(client: SiteClient, job: ApiJob, progress: Progress) -> ApiJob:
    """Ask after a job, ever less often, and return it once it is done or has failed."""
    say(f"Uploaded. The import goes on if you stop waiting: {job['url']}", err=True)
    seconds = _MIN_POLL_SECONDS
    while job["state"] not in ("done", "failed"):
        progress(job["step"] or "Waiting for the site", job["done"], job["total"])
        client.pause(seconds)
        job = client.fetch_job(job["id"])
        seconds = min(seconds * _POLL_SLOWDOWN, _MAX_POLL_SECONDS)
    return job


def _show_finished_job(job: ApiJob) -> None:
    """Print the submissions' links to standard output, and all else to standard error."""
    if job["error"]:
        say_error(job["error"])
    for workspace in job["workspaces"]:
        if workspace["outcome"] == "failed":
            say_error(f"{workspace['name']} failed: {workspace['message']}")
            continue
        outcome = "was there already" if workspace["outcome"] == "duplicate" else "is imported"
        say(f"{workspace['name']} {outcome}, as revision {workspace['revision_number']}.", err=True)
        if workspace["message"]:
            warn(workspace["message"])
        say(workspace["url"])
    warn(*job["notes"])
