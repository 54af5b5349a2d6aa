"""Tell how a target's rule has changed, and whether it lets more through than it did."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from workspaces.evidence.model import CheckOutcome, Clause, Target
from workspaces.text import numbers
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import snake_case

# "error <= 0.05", "±0.05", "buckets within 3 pp" or a bare "5%". All but the first are upper limits.
_BOUND = lazy_pattern(
    r"(?:(?P<name>[^<>=≤≥!]*+)(?P<op><=|>=|==|=<|=>|[<>=≤≥])|±|\+/-|(?P<words>[^\d<>=]{0,80}within))?\s*"
    rf"(?P<limit>{numbers.NUMBER}\s?%?)(?P<rest>.*)"
)


@dataclass(frozen=True)
class RuleChange:
    """A target's own rule in two revisions, with what it gave in each."""

    target: str
    before: str  # empty where there was no rule
    after: str
    result_before: CheckOutcome | None
    result_after: CheckOutcome | None
    loosened: tuple[str, ...]  # the earlier clauses that the later rule widens or lacks
    at: str


class _Bound(NamedTuple):
    """A clause that compares a named quantity with a number."""

    name: str
    operator: str  # <, <=, >, >= or ==
    limit: Decimal

    def implies(self, other: "_Bound") -> bool:
        """Return whether all that meets this bound also meets the other."""
        if self.name != other.name:
            return False
        if self == other:
            return True
        has_same_direction = self.operator[0] == other.operator[0]
        if not has_same_direction and self.operator != "==":
            return False
        return numbers.COMPARATORS[other.operator](self.limit, other.limit)


def find_rule_change(before: Target, after: Target) -> RuleChange | None:
    """Return how the target's own rule has changed, or None if it is the same but for white space."""
    old_rule = before.own_rule
    new_rule = after.own_rule
    old_text = old_rule.text if old_rule else ""
    new_text = new_rule.text if new_rule else ""
    if old_text.split() == new_text.split():
        return None
    return RuleChange(
        target=after.id,
        before=old_text,
        after=new_text,
        result_before=old_rule.result if old_rule else None,
        result_after=new_rule.result if new_rule else None,
        loosened=_loosened_clauses(before, after),
        at=after.at,
    )


def _loosened_clauses(before: Target, after: Target) -> tuple[str, ...]:
    """Return the text of each earlier clause that the later rule does not demand."""
    later_rule = _RuleDemands(after)
    loosened = []
    for clause in _own_clauses(before):
        if bound := _parse_bound(clause, before):
            is_kept = later_rule.keeps_bound(bound)
        else:
            is_kept = later_rule.keeps_prose(clause)
        if not is_kept:
            loosened.append(clause.text)
    return tuple(loosened)


class _RuleDemands:
    """What a target's rule asks for, in a form that another rule's clauses can be looked up in."""

    def __init__(self, target: Target) -> None:
        clauses = _own_clauses(target)
        self._bounds = [bound for clause in clauses if (bound := _parse_bound(clause, target))]
        self._wordings = {snake_case(clause.text) for clause in clauses}
        self._metric_keys = {reading.metric.key for clause in clauses for reading in clause.readings}

    def keeps_bound(self, bound: _Bound) -> bool:
        return any(own_bound.implies(bound) for own_bound in self._bounds)

    def keeps_prose(self, clause: Clause) -> bool:
        """Return whether a clause that is no bound may still be demanded.

        Reworded prose cannot be compared. So a clause counts as gone only if it could be judged, its
        words are gone, and one of its metrics is not read any more.
        """
        if snake_case(clause.text) in self._wordings or clause.result == CheckOutcome.UNKNOWN:
            return True
        return all(reading.metric.key in self._metric_keys for reading in clause.readings)


def _own_clauses(target: Target) -> tuple[Clause, ...]:
    return target.own_rule.clauses if target.own_rule else ()


def _parse_bound(clause: Clause, target: Target) -> _Bound | None:
    """Return the clause as a bound, if it is one. A bare number bounds the metric that the target names."""
    match = _BOUND.fullmatch(clause.text)
    if not match:
        return None
    limit = numbers.parse_finite(match["limit"])
    if limit is None:
        return None
    name = snake_case(match["name"] or match["words"] or target.named_metric)
    operator = match["op"] or "<="
    return _Bound(name, numbers.SPELLINGS.get(operator, operator), limit)
