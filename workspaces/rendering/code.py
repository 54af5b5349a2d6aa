"""Source code and terminal output, as lines of safe HTML."""

import posixpath
import re
from contextlib import suppress
from functools import lru_cache

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.util import ClassNotFound

MAX_LINE_LENGTH = 2000
MAX_HIGHLIGHTED = 60_000

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def html_lines(lines: list[str], *, filename: str = "", language: str = "") -> list[SafeString]:
    """One item for each of `lines`. A cut line says how much is missing."""
    shown = [_TERMINAL_CODE.sub("", line[:MAX_LINE_LENGTH]).replace("\r", " ") for line in lines]
    text = "\n".join(shown)
    ending = posixpath.splitext(filename)[1]
    kind = f"file{ending}" if ending else filename
    lexer = _lexer(kind, language) if len(text) <= MAX_HIGHLIGHTED else None
    html = highlight(text + "\n", lexer, HtmlFormatter(nowrap=True)) if lexer else escape(text)
    return [
        mark_safe(markup + _cut_label(line)) for markup, line in zip(html.split("\n"), lines, strict=False)
    ]


def html_block(text: str, *, filename: str = "", language: str = "") -> SafeString:
    return mark_safe("\n".join(html_lines(text.split("\n"), filename=filename, language=language)))


@lru_cache(maxsize=256)  # Pygments searches every installed package for plugins each time
def _lexer(kind: str, language: str) -> Lexer | None:
    found: type[Lexer] | None = None
    if language:
        with suppress(ClassNotFound):
            found = find_lexer_class_by_name(language)
    if kind and not found:
        found = find_lexer_class_for_filename(kind.replace(".jsonl", ".json"))
    return found(stripnl=False) if found else None


def _cut_label(line: str) -> str:
    more = len(line) - MAX_LINE_LENGTH
    return format_html('<span class="cut"> … {} more characters</span>', f"{more:,}") if more > 0 else ""
