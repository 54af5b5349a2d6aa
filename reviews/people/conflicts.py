"""Who must keep away from whose work."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet

from reviews import access
from reviews.cases import changes
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError
from reviews.leads.answers import recount_answers
from reviews.models import (
    Assignment,
    AuditEntry,
    Case,
    Challenge,
    Conflict,
    LeadAnswer,
    Membership,
    Paper,
    Participant,
    Role,
    User,
    Verdict,
)
from reviews.papers import papers
from reviews.people.person import MAX_PARTICIPANT_LENGTH
from workspaces.text.spelling import nearest_spelling
from workspaces.text.strings import one_line

# Where conflicts are kept as text, as in an invitation, this sets a paper's id apart from a name.
PAPER_PREFIX = "paper:"


@transaction.atomic
def declare_conflict(
    user: User, member: Membership, *, participant: str = "", paper: Paper | None = None
) -> Conflict:
    """Record a member's conflict with a participant, by name, or with a paper, and take that work from them.

    Members declare their own conflicts, and organizers anyone's.
    """
    challenge = member.challenge
    if member.user_id == user.pk:
        access.require_member(user, challenge)
    else:
        access.require_member(user, challenge, Role.ORGANIZER)
    name = "" if paper else one_line(participant, MAX_PARTICIPANT_LENGTH)
    if not name and not paper:
        raise ActionError("Name the participant or the paper.", "participant")
    access.lock_challenge(challenge)
    conflict = _record_conflict(user, challenge, member.user, name, paper)
    if name:
        for joined in _participants_once_known_as(challenge, name):
            _record_conflict(user, challenge, member.user, joined.name)
    return conflict


def extend_conflicts(author: User, earlier_names: Iterable[str], participant: Participant) -> None:
    """Give everyone who has a conflict with one of these names the same with a participant.

    The caller holds the challenge's lock.
    """
    challenge = participant.challenge
    name_keys = [name.casefold() for name in earlier_names]
    for conflict in challenge.conflicts.filter(paper=None, name_key__in=name_keys).select_related("user"):
        _record_conflict(author, challenge, conflict.user, participant.name)


def _participants_once_known_as(challenge: Challenge, name: str) -> QuerySet[Participant]:
    """Return the participants that a tie has given what was uploaded under this name."""
    joined = challenge.submissions.filter(participant_before_tie__name_key=name.casefold())
    return challenge.participants.filter(pk__in=joined.values("participant"))


def _record_conflict(
    author: User, challenge: Challenge, reviewer: User, name: str, paper: Paper | None = None
) -> Conflict:
    """Save a conflict unless it is known, and take the work that it covers from the reviewer."""
    conflict, is_new = challenge.conflicts.get_or_create(
        user=reviewer, name_key=name.casefold(), paper=paper, defaults={"participant": name, "author": author}
    )
    if is_new:
        barred_submissions = access.own_or_conflicted_submissions(challenge, reviewer)
        Assignment.objects.filter(user=reviewer, case__revision__submission__in=barred_submissions).delete()
        _refresh_decisions(challenge, reviewer)
        AuditEntry.write(author, challenge, "conflict.declared", reviewer, about=str(conflict))
    return conflict


def doubt_about_conflict(conflict: Conflict) -> str:
    """Say that a conflict names nobody and nothing that the challenge knows, or return ""."""
    challenge = conflict.challenge
    if paper := conflict.paper:
        if paper.submissions.exists() or papers.is_listed(paper):
            return ""
        doubt = "Matches no paper yet."
        known = challenge.papers.exclude(pk=paper.pk).values_list("public_id", flat=True)
        nearest = nearest_spelling(paper.public_id, known)
    else:
        if challenge.participants.filter(name_key=conflict.name_key).exists():
            return ""
        doubt = "Matches no participant yet."
        nearest = nearest_spelling(
            conflict.participant, challenge.participants.values_list("name", flat=True)
        )
    return f"{doubt} Did you mean {nearest}?" if nearest else doubt


@transaction.atomic
def lift_conflict(user: User, conflict: Conflict) -> None:
    """Remove a conflict. An organizer lifts their own only if there is no other to do it."""
    challenge = conflict.challenge
    access.require_member(user, challenge, Role.ORGANIZER)
    access.lock_challenge(challenge)
    other_organizers = challenge.memberships.filter(role=Role.ORGANIZER).exclude(user=user)
    if conflict.user == user and other_organizers.exists():
        raise ActionError("Another organizer must lift a conflict of yours.")
    AuditEntry.write(user, challenge, "conflict.lifted", conflict.user, about=str(conflict))
    conflict.delete()
    if conflict.paper:
        papers.discard_paper_if_unused(conflict.paper)
    _refresh_decisions(challenge, conflict.user)


def _refresh_decisions(challenge: Challenge, reviewer: User) -> None:
    """Decide again the cases on which a reviewer's conflicts may bear.

    Their verdicts and their answers to leads count only where they have no conflict, and only there can they
    confirm a Falsified.
    """
    judged_by_them = Q(pk__in=reviewer.readings.values("case"))
    falsified = Q(decision__value=Verdict.Value.FALSIFIED)
    cases = Case.objects.filter(judged_by_them | falsified, revision__submission__challenge=challenge)
    refresh_derived(changes.DecisionRulesChanged(cases))
    answered = LeadAnswer.objects.filter(author=reviewer).values("lead__case__revision__submission")
    recount_answers(challenge.submissions.filter(pk__in=answered))
