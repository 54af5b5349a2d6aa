"""What all endpoints share: who is admitted, the shape of errors, and look-ups that check access."""

from collections.abc import Sequence
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import parsers, permissions
from rest_framework.views import APIView

from reviews import access
from reviews.api import admission, errors
from reviews.models import Membership, Revision, Role, Submission, Token, User
from workspaces.text.strings import make_storable


class Endpoint(APIView):
    """One address of the API. Its `get` and `post` are each declared with `operation`."""

    authentication_classes = [admission.BearerTokenAuthentication]
    permission_classes: Sequence[type[permissions.BasePermission]] = [admission.TokenAllowsMethod]
    throttle_classes = [admission.PerPersonThrottle]
    parser_classes: Sequence[type[parsers.BaseParser]] = [admission.JsonBodyParser]
    content_negotiation_class = admission.AlwaysJsonNegotiation
    http_method_names = ["get", "head", "post"]

    def handle_exception(self, exc: Exception) -> Any:
        """Answer a foreseen error in the API's one shape. Raise any other again, for Django to log."""
        response = errors.response_for_exception(exc)
        if response is None:
            raise exc
        return response

    @property
    def user(self) -> User:
        """The person whose token the request carries."""
        assert isinstance(self.request.user, User)
        return self.request.user

    @property
    def token(self) -> Token:
        """The personal token that the request carries."""
        assert isinstance(self.request.auth, Token)
        return self.request.auth

    def get_member(self, slug: str, *roles: Role) -> Membership:
        """Return the caller's membership in a challenge.

        An outsider is told that there is no such challenge (404). If `roles` are given, a member in
        another role is told that they may not (403).
        """
        challenge = get_object_or_404(access.challenges_for(self.user), slug=make_storable(slug))
        return access.require_member(self.user, challenge, *roles)

    def get_submission(self, id: int) -> Submission:
        """Return a submission that the caller may see, or raise `Http404`."""
        return get_object_or_404(access.submissions_for(self.user), pk=id)

    def get_revision(self, id: int) -> Revision:
        """Return a revision that the caller may see, or raise `Http404`."""
        revisions = access.revisions_for(self.user).select_related(
            "submission__challenge", "submission__participant", "workspace__snapshot"
        )
        return get_object_or_404(revisions, pk=id)


class MultipartEndpoint(Endpoint):
    """An endpoint whose POST takes a file."""

    parser_classes = [parsers.MultiPartParser]
