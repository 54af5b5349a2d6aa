"""What waits for one member. Their pages and their digest say the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from reviews import access
from reviews.cases.claim_keys import present_case_id
from reviews.compiled_queries import compiled_query
from reviews.models import Assignment, CaseState, ListedCase, Membership, Message, Reading
from reviews.reviewing import correspondence
from reviews.triage import filter_choices, triage
from reviews.triage.triage_addresses import table_address
from workspaces.text.strings import format_count, one_line

_MAX_MESSAGES = 20
_MAX_TITLE_LENGTH = 80
_MAX_WITHDRAWAL_AGE = timedelta(days=30)  # for which its submitter is told of it


@dataclass(frozen=True)
class Reminder:
    """One line under "Waiting for you", and where it leads."""

    text: str
    url: str  # a path on this site
    happened_at: datetime | None = None  # if it is only news, which asks for nothing and is mailed once


class _CaseGroup(NamedTuple):
    """Cases that wait for the same reason. If there are any, they get one reminder."""

    phrase: str  # what follows "3 cases"
    condition: Q
    url: str


def reminders_for(member: Membership) -> list[Reminder]:
    """Return what waits for a member: as a submitter, as a reviewer, then as an organizer."""
    reminders: list[Reminder] = []
    may_have_submitted = not member.reviews or member.withheld  # a reviewer's own submissions are withheld
    if may_have_submitted:
        reminders += _submitter_reminders(member)
    if not member.organizes:  # who can list the withdrawn ones
        reminders += _withdrawal_reminders(member)
    if member.reviews:
        reminders += _reviewer_reminders(member)
    if member.organizes:
        reminders += _organizer_reminders(member)
    return reminders


def _submitter_reminders(member: Membership) -> Iterator[Reminder]:
    unanswered: list[Any] = correspondence.unanswered_messages(member)
    for message in unanswered[:_MAX_MESSAGES]:
        case = message.case
        title = one_line(case.revision.submission.title, _MAX_TITLE_LENGTH)
        claim = f"{str(case).lower()} of “{title}”"
        if message.kind == Message.Kind.QUESTION:
            text = f"A reviewer has a question on {claim}"
        else:
            deadline = f"{message.due_at.day} {message.due_at:%b, %H:%M} UTC"
            text = f"Reviewers found {claim} falsified. You can answer until {deadline}"
        yield Reminder(text, reverse("case", args=[message.present_case_id]) + "#correspondence")


def _withdrawal_reminders(member: Membership) -> Iterator[Reminder]:
    """Tell a submitter of their submissions that were lately withdrawn, and still are."""
    withdrawn = member.challenge.submissions.filter(
        participant__user=member.user_id, withdrawn_at__gt=timezone.now() - _MAX_WITHDRAWAL_AGE
    )
    for submission in withdrawn.order_by("-withdrawn_at")[:_MAX_MESSAGES]:
        title = one_line(submission.title, _MAX_TITLE_LENGTH)
        text = f"The organizers withdrew “{title}” on {submission.withdrawn_at:%d %b}, so it no longer counts"
        yield Reminder(text, member.challenge.get_absolute_url(), submission.withdrawn_at)


def _reviewer_reminders(member: Membership) -> Iterator[Reminder]:
    has_answers = _answers_to(member).exists()
    touched = _cases_touched_by(member, has_answers=has_answers)
    if not has_answers and not touched.exists():
        return iter(())

    def own_work(name: str) -> Q:
        return filter_choices.select_own_work(member, name)

    def cases_table(**filters: str) -> str:
        return table_address(member, "cases", urlencode(filters))

    groups = [
        _CaseGroup(
            "for you to review",
            own_work("waiting"),
            reverse("work", args=[member.challenge.slug]),
        ),
        _CaseGroup(
            "that you reviewed went stale",
            own_work("judged") & Q(state=CaseState.STALE),
            cases_table(mine="judged", state=CaseState.STALE),
        ),
        _CaseGroup(
            "on which you were overruled, not yet released",
            own_work("overruled") & Q(released=False),
            cases_table(mine="overruled", state=CaseState.PENDING),
        ),
    ]
    if has_answers:  # most people have none, and this query is slow to build
        is_news = own_work("answered") & (~Q(released=True) | _answered_since_last_release(member))
        groups.insert(1, _CaseGroup("with an answer to your question", is_news, cases_table(mine="answered")))
    return _remind_of_groups(touched, groups)


def _answers_to(member: Membership) -> QuerySet[Message]:
    return Message.objects.filter(answers__author=member.user_id, answers__kind=Message.Kind.QUESTION)


def _answered_since_last_release(member: Membership) -> Q:
    """Select the cases on which an answer to the member is still news, even if they are released."""
    later_releases = member.challenge.releases.filter(created_at__gt=OuterRef("created_at"))
    answers = _answers_to(member).filter(~Exists(later_releases))
    return Q(pk__in=answers.order_by().values_list(present_case_id()))


def _cases_touched_by(member: Membership, *, has_answers: bool) -> QuerySet[ListedCase]:
    """Return the few cases that a member was answered on, judged or held, so that no other is searched."""
    answered = [_answers_to(member).order_by().values_list(present_case_id())] if has_answers else []
    judged = Reading.objects.filter(user=member.user_id).values("case")
    held = Assignment.objects.filter(user=member.user_id).values("case")
    return access.listed_cases(member).filter(pk__in=judged.union(held, *answered, all=True))


def _organizer_reminders(member: Membership) -> Iterator[Reminder]:
    slug = member.challenge.slug
    groups = [
        _CaseGroup(
            "on which reviewers disagree", CaseState.DISPUTED.selects(), reverse("disputes", args=[slug])
        ),
        _CaseGroup(
            "decided and not yet released", CaseState.PENDING.selects(), reverse("release", args=[slug])
        ),
    ]
    cases = access.listed_cases(member)
    unreleased = cases.filter(state__in=(CaseState.DISPUTED, CaseState.DECIDED), released=False)
    reminders = list(_remind_of_groups(unreleased, groups))
    if reminders and not member.works_alone:
        yield from reminders
    if count := len(_unreleased_answer_ids(member)):
        text = f"{format_count(count, 'answer')} to a released Falsified, not yet released"
        yield Reminder(text, reverse("release", args=[slug]) + "#preview")


@compiled_query
def _unreleased_answer_ids(organizer: Membership) -> QuerySet[Any]:
    return correspondence.unreleased_answers(organizer).order_by().values_list("pk")


def _remind_of_groups(cases: QuerySet[ListedCase], groups: list[_CaseGroup]) -> Iterator[Reminder]:
    """Count each group among these cases, in one query, and yield a reminder of each that has any."""
    counts = triage.count_matching(cases, {group.phrase: group.condition for group in groups})
    for group in groups:
        if count := counts[group.phrase]:
            yield Reminder(f"{format_count(count, 'case')} {group.phrase}", group.url)
