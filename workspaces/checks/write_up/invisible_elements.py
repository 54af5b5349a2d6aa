"""Find the HTML elements whose style keeps a person from seeing their text.

Styles are read from attributes and from simple class rules. Nothing is rendered.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from workspaces.text.patterns import lazy_pattern

Span = tuple[int, int]  # the start and end offsets in a text
_StyleTrait = Literal["invisible", "white text", "pale background", "coloured background"]

_TAG_OPENING = lazy_pattern(r"<(?P<slash>/?)(?P<name>[a-zA-Z][\w-]*+)")
HTML_TAG = lazy_pattern(rf"{_TAG_OPENING.pattern}[^<>]*+>")

_INVISIBLE = lazy_pattern(
    r"display: ?none|visibility: ?hidden"
    r"|(?:font-size|opacity)[:=] ?[\"']?(?:0(?:\.0\d*)?|1px)(?![\d.])"  # below 0.1, or one pixel
    r"|(?<![\w-])color[:=] ?[\"']?transparent"
    r"|(?:left|top|text-indent): ?-\d{4}"  # far off the screen
    r"|\shidden(?:[\s=]|$)",  # the attribute
    re.IGNORECASE,
)
_WHITE_TEXT = lazy_pattern(
    r"(?<![\w-])color[:=] ?[\"']?(?:white|#fff(?:fff)?\b|rgba?\(255, ?255, ?255)", re.I
)
_BACKGROUND = lazy_pattern(r"(?:background(?:-color|-image)?:|bgcolor=)[ \"']{0,3}+([^;\"']{1,40})", re.I)
_PALE_COLOUR = lazy_pattern(
    r"white|snow|ivory|transparent|none|inherit|initial|unset"
    r"|#f{3}\b|#(?:f[\da-f]){3}|rgba?\((?:2[45]\d\D{1,2}){3}"  # red, green and blue all at 240 or more
    r"|rgba\([\d, ]{5,15}, ?0\)",  # fully transparent
    re.IGNORECASE,
)
_CLASS_RULE = lazy_pattern(r"\.([\w-]{1,60}+) ?\{([^{}]{0,500}+)\}")  # .name {style}
_CLASS_ATTRIBUTE = lazy_pattern(r"class=[\"']?([\w -]{1,300})")
_ELEMENTS_WITHOUT_CONTENT = frozenset({"img", "input", "br", "hr", "meta", "link"})


class _HtmlTag(NamedTuple):
    name: str
    start: int
    is_closing: bool
    hides_content: bool


class _Background(NamedTuple):
    """An open element that sets a background."""

    element: str
    depth: int  # among the open elements of that name
    is_coloured: bool


_PAGE_BACKGROUND = _Background(element="", depth=0, is_coloured=False)


def invisible_element_spans(text: str) -> Iterator[Span]:
    """Yield the span of each outermost invisible element, from its opening tag up to its closing one.

    An element that is never closed runs to the end of the text.
    """
    opening: _HtmlTag | None = None
    depth = 0
    for tag in _scan_tags(text):
        if opening is None:
            if tag.hides_content:
                opening = tag
                depth = 1
        elif tag.name == opening.name:
            depth += -1 if tag.is_closing else 1
            if depth == 0:
                yield opening.start, tag.start
                opening = None
    if opening:
        yield opening.start, len(text)


def _scan_tags(text: str) -> Iterator[_HtmlTag]:
    """Yield each tag that opens or closes content, saying whether it hides what it opens.

    White text shows if the nearest background around it is coloured.
    """
    traits_by_class = _read_class_rules(text)
    depths = Counter[str]()
    backgrounds = [_PAGE_BACKGROUND]
    for match, attributes in _find_tags(text):
        name = match["name"].lower()
        if match["slash"]:
            nearest = backgrounds[-1]
            if nearest.element == name and nearest.depth == depths[name]:
                backgrounds.pop()
            depths[name] -= 1
            yield _HtmlTag(name, match.start(), is_closing=True, hides_content=False)
        elif name not in _ELEMENTS_WITHOUT_CONTENT and not attributes.endswith("/"):
            depths[name] += 1
            traits = _element_traits(attributes, traits_by_class)
            if "pale background" in traits or "coloured background" in traits:
                backgrounds.append(_Background(name, depths[name], "coloured background" in traits))
            is_white_on_pale = "white text" in traits and not backgrounds[-1].is_coloured
            hides_content = "invisible" in traits or is_white_on_pale
            yield _HtmlTag(name, match.start(), is_closing=False, hides_content=hides_content)


def _find_tags(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield the opening of each `HTML_TAG` with its attributes, more quickly than that crosses an image."""
    for opening in _TAG_OPENING.finditer(text):
        start = opening.end()
        next_opening = text.find("<", start)
        end = text.find(">", start, len(text) if next_opening < 0 else next_opening)
        if end >= 0:
            yield opening, text[start:end]


def _read_class_rules(text: str) -> dict[str, set[_StyleTrait]]:
    """Return the traits that the text's style sheets give to each class."""
    traits_by_class: dict[str, set[_StyleTrait]] = {}
    if "<style" in text:
        for class_name, style in _CLASS_RULE.findall(text):
            traits_by_class.setdefault(class_name, set()).update(_style_traits(style))
    return traits_by_class


def _element_traits(attributes: str, traits_by_class: dict[str, set[_StyleTrait]]) -> set[_StyleTrait]:
    """Return the traits that an element has from its own attributes and from its classes."""
    traits = _style_traits(attributes)
    if classes := _CLASS_ATTRIBUTE.search(attributes):
        for class_name in classes[1].split():
            traits.update(traits_by_class.get(class_name, ()))
    return traits


def _style_traits(style: str) -> set[_StyleTrait]:
    traits: set[_StyleTrait] = set()
    if _INVISIBLE.search(style):
        traits.add("invisible")
    if _WHITE_TEXT.search(style):
        traits.add("white text")
    if background := _BACKGROUND.search(style):
        traits.add("pale background" if _PALE_COLOUR.match(background[1]) else "coloured background")
    return traits
