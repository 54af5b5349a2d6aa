"""`reproof check`: read and check an upload, with no database, storing nothing."""

import json
from contextlib import ExitStack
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
    previous: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The revision before this one.")
    ] = None,
    paper_pdf: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The paper, for its figures.")
    ] = None,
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
    from workspaces.checks import Context, Revision
    from workspaces.discovery import Discovery, discover
    from workspaces.limits import MAX_PAPER_BYTES, Limits, RefusedError

    reading = claims
    try:
        claim_lists = read_claims(read_file(claims, MAX_BYTES)) if claims else []
        reading = anchors
        anchor_rows = read_anchors(read_file(anchors, MAX_BYTES)) if anchors else []
    except SheetError as error:
        fail(*(f"{reading}: {problem}" for problem in error.problems))
    pdf = read_file(paper_pdf, MAX_PAPER_BYTES) if paper_pdf else None
    if pdf is not None and b"%PDF-" not in pdf[:1024]:
        fail(f"{paper_pdf}: this is not a PDF.")
    with ExitStack() as stack:
        progress = stack.enter_context(progress_bar())

        def opened(source: Path) -> Discovery:
            try:
                upload = open_upload(source, Limits.from_environment(), progress=progress)
                return discover(stack.enter_context(upload))
            except RefusedError as error:
                fail(f"{source}: {error}")

        discovery, earlier = opened(path), opened(previous).workspaces if previous else []
        if earlier and len(earlier) + len(discovery.workspaces) > 2:
            fail("--previous compares one workspace with one other.")
        before = Revision(earlier[0].tree, earlier[0].read()) if earlier else None
        context = Context(paper_pdf=pdf, previous=before)
        rows = [
            check_result.describe(found, claim_lists, anchor_rows, paper, context)
            for found in discovery.workspaces
        ]
    if as_json:
        typer.echo(json.dumps({"workspaces": rows, "notes": discovery.notes}, indent=2, allow_nan=False))
    else:
        for row in rows:
            check_text.show(row)
    for note in discovery.notes:
        say(note, colour="yellow", err=True)
    raise typer.Exit(1 if strict and any(map(check_result.has_failure, rows)) else 0)
