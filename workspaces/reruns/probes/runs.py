"""The runs of the probes: each on a fresh copy, within its own time and the time that all of them share."""

import json
import math
import time
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Literal

from workspaces.reruns.model import CouldNotRunError
from workspaces.reruns.preparing import Attempt, PreparedRun
from workspaces.reruns.probes import launcher
from workspaces.reruns.probes.flags import VERDICT_PATTERN, OutputValues, read_values
from workspaces.reruns.probes.journals import Journal
from workspaces.reruns.probes.model import Fault
from workspaces.reruns.sandbox.base import SIDE_FOLDER, WORKSPACE_FOLDER
from workspaces.reruns.watching import Watcher

# All probes together get twice the plan's time or this, whichever is more, within the operator's limit.
MIN_TOTAL_SECONDS = 120

_GRACE_SECONDS = 5
_SLOWDOWN_WHEN_BROKEN = 3
_SLOWDOWN_WHEN_WATCHED = 30
_SECONDS_TO_BREAK_A_CALL = 1e-5
_JOURNAL_FILE = "journal.jsonl"
_PACKAGE = "reproof_launcher"


@dataclass(frozen=True)
class Instructions:
    """What the launcher is to do in one run."""

    probe: Literal["observe", "typed", "sabotage", "sides"]
    function: tuple[str, ...] = ()  # the locator and the name of the one to break
    fault: Fault | None = None
    whole_numbers: bool = False  # the fault goes into these, and not into floats
    keys: tuple[str, ...] = ()  # the last keys of the flags, whose literals are altered
    only_literals: tuple[int, ...] = ()  # with none, all are
    without_assertions: bool = False
    kept_guards: tuple[str, ...] = ()  # the checks that fail with nothing broken, and so stay in force


@dataclass(frozen=True)
class ProbeRun:
    """What one run wrote."""

    attempt: Attempt
    values: OutputValues
    journal: Journal


class ProbeRunner:
    """Runs one prepared plan again and again, until the time is used up."""

    def __init__(self, prepared: PreparedRun, first: Attempt, watcher: Watcher, max_seconds: int) -> None:
        self.baseline = read_values(first.produced)
        self.runs = 0
        self.total_seconds = min(max(2 * prepared.plan.seconds, MIN_TOTAL_SECONDS), max_seconds)
        self.usual_seconds = first.seconds
        self.kept_guards: tuple[str, ...] = ()
        # Watching slows a command down, so it may pass the plan's time.
        limits = replace(prepared.job.limits, seconds=self.total_seconds)
        self._prepared = replace(prepared, job=replace(prepared.job, limits=limits))
        self._watcher = watcher
        self._started = time.monotonic()

    @property
    def seconds_used(self) -> float:
        return time.monotonic() - self._started

    def run(
        self, instructions: Instructions | None, step: str, *, spare_runs: int = 0, broken_calls: int = 0
    ) -> ProbeRun | None:
        """Run once, without the launcher if there are no instructions, and say `step` in the live log.

        Return None if there is no time for it and for `spare_runs` after it. Each of `broken_calls` earns
        a little more time, so that the noise's own cost does not pass for a hang.
        """
        is_watched = instructions is not None and instructions.probe in ("observe", "sides")
        slowdown = _SLOWDOWN_WHEN_WATCHED if is_watched else _SLOWDOWN_WHEN_BROKEN
        allowed = math.ceil(
            slowdown * self.usual_seconds + broken_calls * _SECONDS_TO_BREAK_A_CALL + _GRACE_SECONDS
        )
        left = math.floor(self.total_seconds - self.seconds_used - spare_runs * (self.usual_seconds + 1))
        if left < self.usual_seconds + 1:
            return None
        self._watcher.announce(f"Probing: {step}")
        shown = _launcher_with(replace(instructions, kept_guards=self.kept_guards)) if instructions else None
        try:
            attempt = self._prepared.run(self._watcher.silenced(), seconds=min(allowed, left), launcher=shown)
        except CouldNotRunError:
            return None
        self.runs += 1
        if attempt.result == "timed_out" and left < allowed:  # which says nothing about the script
            return None
        journal = Journal(attempt.side_files.get(_JOURNAL_FILE, b""), self._prepared.tree)
        return ProbeRun(attempt, read_values(attempt.produced, self.baseline), journal)


def _launcher_with(instructions: Instructions) -> dict[str, bytes]:
    told = {
        **asdict(instructions),
        "workspace": WORKSPACE_FOLDER,
        "journal": f"{SIDE_FOLDER}/{_JOURNAL_FILE}",
        "verdict_pattern": VERDICT_PATTERN,
    }
    return {**_launcher_files(), "instructions.json": json.dumps(told).encode()}


@cache
def _launcher_files() -> dict[str, bytes]:
    modules = (file for file in files(launcher).iterdir() if file.name.endswith(".py"))
    start = f"from {_PACKAGE}.starting import start\n\nstart()\n"
    return {
        "sitecustomize.py": start.encode(),
        **{f"{_PACKAGE}/{one.name}": one.read_bytes() for one in modules},
    }
