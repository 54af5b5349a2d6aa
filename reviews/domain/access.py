"""Who may see and do what. Every list, page, count and export starts from one of these queries."""

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet

from reviews.models import Case, Challenge, Job, Membership, Paper, Report, Revision, Role, Submission, User

REVIEWING = (Role.ORGANIZER, Role.REVIEWER)
UPLOADING = (Role.ORGANIZER, Role.SUBMITTER)


def challenges_for(user: User, roles: tuple[Role, ...] = tuple(Role)) -> QuerySet[Challenge]:
    return Challenge.objects.filter(memberships__user=user, memberships__role__in=roles)


def papers_for(user: User) -> QuerySet[Paper]:
    return Paper.objects.filter(challenge__in=challenges_for(user))


def submissions_for(user: User) -> QuerySet[Submission]:
    own = Q(participant__user=user, challenge__in=challenges_for(user))
    return Submission.objects.filter(Q(challenge__in=challenges_for(user, REVIEWING)) | own)


def revisions_for(user: User) -> QuerySet[Revision]:
    return Revision.objects.filter(submission__in=submissions_for(user))


def cases_for(user: User) -> QuerySet[Case]:
    return Case.objects.filter(revision__submission__in=submissions_for(user))


def reviewable_by(user: User) -> QuerySet[Submission]:
    """The submissions whose verdicts a person may read and give: never their own."""
    return Submission.objects.filter(challenge__in=challenges_for(user, REVIEWING)).exclude(
        participant__user=user
    )


def reports_for(user: User) -> QuerySet[Report]:
    return Report.objects.filter(submission__in=reviewable_by(user))


def jobs_for(user: User) -> QuerySet[Job]:
    own = Q(author=user, challenge__in=challenges_for(user))
    return Job.objects.filter(Q(challenge__in=challenges_for(user, REVIEWING)) | own)


def may_review(user: User, submission: Submission) -> bool:
    return reviewable_by(user).filter(pk=submission.pk).exists()


def require(user: User, challenge: Challenge, *roles: Role) -> Membership:
    membership = Membership.objects.filter(user=user, challenge=challenge, role__in=roles or Role).first()
    if membership is None:
        raise PermissionDenied(f"Only {' and '.join(f'{role}s' for role in roles) or 'members'} can do this.")
    return membership


def require_reviewer(user: User, submission: Submission) -> Membership:
    membership = require(user, submission.challenge, *REVIEWING)
    if submission.participant.user_id == user.pk:
        raise PermissionDenied("Nobody reviews their own submission.")
    return membership


def lock(challenge: Challenge) -> None:
    """Whoever changes its members, papers or set of submissions holds this until the transaction ends."""
    Challenge.objects.select_for_update(no_key=True).get(pk=challenge.pk)
