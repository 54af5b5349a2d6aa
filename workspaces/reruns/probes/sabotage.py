"""Breaking one function at a time, and telling what that changed from what varies by itself."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from workspaces.reruns.probes.flags import (
    Position,
    ValueKey,
    changed_numbers,
    differing_positions,
    is_only_reordered,
    spellings_now,
    summarise,
)
from workspaces.reruns.probes.functions import SeenFunction
from workspaces.reruns.probes.journals import shown
from workspaces.reruns.probes.model import FAULT_WORDS, Ending, Fault, FlagChange, Trial
from workspaces.reruns.probes.runs import Instructions, ProbeRun, ProbeRunner
from workspaces.reruns.probes.typed import Flags

# With the first two runs, ten agree by chance once in 512 times for a flag that is the toss of a coin.
MAX_CONTROL_RUNS = 8

_MAX_CALLS_FOR_MIRRORING = 10  # over more calls, noise has pushed both ways already
_SPARE_RUNS = 2  # for a control, and for the search for identical sides
_CONTROL_SECONDS = 12  # spent on controls even if nothing is seen to vary


@dataclass
class _Outcome:
    """What one fault in one function did."""

    function: SeenFunction
    instructions: Instructions
    trial: Trial  # as yet without its flags
    changed: dict[ValueKey, set[Position]] = field(default_factory=dict)
    after: dict[ValueKey, str] = field(default_factory=dict)  # of each flag that was written
    numbers: set[ValueKey] = field(default_factory=set)


class Saboteur:
    """Runs the trials and the controls of one plan."""

    def __init__(self, runner: ProbeRunner, flags: Flags) -> None:
        self.unsteady: set[ValueKey] = set()  # the flags and numbers that differ between unbroken runs
        self._runner = runner
        self._flags = flags
        self._outcomes: list[_Outcome] = []

    def note_unbroken(self, run: ProbeRun) -> None:
        """Set aside whatever differs in a run with nothing broken."""
        self.unsteady |= self._changes_in(run).keys() | changed_numbers(self._runner.baseline, run.values)

    def break_function(self, function: SeenFunction, fault: Fault) -> None:
        """Make one trial, if there is time for it."""
        instructions = Instructions(
            "sabotage", function=(function.at, function.name), fault=fault, whole_numbers=function.is_counter
        )
        step = f"{FAULT_WORDS[fault]} from {shown(function.name)}"
        if run := self._runner.run(instructions, step, spare_runs=_SPARE_RUNS, broken_calls=function.calls):
            outcome = _Outcome(function, instructions, _trial_of(run, fault))
            self._read_into(outcome, run)
            self._outcomes.append(outcome)

    def mirror_noise(self, typed: Collection[ValueKey]) -> None:
        """Push rarely called functions the other way, while a flag that is not typed has yet to change."""
        for outcome in list(self._outcomes):
            function = outcome.function
            if function.is_counter:  # which was pushed both ways from the start
                continue
            is_one_sided = outcome.trial.fault == "noise" and function.calls <= _MAX_CALLS_FOR_MIRRORING
            if is_one_sided and not function.returns_finished_record and self._unmoved().difference(typed):
                self.break_function(function, "mirrored_noise")

    def go_past_checks(self) -> None:
        """Repeat without assertions each trial that one ended before it wrote a flag not yet changed."""
        for outcome in self._outcomes:
            is_guarded = outcome.trial.ending in ("assertion_failed", "stopped")
            if not is_guarded or not self._unmoved() - outcome.after.keys():
                continue
            instructions = replace(outcome.instructions, without_assertions=True)
            step = f"{shown(outcome.function.name)} with the script's checks off"
            run = self._runner.run(
                instructions, step, spare_runs=_SPARE_RUNS, broken_calls=outcome.function.calls
            )
            if run and any(key in run.values.columns for key in self._flags.keys() - outcome.after.keys()):
                outcome.instructions = instructions
                outcome.trial = replace(outcome.trial, without_assertions=True)
                self._read_into(outcome, run)

    def control(self) -> None:
        """Run with nothing broken and no launcher. Where chance may play a part, repeat the trials too."""
        for count in range(1, MAX_CONTROL_RUNS + 1):
            run = self._runner.run(None, "a control, with nothing broken") if self._changed() else None
            if run is None:
                return
            self.note_unbroken(run)
            if not self.unsteady and count * self._runner.usual_seconds > _CONTROL_SECONDS:
                return
        confirmed: set[ValueKey] = set()
        for outcome in self._outcomes:
            if outcome.changed.keys() - self.unsteady - confirmed:
                self._repeat(outcome)
                confirmed |= outcome.changed.keys()

    def changed_positions(self, key: ValueKey) -> set[Position]:
        """Return the positions of a flag that any trial changed."""
        changed = (outcome.changed.get(key, ()) for outcome in self._outcomes if key not in self.unsteady)
        return {position for positions in changed for position in positions}

    def changed_keys(self) -> set[ValueKey]:
        """Return the flags and numbers that any trial changed."""
        numbers = {key for outcome in self._outcomes for key in outcome.numbers}
        return self._changed() | (numbers - self.unsteady)

    def trials_of(self, function: SeenFunction) -> tuple[Trial, ...]:
        """Return a function's trials as they are reported."""
        return tuple(self._reported(outcome) for outcome in self._outcomes if outcome.function == function)

    def _reported(self, outcome: _Outcome) -> Trial:
        numbered = list(enumerate(self._flags))
        credited = outcome.changed.keys() - self.unsteady
        return replace(
            outcome.trial,
            changes=tuple(
                FlagChange(number, outcome.after[key]) for number, key in numbered if key in credited
            ),
            unwritten=tuple(number for number, key in numbered if key not in outcome.after),
            numbers_changed=len(outcome.numbers - self.unsteady),
        )

    def _repeat(self, outcome: _Outcome) -> None:
        """Make a trial again, and keep only the changes that come back."""
        step = f"{shown(outcome.function.name)} once more"
        if run := self._runner.run(outcome.instructions, step, broken_calls=outcome.function.calls):
            again = self._changes_in(run)
            outcome.changed = {key: positions for key, positions in outcome.changed.items() if key in again}

    def _read_into(self, outcome: _Outcome, run: ProbeRun) -> None:
        written = {key: spellings_now(key, before, run.values) for key, before in self._flags.items()}
        outcome.after = {key: summarise(now.values()) for key, now in written.items() if now}
        outcome.changed = self._changes_in(run)
        outcome.numbers = changed_numbers(self._runner.baseline, run.values)

    def _changes_in(self, run: ProbeRun) -> dict[ValueKey, set[Position]]:
        changes = {}
        for key, before in self._flags.items():
            positions = differing_positions(before, spellings_now(key, before, run.values))
            if positions and not is_only_reordered(key, self._runner.baseline, run.values):
                changes[key] = positions
        return changes

    def _changed(self) -> set[ValueKey]:
        return {key for outcome in self._outcomes for key in outcome.changed} - self.unsteady

    def _unmoved(self) -> set[ValueKey]:
        return self._flags.keys() - self._changed() - self.unsteady


def _trial_of(run: ProbeRun, fault: Fault) -> Trial:
    """Return how a run ended. An exception in a process that the command survived is not its ending."""
    attempt = run.attempt
    if attempt.result == "ran":
        return Trial(fault, "finished")
    if attempt.limit_passed:
        ending: Ending = "timed_out" if attempt.result == "timed_out" else "crashed"
        return Trial(fault, ending, shown(attempt.reason))
    failures = run.journal.entries("failure")
    exceptions = [failure for failure in failures if not failure.text.startswith("SystemExit")]
    if failures:
        last = (exceptions or failures)[-1]
        return Trial(fault, last.ending, shown(last.text), last.at)
    was_killed = attempt.exit_code is None or attempt.exit_code > 128
    return Trial(fault, "crashed" if was_killed else "stopped", shown(attempt.reason))
