"""Link the paths and numbers in rendered prose to what they refer to."""

import html
import posixpath
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe

from workspaces.checks.numbers import TracedNumber, find_numbers
from workspaces.checks.write_up.paths import named_paths
from workspaces.evidence import references
from workspaces.evidence.locators import Locator
from workspaces.rendering.budget import current_budget
from workspaces.rendering.links import IndexedNumber, WorkspaceLinks
from workspaces.text.numbers import shorten_value

_TAG = re.compile(r"(<[^>]*>)")
_BEFORE_NAME = re.compile(r"(?<![\w./-])")
_AFTER_NAME = re.compile(r"(?![\w/])")
_LINK_OR_PRE_TAG = re.compile(r"<(?P<closing_slash>/?)(?:a|pre)\b")
_TEX_SPELLING = str.maketrans("−", "-", "\\{} ")
# The text after these tags is the site's own note on an absent image, or a formula's source.
_TAGS_BEFORE_NON_PROSE = ('<span class="absent"', "<code class")


class _Replacement(NamedTuple):
    """The HTML that takes the place of a stretch of text."""

    start: int
    end: int
    markup: str


class MentionLinker:
    """Links the mentions in the prose at one place of a file, until the page has had too many."""

    def __init__(self, links: WorkspaceLinks, place: Locator) -> None:
        self.links = links
        self.folder = posixpath.dirname(place.path)
        # The same digits may be traced on one line and not on another, so they are matched in order.
        self.numbers_by_text: dict[str, deque[IndexedNumber]] = {}
        for index, number in links.numbers_at(place):
            self.numbers_by_text.setdefault(_as_typeset(number.text), deque()).append((index, number))
        self.allowance = current_budget().links

    def link_mentions(self, markup: str) -> str:
        """Return `markup` with its mentions linked, except those inside a link or a code block.

        It must be sanitised, so that every "<" in it starts a tag.
        """
        parts = []
        open_links_and_pres = 0
        previous_tag = ""
        for part in _TAG.split(markup):
            if part.startswith("<"):
                previous_tag = part
                if tag := _LINK_OR_PRE_TAG.match(part):
                    open_links_and_pres += -1 if tag["closing_slash"] else 1
            elif (
                part.strip()
                and not open_links_and_pres
                and not previous_tag.startswith(_TAGS_BEFORE_NON_PROSE)
            ):
                part = self._link_text(html.unescape(part), is_code=previous_tag == "<code>")
            parts.append(part)
        return "".join(parts)

    def _link_text(self, text: str, *, is_code: bool) -> str:
        """Return plain `text` as HTML with its mentions linked. Of two that overlap, the earlier is."""
        replacements = [*self._path_replacements(text, is_code=is_code), *self._number_replacements(text)]
        parts: list[str] = []
        rendered_up_to = 0
        for start, end, markup in sorted(replacements):
            if start >= rendered_up_to:
                parts += [escape(text[rendered_up_to:start]), markup]
                rendered_up_to = end
        parts.append(escape(text[rendered_up_to:]))
        return "".join(parts)

    def _path_replacements(self, text: str, *, is_code: bool) -> Iterator[_Replacement]:
        """Yield a replacement for each path in `text`. All of a piece of inline code may be one, too."""
        names = named_paths(text)
        if is_code and text not in names:
            names = [*names, text]
        for name in names:
            if not self.allowance.take():  # for the search, whatever it finds
                return
            if markup := self._path_markup(name):
                for start in _whole_word_offsets(name, text):
                    if not self.allowance.take():
                        return
                    yield _Replacement(start, start + len(name), markup)

    def _path_markup(self, name: str) -> str:
        """Return a link to the file `name`, or a note if it is surely a path but absent. Else nothing."""
        if path := references.resolve_reference(
            self.links.tree, name, self.folder
        ) or self._only_file_ending_with(name):
            return format_html('<a href="{}" data-pane>{}</a>', self.links.open_url(path), name)
        if "/" in name and named_paths(name) == [name]:
            return format_html('<span class="absent" title="Not in this upload">{}</span>', name)
        return ""

    def _only_file_ending_with(self, name: str) -> str | None:
        """Return the file whose path ends with `name`, if there is exactly one.

        Authors also write a path from some folder that is not above the page.
        """
        if "." not in name:
            return None
        namesakes = self.links.paths_by_file_name.get(posixpath.basename(name), ())
        paths = [path for path in namesakes if path.endswith(f"/{name}")]
        return paths[0] if len(paths) == 1 else None

    def _number_replacements(self, text: str) -> Iterator[_Replacement]:
        """Yield a replacement for each number in `text` whose source was looked for."""
        if not self.numbers_by_text:
            return
        for written in find_numbers(text):
            if waiting := self.numbers_by_text.get(_as_typeset(written.text)):
                if not self.allowance.take():
                    return
                # The last one stays, for any further mention of the same digits.
                index, number = waiting.popleft() if len(waiting) > 1 else waiting[0]
                yield _Replacement(
                    written.start, written.end, self._number_markup(index, number, written.text)
                )

    def _number_markup(self, index: int, number: TracedNumber, text: str) -> str:
        """Return a number as a link to its source or to the value that it misses, or else with a note."""
        outcome = _mark_of(number)
        source = number.near or number.source
        label = number.label[0].upper() + number.label[1:]
        if source is None:
            return format_html('<span class="number {}" title="{}">{}</span>', outcome, label, text)
        # A mere candidate is not worth a stop for someone who moves by keyboard.
        is_mere_candidate = outcome == "too_short"
        # The style sheet draws the near value, so that it is never copied as if the author had written it.
        near = format_html(' data-near="{}"', shorten_value(source.value)) if outcome == "near" else ""
        return format_html(
            '<a class="number {outcome}" href="{address}" title="{title}"{near}{tabindex} data-pane>'
            "{text}</a>",
            outcome=outcome,
            address=f"{self.links.open_url(source.at)}&number={index}",
            title=f"{label}: {source.key}",
            near=near,
            tabindex=mark_safe(' tabindex="-1"') if is_mere_candidate else "",
            text=text,
        )


def _mark_of(number: TracedNumber) -> str:
    """Return the class that says how a number is drawn."""
    if number.quoted:
        return "quoted"
    if number.near:
        return "near"
    return "traced derived" if number.derivation else number.result


def _as_typeset(number: str) -> str:
    r"""Return one spelling for a number in TeX, such as `-1{,}200\%`, and for the same once it is drawn."""
    return number.translate(_TEX_SPELLING)


def _whole_word_offsets(name: str, text: str) -> Iterator[int]:
    """Yield each offset at which `name` stands in `text`, and is no part of a longer path."""
    start = text.find(name)
    while start >= 0:
        if _BEFORE_NAME.match(text, start) and _AFTER_NAME.match(text, start + len(name)):
            yield start
        start = text.find(name, start + len(name))
