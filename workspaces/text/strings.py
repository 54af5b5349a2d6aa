"""Untrusted text, made safe to store in either database and to show."""

import base64
import re
from collections.abc import Iterator
from itertools import islice
from typing import SupportsFloat

import webencodings

from workspaces.text.patterns import lazy_pattern

_CHARACTERS_SPLIT_AT_ONCE = 65_536
REPLACEMENT_CHARACTER = "\ufffd"

_UNSTORABLE = lazy_pattern("[\x00\ud800-\udfff]")
_CONTROL_CHARACTER = lazy_pattern(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # any but the line feed
_TERMINAL_CODE = lazy_pattern(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([A-Z0-9])")
_MAX_READ_PER_CHARACTER_KEPT = 20  # so that the start of a huge text is quick to get
_HALF_A_CENT = 0.005
_MINUTE = 60
_HOUR = 60 * _MINUTE


def make_storable(text: str) -> str:
    """Replace NUL and half surrogate pairs, which PostgreSQL and UTF-8 refuse."""
    if text.isascii():  # the usual case, and much quicker than the pattern
        return text.replace("\0", REPLACEMENT_CHARACTER)
    return _UNSTORABLE.sub(REPLACEMENT_CHARACTER, text)


def blank_control_characters(text: str) -> str:
    """Put a space for each character that could steer a terminal."""
    return _CONTROL_CHARACTER.sub(" ", text)


def decode_text(data: bytes) -> str:
    """Return a submitted file's text, or that of its start, with Unix line ends.

    It is UTF-8 unless it has the mark of UTF-16, as PowerShell writes. NUL and stray bytes are replaced.
    """
    text: str = webencodings.decode(data, webencodings.UTF8)[0]
    text = text.replace("\0", REPLACEMENT_CHARACTER)
    return text.replace("\r\n", "\n") if "\r" in text else text


def decode_saved_text(data: bytes) -> str:
    """Return the text of a whole file in UTF-8, UTF-16 or Windows-1252, which is what spreadsheets save.

    Raise `UnicodeDecodeError` for UTF-16 that is damaged.
    """
    import ftfy  # noqa: PLC0415 - slow to load

    return ftfy.guess_bytes(data)[0].removeprefix("\ufeff")


def without_terminal_codes(text: str) -> str:
    """Remove the codes by which a program colours its output, moves the cursor or makes a link."""
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def clean_typed_text(text: str) -> str:
    """Return what someone wrote in a text box, cleaned, trimmed and with Unix line ends."""
    return make_storable(text).replace("\r\n", "\n").strip()


def one_line(text: str, limit: int = 300) -> str:
    """Fold white space and cut at `limit` characters, marking the cut."""
    start = make_storable(text[: limit * _MAX_READ_PER_CHARACTER_KEPT])
    line = " ".join(start.split())
    if len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…"


def snake_case(text: str) -> str:
    """Turn `Max. abs-error` into `max_abs_error`, to compare names as people type them."""
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")


def blank_out(text: str) -> str:
    """Replace all but the line ends with spaces, so that what follows keeps its line and column."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def span_of_lines(text: str, first: int, last: int) -> tuple[int, int]:
    """Return where these lines start and end, with the last one's line break.

    Lines count from 1. Those that the text does not have are left out.
    """
    first = max(1, first)
    lines = each_line(text)
    start = sum(len(line) + 1 for line in islice(lines, first - 1))
    end = start + sum(len(line) + 1 for line in islice(lines, max(0, last - first + 1)))
    return min(start, len(text)), min(end, len(text))


def line_at(text: str, offset: int) -> int:
    """Return the number, from 1, of the line that holds the character at `offset`."""
    return text.count("\n", 0, offset) + 1


def each_line(text: str) -> Iterator[str]:
    """Yield what `text.split("\\n")` lists. That list can take twenty times the memory of the text."""
    start = 0
    while (end := text.find("\n", start + _CHARACTERS_SPLIT_AT_ONCE)) >= 0:
        yield from text[start:end].split("\n")
        start = end + 1
    yield from text[start:].split("\n")


def format_count(number: int, noun: str, plural: str = "") -> str:
    """Format a number with its noun: "1 file", "1,200 files". Give `plural` where an "s" will not do."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def format_times(number: int) -> str:
    """Say how often something happened: "once", "2 times"."""
    return "once" if number == 1 else format_count(number, "time")


def byte_size(size: float) -> str:
    """Format a number of bytes to three digits, in decimal units: "1.25 MB"."""
    for unit in ("bytes", "kB", "MB"):
        if size < 999.5:  # any more would be rounded to four digits
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} GB"


def size_against_limit(size: int, limit: int) -> str:
    """Return such as "2.5 GB; the limit is 2 GB", and count the bytes if the two would read alike."""
    if byte_size(size) == byte_size(limit):
        return f"{size:,} bytes; the limit is {byte_size(limit)} ({limit:,} bytes)"
    return f"{byte_size(size)}; the limit is {byte_size(limit)}"


def dollars(amount: SupportsFloat) -> str:
    """Format an amount to the cent. A tiny cost is never shown as none."""
    if 0 < float(amount) < _HALF_A_CENT:
        return "under $0.01"
    return f"${amount:,.2f}"


def data_uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def duration(seconds: float | None) -> str:
    """Format a length of time in seconds, minutes or hours. An unknown one is a dash."""
    if seconds is None:
        return "–"
    if seconds < 1.5 * _MINUTE:
        return f"{seconds:.2g} s"
    if seconds < 1.5 * _HOUR:
        return f"{seconds / _MINUTE:.0f} min"
    return f"{seconds / _HOUR:.1f} h"


def in_natural_order(text: str) -> str:
    """Return a key that sorts "claim-2" before "claim-10"."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), text)


def has_a_word_of(length: int, text: str) -> bool:
    """Return whether a text has so many characters in a row without white space. A pattern is far slower."""
    return max(map(len, text.split()), default=0) >= length
