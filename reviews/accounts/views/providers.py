"""Sign in, join or connect an account through a provider. django-allauth does the exchange.

None of its pages is mounted: every way out of it leads back to one of the site's own.
"""

import logging
from typing import Any, NoReturn, TypedDict

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.adapter import get_adapter as get_account_adapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.internal import statekit
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.base import AuthError, Provider
from allauth.socialaccount.providers.github.views import oauth2_callback
from allauth.socialaccount.providers.openid_connect.views import callback as openid_callback
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from reviews.errors import ActionError
from reviews.models import Invitation, User
from reviews.people import invitations, memberships
from reviews.people.person import MAX_EMAIL_LENGTH
from reviews.web.base import Request, errors_as_messages, landing_url
from workspaces.text.strings import one_line

logger = logging.getLogger(__name__)

_MAX_NAME_LENGTH = 150
# What django-allauth lets through when a provider's answer does not come, or has the wrong shape.
_UNUSABLE_ANSWER_ERRORS = (OSError, LookupError, ValueError, TypeError, AttributeError)


class SignInState(TypedDict, total=False):
    """What django-allauth keeps in the session while the person is at the provider. The keys are its own."""

    process: str  # "login", or "connect" to add a way of signing in to one's account
    data: str | None  # the token of the invitation that is being accepted
    next: str  # where to go afterwards


def offered_providers(request: HttpRequest) -> dict[str, Provider]:
    """Return the providers that the site is set up for, by id."""
    return {provider.sub_id: provider for provider in get_adapter().list_providers(request)}


def _provider_or_404(request: HttpRequest, provider_id: str) -> Provider:
    if provider := offered_providers(request).get(provider_id):
        return provider
    raise Http404


def _turn_back(request: HttpRequest, state: SignInState, problem: str) -> NoReturn:
    """Stop the exchange, and show the problem on the page where it began."""
    messages.error(request, problem)
    if token := state.get("data"):
        raise ImmediateHttpResponse(redirect("join", token))
    if state.get("process") == "connect":
        raise ImmediateHttpResponse(redirect("account"))
    query = {"next": state["next"]} if "next" in state else None
    raise ImmediateHttpResponse(redirect(reverse("sign-in", query=query)))


