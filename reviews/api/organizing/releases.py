"""Read what the next release would be, and release exactly that."""

from typing import Any

from django.db.models import Count, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from reviews import models
from reviews.api.feedback import Sheet, SheetLine
from reviews.api.fields import IdField, InputSerializer, JsonInputSerializer, OutputSerializer
from reviews.api.operations import operation
from reviews.api.organizing.base import Done, OrganizerEndpoint
from reviews.api.paging import Pageable
from reviews.outdated import refuse_if_outdated
from reviews.results import previews, releases
from reviews.results.pending import ReplyState

_VERDICT_VALUES = models.Verdict.Value.values
_MAX_FINGERPRINT_LENGTH = 100
_MAX_ENDED = 100_000


class Release(OutputSerializer):
    number = serializers.IntegerField()
    author = serializers.CharField()
    note = serializers.CharField(help_text="Only organizers read it.")
    results = serializers.IntegerField(source="size", help_text="How many it gave out.")
    created_at = serializers.DateTimeField()


class HeldBackDecision(OutputSerializer):
    """A Falsified that stays behind until its submitter has had the chance to answer."""

    case = serializers.IntegerField(source="case.pk")
    reply = serializers.ChoiceField(
        [ReplyState.UNTOLD.value, ReplyState.OPEN.value],
        help_text="`untold`: give the notices. `open`: the time to answer is running.",
    )
    due_at = serializers.DateTimeField(source="notice.due_at", allow_null=True)


class OutdatedResult(OutputSerializer):
    """A released result whose decision has changed or gone stale, with no other ready to replace it."""

    id = serializers.IntegerField(help_text="Give it in `end`, or the result stays in force.")
    case = serializers.IntegerField(source="case_id")
    value = serializers.ChoiceField(_VERDICT_VALUES)
    is_retired = serializers.BooleanField(help_text="Its claim is gone, so it ends anyway.")


class ReleaseTotal(OutputSerializer):
    name = serializers.ChoiceField(list(previews.TOTALS))
    before = serializers.IntegerField()
    after = serializers.IntegerField()


class ReleasePreview(OutputSerializer):
    previewed = serializers.CharField(
        source="fingerprint", help_text="Send this to read the preview's sheets, and to release it."
    )
    number = serializers.IntegerField()
    is_empty = serializers.BooleanField(help_text="It would change nothing, so it cannot be released.")
    ready = serializers.SerializerMethodField(help_text="How many decisions it would release.")
    sheets = serializers.SerializerMethodField(
        help_text="How many submissions' words or points would change."
    )
    changes_rules = serializers.BooleanField(help_text="The points, or which opinions are shown, are new.")
    totals = serializers.SerializerMethodField()
    held_back = serializers.SerializerMethodField()
    outdated = OutdatedResult(many=True)

    def get_ready(self, preview: previews.ReleasePreview) -> int:
        return len(preview.ready)

    def get_sheets(self, preview: previews.ReleasePreview) -> int:
        return len(preview.changes_to_read)

    @extend_schema_field(ReleaseTotal(many=True))
    def get_totals(self, preview: previews.ReleasePreview) -> Any:
        totals = previews.totals_before_and_after(preview)
        return [{"name": name, "before": before, "after": after} for name, (before, after) in totals.items()]

    @extend_schema_field(HeldBackDecision(many=True))
    def get_held_back(self, preview: previews.ReleasePreview) -> Any:
        held_back = [decision for decision in preview.pending if not decision.is_ready]
        return HeldBackDecision(held_back, many=True).data


class SheetChange(OutputSerializer):
    """What a release would change about one submission."""

    sheet = Sheet(source="after", help_text="All that would be said of it.")
    new_lines = SheetLine(many=True, help_text="Those of the sheet's lines that are new or different.")
    ended_lines = SheetLine(many=True, help_text="Released lines whose result would end.")


class Previewed(InputSerializer):
    previewed = serializers.CharField(max_length=_MAX_FINGERPRINT_LENGTH, help_text="As the preview gave it.")


class NewRelease(JsonInputSerializer, Previewed):
    note = serializers.CharField(
        max_length=releases.MAX_NOTE_LENGTH,
        default="",
        allow_blank=True,
        help_text="Only organizers read it.",
    )
    end = serializers.ListField(
        child=IdField(),
        max_length=_MAX_ENDED,
        required=False,
        help_text="Which of the `outdated` results end.",
    )


def _releases_of(challenge: models.Challenge) -> QuerySet[Any]:
    return challenge.releases.select_related("author").annotate(size=Count("results"))


class ReleasePreviewEndpoint(OrganizerEndpoint):
    @operation("preview_release", ReleasePreview)
    def get(self, slug: str) -> previews.ReleasePreview:
        """What the next release would be.

        For organizers, as is all that follows about releases. What people do from now on waits for the
        release after it. So do the decisions on work that you may not review.
        """
        return previews.preview_release(self.get_organizer(slug))


class PreviewedSheetsEndpoint(OrganizerEndpoint):
    @operation("list_previewed_sheets", SheetChange, query=Previewed, many=True, more_failures=(409,))
    def get(self, slug: str, query: dict[str, Any]) -> Pageable:
        """The exact words and points that a preview would release.

        Those with a change to verdicts or answers come first. A preview that has changed gives 409.
        """
        previewed = query["previewed"]
        preview = previews.preview_release(
            self.get_organizer(slug), previews.moment_of_fingerprint(previewed)
        )
        refuse_if_outdated(previewed, preview.fingerprint, "The preview has changed. Ask for a new one.")
        return preview.changes_to_read


class NoticesEndpoint(OrganizerEndpoint):
    @operation("give_notices", Done)
    def post(self, slug: str) -> dict[str, str]:
        """Tell submitters of each Falsified that is `untold`.

        Their time to answer starts now.
        """
        releases.give_notices(self.user, self.get_organizer(slug).challenge)
        return {"message": "The submitters can now read and answer those verdicts."}


class ReleasesEndpoint(OrganizerEndpoint):
    @operation("list_releases", Release, many=True)
    def get(self, slug: str) -> Pageable:
        """The releases so far."""
        return _releases_of(self.get_organizer(slug).challenge)

    @operation("release", Release, body=NewRelease, status=201)
    def post(self, slug: str, body: dict[str, Any]) -> Any:
        """Release exactly what a preview showed.

        If anything in it has changed, or it has been released already, the answer is 409 and nothing is
        released.
        """
        challenge = self.get_organizer(slug).challenge
        release = releases.release_decisions(self.user, challenge, **body)
        return _releases_of(challenge).get(pk=release.pk)
