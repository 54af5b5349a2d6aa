"""Read the audit log."""

import json

from django.db.models import Q, QuerySet

from reviews import access
from reviews.models import AuditEntry, Membership, Role

# The other actions read well enough as they are named.
_ACTION_LABELS = {
    "batch.assign": "Cases assigned",
    "batch.pick": "Cases added to the plan",
    "batch.plan": "Plan adopted",
    "batch.restore": "Submissions restored",
    "batch.return": "Cases unassigned",
    "batch.tag": "Submissions tagged",
    "batch.undone": "Bulk action undone",
    "batch.untag": "Tag removed",
    "batch.withdraw": "Submissions withdrawn",
    "paper.pdf": "Paper's PDF attached",
    "submission.paper": "Submission's paper set",
    "submission.write_up": "Submission's write-up chosen",
}


def audit_entries_for(member: Membership) -> QuerySet[AuditEntry]:
    """Return the entries that an organizer may read.

    Entries name reviewers and their verdicts, so those about the organizer's own work or their conflicts
    are left out.
    """
    access.require_member(member.user, member.challenge, Role.ORGANIZER)
    barred_submissions = access.own_or_conflicted_submissions(member.challenge, member.user)
    return member.challenge.audit_entries.exclude(submission__in=barred_submissions)


def search_audit_entries(
    entries: QuerySet[AuditEntry], query: str, actions: list[str]
) -> QuerySet[AuditEntry]:
    """Return the entries that show every word of `query`. `actions` are those that occur among them."""
    for word in query.split():
        matching_actions = [
            action for action in actions if word.casefold() in action_label(action).casefold()
        ]
        escaped_word = json.dumps(word)[1:-1]  # SQLite holds accented letters as JSON's escapes
        by_agent = Q(by_agent=True) if word.casefold() == "agent" else Q()
        entries = entries.filter(
            Q(action__in=matching_actions)
            | by_agent
            | Q(author__name__icontains=word)
            | Q(submission__title__icontains=word)
            | Q(submission__participant__name__icontains=word)
            | Q(details__icontains=word)
            | Q(details__icontains=escaped_word)
        )
    return entries


def action_label(action: str) -> str:
    """Return the words in which the log shows an action: "Member joined" for `member.joined`."""
    return _ACTION_LABELS.get(action) or action.replace(".", " ").replace("_", " ").capitalize()
