from django.db import models
from django.urls import reverse

from reviews.models.challenges import Challenge, User
from workspaces.models import Snapshot


class Job(models.Model):
    """Background work. This row is the truth, with or without a broker."""

    class Kind(models.TextChoices):
        ATTACH = "attach"
        DIGEST = "digest"
        DRAFT = "draft"
        IMPORT = "import"
        INVITE = "invite"
        JUDGE = "judge"
        PURGE = "purge"
        REFRESH = "refresh"
        REPORT = "report"
        REPORTS = "reports"
        SUMMARY = "summary"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="jobs")
    author = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    title = models.CharField(max_length=300)
    payload = models.JSONField()
    group = models.UUIDField(null=True, db_index=True, help_text="Shared by imports that were sent together.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    heartbeat = models.DateTimeField(null=True)
    step = models.CharField(max_length=300, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    leftovers = models.ForeignKey(
        Snapshot,
        null=True,
        on_delete=models.PROTECT,
        related_name="+",
        help_text="Files outside every workspace.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def finished(self) -> bool:
        return self.state in (self.State.DONE, self.State.FAILED)
