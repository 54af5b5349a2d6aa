"""The commands that an agent's client starts, and talks to over MCP."""

import os
from enum import StrEnum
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
