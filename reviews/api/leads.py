"""Leads: what a model says may be wrong, held to quotations, for a person to confirm or dismiss."""

from typing import Any
from uuid import UUID

from rest_framework import serializers

from reviews import access, models
from reviews.api.base import Endpoint
from reviews.api.cases import get_visible_case
from reviews.api.fields import JsonInputSerializer, OutputSerializer, TextListField
from reviews.api.operations import operation
from reviews.api.paging import Pageable
from reviews.api.quotations import NewQuotation, Quotation
from reviews.assistant import checked_quotations, lead_filing
from reviews.leads import answers, shares, shown

_STATES = models.Lead.State.values


class LeadWording(OutputSerializer):
    model = serializers.CharField(help_text="As its caller named it.")
    text = serializers.CharField()
    quotations = Quotation(source="citations", many=True)


class Lead(LeadWording):
    """A model's words, never a person's."""

    id = serializers.UUIDField()
    state = serializers.ChoiceField(
        _STATES, help_text="Until you may read the case's verdicts, only your own answer counts here."
    )
    my_answer = serializers.ChoiceField(_STATES, source="own_answer")
    confirmed_by = TextListField()
    repeats = LeadWording(many=True, help_text="Those that were merged with it.")


class FiledLead(Lead):
    was_merged = serializers.BooleanField(help_text="It repeats a lead, and this is that one.")


class LeadShare(OutputSerializer):
    model = serializers.CharField()
    leads = serializers.IntegerField()
    open = serializers.IntegerField()
    confirmed = serializers.IntegerField()
    dismissed = serializers.IntegerField()
    share = serializers.FloatField(allow_null=True, help_text="Of the answered ones. Null if there is none.")


class NewLead(JsonInputSerializer):
    model = serializers.CharField(help_text="The name of the model that says this.")
    text = serializers.CharField(
        help_text=f"One sentence, of up to {lead_filing.MAX_LEAD_LENGTH} characters."
    )
    quotations = serializers.ListField(
        child=NewQuotation(), min_length=1, max_length=checked_quotations.MAX_QUOTATIONS
    )


class NewLeadAnswer(JsonInputSerializer):
    value = serializers.ChoiceField(_STATES, help_text="`open` takes back your earlier answer.")


class LeadsEndpoint(Endpoint):
    @operation("list_leads", Lead, many=True)
    def get(self, id: int) -> Pageable:
        """A case's leads, oldest first.

        Where the policy `hides_leads`, a reviewer gets only those that they filed until they have given a
        verdict. Never on your own work.
        """
        case = get_visible_case(self.user, id)
        member = access.require_reviewer(self.user, case.revision.submission)
        return shown.leads_for(member, case)

    @operation("file_lead", FiledLead, body=NewLead, status=201, allows_agents=True)
    def post(self, id: int, body: dict[str, Any]) -> lead_filing.FiledLead:
        """File a model's lead.

        Each quotation is checked against the files. If one is not there, or the case has as many leads as it
        may, the answer is 422 and says what to do. Never on your own work.
        """
        return lead_filing.file_lead(self.user, get_visible_case(self.user, id), **body)


class LeadAnswersEndpoint(Endpoint):
    @operation("answer_lead", Lead, body=NewLeadAnswer)
    def post(self, id: int, lead: UUID, body: dict[str, Any]) -> shown.ShownLead:
        """Confirm or dismiss a lead.

        A verdict that you then give without `citations` cites the leads that you confirmed.
        """
        return answers.answer_lead(self.user, get_visible_case(self.user, id), lead, body["value"])


class LeadSharesEndpoint(Endpoint):
    @operation("list_lead_shares", LeadShare, many=True)
    def get(self, slug: str) -> Pageable:
        """For each model, the share of its leads that people confirmed.

        For organizers. A merged lead counts for each model that made its point.
        """
        return shares.shares_by_model(self.get_member(slug, models.Role.ORGANIZER))
