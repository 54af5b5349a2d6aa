"""Leads: what a model says may be wrong with a case, and what people made of that."""

import uuid

from django.db import models

from reviews.models.base import Record
from reviews.models.cases import Case


class Lead(models.Model):
    """One point about a claim, however many models made it. Its words are in its filings."""

    class State(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        DISMISSED = "dismissed"

    # Numbers in a row would tell a blind reviewer of the leads that they may not see.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="+", help_text="Its first.")
    state = models.CharField(
        max_length=10, choices=State, default=State.OPEN, help_text="Derived from all its answers."
    )

    def __str__(self) -> str:
        return f"Lead on {self.case}"


class LeadFiling(Record):
    """One model's wording of a lead on one case. Its author holds the token, or asked the model."""

    lead = models.ForeignKey(Lead, on_delete=models.CASCADE, related_name="filings")
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="lead_filings")
    model = models.CharField(max_length=200, help_text="As its caller names it.")
    text = models.TextField()
    citations = models.JSONField(help_text="Each has its locator (at) and a quotation (text).")
    carried_from = models.PositiveIntegerField(
        null=True, help_text="The number of the earlier revision on which it was filed, if it is a copy."
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text


class LeadAnswer(Record):
    """A person's word on a lead. Their last one counts, and `open` takes back the one before."""

    lead = models.ForeignKey(Lead, on_delete=models.CASCADE, related_name="answers")
    value = models.CharField(max_length=10, choices=Lead.State)

    def __str__(self) -> str:
        return self.get_value_display()
