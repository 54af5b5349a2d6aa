"""Who may see and do what. Every list, page, count and export starts from one of these queries."""

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from reviews.models import (
    Case,
    Challenge,
    Conflict,
    Grade,
    Job,
    MachineGrading,
    Membership,
    Paper,
    Reading,
    Report,
    Revision,
    Role,
    RubricVersion,
    Submission,
    User,
)

REVIEWING = (Role.ORGANIZER, Role.REVIEWER)
UPLOADING = (Role.ORGANIZER, Role.SUBMITTER)


def challenges_for(user: User, roles: tuple[Role, ...] = tuple(Role)) -> QuerySet[Challenge]:
    return Challenge.objects.filter(memberships__user=user, memberships__role__in=roles)


def papers_for(user: User) -> QuerySet[Paper]:
    return Paper.objects.filter(challenge__in=challenges_for(user))


def submissions_for(user: User) -> QuerySet[Submission]:
    own = Q(participant__user=user, challenge__in=challenges_for(user))
    return Submission.objects.filter(
        Q(challenge__in=challenges_for(user, REVIEWING)) | own, withdrawn_at=None
    )


def withdrawn_for(user: User) -> QuerySet[Submission]:
    organized = challenges_for(user, (Role.ORGANIZER,))
    return Submission.objects.filter(challenge__in=organized, withdrawn_at__isnull=False)


def revisions_for(user: User) -> QuerySet[Revision]:
    return Revision.objects.filter(submission__in=submissions_for(user))


def cases_for(user: User) -> QuerySet[Case]:
    return Case.objects.filter(revision__submission__in=submissions_for(user))


def too_close(user: User) -> Q:
    """Selects a person's own submissions, and those with which they have a conflict."""
    conflicts = Conflict.objects.filter(user=user)
    names = conflicts.filter(
        paper=None, challenge=OuterRef("challenge"), name_key=OuterRef("participant__name_key")
    )
    papers = conflicts.filter(paper__isnull=False).values("paper")
    return Q(participant__user=user) | Q(Exists(names)) | Q(paper__in=papers)


def reviewable_by(user: User) -> QuerySet[Submission]:
    """The submissions on which a person may give verdicts and, as `unblinded` allows, read them."""
    reviewed = Submission.objects.filter(challenge__in=challenges_for(user, REVIEWING), withdrawn_at=None)
    return reviewed.exclude(too_close(user))


def present_in(submissions: QuerySet[Submission]) -> QuerySet[Case]:
    """The cases of their latest revisions that are not retired."""
    return Case.objects.filter(revision__submission__in=submissions, revision__is_latest=True, retired=False)


def present_cases(member: Membership) -> QuerySet[Case]:
    """Those that a member may review."""
    return present_in(reviewable_by(member.user).filter(challenge=member.challenge_id))


def unblinded(member: Membership) -> Q:
    """Of the cases that a member may review, selects those whose verdicts, state and opinion they may see."""
    return Q(pk__isnull=False) if member.organizes else _judged_or_released(member.user)


def _judged_or_released(user: User) -> Q:
    return Q(pk__in=Reading.objects.filter(user=user).values("case")) | Q(decision__released=True)


def sees_verdicts(member: Membership, case: Case) -> bool:
    reviewable = Case.objects.filter(pk=case.pk, revision__submission__in=reviewable_by(member.user))
    return reviewable.filter(unblinded(member)).exists()


def reportable_by(user: User) -> QuerySet[Submission]:
    """A report prints every verdict and opinion, so a blind reviewer first judges those claims."""
    judged = Q(decision__isnull=False) | Q(opinion__isnull=False)
    hidden = Case.objects.filter(
        judged, revision__submission=OuterRef("pk"), revision__is_latest=True, retired=False
    ).exclude(_judged_or_released(user))
    blind = challenges_for(user, (Role.REVIEWER,)).filter(blind=True)
    return reviewable_by(user).exclude(
        Q(challenge__in=blind) & Q(Exists(hidden) | Exists(_hidden_scores(user)))
    )


def _hidden_scores(user: User) -> QuerySet[MachineGrading]:
    """A model's gradings of the outer submission, until the user has graded as many items as it has."""
    own = Grade.objects.filter(revision=OuterRef("revision"), author=user).order_by().values("revision")
    size = RubricVersion.objects.filter(paper=OuterRef("revision__submission__paper")).values("item_count")[
        :1
    ]
    return (
        MachineGrading.objects.filter(revision__submission=OuterRef("pk"), revision__is_latest=True)
        .alias(graded=Coalesce(Subquery(own.annotate(n=Count("item_key", distinct=True)).values("n")), 0))
        .filter(graded__lt=Subquery(size))
    )


def reports_for(user: User) -> QuerySet[Report]:
    own = submissions_for(user).filter(participant__user=user, challenge__shares_reports=True)
    return Report.objects.filter(Q(submission__in=reportable_by(user)) | Q(submission__in=own, released=True))


def jobs_for(user: User) -> QuerySet[Job]:
    own = Q(author=user, challenge__in=challenges_for(user))
    return Job.objects.filter(Q(challenge__in=challenges_for(user, REVIEWING)) | own)


def may_review(user: User, submission: Submission) -> bool:
    return reviewable_by(user).filter(pk=submission.pk).exists()


def require(user: User, challenge: Challenge, *roles: Role) -> Membership:
    membership = Membership.objects.filter(user=user, challenge=challenge, role__in=roles or Role).first()
    if membership is None:
        raise PermissionDenied(f"Only {' and '.join(f'{role}s' for role in roles) or 'members'} can do this.")
    membership.user, membership.challenge = user, challenge
    return membership


def require_reviewer(user: User, submission: Submission) -> Membership:
    membership = require(user, submission.challenge, *REVIEWING)
    if submission.participant.user_id == user.pk:
        raise PermissionDenied("Nobody reviews their own submission.")
    if not may_review(user, submission):
        raise PermissionDenied("You have a conflict with this submission, or it was withdrawn.")
    return membership


def lock(challenge: Challenge) -> None:
    """Whoever changes its members, papers or set of submissions holds this until the transaction ends."""
    Challenge.objects.select_for_update(no_key=True).get(pk=challenge.pk)
