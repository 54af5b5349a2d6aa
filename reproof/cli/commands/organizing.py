"""The commands that work on a challenge: `import`, `load`, `judge`, `export`, `report` and `digest`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from reproof.cli.commands.options import ChallengeName, UseDemo
from reproof.cli.opening import open_existing_site, open_site
from reproof.cli.terminal import fail


def import_(
    name: ChallengeName,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH...", help="Folders, zips, tars, traces, or https addresses of git repositories."
        ),
    ] = None,
    paper: Annotated[str, typer.Option(metavar="ID", help="The paper, whatever the files say.")] = "",
    participant: Annotated[str, typer.Option(metavar="NAME", help="Who submitted.")] = "",
    space: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A Hugging Face Space, as owner/name[@commit].")
    ] = None,
    spaces: Annotated[Path | None, typer.Option(metavar="FILE", help="A list of Spaces.")] = None,
    ref: Annotated[
        str, typer.Option("--ref", metavar="REF", help="A repository's branch, tag or commit.")
    ] = "",
    folder: Annotated[
        str, typer.Option("--folder", metavar="FOLDER", help="Fetch only this folder of a repository.")
    ] = "",
    preview: Annotated[bool, typer.Option("--preview", help="List the works, and import nothing.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="FOLDER", help="Import only this work. May be repeated.")
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="FOLDER", help="Leave this work out. May be repeated.")
    ] = None,
    merge: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FOLDER,...", help="Import these works, or all in one folder, as one. May be repeated."
        ),
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Choose a repository's works as at its last import.")
    ] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Try only the challenge's failures again.")] = False,
    demo: UseDemo = False,
) -> None:
    """Import every workspace found, creating the challenge if it is new. Exits with 1 if any failed."""
    has_source = any([paths, space, spaces])
    has_choice = any([only, skip, merge, again])
    if retry and any([has_source, has_choice, paper, participant, ref, folder, preview]):
        fail("--retry takes nothing else: each failure is tried as it was first given.")
    if not (retry or has_source):
        fail("Give a PATH, a git address, --space ID, --spaces FILE or --retry.")
    if preview and has_choice:
        fail("--preview lists every work. Give --only, --skip, --merge and --again without it.")
    with open_site(demo=demo):
        from reproof.cli import import_ as importing  # noqa: PLC0415 - needs Django set up

        if retry:
            importing.retry_imports(name)
            return
        sources = importing.read_sources(paths or [], space or [], spaces, ref=ref, folder=folder)
        if preview:
            importing.preview_sources(sources, paper_id=paper, participant=participant)
        else:
            choice = importing.read_choice(only or [], skip or [], merge or [])
            importing.import_sources(
                name, sources, choice, paper_id=paper, participant=participant, again=again
            )


def load(
    name: ChallengeName,
    kind: Annotated[
        Literal["claims", "anchors", "rubric", "judge", "people"],
        typer.Argument(metavar="KIND", help="claims, anchors, rubric, judge or people."),
    ],
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="CSV or xlsx; for claims, JSON too; for a rubric or a judge, JSON."
        ),
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how it is read, and change nothing.")
    ] = False,
    paper: Annotated[str, typer.Option(metavar="ID", help="The paper, if the file does not name it.")] = "",
    reason: Annotated[str, typer.Option(help="Why earlier versions change.")] = "",
    participant: Annotated[str, typer.Option(metavar="NAME", help="Whose work a judge graded.")] = "",
    demo: UseDemo = False,
) -> None:
    """Load official claims, anchors, a rubric, a judge's grades or people: all of the file, or none of it."""
    with open_site(demo=demo):
        from reproof.cli.load import load_file  # noqa: PLC0415 - needs Django set up

        load_file(name, kind, file, paper_id=paper, reason=reason, participant=participant, dry_run=dry_run)


def judge(
    name: ChallengeName,
    budget: Annotated[
        int | None, typer.Option(min=1, metavar="TOKENS", help="Stop before spending more than this.")
    ] = None,
    paper: Annotated[str, typer.Option(metavar="ID", help="Only this paper's submissions.")] = "",
    only: Annotated[
        Literal["claims", "rubrics", "leads"] | None, typer.Option(help="Only one kind of question.")
    ] = None,
    leads: Annotated[
        bool, typer.Option("--leads", help="Also ask for leads, in a second question on each case.")
    ] = False,
    decided: Annotated[
        bool, typer.Option("--decided", help="Only what people have decided or graded.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Ask anew wherever the evidence has changed.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the estimate, and send nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="In a terminal, do not ask before sending.")] = False,
    demo: UseDemo = False,
) -> None:
    """Ask the model at REPROOF_MODEL_URL for its opinions. Exits with 1 if any question is left open."""
    with open_existing_site(demo=demo):
        from reproof.cli.judge import ask_for_opinions  # noqa: PLC0415 - needs Django set up

        kinds: list[str] = [only] if only else ["claims", "rubrics"]
        ask_for_opinions(
            name,
            kinds=[*kinds, "leads"] if leads else kinds,
            paper_id=paper,
            only_decided=decided,
            again=again,
            budget=budget,
            dry_run=dry_run,
            is_confirmed=yes,
        )


def export(
    name: ChallengeName,
    kind: Annotated[
        Literal["cases", "leaderboard", "grades", "leads"],
        typer.Argument(metavar="KIND", help="cases, leaderboard, grades or leads."),
    ],
    file_format: Annotated[Literal["csv", "json"], typer.Option("--format")] = "csv",
    demo: UseDemo = False,
) -> None:
    """Write a challenge's cases, leaderboard, rubric grades or leads to standard output, in UTF-8."""
    with open_existing_site(demo=demo):
        from reproof.cli.export import print_export  # noqa: PLC0415 - needs Django set up

        print_export(name, kind, file_format)


def report(
    name: ChallengeName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the PDFs.")],
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sign with this PKCS#12 file from now on.")
    ] = None,
    passphrase: Annotated[str, typer.Option(envvar="REPROOF_KEY_PASSPHRASE", help="The key file's.")] = "",
    summary: Annotated[
        bool, typer.Option("--summary", help="Write the challenge's summary instead.")
    ] = False,
    demo: UseDemo = False,
) -> None:
    """Write one signed PDF for each submission. Exits with 1 if any failed."""
    with open_existing_site(demo=demo):
        from reproof.cli.report import write_pdfs  # noqa: PLC0415 - needs Django set up

        write_pdfs(name, out, key_file=key, passphrase=passphrase, as_summary=summary)


def digest(
    name: Annotated[
        str, typer.Argument(metavar="[CHALLENGE]", help="Only those for whom something waits in this one.")
    ] = "",
    force: Annotated[bool, typer.Option("--force", help="Even to those who have had today's.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say who would get one, and send nothing.")
    ] = False,
    demo: UseDemo = False,
) -> None:
    """E-mail each person what waits for them, at most once a day. Exits with 1 if an address was refused."""
    with open_site(demo=demo):
        from reproof.cli.digest import mail_digests  # noqa: PLC0415 - needs Django set up

        mail_digests(name, force=force, dry_run=dry_run)