@login_not_required
@require_POST
def leave_for_provider(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Send the person to a provider."""
    provider = _provider_or_404(request, provider_id)
    state = _requested_state(request)
    try:
        url = provider.redirect(request, state["process"], state.get("next"), state["data"]).url
    except _UNUSABLE_ANSWER_ERRORS as error:  # its discovery document does not come, or is not one
        logger.error("The sign-in provider %s cannot be used.", provider_id, exc_info=error)
        _turn_back(request, state, f"{provider.name} cannot be reached. Try again later.")
    # A page and not a redirect: the policy's form-action forbids a form to lead to another site.
    response = render(request, "accounts/leaving.html", {"provider": provider, "url": url})
    response["Refresh"] = f"0; url={url}"
    return response


def _requested_state(request: HttpRequest) -> SignInState:
    """Return what the form asks for, without a token that is no good or a next page on another site."""
    state = SignInState(process="connect" if "connect" in request.POST else "login", data=None)
    token = request.POST.get("invitation", "")
    if token and invitations.find_invitation(token):
        state["data"] = token
    next_url = request.POST.get("next", "")
    if url_has_allowed_host_and_scheme(next_url, allowed_hosts=None):
        state["next"] = next_url
    return state


@login_not_required
def return_from_provider(request: HttpRequest, provider_id: str = "github") -> HttpResponse:
    """Hand a person who comes back from a provider to django-allauth, which calls `ProviderAdapter`."""
    provider = _provider_or_404(request, provider_id)
    state, *_ = statekit.get_states(request).get(request.GET.get("state", ""), [{}])  # before it is used up
    try:
        response: HttpResponse = (
            oauth2_callback(request) if provider.id == "github" else openid_callback(request, provider_id)
        )
    except _UNUSABLE_ANSWER_ERRORS as error:
        logger.error("Signing in with %s failed.", provider.name, exc_info=error)
        _turn_back(request, state, f"Signing in with {provider.name} did not work. Try again.")
    return response


@require_POST
def disconnect_provider(request: Request, pk: int) -> HttpResponse:
    """Remove a provider's account from one's own, unless it is the only way to sign in."""
    connected = SocialAccount.objects.filter(user=request.user)
    account = get_object_or_404(connected, pk=pk)
    other_accounts = connected.filter(provider__in=offered_providers(request)).exclude(pk=pk)
    if request.user.has_usable_password() or other_accounts.exists():
        account.delete()
        messages.success(request, "That account no longer signs you in.")
    else:
        messages.error(request, "Set a password first, or you could not sign in again.")
    return redirect("account")


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    """django-allauth's hooks for accounts, named in the settings."""

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        """Drop django-allauth's message, since the site says these things in its own words."""


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """django-allauth's hooks for providers, named in the settings."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """Let in someone whom a provider vouches for, or turn them back.

        An account is found by the provider's id for it alone, never by an e-mail address.
        """
        if sociallogin.state["process"] == "connect":
            _approve_connection(request, sociallogin)
        else:
            _approve_sign_in(request, sociallogin)

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: SocialAccount) -> str:
        return reverse("account")

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Provider,
        error: str = "",
        exception: Exception | None = None,
        extra_context: dict[str, Any] | None = None,
    ) -> None:
        if exception:
            logger.error("Signing in with %s failed.", provider.name, exc_info=exception)
        state: SignInState = (extra_context or {}).get("state", {})
        what_happened = "was cancelled" if error == AuthError.CANCELLED else "did not work. Try again"
        _turn_back(request, state, f"Signing in with {provider.name} {what_happened}.")


def _approve_connection(request: HttpRequest, sociallogin: SocialLogin) -> None:
    """Let a signed-in person connect a provider's account, unless it is someone else's."""
    provider_name = sociallogin.provider.name
    if not request.user.is_authenticated or (sociallogin.is_existing and sociallogin.user != request.user):
        problem = f"That {provider_name} account signs in to another account here."
        _turn_back(request, sociallogin.state, problem)
    messages.success(request, f"You can sign in with {provider_name}.")


def _approve_sign_in(request: HttpRequest, sociallogin: SocialLogin) -> None:
    """Let in a known account, or a newcomer with an invitation. Accept the invitation, if there is one."""
    state: SignInState = sociallogin.state
    if not sociallogin.user.is_active:
        _turn_back(request, state, "That account has been closed.")
    token = state["data"]
    invitation = invitations.find_invitation(token) if token else None
    if invitation is None:
        if not sociallogin.is_existing:
            problem = f"No account here belongs to that {sociallogin.provider.name} account."
            advice = "Open your invitation link, or sign in another way and connect it under your account."
            _turn_back(request, state, f"{problem} {advice}")
        return
    if sociallogin.is_existing:
        with errors_as_messages(request):
            memberships.accept_invitation(sociallogin.user, invitation)
    else:
        _join_with_new_account(request, sociallogin, invitation)
    state["next"] = landing_url(invitation.challenge, invitation.role)


def _join_with_new_account(request: HttpRequest, sociallogin: SocialLogin, invitation: Invitation) -> None:
    try:
        with transaction.atomic():
            _fill_in_new_user(sociallogin)
            memberships.accept_invitation(sociallogin.user, invitation)
            sociallogin.save(request, connect=True)
    except ActionError as error:
        _turn_back(request, sociallogin.state, str(error))


def _fill_in_new_user(sociallogin: SocialLogin) -> None:
    """Give the unsaved user a name, a free username, and an address only if the provider has verified it."""
    user: User = sociallogin.user
    username_ideas = [user.username, user.get_full_name(), user.email, "user"]
    user.name = one_line(user.get_full_name() or user.username, _MAX_NAME_LENGTH)
    user.username = get_account_adapter().generate_unique_username(username_ideas)
    user.first_name = ""
    user.last_name = ""
    verified_addresses = [
        address.email.lower()
        for address in sociallogin.email_addresses
        if address.verified and len(address.email) <= MAX_EMAIL_LENGTH
    ]
    user.email = verified_addresses[0] if verified_addresses else ""
