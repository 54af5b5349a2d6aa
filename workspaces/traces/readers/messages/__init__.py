"""Plain messages as OpenAI's or Anthropic's API takes them, which is also what mini-swe-agent saves."""

from workspaces.traces.readers.messages.files import FORMAT, find_conversations, read_conversation
from workspaces.traces.sources import TraceReader

READER = TraceReader(FORMAT, "Messages", find_conversations, read_conversation)
