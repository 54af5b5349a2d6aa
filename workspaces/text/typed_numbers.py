"""Numbers as people type them, in whichever country."""

import re
from collections.abc import Iterable

from workspaces.text import numbers
from workspaces.text.patterns import lazy_pattern

# "1,234" or "1.234": the mark may be a decimal one, or may set off the thousands.
_AMBIGUOUS = lazy_pattern(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED_BY_COMMAS = lazy_pattern(r"[1-9]\d{0,2}(?:,\d{3})+(\.\d+)?")  # 1,234,567.8
_GROUPED_BY_POINTS = lazy_pattern(r"[1-9]\d{0,2}(?:\.\d{3})+(,\d+)?")  # 1.234.567,8
_WITH_DECIMAL_COMMA = lazy_pattern(r"[\d.]*,\d+([eE][-+]?\d+)?")  # 0,05 or 1.234,5 or 1,0E-03
_WITH_DECIMAL_POINT = lazy_pattern(r"[\d,]*\.\d+([eE][-+]?\d+)?")
_FROM_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋％", "0123456789.,-+%")
# An optional "Claim", "C" or "#", then a number in any form that a spreadsheet may have given it.
_CLAIM_POSITION = lazy_pattern(r"(?:claim|c)?[\s#]*(?P<number>\d+(?:[.,]\d*)?(?:e\+?\d\d?)?)", re.IGNORECASE)
_MAX_CLAIM_POSITION = 9999


def has_decimal_comma(text: str) -> bool:
    """Say whether `text` can only be a number with a decimal comma."""
    digits = text.strip("+-−% \xa0")
    return bool(_WITH_DECIMAL_COMMA.fullmatch(digits)) and not _AMBIGUOUS.fullmatch(digits)


def find_decimal_mark(cells: Iterable[str]) -> str:
    """Return the decimal mark that a table's `cells` show, or "" if they show neither or both."""
    marks = set()
    for cell in cells:
        digits = cell.strip("+-−% \xa0")
        if has_decimal_comma(cell):
            marks.add(",")
        elif _WITH_DECIMAL_POINT.fullmatch(digits) and not _AMBIGUOUS.fullmatch(digits):
            marks.add(".")
    return marks.pop() if len(marks) == 1 else ""


def read_number_in_table(text: str, decimal_mark: str) -> str:
    """Return a number as `read_typed_number` does, but with no doubt where `decimal_mark` is known."""
    thousands_mark = {".": ",", ",": "."}.get(decimal_mark)
    if thousands_mark and _AMBIGUOUS.fullmatch(text.strip("+-−% \xa0")):
        text = text.replace(thousands_mark, "")
    return read_typed_number(text, decimal_comma=decimal_mark == ",")


def read_typed_number(text: str, *, decimal_comma: bool = False) -> str:
    """Return a typed number in plain form: `0,05` as `0.05`, and `5 %` as `5%`.

    `decimal_comma` says that other numbers of the file have one.
    Raise ValueError with a message for the person who typed it.
    """
    plain = _with_plain_symbols(text)
    percent = "%" if plain.endswith("%") else ""
    sign = "-" if plain.startswith("-") else ""
    digits = plain.removesuffix("%").removeprefix(sign or "+")
    decimal_mark = "," if decimal_comma else "."
    if not _AMBIGUOUS.fullmatch(digits):
        digits = _without_thousands_marks(digits)
    elif decimal_mark not in digits:
        whole, fraction = re.split(r"[.,]", digits)
        raise ValueError(f"“{text}” could be {whole}.{fraction}0 or {whole}{fraction}; write one of those")
    is_malformed = not digits or digits.startswith(("+", "-")) or "%" in digits
    value = None if is_malformed else numbers.parse_finite(sign + digits.replace(",", "."))
    if value is None:
        raise ValueError(f"“{text}” is not a number")
    return numbers.format_exact(value) + percent


def _with_plain_symbols(text: str) -> str:
    """Drop spaces and apostrophes, and write a minus, a percent sign and an exponent in one way each."""
    plain = re.sub(r"[\s'’]", "", text.translate(_FROM_FULL_WIDTH))
    plain = plain.replace("−", "-").replace("–", "-")
    plain = re.sub(r"^\((.+)\)$", r"-\1", plain)  # an accountant's "(5)" is -5
    plain = re.sub(r"^([\d.,]+)-$", r"-\1", plain)  # and so is "5-"
    plain = re.sub(r"(?i)percent$", "%", plain)
    return re.sub(r"[×x*·]10\^", "e", plain)


def _without_thousands_marks(digits: str) -> str:
    if _GROUPED_BY_COMMAS.fullmatch(digits):
        return digits.replace(",", "")
    if _GROUPED_BY_POINTS.fullmatch(digits):
        return digits.replace(".", "")
    return digits


def read_claim_position(text: str) -> int | None:
    """Return a claim's place in its list, from `2`, `2.0`, `2E+00`, `C2` or `Claim 2`, or else None."""
    match = _CLAIM_POSITION.fullmatch(text.strip())
    if not match:
        return None
    position = float(match["number"].replace(",", "."))
    if position.is_integer() and 1 <= position <= _MAX_CLAIM_POSITION:
        return int(position)
    return None
