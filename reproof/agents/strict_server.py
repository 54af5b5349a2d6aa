"""An MCP server that refuses a wrong call in words from which a model can mend it."""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.context import Context
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult
from pydantic import ValidationError

from workspaces.text.strings import one_line

_MAX_NAME_LENGTH = 60
_MAX_PROBLEMS_NAMED = 5


class StrictServer(MCPServer[Any]):
    """The SDK ignores an unknown argument, and answers a wrong one with pydantic's own report."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        tool = self._tool_manager.get_tool(name)
        if tool is None:
            tool_names = ", ".join(known.name for known in self._tool_manager.list_tools())
            raise ToolError(
                f"There is no tool “{one_line(name, _MAX_NAME_LENGTH)}”. Use one of: {tool_names}."
            )

        known_names = list(tool.parameters.get("properties", {}))
        what_it_takes = f"It takes: {', '.join(known_names) or 'no arguments'}."
        for given_name in arguments:
            if given_name not in known_names:
                shown_name = one_line(given_name, _MAX_NAME_LENGTH)
                raise ToolError(f"{name} has no argument “{shown_name}”. {what_it_takes}")
        try:
            return await super().call_tool(name, arguments, context)
        except UnexpectedToolError as error:
            fault = type(error.__cause__).__name__
            advice = "Tell the user, who will find more in this server's log."
            raise UnexpectedToolError(
                f"{name} met a fault in Reproof ({fault}). {advice}"
            ) from error.__cause__
        except ToolError as error:
            if not isinstance(error.__cause__, ValidationError):
                raise
            raise ToolError(f"{name} was not run. {_describe(error.__cause__)} {what_it_takes}") from None


def _describe(error: ValidationError) -> str:
    """Name each wrong argument, with what is wrong with it."""
    sentences = []
    for problem in error.errors()[:_MAX_PROBLEMS_NAMED]:
        argument = one_line(".".join(map(str, problem["loc"])), _MAX_NAME_LENGTH)
        sentences.append(f"{argument}: {problem['msg']}.")
    return " ".join(sentences)
