"""Source code and terminal output, as lines of safe HTML."""

import posixpath
import re
import time
from contextlib import suppress
from functools import lru_cache

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from pygments import format as format_tokens
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.util import ClassNotFound

from workspaces.rendering.budget import current_budget

MAX_LINE_LENGTH = 2000
MAX_HIGHLIGHTED_LENGTH = 60_000

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")  # such as a change of colour


def html_lines(lines: list[str], *, filename: str = "", language: str = "") -> list[SafeString]:
    """Return the HTML of each of `lines`, highlighted if `language` or `filename` says how.

    A line that is too long is cut, and says how much is missing. Past the page's budget all are plain.
    """
    text = "\n".join(_printable_start(line) for line in lines)
    lexer = _affordable_lexer(text, _generic_filename(filename), language)
    html = _highlight_in_time(text, lexer) if lexer else escape(text)
    markups = html.split("\n")
    return [mark_safe(markup + _cut_label(line)) for markup, line in zip(markups, lines, strict=False)]


def html_block(text: str, *, filename: str = "", language: str = "") -> SafeString:
    """Return the HTML of `text` in one piece, for a `<pre>`. It is treated as in `html_lines`."""
    markups = html_lines(text.split("\n"), filename=filename, language=language)
    return mark_safe("\n".join(markups))


def count_affordable_lines(lines: list[str]) -> int:
    """Pay for showing `lines`, and return how many of them, from the first on, the page has room for."""
    characters = current_budget().characters
    for count, line in enumerate(lines):
        if not characters.take(min(len(line), MAX_LINE_LENGTH) + 1):
            return count
    return len(lines)


def _affordable_lexer(text: str, filename: str, language: str) -> Lexer | None:
    """Pay for highlighting `text` and return its lexer, or None if it is to stay plain."""
    if not (filename or language) or len(text) > MAX_HIGHLIGHTED_LENGTH:
        return None
    budget = current_budget()
    if not budget.take_language(language or filename):
        return None
    lexer = _find_lexer(filename, language)
    return lexer if lexer and budget.highlighting.take(len(text)) else None


def _highlight_in_time(text: str, lexer: Lexer) -> str:
    """Return the HTML of `text`: highlighted or, if the page's time for that runs out meanwhile, plain."""
    if not current_budget().highlighting_time.take():
        return escape(text)
    try:
        return _highlight(text, lexer)
    except TimeoutError:
        return escape(text)


@lru_cache(maxsize=32)  # one script often opens beside each of a work's claims
def _highlight(text: str, lexer: Lexer) -> str:
    """Return the highlighted HTML of `text`, or raise `TimeoutError` once the page has no time for it."""
    allowance = current_budget().highlighting_time
    started = time.thread_time_ns()
    tokens = []
    microseconds = 0
    for token in lexer.get_tokens(text + "\n"):
        tokens.append(token)
        microseconds = (time.thread_time_ns() - started) // 1000
        if microseconds > allowance.left:
            break
    if allowance.take_up_to(microseconds) < microseconds:
        raise TimeoutError
    return format_tokens(tokens, HtmlFormatter(nowrap=True))


def _printable_start(line: str) -> str:
    """Return as much of a line as is shown, without terminal codes or carriage returns."""
    return _TERMINAL_CODE.sub("", line[:MAX_LINE_LENGTH]).replace("\r", " ")


def _generic_filename(filename: str) -> str:
    """Return `file.py` for `train.py`, so that all files of one kind share a cached lexer."""
    _, extension = posixpath.splitext(filename)
    return f"file{extension}" if extension else filename


@lru_cache(maxsize=256)  # Pygments searches every installed package for plugins each time
def _find_lexer(filename: str, language: str) -> Lexer | None:
    """Return the lexer for `language`, or else for `filename`, or None if Pygments knows neither."""
    lexer_class: type[Lexer] | None = None
    if language:
        with suppress(ClassNotFound):
            lexer_class = find_lexer_class_by_name(language)
    if filename and not lexer_class:
        lexer_class = find_lexer_class_for_filename(filename.replace(".jsonl", ".json"))
    return lexer_class(stripnl=False) if lexer_class else None


def _cut_label(line: str) -> str:
    """Return the HTML that says how much of `line` is not shown. It is empty if all is."""
    left_out = len(line) - MAX_LINE_LENGTH
    if left_out <= 0:
        return ""
    return format_html('<span class="cut"> … {} more characters</span>', f"{left_out:,}")
