"""What every request passes: a token, the token's rights, the rate limit, and a readable body."""

from collections.abc import Mapping
from typing import IO, Any, cast

from django.contrib.auth.models import AnonymousUser
from rest_framework import authentication, exceptions, negotiation, parsers, permissions, throttling
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from reviews.accounts import tokens
from reviews.models import Runner, Token, User
from reviews.reruns import runners
from workspaces.files.limits import Limits

NEEDS_A_PERSON = (
    "A person must do this. An agent's token can only read, submit work, and file leads and opinions."
)


class BearerTokenAuthentication(authentication.BaseAuthentication):
    """Authentication by a personal token.

    The site's cookie never counts here, so no other site can make a browser call the API.
    """

    def authenticate(self, request: Request) -> tuple[Any, Token | Runner] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        return self.identify(secret.strip())

    def identify(self, secret: str) -> tuple[Any, Token | Runner]:
        """Return the request's `user` and `auth`, or refuse the secret."""
        if secret.startswith(runners.RUNNER_TOKEN_PREFIX):
            raise exceptions.AuthenticationFailed("A runner's token can only take reruns.")
        token = tokens.use_token(secret)
        if token is None:
            raise exceptions.AuthenticationFailed("That token is mistyped or revoked.")
        if token.has_expired:
            raise exceptions.AuthenticationFailed(
                f"That token expired on {token.expires_at:%Y-%m-%d at %H:%M %Z}. "
                "Its holder can make another under Your account, API tokens."
            )
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class RunnerTokenAuthentication(BearerTokenAuthentication):
    """Authentication by a runner's token, which stands for no person."""

    def identify(self, secret: str) -> tuple[Any, Runner]:
        runner = runners.find_runner(secret)
        if runner is None:
            raise exceptions.AuthenticationFailed("That is not a runner's token, or it is revoked.")
        return AnonymousUser(), runner


class IsRunner(permissions.BasePermission):
    """The rule that a request needs a runner's token."""

    def has_permission(self, request: Request, view: APIView) -> bool:
        return isinstance(request.auth, Runner)


class TokenAllowsMethod(permissions.BasePermission):
    """The rule that every request needs a token, and what a token may change.

    A read-only one changes nothing. An agent's is refused unless the operation says that it `allows_agents`.
    """

    def has_permission(self, request: Request, view: APIView) -> bool:
        token = request.auth
        if not isinstance(token, Token):
            return False
        if request.method in permissions.SAFE_METHODS:
            return True
        if token.read_only:
            raise exceptions.PermissionDenied("This token is read-only.")
        handler = getattr(view, str(request.method).lower(), None)  # without one, the answer is 405
        if token.is_agent and handler and not getattr(handler, "allows_agents", False):
            raise exceptions.PermissionDenied(NEEDS_A_PERSON)
        return True


class PerPersonThrottle(throttling.BaseThrottle):
    """The rate limit. All of a person's tokens share one allowance."""

    def allow_request(self, request: Request, view: APIView) -> bool:
        limit = Limits.from_environment().requests_per_minute
        if seconds_to_wait := tokens.spend_request(cast(User, request.user), limit):
            message = f"You have made {limit:,} requests this minute, which is the limit."
            raise exceptions.Throttled(seconds_to_wait, message)
        return True


class JsonBodyParser(parsers.JSONParser):
    """A JSON parser that takes too deep a nesting for the caller's fault, not the server's."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        try:
            return super().parse(stream, media_type, parser_context)
        except RecursionError as error:
            raise exceptions.ParseError("The JSON is nested too deeply.") from error


class AlwaysJsonNegotiation(negotiation.DefaultContentNegotiation):
    """A negotiation that ignores the Accept header.

    Each address has one form, so a client that asks for a PDF is not refused before it gets one.
    """

    def select_renderer(self, *args: Any, **kwargs: Any) -> tuple[JSONRenderer, str]:
        return JSONRenderer(), JSONRenderer.media_type
