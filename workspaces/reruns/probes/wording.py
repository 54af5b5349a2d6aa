"""A report of probes in words, as the command, the rerun's page and the signed report all give it.

A flag that did not change is only ever said not to have changed: many are preconditions or descriptions.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from workspaces.evidence.locators import Locator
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

FlagState = Literal["typed", "changed", "unchanged", "untested", "unsteady", "description"]
Effect = Literal["changed", "same", "unwritten", "stopped", "assertion_failed", "crashed", "timed_out"]

MAX_ROWS_SHOWN = 80

CAVEATS = {
    "flags": (
        "A flag that changes is connected to the computation, and may still test the wrong thing. One that "
        "did not may be a precondition, or rest on code that we did not break."
    ),
    "typed": "Sound experiments type their verdicts too, and a separate checker may exist.",
    "sides": "Both sides were identical to the last bit; check that they are independent.",
    "observed": "What libraries draw by themselves, and what programs other than Python read, is not seen.",
    "trust": "The probes run beside the submitted code, which could mislead them.",
}

# In the order in which flags are shown.
STATE_WORDS: dict[FlagState, str] = {
    "typed": "typed",
    "unchanged": "did not change",
    "untested": "not tested",
    "unsteady": "varies by itself",
    "changed": "changed",
    "description": "describes the run",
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
    "no_floats": "Not broken, since they return no floats or counts",
    "no_flags": "Not broken, since there is no flag to watch",
}
_MAX_NAMED = 12
_MAX_IN_BRIEF = 5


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

    @property
    def state_words(self) -> str:
        is_partly_typed = self.state == "typed" and self.flag.typed_count < self.flag.count
        return "partly typed" if is_partly_typed else STATE_WORDS[self.state]


@dataclass(frozen=True)
class TypedVerdicts:
    """The typed verdicts of one file."""

    path: str
    flags: tuple[Flag, ...]
    remark: str  # on what sabotage showed


@dataclass(frozen=True)
class ProbeSummary:
    """A table of functions against flags, and the sentences around it."""

    headline: str
    broken: tuple[ProbedFunction, ...]  # the columns
    rows: tuple[FlagRow, ...]
    unbroken: tuple[ProbedFunction, ...]
    typed: tuple[TypedVerdicts, ...]
    observed: str
    notes: tuple[str, ...]


def summarise_probes(report: ProbeReport) -> ProbeSummary:
    """Arrange a report for reading. Each file's flags stay together, with those to look at first on top."""
    broken = tuple(function for function in report.functions if function.trials)[:MAX_BROKEN_FUNCTIONS]
    effects = [[_effects_of(trial, report) for trial in function.trials] for function in broken]
    rows = []
    for number, flag in enumerate(report.flags):
        cells = tuple(tuple(by_flag[number] for by_flag in trials) for trials in effects)
        rows.append(FlagRow(flag, _state_of(flag, cells), cells))
    rows.sort(key=lambda row: list(STATE_WORDS).index(row.state))
    paths = list(dict.fromkeys(row.flag.path for row in rows))
    shown = sorted(rows[:MAX_ROWS_SHOWN], key=lambda row: paths.index(row.flag.path))
    notes = [*_not_broken(report), *report.notes]
    if len(rows) > len(shown):
        notes.append(
            f"The table has {len(shown):,} of the {len(rows):,} flags. The report's JSON has them all."
        )
    return ProbeSummary(
        headline=report.reason or _headline(report, rows, len(broken)),
        broken=broken,
        rows=tuple(shown),
        unbroken=tuple(function for function in report.functions if not function.trials),
        typed=_typed_verdicts(shown, broken),
        observed=_observed(report.observation) if report.observation else "",
        notes=tuple(notes),
    )


def probes_in_brief(report: ProbeReport) -> str:
    """Return the few sentences that a signed report has room for."""
    summary = summarise_probes(report)
    sentences = [summary.headline]
    typed = [flag for group in summary.typed for flag in group.flags]
    for flag in typed[:_MAX_IN_BRIEF]:
        partly = "partly " if flag.typed_count < flag.count else ""
        sentences.append(f"“{flag.key}” is {partly}typed at {describe_places(flag.typed_at)}.")
    if places := [line.at for line in report.identical_sides[:_MAX_IN_BRIEF]]:
        sentences.append(
            f"Both sides of a comparison were identical to the last bit at {describe_places(places)}."
        )
    if summary.broken:
        sentences.append(f"The functions broken: {some_of([function.name for function in summary.broken])}.")
    return " ".join(sentences)


