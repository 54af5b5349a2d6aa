"""The filters and tags that pages and reports share."""

import posixpath
import re
from collections.abc import Iterable
from typing import Any

from django import template
from django.contrib.humanize.templatetags import humanize
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews.cases.citations import Citation
from reviews.models import Finding, Tag
from reviews.scoring.reasons import Reason, reasons_in_rank
from reviews.web.signs import Sign
from workspaces.evidence.locators import Locator, at_cell, at_page
from workspaces.evidence.model import Clause, OwnRule, Remark, Target
from workspaces.evidence.outcomes import OUTCOME_WORDS
from workspaces.files import attached
from workspaces.readers.repository.guesses import word_as_sequel
from workspaces.rendering import markdown
from workspaces.rendering import maths as maths_rendering
from workspaces.rendering.column_headings import add_column_headings
from workspaces.rendering.links import WorkspaceLinks
from workspaces.text import numbers, strings

register = template.Library()

register.filter("byte_size", strings.byte_size)
register.filter("duration", strings.duration)
register.filter("rounded", numbers.shorten_value)

_MAX_PLACES_NAMED = 6
_PLACE_IN_MESSAGE = re.compile(r"(?<![\w./-])[\w./-]+(?:#L\d+(?![\d-])|/page\.md(?![\w#]))")

# What a reviewer can check in a claim. It is one group, so that `split` keeps the matches.
_CHECKABLE = re.compile(
    # A numbered place in the paper, such as "Table 2" or "Sections 3.1".
    r"(\b(?:Table|Figure|Fig\.|Theorem|Proposition|Lemma|Corollary|Section|Equation)s? \d+(?:\.\d+)*"
    # Or 1e-3, 5%, 2x or 0.75, unless it continues a word or number, or follows one of < > ^ -.
    r"|(?<![\w.<>^-])(?:\d+(?:\.\d+)?(?:e-?\d+|%|x\b)|\d+\.\d+))"
)
_QUOTATION = re.compile("“([^“”]+)”")
_STATE_SIGNS = {
    "pass": Sign("good", "✓", OUTCOME_WORDS["pass"]),
    "fail": Sign("bad", "✕", OUTCOME_WORDS["fail"]),
    "unknown": Sign("unsure", "?", OUTCOME_WORDS["unknown"]),
    "within": Sign("good", "✓", OUTCOME_WORDS["within"]),
    "outside": Sign("bad", "✕", OUTCOME_WORDS["outside"]),
    "unobserved": Sign("unsure", "?", OUTCOME_WORDS["unobserved"]),
    "invalid": Sign("unsure", "?", OUTCOME_WORDS["invalid"]),
    "match": Sign("good", "✓", "hash matches"),
    "line_endings": Sign("good", "≈", "hash matches but for line endings"),
    "changed": Sign("bad", "✕", "changed since recorded"),
    "absent": Sign("unsure", "○", "absent"),
}
_ANCHOR_OUTCOMES_WORST_FIRST = ("outside", "invalid", "unobserved", "within")
_TALLY_WORDS = {
    "traced": "with a source",
    "match": "matching",
    "line_endings": "matching but for line endings",
    "too_short": "too short to tell",
    "no_source": "with no source found",
}

_MAX_LIST_LENGTH = 130  # in characters: about two lines
_MAX_LIST_ITEM_LENGTH = 120

_MAX_DECADES_NAMED = 3
_GAUGE_DECADES = 2  # on each side of the threshold
_GAUGE_MIDDLE = 50  # in percent of the gauge's width
_GAUGE_DECADE_WIDTH = 23  # likewise


# States and counts.


@register.filter("state")
def show_state(name: str, words: str = "") -> SafeString:
    """Return a state with its mark, in its own words or the given ones.

    A screen reader skips the mark, so it is also told the state's own words if the given ones lack them.
    """
    sign = _STATE_SIGNS[name]
    if words and sign.label not in words:
        return sign.html(format_html('{}<span class="unseen">: {}</span>', words, sign.label))
    return sign.html(words or sign.label)


@register.filter("anchor_tally")
def show_worst_anchor_outcome(counts: dict[str, int]) -> SafeString:
    """Return how many anchors have the worst outcome that any has, such as "2 of 5 outside"."""
    total = sum(counts.values())
    for outcome in _ANCHOR_OUTCOMES_WORST_FIRST:
        if count := counts.get(outcome):
            return show_state(outcome, f"{count} of {total} {_STATE_SIGNS[outcome].label}")
    return format_html('<span class="muted">{}</span>', "None set")


@register.filter("tally")
def format_tally(counts: dict[str, int]) -> str:
    """Return the counts that are not zero, such as "11 accepted, 18 replaced"."""
    return ", ".join(f"{count:,} {_TALLY_WORDS.get(name, name)}" for name, count in counts.items() if count)


@register.filter("reasons")
def reasons_of_rank(rank: int) -> list[Reason]:
    """Return the reasons for which a case with this rank deserves a look."""
    return list(reasons_in_rank(rank).values())


