"""What a report comes to, as one outcome and one sentence. "Could not run" is never "different"."""

from collections import Counter

from reviews.models import Rerun
from workspaces.reruns.model import OutputComparison, OutputResult, RerunReport
from workspaces.reruns.probes.model import ProbeReport
from workspaces.text.strings import format_count

_MAX_TYPED_NAMED = 5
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
    if "different" in results:
        return Rerun.Outcome.DIFFERENT
    if "not_produced" in results:
        return Rerun.Outcome.INCOMPLETE
    if results & {"identical", "equal"}:
        return Rerun.Outcome.SAME
    return Rerun.Outcome.UNCOMPARED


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


def summary_of_probes(probes: ProbeReport) -> str:
    """Say in a few sentences which flags noticed a broken function, and which are typed."""
    if probes.reason:
        return probes.reason
    broken = [function.name for function in probes.functions if function.trials]
    changed_count = sum(1 for flag in probes.flags if flag.changed)
    changed = f"{changed_count:,} of {format_count(len(probes.flags), 'flag')} changed"
    sentences = ["No function was broken."]
    if broken:
        sentences = [f"{changed} when we broke these functions: {', '.join(broken)}."]
    typed = [flag for flag in probes.flags if flag.typed_at and not flag.describes_run]
    sentences += [f"“{flag.key}” is typed at {flag.typed_at[0]}." for flag in typed[:_MAX_TYPED_NAMED]]
    if more := len(typed[_MAX_TYPED_NAMED:]):
        sentences.append(f"The probes name {format_count(more, 'more typed flag')}.")
    return " ".join(sentences)


def most_telling_first(report: RerunReport) -> list[OutputComparison]:
    """Return a report's outputs, those that differ first."""
    order = list(OUTPUT_WORDS)
    return sorted(report.outputs, key=lambda output: order.index(output.result))
