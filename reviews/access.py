"""Who may see and do what. Every list, page, count and export starts from one of these queries.

A function that takes a `user` spans all their challenges; one that takes a `member` keeps to that challenge.
Which verdicts a reviewer may see within a submission is for `blind` to say.
"""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet

from reviews.compiled_queries import compiled_query
from reviews.models import (
    Case,
    Challenge,
    Conflict,
    ListedCase,
    ListedSubmission,
    Membership,
    Paper,
    Revision,
    Role,
    Submission,
    User,
)
from reviews.models.cases import CaseQuerySet

REVIEWING_ROLES = (Role.ORGANIZER, Role.REVIEWER)
UPLOADING_ROLES = (Role.ORGANIZER, Role.SUBMITTER)


# What a person may see.


def challenges_for(user: User, roles: tuple[Role, ...] = tuple(Role)) -> QuerySet[Challenge]:
    """Return the challenges in which a person has one of these roles."""
    return Challenge.objects.filter(memberships__user=user, memberships__role__in=roles)


def joined_challenge_ids(user: User, roles: tuple[Role, ...] = ()) -> QuerySet[Any]:
    """Return the ids of `challenges_for`, as a subquery that needs no join. With no roles, any will do."""
    if roles:
        return Membership.objects.filter(user=user, role__in=roles).values("challenge")
    return Membership.objects.filter(user=user).values("challenge")


def papers_for(user: User) -> QuerySet[Paper]:
    """Return the papers of all of a person's challenges."""
    return Paper.objects.filter(challenge__in=joined_challenge_ids(user))


def submissions_for(user: User) -> QuerySet[Submission]:
    """Return the submissions that a person may open: their own, and all in the challenges where they review.

    Nobody opens a withdrawn one.
    """
    is_own = Q(participant__user=user, challenge__in=joined_challenge_ids(user))
    reviews_there = Q(challenge__in=joined_challenge_ids(user, REVIEWING_ROLES))
    return Submission.objects.filter(reviews_there | is_own, withdrawn_at=None)


def member_may_see(member: Membership, submission: Submission) -> bool:
    """Say whether a submission of the member's challenge is among `submissions_for` them."""
    if submission.withdrawn_at:
        return False
    return member.reviews or submission.participant.user_id == member.user_id


def withdrawn_submissions_for(user: User) -> QuerySet[Submission]:
    """Return the withdrawn submissions of the challenges that a person organizes."""
    organized = joined_challenge_ids(user, (Role.ORGANIZER,))
    return Submission.objects.filter(challenge__in=organized, withdrawn_at__isnull=False)


def revisions_for(user: User) -> QuerySet[Revision]:
    """Return all revisions of the submissions that a person may open."""
    return Revision.objects.filter(submission__in=submissions_for(user))


def cases_for(user: User) -> QuerySet[Case]:
    """Return all cases of the submissions that a person may open, past and retired ones included."""
    return Case.objects.filter(revision__submission__in=submissions_for(user))


# What a person may review.


def own_or_conflicted(user: User) -> Q:
    """Select a person's own submissions, and those with whose participant or paper they have a conflict."""
    conflicts = Conflict.objects.filter(user=user)
    with_participant = conflicts.filter(
        paper=None, challenge=OuterRef("challenge"), name_key=OuterRef("participant__name_key")
    )
    conflicted_papers = conflicts.filter(paper__isnull=False).values("paper")
    return Q(participant__user=user) | Q(Exists(with_participant)) | Q(paper__in=conflicted_papers)


def own_or_conflicted_submissions(challenge: Challenge, user: User) -> QuerySet[Submission]:
    """Return a challenge's submissions that are `own_or_conflicted` for a person, withdrawn ones included."""
    return challenge.submissions.filter(own_or_conflicted(user))


def reviewable_by(user: User) -> QuerySet[Submission]:
    """Return the submissions on which a person may give verdicts and, as `blind` allows, read them."""
    where_they_review = Submission.objects.filter(
        challenge__in=joined_challenge_ids(user, REVIEWING_ROLES), withdrawn_at=None
    )
    return where_they_review.exclude(own_or_conflicted(user))


