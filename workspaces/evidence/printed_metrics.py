"""The named values in what a program printed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from workspaces.evidence.locators import at_lines
from workspaces.evidence.metric_names import MetricName, Sighting, is_self_assessment
from workspaces.evidence.model import Metric, Remark
from workspaces.evidence.table_metrics import LocateLine, find_in_table, metrics_in_table
from workspaces.text import numbers
from workspaces.text.patterns import lazy_pattern
from workspaces.text.printed_tables import find_printed_tables
from workspaces.text.strings import without_terminal_codes

_MAX_FRAME_LENGTH = 500

_NAME_START = r"(?<![\w/])(?<!\w\.)(?<![\w-]-)"  # not the end of "train/loss", "a.b" or "--lr"
_NAME_END = r"""["'*`]{0,2}+"""
_MARK = r"[ \t]*+(?:\.{2,}+ *+)?[=:≈][ \t]*+"
_BARE_VALUE = rf"(?>{numbers.NUMBER})(?: ?%)?+|(?i:[-+]?(?:nan|inf(?:inity)?))|None|null"
_TYPE_NAME = r"(?:\w{1,9}\.){0,2}(?i:(?:float|u?int)\d{0,3}|double|tensor|(?:device)?array|decimal|mpf)"
_VALUE = (
    rf"""(?:(?:{_TYPE_NAME}\(\[{{0,3}}|\[{{1,3}}) ?["']?(?P<wrapped>{_BARE_VALUE})"""
    r"""["']?(?=\]*\)|\]+(?!\]|,?\s{0,40}\[+ ?[-\d])|\]*, *\w+=)"""  # it is alone in its brackets
    rf"""|["'*`]{{0,2}}(?P<bare>{_BARE_VALUE})(?:m?s|x|dB)?+"""
    # It is not the start of something longer: "3/4", "1,500", "0.1 -> 0.9", "2 x 10^3", or a row of numbers.
    r"(?!\w|[.:/-]\w|,\d|\^| *(?:->|→|=>)| */ *\d| ?[x×*·] ?10"
    rf"|[ \t,|│]++(?>{numbers.NUMBER})%?[ \t,|│]*+(?:$|[-\d])))"
)
_NAMED_VALUE = lazy_pattern(
    rf"{_NAME_START}(?P<name>[^\W\d][\w.@/-]{{0,80}}+)(?<!\.){_NAME_END}{_MARK}{_VALUE}", re.MULTILINE
)
# A name that is looked for need not have a mark after it, since there is no doubt that it is a name.
_LOOSE_MARK = r"(?: (?:is|was|of|->|→):? |[ \t]*+[|│][ \t]*+| ?\.{2,}+ *+|[ \t]++)"
_VALUE_AFTER_NAME = lazy_pattern(
    rf"{_NAME_END}(?:{_MARK}(?:\n *(?=\S+$))?|(?P<loose>{_LOOSE_MARK})){_VALUE}", re.MULTILINE
)
_ENDS_ITS_LINE = lazy_pattern(r"[ \t.|│]*+$", re.MULTILINE)
# What could be a value, though it was not read as one. A sentence, as after "error:", could not.
_DOUBTFUL_VALUE = lazy_pattern(
    rf"{_NAME_END}(?: ?[(\[][^()\[\]\n]{{1,40}}[)\]])?"  # perhaps a unit or a setting in brackets
    rf"(?:{_MARK}(?:\n? *(?:[^\s\d]{{1,40}} )?[^\s\d]{{0,40}}\d|<\w|[^\s,;]{{1,40}}+ *(?:[,;|]|$| \w+=))"
    rf"|{_LOOSE_MARK}[-+−~≈(\[]*+(?:{_TYPE_NAME}\(|\.?\d))",
    re.MULTILINE,
)
_END_OF_FRAME = lazy_pattern(r"[\r\x08]")
_PROGRESS_BAR = lazy_pattern(r"\d%\||\d/\d|it/s|s/it|ETA|[█━]|==>")


@dataclass(frozen=True)
class PrintedText:
    """The output of one run or cell, or a log."""

    text: str
    locate: LocateLine  # is given a line of `text`, from 1

    @classmethod
    def in_file(cls, text: str, path: str, first_line: int = 1) -> "PrintedText":
        """Return output that starts at `first_line` of the file at `path`."""
        return cls(text, lambda line: at_lines(path, first_line + line - 1))

    def pairs(self) -> Iterator[Metric]:
        """Yield each `name=value` and `name: value`."""
        for line, text in enumerate(without_terminal_codes(self.text).split("\n"), 1):
            for match in _NAMED_VALUE.finditer(text):
                if not is_self_assessment(match["name"]):
                    yield Metric(match["name"], _value_of(match), self.locate(line))

    def metrics(self) -> Iterator[Metric]:
        """Yield the pairs, and then the values in printed tables."""
        yield from self.pairs()
        for table in find_printed_tables(without_terminal_codes(self.text)):
            yield from metrics_in_table(table, self.locate)

    def find(self, name: MetricName) -> Iterator[Sighting]:
        """Yield each value that goes by `name`, and each place where one may be but cannot be read."""
        text = without_terminal_codes(self.text)
        if not name.could_be_in(text):
            return
        yield from self._find_after_name(text, name)
        last_word = name.words[-1] if name.words else ""
        for table in find_printed_tables(text, last_word):
            yield from find_in_table(table, name, self.locate)

    def _find_after_name(self, text: str, name: MetricName) -> Iterator[Sighting]:
        """Yield what follows each mention of `name`, except where a progress bar drew over it."""
        line = 1
        previous_end = 0
        last: Sighting | None = None  # is held back until it is known that nothing drew over it
        for mention in re.finditer(rf"{_NAME_START}{name.pattern}(?![\w/@]|[.-]\w)", text):
            line_ends = text.count("\n", previous_end, mention.start())
            line += line_ends
            if last and (line_ends or not _is_redrawn(text, previous_end, mention.start())):
                yield last
            last = self._sighting_after(mention, line)
            previous_end = mention.end()
        if last:
            yield last

    def _sighting_after(self, mention: re.Match[str], line: int) -> Sighting | None:
        text = mention.string
        match = _VALUE_AFTER_NAME.match(text, mention.end())
        if match and not _could_be_a_label(match):
            return Metric(mention[0], _value_of(match), self.locate(line))
        if _DOUBTFUL_VALUE.match(text, mention.end()):
            return Remark("it is not plainly one number", self.locate(line))
        return None


def _value_of(match: re.Match[str]) -> str:
    return (match["wrapped"] or match["bare"]).removesuffix(".")


def _could_be_a_label(match: re.Match[str]) -> bool:
    """Return whether a value is a whole number in the middle of a sentence, as in "error 404 at"."""
    is_whole = _value_of(match).isdecimal()
    return bool(match["loose"]) and is_whole and not _ENDS_ITS_LINE.match(match.string, match.end())


def _is_redrawn(text: str, earlier: int, later: int) -> bool:
    """Return whether offset `earlier` is in a frame of a progress bar, and `later` in a later one."""
    frame_end = _END_OF_FRAME.search(text, earlier, later)
    if not frame_end:
        return False
    before = text[max(0, earlier - _MAX_FRAME_LENGTH) : frame_end.start()]
    frame = re.split(r"[\r\n\x08]", before)[-1]
    return bool(_PROGRESS_BAR.search(frame))
