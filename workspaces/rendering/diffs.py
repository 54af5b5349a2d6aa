"""A unified diff's lines as safe HTML, with the words that changed marked."""

import re
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

_KINDS = {"@": "place", "+": "added", "-": "removed"}


def marked(lines: list[str]) -> list[tuple[str, SafeString]]:
    """Each line's kind and markup. Lines are compared where as many were added as removed."""
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line[:1])]
    markup = [[escape(line) for line in run] for run in runs]
    for index, (old, new) in enumerate(pairwise(runs)):
        if (old[0][:1], new[0][:1]) == ("-", "+") and len(old) == len(new):
            markup[index] = [_against(line, other) for line, other in zip(old, new, strict=True)]
            markup[index + 1] = [_against(line, other) for line, other in zip(new, old, strict=True)]
    shown = (line for run in markup for line in run)
    return [(_KINDS.get(line[:1], ""), html) for line, html in zip(lines, shown, strict=True)]


def _against(line: str, other: str) -> SafeString:
    words, others = (re.findall(r"[\w.-]+|.", text[1:]) for text in (line, other))
    parts = [
        format_html("{}" if change == "equal" else "<mark>{}</mark>", "".join(words[start:end]))
        for change, start, end, _, _ in SequenceMatcher(None, words, others).get_opcodes()
        if end > start
    ]
    return mark_safe(line[0] + "".join(parts))
