"""What `reproof rerun --probe` found, for a person at a terminal."""

from collections.abc import Sequence
from itertools import groupby

from reproof.cli.terminal import say, say_wrapped
from workspaces.reruns.probes import wording
from workspaces.reruns.probes.model import CountedLine, Observation, ProbedFunction, ProbeReport
from workspaces.reruns.probes.wording import Effect, FlagRow, FlagState, ProbeSummary
from workspaces.text.strings import format_count, one_line

_MAX_LINES_SHOWN = 8
_MAX_KEY_WIDTH = 44
_STATE_WIDTH = 19

_MARKS: dict[Effect, tuple[str, str]] = {
    "changed": ("#", "changed"),
    "same": (".", "did not change"),
    "assertion_failed": ("A", "assertion failed"),
    "stopped": ("S", "stopped itself"),
    "crashed": ("C", "crashed"),
    "timed_out": ("T", "timed out"),
    "unwritten": ("-", "not written"),
}
_COLOURS: dict[FlagState, str] = {"typed": "yellow", "changed": "green"}


def show_probes(report: ProbeReport) -> None:
    """Print the typed verdicts, the table of functions against flags, and what was observed."""
    summary = wording.summarise_probes(report)
    _show_heading(f"Probes ({format_count(report.runs, 'run')}, {report.seconds:,.1f} s)")
    say_wrapped(summary.headline, "  ")
    if summary.typed:
        _show_heading("Typed verdicts")
        for group in summary.typed:
            say(f"  {group.path}")
            for flag in group.flags:
                typed = f"{wording.typed_opening(flag)} {wording.describe_places(flag.typed_at)}"
                say_wrapped(f"{flag.key} = {flag.value}. {typed}.", "    ", "        ")
            if group.remark:
                say_wrapped(group.remark, "    ")
        say_wrapped(wording.CAVEATS["typed"], "  ")
    if report.identical_sides:
        _show_heading("Identical sides")
        _show_counted(report.identical_sides)
        say_wrapped(wording.CAVEATS["sides"], "  ")
    if summary.rows:
        _show_table(summary)
    if summary.broken:
        _show_heading("Functions that we broke")
        for number, function in enumerate(summary.broken, start=1):
            _show_trials(number, function)
    if report.observation:
        _show_sizes(report.functions)
        _show_observation(report.observation, summary.observed)
    if report.runs:
        _show_heading("Limits of these probes")
        for note in (*summary.notes, wording.CAVEATS["trust"]):
            say_wrapped(note, "  - ", "    ")


def _show_heading(heading: str) -> None:
    say()
    say(heading, bold=True)


def _show_table(summary: ProbeSummary) -> None:
    _show_heading("Flags against functions" if summary.broken else "Flags")
    rows = summary.rows
    key_width = min(max(len(row.flag.key) for row in rows), _MAX_KEY_WIDTH)
    numbers = "".join(f"{number:<4}" for number in range(1, len(summary.broken) + 1))
    if numbers:
        say(f"    {'':<{key_width}}  {numbers}".rstrip())
    for path, of_file in groupby(rows, key=lambda row: row.flag.path):
        say(f"  {path}")
        for row in of_file:
            key = row.flag.key if len(row.flag.key) <= key_width else f"…{row.flag.key[1 - key_width :]}"
            marks = "".join(f"{''.join(_MARKS[one.effect][0] for one in cell):<4}" for cell in row.cells)
            line = f"    {key:<{key_width}}  {marks}{row.state_words:<{_STATE_WIDTH}}{_before_and_after(row)}"
            say(line, colour=_COLOURS.get(row.state))
    if summary.broken:
        used = {trial.effect for row in rows for cell in row.cells for trial in cell}
        legend = ", ".join(f"{mark} {words}" for effect, (mark, words) in _MARKS.items() if effect in used)
        say_wrapped(f"One mark for each run (in the order given below): {legend}", "  ")
        say_wrapped(wording.CAVEATS["flags"], "  ")


def _before_and_after(row: FlagRow) -> str:
    afters = [trial.words for cell in row.cells for trial in cell if trial.effect == "changed"]
    return f"{row.flag.value} → {afters[0]}" if afters else row.flag.value


def _show_trials(number: int, function: ProbedFunction) -> None:
    say(f"  {number:>2}  {function.name} ({_place(function.at)})")
    for trial in function.trials:
        say(f"        {wording.describe_trial(trial)}")
        if trial.at:
            say(f"          {one_line(trial.detail, 70)} ({_place(trial.at)})")


def _show_sizes(functions: Sequence[ProbedFunction]) -> None:
    sized = [function for function in functions if function.sizes]
    if sized:
        _show_heading("Sizes that the functions saw")
    for function in sized:
        calls = format_count(function.calls, "call") + (", sampled" if function.sizes_are_sampled else "")
        sizes = "; ".join(f"{size.name}: {size.seen}" for size in function.sizes)
        say_wrapped(f"{function.name} ({calls}): {sizes}", "  ", "      ")


def _show_observation(observation: Observation, sentence: str) -> None:
    _show_heading("With nothing broken")
    say_wrapped(f"{sentence} {wording.CAVEATS['observed']}", "  ")
    for path in observation.files_read[:_MAX_LINES_SHOWN]:
        say(f"  read {path}")
    _show_counted(observation.processes, "started ")
    _show_counted(observation.draws, "drew with ")


def _show_counted(lines: Sequence[CountedLine], verb: str = "") -> None:
    for line in lines[:_MAX_LINES_SHOWN]:
        say_wrapped(
            f"{verb}{line.text} ({_place(line.at)}; {format_count(line.calls, 'call')})", "  ", "      "
        )
    if len(lines) > _MAX_LINES_SHOWN:
        say("  and more, which --json lists")


def _place(at: str) -> str:
    return wording.describe_places([at])
