"""What the organizers' endpoints share."""

from typing import TypeVar

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from reviews import access
from reviews.api.base import Endpoint
from reviews.api.fields import OutputSerializer
from reviews.models import Membership, Role

Row = TypeVar("Row", bound=Model)


class Done(OutputSerializer):
    """The answer to a change that leaves nothing to show."""

    message = serializers.CharField(help_text="For people. Its wording may change.")


class OrganizerEndpoint(Endpoint):
    """An address that is for a challenge's organizers."""

    def get_organizer(self, slug: str) -> Membership:
        return self.get_member(slug, Role.ORGANIZER)

    def get_organized(self, rows: QuerySet[Row], id: int) -> Row:
        """Return a row of a challenge that the caller organizes, or raise `Http404`."""
        organized = access.joined_challenge_ids(self.user, (Role.ORGANIZER,))
        return get_object_or_404(rows.filter(challenge__in=organized).select_related("challenge"), pk=id)
