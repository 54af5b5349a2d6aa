"""The stretches of a document that a model reads and a person does not see."""

import html
import re
from collections.abc import Iterator

from workspaces.checks import tex

Stretch = tuple[int, str]  # its offset and its text

_COMMENT = re.compile(
    r"<!--(.*?)(?:-->|\Z)|^\[[^\]\n]{1,50}\]: *(?:#|<>) +([^\n]+)", re.DOTALL | re.MULTILINE
)
_CODE = re.compile(r"<!--.*?(?:-->|\Z)|(`[^`\n]++`)", re.DOTALL)
_TAG = re.compile(r"<(/?)([a-zA-Z][\w-]*+)([^<>]*+)>")
_INVISIBLE = re.compile(
    r"display: ?none|visibility: ?hidden|(?:font-size|opacity)[:=] ?[\"']?(?:0(?:\.0\d*)?|1px)(?![\d.])"
    r"|(?<![\w-])color[:=] ?[\"']?(?:white|transparent|#fff(?:fff)?\b|rgba?\(255, ?255, ?255)"
    r"|(?:left|top|text-indent): ?-\d{4}|\shidden(?:[\s=]|$)",
    re.IGNORECASE,
)
_CLASS_RULE = re.compile(r"\.([\w-]{1,60}+) ?\{([^{}]{0,500}+)\}")
_CLASSES = re.compile(r"class=[\"']?([\w -]{1,300})")
_NO_CONTENT = frozenset({"img", "input", "br", "hr", "meta", "link"})
_TAG_CHARACTERS = re.compile("[\U000e0020-\U000e007e]+")
_ZERO_WIDTH = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_WHITE_TEX = re.compile(r"\\(?:textcolor\{white\}\{|color\{white\}|[hv]?phantom\{)([^{}]*)")


def in_markdown(text: str) -> Iterator[Stretch]:
    """As in HTML, except that markup between backticks is shown as it is."""
    return in_html(_CODE.sub(lambda found: found[0].replace("<", " ") if found[1] else found[0], text))


def in_html(text: str) -> Iterator[Stretch]:
    """Comments, invisible elements and invisible characters."""
    for found in _COMMENT.finditer(text):
        yield found.start(), _plain(found[1] or found[2] or "")
    yield from _invisible_elements(text)
    yield from _invisible_characters(text)


def in_tex(text: str) -> Iterator[Stretch]:
    for found in tex.comments(text):
        yield found.start(), _plain(found[0].replace("%", " "))
    for found in _WHITE_TEX.finditer(text):
        yield found.start(), _plain(found[1])
    yield from _invisible_characters(text)


def _invisible_elements(text: str) -> Iterator[Stretch]:
    rules = _CLASS_RULE.findall(text) if "<style" in text else []
    classes = {name for name, rule in rules if _INVISIBLE.search(rule)}
    name, start, depth = "", 0, 0
    for tag in _TAG.finditer(text):
        if depth and tag[2].lower() == name:
            depth += -1 if tag[1] else 1
            if not depth:
                yield start, _plain(text[start : tag.start()])
        elif not depth and not tag[1] and tag[2].lower() not in _NO_CONTENT and not tag[3].endswith("/"):
            named = _CLASSES.search(tag[3])
            if _INVISIBLE.search(tag[3]) or (named and classes.intersection(named[1].split())):
                name, start, depth = tag[2].lower(), tag.start(), 1
    if depth:
        yield start, _plain(text[start:])


def _invisible_characters(text: str) -> Iterator[Stretch]:
    for found in () if text.isascii() else _TAG_CHARACTERS.finditer(text):
        yield found.start(), "".join(chr(ord(character) - 0xE0000) for character in found[0])


def _plain(text: str) -> str:
    return " ".join(_ZERO_WIDTH.sub("", html.unescape(_TAG.sub(" ", text))).split())
