"""Whether the review will finish, and who has stalled."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from django.db.models import Count, Exists, Max, Min, OuterRef, QuerySet, Sum
from django.utils import timezone

from reviews.domain import access, assigning, holds
from reviews.models import Membership, Pick, Reading, Verdict

PACE_DAYS = 7
STALLED_AFTER = timedelta(days=2)


@dataclass(frozen=True)
class Person:
    member: Membership
    holds: int
    judged: int
    last_verdict: datetime | None
    has_stalled: bool


@dataclass(frozen=True)
class Pace:
    per_day: float  # readings
    remaining: int  # readings that the plan still needs

    @property
    def days_left(self) -> int | None:
        return ceil(self.remaining / self.per_day) if self.per_day and self.remaining else None


def people(member: Membership) -> list[Person]:
    """For an organizer. Those who have stalled come first."""
    listed, now = access.on_listed(access.listed_cases(member)), timezone.now()
    held = holds.live().filter(listed).values_list("user").annotate(Count("pk"), Min("created_at"))
    holding = {user: (number, since) for user, number, since in held}
    judged = dict(Reading.objects.filter(listed).values_list("user").annotate(Count("pk")))
    last = dict(_verdicts(member).values_list("author").annotate(Max("created_at")))
    found = []
    for other in assigning.reviewers_of(member.challenge):
        number, since = holding.get(other.user_id, (0, now))
        idle = now - max(since, last.get(other.user_id, since))
        found.append(
            Person(other, number, judged.get(other.user_id, 0), last.get(other.user_id), idle > STALLED_AFTER)
        )
    return sorted(found, key=lambda person: not person.has_stalled)


def pace(member: Membership) -> Pace:
    """Over the last week, or since the first verdict if that is later; a day at least."""
    now, given = timezone.now(), _verdicts(member)
    first = given.aggregate(first=Min("created_at"))["first"] or now
    days = min(PACE_DAYS, max(1, (now - first) / timedelta(days=1)))
    recent = (
        given.filter(created_at__gt=now - timedelta(days=days, seconds=1)).values("case", "author").distinct()
    )
    planned = access.listed_cases(member).filter(pk__in=Pick.objects.values("case")).exclude(state="decided")
    remaining = holds.with_room(planned, member.challenge).aggregate(n=Sum("lacking"))["n"]
    return Pace(recent.count() / days, remaining or 0)


def _verdicts(member: Membership) -> QuerySet[Verdict]:
    submissions = access.listed_submissions(member).exclude(pk__in=member.withheld)
    return Verdict.objects.filter(Exists(submissions.filter(pk=OuterRef("case__revision__submission"))))
