"""Turn submitted Markdown or HTML into HTML that can do no harm, and loses no character with a meaning."""

import re
from collections import Counter
from itertools import islice

import comrak
import nh3

from workspaces.rendering.budget import current_budget
from workspaces.rendering.disguises import render_in_disguise
from workspaces.text.notebooks import without_unseen_html

# fmt: off
_ALLOWED_TAGS = {
    "a", "b", "blockquote", "br", "center", "code", "dd", "del", "details", "div", "dl", "dt", "em",
    "figcaption", "figure", "font", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "i", "img", "kbd", "li", "ol",
    "p", "pre", "s", "small", "span", "strong", "sub", "summary", "sup", "table", "tbody", "td", "th",
    "thead", "tr", "u", "ul",
}
# fmt: on
_ALLOWED_ATTRIBUTES = {
    "a": {"href"},
    "img": {"src", "alt"},
    "span": {"data-math-style"},
    "pre": {"lang"},
    "ol": {"start"},
    "td": {"align", "colspan", "rowspan"},
    "th": {"align", "colspan", "rowspan"},
}
_ALLOWED_SCHEMES = {"http", "https", "mailto", "data", "attachment"}  # the last is a notebook's

_ATTRIBUTES = r"""(?:\s+[\w-]+=(?:"[^"]*+"|'[^']*+'|[^\s>]++)|\s+open)*+"""
# What follows the "<" of an allowed tag, opening or closing.
_REST_OF_ALLOWED_TAG = rf"/?(?i:{'|'.join(sorted(_ALLOWED_TAGS))}){_ATTRIBUTES}\s*/?>"
# An HTML parser opens each of these again in every paragraph until it is closed, but at most three that
# are alike. So their attributes, of which none is allowed, are dropped before it sees them.
_FORMATTING_TAG = re.compile(rf"<(b|code|em|font|i|s|small|strong|u)(?=\s){_ATTRIBUTES}\s*/?>", re.IGNORECASE)
# As in "a<b", and in tags that would be dropped with their text.
_NOT_A_TAG = re.compile(rf"<(?!{_REST_OF_ALLOWED_TAG}|https?://)")

# The parsers' work grows with the square of each of these.
MAX_NESTING = 200  # of one kind of element
MAX_FORMULA_BRACKETS = 1000  # "\(" and "\[" in one text
_FORMULA_BRACKET = re.compile(r"\\[(\[]")
_TAG_START = re.compile("<")
_TAG_OR_LESS_THAN = re.compile(r"<(?:(?P<closing_slash>/?)(?P<name>[A-Za-z!?][\w:-]*+)[^<>]*+>)?")
# A tag of an element that stays open until its end tag comes.
_NESTING_TAG = re.compile(
    r"<(?P<closing_slash>/?)(?!(?:a|br|dd|dt|hr|img|li|p|tbody|td|th|thead|tr)\b)(?P<name>\w+)", re.IGNORECASE
)


def markdown_to_safe_html(text: str) -> str:
    """Render Markdown, and keep only the allowed tags and attributes. Formulas are left as TeX in spans.

    It ends early, with a shortfall, where the page's budget has no more tags or the text passes a limit.
    """
    first_text = _up_to_match(text, _FORMULA_BRACKET, MAX_FORMULA_BRACKETS)
    unsafe_html = render_in_disguise(first_text, _render_unsafely, not_a_tag=_NOT_A_TAG)
    if len(first_text) < len(text):
        current_budget().tags.note_shortfall()
    return _sanitise_within_budget(_FORMATTING_TAG.sub(r"<\1>", unsafe_html))


def html_to_safe_html(markup: str) -> str:
    """Keep only the allowed tags and attributes of some HTML, within the limits that Markdown has."""
    return _sanitise_within_budget(_TAG_OR_LESS_THAN.sub(_tag_if_allowed, without_unseen_html(markup)))


def _tag_if_allowed(tag: re.Match[str]) -> str:
    """Drop an unknown tag, and the attributes of one that may have none, before the parser works on them."""
    if not tag["name"]:
        return "&lt;"
    name = tag["name"].lower()
    if name not in _ALLOWED_TAGS:
        return ""
    return tag[0] if name in _ALLOWED_ATTRIBUTES else f"<{tag['closing_slash']}{name}>"


def _sanitise_within_budget(unsafe_html: str) -> str:
    tags = current_budget().tags
    paid_for = tags.take_up_to(unsafe_html.count("<"))
    paid_html = _up_to_match(unsafe_html, _TAG_START, paid_for)
    shallow_html = _up_to_deep_nesting(paid_html)
    if len(shallow_html) < len(paid_html):
        tags.note_shortfall()
    markup = _sanitise(shallow_html)
    added = markup.count("<") - paid_for  # to close or reopen elements
    if added > paid_for:
        return _sanitise(_up_to_match(markup, _TAG_START, paid_for + tags.take_up_to(added)))
    return markup


def _up_to_match(text: str, pattern: re.Pattern[str], count: int) -> str:
    """Return `text` as far as it has no more than `count` matches of `pattern`."""
    one_too_many = next(islice(pattern.finditer(text), count, None), None)
    return text[: one_too_many.start()] if one_too_many else text


def _up_to_deep_nesting(markup: str) -> str:
    """Return `markup` as far as no kind of element is nested past the limit."""
    depths = Counter[str]()
    for tag in _NESTING_TAG.finditer(markup):
        name = tag["name"].lower()
        depths[name] = max(0, depths[name] + (-1 if tag["closing_slash"] else 1))
        if depths[name] > MAX_NESTING:
            return markup[: tag.start()]
    return markup


def _sanitise(unsafe_html: str) -> str:
    return nh3.clean(
        unsafe_html,
        tags=_ALLOWED_TAGS,
        attributes=_ALLOWED_ATTRIBUTES,
        url_schemes=_ALLOWED_SCHEMES,
        link_rel=None,
    )


def _render_unsafely(text: str) -> str:
    """Render Markdown with its own HTML left in, since nh3 decides what stays."""
    extensions = comrak.ExtensionOptions()
    extensions.table = True
    extensions.autolink = True
    extensions.math_dollars = True
    if hasattr(extensions, "math_latex"):  # the release that Windows gets before Python 3.14 lacks it
        extensions.math_latex = True
    extensions.strikethrough = True
    options = comrak.RenderOptions()
    options.unsafe_ = True
    options.github_pre_lang = True  # a code block's language becomes `<pre lang="…">`
    return comrak.render_markdown(text, extensions, render_options=options)
