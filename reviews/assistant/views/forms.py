"""The forms that start a run of the model, and that load a judge's verdicts."""

from django import forms

from reviews.web.base import Form


class ScopeForm(Form):
    """What to ask the model about.

    It is sent with GET for an estimate, which is then posted to the same address with a budget.
    """

    what = forms.MultipleChoiceField(
        label="Ask about",
        choices=[("claims", "Claims"), ("rubrics", "Rubric items"), ("leads", "Leads on each claim")],
        initial=["claims", "rubrics"],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose claims, rubric items or leads."},
    )
    paper = forms.CharField(
        max_length=200, required=False, help_text="An id, to ask about one paper's submissions alone."
    )
    decided = forms.BooleanField(required=False)
    again = forms.BooleanField(required=False)


class BudgetForm(Form):
    """The most that a run may spend. Its digits may be grouped with commas or spaces."""

    budget = forms.CharField(
        label="Budget, in tokens",
        max_length=20,
        help_text="The run stops before a question that could exceed it.",
    )

    def clean_budget(self) -> int:
        digits = "".join(self.cleaned_data["budget"].replace(",", " ").split())
        if not digits.isdecimal():
            raise forms.ValidationError("Give a whole number, such as 250,000.")
        return int(digits)


class JudgeFileForm(Form):
    """A judge's file.

    It is first posted with the file and then, to confirm the preview, with a signed reference to it.
    """

    file = forms.FileField(required=False, widget=forms.FileInput(attrs={"required": True}))
    previewed = forms.CharField(required=False)
