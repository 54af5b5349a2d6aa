"""Call an MCP server's tools with the SDK's client, from a test that is not asynchronous."""

import re
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client


class Agent:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def ask(self, method, *arguments):
        """Call one of the client's own methods, such as `list_tools`."""
        return self.portal.call(getattr(self.client, method), *arguments)

    def result(self, tool, /, **arguments):
        return self.ask("call_tool", tool, arguments)

    def call(self, tool, /, **arguments):
        """Return the text of a call that must succeed."""
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def refused(self, tool, /, **arguments):
        """Return the text of a call that must fail."""
        result = self.result(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def connected(server, **options):
    """`server` is one in this process, or the parameters of a subprocess."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Agent(portal, client)


def outside_the_fence(text):
    return re.sub(r"<(untrusted-\w+) .*?</\1>", "", text, flags=re.DOTALL)


def cursor_in(text):
    match = re.search(r'cursor="(\w+)"', outside_the_fence(text))
    return match and match[1]
