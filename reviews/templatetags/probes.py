"""The tags that put a rerun's probes on a page."""

import re
from dataclasses import replace

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from reviews.web.signs import Sign
from workspaces.reruns.probes import wording
from workspaces.reruns.probes.wording import FlagRow, TrialEffect

register = template.Library()

register.simple_tag(wording.summarise_probes, name="probe_summary")
register.filter("trial_words", wording.describe_trial)
register.filter("typed_opening", wording.typed_opening)

_TONES_AND_MARKS = {
    "typed": ("unsure", "✎"),
    "changed": ("good", "→"),
    "unchanged": ("", "="),
    "description": ("", "✎"),
}
_CANNOT_TELL = ("", "?")


@register.simple_tag
def probe_caveat(name: str) -> str:
    """Return what one kind of evidence does not show."""
    return wording.CAVEATS[name]


@register.filter("flag_state")
def show_flag_state(row: FlagRow) -> SafeString:
    """Return what became of a flag, with its mark."""
    tone, mark = _TONES_AND_MARKS.get(row.state, _CANNOT_TELL)
    words = row.state_words.capitalize()
    return Sign(tone, mark, words).html(words)


@register.filter("merged_if_alike")
def merge_alike_effects(cell: tuple[TrialEffect, ...]) -> tuple[TrialEffect, ...]:
    """Return what each trial of a function did to a flag. If all did the same, that is given once."""
    is_alike = len(cell) > 1 and len({(trial.effect, trial.words) for trial in cell}) == 1
    return (replace(cell[0], fault=""),) if is_alike else cell


@register.filter("breakable")
def breakable_name(name: str) -> SafeString:
    """Return a name that may wrap after each dot or underscore."""
    return format_html_join("", "{}<wbr>", ((part,) for part in re.split(r"(?<=[^._][._])", name)))
