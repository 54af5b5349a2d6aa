"""Numbers that are typed into code and look like measurements."""

import ast
from collections.abc import Sequence
from itertools import pairwise

from workspaces.checks.scripts.syntax import Listing, number_value, without_conversions

MIN_VALUES = 3
_ROUND_DIGITS = (*"0123456789", "15", "25", "75", "95", "99", "125", "999")


def typed_numbers(node: ast.expr) -> list[float]:
    """Return the numbers of a dictionary, a list or a list of lists, if it holds nothing else."""
    node = without_conversions(node)
    if isinstance(node, ast.Dict):
        values = [number_value(value) for value in node.values]
        return [] if None in values else [value or 0 for value in values]
    if not isinstance(node, Listing):
        return []
    numbers: list[float] = []
    for item in node.elts:
        number = number_value(item)
        row = typed_numbers(item) if number is None else [number]
        if not row:
            return []
        numbers += row
    return numbers


def looks_measured(number: float) -> bool:
    """Return whether a number is a decimal with digits that nobody would choose for a setting."""
    digits = f"{abs(number):.6e}".partition("e")[0].replace(".", "").rstrip("0") or "0"
    return isinstance(number, float) and digits not in _ROUND_DIGITS


def look_measured(numbers: Sequence[float]) -> bool:
    """Return whether most of a series look measured, and it is not evenly spaced as an axis is."""
    steps = {round(later - earlier, 9) for earlier, later in pairwise(numbers)}
    is_axis = len(numbers) >= MIN_VALUES and len(steps) == 1
    return not is_axis and 2 * sum(map(looks_measured, numbers)) > len(numbers)
