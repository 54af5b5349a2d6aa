"""Signing in by link, joining by invitation, and one's own account."""

from typing import Any

from django import forms
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from reviews.domain import people
from reviews.models import User
from reviews.views.base import Request, errors_as_messages, errors_in

_BY_PASSWORD = "django.contrib.auth.backends.ModelBackend"
_BY_LINK = "sesame.backends.ModelBackend"
_PASSWORD_HELP = "At least 10 characters, and not a common one."


class NameForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["name"]


class JoinForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["name", "username"]
        help_texts = {"username": "For signing in. An e-mail address will do."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        self.fields["name"].required = True
        self.fields["username"].widget.attrs.pop("autofocus", None)
        self.fields["password1"].help_text, self.fields["password2"].help_text = _PASSWORD_HELP, ""


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest) -> HttpResponse:
    if user := auth.authenticate(request, sesame=request.GET.get("token", "")):
        auth.login(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used or has expired. Run “reproof login” for a new one.")
        return redirect("sign-in")
    return redirect("home")


@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = people.find_invitation(token)
    if invitation is None:
        return render(request, "accounts/join.html", status=404)
    form = JoinForm(request.POST or None)
    if request.method == "POST" and isinstance(request.user, User):
        with errors_as_messages(request):
            people.accept(request.user, invitation)
        return redirect(invitation.challenge)
    if form.is_valid():
        with errors_in(form):
            user = form.save(commit=False)
            people.accept(user, invitation)
            auth.login(request, user, _BY_PASSWORD)
            return redirect(invitation.challenge)
    return render(request, "accounts/join.html", {"invitation": invitation, "form": form})


def account(request: Request) -> HttpResponse:
    """Someone who came by a sign-in link may have lost their password, so it is not asked for."""
    user, saving = request.user, request.POST.get("save")
    knows_password = user.has_usable_password() and request.session[auth.BACKEND_SESSION_KEY] != _BY_LINK
    name_form = NameForm(request.POST if saving == "name" else None, instance=user, label_suffix="")
    password_form = (PasswordChangeForm if knows_password else SetPasswordForm)(
        user, request.POST if saving == "password" else None, label_suffix=""
    )
    password_form.fields["new_password1"].help_text = _PASSWORD_HELP
    password_form.fields["new_password2"].help_text = ""
    for form in (name_form, password_form):
        if form.is_valid():
            auth.update_session_auth_hash(request, form.save())
            messages.success(request, f"Your {saving} is saved.")
            return redirect("account")
    return render(request, "accounts/account.html", {"name_form": name_form, "password_form": password_form})
