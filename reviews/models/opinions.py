"""What models made of claims and rubric items. None of it counts as a person's verdict or grade."""

from django.db import models

from reviews.models.base import Record
from reviews.models.challenges import Challenge
from reviews.models.exchanges import Exchange
from reviews.models.submissions import Revision, Submission


class Assessment(Record):
    """One model's reading of one submission. Its author is whoever loaded, asked for or filed it."""

    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="assessments")
    submission = models.ForeignKey(
        Submission,
        null=True,
        on_delete=models.PROTECT,
        related_name="assessments",
        help_text="Empty until its Space is imported.",
    )
    space_id = models.CharField(max_length=300, blank=True, db_index=True, help_text="Lower case.")
    model = models.CharField(max_length=200, blank=True)
    judged_at = models.DateTimeField(null=True)
    commit = models.CharField(max_length=64, blank=True, help_text="Of the Space, when it was judged.")
    overall = models.TextField(blank=True)
    quality = models.CharField(max_length=20, blank=True)
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Of a loaded record's content.")
    revision = models.ForeignKey(
        Revision,
        null=True,
        on_delete=models.PROTECT,
        related_name="assessments",
        help_text="What was read, if the model was asked here. Empty for a loaded record.",
    )
    prompt_version = models.CharField(max_length=40, blank=True)
    is_filed = models.BooleanField(
        default=False, db_default=False, help_text="Its author's agent sent it through the API."
    )

    class Meta:
        # With one column each, SQLite would start from the challenge or from all that have no revision.
        indexes = [
            models.Index(fields=["challenge", "space_id"]),
            models.Index(fields=["submission", "revision"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["challenge", "fingerprint"],
                condition=~models.Q(fingerprint=""),
                name="one_assessment_per_record",
            ),
            models.UniqueConstraint(
                fields=["revision", "model", "prompt_version"],
                condition=models.Q(is_filed=False),
                name="one_assessment_per_model_and_prompt",
            ),
            models.UniqueConstraint(
                fields=["revision", "model", "author"],
                condition=models.Q(is_filed=True),
                name="one_filed_assessment_per_model_and_author",
            ),
        ]

    def __str__(self) -> str:
        return self.model or "an unnamed model"

    @property
    def is_loaded(self) -> bool:
        """Whether it came from a file of judge records, and not from asking a model here."""
        return self.revision_id is None


class Reasoned(models.Model):
    """What a model made of one question. A loaded opinion has no exchange and no quotations."""

    value = models.CharField(max_length=20, blank=True, help_text="What it counts as; empty for nothing.")
    said = models.CharField(max_length=60, blank=True, help_text="The model's word, if it counts as another.")
    reasons = models.TextField(blank=True)
    exchange = models.ForeignKey(Exchange, null=True, on_delete=models.PROTECT, related_name="+")
    citations = models.JSONField(default=list, help_text="Each has its locator (at) and a quotation (text).")
    misquotations = models.JSONField(default=list, help_text="Each has its text, and why it does not count.")
    unsupported = models.BooleanField(default=False, help_text="None of its quotations is true.")

    class Meta:
        abstract = True


class Opinion(Reasoned):
    """A model's verdict on one wording of a claim. It is never a decision."""

    assessment = models.ForeignKey(Assessment, on_delete=models.PROTECT, related_name="opinions")
    position = models.PositiveIntegerField()
    claim_text = models.TextField()

    class Meta:
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return self.value.capitalize() or "No verdict"


class ItemOpinion(Reasoned):
    """A model's Pass or Fail on one item of a rubric, asked for here. It is never a person's grade."""

    revision = models.ForeignKey(Revision, on_delete=models.PROTECT, related_name="item_opinions")
    model = models.CharField(max_length=200)
    prompt_version = models.CharField(max_length=40)
    item_key = models.CharField(max_length=16)
    is_scored = models.BooleanField(default=False, help_text="A machine grading has taken it in.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.value.capitalize() or "No grade"
