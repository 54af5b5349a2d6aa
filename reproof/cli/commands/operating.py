"""The commands with which an operator starts a site, gets into it and looks after it."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from reproof import home
from reproof.cli.commands.options import BackupFile, UseDemo
from reproof.cli.opening import open_existing_site, open_site
from reproof.cli.terminal import fail
from reproof.supervisor import supervise_job_runner


def serve(
    demo: Annotated[
        bool, typer.Option("--demo", help="Serve a synthetic challenge, with data of its own.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = home.DEFAULT_PORT,
    host: Annotated[str, typer.Option(help="The address to listen on. Set REPROOF_URL too.")] = "127.0.0.1",
) -> None:
    """Migrate, then start the site and its jobs."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # The runner starts first, so that it has loaded by the time the first page is asked for.
    with open_site(demo=demo), supervise_job_runner():
        from reproof.cli.serve import serve_site  # noqa: PLC0415 - needs Django set up

        serve_site(host, port, demo=demo)


def login(
    user: Annotated[str, typer.Option(help="Another user's name, for someone who lost their password.")] = "",
    demo: UseDemo = False,
) -> None:
    """Print a new sign-in link for the site's owner. It works once, within a day."""
    with open_existing_site(demo=demo):
        from reproof.cli.login import print_sign_in_link  # noqa: PLC0415 - needs Django set up

        print_sign_in_link(user)


def token(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What it is for.")] = "command line",
    user: Annotated[str, typer.Option(metavar="NAME", help="Whose it is, if not the site's owner's.")] = "",
    read_only: Annotated[bool, typer.Option("--read-only", help="It can change nothing.")] = False,
    agent: Annotated[
        bool, typer.Option("--agent", help="It can only read, submit, and file leads and opinions.")
    ] = False,
    days: Annotated[int | None, typer.Option(metavar="N", help="It expires after this many days.")] = None,
    demo: UseDemo = False,
) -> None:
    """Print a new token for the API. Its holder can revoke it on their account's page."""
    with open_existing_site(demo=demo):
        from reproof.cli.login import print_new_token  # noqa: PLC0415 - needs Django set up

        print_new_token(user, purpose=name, read_only=read_only, is_agent=agent, days=days)


def runner(
    url: Annotated[str, typer.Option("--url", metavar="URL", help="The site's address.")],
) -> None:
    """Do a site's reruns on this machine, with the runner's token in REPROOF_TOKEN. It needs no database."""
    from reproof.reruns.working import run_reruns_for  # noqa: PLC0415 - slow to load

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    run_reruns_for(url, os.environ.pop("REPROOF_TOKEN", ""))  # so that no installer inherits it


def runner_token(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help="Without one, the runners are listed.")] = "",
    revoke: Annotated[bool, typer.Option("--revoke", help="End that runner's token.")] = False,
    demo: UseDemo = False,
) -> None:
    """Print a new token that can only take reruns, or list or revoke such tokens."""
    if revoke and not name:
        fail("Name the runner to revoke.")
    with open_existing_site(demo=demo):
        from reproof.reruns import tokens  # noqa: PLC0415 - needs Django set up

        if revoke:
            tokens.revoke_token(name)
        elif name:
            tokens.print_new_token(name)
        else:
            tokens.list_runners()


def backup(file: BackupFile, demo: UseDemo = False) -> None:
    """Write the database, files and keys into one file, while the site runs. Exits with 1 if any is lost."""
    if file.is_dir():
        fail(f"{file} is a folder. Name the file to write, such as {file / 'reproof.zip'}.")
    with open_existing_site(demo=demo):
        from reproof.cli.upkeep import back_up_to  # noqa: PLC0415 - needs Django set up

        back_up_to(file)


def restore(file: BackupFile, demo: UseDemo = False) -> None:
    """Make a site from a backup, in an empty data folder and database of either kind."""
    _require_file(file)
    with open_site(demo=demo, migrate=False):
        from reproof.cli.upkeep import restore_from  # noqa: PLC0415 - needs Django set up

        restore_from(file)


def fsck(
    repair_from: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take missing and damaged files from this backup.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    demo: UseDemo = False,
) -> None:
    """Verify the database and every stored file, key and report. Exits with 1 if anything is wrong."""
    if repair_from:
        _require_file(repair_from)
    with open_existing_site(demo=demo):
        from reproof.cli.upkeep import check_and_repair  # noqa: PLC0415 - needs Django set up

        check_and_repair(repair_from, as_json=as_json)


def reindex(
    name: Annotated[str, typer.Argument(metavar="[CHALLENGE]", help="All of them, unless given.")] = "",
    demo: UseDemo = False,
) -> None:
    """Read and check every submission again. People's work is kept. Exits with 1 if any failed."""
    with open_existing_site(demo=demo):
        from reproof.cli.upkeep import reindex_submissions  # noqa: PLC0415 - needs Django set up

        reindex_submissions(name)


def rotate_key(demo: UseDemo = False) -> None:
    """Sign later reports with a new key of the site's. Earlier reports still verify."""
    with open_existing_site(demo=demo):
        from reproof.cli.upkeep import rotate_signing_key  # noqa: PLC0415 - needs Django set up

        rotate_signing_key()


def _require_file(path: Path) -> None:
    if not path.is_file():
        fail(f"{path}: there is no such file.")
