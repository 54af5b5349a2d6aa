"""Releases, the results that they make of decisions, and the words and points that they publish."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import msgspec
from django.db import models

from reviews.models.base import Record
from reviews.models.cases import Case, Verdict
from reviews.models.challenges import Challenge
from reviews.models.submissions import Submission
from reviews.scoring.released_words import Grounds, ReleasedResult, SheetLine, SheetWords


class Release(Record):
    """The moment at which pending decisions became results."""

    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="releases")
    number = models.PositiveIntegerField()
    note = models.TextField(blank=True)
    points = models.JSONField(default=dict, help_text="What each verdict earned.")
    was_blind = models.BooleanField(default=True, help_text="It has opinions only on released claims.")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["challenge", "number"], name="one_release_per_number")]

    def __str__(self) -> str:
        return f"Release {self.number}"


class ResultManager(models.Manager["Result"]):
    """The manager of results."""

    def earning_points_for(
        self, submissions: "models.QuerySet[Any] | Collection[int]"
    ) -> "models.QuerySet[Result]":
        """Return the results that earn these submissions points: on official claims, and not ended."""
        return self.filter(
            ended_by=None, case__revision__submission__in=submissions, case__claim__isnull=False
        )


class Result(models.Model):
    """A decision as it was released. It stands, whatever happens to its case, until a release ends it."""

    release = models.ForeignKey(Release, on_delete=models.PROTECT, related_name="results")
    ended_by = models.ForeignKey(
        Release, null=True, on_delete=models.PROTECT, related_name="ended", db_index=False
    )
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="results")
    value = models.CharField(max_length=20, choices=Verdict.Value)
    claim_text = models.TextField(default="", help_text="The wording that was decided.")
    verdicts = models.ManyToManyField(Verdict, related_name="+", help_text="Those that hold this value.")

    objects = ResultManager()

    def __str__(self) -> str:
        return self.get_value_display()

    @property
    def grounds(self) -> list[Grounds]:
        """Its verdicts' words as they are released, so with a mark for any that were hidden.

        This loads its submission's released sheet.
        """
        released = self.case.revision.submission.released_sheet.results_by_key.get(self.case.key)
        return released.grounds if released else []


class ReleasedSheet(models.Model):
    """What the last release says of one submission. The public pages read nothing else about it.

    A sheet that is not shown only adds to the totals. Its participant and paper are copies, not relations,
    as they may be merged away before the next release.
    """

    submission = models.OneToOneField(
        Submission, primary_key=True, on_delete=models.CASCADE, related_name="released_sheet"
    )
    challenge = models.ForeignKey(Challenge, on_delete=models.PROTECT, related_name="+", db_index=False)
    participant_id = models.BigIntegerField(db_index=True)
    paper_id = models.BigIntegerField(null=True, db_index=True)
    is_shown = models.BooleanField(default=False, help_text="It has a result or an opinion for the public.")
    counts = models.BooleanField(default=False, help_text="Toward its participant's points.")

    # The figures, which mean what those of a `ListedSubmission` do.
    claims = models.PositiveIntegerField(default=0)
    released = models.PositiveIntegerField(default=0)
    released_points = models.IntegerField(default=0)
    judged = models.PositiveIntegerField(default=0)
    judge_points = models.IntegerField(default=0)
    judge_points_on_older_claims = models.IntegerField(default=0)
    open_judged = models.PositiveIntegerField(default=0)
    open_judge_points = models.IntegerField(default=0)

    participant_name = models.CharField(max_length=200, blank=True)
    title = models.CharField(max_length=300, blank=True)
    paper_public_id = models.CharField(max_length=200, blank=True)
    paper_title = models.CharField(max_length=300, blank=True)
    model = models.CharField(max_length=200, blank=True, help_text="The one whose opinions it shows.")
    not_counted = models.CharField(max_length=100, blank=True, help_text="Why another submission counts.")
    verdict_counts = models.JSONField(default=dict, help_text="How many public results have each value.")
    content = models.JSONField(default=dict, help_text="A `SheetWords`.")

    def __str__(self) -> str:
        return f"{self.participant_name}: {self.title}"

    @cached_property
    def words(self) -> SheetWords:
        """Its content, parsed. Pass it to `set_words` after a change."""
        return msgspec.convert(self.content, SheetWords)

    @property
    def shows_opinions(self) -> bool:
        """Whether it holds any opinion of a model's."""
        return bool(self.words.older_opinions) or any(line.opinion for line in self.lines)

    def set_words(self, words: SheetWords) -> None:
        """Replace its content, for the caller to save."""
        self.content = msgspec.to_builtins(words)
        self.words = words

    @property
    def lines(self) -> list[SheetLine]:
        return self.words.lines

    @property
    def results_by_key(self) -> dict[str, ReleasedResult]:
        """Its results, by their cases' keys."""
        return {line.key: line.result for line in self.lines if line.result}

    @property
    def has_words(self) -> bool:
        """Whether anyone reads it: the public, or its submitter for a result on a target of their own."""
        return self.is_shown or bool(self.content.get("lines"))

    @property
    def stored_values(self) -> list[object]:
        """The value of each of its columns. Two sheets say the same if these are equal."""
        return [getattr(self, column.attname) for column in self._meta.concrete_fields]


class HiddenText(Record):
    """Words that an organizer took off the released results. They stay off through later releases."""

    class Kind(models.TextChoices):
        TITLE = "title", "The submission's title"
        PARTICIPANT = "participant", "The participant's name"
        PAPER = "paper", "The paper's title or id"
        CLAIM = "claim", "A claim's wording"
        REASONS = "reasons", "A reviewer's reasons"
        ANSWER = "answer", "The submitter's answer"

    submission = models.ForeignKey(Submission, on_delete=models.CASCADE, related_name="hidden_texts")
    kind = models.CharField(max_length=20, choices=Kind)
    words = models.TextField()

    def __str__(self) -> str:
        return self.get_kind_display()