def reviewable_by_member(member: Membership) -> QuerySet[Submission]:
    """Return the submissions of the member's challenge that are `reviewable_by` them."""
    return reviewable_by(member.user).filter(challenge=member.challenge_id)


def reviewable_cases(member: Membership) -> CaseQuerySet:
    """Return the present cases that a member may review."""
    return Case.objects.present_in(reviewable_by_member(member))


def user_may_review(user: User, submission: Submission) -> bool:
    """Ask the database whether a submission is `reviewable_by` a person."""
    return bool(_id_if_reviewable(user.pk, submission.pk))


@compiled_query
def _id_if_reviewable(user_id: int, submission_id: int) -> QuerySet[Any]:
    return reviewable_by(User(pk=user_id)).filter(pk=submission_id).values_list("pk")


def member_may_review(member: Membership, submission: Submission) -> bool:
    """Say whether a submission of the member's challenge is `reviewable_by` them, going by what is loaded."""
    is_own = submission.participant.user_id == member.user_id
    if not member.reviews or submission.withdrawn_at or is_own:
        return False
    return member.user_id not in submission.conflicted_user_ids


# The same in the listing.


def listed_submissions(member: Membership, *, withdrawn: bool = False) -> QuerySet[ListedSubmission]:
    """Return the listing's rows for the submissions that a member may open.

    An organizer can ask for the `withdrawn` ones instead.
    """
    rows = ListedSubmission.objects.filter(
        challenge=member.challenge_id, withdrawn=withdrawn and member.organizes
    )
    return rows if member.reviews else rows.filter(participant__user=member.user_id)


def listed_cases(member: Membership) -> QuerySet[ListedCase]:
    """Return the listing's rows for the cases that a member may review."""
    rows = ListedCase.objects.filter(challenge=member.challenge_id)
    return rows.exclude(submission__in=member.withheld) if member.reviews else rows.none()


def case_is_among(cases: QuerySet[ListedCase]) -> Exists:
    """Select the picks, holds or readings whose case is among these."""
    return Exists(cases.filter(pk=OuterRef("case")))


# What a change begins with.


def membership_in(user: User, challenge: Challenge) -> Membership | None:
    """Return a person's membership, if any. It refers to this very user and challenge, to save queries."""
    memberships: list[Membership] = _memberships_of(user.pk, challenge.pk)
    for membership in memberships:  # there is one at most
        membership.user = user
        membership.challenge = challenge
        return membership
    return None


@compiled_query
def _memberships_of(user_id: int, challenge_id: int) -> QuerySet[Membership]:
    return Membership.objects.filter(user=user_id, challenge=challenge_id)


def require_member(user: User, challenge: Challenge, *roles: Role) -> Membership:
    """Return a person's membership, or refuse them as `require_role` does."""
    return require_role(membership_in(user, challenge), *roles)


def require_role(member: Membership | None, *roles: Role) -> Membership:
    """Return the member, or raise PermissionDenied unless they have one of these roles.

    With no roles, any member will do.
    """
    if member is None or (roles and member.role not in roles):
        allowed = " and ".join(f"{role}s" for role in roles) or "members"
        raise PermissionDenied(f"Only {allowed} can do this.")
    return member


def require_reviewer(user: User, submission: Submission) -> Membership:
    """Return a person's membership, or raise PermissionDenied unless they may review this submission."""
    membership = require_member(user, submission.challenge, *REVIEWING_ROLES)
    if submission.participant.user_id == user.pk:
        raise PermissionDenied("Nobody reviews their own submission.")
    if not user_may_review(user, submission):
        raise PermissionDenied("You have a conflict with this submission, or it was withdrawn.")
    return membership


def lock_challenge(challenge: Challenge) -> None:
    """Lock a challenge's row until the transaction ends.

    Whoever changes its members, papers or set of submissions holds this lock, and takes it before any
    submission's.
    """
    Challenge.objects.select_for_update(no_key=True).values("pk").get(pk=challenge.pk)


def lock_submissions(submissions: QuerySet[Submission]) -> list[int]:
    """Lock these submissions until the transaction ends, always in the same order, and return their ids."""
    locked = submissions.select_for_update(no_key=True, of=["self"]).order_by("pk")
    return list(locked.values_list("pk", flat=True))
