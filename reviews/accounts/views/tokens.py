"""One's own tokens for the API."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from reviews.accounts import tokens
from reviews.accounts.views.forms import TokenForm
from reviews.web.base import Request, errors_as_messages, errors_in_form, int_or_zero, site_base_url

_CONNECT_COMMAND = "claude mcp add reproof --env REPROOF_TOKEN={secret} -- reproof mcp --url {site}"


@never_cache
def list_tokens(request: Request) -> HttpResponse:
    """List one's tokens. A POST revokes one, or makes one and shows its secret once."""
    if "revoke" in request.POST:
        with errors_as_messages(request):
            tokens.revoke_token(request.user, int_or_zero(request.POST["revoke"]))
            messages.success(request, "The token is revoked.")
        return redirect("tokens")
    form = TokenForm.for_request(request)
    secret = access = ""
    if form.is_valid():
        with errors_in_form(form):
            access = form.cleaned_data["access"]
            secret = tokens.create_token(
                request.user,
                form.cleaned_data["name"],
                read_only=access == "read",
                is_agent=access == "agent",
                days=form.cleaned_data["days"],
            )
            form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.all()}
    if secret and access == "agent":
        context["connect_command"] = _CONNECT_COMMAND.format(secret=secret, site=site_base_url(request))
    return render(request, "accounts/tokens.html", context, status=422 if form.errors else 200)
