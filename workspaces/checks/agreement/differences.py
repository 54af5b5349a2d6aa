"""Two values that are given for one quantity."""

from typing import NamedTuple

from workspaces.checks.statements import Statement


class Difference(NamedTuple):
    """A number of the write-up, and the other value."""

    statement: Statement
    at: str
    written: str
    other: str
    other_at: str
    name: str  # of the quantity, where the other value stands
