"""What is known of where a workspace's files came from. The site stores it as JSON."""

import posixpath
from dataclasses import dataclass, field
from typing import Literal

How = Literal["wrote", "ran_script", "mentioned"]


@dataclass(frozen=True, slots=True)
class Origin:
    """An event of a trace that made a file, or only mentions it."""

    at: str
    how: How
    sequence: int  # the event's number in its trace
    words: str  # the start of its command, or its tool and title
    script: str = ""  # empty for code that stands in the command itself
    failed: bool = False

    def describe(self, path: str) -> str:
        """Say what the event did, as in "event 7 of the trace ran train.py"."""
        deeds = {
            "wrote": f"wrote {posixpath.basename(path)}",
            "ran_script": f"ran {posixpath.basename(self.script) or 'code that names it'}",
            "mentioned": f"only mentions {posixpath.basename(path)}",
        }
        return f"event {self.sequence} of the trace {deeds[self.how]}" + (
            ", and failed" if self.failed else ""
        )


@dataclass(frozen=True)
class Origins:
    """The origins of a workspace's result files, figures and logs, and the runs of its scripts, by path."""

    of_files: dict[str, tuple[Origin, ...]] = field(default_factory=dict)  # best first; there may be none
    last_runs: dict[str, Origin] = field(default_factory=dict)
