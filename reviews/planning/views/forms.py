"""The forms of the bulk actions, and the terms of a plan."""

from dataclasses import asdict, fields
from typing import Any

from django import forms

from reviews.models import Membership
from reviews.planning import batches
from reviews.planning.planning import TERM_LIMITS, PlanTerms, PlanToAdopt
from reviews.web.base import Form


class PickForm(Form):
    reviews = forms.IntegerField(
        label="Reviews for each case", min_value=1, max_value=batches.MAX_REVIEWS_OF_A_PICK, initial=1
    )


class TagForm(Form):
    name = forms.CharField(label="Tag", max_length=batches.MAX_TAG_LENGTH, help_text="Such as held-out.")


class WithdrawalForm(Form):
    reason = forms.CharField(label="Why", max_length=2000, help_text="For the audit log.")


def hours_field_name(member: Membership) -> str:
    return f"hours_{member.pk}"


class TermsForm(Form):
    """The terms of a plan, with a field for each reviewer's hours."""

    minutes = forms.FloatField(label="Minutes a case", **TERM_LIMITS["minutes"])
    sample_percent = forms.IntegerField(label="Random sample, %", **TERM_LIMITS["sample_percent"])
    reserve_percent = forms.IntegerField(label="Kept for disputes, %", **TERM_LIMITS["reserve_percent"])
    seed = forms.IntegerField(label="Seed of the draw", **TERM_LIMITS["seed"])
    serious_twice = forms.BooleanField(label="Review the serious cases twice", required=False)
    assigns = forms.BooleanField(
        label="Assign the cases now, instead of leaving them unassigned", required=False
    )

    def __init__(self, reviewers: list[Membership], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.reviewers = reviewers
        for member in reviewers:
            self.fields[hours_field_name(member)] = forms.FloatField(
                label=str(member.user), **TERM_LIMITS["hours"]
            )

    @property
    def hour_fields(self) -> list[forms.BoundField]:
        return [self[hours_field_name(member)] for member in self.reviewers]

    def entered_terms(self) -> PlanTerms:
        return PlanTerms(**{field.name: self.cleaned_data[field.name] for field in fields(PlanTerms)})

    def entered_hours(self) -> dict[Membership, float]:
        return {member: self.cleaned_data[hours_field_name(member)] for member in self.reviewers}

    def describes(self, proposed: PlanToAdopt) -> bool:
        """Say whether a proposal was drawn for exactly the terms and hours that are entered."""
        if not self.is_valid():
            return False
        hours = {member.pk: hours for member, hours in self.entered_hours().items()}
        return asdict(self.entered_terms()) == proposed["terms"] and hours == dict(proposed["hours"])
