"""Narrow rows that lists and counts scan in place of the wide ones. `cases.listing` derives them."""

from typing import Any

from django.db import models

from reviews.models.cases import Case
from reviews.models.challenges import Challenge
from reviews.models.papers import Claim, ClaimEntry, Paper
from reviews.models.submissions import Participant, Revision, Submission

# The options of a foreign key that is only a copy: no constraint, no reverse relation and no cascade.
_COPY: dict[str, Any] = {"on_delete": models.DO_NOTHING, "related_name": "+", "db_constraint": False}

# Has the bit of every reason that any reader may know of. An index on it finds the few cases that have one.
ANY_RANK = models.F("open_rank").bitor(models.F("blind_rank"))


class ListedCase(models.Model):
    """A present case of a submission that is not withdrawn."""

    case = models.OneToOneField(Case, primary_key=True, on_delete=models.CASCADE, related_name="+")
    challenge = models.ForeignKey(Challenge, db_index=False, **_COPY)
    submission = models.ForeignKey(Submission, **_COPY)
    participant = models.ForeignKey(Participant, db_index=False, **_COPY)
    paper = models.ForeignKey(Paper, null=True, db_index=False, **_COPY)
    claim = models.ForeignKey(Claim, null=True, db_index=False, **_COPY)
    entry = models.ForeignKey(ClaimEntry, null=True, **_COPY)
    position = models.PositiveIntegerField()

    state = models.CharField(max_length=10, help_text="The decision's, or unreviewed.")
    value = models.CharField(max_length=20, blank=True, help_text="Once it is decided.")
    released = models.BooleanField()
    opinion = models.CharField(max_length=20, blank=True)  # the case's `judge_verdict`
    # Which way the case leans: people's decision or, until there is one, the model's opinion. Triage
    # compares it between submissions, to find claims that one verified and another falsified.
    lean = models.CharField(max_length=20, blank=True, help_text="The value, else the opinion.")
    # A rank has one bit for each reason to look at the case: see `scoring.reasons`.
    blind_rank = models.PositiveIntegerField(help_text="For someone who may see no verdict or opinion.")
    open_rank = models.PositiveIntegerField()  # for someone who may see both

    class Meta:
        # None starts with the challenge: SQLite takes any such index for a narrow one, and prefers it.
        indexes = [
            models.Index(
                name="listed_case_by_state",
                fields=["state", "released", "open_rank", "challenge", "submission"],
            ),
            models.Index(ANY_RANK, name="listed_case_by_rank"),
            models.Index(name="listed_case_by_paper", fields=["paper", "state"]),
            models.Index(
                name="listed_case_by_lean",
                fields=["lean", "claim", "challenge", "submission", "released", "case", "open_rank"],
            ),
        ]
        constraints = [
            # Only an index, which says whether a case is listed in a challenge without reading its row.
            # SQLite prefers it to the primary key's only if it is unique too.
            models.UniqueConstraint(models.F("case"), models.F("challenge"), name="listed_case_in_challenge"),
        ]

    def __str__(self) -> str:
        return f"{self.case} of {self.submission}"


class ListedSubmission(models.Model):
    """A submission, with figures from its latest revision. Of a withdrawn one, all figures are 0."""

    submission = models.OneToOneField(
        Submission, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    revision = models.ForeignKey(Revision, **_COPY)
    challenge = models.ForeignKey(Challenge, db_index=False, **_COPY)
    participant = models.ForeignKey(Participant, db_index=False, **_COPY)
    paper = models.ForeignKey(Paper, null=True, **_COPY)
    withdrawn = models.BooleanField()
    gate_fails = models.BooleanField()
    missed_anchor = models.BooleanField()

    # How far the review is, on all its present cases.
    cases = models.PositiveIntegerField(default=0)
    cases_reviewed = models.PositiveIntegerField(default=0)
    cases_decided = models.PositiveIntegerField(default=0)

    # The leaderboard's figures, on official claims. "Judge" is the model whose opinions count, and "open"
    # figures are the part of them that may be shown to everyone.
    claims = models.PositiveIntegerField(default=0)
    decided = models.PositiveIntegerField(default=0)
    points = models.IntegerField(default=0)
    released = models.PositiveIntegerField(default=0)
    released_points = models.IntegerField(default=0)
    judged = models.PositiveIntegerField(default=0)
    judge_points = models.IntegerField(default=0)
    judge_points_on_older_claims = models.IntegerField(default=0)
    open_judged = models.PositiveIntegerField(default=0, help_text="Opinions on claims with a result.")
    open_judge_points = models.IntegerField(default=0)
    is_judged = models.BooleanField(default=False)
    judged_at = models.DateTimeField(null=True)

    # Whether the row is as it was when it was added to a `ListedParticipant`, and to whose it was added.
    is_summed = models.BooleanField(default=False)
    summed_for = models.ForeignKey(Participant, null=True, db_index=False, **_COPY)

    class Meta:
        indexes = [
            models.Index(
                name="listed_submission_by_entrant", fields=["participant", "paper", "challenge", "withdrawn"]
            ),
            models.Index(
                name="listed_submission_unsummed", fields=["challenge"], condition=models.Q(is_summed=False)
            ),
        ]

    def __str__(self) -> str:
        return str(self.submission)


class ListedParticipant(models.Model):
    """The leaderboard's sums over a participant's submissions that count.

    It holds only while each of their listed submissions `is_summed`: see `results.participant_sums`.
    """

    participant = models.OneToOneField(Participant, primary_key=True, **_COPY)
    challenge = models.ForeignKey(Challenge, db_index=False, **_COPY)

    submissions = models.PositiveIntegerField()
    claims = models.PositiveIntegerField()
    decided = models.PositiveIntegerField()
    points = models.IntegerField()
    released = models.PositiveIntegerField()
    released_points = models.IntegerField()
    judged = models.PositiveIntegerField()
    judge_points = models.IntegerField()
    judge_points_on_older_claims = models.IntegerField()

    def __str__(self) -> str:
        return str(self.participant)
