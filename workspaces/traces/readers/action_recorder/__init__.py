"""The MCP Action Recorder's `log/actions.json`, and the journal that `reproof record` keeps beside it."""

from workspaces.traces.readers.action_recorder.files import FORMAT, is_driven_by, is_from_reproof
from workspaces.traces.readers.action_recorder.reader import READER

__all__ = ["FORMAT", "READER", "is_driven_by", "is_from_reproof"]
