"""Whether a match is more than chance.

A number is *distinctive* if it has enough digits, and few enough matching neighbours in the last digit, for
any match to count. Another needs a match with enough support, and few *rivals*: neighbours that have a
match with as much.
"""

from workspaces.checks.numbers.pool import NEIGHBOURS, Sought, ValuePool
from workspaces.checks.numbers.support import POINTS_OF_LONG_NUMBER, Search
from workspaces.checks.written_numbers import MIN_DIGITS, ProseNumber

MAX_CROWDING = 0.1
MAX_CROWDING_WITHOUT_SUPPORT = 0.05
MAX_CROWDING_IF_SHORT = 0.025
MAX_CROWDING_BEYOND_DOUBT = 0.025
MIN_POINTS_IN_CROWD = 2
# By which another value outdoes a match. A sentence says less of which value goes with which word.
MIN_LEAD_IN_TABLE = 1
MIN_LEAD_IN_PROSE = 2.5
MAX_POINTS_MADE_UP = 1
RIVAL_REACH = 10  # on each side, in units of the last digit
MIN_POINTS_IF_PLACED = 2  # from its row or column. A match with only a name and a file is held to more
POINTS_TO_BEAR_RIVALS = 2  # more than are needed without any
# By a number's significant digits, from none to three or more.
MIN_POINTS = (6, 5, 3, 2.5)
MAX_RIVALS = (0, 0, 1, 2)


def is_distinctive(pool: ValuePool, number: ProseNumber, points: float = 0) -> bool:
    """Return whether a number's digits vouch for a match that has so many points."""
    if number.significant_digits < MIN_DIGITS:
        return False
    crowding = pool.everything.crowding(Sought.of(number))
    if number.significant_digits == MIN_DIGITS:  # with which a wrong number often hits a neighbour
        return crowding <= MAX_CROWDING_IF_SHORT
    return crowding <= (MAX_CROWDING if points >= MIN_POINTS_IN_CROWD else MAX_CROWDING_WITHOUT_SUPPORT)


def is_beyond_doubt(pool: ValuePool, number: ProseNumber) -> bool:
    """Return whether a number is so long and so alone that no context could speak against its match."""
    is_long = number.significant_digits > MIN_DIGITS
    return is_long and pool.everything.crowding(Sought.of(number)) <= MAX_CROWDING_BEYOND_DOUBT


def points_needed(number: ProseNumber) -> float:
    return MIN_POINTS[min(number.significant_digits, MIN_DIGITS)]


def is_beyond_chance(search: Search, entry: int) -> bool:
    """Return whether a match has enough support, and few enough rivals."""
    number = search.mention.number
    support = search.weigh(entry)
    points = support.total
    spare_points = points - points_needed(number)
    if spare_points < 0:
        return False
    is_placed = max(support.company, support.column, support.labels) >= MIN_POINTS_IF_PLACED
    bears_rivals = is_placed and spare_points >= POINTS_TO_BEAR_RIVALS
    rivals_left = MAX_RIVALS[min(number.significant_digits, MIN_DIGITS)] if bears_rivals else 0
    # A value in a clearly less likely place is not weighed, since words would hardly make up for that.
    least_for_place = search.points_for_place(entry) - MAX_POINTS_MADE_UP
    is_in_company = entry in search.values_beside_company and support.company >= POINTS_OF_LONG_NUMBER
    reach = RIVAL_REACH if is_placed or number.significant_digits < MIN_DIGITS else NEIGHBOURS
    for distance in range(1, reach + 1):
        for neighbour in (search.sought.moved(distance), search.sought.moved(-distance)):
            others = (
                neighbour.among(search.values_beside_company)
                if is_in_company
                else search.candidates(neighbour)
            )
            likely = (other for other in others if search.points_for_place(other) >= least_for_place)
            rivals_left -= any(search.weigh(other).total >= points for other in likely)
            if rivals_left < 0:
                return False
    return True


def is_out_of_place(search: Search) -> bool:
    """Return whether a like value beside the number's company has clearly more support than its match."""
    lead = MIN_LEAD_IN_TABLE if search.mention.column else MIN_LEAD_IN_PROSE
    return search.points_of_other_value >= search.points + lead
