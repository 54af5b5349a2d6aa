"""Show where each number of a write-up came from. A number without a source is not thereby wrong."""

from workspaces.checks.numbers.results import NumberSource, NumberTracing, TracedNumber
from workspaces.checks.numbers.trace import trace_numbers, tracing_of
from workspaces.checks.written_numbers import ProseNumber, find_numbers

__all__ = [
    "NumberSource",
    "NumberTracing",
    "ProseNumber",
    "TracedNumber",
    "find_numbers",
    "trace_numbers",
    "tracing_of",
]
