"""Any place in a revision, a page at a time, for a model to read."""

from base64 import b64encode
from typing import Any, get_args

from django.http import Http404
from rest_framework import serializers

from reviews.api.base import Endpoint
from reviews.api.fields import MAX_LOCATOR_LENGTH, InputSerializer, OutputSerializer, TextListField
from reviews.api.operations import operation
from reviews.assistant.reading import passages
from reviews.assistant.reading.places import PAPER_PATH, read_place
from reviews.errors import ActionError
from reviews.reruns import visibility
from workspaces.rendering.notebook_media import Picture


class PassageBlock(OutputSerializer):
    at = serializers.CharField(help_text="The locator of a cell, page or event, or else the path.")
    label = serializers.CharField()  # type: ignore[assignment]
    first_line = serializers.IntegerField(allow_null=True, help_text="Null unless it is cited by line.")
    text = serializers.CharField()


class PassagePicture(OutputSerializer):
    media_type = serializers.CharField(help_text="`image/png` or `image/jpeg`.")
    base64 = serializers.SerializerMethodField()

    def get_base64(self, picture: Picture) -> str:
        return b64encode(picture.data).decode()


class Passage(OutputSerializer):
    kind = serializers.ChoiceField(get_args(passages.PassageKind))
    extent = serializers.CharField(help_text="Of the whole file or folder, such as `120 lines`.")
    blocks = PassageBlock(many=True)
    pictures = PassagePicture(many=True)
    notes = TextListField(help_text="What was left out.")
    next_start = serializers.IntegerField(allow_null=True, help_text="The next page's `start`, if any.")


class PassageParameters(InputSerializer):
    at = serializers.CharField(
        default="",
        allow_blank=True,
        trim_whitespace=False,
        max_length=MAX_LOCATOR_LENGTH,
        help_text=f"A locator, a folder, or `{PAPER_PATH}` for the paper. By default the top folder.",
    )
    start = serializers.IntegerField(default=0, min_value=0, help_text="As `next_start` gave it.")


class PassageEndpoint(Endpoint):
    @operation("get_passage", Passage, query=PassageParameters)
    def get(self, id: int, query: dict[str, Any]) -> passages.Passage:
        """What stands at a locator, or a folder's files.

        Lines come with ten more on each side. A picture, one cell of a notebook and one page of a PDF come
        with their pictures. Likely secrets are masked, and text that a reader does not see is left out. For a
        place that is not there, the answer is 400 and says what is.
        """
        revision = self.get_revision(id)
        if not visibility.may_look_at(self.user, revision, query["at"]):
            raise Http404
        try:
            return read_place(revision, query["at"], query["start"])
        except ActionError as error:
            raise serializers.ValidationError({"at": [str(error)]}) from error
