"""The commands that work on a computer with no site: `check`, `rerun`, `submit`, `verify` and `score`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from reproof.cli.commands.options import UploadPath


class FailingSeverity(StrEnum):
    """What `--fail-on` may name."""

    WARNING = "warning"
    PROBLEM = "problem"


def check(
    path: UploadPath,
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
        bool, typer.Option("--strict", help="Exit with 1 on a failed completion gate, own rule or anchor.")
    ] = False,
    fail_on: Annotated[
        FailingSeverity | None,
        typer.Option("--fail-on", help="Exit with 1 on a finding of this severity or a graver one."),
    ] = None,
) -> None:
    """Read and check a submission. Exits with 0 if it was read and 2 if it was refused."""
    from reproof.cli.check import check_upload  # noqa: PLC0415 - slow to load

    check_upload(
        path,
        claims_file=claims,
        anchors_file=anchors,
        paper_id=paper,
        previous_path=previous,
        pdf_file=paper_pdf,
        as_json=as_json,
        strict=strict,
        fail_on=fail_on.value if fail_on else None,
    )


def rerun(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A folder, zip or tar. It is never changed.")],
    command: Annotated[
        str,
        typer.Option(metavar="TEXT", help="What to run at its top: a shell command, or a notebook's path."),
    ],
    output: Annotated[
        list[str],
        typer.Option(metavar="FILE...", help="Files or folders that it writes, from the top of PATH."),
    ],
    package: Annotated[
        list[str] | None, typer.Option(metavar="NAME...", help="Packages to install, such as numpy==2.3.1.")
    ] = None,
    seconds: Annotated[int, typer.Option(metavar="N", help="The time limit.")] = 300,
    probe: Annotated[
        bool, typer.Option("--probe", help="Also break the code on purpose, to see which results notice.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Run a submission's command in a sandbox and compare its outputs. Exits with 0 if there is a report."""
    from reproof.cli.rerun import rerun_command  # noqa: PLC0415 - slow to load

    rerun_command(
        path,
        command=command,
        outputs=output,
        packages=package or [],
        seconds=seconds,
        probe=probe,
        as_json=as_json,
    )


def submit(
    path: UploadPath,
    to: Annotated[
        str, typer.Option(metavar="URL", help="The challenge's page, or the site if you submit to only one.")
    ],
    token: Annotated[str, typer.Option(envvar="REPROOF_TOKEN", help="A personal token of that site.")] = "",
    paper: Annotated[str, typer.Option(metavar="ID", help="The paper, whatever the files say.")] = "",
    participant: Annotated[str, typer.Option(metavar="NAME", help="Who submitted. For organizers.")] = "",
    strict: Annotated[
        bool, typer.Option("--strict", help="Upload nothing if the completion gate or an own rule fails.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the finished job as JSON.")] = False,
) -> None:
    """Check a submission, upload it and print its link. Exits with 1 if the site could not import it."""
    from reproof.cli.submit import submit_upload  # noqa: PLC0415 - slow to load

    submit_upload(
        path, address=to, token=token, paper_id=paper, participant=participant, strict=strict, as_json=as_json
    )


def verify(
    pdf: Annotated[Path, typer.Argument(metavar="PDF")],
    cert: Annotated[Path | None, typer.Option(metavar="FILE", help="Trust only this certificate.")] = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The files it should be about.")
    ] = None,
) -> None:
    """Exit with 0 only if a report is unaltered, wholly signed by a trusted key and about the given files."""
    from reproof.cli.verify import verify_report  # noqa: PLC0415 - slow to load

    verify_report(pdf, certificate_file=cert, workspace_path=workspace)


def score(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="An AgentActionBench or PaperBench JSON file.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a rubric or a judge's grades, stage by stage. Exits with 2 if the file is refused."""
    from reproof.cli.score import score_file  # noqa: PLC0415 - slow to load

    score_file(file, as_json=as_json)
