"""Who sees which reruns, and what a case shows of them.

A rerun is reviewers' work, so only those who may review its submission see it. Anyone else who may open the
submission reaches a rerun's files only by a locator, which a released verdict or a report has given them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q

from reviews import access, blind
from reviews.cases import observations, traces
from reviews.models import Case, Membership, Rerun, Revision, User
from reviews.models.reruns import RerunQuerySet
from reviews.reruns import new_values, runners
from reviews.reruns.new_values import NewValue
from workspaces.evidence.locators import path_of
from workspaces.files import attached

MAX_RERUNS_ON_CASE = 3


def reruns_for(user: User) -> RerunQuerySet:
    """Return the reruns that a person may see."""
    return Rerun.objects.filter(revision__submission__in=access.reviewable_by(user))


def may_look_at(user: User, revision: Revision, at: str) -> bool:
    """Say whether a person who sees a revision may look at a place. Only reviewers look around in a rerun."""
    if not attached.rerun_folder_of(at):
        return True
    tree = traces.tree_for_locator(revision, at)
    return at in tree or path_of(at) in tree or access.user_may_review(user, revision.submission)


def author_as_shown(member: Membership, rerun: Rerun) -> str:
    """Return who queued a rerun. Under strictly blind review, nobody learns who else works on a case."""
    is_hidden = blind.is_strictly_blind(member) and rerun.author_id != member.user_id
    return "someone else" if is_hidden else str(rerun.author)


def last_outcomes(member: Membership, cases: Sequence[Case]) -> defaultdict[int, str]:
    """Return the outcome of each case's last finished rerun by the case's id. "" if they see none."""
    if not member.challenge.has_reruns:
        return defaultdict(str)
    oldest_first = reruns_for(member.user).finished().filter(cases__in=cases).order_by("pk")
    return defaultdict(str, oldest_first.values_list("cases", "outcome"))


def last_rerun_had(outcome: str) -> Q:
    """Select the cases whose last finished rerun had this outcome."""
    finished = Rerun.cases.through.objects.filter(rerun__state=Rerun.State.FINISHED)
    later = finished.filter(case=OuterRef("case"), rerun__gt=OuterRef("rerun"))
    return Q(pk__in=finished.filter(~Exists(later), rerun__outcome=outcome).values("case"))


def has_rerun_in(*states: str) -> Q:
    """Select the cases that have a rerun in one of these states."""
    return Q(pk__in=Rerun.cases.through.objects.filter(rerun__state__in=states).values("case"))


@dataclass(frozen=True)
class RerunSignal:
    """What a case's page shows of its reruns."""

    last: Rerun | None  # the last that has finished
    anchors: list[NewValue]  # the case's, on what that one wrote
    unfinished: list[Rerun]
    others: list[Rerun]  # its earlier ones, and those of the revision's other cases, which may bear on it
    may_queue: bool
    why_waiting: str


def signal_for_case(member: Membership, case: Case) -> RerunSignal | None:
    """Return what a member is shown of a case's reruns, or None if there is nothing to show or to offer."""
    challenge = member.challenge
    if not challenge.shows_reruns or not access.member_may_review(member, case.revision.submission):
        return None
    reruns = _newest_reruns_of_revision(case)
    may_queue = challenge.allows_reruns and not case.retired
    if not reruns and not may_queue:
        return None
    unfinished = [rerun for rerun in reruns if rerun.is_own and not rerun.has_ended]
    last = next((rerun for rerun in reruns if rerun.is_own and rerun.has_ended), None)
    return RerunSignal(
        last=last,
        anchors=_anchors_of_case(last, case) if last else [],
        unfinished=unfinished[:MAX_RERUNS_ON_CASE],
        others=_worth_naming([rerun for rerun in reruns if rerun.has_ended and rerun != last]),
        may_queue=may_queue,
        why_waiting=runners.why_nothing_runs() if unfinished else "",
    )


def _newest_reruns_of_revision(case: Case) -> list[Any]:
    """Return the revision's reruns that were not cancelled, the case's own first. Each has `is_own`."""
    is_own = Exists(Rerun.cases.through.objects.filter(rerun=OuterRef("pk"), case=case))
    reruns = Rerun.objects.filter(revision=case.revision_id).exclude(state=Rerun.State.CANCELLED)
    return list(reruns.annotate(is_own=is_own).defer("live_log").order_by("-is_own", "-pk"))


def _worth_naming(finished: list[Any]) -> list[Rerun]:
    """Choose a few reruns, those that differ first. Another claim's must have compared something."""
    compared = (Rerun.Outcome.DIFFERENT, Rerun.Outcome.FIGURES, Rerun.Outcome.SAME)
    telling = [rerun for rerun in finished if rerun.is_own or rerun.outcome in compared]
    telling.sort(key=lambda rerun: rerun.outcome != Rerun.Outcome.DIFFERENT)
    return telling[:MAX_RERUNS_ON_CASE]


def _anchors_of_case(rerun: Rerun, case: Case) -> list[NewValue]:
    rerun.revision = case.revision  # whose evidence is loaded
    return new_values.apply_anchors(rerun, observations.observations_for_case(case))