@register.filter("tag_label")
def label_of_tag(tag: str) -> str:
    """Return the words for a verdict's tag, such as "Code bug" for "bug"."""
    return Tag(tag).label


@register.filter("recorded_gate")
def describe_recorded_gate(passed: bool | None) -> str:
    """Return, as a word, what the agent recorded of its completion gate."""
    return {True: "pass", False: "fail", None: "nothing"}[passed]


@register.filter
def deciding_clause(rule: OwnRule) -> Clause | None:
    """Return the clause that gave a rule its result; of several that pass, the one nearest its limit."""
    with_same_result = [clause for clause in rule.clauses if clause.result == rule.result]
    return max(
        with_same_result, key=lambda clause: (bool(clause.summary), clause.share_used or 0), default=None
    )


# Text.


@register.filter("some")
def join_first_few(items: list[str]) -> str:
    """Join as many items as fit in about two lines, and count the rest."""
    shown = []
    length = 0
    for item in items:
        if length >= _MAX_LIST_LENGTH:
            break
        shown.append(strings.one_line(item, _MAX_LIST_ITEM_LENGTH))
        length += len(item)
    joined = ", ".join(shown)
    left_out = len(items) - len(shown)
    return f"{joined} and {left_out} more" if left_out else joined


@register.filter("brief")
def shorten_text(text: str, limit: int) -> str:
    """Shorten a text to at most `limit` characters, without cutting through a formula."""
    return maths_rendering.shorten_outside_formulas(text, limit)


@register.filter("in_sequence")
def word_guesses_in_sequence(guesses: Iterable[Remark]) -> list[Remark]:
    """Return the guesses about a repository, worded to be read one after another."""
    worded = []
    previous = ""
    for guess in guesses:
        worded.append(Remark(word_as_sequel(guess.text, previous), guess.at))
        previous = guess.text
    return worded


@register.filter("shortened")
def shorten_middle(text: str, limit: int) -> str:
    """Shorten a text to at most `limit` characters, keeping both of its ends."""
    half = (limit - 1) // 2
    return text if len(text) <= limit else f"{text[:half]}…{text[-half:]}"


@register.filter("maths")
def typeset_maths(text: str, size: float = maths_rendering.FONT_PIXELS) -> SafeString:
    return maths_rendering.text_with_maths(text, size)


@register.filter("claim")
def typeset_claim(text: str) -> SafeString:
    """Return a claim with its formulas typeset, and in bold its numbers and the table or theorem it names."""
    return maths_rendering.text_with_maths(text, plain=_embolden_checkable)


def _embolden_checkable(text: str) -> str:
    html = []
    for index, part in enumerate(_CHECKABLE.split(text)):
        is_match = index % 2 == 1
        html.append(format_html("<b>{}</b>" if is_match else "{}", part))
    return "".join(html)


@register.simple_tag(takes_context=True, name="with_headings")
def quote_with_headings(context: dict[str, Any], text: str, at: str) -> str:
    """Return the words that stand at a locator, with their columns' headings if that is a table's row."""
    return add_column_headings(text, at, context["links"])


@register.simple_tag(takes_context=True, name="passage")
def render_passage(context: dict[str, Any], text: str, at: str) -> SafeString:
    """Render a passage of Markdown that stands at a locator, so that its links and numbers resolve."""
    locator = Locator.parse(at)
    first_line = locator.lines[0] if locator.lines else 1
    quoted = quote_with_headings(context, text, at)
    return markdown.render_markdown(quoted, locator.path, context["links"], first_line)


# Numbers.


@register.filter("intcomma", is_safe=True)
def group_digits(number: Any) -> str:
    """Do what Django's filter of this name does, but many times quicker for a whole number."""
    return f"{number:,}" if type(number) is int else humanize.intcomma(number)


@register.filter("times")
def count_times(number: int) -> str:
    """Return such as "once" or "2 times"."""
    return strings.format_times(number)


@register.filter("counted")
def count_with_noun(number: int, noun: str) -> str:
    """Return such as "1 file" or "2 files"."""
    return strings.format_count(number, noun)


@register.filter("percent")
def format_percent(share: float) -> str:
    """Return a whole percentage that never rounds a small share to nothing."""
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


@register.filter("margin")
def describe_margin(headroom: float) -> str:
    """Say how far a value lies from its anchor, such as "missed by a factor of 4.8"."""
    if headroom == 0:
        return "reached exactly"
    outcome = "met" if headroom > 0 else "missed"
    if abs(headroom) > _MAX_DECADES_NAMED:
        return f"{outcome} by a factor of over {10**_MAX_DECADES_NAMED:,}"
    factor = round(10 ** abs(headroom), 1)
    if factor == 1:
        return f"{outcome} narrowly"
    return f"{outcome} by a factor of {factor:,g}"


