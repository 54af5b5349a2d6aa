"""People's verdicts, and the results that organizers released."""

from typing import Any

from django.core.exceptions import PermissionDenied
from rest_framework import serializers

from reviews import access, blind, models
from reviews.api.base import Endpoint
from reviews.api.cases import CaseInFull, CaseView, get_case_view, get_visible_case, parse_seen
from reviews.api.fields import (
    MAX_LOCATOR_LENGTH,
    ChoiceOrNullField,
    Citation,
    JsonInputSerializer,
    MaskedField,
    OutputSerializer,
    TextListField,
    TextOrNullField,
)
from reviews.api.operations import operation
from reviews.api.paging import Pageable
from reviews.cases import citations, decisions
from reviews.leads import shown
from reviews.models import Tag
from reviews.results import releases
from reviews.reviewing import verdicts

_VERDICT_VALUES = models.Verdict.Value.values
_PRIVATE_NOTE_HELP = "Of a ruling. Only reviewers and organizers read it; `reasons` may be released."


class Grounds(OutputSerializer):
    reasons = serializers.CharField()
    reduced = TextOrNullField(help_text="For Toy: what was scaled down.")
    tags = TextListField()
    citations = Citation(many=True)


class Verdict(Grounds):
    """Nothing is ever changed: each person's last one counts."""

    value = ChoiceOrNullField(_VERDICT_VALUES, help_text="Null withdraws the author's earlier one.")
    author = serializers.CharField()
    is_mine = serializers.SerializerMethodField()
    is_ruling = serializers.BooleanField()
    private_note = TextOrNullField(help_text=_PRIVATE_NOTE_HELP)
    case = serializers.IntegerField(source="case_id", help_text="It may be an earlier revision's.")
    created_at = serializers.DateTimeField()

    def get_is_mine(self, verdict: models.Verdict) -> bool:
        return bool(verdict.author_id == self.context["request"].user.pk)


class Result(OutputSerializer):
    """A decision as it was released."""

    case = serializers.IntegerField(source="case_id")
    revision_number = serializers.IntegerField(
        source="case.revision.number", help_text="Of the revision that it was released for."
    )
    position = serializers.IntegerField(source="case.position")
    text = MaskedField(source="claim_text")
    value = serializers.ChoiceField(_VERDICT_VALUES)
    grounds = Grounds(many=True, help_text="Of each reviewer who holds it, without their name.")
    released_at = serializers.DateTimeField(source="release.created_at")


class Withdrawal(JsonInputSerializer):
    seen = serializers.CharField(max_length=100, help_text="The case's `seen`, as you last read it.")


class NewVerdict(Withdrawal):
    value = serializers.ChoiceField(_VERDICT_VALUES)
    reasons = serializers.CharField(max_length=verdicts.MAX_REASONS_LENGTH)
    reduced = serializers.CharField(
        max_length=verdicts.MAX_REASONS_LENGTH, required=False, allow_blank=True, help_text="Needed for Toy."
    )
    tags = serializers.ListField(
        child=serializers.ChoiceField(Tag.values), max_length=len(Tag), required=False
    )
    citations = serializers.ListField(
        child=serializers.CharField(max_length=MAX_LOCATOR_LENGTH),
        max_length=citations.MAX_CITATIONS,
        required=False,
        help_text="Locators. Without this key, those of the leads that you confirmed.",
    )
    is_ruling = serializers.BooleanField(default=False, help_text="An organizer's, to settle a disagreement.")
    private_note = serializers.CharField(
        max_length=verdicts.MAX_REASONS_LENGTH, required=False, allow_blank=True, help_text=_PRIVATE_NOTE_HELP
    )
    only_if_needed = serializers.BooleanField(
        default=False, help_text="Answer 409 if the case's `need` is `held`, `reviewed` or `hidden`."
    )


class VerdictsEndpoint(Endpoint):
    @operation("list_verdicts", Verdict, many=True)
    def get(self, id: int) -> Pageable:
        """A case's verdicts, oldest first.

        A reviewer first gives their own, unless the decision is released. Never on your own work.
        """
        case = get_visible_case(self.user, id)
        member = access.require_reviewer(self.user, case.revision.submission)
        if not blind.is_open(member, case):
            raise PermissionDenied("Give your own verdict on this case first.")
        return decisions.verdict_history(case.revision, [case.key])[case.key]

    @operation("give_verdict", CaseInFull, body=NewVerdict, status=201)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Give or change your verdict.

        Returns the case as it now stands. If your verdict, the claim, its links or its anchors changed since
        you read `seen`, or you have reviewed a later revision, the answer is 409 and nothing is saved.
        """
        case = get_visible_case(self.user, id)
        seen = parse_seen(self.user, case, body.pop("seen"))
        if "citations" not in body and case.revision.submission.challenge.has_leads:
            member = access.require_reviewer(self.user, case.revision.submission)
            body["citations"] = shown.locators_confirmed_by_reader(shown.leads_for(member, case))
        verdicts.give_verdict(self.user, case, verdicts.Judgement(**body), seen)
        return get_case_view(self.user, id)


class WithdrawalsEndpoint(Endpoint):
    @operation("withdraw_verdict", CaseInFull, body=Withdrawal)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Withdraw your verdict.

        It stays in the history. Returns the case as it now stands.
        """
        case = get_visible_case(self.user, id)
        seen = parse_seen(self.user, case, body["seen"])
        verdicts.withdraw_verdict(self.user, case, seen)
        return get_case_view(self.user, id)


class ResultsEndpoint(Endpoint):
    @operation("list_results", Result, many=True)
    def get(self, id: int) -> Pageable:
        """A submission's released results.

        This is all that its submitter learns of the verdicts. A claim that is open for review again is left
        out for a reviewer who has not reviewed it.
        """
        submission = self.get_submission(id)
        member = access.require_member(self.user, submission.challenge)
        reviewable_cases = access.reviewable_cases(member).filter(revision__submission=submission)
        hidden_keys = reviewable_cases.exclude(blind.open_cases(member)).values("key")
        released = releases.released_results_for(member).filter(case__revision__submission=submission)
        shown = released.exclude(case__key__in=hidden_keys).order_by("case__position", "pk")
        with_sheet = shown.prefetch_related("case__revision__submission__released_sheet")
        return list(with_sheet.select_related("case__revision", "release"))
