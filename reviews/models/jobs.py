"""The queue of background work. `reviews.jobs` runs it."""

from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from reviews.models.challenges import Challenge, User
from workspaces.models import Snapshot


class JobQuerySet(models.QuerySet["Job"]):
    """Jobs, with filters by how far they are."""

    def unfinished(self) -> Self:
        return self.filter(state__in=Job.UNFINISHED)

    def failed(self) -> Self:
        """Keep those that failed, in whole or in part."""
        return self.filter(Q(state=Job.State.FAILED) | Job.FAILED_IN_PART)

    def failed_by_themselves(self) -> Self:
        """Keep those that failed without being cancelled, which are the ones to try again in bulk."""
        return self.failed().exclude(state=Job.State.FAILED, cancel_requested=True)

    def lapsed(self) -> Self:
        """Keep those that nobody has worked on lately, or whose postponement is over."""
        now = timezone.now()
        return self.filter(Q(heartbeat__lt=now - Job.LEASE) | Q(run_after__lte=now))

    def claimable(self) -> Self:
        """Keep those that a process may start, or take over."""
        return self.filter(state=Job.State.QUEUED) | self.filter(state=Job.State.RUNNING).lapsed()

    def at_work(self) -> Self:
        """Keep those that a living process is working on."""
        return self.filter(state=Job.State.RUNNING, heartbeat__gte=timezone.now() - Job.LEASE)

    def still_claimed(self, job: "Job") -> Self:
        """Keep this job's row, unless this process stalled past its lease and another has claimed it."""
        return self.filter(pk=job.pk, attempts=job.attempts)

    def with_upload(self) -> Self:
        """Keep those that were given an uploaded file."""
        return self.filter(payload__has_key="upload")


class Job(models.Model):
    """Background work. This row is the truth, with or without a broker.

    Read and write its payload and result through its `JobKind`, which knows their types.
    """

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    UNFINISHED = (State.QUEUED, State.RUNNING)
    FAILED_IN_PART = Q(state=State.DONE, failed_in_part=True)
    # How long after its last heartbeat a running job is taken for abandoned.
    LEASE = timedelta(seconds=45)

    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="jobs")
    author = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    by_agent = models.BooleanField(default=False, db_default=False, help_text="An agent started it.")
    kind = models.CharField(max_length=20, help_text="The name of its JobKind.")
    title = models.CharField(max_length=300)
    payload = models.JSONField()
    group = models.UUIDField(null=True, db_index=True, help_text="Shared by imports that were sent together.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    started_at = models.DateTimeField(null=True, help_text="When a worker last took it.")
    heartbeat = models.DateTimeField(null=True)
    run_after = models.DateTimeField(null=True, help_text="If an outage postponed it: when it is due again.")
    runs_alone = models.BooleanField(default=False, db_default=False, help_text="No other may start now.")
    cancel_requested = models.BooleanField(default=False, db_default=False)
    step = models.CharField(max_length=300, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    result = models.JSONField(default=dict)
    failed_in_part = models.BooleanField(default=False, db_default=False, help_text="As its result says.")
    error = models.TextField(blank=True)
    leftovers = models.ForeignKey(
        Snapshot,
        null=True,
        on_delete=models.PROTECT,
        related_name="+",
        help_text="Files outside every workspace.",
    )
    # What counts towards a submitter's quota.
    upload_bytes = models.PositiveBigIntegerField(default=0, db_default=0, help_text="While that is kept.")
    stored_bytes = models.PositiveBigIntegerField(default=0, db_default=0, help_text="Added to the store.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title.removesuffix(".tar")  # a folder arrives packed as NAME.tar

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def has_failed(self) -> bool:
        """Whether it failed, in whole or in part."""
        return self.state == self.State.FAILED or (self.state == self.State.DONE and self.failed_in_part)

    @property
    def was_cancelled(self) -> bool:
        """Whether it ended because someone asked. Its state is then "failed"."""
        return self.state == self.State.FAILED and self.cancel_requested

    @property
    def upload_name(self) -> str:
        """The name that its upload is kept under, or "" if it was given none."""
        return str(self.payload.get("upload", ""))
