"""`reproof check`: read and check an upload, with no database, storing nothing."""

import json
from pathlib import Path
from typing import Annotated

import typer

from reproof.cli.terminal import fail, progress_bar, read_file, say


def check(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A folder, zip, tar or trace.")],
    claims: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Official claims to match pages to.")
    ] = None,
    anchors: Annotated[Path | None, typer.Option(metavar="FILE", help="Anchors to apply.")] = None,
    paper: Annotated[str, typer.Option(metavar="ID", help="Whose claims and anchors to use.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 on a failed gate, rule or anchor.")
    ] = False,
) -> None:
    """Read and check a submission. Exits with 0 if it was read and 2 if it was refused."""
    from reproof.cli import check_result, check_text
    from reviews.sheets.anchors import read_anchors
    from reviews.sheets.claims import read_claims
    from reviews.sheets.files import MAX_BYTES, SheetError
    from workspaces.archives import open_upload
    from workspaces.discovery import discover
    from workspaces.limits import Limits, RefusedError

    reading = claims
    try:
        claim_lists = read_claims(read_file(claims, MAX_BYTES)) if claims else []
        reading = anchors
        anchor_rows = read_anchors(read_file(anchors, MAX_BYTES)) if anchors else []
    except SheetError as error:
        fail(*(f"{reading}: {problem}" for problem in error.problems))
    try:
        with (
            progress_bar() as progress,
            open_upload(path, Limits.from_environment(), progress=progress) as upload,
        ):
            discovery = discover(upload)
            rows = [
                check_result.describe(found, claim_lists, anchor_rows, paper)
                for found in discovery.workspaces
            ]
    except RefusedError as error:
        fail(f"{path}: {error}")
    if as_json:
        typer.echo(json.dumps({"workspaces": rows, "notes": discovery.notes}, indent=2, allow_nan=False))
    else:
        for row in rows:
            check_text.show(row)
    for note in discovery.notes:
        say(note, colour="yellow", err=True)
    raise typer.Exit(1 if strict and any(map(check_result.has_failure, rows)) else 0)
