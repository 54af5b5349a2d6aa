"""The stretches of a document that a model reads and a person does not see.

For each language, one function gives the hidden words, to search them, and one their spans, to take them out.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from workspaces.checks.records import tex
from workspaces.checks.write_up.invisible_elements import HTML_TAG, Span, invisible_element_spans
from workspaces.text.patterns import lazy_pattern

_HTML_COMMENT = lazy_pattern(r"<!--(.*?)(?:-->|\Z)", re.DOTALL)
# Markdown has comments of its own, in the form of link definitions: `[//]: # (text)`.
_ANY_COMMENT = lazy_pattern(
    rf"{_HTML_COMMENT.pattern}|^\[[^\]\n]{{1,50}}\]: *(?:#|<>) +([^\n]+)", re.DOTALL | re.MULTILINE
)
# These two match comments first, so that backticks inside a comment are not taken for code.
_INLINE_CODE = lazy_pattern(r"<!--.*?(?:-->|\Z)|(?P<code>`[^`\n]++`)", re.DOTALL)
_FENCED_OR_INLINE_CODE = lazy_pattern(
    r"<!--.*?(?:-->|\Z)"
    r"|(?P<code>^ {0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:\n[ \t]*(?P=fence)|\Z)|`[^`\n]++`)",
    re.DOTALL | re.MULTILINE,
)
_UNDRAWN_ELEMENT = lazy_pattern(r"<(script|style|template)\b.*?(?:</\1 *>|\Z)", re.DOTALL | re.IGNORECASE)
_WHITE_OR_PHANTOM_TEX = lazy_pattern(r"\\(?:textcolor\{white\}\{|color\{white\}|[hv]?phantom\{)([^{}]*)")
# Unicode's tag characters are an invisible copy of ASCII, at this offset.
_TAG_CHARACTER_OFFSET = 0xE0000
_TAG_CHARACTERS = lazy_pattern("[\U000e0020-\U000e007e]+")
_ZERO_WIDTH_CHARACTER = lazy_pattern("[\u00ad\u200b-\u200f\u2060\ufeff]")


class HiddenText(NamedTuple):
    """A hidden stretch of a document: where it starts, and its words on one line without markup."""

    offset: int
    words: str


def hidden_text_in_markdown(text: str) -> Iterator[HiddenText]:
    """Yield what would be hidden in HTML, except that markup between backticks is shown as it is."""
    return hidden_text_in_html(_INLINE_CODE.sub(_disarm_markup_in_code, text))


def hidden_text_in_html(text: str) -> Iterator[HiddenText]:
    """Yield the comments, invisible elements and invisible characters."""
    # The simpler pattern skips over an embedded image at once, so it is used where it is enough.
    comment_pattern = _ANY_COMMENT if "]:" in text else _HTML_COMMENT
    for comment in comment_pattern.finditer(text):
        body = "".join(comment.groups(""))  # only one of the groups has matched
        yield HiddenText(comment.start(), _plain_words(body))
    for start, end in invisible_element_spans(text):
        yield HiddenText(start, _plain_words(text[start:end]))
    yield from _decode_tag_characters(text)


def hidden_text_in_tex(text: str) -> Iterator[HiddenText]:
    """Yield the comments, white or phantom text, and invisible characters."""
    for comment in tex.find_comments(text):
        yield HiddenText(comment.start(), _plain_words(comment[0].replace("%", " ")))
    for command in _WHITE_OR_PHANTOM_TEX.finditer(text):
        yield HiddenText(command.start(), _plain_words(command[1]))
    yield from _decode_tag_characters(text)


def hidden_spans_in_markdown(text: str) -> Iterator[Span]:
    """Yield the spans of what Markdown hides. They may overlap.

    Markup in a listing is in plain sight. But renderers differ on what is a listing, so a closed comment
    counts as hidden wherever it is.
    """
    yield from hidden_spans_in_html(_FENCED_OR_INLINE_CODE.sub(_disarm_markup_in_code, text))
    for comment in _ANY_COMMENT.finditer(text):
        if comment[0].endswith("-->"):
            yield comment.span()


def hidden_spans_in_html(text: str) -> Iterator[Span]:
    """Yield the spans of comments, scripts, styles, templates and invisible elements. They may overlap."""
    for pattern in (_ANY_COMMENT, _UNDRAWN_ELEMENT):
        for match in pattern.finditer(text):
            yield match.span()
    for start, content_end in invisible_element_spans(text):
        closing_bracket = text.find(">", content_end)
        end = content_end if closing_bracket == -1 else closing_bracket + 1
        yield start, end


def hidden_spans_in_tex(text: str) -> Iterator[Span]:
    """Yield the spans of comments, and of white or phantom text. They may overlap."""
    for comment in tex.find_comments(text):
        yield comment.span()
    for command in _WHITE_OR_PHANTOM_TEX.finditer(text):
        yield command.span()


def _disarm_markup_in_code(match: re.Match[str]) -> str:
    """Return matched code with a space for each `<`, so that it opens no tag. A comment stays as it is."""
    return match[0].replace("<", " ") if match["code"] else match[0]


def _decode_tag_characters(text: str) -> Iterator[HiddenText]:
    if text.isascii():
        return
    for match in _TAG_CHARACTERS.finditer(text):
        decoded = "".join(chr(ord(character) - _TAG_CHARACTER_OFFSET) for character in match[0])
        yield HiddenText(match.start(), decoded)


def _plain_words(markup: str) -> str:
    """Return the words on one line, without tags, entities or the zero-width characters that split words."""
    without_tags = HTML_TAG.sub(" ", markup)
    unescaped = html.unescape(without_tags)
    words = _ZERO_WIDTH_CHARACTER.sub("", unescaped).split()
    return " ".join(words)
