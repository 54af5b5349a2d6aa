"""Why a case deserves a person's time. Each reason is one bit of the case's rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Reason:
    """One reason to review a case."""

    label: str
    is_serious: bool = False  # worth two readings


# The weightiest first. One reason outranks all those below it together.
# The listing stores ranks, so a change here needs a migration that converts them or empties it.
REASONS = {
    "passed-but-missed": Reason("passed its own rule but missed the anchor", is_serious=True),
    "missed": Reason("missed the anchor", is_serious=True),
    "falsified": Reason("reported as falsified", is_serious=True),
    "attempts": Reason("submissions disagree", is_serious=True),
    "finding": Reason("serious finding"),
    "lead": Reason("lead from a model"),
    "rule": Reason("broke its own rule"),
    "model": Reason("model and person disagree"),
    "invalid": Reason("its anchor cannot be checked"),
    "left-out": Reason("claim left out"),
    "not-found": Reason("no target was found for it"),
}
REASON_WEIGHTS = {name: 1 << bit for bit, name in enumerate(reversed(REASONS))}


class CaseSignals(Protocol):
    """A case, or as much of its row as its rank needs."""

    @property
    def anchor_outcome(self) -> str: ...
    @property
    def rule_result(self) -> str: ...
    @property
    def says_falsified(self) -> bool: ...
    @property
    def has_problem(self) -> bool: ...
    @property
    def target_ids(self) -> Sequence[str]: ...
    @property
    def link_id(self) -> int | None: ...


def rank_of_case(case: CaseSignals, decision: str = "", opinion: str = "", *, has_lead: bool = False) -> int:
    """Return the sum of the weights of the reasons that apply to a case.

    Give its decision, opinion and lead only if the reader may know them. The reason "attempts" is never
    among these, since it depends on other submissions' cases.
    """
    missed_anchor = case.anchor_outcome == "outside"
    passed_own_rule = case.rule_result == "pass"
    applies = {
        "passed-but-missed": missed_anchor and passed_own_rule,
        "missed": missed_anchor and not passed_own_rule,
        "falsified": case.says_falsified or opinion == "falsified",
        "finding": case.has_problem,
        "lead": has_lead,
        "rule": case.rule_result == "fail",
        "model": decision and opinion and decision != opinion,
        "invalid": case.anchor_outcome == "invalid",
        # With a link and no target, a person has said that nothing addresses the claim.
        "left-out": not case.target_ids and case.link_id,
        "not-found": not case.target_ids and not case.link_id,
    }
    return sum(REASON_WEIGHTS[name] for name, does_apply in applies.items() if does_apply)


def reasons_in_rank(rank: int) -> dict[str, Reason]:
    """Return the reasons that make up a rank, by name and the weightiest first."""
    return {name: reason for name, reason in REASONS.items() if rank & REASON_WEIGHTS[name]}
