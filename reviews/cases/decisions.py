"""What the verdicts on a case add up to.

A verdict counts for the same claim in later revisions as long as its basis holds (see `verdict_basis`).
So nothing is copied, and a decision can always be worked out again.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

from django.db.models import Q, QuerySet

from reviews.access import REVIEWING_ROLES
from reviews.cases import released_grounds, verdict_basis
from reviews.compiled_queries import compiled_query
from reviews.models import Case, CaseState, Decision, Observation, Pick, Reading, Result, Revision, Verdict
from reviews.models.cases import is_active
from reviews.outdated import fingerprint_of


def on_cases_up_to(revision: Revision) -> Q:
    """Select what people did on the cases of this revision and of the submission's earlier ones."""
    return _on_cases_up_to_number(revision.submission_id, revision.number)


def _on_cases_up_to_number(submission_id: int, number: int) -> Q:
    return Q(case__revision__submission=submission_id, case__revision__number__lte=number)


def on_same_claim(case: Case) -> Q:
    """Select what people did on this case's claim, in any revision of its submission."""
    return on_claim(case.revision.submission_id, case.key)


def on_claim(submission_id: int, key: str) -> Q:
    """Select what people did on the cases that have this key, in any revision of a submission."""
    return Q(case__key=key, case__revision__submission=submission_id)


def verdict_history(revision: Revision, keys: Iterable[str]) -> dict[str, list[Verdict]]:
    """Return, for each of these case keys, every verdict up to this revision, the oldest first."""
    by_key: dict[str, list[Verdict]] = {key: [] for key in keys}
    for verdict in _verdicts_oldest_first(revision.submission_id, revision.number, list(by_key)):
        by_key[verdict.case.key].append(verdict)
    return by_key


@compiled_query
def _verdicts_oldest_first(submission_id: int, last_number: int, keys: list[str]) -> QuerySet[Verdict]:
    verdicts = Verdict.objects.filter(_on_cases_up_to_number(submission_id, last_number), case__key__in=keys)
    return verdicts.order_by("case__revision__number", "pk").select_related("author", "case__revision")


def verdicts_on_case(case: Case) -> list[Verdict]:
    """Return every verdict on a case's claim, in its revision and the earlier ones, the oldest first."""
    return verdict_history(case.revision, [case.key])[case.key]


