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
# For the reference. The others have the help text of their columns.
_HELP_TEXTS = {
    "quota_megabytes": "What each submitter may store, unpacked.",
    "reviews_needed": "For a decision.",
    "confirm_falsified": "A second person confirms each Falsified.",
    "blind": "Until their verdict, a reviewer does not even see how far a case's review is.",
    "hides_leads": "Until their verdict, a reviewer sees only the leads that they filed.",
    "lease_minutes": "For which a reviewer's next case is reserved.",
    "reply_days": "For a submitter to answer a Falsified. With 0, it is released without notice.",
    "allows_reruns": "Turning this off cancels the reruns that have not ended.",
}


def _field_options() -> dict[str, dict[str, Any]]:
    """Return the arguments for each setting's field: its limits, its help, and that it may be left out."""
    options = {}
    for name in challenges.POLICY_FIELDS:
        help_text = {"help_text": _HELP_TEXTS[name]} if name in _HELP_TEXTS else {}
        options[name] = {"required": False, **challenges.POLICY_LIMITS.get(name, {}), **help_text}
    return options


class Policy(OutputSerializer, serializers.ModelSerializer[models.Challenge]):
    seen = serializers.SerializerMethodField(help_text="Send this with a change.")

    class Meta:
        model = models.Challenge
        fields = (*challenges.POLICY_FIELDS, "seen")
        extra_kwargs = _field_options()

    def get_seen(self, challenge: models.Challenge) -> str:
        return fingerprint_of(challenges.policy_of(challenge))


class PolicyChange(JsonInputSerializer, serializers.ModelSerializer[models.Challenge]):
    seen = serializers.CharField(max_length=100, help_text="The policy's `seen`, as you last read it.")

    class Meta:
        model = models.Challenge
        fields = ("seen", *challenges.POLICY_FIELDS)
        extra_kwargs = _field_options()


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
