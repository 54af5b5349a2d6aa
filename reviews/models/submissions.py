"""Participants, their submissions, and the revisions of each."""

from functools import cached_property
from typing import Any

import msgspec
from django.db import models
from django.urls import reverse

from reviews.compiled_queries import compiled_query
from reviews.models.challenges import Challenge, User
from reviews.models.jobs import Job
from reviews.models.papers import ClaimList, Paper
from workspaces.evidence.model import Target
from workspaces.models import Workspace


class Participant(models.Model):
    """Who submits. One with an account is never confused with a name that an organizer typed."""

    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="participants")
    name = models.CharField(max_length=200)
    name_key = models.CharField(max_length=600, default="", help_text="In lower case, to match conflicts.")
    key = models.CharField(max_length=620)  # made from an account's id or from a name, with a prefix for each
    user = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenge", "key"], name="one_participant_per_key")]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.name_key = self.name.casefold()
        super().save(*args, **kwargs)

    @staticmethod
    def key_of_account(user: User) -> str:
        """Return the key of the participant that stands for a person's account."""
        return f"user:{user.pk}"


class Submission(models.Model):
    """One participant's attempt at one paper."""

    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="submissions")
    participant = models.ForeignKey(Participant, on_delete=models.PROTECT, related_name="submissions")
    paper = models.ForeignKey(Paper, null=True, on_delete=models.PROTECT, related_name="submissions")
    space_id = models.CharField(max_length=300, blank=True, help_text="Lower case. Never from a submitter.")
    # Where its work lies, by which a later import knows it. Both are empty for the one work of an upload.
    repository = models.CharField(max_length=300, blank=True, help_text="Lower case: host/owner/name.")
    folder = models.CharField(max_length=1000, blank=True, help_text="In the repository or the upload.")
    origin = models.JSONField(default=dict)  # how to import it again: a `WorkOrigin`
    title = models.CharField(max_length=300)
    domain = models.CharField(max_length=200, blank=True, help_text="The benchmark's field of research.")
    created_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True, help_text="It then counts nowhere, and nobody opens it.")
    purged_at = models.DateTimeField(null=True, help_text="Its files are then gone for good.")
    # These two are set while its uploader's account is tied to a named participant: see `people.merging`.
    participant_before_tie = models.ForeignKey(
        Participant, null=True, on_delete=models.PROTECT, related_name="+"
    )
    gives_way = models.BooleanField(
        default=False, help_text="Another of the participant's on the same paper counts first."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["challenge", "space_id"],
                condition=~models.Q(space_id=""),
                name="one_submission_per_space",
            )
        ]
        indexes = [models.Index(fields=["repository"], name="submissions_by_repository")]

    def __str__(self) -> str:
        return f"{self.participant}: {self.title}"

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def latest(self) -> "Revision":
        """Its newest revision. Each use makes a query."""
        return self.revisions.select_related("workspace__snapshot").get(is_latest=True)

    @cached_property
    def conflicted_user_ids(self) -> set[int]:
        """The ids of the people who have a conflict with it."""
        return set(_conflicted_user_ids(self.challenge_id, self.participant.name_key, self.paper_id))

    def lock(self) -> None:
        """Lock its row until the transaction ends, and read it again.

        Whoever changes its cases, verdicts or reports holds this lock.
        """
        self.refresh_from_db(from_queryset=Submission.objects.select_for_update(no_key=True))
        vars(self).pop("conflicted_user_ids", None)


@compiled_query
def _conflicted_user_ids(challenge_id: int, name_key: str, paper_id: int | None) -> models.QuerySet[Any]:
    with_participant = models.Q(paper=None, name_key=name_key)
    with_paper = models.Q(paper=paper_id, paper__isnull=False)
    conflicts = Challenge(pk=challenge_id).conflicts.filter(with_participant | with_paper)
    return conflicts.values_list("user", flat=True)


class SubmissionTag(models.Model):
    """An organizer's word for a group of submissions, such as "held-out"."""

    submission = models.ForeignKey(Submission, on_delete=models.CASCADE, related_name="tags")
    name = models.CharField(max_length=60, help_text="Lower case.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["submission", "name"], name="one_tag_per_name")]

    def __str__(self) -> str:
        return self.name


class Revision(models.Model):
    """One upload of a submission's files. Its cases, findings and observations belong to it alone."""

    submission = models.ForeignKey(Submission, on_delete=models.PROTECT, related_name="revisions")
    number = models.PositiveIntegerField()
    is_latest = models.BooleanField(default=True)
    workspace = models.ForeignKey(Workspace, on_delete=models.PROTECT, related_name="+")
    job = models.ForeignKey(Job, on_delete=models.PROTECT, related_name="revisions")
    space_id = models.CharField(max_length=300, blank=True, help_text="If it was fetched from the Hub.")
    space_commit = models.CharField(max_length=64, blank=True)
    git = models.JSONField(default=dict)  # if it was fetched from a repository: a `GitProvenance`
    created_at = models.DateTimeField(auto_now_add=True)

    # Derived, so that lists need not open the evidence. Empty where there is no such thing.
    claim_list = models.ForeignKey(ClaimList, null=True, on_delete=models.PROTECT, related_name="+")
    trace_account = models.JSONField(default=dict)  # what its traces add up to: a `TraceAccount`
    gate_recorded = models.BooleanField(null=True)  # whether the agent says that its completion gate passed
    gate_result = models.CharField(max_length=10, blank=True)  # the outcome of that gate, checked again
    anchor_counts = models.JSONField(default=dict)  # how many observations have each outcome
    extra_targets = models.JSONField(default=list)  # that the reader does not give: see `cases.extra_targets`
    origins_sha256 = models.CharField(max_length=64, blank=True, default="")  # see `cases.origins`
    checked = models.BooleanField(default=False)  # whether its findings are up to date
    signature = models.BinaryField(default=b"", help_text="Of its text, for finding near-identical ones.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["submission", "number"], name="one_revision_per_number"),
            models.UniqueConstraint(
                fields=["submission"], condition=models.Q(is_latest=True), name="one_latest_revision"
            ),
        ]

    def __str__(self) -> str:
        return f"revision {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("revision", args=[self.pk])

    def with_later_ones(self) -> list["Revision"]:
        """Return this revision and those after it, on which people's work here also bears."""
        stored, *later = _revisions_from(self.submission_id, self.number)
        self.catch_up_with(stored)
        for revision in later:
            revision.submission = self.submission
        return [self, *later]

    def catch_up_with(self, stored: "Revision") -> None:
        """Take the write-up and targets from a copy that was read under the submission's lock.

        Someone may have changed them since this one was loaded. If not, its loaded evidence is kept.
        """
        self.workspace_id = stored.workspace_id
        self.extra_targets = stored.extra_targets

    @property
    def linkable(self) -> dict[str, Target]:
        """All that its cases can link to, by id: the reader's targets and pages, then the extra targets."""
        from_reader = self.workspace.evidence.linkable
        if not self.extra_targets:
            return from_reader
        extra = msgspec.convert(self.extra_targets, list[Target])
        return from_reader | {target.id: target for target in extra}


@compiled_query
def _revisions_from(submission_id: int, number: int) -> models.QuerySet[Revision]:
    return Revision.objects.filter(submission=submission_id, number__gte=number).order_by("number")
