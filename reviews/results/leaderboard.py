"""Points on official claims. People's, the released and the model's are three sums that never mix."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from operator import attrgetter

from django.db.models import Aggregate, Count, Exists, OuterRef, QuerySet, Sum, Value

from reviews import access, blind
from reviews.cases import opinions
from reviews.models import Case, Challenge, ListedSubmission, Membership, Participant, Role, Submission
from reviews.results.entries import LeaderboardEntry, counted_entries

RANKING_MEASURES = (
    "points",
    "released_points",
    "judge_points",
)  # the figures by which participants can be ranked


@dataclass(slots=True)
class PointsTally:
    """The figures of one submission, one participant or everyone.

    Each sum of points follows the number of claims behind it.
    """

    submissions: int = 0
    claims: int = 0
    decided: int = 0
    points: int = 0
    released: int = 0
    released_points: int = 0
    judged: int = 0
    judge_points: int = 0
    judge_points_on_older_claims: int = 0
    withheld: int = 0  # submissions of which the reader may know only what was released


TALLY_FIGURES = tuple(figure.name for figure in fields(PointsTally))
_figures_of = attrgetter(*TALLY_FIGURES)

_Sums = dict[str, Aggregate]  # how each figure is added up from the listing; one that is left out is 0


def add_tallies(tallies: Iterable[PointsTally]) -> PointsTally:
    """Return the sum of each figure."""
    columns = zip(*map(_figures_of, tallies), strict=True)
    return PointsTally(*map(sum, columns))


@dataclass(slots=True)
class LeaderboardRow:
    """One participant's figures. The rank is 0 until `Leaderboard.ranked` gives one."""

    participant_id: int
    participant: str
    tally: PointsTally
    rank: int = 0


@dataclass(frozen=True)
class _BoardPart:
    """Some of a leaderboard's submissions, and the figures that its reader may know of them."""

    submissions: QuerySet[ListedSubmission]
    sums: _Sums


class Ranking(ABC):
    """Participants with their figures, for organizers or for the public."""

    @property
    @abstractmethod
    def rows(self) -> list[LeaderboardRow]:
        """The participants, unranked."""

    @property
    def total(self) -> PointsTally:
        """The sum of the rows."""
        return add_tallies(row.tally for row in self.rows)

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.rows)

    def ranked(self, measure: str) -> list[LeaderboardRow]:
        """Return the rows with their ranks by this figure."""
        return rank_rows(self.rows, measure)

    def leaders(self, measure: str, count: int) -> list[LeaderboardRow]:
        """Return the first so many of the `ranked` rows."""
        return self.ranked(measure)[:count]


def rank_rows(rows: Iterable[LeaderboardRow], measure: str) -> list[LeaderboardRow]:
    """Return the rows with their ranks: by this figure, then by more submissions, then by name."""

    def best_first(row: LeaderboardRow) -> tuple[int, int, str, int]:
        points = getattr(row.tally, measure)
        return -points, -row.tally.submissions, row.participant.casefold(), row.participant_id

    return [
        LeaderboardRow(row.participant_id, row.participant, row.tally, rank)
        for rank, row in enumerate(sorted(rows, key=best_first), start=1)
    ]


@dataclass
class Leaderboard(Ranking):
    """A challenge's points as they are now, as far as one organizer may know them."""

    challenge: Challenge
    entered: QuerySet[ListedSubmission]
    parts: Sequence[_BoardPart]  # each of `entered` is in one of them

    @cached_property
    def by_submission(self) -> dict[int, PointsTally]:
        """Each submission's own figures by its id, whether or not it counts."""
        return dict(self._tallies_by("pk"))

    @cached_property
    def rows(self) -> list[LeaderboardRow]:
        """A row for every participant, over their submissions that count."""
        part_tallies = list(self._tallies_by("participant", leave_out=_uncounted_ids(self.entered)))
        names = dict(
            Participant.objects.filter(pk__in=[pk for pk, _ in part_tallies]).values_list("pk", "name")
        )
        tallies: dict[int, PointsTally] = {}
        for participant_id, tally in part_tallies:
            if participant_id in tallies:  # they have submissions in several parts
                tally = add_tallies([tallies[participant_id], tally])
            tallies[participant_id] = tally
        return [
            LeaderboardRow(participant_id, names[participant_id], tally)
            for participant_id, tally in tallies.items()
        ]

    def _tallies_by(self, column: str, leave_out: Sequence[int] = ()) -> Iterator[tuple[int, PointsTally]]:
        """Group each part's submissions by a column, and yield each of its values with the group's tally."""
        for part in self.parts:
            # The prefix keeps these names apart from the listing's own columns.
            figures = {f"all_{name}": part.sums.get(name, Value(0)) for name in TALLY_FIGURES}
            groups = part.submissions.exclude(pk__in=leave_out).values_list(column).annotate(**figures)
            for group_id, *totals in groups:
                yield group_id, PointsTally(*totals)


