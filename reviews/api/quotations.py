"""The quotations that a lead or an opinion rests on."""

from rest_framework import serializers

from reviews.api.fields import MAX_LOCATOR_LENGTH, JsonInputSerializer, OutputSerializer
from reviews.assistant import checked_quotations


class Quotation(OutputSerializer):
    at = serializers.CharField(help_text="The exact locator of the words.")
    quote = serializers.CharField(source="text", help_text="As they stand there, with likely secrets masked.")


class NewQuotation(JsonInputSerializer):
    at = serializers.CharField(max_length=MAX_LOCATOR_LENGTH, help_text="A file's path, or any locator.")
    quote = serializers.CharField(
        help_text=f"Up to {checked_quotations.MAX_QUOTE_LENGTH:,} characters. Only their layout may differ."
    )
