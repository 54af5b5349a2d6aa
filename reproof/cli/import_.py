"""`reproof import`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from reproof.cli import site
from reproof.cli.challenge import Name, create
from reproof.cli.terminal import progress_bar, say


def import_(
    name: Name,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Folders, zips, tars or traces.")],
    paper: Annotated[str, typer.Option(metavar="ID", help="The paper, whatever the files say.")] = "",
    participant: Annotated[str, typer.Option(metavar="NAME", help="Who submitted.")] = "",
    demo: site.Demo = False,
) -> None:
    """Import every workspace found, creating the challenge if it is new. Exits with 1 if any failed."""
    with site.opened(demo=demo):
        from reviews.domain import challenges, imports, jobs, people

        owner, totals = people.site_owner(), Counter[str]()
        challenge = challenges.find(name) or create(name)
        for path in paths:
            with progress_bar() as progress:
                job = imports.start(owner, challenge, path, paper_id=paper, participant=participant)
                jobs.perform(job, imports.run, progress)
            for found in job.result.get("workspaces") or [{"outcome": "failed", "message": job.error}]:
                totals[found["outcome"]] += 1
                if found["outcome"] == "failed":
                    say(
                        f"failed     {path} {found.get('name', '')}: {found['message']}",
                        colour="red",
                        err=True,
                    )
                    continue
                say(
                    f"{found['outcome']:<10} {found['name']}: submission {found['submission']}, "
                    f"revision {found['revision']}, by {found['participant']}"
                )
                if found["message"]:
                    say(f"{'':<10} {found['message']}", colour="yellow")
            for note in job.result.get("notes", ()):
                say(f"{'':<10} {note}", colour="yellow")
        say(
            ", ".join(
                f"{totals[outcome]} {outcome}" for outcome in ("imported", "revised", "duplicate", "failed")
            )
        )
        raise typer.Exit(1 if totals["failed"] else 0)