def entered_submissions(challenge: Challenge, participant: Participant | None = None) -> QuerySet[Submission]:
    """Return the submissions that are in the running.

    One whose paper is unknown has no official claims, so it is not.
    """
    submissions = challenge.submissions.filter(withdrawn_at=None, paper__isnull=False)
    return submissions.filter(participant=participant) if participant else submissions


def _entered_in_listing(
    challenge: Challenge, participant_ids: Collection[int] | None
) -> QuerySet[ListedSubmission]:
    """Return the listing's rows for `entered_submissions`."""
    listed = ListedSubmission.objects.filter(challenge=challenge, withdrawn=False, paper__isnull=False)
    return listed if participant_ids is None else listed.filter(participant__in=participant_ids)


def load_entries(submissions: QuerySet[Submission]) -> list[LeaderboardEntry]:
    """Return what decides, for each of these submissions, whether it counts."""
    judged_at = dict(opinions.assessments_that_count(submissions).values_list("submission", "judged_at"))
    rows = submissions.values_list("pk", "participant", "paper", "space_id", "created_at", "gives_way")
    return [
        LeaderboardEntry(
            pk, participant, paper, space_id, created_at, pk in judged_at, judged_at.get(pk), gives_way
        )
        for pk, participant, paper, space_id, created_at, gives_way in rows
    ]


def official_cases(submissions: QuerySet[Submission]) -> QuerySet[Case]:
    """Return the cases that can earn points: the present ones on official claims."""
    return Case.objects.present_in(submissions).official()


def organizer_leaderboard(member: Membership, participant_ids: Collection[int] | None = None) -> Leaderboard:
    """Return an organizer's leaderboard, of everyone or of some. It counts pending decisions too.

    Of work that is too close to them, it counts only what was released.
    """
    access.require_role(member, Role.ORGANIZER)
    challenge = member.challenge
    entered = _entered_in_listing(challenge, participant_ids)
    parts = [_BoardPart(entered.exclude(pk__in=member.withheld), _organizer_sums())]
    if member.withheld:
        parts.append(_BoardPart(entered.filter(pk__in=member.withheld), _withheld_sums(challenge)))
    return Leaderboard(challenge, entered, parts)


def leaderboard_to_store(challenge: Challenge, participant_ids: Collection[int]) -> Leaderboard:
    """Return some participants' figures with nothing withheld, over the rows that are marked as summed."""
    entered = _entered_in_listing(challenge, participant_ids).filter(is_summed=True)
    return Leaderboard(challenge, entered, [_BoardPart(entered, _organizer_sums())])


def _released_sums() -> _Sums:
    return {
        "submissions": Count("pk"),
        "claims": Sum("claims"),
        "released": Sum("released"),
        "released_points": Sum("released_points"),
    }


def _model_sums() -> _Sums:
    return {
        "judged": Sum("judged"),
        "judge_points": Sum("judge_points"),
        "judge_points_on_older_claims": Sum("judge_points_on_older_claims"),
    }


def _organizer_sums() -> _Sums:
    return {**_released_sums(), **_model_sums(), "decided": Sum("decided"), "points": Sum("points")}


def _open_sums(challenge: Challenge) -> _Sums:
    """Return the sums that give away nothing that is pending.

    While review is blind, the model's count only on released claims. Its total would tell reviewers what it
    said of the others.
    """
    if blind.hides_hints(challenge):
        return {**_released_sums(), "judged": Sum("open_judged"), "judge_points": Sum("open_judge_points")}
    return {**_released_sums(), **_model_sums()}


def _withheld_sums(challenge: Challenge) -> _Sums:
    """Return the sums for work too close to an organizer, where what was released stands for all decided."""
    return {
        **_open_sums(challenge),
        "decided": Sum("released"),
        "points": Sum("released_points"),
        "withheld": Count("pk"),
    }


def _uncounted_ids(entered: QuerySet[ListedSubmission]) -> list[int]:
    """Return the submissions that do not count, because another by the participant on the paper does."""
    repeats = entered.values_list("participant", "paper").annotate(number=Count("*")).filter(number__gt=1)
    participant_ids = {participant_id for participant_id, _, _ in repeats}
    if not participant_ids:
        return []
    others = ListedSubmission.objects.filter(participant=OuterRef("participant"), paper=OuterRef("paper"))
    # This may take in a few submissions whose rival is withdrawn. They count, so they do no harm.
    candidates = entered.filter(Exists(others.exclude(pk=OuterRef("pk"))), participant__in=participant_ids)
    rows = candidates.values_list(
        "pk",
        "participant",
        "paper",
        "submission__space_id",
        "submission__created_at",
        "is_judged",
        "judged_at",
        "submission__gives_way",
    )
    rivals = {LeaderboardEntry(*row) for row in rows}
    return [entry.submission for entry in rivals - set(counted_entries(rivals))]
