"""What is known of where a workspace's files came from. The site stores it as JSON."""

import posixpath
from dataclasses import dataclass, field
from typing import Literal

from workspaces.traces.journal import RecordedCommand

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
    is_recorded: bool = False  # a recorder saw the file change, so this is no guess from the event's words
    is_shared: bool = False  # other commands were at work then, and may have written it instead
    is_outdated: bool = False  # the uploaded file is not what the recorder saw

    def describe(self, path: str) -> str:
        """Say what the event did, as in "event 7 of the trace ran train.py"."""
        deeds = {
            "wrote": f"wrote {posixpath.basename(path)}",
            "ran_script": f"ran {posixpath.basename(self.script) or 'code that names it'}",
            "mentioned": f"only mentions {posixpath.basename(path)}",
        }
        if self.is_outdated:
            deeds["wrote"] = f"wrote another version of {posixpath.basename(path)}"
        sentence = f"event {self.sequence} of the trace {deeds[self.how]}"
        if self.failed:
            sentence += ", and failed"
        return f"{sentence}, unless something else did at that time" if self.is_shared else sentence


@dataclass(frozen=True)
class Origins:
    """The origins of a workspace's result files, figures and logs, and the runs of its scripts, by path."""

    of_files: dict[str, tuple[Origin, ...]] = field(default_factory=dict)  # best first; there may be none
    last_runs: dict[str, Origin] = field(default_factory=dict)
    commands: tuple[RecordedCommand, ...] = ()  # those that a recorder saw write files, the latest first
