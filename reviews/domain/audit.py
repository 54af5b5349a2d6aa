"""Read the audit log."""

from django.db.models import QuerySet

from reviews.domain import access
from reviews.models import AuditEntry, Membership, Role

# The other actions read well enough as they are named.
_WORDS = {
    "batch.assign": "Cases assigned",
    "batch.pick": "Cases added to the plan",
    "batch.plan": "Plan adopted",
    "batch.restore": "Submissions restored",
    "batch.return": "Cases returned to the pool",
    "batch.tag": "Submissions tagged",
    "batch.undone": "Bulk action undone",
    "batch.untag": "Tag removed",
    "batch.withdraw": "Submissions withdrawn",
    "paper.pdf": "Paper's PDF attached",
    "submission.paper": "Submission's paper set",
}


def entries_for(member: Membership) -> QuerySet[AuditEntry]:
    """Entries name reviewers and their verdicts, so an organizer's conflicts are left out."""
    access.require(member.user, member.challenge, Role.ORGANIZER)
    close = member.challenge.submissions.filter(access.too_close(member.user))
    return member.challenge.audit_entries.exclude(submission__in=close)


def words_for(action: str) -> str:
    return _WORDS.get(action) or action.replace(".", " ").replace("_", " ").capitalize()
