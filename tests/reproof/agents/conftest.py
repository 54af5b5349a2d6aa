from contextlib import ExitStack

import pytest

from reproof.agents.server.serving import build_server
from reproof.agents.server.site import AgentSite
from reproof.cli.client import SiteClient
from reviews.accounts import tokens
from tests.reproof.agents.connecting import connected
from tests.support import acting


@pytest.fixture
def agent_of(live_server, monkeypatch):
    """Connect a person's agent to the site. The site's jobs run whenever a tool waits."""
    monkeypatch.setattr(SiteClient, "pause", lambda *_: acting.run_jobs())
    with ExitStack() as connections:

        def connect(user, page="", **options):
            token = tokens.create_token(user, "an agent", is_agent=True)
            return connections.enter_context(
                connected(build_server(AgentSite(live_server.url + page, token), **options))
            )

        yield connect