def typed_opening(flag: Flag) -> str:
    """Return the words that the lines of a typed verdict follow."""
    if flag.typed_count < flag.count:
        verb = "is" if flag.typed_count == 1 else "are"
        return f"Of these {flag.count:,} values, {flag.typed_count:,} {verb} typed at"
    return "This verdict is typed at"


def describe_places(locators: Iterable[str]) -> str:
    """Return such as "line 3 of run.py", "lines 3, 9 of run.py" or "cell 2 of run.ipynb"."""
    described = []
    for (path, is_cell), places in groupby(
        map(Locator.parse, locators), key=lambda at: (at.path, bool(at.cell))
    ):
        numbers = [str(place.span[0]) for place in places if place.span]
        noun = ("cell" if is_cell else "line") + ("s" if len(numbers) > 1 else "")
        described.append(f"{noun} {', '.join(numbers)} of {path}" if numbers else path)
    return " and ".join(described)


def describe_trial(trial: Trial) -> str:
    """Return such as "NaN: finished; 2 flags and 5 numbers changed"."""
    words = f"{FAULT_WORDS[trial.fault]}: {ENDING_WORDS[trial.ending]}"
    counts = ((len(trial.changes), "flag"), (trial.numbers_changed, "number"))
    changed = " and ".join(format_count(count, noun) for count, noun in counts if count)
    if trial.without_assertions:
        return f"{words}; with its checks turned off, {changed or 'nothing'} changed"
    return f"{words}; {changed or 'nothing'} changed" if changed or trial.ending == "finished" else words


def some_of(names: Sequence[str]) -> str:
    """Return the first names, and how many more there are."""
    others = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + others


def _effects_of(trial: Trial, report: ProbeReport) -> list[TrialEffect]:
    """Return a trial's effect on each flag."""
    fault = FAULT_WORDS[trial.fault]
    unwritten = TrialEffect(fault, "unwritten", "not written")
    if trial.ending != "finished":
        unwritten = TrialEffect(fault, trial.ending, ENDING_WORDS[trial.ending])
    effects = dict.fromkeys(trial.unwritten, unwritten)
    effects |= {change.flag: TrialEffect(fault, "changed", change.after) for change in trial.changes}
    same = TrialEffect(fault, "same", "no change")
    return [effects.get(number, same) for number in range(len(report.flags))]


def _state_of(flag: Flag, cells: tuple[tuple[TrialEffect, ...], ...]) -> FlagState:
    if flag.unsteady:
        return "unsteady"
    if flag.typed_at and not flag.describes_run:
        return "typed"
    if flag.changed:
        return "changed"
    if flag.typed_at:
        return "description"
    return "unchanged" if any(trial.effect == "same" for cell in cells for trial in cell) else "untested"


def _typed_verdicts(rows: list[FlagRow], broken: tuple[ProbedFunction, ...]) -> tuple[TypedVerdicts, ...]:
    # Under NaN an assertion may only check that a value is finite.
    noisy = [trial for function in broken for trial in function.trials if trial.fault != "nan"]
    endings = {trial.ending for trial in noisy if trial.unwritten or trial.without_assertions}
    is_guarded = bool(endings & {"assertion_failed", "stopped"})
    groups = []
    for path, typed in groupby(
        (row.flag for row in rows if row.state == "typed"), key=lambda flag: flag.path
    ):
        flags = tuple(typed)
        subject = "It" if sum(flag.typed_count for flag in flags) == 1 else "The typed values"
        neighbours_changed = min(flag.neighbours_changed for flag in flags)
        groups.append(
            TypedVerdicts(path, flags, _remark_on(subject, neighbours_changed, is_guarded=is_guarded))
        )
    return tuple(groups)


def _remark_on(subject: str, neighbours_changed: int, *, is_guarded: bool) -> str:
    """Return what sabotage showed of typed verdicts."""
    sentences = []
    if neighbours_changed:
        neighbours = format_count(neighbours_changed, "other value")
        unchanged = f"{subject} did not change when we broke these functions"
        sentences.append(f"{unchanged}, while {neighbours} in the file did.")
    if is_guarded:
        sentences.append("The script's own checks stopped it under noise, and may stand guard here.")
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
        if names and reason != "no_flags":
            notes.append(f"{words}: {some_of(names)}.")
    if half_tried := [function.name for function in report.functions if len(function.trials) == 1]:
        notes.append(f"Broken in only one way, for lack of time: {some_of(half_tried)}.")
    if report.function_count > len(report.functions):
        notes.append(
            f"Only {len(report.functions):,} of the {report.function_count:,} functions called are listed."
        )
    return notes
