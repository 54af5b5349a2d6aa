"""The numbers in prose that could be results: not years, dates, versions, ids or references."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.records import tex
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import blank_out

MIN_DIGITS = 3  # the significant digits with which a number is unlikely to occur by chance
MIN_COUNT_DIGITS = 4  # shorter whole numbers are too common to be worth tracing
MAX_NUMBER_LENGTH = 40
MAX_POWER_OF_TEN = 289  # well within the range of a float
MAX_WORD_DISTANCE = 20  # how far before a number a word such as "Table" is looked for

# Each pattern starts with a fixed character or class, which lets the search skip most of the text.
# So where a pattern cares about what comes before, it looks behind after its first characters.
_NOT_RESULTS = tuple(
    lazy_pattern(pattern, re.DOTALL)
    for pattern in (
        r"<(?:!--.*?(?:-->|\Z)|/?[a-zA-Z][\w-]*+(?: [\w-]++=[^<>]*+)? ?/?>)",  # an HTML comment or tag
        r"https?://\S+",
        r"\]\([^()\s]*+",  # the address of a Markdown link
        r"==(?<=[a-z]==)\d[\d.]*+",  # a pinned version
        r"&#\w++;",  # an HTML character reference
        r"exit(?<![^\n]exit) -?\d[^\n]*",  # the exit line of a run
        r"#(?<![^\n]#)#*+ ++[\d.]++",  # the number of a heading
        # A TeX command whose arguments are names or lengths.
        r"\\(?:includegraphics|usepackage|documentclass|label|[ce]?q?ref|cite[pt]?|input|[vh]space|setlength)"
        r"\*?(?:\[[^\[\]]*+\])?(?:\{[^{}]*+\}){1,2}",
        # The first digit of a number, followed by the rest of one of these.
        r"\d(?<![\d.]\d)(?:"
        r"\d{3}-\d\d-\d\d(?:[T ][\d:.]++)?"  # a date, perhaps with its time
        r"|\d*+(?::\d\d)++(?:\.\d++)?"  # a time
        r"|\d*+(?:\.\d++){2,}+"  # a version such as 1.2.3
        r"|(?<=[12])\d(?:0[1-9]|1[0-2])\.\d{5}(?!\d)"  # an arXiv id
        r"|(?<=1)0\.\d{4,5}/[a-zA-Z]\S*"  # a DOI
        r"|(?<=9)[059]\\?% (?:CIs?|confidence|credible|intervals?)\b"  # "95% CI"
        r")",
    )
)

# A number after one of these words is a label, as in "Table 2.1" and "Python 3.11".
_LABELLING_WORD = lazy_pattern(
    r"(?:theorem|thm|lemma|corollary|cor|proposition|prop|definition|def|assumption|remark|section|sec"
    r"|appendix|table|tab|figure|fig|equation|eq|algorithm|alg|claim|example|chapter|line|page|arxiv"
    r"|version|python|cuda|torch|pytorch|numpy|scipy|ubuntu|apache|gpt|claude|gemini|llama|opus|sonnet"
    r"|seed|port|rtx|gtx)s?|[§#]"
)
# Matched on the reversed text before a number.
_REVERSED_WORD = lazy_pattern(
    r"[A-Z]?[(*`]{0,2}"  # the letter of "Table S1", and opening marks
    r"(?:(?:[ ~]\.?| ?:(?=vi))([a-zA-Z]+)"  # "Fig. 1", "Table~1" or "arXiv:1"
    r"| ?(§)|(#))"
)
_LABEL = r"\d++(?:\.\d++)*+(?!%|e-?\d)"
_LABEL_LIST = lazy_pattern(
    rf"{_LABEL}(?:\)?(?:, |,? and |[-–/]| to | & )\(?[A-Z]?{_LABEL})*+"
)  # "1.1 and 1.2"
# The first digit of a number that may follow such a word, as most in a table cannot.
_POSSIBLE_LABEL = lazy_pattern(r"\d(?<![\d.=\-]\d)(?<![^a-zA-Z.:§] \d)")
_NUMBERS_AND_COMMAS = lazy_pattern(r"\d(?<!\d\d)\d*+(?:[-–.,]\d++)++")
_DASH = lazy_pattern("[-–]")
_WITH_THOUSANDS = lazy_pattern(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")

_NUMBER = lazy_pattern(
    # It is no part of a word, another number, an exponent, or a name such as "Qwen-2.5" or "run_0.25".
    r"(?=[-−\d.])(?<![^\W_])(?<![.^\\])(?<![^\W\d][-_/])(?<!\d_)"
    # A minus sign, unless that is the dash of a range.
    r"(?:(?<![)\]%-])[-−])?"
    # The digits: "1,234.5", TeX's "1{,}234", "1234.5" or ".5".
    r"(?P<digits>(?:[1-9]\d{0,2}(?:(?:,|\{,\})\d{3}(?!\d)){1,6}+|\d++)(?:\.\d++)?+|\.\d++)"
    # A power of ten: "e-3", "\times 10^{-3}" or "×10⁻³".
    r"(?:[eE](?P<power>[-+−]?\d{1,3})"
    r"| ?(?:[×x·*]|\\times|\\cdot) ?10(?:\^[{(]?(?P<tex>[-+−]?\d{1,3})[})]?|(?P<raised>⁻?[⁰¹²³⁴-⁹]{1,3})))?+"
    # The end: "%" or "pp", a multiple as in "1.5M", or else no letter or digit but a common unit.
    r"(?:(?P<percent> ?\\?%| ?pp\b)|(?P<multiple>[kKMB])\b"
    r"|(?=(?:[xs×h]|ms|min|[kMG]i?B)?(?![^\W_]|_\w|\.\w)))"
)
_YEAR_OR_DATE = lazy_pattern(r"(19|20)\d\d|20\d\d(0\d|1[0-2])[0-3]\d")  # 2026 or 20260722
_TO_PLAIN_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ",{}")
_POWERS_OF_MULTIPLES = {"k": 3, "K": 3, "M": 6, "B": 9}


class ProseNumber(Struct, frozen=True, gc=False):
    """A number as the author wrote it, with its span in the text."""

    text: str
    start: int
    end: int
    value: Decimal  # without its sign; its exponent is that of the last digit written
    size: float  # the same as a float
    unit: float  # the worth of its last digit
    significant_digits: int  # once trailing zeros are dropped
    shifts: tuple[int, ...] = (0,)  # powers of ten by which a file may differ: 5% may be stored as 0.05

    def with_value(self, value: Decimal) -> "ProseNumber":
        """Return a number in the same place that has another value."""
        unit = 10.0 ** int(value.as_tuple().exponent)
        return replace(self, value=value, size=float(value), unit=unit)

    @property
    def signed_value(self) -> float:
        return -self.size if self.text[0] in "-−" else self.size

    @property
    def is_percentage(self) -> bool:
        return -2 in self.shifts

    def factor_from(self, value: float) -> float:
        """Return how many times the lesser of it and a value goes into the greater, on the closest scale."""
        own, other = self.size, abs(value)
        if not own or not 0 < other < math.inf:
            return math.inf
        least = math.inf
        for shift in self.shifts:
            scale = 10.0**shift
            least = min(least, max(own * scale / other, other / own / scale))
        return least

    def is_rounded_from(self, value: float, units: float = 0.5) -> bool:
        """Return whether a value is within so many units of the last digit, on any scale, ignoring sign."""
        reach = self.unit * (units + 1e-9)
        for shift in self.shifts:  # noqa: SIM110 - a loop takes half the time of `any`
            if abs(abs(value) / 10.0**shift - self.size) <= reach:
                return True
        return False


@dataclass(frozen=True, slots=True)
class ProseLine:
    """A line of the write-up that holds numbers."""

    path: str
    at: str
    text: str
    numbers: list[ProseNumber]  # with spans in this line


def find_numbers(text: str) -> list[ProseNumber]:
    """Return the decimals, percentages, scientific notation and whole numbers of four or more digits."""
    return parse_numbers(blank_non_results(text), 0, len(text))


def lines_with_numbers(workspace: CheckedWorkspace) -> Iterator[ProseLine]:
    """Yield each line of the write-up that holds a number which could be a result."""
    for path, blocks in workspace.prose.items():
        for block in blocks:
            printed = tex.without_comments(block.text) if suffix(path) == ".tex" else block.text
            blanked = blank_non_results(printed)
            line_pairs = zip(block.text.split("\n"), blanked.split("\n"), strict=True)
            for line_number, (line, blanked_line) in enumerate(line_pairs, block.first_line):
                if numbers := parse_numbers(blanked_line, 0, len(blanked_line)):
                    yield ProseLine(path, block.at_line(path, line_number), line, numbers)


def blank_non_results(text: str) -> str:
    """Blank out markup, addresses, dates, versions, ids and labels. All else keeps its place."""
    for pattern in _NOT_RESULTS:
        text = pattern.sub(lambda match: blank_out(match[0]), text)
    return _NUMBERS_AND_COMMAS.sub(_space_out_list, _blank_labels(text))


def _space_out_list(run: re.Match[str]) -> str:
    """Put spaces for the commas between numbers, unless they set off thousands."""
    return run[0].replace(",", " ") if "," in run[0] and _is_list(run[0]) else run[0]


def _is_list(run: str) -> bool:
    """Return whether digits, commas and dashes are a list, and neither "1,024" nor "1,000-2,000"."""
    ends = _DASH.split(run)
    if len(ends) > 2 or not all("," not in end or _WITH_THOUSANDS.fullmatch(end) for end in ends):
        return True  # "73-75,127-130" or "16,32,64,128"
    if "," not in ends[-1]:
        return True  # "73,127-130", since a range does not run down
    groups = ends[-1].split(",")
    if not all(group.isdecimal() and not group.startswith("0") for group in groups):
        return False
    members = [int(group) for group in groups]
    steps = {later - earlier for earlier, later in pairwise(members)}
    is_evenly_spaced = len(members) > 2 and len(steps) == 1 and min(steps) > 0  # "100,200,300"
    return is_evenly_spaced or all(member.bit_count() == 1 for member in members)  # "64,128,256"


def _blank_labels(text: str) -> str:
    """Blank out the numbers that follow such words as "Table"."""
    pieces = []
    copied_up_to = 0
    for digit in _POSSIBLE_LABEL.finditer(text):
        start = digit.start()
        before = text[max(copied_up_to, start - MAX_WORD_DISTANCE) : start]
        if not _ends_with_labelling_word(before):
            continue
        if labels := _LABEL_LIST.match(text, start):
            pieces += [text[copied_up_to:start], blank_out(labels[0])]
            copied_up_to = labels.end()
    return "".join(pieces) + text[copied_up_to:]


def _ends_with_labelling_word(text: str) -> bool:
    match = _REVERSED_WORD.match(text[::-1])
    if not match:
        return False
    reversed_word = "".join(match.groups(""))  # only one of the groups has matched
    return bool(_LABELLING_WORD.fullmatch(reversed_word[::-1].lower()))


def parse_numbers(blanked_text: str, start: int, end: int) -> list[ProseNumber]:
    """Return the numbers in a stretch of a text from which what is no result has been blanked out."""
    matches = _NUMBER.finditer(blanked_text, start, end)
    return [number for match in matches if (number := _parse_number(match))]


def _parse_number(match: re.Match[str]) -> ProseNumber | None:
    """Return the matched number, or None if it is extreme, or a whole number that is unlike a count."""
    digits = match["digits"]
    power = match["power"] or match["tex"] or match["raised"]
    if len(digits) > MAX_NUMBER_LENGTH:
        return None
    is_plain_whole_number = digits.isdecimal() and not power and not match["percent"]
    if is_plain_whole_number and not _could_be_a_count(digits):
        return None
    plain_digits = digits.translate(_TO_PLAIN_DIGITS) if "," in digits else digits
    exponent = int(power.translate(_TO_PLAIN_DIGITS)) if power else 0
    value = Decimal(f"{plain_digits}e{exponent}")
    if abs(value.adjusted()) > MAX_POWER_OF_TEN:
        return None
    whole, _, fraction = plain_digits.partition(".")
    unit = 10.0 ** (exponent - len(fraction))
    significant_digits = len(f"{whole}{fraction}".strip("0"))
    start, end = match.span()
    return ProseNumber(match[0], start, end, value, float(value), unit, significant_digits, _shifts(match))


def _shifts(match: re.Match[str]) -> tuple[int, ...]:
    """Return the powers of ten by which a file's value may differ from the number as it is written."""
    if match["percent"]:
        is_ambiguous = match["digits"] in ("0", "1")  # as points, these would match any ratio
        return (-2,) if is_ambiguous else (0, -2)
    if match["multiple"]:
        return (_POWERS_OF_MULTIPLES[match["multiple"]], 0)
    return (0,)


def _could_be_a_count(digits: str) -> bool:
    if len(digits) < MIN_COUNT_DIGITS or digits.startswith("0"):
        return False
    return not _YEAR_OR_DATE.fullmatch(digits)
