"""Work out a case's signals from its links and the anchors' observations. Nothing here saves anything."""

from collections.abc import Sequence

from reviews.models import Case, ClaimEntry, LinkChoice, Observation, Revision
from reviews.scoring import anchors, statements
from workspaces.evidence.model import CheckOutcome, Target


def set_signals(
    revision: Revision,
    cases: Sequence[Case],
    choices: dict[tuple[str, str], LinkChoice],
    observed: Sequence[Observation],
) -> None:
    """Set each case's targets, what they record, and its anchors, given the choices by key and wording."""
    claim_ids = _claims_named_by_anchors(revision, observed)
    for case in cases:
        _set_targets(case, choices.get((case.key, case.text)))
        targets = case.targets
        _set_own_signals(case, targets)
        shown = _observations_about(case, targets, observed, claim_ids)
        case.anchor_keys = [observation.anchor.key for observation in shown]
        case.anchor_outcome = anchors.worst_outcome([observation.outcome for observation in shown])


def claim_entries(revision: Revision) -> list[ClaimEntry]:
    return revision.claim_list.load_entries() if revision.claim_list else []


def _claims_named_by_anchors(revision: Revision, observed: Sequence[Observation]) -> dict[int, int]:
    """Return the claim's id for each observation whose anchor names one, by the anchor's id."""
    entries = claim_entries(revision) if observed else []
    return {
        observation.anchor_id: entry.claim_id
        for observation in observed
        if (entry := observation.anchor.claim_in(entries))
    }


def _set_targets(case: Case, choice: LinkChoice | None) -> None:
    if choice and _still_holds(choice, case):
        case.link = choice
        case.target_ids = choice.target_ids
    else:
        case.link = None
        case.target_ids = [suggestion["id"] for suggestion in case.suggestions]


def _still_holds(choice: LinkChoice, case: Case) -> bool:
    """Say whether a choice applies to a case.

    One from an earlier revision does while its targets exist. "Not addressed" does not: the new upload may.
    """
    if choice.case_id == case.pk:
        return True
    linkable = case.revision.linkable
    return bool(choice.target_ids) and all(target_id in linkable for target_id in choice.target_ids)


def _set_own_signals(case: Case, targets: list[Target]) -> None:
    """Set what the agent recorded of these targets, and the outcome of its own rules on them."""
    statuses = [target.recorded.text for target in targets if target.recorded]
    case.recorded = "; ".join(dict.fromkeys(statuses))
    case.says_falsified = statements.says_falsified(case.recorded)
    outcomes = [target.own_rule.result if target.own_rule else CheckOutcome.UNKNOWN for target in targets]
    has_rule = any(target.own_rule for target in targets)
    case.rule_result = CheckOutcome.combine(outcomes).value if has_rule else ""


def _observations_about(
    case: Case, targets: list[Target], observed: Sequence[Observation], claim_ids: dict[int, int]
) -> list[Observation]:
    """Return those whose anchor names the case's claim or, naming none, reads what its targets rest on."""

    def is_about_case(observation: Observation) -> bool:
        if observation.anchor_id in claim_ids:
            return claim_ids[observation.anchor_id] == case.claim_id
        return any(target.rests_on_any(observation.paths) for target in targets)

    return [observation for observation in observed if is_about_case(observation)]
