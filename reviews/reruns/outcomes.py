"""What a report comes to, as one outcome and one sentence. "Could not run" is never "different"."""

from collections import Counter

from reviews.models import Rerun
from workspaces.files.trees import suffix
from workspaces.rendering.figures import IMAGE_TYPES
from workspaces.reruns.model import OutputComparison, OutputResult, RerunReport
from workspaces.text.strings import format_count

# What can become of an output, in the order in which a reviewer needs to see them.
OUTPUT_WORDS: dict[OutputResult, str] = {
    "different": "different",
    "not_produced": "not produced",
    "equal": "equal in value",
    "identical": "identical",
    "new": "new",
}


def outcome_of(report: RerunReport) -> Rerun.Outcome:
    """Return a report's outcome. Outputs count only if the command ended well."""
    if report.result != "ran":
        return Rerun.Outcome(report.result)
    results = {output.result for output in report.outputs}
    if any(differs_in_value(output) for output in report.outputs):
        return Rerun.Outcome.DIFFERENT
    if "not_produced" in results:
        return Rerun.Outcome.INCOMPLETE
    if "different" in results:
        return Rerun.Outcome.FIGURES
    if results & {"identical", "equal"}:
        return Rerun.Outcome.SAME
    return Rerun.Outcome.UNCOMPARED


def differs_in_value(output: OutputComparison) -> bool:
    return output.result == "different" and not is_figure(output.path)


def is_figure(path: str) -> bool:
    """Say whether a file is for the eye. A plotting library's next release draws the same data anew."""
    return suffix(path) in (*IMAGE_TYPES, ".pdf")


def summary_of(report: RerunReport) -> str:
    """Return why the command did not end well or else such as "3 outputs: 1 different, 2 identical."."""
    if report.result != "ran":
        return report.reason
    counts = Counter(output.result for output in report.outputs)
    if not counts:
        return "It wrote no file."
    tally = ", ".join(
        f"{counts[result]:,} {words}" for result, words in OUTPUT_WORDS.items() if counts[result]
    )
    return f"{format_count(counts.total(), 'output')}: {tally}."


def most_telling_first(report: RerunReport) -> list[OutputComparison]:
    """Return a report's outputs, those that differ first and, of those, values before figures."""
    order = list(OUTPUT_WORDS)
    return sorted(report.outputs, key=lambda output: (order.index(output.result), is_figure(output.path)))
