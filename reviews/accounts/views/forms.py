"""The forms for signing in, joining, and one's own account."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm, UserCreationForm
from django.http import HttpRequest

from reviews.accounts.backends import LINK_BACKEND
from reviews.accounts.tokens import MAX_TOKEN_DAYS, MAX_TOKEN_NAME_LENGTH
from reviews.accounts.views import rate_limits
from reviews.models import User
from reviews.people.person import MAX_EMAIL_LENGTH
from reviews.web.base import Form, Request

_PASSWORD_HELP = "At least 10 characters, and not a common one."


class SignInForm(AuthenticationForm):
    """Django's form, with a limit on wrong guesses."""

    request: HttpRequest

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        rate_limits.count_attempt(self.request, "password", self.cleaned_data["username"])
        cleaned = super().clean()  # raises if the password is wrong
        rate_limits.clear_password_attempts(self.request, cleaned["username"])
        return cleaned


class ResetRequestForm(Form):
    """The address to which a link for setting a new password is to go."""

    email = forms.EmailField(label="Your e-mail address", max_length=MAX_EMAIL_LENGTH)

    def __init__(self, *args: Any, asker: HttpRequest, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.asker = asker

    def clean(self) -> None:
        if not self.errors:
            rate_limits.count_attempt(self.asker, "mail", self.cleaned_data["email"])


class NewPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        self.fields["new_password1"].help_text = _PASSWORD_HELP
        self.fields["new_password2"].help_text = ""


class JoinForm(UserCreationForm[User]):
    """A new account, for someone with an invitation.

    The address is not the model's field, since it becomes theirs only once it is confirmed.
    """

    address = forms.EmailField(
        label="E-mail address",
        max_length=MAX_EMAIL_LENGTH,
        required=False,
        help_text="For resetting your password, and a daily reminder of what waits for you.",
    )
    field_order = ["name", "username", "address"]

    class Meta:
        model = User
        fields = ["name", "username"]
        help_texts = {"username": "For signing in. An e-mail address will do."}

    def __init__(self, request: HttpRequest, **kwargs: Any) -> None:
        super().__init__(request.POST or None, label_suffix="", **kwargs)
        self.request = request
        self.fields["name"].required = True
        self.fields["username"].widget.attrs.pop("autofocus", None)
        self.fields["password1"].help_text = _PASSWORD_HELP
        self.fields["password2"].help_text = ""
        if not settings.SENDS_MAIL:
            del self.fields["address"]

    def clean(self) -> dict[str, Any] | None:
        cleaned = super().clean()
        if not self.errors and self.cleaned_data.get("address"):
            rate_limits.count_attempt(self.request, "mail", self.cleaned_data["address"])
        return cleaned


class NameForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["name"]


class DigestForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["wants_digest"]


class PresentPasswordForm(Form):
    """A form that asks for the present password, to guard a change to the account.

    Someone who has none is not asked. Nor is whoever came by a sign-in link, since they may have lost it.
    """

    def __init__(self, *args: Any, request: Request, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.request = request
        if request.user.has_usable_password() and request.session[auth.BACKEND_SESSION_KEY] != LINK_BACKEND:
            widget = forms.PasswordInput({"autocomplete": "current-password"})
            self.fields["old_password"] = forms.CharField(
                label="Present password", strip=False, widget=widget
            )

    def clean_old_password(self) -> None:
        user = self.request.user
        rate_limits.count_attempt(self.request, "password", user.username)
        if not user.check_password(self.cleaned_data["old_password"]):
            raise forms.ValidationError("That is not your present password.")
        rate_limits.clear_password_attempts(self.request, user.username)


class AddressForm(PresentPasswordForm):
    """One's own address. Asking for a new one counts against both that address and the asker."""

    email = forms.EmailField(
        label="E-mail address",
        max_length=MAX_EMAIL_LENGTH,
        required=False,
        help_text="For resetting your password, and for reminders. A new one counts once you confirm it.",
    )

    def clean(self) -> None:
        if self.errors:
            return
        address = self.cleaned_data["email"]
        if address and address.lower() != self.request.user.email:
            rate_limits.count_attempt(self.request, "mail", address)
            rate_limits.count_attempt(self.request, "mail", f"from {self.request.user.pk}")


class TokenForm(Form):
    name = forms.CharField(
        label="What it is for", max_length=MAX_TOKEN_NAME_LENGTH, help_text="Such as “nightly export”."
    )
    access = forms.ChoiceField(
        label="It may",
        choices=[
            ("write", "Do all that you can do"),
            ("agent", "Act as your agent"),
            ("read", "Only read"),
        ],
        help_text="An agent can read, submit, and file leads and opinions.",
        initial="write",
        widget=forms.RadioSelect,
    )
    days = forms.IntegerField(
        label="Days until it expires",
        required=False,
        min_value=1,
        max_value=MAX_TOKEN_DAYS,
        help_text="Leave it empty for a token that lasts until you revoke it.",
    )
