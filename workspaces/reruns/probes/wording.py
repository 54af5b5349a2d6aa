"""A report of probes in words, as the command, the rerun's page and the signed report all give it.

A flag that did not change is only ever said not to have changed: many are preconditions or descriptions.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from workspaces.reruns.probes.model import (
    FAULT_WORDS,
    MAX_BROKEN_FUNCTIONS,
    Ending,
    Flag,
    Observation,
    ProbedFunction,
    ProbeReport,
    Trial,
    WhyNotBroken,
)
from workspaces.text.strings import format_count

FlagState = Literal["typed", "changed", "unchanged", "untested", "unsteady", "setting"]
Effect = Literal["changed", "same", "unwritten", "stopped", "assertion_failed", "crashed", "timed_out"]

CHANGED_CAVEAT = "A flag that changes is connected to the computation. It may still test the wrong thing."
UNCHANGED_CAVEAT = "One that did not may be a precondition, or rest on code that was not broken."
TYPED_CAVEAT = "Sound experiments type their verdicts too, and a separate checker may exist."
IDENTICAL_SIDES = "Both sides were identical to the last bit; check that they are independent."
OBSERVATION_CAVEAT = (
    "What libraries draw by themselves, and what other programs than Python read, is not seen."
)

# In the order in which flags are shown.
STATE_WORDS: dict[FlagState, str] = {
    "typed": "typed",
    "unchanged": "did not change",
    "untested": "not tested",
    "unsteady": "varies by itself",
    "changed": "changed",
    "setting": "typed setting",
}
ENDING_WORDS: dict[Ending, str] = {
    "finished": "finished",
    "stopped": "stopped itself",
    "assertion_failed": "assertion failed",
    "crashed": "crashed",
    "timed_out": "timed out",
}
_WHY_NOT_BROKEN: dict[WhyNotBroken, str] = {
    "too_many": f"Not broken, since only {MAX_BROKEN_FUNCTIONS} are",
    "no_time": "Not broken for lack of time",
    "no_floats": "Not broken, since they return no floats",
    "no_flags": "Not broken, since there is no flag to watch",
}
_MAX_NAMED = 12


@dataclass(frozen=True)
class TrialEffect:
    """What one trial did to one flag."""

    fault: str
    effect: Effect
    words: str  # the value afterwards, or why there is none


@dataclass(frozen=True)
class FlagRow:
    """A flag, and what breaking each function did to it."""

    flag: Flag
    state: FlagState
    cells: tuple[tuple[TrialEffect, ...], ...]
    remark: str  # on a typed verdict

    @property
    def state_words(self) -> str:
        is_partly_typed = self.state == "typed" and self.flag.typed_count < self.flag.count
        return "partly typed" if is_partly_typed else STATE_WORDS[self.state]


@dataclass(frozen=True)
class ProbeSummary:
    """A table of functions against flags, and the sentences around it."""

    headline: str
    broken: tuple[ProbedFunction, ...]  # the columns
    rows: tuple[FlagRow, ...]
    typed: tuple[FlagRow, ...]
    observed: str
    notes: tuple[str, ...]


def summarise_probes(report: ProbeReport) -> ProbeSummary:
    """Arrange a report for reading. Each file's flags stay together, with those to look at first on top."""
    broken = tuple(function for function in report.functions if function.trials)[:MAX_BROKEN_FUNCTIONS]
    effects = [[_effects_of(trial, report) for trial in function.trials] for function in broken]
    rows = []
    for number, flag in enumerate(report.flags):
        cells = tuple(tuple(by_flag[number] for by_flag in trials) for trials in effects)
        state = _state_of(flag, cells)
        rows.append(FlagRow(flag, state, cells, _remark_on(flag, broken) if state == "typed" else ""))
    rows.sort(key=lambda row: list(STATE_WORDS).index(row.state))
    paths = list(dict.fromkeys(row.flag.path for row in rows))
    rows.sort(key=lambda row: paths.index(row.flag.path))
    return ProbeSummary(
        headline=report.reason or _headline(report, rows, len(broken)),
        broken=broken,
        rows=tuple(rows),
        typed=tuple(row for row in rows if row.state == "typed"),
        observed=_observed(report.observation) if report.observation else "",
        notes=(*_not_broken(report), *report.notes),
    )


def describe_trial(trial: Trial) -> str:
    """Return such as "NaN: finished; 2 flags and 5 numbers changed"."""
    words = f"{FAULT_WORDS[trial.fault]}: {ENDING_WORDS[trial.ending]}"
    counts = ((len(trial.changes), "flag"), (trial.numbers_changed, "number"))
    changed = " and ".join(format_count(count, noun) for count, noun in counts if count)
    if trial.without_assertions:
        return f"{words}; with its checks turned off, {changed or 'nothing'} changed"
    return f"{words}; {changed or 'nothing'} changed" if changed or trial.ending == "finished" else words


