"""Tokens and rate limits for the API, and what keeps a repeated request from being done twice."""

from django.db import models
from django.utils import timezone

from reviews.models.challenges import User
from reviews.models.jobs import Job


class Token(models.Model):
    """A secret that lets a script act as one person. Only its hash is kept."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    secret_hash = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4, help_text="Its last characters, to tell it from the others.")
    read_only = models.BooleanField(default=False)
    is_agent = models.BooleanField(
        default=False, db_default=False, help_text="It can do nothing that needs a person."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, help_text="Empty if it lasts until it is revoked.")
    used_on = models.DateField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def has_all_rights(self) -> bool:
        """Whether it can do all that its holder can."""
        return not (self.read_only or self.is_agent)


class Allowance(models.Model):
    """How many API requests a person has made in one minute. It is a row so that every process shares it."""

    user = models.OneToOneField(User, on_delete=models.CASCADE, related_name="+")
    minute = models.PositiveIntegerField(default=0, help_text="Since 1970.")
    requests = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.requests} by {self.user}"


class RetryKey(models.Model):
    """A client's name for one upload, so that sending it again starts no second job."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(max_length=200)
    fingerprint = models.CharField(max_length=64, help_text="Of the file and all that was sent with it.")
    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_upload_per_key")]

    def __str__(self) -> str:
        return self.key


class FormReceipt(models.Model):
    """That a form was sent, so that sending it again does nothing. `reviews.web.receipts` explains it."""

    digest = models.CharField(max_length=64, primary_key=True, help_text="Of the form and all that it sent.")
    form_digest = models.CharField(max_length=64, db_index=True, help_text="Of the form alone.")
    sent_at = models.DateTimeField(db_index=True)
    answer = models.TextField(null=True, help_text="Encrypted. Null until there is one.")  # noqa: DJ001

    def __str__(self) -> str:
        return self.digest
