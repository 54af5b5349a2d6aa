"""A Codex rollout, with the forks and sub-agents that descend from it."""

from workspaces.traces.readers.codex_rollout.files import FORMAT, find
from workspaces.traces.readers.codex_rollout.reader import read
from workspaces.traces.sources import TraceReader

READER = TraceReader(FORMAT, "Codex rollout", find, read)
