"""Why each case deserves a person's time, as far as one member may know.

Every list, count and export of cases starts from `cases`, so that they agree, and so that none of them
depends on a verdict or opinion that is hidden from the member.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from operator import add, or_
from typing import Any, TypeVar

from django.db import models
from django.db.models import Count, F, Q, QuerySet, Value, When

from reviews.domain import access
from reviews.models import Case, Decision, Membership

Cases = QuerySet[Any]  # of cases, with annotations
Key = TypeVar("Key")


@dataclass(frozen=True)
class Reason:
    label: str
    selects: Q
    is_serious: bool = False  # worth two readings


_MISSED = Q(anchor_outcome="outside")
_MODEL_DIFFERS = ~Q(seen_value="") & ~Q(seen_judge="") & ~Q(seen_value=F("seen_judge"))
# The weightiest first. One reason outranks all those below it together.
REASONS = {
    "passed-but-missed": Reason(
        "passed its own rule but missed the anchor", _MISSED & Q(rule_result="pass"), True
    ),
    "missed": Reason("missed the anchor", _MISSED & ~Q(rule_result="pass"), True),
    "falsified": Reason("reported as falsified", Q(says_falsified=True) | Q(seen_judge="falsified"), True),
    "attempts": Reason("attempts disagree", Q(is_opposed=True), True),
    "finding": Reason("serious finding", Q(has_problem=True)),
    "rule": Reason("broke its own rule", Q(rule_result="fail")),
    "model": Reason("model and person disagree", _MODEL_DIFFERS),
    "invalid": Reason("its anchor cannot be checked", Q(anchor_outcome="invalid")),
    "left-out": Reason("claim left out", Q(target_ids=[], link__isnull=False)),
    "not-found": Reason("no target was found for it", Q(target_ids=[], link=None)),
}
_WEIGHTS = {name: 1 << place for place, name in enumerate(reversed(REASONS))}
FLAGGED = reduce(or_, (reason.selects for reason in REASONS.values()))

STATES = {
    "unreviewed": ("Not reviewed", Q(seen_state="unreviewed")),
    "hidden": ("Reviewed by someone else", Q(seen_state="hidden")),
    "awaiting": ("Awaiting confirmation", Q(seen_state="awaiting")),
    "disputed": ("Reviewers disagree", Q(seen_state="disputed")),
    "stale": ("Stale", Q(seen_state="stale")),
    "pending": ("Decided, not released", Q(seen_state="decided", decision__released=False)),
    "released": ("Released", Q(decision__released=True)),
}


def cases(member: Membership) -> Cases:
    """The present cases, with `seen_state`, `seen_value` (the decision), `seen_judge` and `rank`."""
    visible = _masked(member)
    verified, falsified = (_leans(value) for value in ("verified", "falsified"))
    # Few cases lean to Falsified, so the search starts from those.
    doubted = Case.objects.filter(judge_verdict="falsified").order_by().values("pk")
    doubted = doubted.union(Decision.objects.filter(value="falsified").values("case"), all=True)
    against = visible.filter(falsified, pk__in=doubted).values("claim")
    opposed = (verified | falsified) & Q(
        claim__in=visible.filter(verified, claim__in=against).values("claim")
    )
    weights = (_if(reason.selects, _WEIGHTS[name], 0) for name, reason in REASONS.items())
    ranked: Cases = visible.alias(is_opposed=_if(opposed, True, False)).annotate(rank=reduce(add, weights))
    return ranked


def _masked(member: Membership) -> Cases:
    shown = access.unblinded(member)
    return access.present_cases(member).annotate(
        seen_state=_if(
            Q(decision=None),
            "unreviewed",
            _if(shown | Q(decision__state="stale"), F("decision__state"), "hidden"),
        ),
        seen_value=_if(shown & Q(decision__state="decided"), F("decision__value"), ""),
        seen_judge=_if(shown, F("judge_verdict"), ""),
    )


def _leans(value: str) -> Q:
    """People's decision or, while there is none, the model's opinion."""
    return Q(seen_value=value) | Q(seen_value="", seen_judge=value)


def _if(condition: Q, then: Any, otherwise: Any) -> models.Case:
    then, otherwise = (one if hasattr(one, "resolve_expression") else Value(one) for one in (then, otherwise))
    return models.Case(When(condition, then=then), default=otherwise)


def most_urgent_first(found: Cases) -> Cases:
    """What people have decided comes last, unless the model differs from them."""
    is_done = _if(Q(seen_state="decided") & ~_MODEL_DIFFERS, 1, 0)
    return found.order_by(is_done, "-rank", "revision__submission", "position")


def reasons_in(rank: int) -> list[Reason]:
    return [reason for name, reason in REASONS.items() if rank & _WEIGHTS[name]]


def reasons_of(case: Any) -> list[str]:
    """`case` is from `cases`."""
    return [reason.label for reason in reasons_in(case.rank)]


def reasons_by_revision(found: Cases) -> dict[int, dict[str, int]]:
    """How many of each revision's cases have each reason, the weightiest first."""
    ranks = defaultdict(list)
    for revision, rank in found.values_list("revision", "rank"):
        ranks[revision].append(rank)
    counted: dict[int, dict[str, int]] = defaultdict(dict)
    for revision, together in ranks.items():
        for name in REASONS:
            if number := sum(bool(rank & _WEIGHTS[name]) for rank in together):
                counted[revision][name] = number
    return counted


def tally(found: QuerySet[Any], selections: Mapping[Key, Q]) -> dict[Key, int]:
    """How many rows each selection has, in one query."""
    counts = found.aggregate(**{f"n{n}": Count("pk", q or None) for n, q in enumerate(selections.values())})
    return dict(zip(selections, counts.values(), strict=True))