def _effects_of(trial: Trial, report: ProbeReport) -> list[TrialEffect]:
    """Return a trial's effect on each flag."""
    fault = FAULT_WORDS[trial.fault]
    unwritten = TrialEffect(fault, "unwritten", "not written")
    if trial.ending != "finished":
        unwritten = TrialEffect(fault, trial.ending, ENDING_WORDS[trial.ending])
    effects = dict.fromkeys(trial.unwritten, unwritten)
    effects |= {change.flag: TrialEffect(fault, "changed", change.after) for change in trial.changes}
    same = TrialEffect(fault, "same", "did not change")
    return [effects.get(number, same) for number in range(len(report.flags))]


def _state_of(flag: Flag, cells: tuple[tuple[TrialEffect, ...], ...]) -> FlagState:
    if flag.unsteady:
        return "unsteady"
    if flag.typed_at and not flag.describes_run:
        return "typed"
    if flag.changed:
        return "changed"
    if flag.typed_at:
        return "setting"
    return "unchanged" if any(trial.effect == "same" for cell in cells for trial in cell) else "untested"


def _remark_on(flag: Flag, broken: tuple[ProbedFunction, ...]) -> str:
    """Return what sabotage showed of a typed verdict."""
    sentences = []
    if flag.typed_count < flag.count:
        sentences.append(f"That holds for {flag.typed_count:,} of its {flag.count:,} values.")
    if flag.neighbours_changed:
        neighbours = format_count(flag.neighbours_changed, "other value")
        sentences.append(
            f"It did not change when we broke these functions, while {neighbours} in its file did."
        )
    # Under NaN an assertion may only check that a value is finite.
    endings = {trial.ending for function in broken for trial in function.trials if trial.fault != "nan"}
    if endings & {"assertion_failed", "stopped"}:
        sentences.append("The script's own checks stopped it under noise, and may guard this verdict.")
    return " ".join(sentences)


def _headline(report: ProbeReport, rows: list[FlagRow], broken_count: int) -> str:
    if not rows:
        return "The outputs hold no boolean or verdict in JSON or a table, so no function was broken."
    counts = Counter(row.state for row in rows)
    flags = format_count(len(rows), "flag")
    changed_count = sum(flag.changed for flag in report.flags)
    sentences = [f"No function was broken, so the {flags} could not be tested that way."]
    if broken_count:
        sentences = [
            f"We broke {format_count(broken_count, 'function')}, and {changed_count:,} of {flags} changed."
        ]
    if counts["typed"]:
        sentences.append(f"{format_count(counts['typed'], 'verdict is', 'verdicts are')} typed in the code.")
    if counts["unchanged"]:
        unchanged = format_count(counts["unchanged"], "other" if counts["typed"] or changed_count else "flag")
        sentences.append(f"{unchanged} did not change when we broke these functions.")
    if counts["untested"] and broken_count:
        sentences.append(f"No broken run got as far as writing {format_count(counts['untested'], 'flag')}.")
    if counts["unsteady"]:
        sentences.append(
            f"{format_count(counts['unsteady'], 'flag varies', 'flags vary')} with nothing broken."
        )
    return " ".join(sentences)


def _observed(observation: Observation) -> str:
    def some(count: int, noun: str, plural: str = "") -> str:
        return format_count(count, noun, plural) if count else f"no {noun}"

    read = some(observation.files_read_count, "submitted data file")
    started = some(observation.process_count, "process", "processes")
    drew = f"made {format_count(observation.draw_count, 'call')} for" if observation.draw_count else "drew no"
    return f"The author's code read {read}, started {started} and {drew} random numbers."


def _not_broken(report: ProbeReport) -> list[str]:
    notes = []
    for reason, words in _WHY_NOT_BROKEN.items():
        names = [function.name for function in report.functions if function.why_not_broken == reason]
        others = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
        if names and reason != "no_flags":
            notes.append(f"{words}: {', '.join(names[:_MAX_NAMED])}{others}.")
    if half_tried := [function.name for function in report.functions if len(function.trials) == 1]:
        notes.append(f"Broken in only one way, for lack of time: {', '.join(half_tried)}.")
    if report.function_count > len(report.functions):
        notes.append(
            f"Only {len(report.functions):,} of the {report.function_count:,} functions called are listed."
        )
    return notes
