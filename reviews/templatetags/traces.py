"""Filters for traces and their figures."""

from django import template

from workspaces.rendering import terminal
from workspaces.text import masking, strings

register = template.Library()

register.filter("coloured", terminal.terminal_html)
register.filter("dollars", strings.dollars)

_PRESENCE_LABELS = {
    "none": "No trace",
    "included": "Included",
    "unread": "Not read",
    "missing": "Listed but missing",
    "elsewhere": "Held elsewhere",
}


@register.filter("presence")
def describe_trace_presence(presence: str) -> str:
    return _PRESENCE_LABELS.get(presence, _PRESENCE_LABELS["none"])


@register.filter("compact")
def format_compactly(number: int) -> str:
    """Return a count in few characters: "9,999", "10k", "1.2M"."""
    if number < 10_000:
        return f"{number:,}"
    if number < 999_500:  # from here on it would round to "1000k"
        return f"{number / 1e3:.0f}k"
    return f"{number / 1e6:,.1f}M"


@register.filter("clock")
def format_as_clock(seconds: float) -> str:
    """Return a length of time in hours, minutes and seconds, such as "1:02:03"."""
    minutes, second = divmod(max(0, int(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}"


@register.filter("masked")
def mask_secrets(text: str) -> str:
    return masking.mask(str(text))
