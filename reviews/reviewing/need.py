"""Whether a case still needs one person's verdict, as far as blind review lets them know.

The desk's sign, "Save and next", the API and the check on saving all ask this module. `cases.holds` says how
many places a case has.
"""

from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models import Exists, OuterRef, QuerySet

from reviews import blind
from reviews.cases import holds
from reviews.compiled_queries import compiled_query
from reviews.errors import OutdatedError
from reviews.models import Case, CaseState, ListedCase, Membership, Reading


class Need(models.TextChoices):
    """What a case wants of one person. The label is what they are told."""

    NEEDED = "needed", "This case needs your verdict."
    JUDGED = "judged", "Your verdict counts."
    HELD = "held", "Someone else has this case."
    REVIEWED = "reviewed", "This case has its reviews."
    # Strictly blind review does not say whether that was enough: only a Falsified needs a second person.
    HIDDEN = "hidden", "Someone else has reviewed this case."
    PAST = "past", "This claim is no longer under review."

    @property
    def is_met_by_others(self) -> bool:
        """Whether the person's verdict would, or might, be one more than the case needs."""
        return self in (Need.HELD, Need.REVIEWED, Need.HIDDEN)


class NeedlessError(OutdatedError):
    """A verdict was to be saved only if the case needed it, and other people have met that need."""

    def __init__(self, need: Need) -> None:
        super().__init__(need.label)
        self.need = need


def need_for(member: Membership, case: Case) -> Need:
    """Return what a case's claim, in the latest revision, wants of a member who may review it."""
    rows = _facts_of_claim(member.user_id, case.revision.submission_id, case.key)
    return _need_of_row(member, rows[0]) if rows else Need.PAST


@compiled_query
def _facts_of_claim(user_id: int, submission_id: int, key: str) -> QuerySet[Any]:
    return facts_of_need(user_id, ListedCase.objects.filter(submission=submission_id, case__key=key))


def needs_from_facts(member: Membership, rows: Iterable[Any]) -> dict[int, Need]:
    """Return what the case of each row of `facts_of_need` wants of a member, by id and in the same order."""
    return {row.pk: _need_of_row(member, row) for row in rows}


def facts_of_need(user_id: int, cases: QuerySet[ListedCase]) -> QuerySet[Any]:
    """Return a row for each of these listed cases, with all that its need of one person depends on."""
    theirs = {"case": OuterRef("pk"), "user": user_id}
    rows: QuerySet[Any] = holds.annotate_room(cases).annotate(
        wanted=holds.reviews_wanted(),
        counting=holds.counting_verdicts(),
        is_holder=Exists(holds.current_holds().filter(**theirs)),
        has_judged=Exists(Reading.objects.filter(**theirs)),
        has_verdict_that_counts=Exists(Reading.objects.filter(**theirs, stands=True)),
    )
    of_case = ("pk", "state", "released", "lacking", "room", "wanted", "counting")
    return rows.values_list(*of_case, "is_holder", "has_judged", "has_verdict_that_counts", named=True)


def _need_of_row(member: Membership, row: Any) -> Need:
    if row.has_verdict_that_counts:
        return Need.JUDGED
    if row.is_holder and row.lacking:
        return Need.NEEDED
    is_open = row.has_judged or row.released
    if blind.is_strictly_blind(member) and not is_open and _depends_on_verdicts(row):
        return Need.HIDDEN
    if not row.lacking:
        return Need.REVIEWED
    return Need.NEEDED if row.room > 0 else Need.HELD


def _depends_on_verdicts(row: Any) -> bool:
    """Say whether a case's need could give its verdicts away. After the first of several it cannot."""
    has_first_of_several = row.state == CaseState.AWAITING and row.counting == 1 and row.wanted > 1
    return row.state not in blind.STATES_SHOWN_TO_ALL and not has_first_of_several


def refuse_if_needless(member: Membership, case: Case) -> None:
    """Raise `NeedlessError` if other people hold or have given the reviews that a case needs.

    The caller holds the submission's lock.
    """
    need = need_for(member, case)
    if need.is_met_by_others:
        raise NeedlessError(need)
