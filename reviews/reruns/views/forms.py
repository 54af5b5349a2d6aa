"""The forms in which a person confirms plans."""

from datetime import date
from typing import Any

from django import forms

from reviews.web.base import Form
from workspaces.files.limits import MAX_PATH_LENGTH
from workspaces.reruns.bounds import MAX_COMMAND_LENGTH, MAX_LINE_LENGTH
from workspaces.reruns.model import MAX_SECONDS, Plan
from workspaces.text.strings import clean_typed_text

_AS_CODE = {"class": "mono", "spellcheck": "false", "autocapitalize": "off", "autocomplete": "off"}
_LIST_FIELDS = ("outputs", "keep", "packages", "pins")


class LinesField(forms.CharField):
    """A list that is typed one item to a line."""

    def __init__(self, *, rows: int, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": rows, **_AS_CODE}), **options)

    def clean(self, value: Any) -> tuple[str, ...]:
        lines = (line.strip() for line in super().clean(value).splitlines())
        return tuple(line for line in lines if line)


def _probe_checkbox() -> forms.BooleanField:
    return forms.BooleanField(
        required=False,
        label="Probe it too",
        help_text="Run it a few more times with its functions broken on purpose, to see which passes notice.",
    )


class PlanForm(Form):
    """A field for each part of a `Plan` that a person may change."""

    command = forms.CharField(
        max_length=MAX_COMMAND_LENGTH,
        widget=forms.Textarea({"rows": 2, **_AS_CODE}),
        help_text="As you would type it in a shell, or the path of a notebook.",
    )
    folder = forms.CharField(
        required=False,
        max_length=MAX_PATH_LENGTH,
        widget=forms.TextInput({"placeholder": "The top of the submission", **_AS_CODE}),
        label="Folder to run it in",
    )
    outputs = LinesField(
        rows=4,
        help_text="Files, folders or patterns with *, one to a line, from the top of the submission. They "
        "are deleted first. With none, all that it writes is compared.",
    )
    keep = LinesField(
        rows=2, label="Inputs to keep", help_text="Files among the outputs that it needs to read."
    )
    packages = LinesField(rows=4, help_text="One to a line, such as numpy or scipy>=1.13.")
    seconds = forms.IntegerField(min_value=1, max_value=MAX_SECONDS, label="Time limit in seconds")
    probe = _probe_checkbox()
    python = forms.CharField(
        required=False,
        max_length=MAX_LINE_LENGTH,
        widget=forms.TextInput(_AS_CODE),
        help_text="Such as >=3.12.",
    )
    as_of = forms.DateField(
        required=False,
        input_formats=["%Y-%m-%d"],
        label="Newest packages",
        help_text="None published after this day is installed. Write it as 2026-07-31.",
    )
    pins = LinesField(
        rows=4, label="Pinned versions", help_text="They hold for whichever of them is installed."
    )

    @staticmethod
    def values_of(plan: Plan) -> dict[str, Any]:
        """Return what the fields show of a plan."""
        values = {name: getattr(plan, name) for name in PlanForm.base_fields}
        return values | {name: "\n".join(values[name]) for name in _LIST_FIELDS}

    def clean_command(self) -> str:
        return clean_typed_text(self.cleaned_data["command"])

    def clean_as_of(self) -> str:
        day: date | None = self.cleaned_data["as_of"]
        return day.isoformat() if day else ""

    def plan(self) -> Plan:
        """Return the plan that a valid form holds."""
        return Plan(**self.cleaned_data)


class ManyPlansForm(Form):
    """What an organizer chooses for all the plans that they confirm together."""

    probe = _probe_checkbox()
