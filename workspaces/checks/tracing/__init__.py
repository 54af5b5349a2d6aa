"""Show where each number of a write-up came from. A number without a source is not thereby wrong."""

from workspaces.checks.tracing.prose import ProseNumber, find_numbers
from workspaces.checks.tracing.results import NumberSource, TracedNumber, Tracing
from workspaces.checks.tracing.trace import trace_numbers

__all__ = ["NumberSource", "ProseNumber", "TracedNumber", "Tracing", "find_numbers", "trace_numbers"]