@register.inclusion_tag("parts/gauge.html", name="gauge")
def draw_gauge(headroom: float, comparator: str, threshold: str) -> dict[str, Any]:
    """Draw a value on a log scale that has the threshold in its middle."""
    is_upper_limit = "<" in comparator
    decades_above_threshold = -headroom if is_upper_limit else headroom
    decades_shown = max(-_GAUGE_DECADES, min(_GAUGE_DECADES, decades_above_threshold))
    position = _GAUGE_MIDDLE + decades_shown * _GAUGE_DECADE_WIDTH
    return {
        "position": f"{position:.1f}",
        "upper_limit": is_upper_limit,
        "threshold": threshold,
        "headroom": headroom,
    }


# Locators and links.


@register.filter("place")
def describe_locator(at: str, quotation: str = "") -> str:
    """Return a locator in few words, such as "metrics.json, line 3".

    An event goes by its number in the viewer if its `quotation` is given, or else by its place in the file.
    """
    locator = Locator.parse(at)
    name = posixpath.basename(locator.path.removesuffix("/page.md"))  # a logbook's page goes by its folder
    if attached.rerun_folder_of(at) and not name.startswith("rerun."):
        name = f"{name} of a rerun"  # the submitted file has the same name
    if locator.lines:
        first, last = locator.lines
        return f"{name}, line {first}" if first == last else f"{name}, lines {first}–{last}"
    if locator.event:
        heading = re.match(r"Event (\d+)", quotation)
        return f"{name}, event {heading[1]}" if heading else f"{name}, entry {locator.event[0]}"
    if locator.page:
        return f"{name}, page {locator.page}"
    return f"{name}, cell {locator.cell}" if locator.cell else name


@register.filter("briefly")
def shorten_places_in_message(finding: Finding) -> str:
    """Return a finding's message with the lines and the logbook's pages that it names in few words."""
    own_path = Locator.parse(finding.at).path

    def shorten(match: re.Match[str]) -> str:
        return "this page" if match[0] == own_path else describe_locator(match[0])

    return _PLACE_IN_MESSAGE.sub(shorten, finding.message)


@register.filter("places")
def describe_locators(locators: Iterable[str]) -> str:
    """Return several locators in few words, such as "a.ipynb, cells 3–7; a.ipynb, cell 9"."""
    runs: list[list[str]] = []  # each holds cells or pages that follow one another, or one other place
    for at in locators:
        if runs and at == _locator_after(runs[-1][-1]):
            runs[-1].append(at)
        else:
            runs.append([at])
    described = "; ".join(_describe_run(run) for run in runs[:_MAX_PLACES_NAMED])
    left_out = len(runs) - _MAX_PLACES_NAMED
    return f"{described} and {left_out:,} more" if left_out > 0 else described


def _locator_after(at: str) -> str | None:
    """Return the locator of the next cell or page, if `at` names one."""
    locator = Locator.parse(at)
    if locator.cell:
        return at_cell(locator.path, locator.cell + 1)
    return at_page(locator.path, locator.page + 1) if locator.page else None


def _describe_run(run: list[str]) -> str:
    if len(run) == 1:
        return describe_locator(run[0])
    first, last = Locator.parse(run[0]), Locator.parse(run[-1])
    span = f"cells {first.cell}–{last.cell}" if first.cell else f"pages {first.page}–{last.page}"
    return f"{describe_locator(first.path)}, {span}"


@register.filter
def role_in(path: str, target: Target) -> str:
    return target.role_of(path)


@register.simple_tag(takes_context=True, name="opens")
def link_to_locator(context: dict[str, Any], at: str, label: str = "") -> SafeString:
    """Return a link that opens a locator in the second pane."""
    url = context["links"].open_url(at)
    return format_html('<a href="{}" title="{}" data-pane>{}</a>', url, at, label or describe_locator(at))


@register.filter
def finding_url(links: WorkspaceLinks, finding: Finding) -> str:
    """Return the address of a finding's place. In a notebook's cell that is the last line that it quotes."""
    quotations = _QUOTATION.findall(finding.message)
    return links.line_url(finding.at, quotations[-1] if quotations else "")


@register.filter
def quotation_url(links: WorkspaceLinks, citation: Citation) -> str:
    """Return the address of a quotation's place. In a notebook's cell that is its first line."""
    return links.line_url(citation["at"], citation["text"].partition("\n")[0])


@register.filter
def open_url(links: WorkspaceLinks, at: str) -> str:
    return links.open_url(at)


@register.filter
def raw_url(links: WorkspaceLinks, at: str) -> str:
    return links.raw_url(at)


@register.filter
def frame_url(links: WorkspaceLinks, at: str) -> str:
    return links.frame_url(at)


@register.simple_tag(takes_context=True)
def include_afresh(context: template.Context, name: str) -> str:
    """Include a template. In a case's page that is drawn ahead, leave a gap that is filled when it is sent.

    The template then gets only `case`, `review` and what all of the desk's pages share.
    """
    if gap_mark := context.get("gap_mark"):
        return format_html("{0}{1}{0}", gap_mark, name)
    assert context.template is not None
    with context.push():
        return context.template.engine.get_template(name).render(context)
