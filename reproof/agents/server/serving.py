"""Put the tools and prompts together as one server, and run it."""

from collections.abc import Callable
from importlib.metadata import version
from inspect import cleandoc
from typing import Any

from mcp.types import ToolAnnotations

from reproof.agents.server import checking, prompts
from reproof.agents.server.reviewing import ReviewingTools
from reproof.agents.server.site import AgentSite
from reproof.agents.server.submitting import SubmittingTools
from reproof.agents.strict_server import StrictServer
from reproof.cli.client import SiteError, parse_address
from reproof.cli.terminal import fail

# A client asks its user before it runs a tool that is not marked as only reading.
_READS = ToolAnnotations(read_only_hint=True)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True)


def serve_tools(address: str, token: str, *, role: str | None, model: str) -> None:
    """Answer on standard input and output until the client closes them. A mistyped address is refused."""
    if address:
        try:
            parse_address(address, advice="--url needs a whole address, such as https://example.org.")
        except SiteError as error:
            fail(str(error))
    build_server(AgentSite(address, token), role=role, model=model).run()


def build_server(site: AgentSite, *, role: str | None = None, model: str = "") -> StrictServer:
    """Return a server with the tools of a "submitter", a "reviewer" or, without a role, of both."""
    server = StrictServer(
        "reproof", instructions=prompts.instructions(), version=version("reproof"), log_level="WARNING"
    )
    if role != "reviewer":
        submitting = SubmittingTools(site)
        _add_tools(server, _READS, checking.check_workspace, submitting.list_claims)
        _add_tools(server, _ADDS, submitting.submit)
        _add_tools(server, _READS, submitting.get_job, submitting.get_feedback)
        server.prompt()(prompts.submit)
    if role != "submitter":
        reviewing = ReviewingTools(site, model.strip())
        _add_tools(server, _READS, reviewing.list_cases, reviewing.get_case)
        _add_tools(server, _READS, reviewing.read_evidence, reviewing.search_evidence, reviewing.read_trace)
        _add_tools(server, _ADDS, reviewing.file_lead, reviewing.file_opinion)
        server.prompt()(prompts.review)
    return server


def _add_tools(server: StrictServer, annotations: ToolAnnotations, *tools: Callable[..., Any]) -> None:
    for tool in tools:
        # A reply is text alone. With structured output, a model would be sent each one twice.
        description = cleandoc(tool.__doc__ or "")
        server.add_tool(tool, description=description, annotations=annotations, structured_output=False)
