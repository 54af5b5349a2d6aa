"""Agent traces: found by content, read as a stream into one event model, and indexed for paging."""
