"""The forms for inviting people and for editing a member."""

import base64
from collections.abc import Callable
from typing import TypeVar

from django import forms

from reviews.models import Role
from reviews.people.invitations import MAX_NOTE_LENGTH
from reviews.people.person import (
    MAX_EMAIL_LENGTH,
    MAX_PARTICIPANT_LENGTH,
    MAX_TOPICS_LENGTH,
    read_conflicts,
    read_hours,
    read_topics,
)
from reviews.web.base import Form

Value = TypeVar("Value")


class InvitationForm(Form):
    """A one-off invitation."""

    note = forms.CharField(
        label="Who it is for",
        max_length=MAX_NOTE_LENGTH,
        required=False,
        help_text="Only organizers see this.",
    )
    role = forms.ChoiceField(choices=Role.choices, initial=Role.REVIEWER)


class PeopleListForm(Form):
    """A list of people, pasted or as a file, to be previewed."""

    text = forms.CharField(
        label="Paste people",
        required=False,
        strip=False,
        help_text="Addresses from a mail program, or cells from a spreadsheet.",
        widget=forms.Textarea({"rows": 9, "spellcheck": "false"}),
    )
    file = forms.FileField(label="Or choose a file", required=False, help_text="CSV or xlsx.")
    role = forms.ChoiceField(
        label="Role, where the list gives none", choices=Role.choices, initial=Role.REVIEWER
    )

    def clean(self) -> None:
        if self.errors:
            return
        has_text = bool(self.cleaned_data["text"].strip())
        has_file = bool(self.cleaned_data["file"])
        if has_text == has_file:
            raise forms.ValidationError("Paste a list or choose a file: one of the two.")


class ConfirmListForm(Form):
    """The go-ahead for a previewed list. `listed` is the list in base64, and `seen` the plan's token.

    The list travels with the preview, so that the site keeps no addresses that were never loaded.
    """

    listed = forms.CharField(widget=forms.HiddenInput)
    seen = forms.CharField(widget=forms.HiddenInput)
    role = forms.ChoiceField(choices=Role.choices, widget=forms.HiddenInput)
    send = forms.BooleanField(required=False)

    @classmethod
    def for_preview(cls, data: bytes, role: str, token: str) -> "ConfirmListForm":
        listed = base64.urlsafe_b64encode(data).decode()
        return cls(initial={"listed": listed, "seen": token, "role": role, "send": True})

    def clean_listed(self) -> bytes:
        try:
            return base64.urlsafe_b64decode(self.cleaned_data["listed"])
        except ValueError as error:
            raise forms.ValidationError("The list did not arrive whole.") from error


class MemberForm(Form):
    """What the organizers list for a member, read as a list's cells are."""

    email = forms.EmailField(
        label="E-mail address",
        max_length=MAX_EMAIL_LENGTH,
        required=False,
        help_text="Lists know them by it, and reminders go to it until they confirm their own.",
    )
    hours = forms.CharField(max_length=20, required=False, help_text="Offered for reviewing, in all.")
    topics = forms.CharField(max_length=MAX_TOPICS_LENGTH, required=False, help_text="Separated by commas.")
    conflicts = forms.CharField(
        label="New conflicts",
        max_length=10_000,
        required=False,
        help_text="Participants' names or papers' ids, separated by semicolons.",
    )
    participant = forms.CharField(
        max_length=MAX_PARTICIPANT_LENGTH,
        required=False,
        help_text="They see, revise and answer for all that is imported under this name.",
        widget=forms.TextInput({"list": "participants"}),
    )

    def clean_hours(self) -> float | None:
        return self._read_field("hours", read_hours)

    def clean_topics(self) -> str:
        return self._read_field("topics", read_topics)

    def clean_conflicts(self) -> tuple[str, ...]:
        return self._read_field("conflicts", read_conflicts)

    def _read_field(self, field_name: str, reader: Callable[[str], Value]) -> Value:
        """Pass a field's text to a reader, and turn its complaint into a sentence beside the field."""
        try:
            return reader(self.cleaned_data[field_name])
        except ValueError as error:
            problem = str(error)
            raise forms.ValidationError(f"{problem[0].upper()}{problem[1:]}.") from error
