"""Points on official claims. People's, the released and the model's are three sums that never mix."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields

from django.db.models import Count, Exists, OuterRef, QuerySet

from reviews.domain import access, opinions
from reviews.models import (
    Case,
    Challenge,
    Decision,
    Membership,
    Participant,
    Result,
    Role,
    Submission,
)
from reviews.scoring import entries
from reviews.scoring.entries import Entry

MEASURES = ("points", "released_points", "judge_points")
# Of an opinion: it is on the present wording of an official claim.
IS_CURRENT = Exists(
    Case.objects.filter(opinion=OuterRef("pk"), revision__is_latest=True, retired=False, claim__isnull=False)
)


@dataclass(slots=True)
class Tally:
    """Of one submission, one participant or all. Each sum of points stands beside the claims behind it."""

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

    @classmethod
    def of_all(cls, tallies: Iterable["Tally"]) -> "Tally":
        parts = list(tallies)
        return cls(*(sum(getattr(part, name) for part in parts) for name in FIGURES))


FIGURES = tuple(figure.name for figure in fields(Tally))


@dataclass(slots=True)
class Row:
    participant_id: int
    participant: str
    tally: Tally
    rank: int = 0


@dataclass
class Board:
    rows: list[Row]
    by_submission: dict[int, Tally]
    claims: int  # of all that count, with or without a row

    @property
    def total(self) -> Tally:
        return Tally.of_all(row.tally for row in self.rows)

    def ranked(self, measure: str) -> list[Row]:
        """By points, then by more submissions, then by name."""
        ordered = sorted(
            self.rows,
            key=lambda row: (
                -getattr(row.tally, measure),
                -row.tally.submissions,
                row.participant.casefold(),
                row.participant_id,
            ),
        )
        return [Row(row.participant_id, row.participant, row.tally, n) for n, row in enumerate(ordered, 1)]


def entered(challenge: Challenge, participant: Participant | None = None) -> QuerySet[Submission]:
    """A submission whose paper is unknown has no official claims, so it is not in the running."""
    submissions = challenge.submissions.filter(withdrawn_at=None, paper__isnull=False)
    return submissions.filter(participant=participant) if participant else submissions


def entries_of(submissions: QuerySet[Submission]) -> list[Entry]:
    judged = dict(opinions.counting(submissions).values_list("submission", "judged_at"))
    return [
        Entry(pk, participant, paper, space_id, created_at, pk in judged, judged.get(pk))
        for pk, participant, paper, space_id, created_at in submissions.values_list(
            "pk", "participant", "paper", "space_id", "created_at"
        )
    ]


def official_cases(submissions: QuerySet[Submission]) -> QuerySet[Case]:
    return access.present_in(submissions).filter(claim__isnull=False)


def standing_results(submissions: QuerySet[Submission]) -> QuerySet[Result]:
    return Result.objects.filter(
        ended_by=None, case__revision__submission__in=submissions, case__claim__isnull=False
    )


def judged_cases(submissions: QuerySet[Submission]) -> QuerySet[Case]:
    """Those whose opinion earns the model's points: another model's may stand in where it has none."""
    return official_cases(submissions).filter(opinion__assessment__in=opinions.counting(submissions))


def working(member: Membership, participant: Participant | None = None) -> Board:
    """With pending decisions, for an organizer. Of work too close to them, only what was released."""
    access.require(member.user, member.challenge, Role.ORGANIZER)
    challenge, worth = member.challenge, Counter(member.challenge.points)
    submissions = entered(challenge, participant)
    reviewable = access.reviewable_by(member.user).filter(pk__in=submissions)
    close = submissions.filter(access.too_close(member.user))
    tallies = _released(challenge, submissions)
    decided = official_cases(reviewable).filter(decision__state=Decision.State.DECIDED)
    for pk, value, n in decided.values_list("revision__submission", "decision__value").annotate(Count("pk")):
        tallies[pk].decided += n
        tallies[pk].points += n * worth[value]
    for pk in close.values_list("pk", flat=True):
        tally = tallies[pk]
        tally.withheld, tally.decided, tally.points = 1, tally.released, tally.released_points
    _add_records(challenge, reviewable, tallies)
    _add_open_opinions(challenge, close, tallies)
    return _board(challenge, submissions, tallies)


def published(challenge: Challenge, participant: Participant | None = None) -> Board:
    """The same for every reader: nothing in it depends on a pending verdict."""
    submissions = entered(challenge, participant)
    tallies = _released(challenge, submissions)
    _add_open_opinions(challenge, submissions, tallies)
    board = _board(challenge, submissions, tallies)
    board.rows = [row for row in board.rows if row.tally.released or row.tally.judged]
    return board


class _Tallies(dict[int, Tally]):
    def __missing__(self, pk: int) -> Tally:
        return self.setdefault(pk, Tally(submissions=1))


def _released(challenge: Challenge, submissions: QuerySet[Submission]) -> _Tallies:
    tallies, worth = _Tallies(), Counter(challenge.points)
    for pk, n in official_cases(submissions).values_list("revision__submission").annotate(Count("pk")):
        tallies[pk].claims = n
    results = standing_results(submissions).values_list("case__revision__submission", "value")
    for pk, value, n in results.annotate(Count("pk")):
        tallies[pk].released += n
        tallies[pk].released_points += n * worth[value]
    return tallies


def _add_records(challenge: Challenge, submissions: QuerySet[Submission], tallies: _Tallies) -> None:
    worth = Counter(challenge.points)
    given = opinions.scoring(submissions).order_by()
    for pk, value, is_current in given.values_list("assessment__submission", "value", IS_CURRENT):
        tally = tallies[pk]
        tally.judged += 1
        tally.judge_points += worth[value]
        tally.judge_points_on_older_claims += 0 if is_current else worth[value]


def _add_open_opinions(challenge: Challenge, submissions: QuerySet[Submission], tallies: _Tallies) -> None:
    """While review is blind, a total would tell reviewers what the model said of claims not yet released."""
    if not challenge.blind:
        _add_records(challenge, submissions, tallies)
        return
    worth = Counter(challenge.points)
    for pk, _, value in open_opinions(submissions):
        tallies[pk].judged += 1
        tallies[pk].judge_points += worth[value]


def open_opinions(submissions: QuerySet[Submission]) -> list[tuple[int, str, str]]:
    """The submission, case key and model's verdict of each claim that has a standing result."""
    results = standing_results(submissions)
    released = set(results.values_list("case__revision__submission", "case__key"))
    near = judged_cases(submissions).filter(
        revision__submission__in=results.values("case__revision__submission")
    )
    rows = near.order_by().values_list("revision__submission", "key", "judge_verdict")
    return [row for row in rows if row[:2] in released]


def _board(challenge: Challenge, submissions: QuerySet[Submission], tallies: _Tallies) -> Board:
    names = dict(challenge.participants.values_list("pk", "name"))
    parts: dict[int, list[Tally]] = {}
    for entry in entries.counted(entries_of(submissions)):
        parts.setdefault(entry.participant, []).append(tallies[entry.submission])
    rows = [Row(pk, names[pk], Tally.of_all(each)) for pk, each in parts.items()]
    return Board(rows, tallies, sum(row.tally.claims for row in rows))
