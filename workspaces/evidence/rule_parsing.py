"""Read the free text of a workspace's own acceptance rule as clauses, and a clause as a comparison."""

import re
from dataclasses import dataclass
from decimal import Decimal

from workspaces.text import numbers
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import snake_case

_OPERATOR = r"<=|>=|==|!=|=<|=>|[<>=≤≥≠]"
_NAME = r"[^\W\d][\w .@/-]*?"  # it may be several words
_NUMBER = numbers.NUMBER
_UNIT_AND_REST = r"\s*(?P<unit>%|pp\b|percent\b)?(?P<rest>.*)"

# "error <= 5% for all seeds", "|bias| < 0.1", "abs(bias) < 0.1", or with no name "<= 0.3".
_COMPARISON = lazy_pattern(
    rf"(?:(?:\|\s*|abs\(\s*)(?P<magnitude_of>{_NAME})\s*[|)]|(?P<name>{_NAME}))?"
    rf"\s*(?P<operator>{_OPERATOR})\s*"
    rf"(?P<limit>{_NUMBER}|true\b|false\b){_UNIT_AND_REST}",
    re.IGNORECASE,
)
# "0.05" or "± 5%".
_BARE_NUMBER = lazy_pattern(rf"(?:±|\+/-)?\s*(?P<limit>{_NUMBER}){_UNIT_AND_REST}")
# "0.9 <= ratio <= 1.1".
_BETWEEN = lazy_pattern(rf"({_NUMBER}%?)\s*(<=|<|≤)\s*({_NAME})\s*((?:<=|<|≤).*)")
# "ratio in [0.9, 1.1]".
_INTERVAL = lazy_pattern(rf"({_NAME}) in \[\s*({_NUMBER}%?)\s*,\s*({_NUMBER}%?)\s*\]")
# A remark in brackets, unlike a unit or a scale such as "(%)", "(in mm)" or "(x1e-3)".
_ASIDE = lazy_pattern(r"\s*\((?!(?:in|per|of|times|relative)\b)[^\W\d]{2,}[^()<>=≤≥]* [^()<>=≤≥]*\)")
# "exact_support" or "support_exact", with or without "_match". The subject is group 1 or group 3.
_EXACT_FLAG = lazy_pattern(r"^exact_(.+?)(_match)?$|^(.+)_exact(_match)?$")

_OUTSIDE_BRACKETS = r"(?![^(\[{]*[)\]}])"  # the next bracket is not a closing one
_STATEMENT_END = lazy_pattern(rf"[;\n]{_OUTSIDE_BRACKETS}")
# "and", "&", "&&" or a comma that is not inside a number.
_CONJUNCTION = lazy_pattern(rf"(?:(?:,(?!\d)|&&?|\band\b) ?)+{_OUTSIDE_BRACKETS}", re.IGNORECASE)


@dataclass(frozen=True)
class Comparison:
    """What one clause demands of a metric."""

    name: str  # of the metric; empty if neither the clause nor its row names one
    operator: str  # a key of `numbers.COMPARATORS`
    limit: Decimal
    unit: str = ""  # "%", "pp" or none
    is_of_magnitude: bool = False  # the metric's sign is ignored
    is_bare_number: bool = False  # the clause has no operator, so "<=" is assumed
    qualifier: str = ""  # the words after the limit, such as "for all seeds"

    @property
    def is_upper_limit(self) -> bool:
        return self.operator in ("<", "<=")

    def holds(self, value: Decimal, limit: Decimal) -> bool:
        """Apply the operator. `limit` is this comparison's, converted to the unit of `value`."""
        return numbers.COMPARATORS[self.operator](value, limit)


def split_clauses(rule: str) -> list[str]:
    """Split a rule into the clauses that must all hold. A range gives one clause for each bound."""
    clauses = []
    for statement in _STATEMENT_END.split(rule):
        statement = " ".join(statement.split()).rstrip(".")
        for clause in _split_at_conjunctions(statement):
            clauses.extend(_split_range(clause))
    return clauses


def _split_at_conjunctions(statement: str) -> list[str]:
    """Split a list of comparisons at "and" and at commas.

    Those also occur in prose, which stays whole, as do alternatives.
    """
    if not statement:
        return []
    pieces = [piece.strip() for piece in _CONJUNCTION.split(statement) if piece.strip()]
    has_comparison = any(_COMPARISON.fullmatch(piece) for piece in pieces)
    has_alternatives = " or " in statement.lower()
    return pieces if has_comparison and not has_alternatives else [statement]


def _split_range(clause: str) -> list[str]:
    """Write a range as its lower and its upper bound. Any other clause stays as it is."""
    if between := _BETWEEN.fullmatch(clause):
        low, operator, name, upper_bound = between.groups()
        mirrored_operator = ">" if operator == "<" else ">="
        return [f"{name} {mirrored_operator} {low}", f"{name} {upper_bound}"]
    if interval := _INTERVAL.fullmatch(clause):
        name, low, high = interval.groups()
        return [f"{name} >= {low}", f"{name} <= {high}"]
    return [clause]


def parse_comparison(clause: str, named_metric: str) -> Comparison | None:
    """Read a clause as a comparison, or return None if it is none.

    `named_metric` is what the clause bounds when it names nothing itself.
    """
    if match := _COMPARISON.fullmatch(clause):
        name = match["magnitude_of"] or match["name"] or named_metric
        operator = numbers.SPELLINGS.get(match["operator"], match["operator"])
        is_of_magnitude = bool(match["magnitude_of"])
        is_bare_number = False
    elif match := _BARE_NUMBER.fullmatch(clause):
        name = named_metric
        operator = "<="
        is_of_magnitude = True
        is_bare_number = True
    else:
        return None
    limit = parse_number_or_boolean(match["limit"])
    if limit is None:
        return None
    unit = (match["unit"] or "").lower().replace("percent", "%")
    qualifier = _ASIDE.sub("", match["rest"]).strip()
    return Comparison(name.strip(), operator, limit, unit, is_of_magnitude, is_bare_number, qualifier)


def flag_named_by(clause: str) -> str:
    """Return the key of the flag that a clause would name: `support_match` for "support exact"."""
    name = snake_case(_ASIDE.sub("", clause))
    return _EXACT_FLAG.sub(r"\1\3_match", name)


def parse_number_or_boolean(text: str) -> Decimal | None:
    """Return the finite number that `text` spells, where true is 1 and false is 0."""
    return numbers.BOOLEAN_VALUES.get(text.lower(), numbers.parse_finite(text))
