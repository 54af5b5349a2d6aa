"""The shape of a case's chain of evidence. Its texts are masked before they get here."""

from rest_framework import serializers

from reviews.api.fields import OutputSerializer


class ChainLink(OutputSerializer):
    text = serializers.CharField(help_text="For a missing step, what was not found.")
    at = serializers.CharField(help_text="A locator. Empty if the step is missing.")
    note = serializers.CharField()
    doubtful = serializers.BooleanField(help_text="It disagrees with the step before, or its run failed.")


class ChainStrand(OutputSerializer):
    number = serializers.CharField()
    sentence = ChainLink()
    result = ChainLink()
    script = ChainLink()
    run = ChainLink()


class ChainValue(OutputSerializer):
    text = serializers.CharField()
    at = serializers.CharField()


class ChainPair(OutputSerializer):
    label = serializers.CharField()  # type: ignore[assignment]
    ours = ChainValue(allow_null=True)
    paper = ChainValue(allow_null=True, help_text="As the author quotes it.")
    note = serializers.CharField()
    doubtful = serializers.BooleanField(help_text="The two are far apart.")


class ChainPassage(OutputSerializer):
    part = serializers.CharField(help_text="`Summary`, `Limits`, `Conclusion` or `Plan`.")
    text = serializers.CharField()
    at = serializers.CharField()


class Chain(OutputSerializer):
    strands = ChainStrand(many=True, help_text="Numbers, each followed from its sentence to its run.")
    scripts = ChainLink(many=True)
    runs = ChainLink(many=True)
    values = ChainPair(many=True)
    scale = ChainPair(many=True, help_text="Data, n, seeds and steps.")
    passages = ChainPassage(many=True)
