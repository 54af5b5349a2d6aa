"""A challenge's settings."""

from typing import Any

from rest_framework import serializers

from reviews import models
from reviews.api.fields import JsonInputSerializer, OutputSerializer
from reviews.api.operations import operation
from reviews.api.organizing.base import OrganizerEndpoint
from reviews.challenges import challenges
from reviews.outdated import fingerprint_of, refuse_if_outdated

_OUTDATED = "Not saved: the settings have changed since you read `seen`. Read them again."


class Policy(OutputSerializer, serializers.ModelSerializer[models.Challenge]):
    seen = serializers.SerializerMethodField(help_text="Send this with a change.")

    class Meta:
        model = models.Challenge
        fields = (*challenges.POLICY_FIELDS, "seen")
        extra_kwargs = challenges.POLICY_LIMITS

    def get_seen(self, challenge: models.Challenge) -> str:
        return fingerprint_of(challenges.policy_of(challenge))


class PolicyChange(JsonInputSerializer, serializers.ModelSerializer[models.Challenge]):
    seen = serializers.CharField(max_length=100, help_text="The policy's `seen`, as you last read it.")

    class Meta:
        model = models.Challenge
        fields = ("seen", *challenges.POLICY_FIELDS)
        extra_kwargs = challenges.POLICY_LIMITS | {"name": {"required": False}}


class PolicyEndpoint(OrganizerEndpoint):
    @operation("get_policy", Policy)
    def get(self, slug: str) -> models.Challenge:
        """A challenge's settings.

        For organizers.
        """
        return self.get_organizer(slug).challenge

    @operation("change_policy", Policy, body=PolicyChange)
    def post(self, slug: str, body: dict[str, Any]) -> models.Challenge:
        """Change some of a challenge's settings.

        For organizers. Those that you leave out stay. If any has changed since you read `seen`, the answer is
        409 and nothing is saved. Decisions follow at once, and released results at the next release.
        """
        challenge = self.get_organizer(slug).challenge
        policy = challenges.policy_of(challenge)
        refuse_if_outdated(body.pop("seen"), fingerprint_of(policy), _OUTDATED)
        challenges.set_policy(
            self.user, challenge, seen=policy, **body
        )  # which compares again, under its lock
        return challenge
