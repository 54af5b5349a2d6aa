"""A target that took several attempts with different outcomes."""

import re
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.records.outputs import outputs_by_run
from workspaces.evidence.model import CheckOutcome, Finding, Run, Severity
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count

MIN_CRASHES_REPORTED = 2

# What differs between two runs that computed the same thing.
_CLOCK_READING = lazy_pattern(
    r"(?<![\d.])(?:\d{4}-\d\d-\d\d"  # a date
    r"|\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?"  # a time of day
    r"|[\d.]++ ?(?:m?s|sec(?:onds)?|it/s|min)\b)"  # "4.2s" or "31 it/s"
    r"|(?:time|elapsed|seconds|duration)\w{0,20}\"? ?[=:] ?[\d.]+",  # "elapsed=4.2"
    re.IGNORECASE,
)
# These commands report on the machine, and are expected to differ from one moment to the next.
MACHINE_PROBE = lazy_pattern(
    r"(?:\S{0,200}/)?(?:nvidia-smi|rocm-smi|gpustat|nvcc|df|du|free|top|ps|uptime|date|ls|pwd|env|"
    r"printenv|uname"
    r"|hostname|lscpu|which|squeue|sacct|git|(?:uv |python3? -m )?pip3?|uv sync)"
    r"(?: [^;&]*)?"  # arguments, but no second command
)
_SEED_OPTION = lazy_pattern(r"(?<![a-z])(seed|random[_-]state)[ =]\d+", re.IGNORECASE)
# The word in capitals, or a flag such as `"passed": false`.
_SAYS_FAIL = lazy_pattern(r"\bFAIL(?:ED)?\b|\b(?i:pass(?:ed)?\"?[=:] ?false)\b")
_SAYS_PASS = lazy_pattern(r"\bPASS(?:ED)?\b|\b(?i:pass(?:ed)?\"?[=:] ?true)\b")


class _RunOutputs:
    """What runs printed, as far as the pages show it."""

    def __init__(self, workspace: CheckedWorkspace) -> None:
        self._blocks_by_cell = outputs_by_run(workspace)

    def is_on_a_page(self, run: Run) -> bool:
        return run.at in self._blocks_by_cell

    def printed_outcome(self, run: Run) -> CheckOutcome:
        """Return what a run printed of its own test, which is unknown if it crashed or did not say."""
        output = self._text(run)
        if "Traceback (most recent call last)" in output:
            return CheckOutcome.UNKNOWN
        if _SAYS_FAIL.search(output):
            return CheckOutcome.FAIL
        if _SAYS_PASS.search(output):
            return CheckOutcome.PASS
        return CheckOutcome.UNKNOWN

    def comparable_words(self, run: Run) -> list[str]:
        """Return the words that a run printed, without dates and durations."""
        return _CLOCK_READING.sub("", self._text(run)).split()

    def _text(self, run: Run) -> str:
        return "\n".join(block.text for block in self._blocks_by_cell.get(run.at, ()))


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the targets that were run until the output changed, or until a seed passed."""
    outputs = _RunOutputs(workspace)
    yield from _check_repeated_attempts(workspace.evidence.runs, outputs)
    yield from _check_seed_searches(workspace.evidence.runs, outputs)


def _check_repeated_attempts(runs: tuple[Run, ...], outputs: _RunOutputs) -> Iterator[Finding]:
    """Report each kept run that came after another output, or after several crashes."""
    for (target_id, command), attempts in _group_attempts(runs, outputs).items():
        kept = _kept_run(attempts)
        if kept is None or len(attempts) < 2 or MACHINE_PROBE.fullmatch(command):
            continue
        earlier = attempts[: attempts.index(kept)]
        differing = _runs_with_other_output(earlier, kept, outputs)
        crashed = [run for run in earlier if _has_crashed(run, outputs)]
        if not differing and len(crashed) < MIN_CRASHES_REPORTED:
            continue
        history = _describe_earlier_runs(differing, crashed)
        message = f"The run kept for {target_id} is attempt {len(earlier) + 1}: {history}."
        severity: Severity = "warning" if differing else "info"
        run_to_open = differing[0] if differing else crashed[0]
        subject = f"{target_id} {command}".strip()
        yield Finding("rerun", severity, message, run_to_open.at, subject, targets=(target_id,))


def _group_attempts(runs: tuple[Run, ...], outputs: _RunOutputs) -> dict[tuple[str, str], list[Run]]:
    """Group the runs that attempt the same thing, by target id and command.

    Where only printed output is kept, the attempts at one thing are those with one command. Elsewhere
    all of a target's runs are attempts at it, and the command in the key is empty.
    """
    attempts: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        command = run.command if outputs.is_on_a_page(run) else ""
        for target_id in run.targets:
            attempts.setdefault((target_id, command), []).append(run)
    return attempts


def _kept_run(attempts: list[Run]) -> Run | None:
    """Return the attempt that counts: the last accepted one, or else the last of all if it is supporting."""
    accepted = [run for run in attempts if run.standing == "accepted"]
    if accepted:
        return accepted[-1]
    last = attempts[-1]
    return last if last.standing == "supporting" else None


def _runs_with_other_output(earlier: list[Run], kept: Run, outputs: _RunOutputs) -> list[Run]:
    """Return the earlier runs that ran to their end, and wrote or printed what the kept run did not."""
    kept_words = outputs.comparable_words(kept)
    differing = []
    for run in earlier:
        ran_to_its_end = run.standing == "replaced" or outputs.printed_outcome(run) == CheckOutcome.FAIL
        if not ran_to_its_end:
            continue
        wrote_other_bytes = run.same_output is False
        if wrote_other_bytes or outputs.comparable_words(run) != kept_words:
            differing.append(run)
    return differing


def _has_crashed(run: Run, outputs: _RunOutputs) -> bool:
    """Return whether a run failed for some other reason than its own test."""
    return run.standing == "failed" and outputs.printed_outcome(run) != CheckOutcome.FAIL


def _describe_earlier_runs(differing: list[Run], crashed: list[Run]) -> str:
    phrases = []
    if differing:
        phrases.append(f"{format_count(len(differing), 'earlier run')} gave another output")
    if crashed:
        phrases.append(f"{format_count(len(crashed), 'earlier run')} failed")
    return " and ".join(phrases)


def _check_seed_searches(runs: tuple[Run, ...], outputs: _RunOutputs) -> Iterator[Finding]:
    """Report each command that was run with seed after seed, and no more after its first pass."""
    for (target_id, command), series in _group_ignoring_seed(runs, outputs).items():
        *earlier, last = series
        with_other_seed = [run for run in earlier if run.command != last.command]
        if not with_other_seed or outputs.printed_outcome(last) != CheckOutcome.PASS:
            continue
        if any(outputs.printed_outcome(run) == CheckOutcome.PASS for run in earlier):
            continue
        message = (
            f"The last run for {target_id} is the first to pass: "
            f"{format_count(len(with_other_seed), 'earlier run')} with another seed printed a failure."
        )
        subject = f"{target_id} {command}"
        yield Finding("rerun", "warning", message, with_other_seed[0].at, subject, targets=(target_id,))


def _group_ignoring_seed(runs: tuple[Run, ...], outputs: _RunOutputs) -> dict[tuple[str, str], list[Run]]:
    """Group the runs that printed a pass or a failure, by target id and by command with N for its seed."""
    series: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        if outputs.printed_outcome(run) == CheckOutcome.UNKNOWN:
            continue
        command = _SEED_OPTION.sub(r"\1 N", run.command)
        for target_id in run.targets:
            series.setdefault((target_id, command), []).append(run)
    return series
