"""Whether the review will finish, and who has stalled."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from typing import Any, NamedTuple

from django.db.models import Case as Switch
from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet, Sum, Value, When
from django.db.models.lookups import IsNull
from django.utils import timezone

from reviews import access
from reviews.cases import holds
from reviews.compiled_queries import compiled_query, current_time
from reviews.models import Case, Membership, Pick, Reading, Verdict
from reviews.planning import assigning
from reviews.query_planner import LookedUpIn, as_one_group, exists_by_look_up
from reviews.triage.filter_choices import IS_UNDECIDED, PLAN_SELECTIONS

PACE_DAYS = 7
STALLED_AFTER = timedelta(days=2)


@dataclass(frozen=True)
class ReviewerProgress:
    """How many cases one reviewer holds and has judged."""

    member: Membership
    holds: int
    judged: int
    last_verdict: datetime | None
    has_stalled: bool  # they have held a case, and given no verdict, for `STALLED_AFTER`


@dataclass(frozen=True)
class Pace:
    """How fast readings are given, and how many the plan still needs."""

    per_day: float
    remaining: int

    @property
    def days_left(self) -> int | None:
        """Days until the plan is read. None if it is read already, or if nobody is reading."""
        return ceil(self.remaining / self.per_day) if self.per_day and self.remaining else None


@dataclass(frozen=True)
class ReviewProgress:
    """How far a challenge's review is."""

    people: list[ReviewerProgress]  # those who have stalled come first
    pace: Pace
    planned: dict[str, int]  # cases, by the names of `PLAN_SELECTIONS`


class _Activity(NamedTuple):
    """When one person has given verdicts."""

    user_id: int
    first_verdict: datetime
    last_verdict: datetime
    recent_cases: int  # judged in the last `PACE_DAYS`


def review_progress(organizer: Membership) -> ReviewProgress:
    """Return the progress on all that an organizer may review."""
    now = timezone.now()
    activities = [_Activity(*row) for row in _activity_rows(organizer)]
    counted = _plan_counts(organizer)
    planned = counted[0] if counted else dict.fromkeys(("all", "open", "random", "remaining"), 0)
    pace = Pace(_readings_per_day(activities, now), planned["remaining"])
    by_selection = {name: number for name, number in planned.items() if name in PLAN_SELECTIONS}
    return ReviewProgress(_progress_of_reviewers(organizer, activities, now), pace, by_selection)


@compiled_query
def _plan_counts(organizer: Membership) -> QuerySet[Any]:
    """Return one row of counts, or none for a member who may review nothing."""
    planned_cases = access.listed_cases(organizer).filter(LookedUpIn(F("pk"), Pick.objects.values("case")))
    counts: QuerySet[Any] = as_one_group(planned_cases).annotate(
        all=Count("*"),
        open=Count("pk", filter=IS_UNDECIDED),
        random=Count("pk", filter=PLAN_SELECTIONS["random"].condition),
        remaining=Sum(holds.verdicts_lacking(organizer.challenge), default=0),
    )
    return counts


def _is_on_listed_case(organizer: Membership) -> IsNull:
    """Select the holds, readings or verdicts on the listed cases that an organizer may review."""
    return exists_by_look_up(access.listed_cases(organizer).filter(pk=OuterRef("case")))


@compiled_query
def _activity_rows(organizer: Membership) -> QuerySet[Any]:
    """Return the fields of an `_Activity` for each person who has given a verdict."""
    submissions = access.listed_submissions(organizer).exclude(pk__in=organizer.withheld)
    in_any_revision = Case.objects.filter(Exists(submissions.filter(pk=OuterRef("revision__submission"))))
    # Most verdicts are on a listed case, and one look-up finds that.
    is_on_reviewable_work = Switch(
        When(_is_on_listed_case(organizer), then=True),
        default=exists_by_look_up(in_any_revision.filter(pk=OuterRef("case"))),
    )
    verdicts = Verdict.objects.filter(is_on_reviewable_work)
    is_recent = Q(created_at__gt=Value(current_time()) - timedelta(days=PACE_DAYS))
    return verdicts.values_list("author").annotate(
        Min("created_at"), Max("created_at"), n=Count("case", distinct=True, filter=is_recent)
    )


@compiled_query
def _hold_counts(organizer: Membership) -> QuerySet[Any]:
    """Return each holder's id, how many cases they hold, and since when."""
    current_holds = holds.current_holds().filter(_is_on_listed_case(organizer))
    return current_holds.values_list("user").annotate(Count("pk"), Min("created_at"))


@compiled_query
def _reading_counts(organizer: Membership) -> QuerySet[Any]:
    return Reading.objects.filter(_is_on_listed_case(organizer)).values_list("user").annotate(Count("pk"))


def _readings_per_day(activities: list[_Activity], now: datetime) -> float:
    """Return the pace of the last week or, if that is shorter, since the first verdict; of a day at least."""
    began_at = min((activity.first_verdict for activity in activities), default=now)
    days_since_beginning = (now - began_at) / timedelta(days=1)
    days = min(PACE_DAYS, max(1, days_since_beginning))
    return sum(activity.recent_cases for activity in activities) / days


def _progress_of_reviewers(
    organizer: Membership, activities: list[_Activity], now: datetime
) -> list[ReviewerProgress]:
    holding = {user_id: (count, oldest) for user_id, count, oldest in _hold_counts(organizer)}
    judged = dict(_reading_counts(organizer))
    last_verdicts = {activity.user_id: activity.last_verdict for activity in activities}

    people = []
    for member in assigning.reviewing_members(organizer.challenge):
        hold_count, holding_since = holding.get(member.user_id, (0, now))
        last_verdict = last_verdicts.get(member.user_id)
        idle_since = max(holding_since, last_verdict) if last_verdict else holding_since
        has_stalled = now - idle_since > STALLED_AFTER
        people.append(
            ReviewerProgress(member, hold_count, judged.get(member.user_id, 0), last_verdict, has_stalled)
        )
    return sorted(people, key=lambda person: not person.has_stalled)
