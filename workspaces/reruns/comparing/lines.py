"""Comparing logs and other text, line by line and number by number."""

import posixpath
import re
from difflib import SequenceMatcher
from enum import Enum, auto
from itertools import zip_longest

from workspaces.reruns.comparing.tally import Tally
from workspaces.reruns.comparing.volatile import (
    MOMENT,
    is_modelled,
    is_volatile,
    is_volatile_label,
    names_timing,
)
from workspaces.reruns.sandbox.base import ENVIRONMENT_FOLDER, WORKSPACE_FOLDER
from workspaces.reruns.watching import readable

_MAX_LINES_ALIGNED = 1000  # aligning takes quadratic time, so longer texts are compared in step

_VALUE = re.compile(
    rf"(?P<moment>{MOMENT}|\b\d{{1,2}}:\d\d:\d\d(?:[.,]\d{{1,9}})?\b|\[\d\d:\d\d<[^\]]{{0,60}}\]|"
    r"(?<= at )0x[0-9a-fA-F]{6,16}\b)"
    r"|(?P<path>(?<![\w/.:<])/[\w.@+-]++(?:/[\w.@+-]++)++)"
    r"|(?P<version>(?<![\w.])\d++\.\d++\.\d++[\w+.]*+)"
    r"|(?P<hash>\b(?=\d*+[a-f])(?!\d++e\d{1,3}\b)[0-9a-f]{7,64}\b)"
    r"|(?P<number>[-+]?(?<![\w.])(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)"
)
_CLOCK_UNIT = re.compile(r" ?(?:s|secs?|seconds?|ms|[µμu]s|ns|min|minutes?|it/s|s/it)\b(?![=:])")
# What stands before a duration with a unit, when it is the run's own: "done in 3.2 s", "time: 3 s", "(3.2s)".
_BEFORE_CLOCK_READING = re.compile(
    r"(?:\b(?:in|after|time|times|user|sys|real|total|duration|done|finished)\W{0,20}|[(\[|] {0,10})$",
    re.IGNORECASE,
)
_LABELLED = re.compile(r"""[\s"'*-]*+([A-Za-z][\w ./-]{0,40}?)["'*]* ?[:=] ?([^:=,;|]{0,300}),?""")
_MAX_LABEL_LENGTH = 80


class LineMatch(Enum):
    """How two lines compare."""

    SAME = auto()
    VOLATILE = auto()  # they differ only in timing or platform
    DIFFERENT = auto()


def compare_text(submitted: str, produced: str, tally: Tally, *, place: str = "") -> None:
    """Compare two texts, whatever their line ends, colours, blank lines and spacing."""
    ours, theirs = _numbered_lines(submitted), _numbered_lines(produced)
    for our_line, their_line in _paired(ours, theirs):
        tally.compared += 1
        number = (our_line or their_line or (0, ""))[0]
        one = our_line[1] if our_line else None
        other = their_line[1] if their_line else None
        match = LineMatch.DIFFERENT if one is None or other is None else match_line(one, other, tally)
        if match is not LineMatch.SAME:
            tally.record(f"{place}line {number}", one, other, ignore=match is LineMatch.VOLATILE)


def match_line(submitted: str, produced: str, tally: Tally) -> LineMatch:
    """Compare two lines: their words exactly, and their numbers by value."""
    if submitted == produced:
        return LineMatch.SAME
    if _words_around_values(submitted) != _words_around_values(produced):
        return LineMatch.VOLATILE if _are_about_the_machine(submitted, produced) else LineMatch.DIFFERENT
    match = LineMatch.SAME
    label_start = 0
    for one, other in zip(_VALUE.finditer(submitted), _VALUE.finditer(produced), strict=True):
        label = submitted[max(label_start, one.start() - _MAX_LABEL_LENGTH) : one.start()]
        label_start = one.end()
        if one[0] == other[0] or (one.lastgroup == "number" and tally.are_same_words(one[0], other[0])):
            continue
        if not _is_volatile_value(label, one, other):
            return LineMatch.VOLATILE if _are_about_the_machine(submitted, produced) else LineMatch.DIFFERENT
        match = LineMatch.VOLATILE
    return match


def _is_volatile_value(label: str, submitted: re.Match[str], produced: re.Match[str]) -> bool:
    kind = submitted.lastgroup
    if kind != produced.lastgroup:
        return False
    if kind == "moment":
        return not is_modelled(label)
    if kind == "path":
        return _is_same_place(submitted[0], produced[0])
    last_word = re.findall(r"\w+", label)[-1:]
    if kind in ("version", "hash"):
        return is_volatile(last_word, submitted[0], produced[0]) or is_volatile_label(label)
    if _CLOCK_UNIT.match(submitted.string, submitted.end()):
        is_clock = is_volatile_label(label) or _BEFORE_CLOCK_READING.search(label)
        has_elapsed = submitted.string[submitted.end() :].partition("s ")[2].startswith("elapsed")
        return bool(is_clock or has_elapsed) and not is_modelled(label)
    # With no unit, the label must be this number's own: in "elapsed 3 s, accuracy 0.9" it is not.
    own_label = re.split(r"[,;|()]", label)[-1].strip()
    if label != submitted.string[: submitted.start()]:
        own_label = " ".join(own_label.split()[-1:])
    return is_volatile([own_label], submitted[0], produced[0])


def _is_same_place(submitted: str, produced: str) -> bool:
    """Say whether a path on the author's machine and one in the sandbox may well name the same thing."""
    if produced == WORKSPACE_FOLDER or produced.startswith(ENVIRONMENT_FOLDER):
        return True
    return produced.startswith(WORKSPACE_FOLDER) and posixpath.basename(submitted) == posixpath.basename(
        produced
    )


def _are_about_the_machine(submitted: str, produced: str) -> bool:
    """Say whether both lines are one label and one value, such as "Platform: macOS-15", about the machine."""
    one, other = _LABELLED.fullmatch(submitted), _LABELLED.fullmatch(produced)
    if one is None or other is None or one[1] != other[1]:
        return False
    name = "_".join(one[1].lower().split())
    return is_volatile([name], one[2], other[2]) and not names_timing(name)  # a result may follow a timing


def _words_around_values(line: str) -> list[str]:
    return _VALUE.sub(" \0 ", line.replace("\0", "")).split()


def _numbered_lines(text: str) -> list[tuple[int, str]]:
    lines = enumerate(readable(text).split("\n"), start=1)
    return [(number, line.strip()) for number, line in lines if line.strip()]


def _paired(
    submitted: list[tuple[int, str]], produced: list[tuple[int, str]]
) -> list[tuple[tuple[int, str] | None, tuple[int, str] | None]]:
    """Pair the lines of two texts, so that one line more does not put all later ones out of step."""
    if len(submitted) == len(produced) or max(len(submitted), len(produced)) > _MAX_LINES_ALIGNED:
        return list(zip_longest(submitted, produced))
    our_shapes = [tuple(_words_around_values(line)) for _, line in submitted]
    their_shapes = [tuple(_words_around_values(line)) for _, line in produced]
    stretches = SequenceMatcher(None, our_shapes, their_shapes).get_opcodes()
    pairs: list[tuple[tuple[int, str] | None, tuple[int, str] | None]] = []
    for _, our_start, our_end, their_start, their_end in stretches:
        pairs += zip_longest(submitted[our_start:our_end], produced[their_start:their_end])
    return pairs
