"""A challenge's log of who did what."""

from django.db import models

from reviews.models.agency import is_agent_acting
from reviews.models.base import Record
from reviews.models.cases import Case
from reviews.models.challenges import Challenge, User
from reviews.models.submissions import Submission
from workspaces.text.strings import one_line

_MAX_DETAIL_LENGTH = 160


class AuditEntry(Record):
    """One line of a challenge's audit log. Make one with `write`."""

    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="audit_entries")
    submission = models.ForeignKey(Submission, null=True, on_delete=models.PROTECT, related_name="+")
    action = models.CharField(max_length=60)
    subject = models.CharField(max_length=100, help_text="A model's name and a primary key.")
    details = models.JSONField(default=dict)
    by_agent = models.BooleanField(default=False, db_default=False, help_text="The author's agent did it.")

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    @property
    def summary(self) -> str:
        """The details on one line, without the empty ones and the case's id."""
        phrases = []
        for name, value in self.details.items():
            if name != "case" and value not in ("", []):
                phrases.append(f"{name.replace('_', ' ')}: {one_line(str(value), _MAX_DETAIL_LENGTH)}")
        return " · ".join(phrases)

    @classmethod
    def write(
        cls, author: User, challenge: Challenge, action: str, subject: models.Model, **details: object
    ) -> None:
        """Log that `author` did `action` to `subject`."""
        cls.unsaved(author, challenge, action, subject, **details).save()

    @classmethod
    def unsaved(
        cls, author: User, challenge: Challenge, action: str, subject: models.Model, **details: object
    ) -> "AuditEntry":
        """Return the entry that `write` would save, for a caller that saves many at once.

        The entry is filed under the submission that the subject belongs to, if any. If it belongs to a case,
        the claim's number is added to the details.
        """
        owner: object = subject
        for parent in ("case", "revision", "submission"):  # climb as far as these relations lead
            owner = getattr(owner, parent, None) or owner
            if isinstance(owner, Case):
                details = {"claim": owner.position, **details}
        return cls(
            author=author,
            challenge=challenge,
            submission=owner if isinstance(owner, Submission) else None,
            action=action,
            subject=f"{subject._meta.model_name}:{subject.pk}",
            details=details,
            by_agent=is_agent_acting(),
        )
