"""Blind review: what a reviewer may learn of others' verdicts and grades, and of a model's opinions.

A case is *open* to someone who organizes its challenge or has given a verdict on it, and to everyone once its
decision is released. Until then they see none of its verdicts and no opinion. In a strictly blind challenge
they are not even told how far its review is, and no total, report or message may give a verdict away.

Every page, count, job and API route asks this module. `access` says who may review a submission at all.
"""

from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from reviews import access
from reviews.compiled_queries import compiled_query
from reviews.models import (
    Case,
    CaseState,
    Challenge,
    Grade,
    Lead,
    LeadFiling,
    MachineGrading,
    Membership,
    Reading,
    Report,
    Revision,
    Role,
    RubricVersion,
    Submission,
    User,
)
from reviews.scoring.rubrics import ItemResult, Rubric

# These give no verdict away, so they are shown on a case that is not open.
STATES_SHOWN_TO_ALL = (CaseState.UNREVIEWED, CaseState.STALE)
HIDDEN_RESULT = "hidden"  # in place of a rubric item's result


def is_strictly_blind(member: Membership) -> bool:
    """Say whether nothing that the member sees of a case may depend on its verdicts before it is open."""
    return member.challenge.blind and not member.organizes


def hides_hints(challenge: Challenge) -> bool:
    """Say whether what only hints at a verdict or opinion is kept back, from reviewers and the public.

    Such as a Falsified that awaits confirmation, a model's total, or that a claim was found left out.
    """
    return challenge.blind


# Which cases are open: as a condition on cases, as one on the listing, and for one case.


def open_cases(member: Membership) -> Q:
    """Select the cases that are open to a member, among those that they may review."""
    return Q(pk__isnull=False) if member.organizes else judged_or_released(member.user)


def open_listed_cases(member: Membership) -> Q:
    """Select the same in the listing. The condition is empty for an organizer."""
    return Q() if member.organizes else judged_or_released(member.user, released="released")


def judged_or_released(user: User, released: str = "decision__released") -> Q:
    """Select the cases that are open to a person in any role."""
    judged = Reading.objects.filter(user=user).values("case")
    return Q((released, True)) | Q(pk__in=judged)


def is_open(member: Membership, case: Case, *, has_judged: bool | None = None) -> bool:
    """Say whether a member may see a case's verdicts and opinions.

    A caller that already knows whether they have a `Reading` of it can say so, and save a query.
    """
    if not access.member_may_review(member, case.revision.submission):
        return False
    if member.organizes or case.is_released:
        return True
    return has_reading(member, case) if has_judged is None else has_judged


def has_reading(member: Membership, case: Case) -> bool:
    """Ask the database whether a member has given a verdict on a case, in its revision or an earlier one."""
    return bool(_id_of_reading(member.user_id, case.pk))


@compiled_query
def _id_of_reading(user_id: int, case_id: int) -> QuerySet[Any]:
    return Reading.objects.filter(user=user_id, case=case_id).values_list("pk")


def state_on_desk(member: Membership, case: Case, *, has_judged: bool) -> CaseState:
    """Return the state that the desk shows a reviewer: the case's own, or HIDDEN.

    Unless review is strictly blind, the desk also says that a case awaits confirmation or is disputed.
    """
    if case.state in STATES_SHOWN_TO_ALL or is_open(member, case, has_judged=has_judged):
        return case.state
    is_hidden = case.state == CaseState.DECIDED or is_strictly_blind(member)
    return CaseState.HIDDEN if is_hidden else case.state


# Leads.


def sees_all_leads(challenge: Challenge, *, is_open: bool) -> bool:
    """Say whether a reviewer sees all of a case's leads, and not only those that they filed themselves.

    Others' answers to a lead hint at their verdicts, so those are shown only once the case is open.
    """
    return is_open or not challenge.hides_leads


# Rubrics.


def sees_grades_of_item(member: Membership, *, has_graded: bool) -> bool:
    """Say whether a member sees how others graded an item. So as not to be steered, they grade it first.

    A grade that was withdrawn is none.
    """
    return has_graded or member.organizes


def item_result_on_desk(member: Membership, result: ItemResult, *, has_graded: bool) -> str:
    """Return what the desk shows of an item: its result, or `HIDDEN_RESULT`.

    Unless review is strictly blind, the desk also says that graders disagree.
    """
    if result == ItemResult.UNREVIEWED or sees_grades_of_item(member, has_graded=has_graded):
        return result.value
    is_hidden = result != ItemResult.DISPUTED or is_strictly_blind(member)
    return HIDDEN_RESULT if is_hidden else result.value


def sees_model_scores(member: Membership, revision: Revision, rubric: Rubric) -> bool:
    """Say whether a member sees a model's totals, which speak of every item of the rubric."""
    if not is_strictly_blind(member):
        return True
    graded_keys = Grade.objects.on_revision(revision).keys_graded_by(member.user_id)
    return {item.key for item in rubric.items} <= graded_keys


# Reports, which print every verdict, opinion and confirmed lead.


def reportable_by(user: User) -> QuerySet[Submission]:
    """Return the submissions on which a person may issue and read reports."""
    confirmed = LeadFiling.objects.filter(case=OuterRef("pk"), lead__state=Lead.State.CONFIRMED)
    is_spoken_of = Q(decision__isnull=False) | Q(opinion__isnull=False) | Q(Exists(confirmed))
    its_cases = Case.objects.present().filter(is_spoken_of, revision__submission=OuterRef("pk"))
    hidden_cases = its_cases.exclude(judged_or_released(user))
    hides_something = Q(Exists(hidden_cases) | Exists(_hidden_model_scores(user)))
    strictly_blind = access.challenges_for(user, (Role.REVIEWER,)).filter(blind=True)
    return access.reviewable_by(user).exclude(Q(challenge__in=strictly_blind) & hides_something)


def readable_reports(user: User) -> QuerySet[Report]:
    """Return the reports on what is `reportable_by` a person and, by policy, released ones on their own."""
    own = access.submissions_for(user).filter(participant__user=user, challenge__shares_reports=True)
    return Report.objects.filter(Q(submission__in=reportable_by(user)) | Q(submission__in=own, released=True))


def _hidden_model_scores(user: User) -> QuerySet[MachineGrading]:
    """Select a model's gradings of the outer submission, while the user has graded fewer items."""
    held = Grade.objects.held_on_latest_revisions(user.pk)
    own_grades = (
        held.filter(revision__submission=OuterRef("revision__submission")).order_by().values("author")
    )
    graded_items = own_grades.annotate(n=Count("item_key", distinct=True)).values("n")
    rubrics = RubricVersion.objects.filter(paper=OuterRef("revision__submission__paper"))
    gradings = MachineGrading.objects.filter(revision__submission=OuterRef("pk"), revision__is_latest=True)
    return gradings.alias(graded=Coalesce(Subquery(graded_items), 0)).filter(
        graded__lt=Subquery(rubrics.values("item_count")[:1])
    )
