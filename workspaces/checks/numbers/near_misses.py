"""The value that stands where a number's source should, when it is another value."""

from collections.abc import Iterator

from workspaces.checks.numbers.results import NumberSource
from workspaces.checks.numbers.support import POINTS_OF_LONG_NUMBER, Search, Support
from workspaces.checks.numbers.words import word_set
from workspaces.checks.written_numbers import MIN_DIGITS

# Between a number and its near value, by how much else is known of that value.
MAX_FACTOR_IN_TABLE = 2.5
MAX_FACTOR_IF_NAMED = 1.6
MAX_FACTOR_IN_ROW = 1.05
MAX_FACTOR_IF_UNNAMED = 1.03
MAX_UNITS_IF_UNNAMED = 3  # of the last digit, within which a value is looked for whatever its name

POINTS_BEYOND_DOUBT = 12  # a match with so many is not questioned
MIN_LEAD_OVER_MATCH = 2.5  # over the best value that does match
MIN_LEAD_OVER_NEXT = 1  # and over any other that does not
MIN_POINTS_FOR_NAME = 3  # all of it is said, and next to the number
MIN_POINTS_FOR_COLUMN = 1.5
MIN_POINTS_FOR_LABELS = 1
MIN_POINTS_FOR_LABELS_IF_UNNAMED = 2
MAX_NAMESAKES_IF_PARTLY_LABELLED = 4

_LIMITS = word_set("target threshold tolerance tol limit bound expected paper")
_SHARES = word_set(
    "accuracy error rate ratio share fraction precision recall f1 auc success correct coverage"
)


def find_near_value(search: Search, points_of_match: float) -> NumberSource | None:
    """Return the value that a number's context singles out, if it is like the number but no match."""
    number = search.mention.number
    if not search.mention.is_own_and_exact or points_of_match >= POINTS_BEYOND_DOUBT:
        return None
    value = search.pool.value
    like = _like_entries(search)
    if all(number.is_rounded_from(value(entry)) for entry in like):
        return None
    ranked = search.rank(like)
    if number.is_rounded_from(value(ranked[0][0])):
        return None
    entry, support = ranked[0]
    if support.total < points_of_match + MIN_LEAD_OVER_MATCH:
        return None
    if not _is_singled_out(search, entry, support):
        return None
    runners_up = [other for other, its in ranked if its.total > support.total - MIN_LEAD_OVER_NEXT]
    is_alone = all(abs(value(other) - value(entry)) <= value(entry) * 1e-3 for other in runners_up)
    return search.pool.source(entry) if is_alone else None


def _like_entries(search: Search) -> list[int]:
    """Return the values of about a number's size: beside its company, under its name, or next to it."""
    number = search.mention.number
    values = search.values_beside_company | search.namesakes
    if number.significant_digits >= MIN_DIGITS and not search.matches:
        values |= {entry: search.pool.value(entry) for entry in _entries_next_to(search)}
    reach = MAX_FACTOR_IN_TABLE if search.mention.column else MAX_FACTOR_IF_NAMED
    is_fraction = number.unit < 1 or number.is_percentage  # and so no count or setting
    like = [entry for entry, value in values.items() if not (is_fraction and value.is_integer())]
    like = [entry for entry in like if number.factor_from(values[entry]) <= reach]
    return [entry for entry in like if not search.is_spoken_for(values[entry])]


def _entries_next_to(search: Search) -> Iterator[int]:
    """Yield the summaries' values within a few units of a number's last digit, unless they are crowded."""
    summaries = search.pool.summaries
    if summaries.has_any_within(search.sought, MAX_UNITS_IF_UNNAMED + 1):
        for steps in range(-MAX_UNITS_IF_UNNAMED, MAX_UNITS_IF_UNNAMED + 1):
            yield from summaries.find_if_few(search.sought.moved(steps), 3) or ()


def _is_singled_out(search: Search, entry: int, support: Support) -> bool:
    """Return whether the support says both what a value is and what it is of."""
    in_column = support.column >= MIN_POINTS_FOR_COLUMN
    if not in_column and not (_is_of_the_same_sort(search, entry) and _is_told_from_namesakes(search, entry)):
        return False
    in_row = support.company >= POINTS_OF_LONG_NUMBER
    if in_column and in_row:
        return True
    factor = search.mention.number.factor_from(search.pool.value(entry))
    is_labelled = support.labels >= MIN_POINTS_FOR_LABELS and search.says_labels_of(entry)
    described = search.pool.describe(entry)
    if not described.labels and len(described.name) > 1:  # "forest accuracy" is its own label
        is_labelled = support.name >= MIN_POINTS_FOR_NAME
    if in_column or support.name >= MIN_POINTS_FOR_NAME:
        return (is_labelled and factor <= MAX_FACTOR_IF_NAMED) or (in_row and factor <= MAX_FACTOR_IN_ROW)
    return (
        factor <= MAX_FACTOR_IF_UNNAMED and is_labelled and support.labels >= MIN_POINTS_FOR_LABELS_IF_UNNAMED
    )


def _is_of_the_same_sort(search: Search, entry: int) -> bool:
    """Return whether a value could be what a number gives: no rounder setting or limit, and on its scale."""
    number = search.mention.number
    value = search.pool.value(entry)
    name = search.pool.describe(entry).name
    digits = f"{value:.6e}".partition("e")[0].replace(".", "").rstrip("0")
    is_ratio_for_percentage = number.is_percentage and value <= 1 < number.size
    if len(digits) < number.significant_digits - is_ratio_for_percentage or name & _LIMITS:
        return False
    return not is_ratio_for_percentage or bool(name & _SHARES)


def _is_told_from_namesakes(search: Search, entry: int) -> bool:
    """Return whether few values have a value's name, or else the statement has every one of its labels."""
    mention = search.mention
    described = search.pool.describe(entry)
    named = dict(search.pool.summary_names_with(described.name)).get(described.name, ())
    if 0 < len(named) <= MAX_NAMESAKES_IF_PARTLY_LABELLED:
        return True
    return bool(described.labels) and described.labels <= mention.name | mention.subject | mention.topic
