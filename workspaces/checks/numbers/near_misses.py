"""The value that stands where a number's source should, when it is another value."""

from workspaces.checks.numbers.prose import MIN_DIGITS, ProseNumber
from workspaces.checks.numbers.results import NumberSource
from workspaces.checks.numbers.support import Search, Support

MAX_FACTOR = 1.6  # between a number and its near value
MAX_FACTOR_IN_TABLE = 2.5  # where both its row and its column have their sources
MIN_POINTS = 5
POINTS_BEYOND_DOUBT = 12
MIN_LEAD_OVER_MATCH = 2.5  # in points, over the best value that does match
MIN_LEAD_OVER_NEXT = 1  # and over any other that does not
MIN_POINTS_FOR_NAME = 2.5
MIN_POINTS_FOR_COLUMN = 1.5
MIN_POINTS_FOR_COMPANY = 3
MIN_POINTS_FOR_LABELS = 1.5
MAX_UNITS_IF_CLOSE = 2  # so close a value to a long number is no chance, whatever its name


def find_near_value(search: Search, points_of_match: float) -> NumberSource | None:
    """Return the value that a number's context singles out, if it is like the number but no match."""
    number = search.mention.number
    if not search.mention.is_own_and_exact or points_of_match >= POINTS_BEYOND_DOUBT:
        return None
    value = search.pool.value
    entries = {*search.values_beside_company, *search.namesakes, *_just_missed(search)}
    close = [entry for entry in entries if number.factor_from(value(entry)) <= MAX_FACTOR_IN_TABLE]
    if number.unit < 1 and not number.is_percentage:  # whole values are counts and settings
        close = [entry for entry in close if not value(entry).is_integer()]
    ranked = search.rank(close)
    if not ranked or number.is_rounded_from(value(ranked[0][0])):
        return None
    entry, support = ranked[0]
    if support.total < points_of_match + MIN_LEAD_OVER_MATCH or not _is_singled_out(
        number, value(entry), support
    ):
        return None
    if search.is_spoken_for(value(entry)):
        return None
    runners_up = [other for other, its in ranked if its.total > support.total - MIN_LEAD_OVER_NEXT]
    is_alone = all(abs(value(other) - value(entry)) <= value(entry) * 1e-3 for other in runners_up)
    return search.pool.source(entry) if is_alone else None


def _just_missed(search: Search) -> list[int]:
    number = search.mention.number
    if number.significant_digits < MIN_DIGITS or search.matches:
        return []
    steps = [step for step in range(-MAX_UNITS_IF_CLOSE, MAX_UNITS_IF_CLOSE + 1) if step]
    sought = search.sought
    return [entry for step in steps for entry in search.pool.summaries.find(sought.moved(step), 3)]


def _is_singled_out(number: ProseNumber, value: float, support: Support) -> bool:
    """Return whether the support says both what a value is and what it is of."""
    in_column = support.column >= MIN_POINTS_FOR_COLUMN
    in_row = support.company >= MIN_POINTS_FOR_COMPANY
    if in_column and in_row:
        return True
    if support.total < MIN_POINTS or number.factor_from(value) > MAX_FACTOR:
        return False
    is_named = in_column or support.name >= MIN_POINTS_FOR_NAME
    return is_named and (in_row or support.labels >= MIN_POINTS_FOR_LABELS)
