"""What all views share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from reviews import access
from reviews.errors import ActionError
from reviews.models import Challenge, Membership, Role, User

_MAX_DIGITS = 17  # so that the number fits a database's 64-bit integer


class Request(HttpRequest):
    """A signed-in person's request."""

    user: User
    htmx: HtmxDetails
    member: Membership  # set once the challenge in the address has been looked up


class Form(forms.Form):
    """The base of the site's forms. Its labels end without a colon."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("label_suffix", "")
        super().__init__(*args, **kwargs)

    @classmethod
    def for_request(cls, request: HttpRequest, **kwargs: Any) -> Self:
        """Return the form, bound to what was sent if the request is a POST."""
        if request.method == "POST":
            return cls(request.POST, request.FILES, **kwargs)
        return cls(**kwargs)


@contextmanager
def errors_in_form(form: forms.BaseForm) -> Iterator[None]:
    """Catch an `ActionError` and show it beside the input at fault, keeping all that was typed."""
    try:
        yield
    except ActionError as error:
        field = error.field if error.field in form.fields else None
        form.add_error(field, str(error))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """Catch an `ActionError` and show it as a message on the next page."""
    try:
        yield
    except ActionError as error:
        messages.error(request, str(error))


def get_member_or_404(request: Request, slug: str, *roles: Role) -> Membership:
    """Return the visitor's membership in a challenge, and keep it as `request.member`.

    An outsider is told that there is no such challenge (404). If `roles` are given, a member in
    another role is told that they may not (403).
    """
    memberships = request.user.memberships.select_related("challenge")
    request.member = get_object_or_404(memberships, challenge__slug=slug)
    return access.require_role(request.member, *roles)


def get_challenge_or_404(request: Request, slug: str, *roles: Role) -> Challenge:
    """Return a challenge of which the visitor is a member, in one of `roles` if any are given."""
    return get_member_or_404(request, slug, *roles).challenge


def render_page(request: Request, challenge: Challenge, template: str, **context: Any) -> HttpResponse:
    """Render a page of a challenge. The template also gets `challenge` and `member`.

    The status is 422 if any form in the context has errors.
    """
    member = getattr(request, "member", None) or access.require_member(request.user, challenge)
    context |= {"challenge": challenge, "member": member}
    has_errors = any(isinstance(value, forms.BaseForm) and value.errors for value in context.values())
    return render(request, template, context, status=422 if has_errors else 200)


def landing_url(challenge: Challenge, role: str) -> str:
    """Return the address of the page that someone in this role comes to a challenge for."""
    if role == Role.REVIEWER:
        return reverse("work", args=[challenge.slug])
    if role == Role.ORGANIZER and challenge.is_demo:
        return reverse("demo-start")
    return challenge.get_absolute_url()


def site_base_url(request: HttpRequest) -> str:
    """Return what a link must begin with if it is to be passed on, such as "https://example.org"."""
    return settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")


def redirect_whole_page(request: Request, url: str) -> HttpResponse:
    """Send the browser to another page, even if htmx asked only for a part of this one."""
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def int_or_zero(text: str | None) -> int:
    """Return the whole number that a parameter spells, or 0 if it is absent, too long or not digits."""
    if text and text.isdecimal() and len(text) <= _MAX_DIGITS:
        return int(text)
    return 0
