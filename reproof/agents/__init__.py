"""The MCP servers through which agents use Reproof. Only `reproof mcp` and `reproof record` load them."""
