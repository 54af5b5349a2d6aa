"""The desk's forms. Those for a verdict and a grade are written out in their templates."""

from django import forms

from reviews.models import Binding
from reviews.web.base import Form


class BindingForm(Form):
    """The value that an anchor measures: a recorded `metric`, or a typed `value` and where it is written."""

    metric = forms.JSONField(required=False)
    value = forms.CharField(max_length=100, required=False)
    at = forms.CharField(
        label="Where it is written",
        max_length=1100,
        required=False,
        help_text="Select the line in the side panel and press Cite.",
        widget=forms.TextInput({"data-takes-citation": True}),
    )
    unit = forms.ChoiceField(
        label="The value is",
        choices=Binding.Unit.choices,
        widget=forms.RadioSelect,
        error_messages={"required": "Say whether the value is a ratio or a percentage."},
    )
    seen = forms.IntegerField(widget=forms.HiddenInput)


class ClaimForm(Form):
    """A claim that a reviewer makes from a place in the files."""

    at = forms.CharField(
        label="Where it is stated",
        max_length=1100,
        help_text="Click a line or a cell in the side panel, or open a page. Shift-click adds lines.",
        error_messages={"required": "Choose the lines, the cell, the page or the file."},
        widget=forms.TextInput({"data-follows-choice": True, "autocomplete": "off"}),
    )
    text = forms.CharField(
        label="What is claimed",
        required=False,
        help_text="Word it so that it can be true or false. The submitter can read it, without your name.",
        widget=forms.Textarea({"rows": 4}),
    )


class AttachTraceForm(Form):
    archive = forms.FileField(error_messages={"required": "Choose a trace, an archive or a folder."})
