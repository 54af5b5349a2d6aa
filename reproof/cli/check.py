"""`reproof check`: read and check an upload, with no database, storing nothing."""

import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from reproof.cli import check_result, check_text
from reproof.cli.terminal import EXIT_FAILED, fail, progress_bar, read_file, refuse_file, warn
from reviews.papers.anchors_file import read_anchors
from reviews.papers.claims_file import read_claims
from reviews.sheets.files import MAX_BYTES, SheetError
from workspaces.checks import CheckContext, RevisionContents
from workspaces.files.limits import MAX_PAPER_BYTES, Limits, RefusedError
from workspaces.garbage import collect_garbage_seldom
from workspaces.progress import Progress
from workspaces.readers.discovery import Discovery, discover_workspaces
from workspaces.readers.uploads import open_upload

SheetEntry = TypeVar("SheetEntry")

_MAX_PDF_HEADER_OFFSET = 1024  # a PDF may have other bytes before its header


def check_upload(
    path: Path,
    *,
    claims_file: Path | None,
    anchors_file: Path | None,
    paper_id: str,
    previous_path: Path | None,
    pdf_file: Path | None,
    as_json: bool,
    strict: bool,
    fail_on: str | None,
) -> None:
    """Check each workspace of an upload, and print what was found."""
    collect_garbage_seldom()
    claim_lists = _read_sheet(claims_file, read_claims) if claims_file else []
    anchor_rows = _read_sheet(anchors_file, read_anchors) if anchors_file else []
    paper_pdf = _read_pdf(pdf_file) if pdf_file else None

    with progress_bar() as progress, ExitStack() as open_uploads:
        discovery = _open_and_discover(path, open_uploads, progress)
        previous_revision = None
        if previous_path:
            previous_discovery = _open_and_discover(previous_path, open_uploads, progress)
            previous_revision = _revision_to_compare(previous_discovery, discovery)
        context = CheckContext(paper_pdf=paper_pdf, previous=previous_revision)
        rows = [
            check_result.describe_workspace(workspace, claim_lists, anchor_rows, paper_id, context)
            for workspace in discovery.workspaces
        ]

    if as_json:
        print(json.dumps({"workspaces": rows, "notes": discovery.notes}, indent=2, allow_nan=False))
    else:
        for row in rows:
            check_text.show_workspace(row)
    warn(*discovery.notes)
    if strict and any(check_result.has_failure(row) for row in rows):
        sys.exit(EXIT_FAILED)
    if fail_on and any(check_result.has_finding_as_grave_as(row, fail_on) for row in rows):
        sys.exit(EXIT_FAILED)


def _read_sheet(file: Path, read: Callable[[bytes], list[SheetEntry]]) -> list[SheetEntry]:
    try:
        return read(read_file(file, MAX_BYTES))
    except SheetError as error:
        refuse_file(file, error.problems)


def _read_pdf(file: Path) -> bytes:
    pdf = read_file(file, MAX_PAPER_BYTES)
    if b"%PDF-" not in pdf[:_MAX_PDF_HEADER_OFFSET]:
        fail(f"{file}: this is not a PDF.")
    return pdf


def _open_and_discover(path: Path, open_uploads: ExitStack, progress: Progress) -> Discovery:
    """Find an upload's workspaces, whose files can be read until `open_uploads` is closed."""
    try:
        upload = open_uploads.enter_context(open_upload(path, Limits.from_environment(), progress=progress))
        return discover_workspaces(upload)
    except RefusedError as error:
        fail(f"{path}: {error}")


def _revision_to_compare(previous: Discovery, current: Discovery) -> RevisionContents | None:
    """Read the one workspace of `--previous`, or exit if either upload holds several."""
    if not previous.workspaces:
        return None
    if len(previous.workspaces) + len(current.workspaces) > 2:
        fail("--previous compares one workspace with one other.")
    workspace = previous.workspaces[0]
    return RevisionContents(workspace.tree, workspace.read())
