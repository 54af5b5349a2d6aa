"""Reruns of submitted code, and the runners that do them."""

from datetime import timedelta
from functools import cached_property
from typing import Self

import msgspec
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from reviews.models.cases import Case
from reviews.models.challenges import User
from reviews.models.submissions import Revision
from workspaces.models import Snapshot
from workspaces.reruns import model as rerun_model

MAX_SILENCE = timedelta(seconds=60)  # after which a runner counts as dead


class Runner(models.Model):
    """The holder of a token that can take reruns and do nothing else. Only the token's hash is kept."""

    name = models.CharField(max_length=100)
    secret_hash = models.CharField(max_length=64, unique=True)
    is_local = models.BooleanField(default=False, help_text="`serve` started it.")
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)
    seen_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True, help_text="Why its self-test failed, in its own words.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=Q(revoked_at=None), name="one_runner_per_name")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_alive(self) -> bool:
        return self.seen_at is not None and timezone.now() - self.seen_at < MAX_SILENCE


class RerunQuerySet(models.QuerySet["Rerun"]):
    """Reruns, with the filters that the whole project shares."""

    def unfinished(self) -> Self:
        """Keep those that wait or run. One of a withdrawn submission does neither until that is restored."""
        states = (Rerun.State.QUEUED, Rerun.State.RUNNING)
        return self.filter(state__in=states, revision__submission__withdrawn_at=None)

    def waiting(self) -> Self:
        """Keep those that a runner may take: the queued ones, and those whose runner has gone silent."""
        is_abandoned = Q(heartbeat__lt=timezone.now() - MAX_SILENCE)
        return self.unfinished().filter(Q(state=Rerun.State.QUEUED) | is_abandoned)

    def finished(self) -> Self:
        """Keep those that have a report."""
        return self.filter(state=Rerun.State.FINISHED)


class Rerun(models.Model):
    """One run of a confirmed plan on a revision's files. Once it has ended, it never changes."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FINISHED = "finished"
        CANCELLED = "cancelled"

    class Outcome(models.TextChoices):
        """What a report comes to. Only the first five are of a command that ended well."""

        SAME = "same", "Same results"
        DIFFERENT = "different", "Different results"
        INCOMPLETE = "incomplete", "Outputs not produced"
        FIGURES = "figures", "Only figures differ"
        UNCOMPARED = "uncompared", "Ran, with nothing to compare"
        FAILED = "failed", "The command failed"
        TIMED_OUT = "timed_out", "Timed out"
        COULD_NOT_RUN = "could_not_run", "Could not run"

    author = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    revision = models.ForeignKey(Revision, on_delete=models.PROTECT, related_name="reruns")
    cases = models.ManyToManyField(Case, related_name="reruns")  # of that revision, which share the plan
    plan_json = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    turn = models.PositiveIntegerField(default=0, help_text="How many of its author's were ahead of it.")

    # Of the runner that has it, or had it last.
    runner = models.ForeignKey(Runner, null=True, on_delete=models.PROTECT, related_name="reruns")
    lease = models.UUIDField(null=True, unique=True)  # new each time that it is handed out
    attempts = models.PositiveSmallIntegerField(default=0)
    started_at = models.DateTimeField(null=True)
    heartbeat = models.DateTimeField(null=True)
    live_log = models.TextField(blank=True, help_text="The end of the log, until there is a report.")

    # Of its end.
    ended_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    summary = models.TextField(blank=True, help_text="The outcome in a sentence.")
    compared_by_runner = models.BooleanField(default=False, help_text="Too large for the site to compare.")
    # Its report, its log and what it wrote, all under `folder`: see `reruns.rerun_files`.
    snapshot = models.ForeignKey(Snapshot, null=True, on_delete=models.PROTECT, related_name="+")
    folder = models.CharField(max_length=60, blank=True)

    objects = RerunQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Rerun {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("rerun", args=[self.pk])

    @cached_property
    def plan(self) -> rerun_model.Plan:
        return msgspec.convert(self.plan_json, rerun_model.Plan)

    @property
    def has_ended(self) -> bool:
        return self.state in (Rerun.State.FINISHED, Rerun.State.CANCELLED)

    @property
    def ended_well(self) -> bool:
        """Whether it has finished, and its command ran to its end with the exit code 0."""
        mishaps = (Rerun.Outcome.FAILED, Rerun.Outcome.TIMED_OUT, Rerun.Outcome.COULD_NOT_RUN)
        return self.state == Rerun.State.FINISHED and self.outcome not in mishaps

    @property
    def present_state(self) -> str:
        """Its state, in which one whose runner has gone silent is queued again."""
        is_silent = self.heartbeat is not None and timezone.now() - self.heartbeat > MAX_SILENCE
        return Rerun.State.QUEUED.value if is_silent and not self.has_ended else str(self.state)
