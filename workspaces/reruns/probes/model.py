"""What the probes of one rerun found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProbeReport:
    """The outcome of all probes of one plan."""
