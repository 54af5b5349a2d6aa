"""A challenge's members and invitations."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from reviews.domain import people
from reviews.models import Role
from reviews.views.base import Form, Request, challenge_of, errors_as_messages, page


class InvitationForm(Form):
    note = forms.CharField(
        label="Who it is for", max_length=200, required=False, help_text="Only organizers see this."
    )
    role = forms.ChoiceField(choices=Role.choices, initial=Role.REVIEWER)


def index(request: Request, slug: str) -> HttpResponse:
    challenge, link = challenge_of(request, slug, Role.ORGANIZER), ""
    form = InvitationForm.of(request)
    if form.is_valid():
        path = reverse("join", args=[people.invite(request.user, challenge, **form.cleaned_data)])
        link = settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
        form = InvitationForm()
    return page(
        request,
        challenge,
        "challenges/people.html",
        form=form,
        link=link,
        roles=Role.choices,
        memberships=challenge.memberships.select_related("user").order_by("role", "user__name"),
        invitations=people.open_invitations().filter(challenge=challenge),
    )


@require_POST
def set_role(request: Request, slug: str, pk: int) -> HttpResponse:
    membership = get_object_or_404(challenge_of(request, slug, Role.ORGANIZER).memberships, pk=pk)
    role = None if "remove" in request.POST else request.POST.get("role", "")
    if role is None or role in Role.values:
        with errors_as_messages(request):
            people.set_role(request.user, membership, role)
            change = f"is now a{'n' * (role == Role.ORGANIZER)} {role}" if role else "is no longer a member"
            messages.success(request, f"{membership.user} {change}.")
    stepped_down = not request.user.memberships.filter(challenge__slug=slug, role=Role.ORGANIZER).exists()
    return redirect("home") if stepped_down else redirect("people", slug)


@require_POST
def revoke(request: Request, slug: str, pk: int) -> HttpResponse:
    people.revoke(
        request.user, get_object_or_404(challenge_of(request, slug, Role.ORGANIZER).invitations, pk=pk)
    )
    messages.success(request, "The link no longer works.")
    return redirect("people", slug)
