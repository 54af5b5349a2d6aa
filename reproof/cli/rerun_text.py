"""The report of `reproof rerun`, for a person at a terminal."""

import sys
from collections import Counter
from collections.abc import Sequence

import typer

from reproof.cli.probes_text import show_probes
from reproof.cli.terminal import say, say_wrapped, text_width
from workspaces.reruns.model import Difference, OutputComparison, RerunReport
from workspaces.text.strings import one_line

_MAX_DIFFERENCES_SHOWN = 5
_MAX_NAMES_SHOWN = 8
_INDENT = " " * 16

_COLOURS = {
    "identical": "green",
    "equal": "green",
    "different": "red",
    "not_produced": "yellow",
    "new": "cyan",
}


def show_live_log(text: str) -> None:
    """Print a piece of the log to standard error, so that standard output holds only the report."""
    typer.secho(text, dim=True, nl=False, err=True, color=sys.stderr.isatty())


def show_report(report: RerunReport, notes: Sequence[str]) -> None:
    """Print how the command ended, each output beside the submitted one, and what it ran on."""
    say()
    _show_ending(report)
    if report.result == "could_not_run":
        _show_list("Plan", notes)
        return
    say()
    for output in report.outputs:
        _show_output(output)
    if report.also_written:
        names = report.also_written
        shown = _listed(names) if len(names) <= _MAX_NAMES_SHOWN else f"{', '.join(names[:3])} and others"
        say_wrapped(f"Also written, and not compared: {shown}.", "  ")
    if report.probes:
        show_probes(report.probes)

    versions = report.versions
    packages = [package.replace("==", " ") for package in versions.packages]
    installed = f"with {_listed(packages)}" if packages else "with no packages"
    _show_list("Environment", [f"Python {versions.python} {installed}, in {versions.sandbox}.", *notes])
    _show_list("Adaptations", report.adaptations)
    if report.result == "ran":
        say()
        say("A rerun shows what the code writes. It does not show that the code does what the paper says.")


def _show_ending(report: RerunReport) -> None:
    seconds = f"{report.seconds:,.1f} s"
    counts = Counter[str](output.result for output in report.outputs)
    tally = ", ".join(
        f"{counts[result]:,} {result.replace('_', ' ')}" for result in _COLOURS if result in counts
    )
    headlines = {
        "ran": f"Ran in {seconds}: {tally or 'no outputs'}.",
        "failed": f"Failed after {seconds}.",
        "timed_out": f"Timed out after {seconds}.",
        "could_not_run": "Could not run, so nothing was compared.",
    }
    say(headlines[report.result], colour=None if report.result == "ran" else "yellow", bold=True)
    if report.reason:
        say_wrapped(report.reason, "")


def _show_output(output: OutputComparison) -> None:
    say(f"  {output.result.replace('_', ' '):<14}{output.path}", colour=_COLOURS[output.result])
    if output.result == "identical" or (output.result == "not_produced" and output.submitted_sha256):
        return
    say_wrapped(output.summary, _INDENT)
    shown = () if output.compared_as == "picture" else output.differences[:_MAX_DIFFERENCES_SHOWN]
    for difference in shown:
        _show_difference(difference)
    if shown and output.difference_count > len(shown):
        say(f"{_INDENT}  and {output.difference_count - len(shown):,} more")
    if output.ignored and output.compared_as != "picture":
        places = [ignored.where for ignored in output.ignored]
        say_wrapped(f"Ignored: {_listed(places, output.ignored_count, separator='; ')}.", _INDENT)


def _show_difference(difference: Difference) -> None:
    submitted = "(absent)" if difference.submitted is None else difference.submitted
    produced = "(absent)" if difference.produced is None else difference.produced
    line = f"{_INDENT}  {difference.where}: submitted {submitted}, rerun {produced}"
    if len(line) <= text_width():
        say(line)
        return
    say(f"{_INDENT}  {difference.where}")
    say(f"{_INDENT}    submitted  {one_line(submitted, 160)}")
    say(f"{_INDENT}    rerun      {one_line(produced, 160)}")


def _show_list(heading: str, sentences: Sequence[str]) -> None:
    if sentences:
        say()
        say(heading, bold=True)
    for sentence in sentences:
        say_wrapped(sentence, "  - ", "    ")


def _listed(names: Sequence[str], total: int = 0, *, separator: str = ", ") -> str:
    shown = names[:_MAX_NAMES_SHOWN]
    unshown = max(total, len(names)) - len(shown)
    return separator.join(shown) + (f" and {unshown:,} more" if unshown else "")
