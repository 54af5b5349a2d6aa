"""`reproof mcp`: the tools with which an agent submits work or reviews it. It is a client of the API."""
