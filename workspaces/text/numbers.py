"""Numbers as submissions write them, in decimal arithmetic so that boundaries are exact."""

import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal

from workspaces.text.patterns import lazy_pattern

# A sign, digits and an exponent, as in "-1.5e-3", "2." or ".5". Typeset text has a true minus sign.
NUMBER = r"[-+−]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d{1,6})?"
COMPARATORS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
    "==": operator.eq,
    "!=": operator.ne,
}
# For each comparator: how it is shown, and its opposite.
SYMBOLS = {"<=": "≤", "<": "<", ">=": "≥", ">": ">", "==": "=", "!=": "≠"}
NEGATED = {"<=": ">", "<": ">=", ">=": "<", ">": "<=", "==": "!=", "!=": "=="}
# Other ways in which people write a comparator.
SPELLINGS = {"≤": "<=", "⩽": "<=", "=<": "<=", "≥": ">=", "⩾": ">=", "=>": ">=", "=": "==", "≠": "!="}
BOOLEAN_VALUES = {"true": Decimal(1), "false": Decimal(0)}

_MAX_TEXT_LENGTH = 400  # a text of this length or more is not read as a number
_MIN_EXPONENT = -1000
_MAX_DIGITS_SHOWN = 60
_MAX_WHOLE_DIGITS_SHOWN = 7
_MAX_UNROUNDED_LENGTH = 9
_PLAIN_EXPONENTS = range(-4, 9)  # numbers of these magnitudes are written without an exponent

_NUMBER_OR_PERCENTAGE = lazy_pattern(rf"(?P<number>{NUMBER})\s*(?P<percent>%?)", re.ASCII)
_NOT_A_NUMBER = lazy_pattern(r"[-+]?(nan|inf|infinity)|null|none", re.IGNORECASE)


def parse_finite(text: str) -> Decimal | None:
    """Return the finite number that `text` spells, where `5%` is 0.05.

    NaN, infinity, overflow, null and prose give None.
    """
    if len(text) >= _MAX_TEXT_LENGTH:
        return None
    match = _NUMBER_OR_PERCENTAGE.fullmatch(text.strip())
    if not match:
        return None
    value = Decimal(match["number"].replace("−", "-"))
    if math.isinf(float(value)) or value.adjusted() < _MIN_EXPONENT:
        return None
    return value / 100 if match["percent"] else value


def is_measurement(text: str) -> bool:
    """Return whether `text` is a measured value rather than prose. Unusable ones, such as NaN, count."""
    text = text.strip()
    if len(text) >= _MAX_TEXT_LENGTH:
        return False
    if _NUMBER_OR_PERCENTAGE.fullmatch(text) or _NOT_A_NUMBER.fullmatch(text):
        return True
    return text.lower() in BOOLEAN_VALUES


def format_rounded(
    value: Decimal, *, percent: bool = False, beside: Decimal | None = None, at_least: int = 3
) -> str:
    """Format `value`, rounded to `at_least` significant digits.

    `beside` is a limit that it will be shown next to. As many more digits are used as keep the rounded value
    on the same side of that limit as the true one.
    """
    digits = at_least
    if beside is not None:
        true_side = value.compare(beside)
        while digits < _MAX_DIGITS_SHOWN and _round_to_digits(value, digits).compare(beside) != true_side:
            digits += 1
    whole_digits = min(value.adjusted() + 1, _MAX_WHOLE_DIGITS_SHOWN)
    rounded = _round_to_digits(value, max(digits, whole_digits))
    return format_exact(rounded, percent=percent)


def shorten_value(value: str) -> str:
    """Return a value from a file with no more digits than a reader can use."""
    number = parse_finite(value)
    if number is None or len(value) <= _MAX_UNROUNDED_LENGTH:
        return value
    return format_rounded(number, at_least=6)


def format_exact(value: Decimal, *, percent: bool = False) -> str:
    """Format `value` with all its digits, less trailing zeros. A very large or small one gets an exponent."""
    if percent:
        value *= 100
    is_plain = not value or value.adjusted() in _PLAIN_EXPONENTS
    text, _, exponent = format(value, "f" if is_plain else "e").partition("e")
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    if exponent:
        text += f"e{int(exponent)}"
    return f"{text}%" if percent else text


def _round_to_digits(value: Decimal, significant_digits: int) -> Decimal:
    return Decimal(format(value, f".{significant_digits - 1}e"))
