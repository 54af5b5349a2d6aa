"""The commands that an agent's client starts, and talks to over MCP."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class AgentRole(StrEnum):
    """What `--role` may name."""

    SUBMITTER = "submitter"
    REVIEWER = "reviewer"


def mcp(
    url: Annotated[
        str,
        typer.Option("--url", metavar="URL", help="The site, or a challenge's page. Checking needs none."),
    ] = "",
    role: Annotated[AgentRole | None, typer.Option(help="Offer only this role's tools.")] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="Label leads and opinions so, whatever the model says.")
    ] = "",
) -> None:
    """Serve an agent's tools for submitting and reviewing, over MCP. The token is in REPROOF_TOKEN."""
    from reproof.agents.server.serving import serve_tools  # noqa: PLC0415 - slow to load

    serve_tools(url, os.environ.get("REPROOF_TOKEN", ""), role=role, model=model)


def record(
    work_dir: Annotated[Path, typer.Option(metavar="DIR", help="Where the agent reads, writes and runs.")],
    log_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the log goes. Without it, log/ in the work folder."),
    ] = None,
    max_seconds: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000_000, help="End a command after so many seconds.")
    ] = 3600,
    max_output: Annotated[
        int,
        typer.Option(
            metavar="BYTES",
            min=100,
            max=5_000_000,
            help="Keep so much of a command's output, and of its errors.",
        ),
    ] = 50_000,
) -> None:
    """Give an agent tools to read, write and run, over MCP, and record all that it does with them.

    It runs the agent's commands with your own rights, on your own machine. There is no sandbox.
    """
    from reproof.agents.recorder.server import serve_recorder  # noqa: PLC0415 - slow to load

    work_folder = work_dir.expanduser()  # no shell reads a client's settings
    log_folder = log_dir.expanduser() if log_dir else work_folder / "log"
    serve_recorder(work_folder, log_folder, seconds=max_seconds, output_bytes=max_output)
