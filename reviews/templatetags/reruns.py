"""The tags that put reruns on a page."""

from django import template
from django.utils.safestring import SafeString

from reviews.models import Rerun
from reviews.reruns import outcomes, rerun_files, visibility
from reviews.web.signs import Sign
from workspaces.reruns.model import OutputResult
from workspaces.reruns.probes.wording import probes_in_brief, summarise_probes

register = template.Library()

register.simple_tag(visibility.signal_for_case, name="rerun_signal")
register.simple_tag(visibility.author_as_shown, name="rerun_author")
register.filter("probes_in_brief", probes_in_brief)
register.filter("rerun_summary_at", rerun_files.summary_locator)

_TONES_AND_MARKS = {
    "same": ("good", "="),
    "identical": ("good", "="),
    "equal": ("good", "≈"),
    "different": ("bad", "≠"),
    "figures": ("unsure", "≠"),
    "incomplete": ("unsure", "○"),
    "not_produced": ("unsure", "○"),
    "new": ("", "+"),
}
_CANNOT_TELL = ("unsure", "?")


@register.filter("rerun_outcome")
def show_outcome(outcome: str) -> SafeString:
    """Return a finished rerun's outcome with its mark."""
    return _with_mark(outcome, Rerun.Outcome(outcome).label)


@register.filter
def probes_headline(rerun: Rerun) -> str:
    """Return what a finished rerun's probes came to, or "" if it had none."""
    probes = rerun_files.masked_report(rerun).probes if rerun.plan.probe and rerun.ended_well else None
    return summarise_probes(probes).headline if probes else ""


@register.filter("output_result")
def show_output_result(result: OutputResult) -> SafeString:
    """Return what became of one output, with its mark."""
    return _with_mark(result, outcomes.OUTPUT_WORDS[result].capitalize())


def _with_mark(name: str, words: str) -> SafeString:
    tone, mark = _TONES_AND_MARKS.get(name, _CANNOT_TELL)
    return Sign(tone, mark, words).html(words)
