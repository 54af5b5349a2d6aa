"""Challenges, and who is calling."""

from typing import Any

from rest_framework import serializers

from reviews.api.base import Endpoint
from reviews.api.fields import JsonInputSerializer, OutputSerializer, PageUrlField
from reviews.api.operations import operation
from reviews.api.paging import Pageable
from reviews.challenges import challenges
from reviews.models import Membership, Role
from workspaces.files.limits import Limits


class Caller(OutputSerializer):
    username = serializers.CharField()
    name = serializers.CharField()
    read_only = serializers.BooleanField(help_text="Whether the token is.")  # type: ignore[assignment]
    is_agent = serializers.BooleanField(
        help_text="Whether the token is an agent's, which can only read, submit, and file leads and opinions."
    )
    expires_at = serializers.DateTimeField(allow_null=True, help_text="When the token ends, if ever.")
    max_upload_bytes = serializers.IntegerField()
    max_requests_per_minute = serializers.IntegerField()


class Challenge(OutputSerializer):
    slug = serializers.CharField(source="challenge.slug")
    name = serializers.CharField(source="challenge.name")
    role = serializers.ChoiceField(Role.values, help_text="Yours.")
    url = PageUrlField(source="challenge")


class NewChallenge(JsonInputSerializer):
    name = serializers.CharField(max_length=200)


class CallerEndpoint(Endpoint):
    @operation("get_caller", Caller)
    def get(self) -> dict[str, Any]:
        """Whose token this is, and the site's limits."""
        limits = Limits.from_environment()
        return {
            "username": self.user.username,
            "name": str(self.user),
            "read_only": self.token.read_only,
            "is_agent": self.token.is_agent,
            "expires_at": self.token.expires_at,
            "max_upload_bytes": limits.upload_bytes,
            "max_requests_per_minute": limits.requests_per_minute,
        }


class ChallengesEndpoint(Endpoint):
    @operation("list_challenges", Challenge, many=True)
    def get(self) -> Pageable:
        """The challenges that you are a member of."""
        return self.user.memberships.select_related("challenge")

    @operation("create_challenge", Challenge, body=NewChallenge, status=201)
    def post(self, body: dict[str, Any]) -> Membership:
        """Create a challenge.

        Only the site's owner may, and becomes its organizer.
        """
        challenge = challenges.create_challenge(self.user, body["name"])
        return self.get_member(challenge.slug)


class ChallengeEndpoint(Endpoint):
    @operation("get_challenge", Challenge)
    def get(self, slug: str) -> Membership:
        """One challenge."""
        return self.get_member(slug)