def latest_verdict_of_each_person(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Keep each person's last verdict, unless that is a withdrawal. The verdicts come oldest first."""
    last_by_author = {verdict.author_id: verdict for verdict in verdicts}
    return [verdict for verdict in verdicts if verdict.value and last_by_author[verdict.author_id] is verdict]


def case_fingerprint(case: Case, observed: Sequence[Observation]) -> str:
    """Return a short digest, which tells whether a page still shows what a verdict would be given on."""
    return fingerprint_of(verdict_basis.basis_of_case(case, observed))


def changes_since_verdict(verdict: Verdict, case: Case, observed: Sequence[Observation]) -> list[str]:
    """Return the reasons why a verdict no longer counts for a case. If there are none, it counts."""
    changes = list(verdict_basis.changes_to_basis(verdict.basis, case, observed))
    if verdict.author_id in case.revision.submission.conflicted_user_ids:
        changes.append("its reviewer was found to have a conflict")
    return sorted(changes)


def verdicts_that_count(
    verdicts: Sequence[Verdict], case: Case, observed: Sequence[Observation]
) -> list[Verdict]:
    """Keep each person's last verdict, unless it is a withdrawal or has gone stale."""
    return [
        verdict
        for verdict in latest_verdict_of_each_person(verdicts)
        if not changes_since_verdict(verdict, case, observed)
    ]


def confirmation_required(revision: Revision) -> bool:
    """Say whether a Falsified needs a second person: the policy asks for one, and there is one to ask."""
    submission = revision.submission
    reviewers = submission.challenge.memberships.filter(role__in=REVIEWING_ROLES).values_list(
        "user", flat=True
    )
    eligible = set(reviewers) - {submission.participant.user_id} - submission.conflicted_user_ids
    return submission.challenge.confirm_falsified and len(eligible) > 1


def all_decisions_released(revision: Revision) -> bool:
    """Say whether there has been a release, and no active case has a verdict that is still pending."""
    pending = Decision.objects.filter(is_active("case__"), case__revision=revision, released=False)
    return revision.submission.challenge.releases.exists() and not pending.exists()


def rebuild_decisions(revision: Revision, cases: Sequence[Case]) -> None:
    """Work out and save the decisions and readings of these cases of a revision.

    The caller holds the submission's lock.
    """
    verdicts_by_key = verdict_history(revision, (case.key for case in cases))
    Decision.objects.filter(case__in=cases).delete()
    all_verdicts = list(chain.from_iterable(verdicts_by_key.values()))
    if not all_verdicts:
        return

    observed = _load_observations(revision, cases)
    has_verdict_to_confirm = any(verdict.needs_confirmation for verdict in all_verdicts)
    must_confirm = has_verdict_to_confirm and confirmation_required(revision)
    reviews_of_picks = dict(Pick.objects.filter(case__in=cases).values_list("case", "reviews"))
    results = Result.objects.filter(on_cases_up_to(revision), ended_by=None)
    released = released_grounds.released_statements(results)

    decisions = []
    readings = []
    for case in cases:
        verdicts = verdicts_by_key[case.key]
        counting = verdicts_that_count(verdicts, case, observed)
        readings += _readings_of_case(case, verdicts, counting)
        if counting:
            needed = max(revision.submission.challenge.reviews_needed, reviews_of_picks.get(case.pk, 1))
            decision = _add_up_verdicts(case, counting, needed, must_confirm)
            decision.released = released_grounds.statement_of_decision(case, decision, counting) in released
            decisions.append(decision)
        elif stale := latest_verdict_of_each_person(verdicts):
            decisions.append(_stale_decision(case, stale[-1], observed))
    Decision.objects.bulk_create(decisions)
    Reading.objects.bulk_create(
        readings, update_conflicts=True, unique_fields=["case", "user"], update_fields=["stands"]
    )


def _load_observations(revision: Revision, cases: Sequence[Case]) -> list[Observation]:
    """Return the revision's observations, but save the query if no anchor bears on these cases."""
    if not any(case.anchor_keys for case in cases):
        return []
    return list(revision.observations.select_related("anchor"))


def _readings_of_case(case: Case, verdicts: list[Verdict], counting: list[Verdict]) -> list[Reading]:
    """Return an unsaved reading for each person who has ever judged the case."""
    first_by_author = {verdict.author_id: verdict for verdict in reversed(verdicts)}
    counting_authors = {verdict.author_id for verdict in counting}
    readings = []
    for author_id, first in first_by_author.items():
        first_value = "" if first.is_ruling else first.value
        stands = author_id in counting_authors
        readings.append(Reading(case=case, user_id=author_id, first_value=first_value, stands=stands))
    return readings


def _add_up_verdicts(case: Case, counting: list[Verdict], needed: int, must_confirm: bool) -> Decision:
    """Return the unsaved decision that these verdicts, the oldest first, add up to.

    A ruling overrides the verdicts before it. It also stands in for the reviews that are still `needed`,
    but never for the second person on a Falsified.
    """
    reviewed_by = [verdict.author_id for verdict in counting]
    since_ruling = _since_last_ruling(counting)
    values = {verdict.value for verdict in since_ruling or counting}
    if len(values) > 1:
        return Decision(case=case, state=CaseState.DISPUTED, reviewed_by=reviewed_by)

    (value,) = values
    agreeing = [verdict for verdict in counting if verdict.value == value]
    lacks_confirmation = must_confirm and len(agreeing) == 1 and agreeing[0].needs_confirmation
    lacks_reviews = len(counting) < needed and not since_ruling
    return Decision(
        case=case,
        state=CaseState.AWAITING if lacks_confirmation or lacks_reviews else CaseState.DECIDED,
        value=value,
        decided_by=[verdict.author_id for verdict in agreeing],
        reviewed_by=reviewed_by,
    )


def _since_last_ruling(verdicts: list[Verdict]) -> list[Verdict]:
    """Return the last ruling and the verdicts after it, or nothing if there is no ruling."""
    ruling_positions = [position for position, verdict in enumerate(verdicts) if verdict.is_ruling]
    return verdicts[ruling_positions[-1] :] if ruling_positions else []


def _stale_decision(case: Case, last_verdict: Verdict, observed: Sequence[Observation]) -> Decision:
    changes = changes_since_verdict(last_verdict, case, observed)
    return Decision(case=case, state=CaseState.STALE, value=last_verdict.value, changes=changes)
