"""Models' opinions on a case. An opinion is never a verdict."""

from typing import Any

from django.core.exceptions import PermissionDenied
from rest_framework import serializers

from reviews import access, blind, models
from reviews.api.base import Endpoint
from reviews.api.cases import get_visible_case
from reviews.api.fields import (
    ChoiceOrNullField,
    JsonInputSerializer,
    MaskedField,
    OutputSerializer,
    TextOrNullField,
)
from reviews.api.operations import operation
from reviews.api.paging import Pageable
from reviews.api.quotations import NewQuotation, Quotation
from reviews.assistant import checked_quotations, filed_opinions, lead_filing, shown_opinions

_VERDICT_VALUES = models.Verdict.Value.values


class Opinion(OutputSerializer):
    """A model's words, never a person's."""

    model = TextOrNullField(source="assessment.model")
    value = ChoiceOrNullField(_VERDICT_VALUES, help_text="Null if its word is none of the verdicts.")
    reasons = MaskedField()
    quotations = Quotation(source="citations", many=True)
    is_filed = serializers.BooleanField(
        source="assessment.is_filed", help_text="A member's agent sent it, so it counts for nothing."
    )


class NewOpinion(JsonInputSerializer):
    model = serializers.CharField(
        max_length=lead_filing.MAX_MODEL_NAME_LENGTH, help_text="The name of the model that says this."
    )
    value = serializers.ChoiceField(_VERDICT_VALUES)
    reasons = serializers.CharField(max_length=filed_opinions.MAX_REASONS_LENGTH)
    quotations = serializers.ListField(
        child=NewQuotation(), min_length=1, max_length=checked_quotations.MAX_QUOTATIONS
    )


class OpinionsEndpoint(Endpoint):
    @operation("list_opinions", Opinion, many=True)
    def get(self, id: int) -> Pageable:
        """Each model's last opinion on a case, the organizers' judge first.

        A reviewer first gives their own verdict, unless the decision is released. Never on your own work.
        """
        case = get_visible_case(self.user, id)
        member = access.require_reviewer(self.user, case.revision.submission)
        if not blind.is_open(member, case):
            raise PermissionDenied("Opinions on this case are hidden until you have given your verdict.")
        shown = shown_opinions.opinions_on_case(member, case)
        return shown.present if shown else []

    @operation("file_opinion", Opinion, body=NewOpinion, status=201, allows_agents=True)
    def post(self, id: int, body: dict[str, Any]) -> models.Opinion:
        """File a model's opinion.

        Each quotation is checked against the files. If one is not there, the answer is 422 and says how to
        mend it. The opinion takes the place of the last that you filed for this model. It is shown on the
        review page, and changes no decision, order or points. Never on your own work.
        """
        return filed_opinions.file_opinion(self.user, get_visible_case(self.user, id), **body)
