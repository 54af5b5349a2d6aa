"""The forms for papers, claims and anchors."""

from typing import Any

from django import forms

from reviews.models import Anchor, ClaimEntry
from reviews.papers.anchors_file import ANCHOR_COLUMNS, AnchorError, read_anchor
from reviews.papers.sheets import SHEET_KINDS
from reviews.scoring.anchors import COMPARATORS, MEASURES, AnchorSpec
from reviews.web.base import Form
from reviews.web.edit_forms import EditForm
from workspaces.text.numbers import SYMBOLS
from workspaces.text.strings import one_line

_MAX_CLAIM_LENGTH_IN_MENU = 70


class PaperForm(EditForm):
    title = forms.CharField(max_length=300, required=False)
    ids = forms.CharField(
        max_length=2000,
        help_text="arXiv and OpenReview ids, separated by commas. Adding another paper's id merges the two.",
    )
    pdf = forms.FileField(label="PDF", required=False, help_text="Reviewers can open it beside the evidence.")


class VersionForm(Form):
    """What every edit of something versioned carries."""

    reason = forms.CharField(
        label="Why it changes",
        max_length=2000,
        required=False,
        help_text="Kept in the history with your name.",
    )
    seen_version = forms.IntegerField(widget=forms.HiddenInput)


class AnchorForm(VersionForm):
    """One anchor, read as a row of an anchors file is. Once the form is valid, `spec` has the result."""

    id = forms.CharField(label="Id", help_text="A short name that stays the same across versions.")
    label = forms.CharField(required=False, help_text="What is measured, in words.")
    claim = forms.ChoiceField(
        required=False, help_text="With none, it shows on each claim whose evidence has the metric."
    )
    metric = forms.CharField(
        required=False,
        help_text="The value's name in the result files, such as error, or results.json:error for one file. "
        "Left empty, a reviewer picks the value for each submission.",
    )
    measure = forms.ChoiceField(choices=[(name, name.replace("_", " ").capitalize()) for name in MEASURES])
    reference = forms.CharField(
        required=False, help_text="The paper's value, if the measure is an error from it."
    )
    comparator = forms.ChoiceField(choices=[(name, SYMBOLS[name]) for name in COMPARATORS])
    threshold = forms.CharField(help_text="Such as 0.01 or 1%.")
    source = forms.CharField(required=False, help_text="Where the threshold comes from.")
    seen_claims = forms.IntegerField(required=False, widget=forms.HiddenInput)  # the version of their list
    field_order = list(ANCHOR_COLUMNS)

    spec: AnchorSpec

    def __init__(self, *args: Any, anchor: Anchor | None, claims: list[ClaimEntry], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        claim_choices = [
            (entry.position, f"{entry.position}. {one_line(entry.text, _MAX_CLAIM_LENGTH_IN_MENU)}")
            for entry in claims
        ]
        claim_field = self.fields["claim"]
        assert isinstance(claim_field, forms.ChoiceField)
        claim_field.choices = [("", "None"), *claim_choices]
        if anchor:
            self.fields["id"].disabled = True
        else:
            del self.fields["reason"]

    def clean(self) -> dict[str, Any]:
        try:
            self.spec = read_anchor(self.cleaned_data)
        except AnchorError as error:
            for field_name, problem in error.problems.items():
                if field_name not in self.errors:
                    self.add_error(field_name, f"{problem[0].upper()}{problem[1:]}.")
        return self.cleaned_data


class SheetForm(Form):
    """A file of claims or anchors, to be previewed."""

    kind = forms.ChoiceField(
        label="The file holds",
        choices=[
            ("", "Claims or anchors, as its columns show"),
            *((kind, kind.capitalize()) for kind in SHEET_KINDS),
        ],
        required=False,
    )
    file = forms.FileField(help_text="CSV or xlsx; for claims, the ICML 2026 challenge's JSON too.")
    paper_id = forms.CharField(
        label="Paper", max_length=200, required=False, help_text="Only if the file names none."
    )
    field_order = ["file", "kind"]


class ConfirmSheetForm(Form):
    """The go-ahead for a previewed file. `sheet` is the stored file's hash, and `seen` the plan's token."""

    reason = forms.CharField(label="Why it changes", max_length=2000, required=False)
    sheet = forms.CharField(widget=forms.HiddenInput)
    seen = forms.CharField(widget=forms.HiddenInput)
