"""Serializers and fields that the nouns share."""

import math
from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from reviews.api.errors import TooLargeError
from reviews.scoring.anchors import AnchorOutcome
from reviews.sheets.files import SheetError, check_file_size
from workspaces.text.masking import mask
from workspaces.text.strings import one_line

CHECK_OUTCOMES = ("pass", "fail", "unknown")  # of a completion gate or an own rule
ANCHOR_OUTCOMES = [outcome.value for outcome in AnchorOutcome]
MAX_ECHOED_NAME_LENGTH = 80  # of an input's name, where an error repeats it
MAX_LOCATOR_LENGTH = 4000
_MAX_ID = 2**53 - 1  # the largest whole number that every JSON client holds exactly


class OutputSerializer(serializers.Serializer[Any]):
    pass  # the base of every answer's serializer


# The base of every request's serializer. Its docstring is published for each one that inherits it.
class InputSerializer(serializers.Serializer[Any]):
    """A mistyped name is refused: ignored, it would widen a filter or drop a verdict's citations."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            self._refuse_unknown_names(data)
        return super().to_internal_value(data)

    def _refuse_unknown_names(self, data: Mapping[str, Any]) -> None:
        unknown_names = [name for name in data if name not in self.fields]
        if not unknown_names:
            return
        advice = f"Use {', '.join(self.fields)}." if self.fields else "This takes none."
        message = f"There is no such input. {advice}"
        problems = {one_line(name, MAX_ECHOED_NAME_LENGTH): [message] for name in unknown_names}
        raise serializers.ValidationError(problems)


class JsonInputSerializer(InputSerializer):
    # JSON has types of its own, so 0 is not taken for "0", nor "yes" for true.
    # As a docstring, this would be published in the schema.

    def to_internal_value(self, data: Any) -> Any:
        values = super().to_internal_value(data)
        for name, sent in data.items():
            if _was_converted(sent, values[name]):
                raise serializers.ValidationError({name: ["This is not of the type that the schema gives."]})
        return values


def _was_converted(sent: Any, validated: Any) -> bool:
    """Say whether validation changed the type of a value, or of any item of a list."""
    if not isinstance(sent, list):
        return type(sent) is not type(validated)
    pairs = zip(sent, validated, strict=True)
    return any(type(sent_item) is not type(validated_item) for sent_item, validated_item in pairs)


class IdField(serializers.IntegerField):
    """The id of a row, as an input."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=_MAX_ID, **options)


class NumberField(serializers.FloatField):
    """A number as an input. JSON has one type for 4 and 4.0, so a whole one is left whole."""

    def to_internal_value(self, data: Any) -> Any:
        number = super().to_internal_value(data)
        return data if type(data) is int else number


class MaskedField(serializers.CharField):
    """Text from a submission, with anything that looks like a secret masked."""

    def to_representation(self, value: Any) -> str:
        return mask(str(value))


class TextOrNullField(MaskedField):
    """Masked text, or null if it is empty."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return super().to_representation(value) or None


class ChoiceOrNullField(serializers.ChoiceField):
    """One of some words, or null."""

    def __init__(self, choices: Any, **options: Any) -> None:
        super().__init__([str(choice) for choice in choices], allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return str(value) or None


class FiniteNumberField(serializers.FloatField):
    """A number, or null for NaN and infinity, which JSON lacks."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return value if math.isfinite(value) else None


class TextListField(serializers.ListField):
    child = serializers.CharField()


class PageUrlField(serializers.URLField):
    """The full address of a thing's page on the site."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("source", "*")
        options.setdefault("help_text", "Its page on the site.")
        super().__init__(**options)

    def to_representation(self, value: Any) -> str:
        return str(self.context["request"].build_absolute_uri(value.get_absolute_url()))


class SheetFileField(serializers.FileField):
    """An organizer's file. Its size is limited, since it is read into memory."""

    def to_internal_value(self, data: Any) -> Any:
        file = super().to_internal_value(data)
        try:
            check_file_size(file.size)
        except SheetError as error:
            raise TooLargeError(str(error)) from error
        return file


class Citation(OutputSerializer):
    at = serializers.CharField(help_text="A locator.")
    text = serializers.CharField(help_text="What stood there. Empty for a whole file.")
