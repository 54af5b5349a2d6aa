"""Each participant's stored sums, so that a page of the leaderboard need not add up every submission.

Whatever writes a listed submission marks it as not summed, in the same statement. A participant with such a
row is added up afresh for each reader, until a chore has stored their sums again. So the figures are always
exact, and a verdict neither makes a query for them nor waits for another's lock.
"""

from dataclasses import dataclass
from functools import cached_property

from django.db import connection, transaction
from django.db.models import Count, F, QuerySet, Sum
from django.db.models.functions import Collate

from reviews import access
from reviews.models import Challenge, ListedParticipant, ListedSubmission, Membership, Role
from reviews.results import leaderboard
from reviews.results.leaderboard import LeaderboardRow, PointsTally, Ranking

_STORED_FIGURES = tuple(name for name in leaderboard.TALLY_FIGURES if name != "withheld")
_BY_CODE_POINT = {"sqlite": "BINARY", "postgresql": "C"}  # the collation that sorts as Python does


def store_outdated_sums() -> None:
    """Store again the sums of every participant whose submissions have changed."""
    unsummed = ListedSubmission.objects.filter(is_summed=False)
    for challenge in Challenge.objects.filter(pk__in=unsummed.values("challenge")):
        with transaction.atomic():
            access.lock_challenge(challenge)  # every worker does this chore
            # A row that someone is changing is left for the next time.
            rows = unsummed.filter(challenge=challenge).select_for_update(skip_locked=True)
            _store_sums(challenge, list(rows.values_list("pk", "participant", "summed_for")))


def _store_sums(challenge: Challenge, changed: list[tuple[int, int, int | None]]) -> None:
    """Mark listed submissions as summed, and store the sums of those whose they are and were."""
    submission_ids = [pk for pk, _, _ in changed]
    participant_ids = {pk for _, *owners in changed for pk in owners if pk}
    ListedSubmission.objects.filter(pk__in=submission_ids).update(is_summed=True, summed_for=F("participant"))
    sums = [
        ListedParticipant(
            participant_id=row.participant_id,
            challenge=challenge,
            **{name: getattr(row.tally, name) for name in _STORED_FIGURES},
        )
        for row in leaderboard.leaderboard_to_store(challenge, participant_ids).rows
    ]
    ListedParticipant.objects.filter(pk__in=participant_ids).delete()
    ListedParticipant.objects.bulk_create(sums)


@dataclass
class SummedLeaderboard(Ranking):
    """The same as `organizer_leaderboard`, read from the stored sums wherever those hold."""

    organizer: Membership

    def __post_init__(self) -> None:
        access.require_role(self.organizer, Role.ORGANIZER)

    @cached_property
    def rows(self) -> list[LeaderboardRow]:
        return self._fresh_rows + _rows_of(self._stored)

    @property
    def total(self) -> PointsTally:
        stored = PointsTally(*(self._stored_totals[f"all_{name}"] for name in _STORED_FIGURES))
        return leaderboard.add_tallies([stored, *(row.tally for row in self._fresh_rows)])

    @property
    def size(self) -> int:
        return self._stored_totals["size"] + len(self._fresh_rows)

    def leaders(self, measure: str, count: int) -> list[LeaderboardRow]:
        name = Collate("participant__name_key", _BY_CODE_POINT[connection.vendor])
        best_stored = self._stored.order_by(f"-{measure}", "-submissions", name, "pk")[:count]
        return leaderboard.rank_rows(self._fresh_rows + _rows_of(best_stored), measure)[:count]

    @cached_property
    def _ids_to_sum_afresh(self) -> set[int]:
        """The participants whose stored sums are out of date, or hold what this organizer may not know."""
        listed = ListedSubmission.objects.values_list("participant", "summed_for")
        unsummed = listed.filter(is_summed=False, challenge=self.organizer.challenge_id)
        withheld = listed.filter(pk__in=self.organizer.withheld)
        return {pk for owners in (*unsummed, *withheld) for pk in owners if pk}

    @cached_property
    def _fresh_rows(self) -> list[LeaderboardRow]:
        if not self._ids_to_sum_afresh:
            return []
        return leaderboard.organizer_leaderboard(self.organizer, self._ids_to_sum_afresh).rows

    @property
    def _stored(self) -> QuerySet[ListedParticipant]:
        stored = ListedParticipant.objects.filter(challenge=self.organizer.challenge_id)
        return stored.exclude(pk__in=self._ids_to_sum_afresh)

    @cached_property
    def _stored_totals(self) -> dict[str, int]:
        sums = {f"all_{name}": Sum(name, default=0) for name in _STORED_FIGURES}
        return self._stored.aggregate(size=Count("*"), **sums)


def _rows_of(stored: QuerySet[ListedParticipant]) -> list[LeaderboardRow]:
    columns = stored.values_list("pk", "participant__name", *_STORED_FIGURES)
    return [LeaderboardRow(pk, name, PointsTally(*figures)) for pk, name, *figures in columns]
