"""The forms of the upload page: for files, for a git repository, and for Spaces."""

from typing import Any
from uuid import uuid4

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from reviews.web.base import Form
from workspaces.files import git_addresses, hub
from workspaces.files.limits import MAX_PATH_LENGTH, Limits, RefusedError


class MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class MultipleFileField(forms.FileField):
    """A file field whose value is a list of at least one file."""

    widget = MultipleFileInput

    def clean(self, data: Any, initial: Any = None) -> "list[UploadedFile[Any]]":
        clean_file = super().clean
        files = data or [None]  # cleaning None raises the "required" error
        return [clean_file(file) for file in files]


class ImportForm(Form):
    """What can be said of any import. The page asks for a preview, and a script's plain POST does not."""

    preview = forms.BooleanField(required=False, widget=forms.HiddenInput, initial=True)
    paper_id = forms.CharField(
        label="Paper",
        max_length=200,
        required=False,
        help_text="Its arXiv id, OpenReview id or DOI. Leave it empty if the files name it or you have none.",
        widget=forms.TextInput({"list": "paper-ids"}),
    )
    participant = forms.CharField(
        max_length=200,
        required=False,
        help_text="Whose work it is. Left empty, it is named after its folder or its owner.",
    )


class UploadForm(ImportForm):
    """Archives to import. The page's script sends several one at a time, each with the same `group`."""

    archive = MultipleFileField(error_messages={"required": "Choose an archive or a folder."})
    group = forms.UUIDField(required=False, widget=forms.HiddenInput, initial=uuid4)

    def __init__(self, *args: Any, several: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Among several, an empty file is one more failure, so that the totals add up.
        self.fields["archive"].allow_empty_file = several  # type: ignore[attr-defined]

    def clean_archive(self) -> "list[UploadedFile[Any]]":
        files: list[UploadedFile[Any]] = self.cleaned_data["archive"]
        for file in files:
            try:
                Limits.from_environment().check_upload(file.size or 0)
            except RefusedError as error:
                raise forms.ValidationError(f"{file.name}: {error}") from error
        return files


class GitForm(ImportForm):
    """A git repository to fetch and import."""

    address = forms.CharField(
        label="Address of a repository, or of a folder in one",
        max_length=git_addresses.MAX_ADDRESS_LENGTH,
        widget=forms.TextInput({"spellcheck": "false", "inputmode": "url"}),
    )
    ref = forms.CharField(
        label="Branch, tag or commit",
        max_length=git_addresses.MAX_REF_LENGTH,
        required=False,
        widget=forms.TextInput({"spellcheck": "false"}),
    )
    folder = forms.CharField(
        max_length=MAX_PATH_LENGTH, required=False, widget=forms.TextInput({"spellcheck": "false"})
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, auto_id="git_%s", **kwargs)
        self.fields["participant"].help_text = "Left empty, it is the repository's owner."
        if settings.GIT_HOSTS:
            self.fields["address"].widget.attrs["placeholder"] = f"https://{settings.GIT_HOSTS[0]}/owner/name"

    @property
    def has_details(self) -> bool:
        """Whether anything but the address is filled in."""
        return any(self[name].value() for name in ("ref", "folder", "paper_id", "participant"))


class SpacesForm(Form):
    """Hugging Face Spaces to fetch and import."""

    preview = forms.BooleanField(
        required=False, widget=forms.HiddenInput(attrs={"id": "spaces_preview"}), initial=True
    )
    spaces = forms.CharField(
        widget=forms.Textarea({"rows": 2, "spellcheck": "false", "placeholder": "owner/name"})
    )

    def __init__(self, *args: Any, max_spaces: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.max_spaces = max_spaces
        field = self.fields["spaces"]
        field.label = "Space id or address" if max_spaces == 1 else "Space ids or addresses, one to a line"

    def clean_spaces(self) -> list[hub.SpaceReference]:
        try:
            spaces = hub.parse_space_references(self.cleaned_data["spaces"])
        except RefusedError as error:
            raise forms.ValidationError(str(error)) from error
        if not 0 < len(spaces) <= self.max_spaces:
            raise forms.ValidationError(
                "Give one Space." if self.max_spaces == 1 else f"Give from 1 to {self.max_spaces:,} Spaces."
            )
        return spaces
