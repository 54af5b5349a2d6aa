"""People's corrections: made claims, added targets, cases set aside, anchors' values and the like."""

import sys
from itertools import islice
from typing import Any

from rest_framework import serializers

from reviews import access, models
from reviews.api import guards
from reviews.api.base import Endpoint
from reviews.api.cases import CaseInFull, CaseView, get_case_view, get_visible_case
from reviews.api.fields import (
    MAX_LOCATOR_LENGTH,
    ChoiceOrNullField,
    InputSerializer,
    JsonInputSerializer,
    MaskedField,
    OutputSerializer,
    TextOrNullField,
)
from reviews.api.operations import operation
from reviews.api.paging import CursorPage, Pageable, take_page
from reviews.api.submissions import RevisionInFull, Submission, visible_submissions
from reviews.cases import bindings, correcting, observations
from reviews.errors import ActionError
from reviews.submissions import refiling, write_ups

_PLACE_HELP = "A locator: lines, a cell, a page or a whole file."


class NewClaim(JsonInputSerializer):
    at = serializers.CharField(max_length=MAX_LOCATOR_LENGTH, help_text=_PLACE_HELP)
    text = serializers.CharField(
        max_length=correcting.MAX_CLAIM_LENGTH,
        required=False,
        help_text="By default, the words at that place.",
    )


class CaseCorrection(JsonInputSerializer):
    seen = serializers.CharField(max_length=100, help_text="The case's `seen_claim`, as you last read it.")


class NewTarget(CaseCorrection):
    at = serializers.CharField(max_length=MAX_LOCATOR_LENGTH, help_text=_PLACE_HELP)


class NewLinks(CaseCorrection):
    targets = serializers.ListField(
        child=serializers.CharField(max_length=1100),
        max_length=1000,
        help_text="Ids of the revision's targets. None means that the claim is not addressed.",
    )


class OverridingCorrection(CaseCorrection):
    despite_verdicts = serializers.BooleanField(
        default=False, help_text="An organizer's word that other people's verdicts are to stop counting."
    )


class NewWording(OverridingCorrection):
    text = serializers.CharField(max_length=correcting.MAX_CLAIM_LENGTH)


class NewSetAside(OverridingCorrection):
    reason = serializers.CharField(max_length=correcting.MAX_REASON_LENGTH)


class NewWriteUp(JsonInputSerializer):
    path = serializers.CharField(
        max_length=MAX_LOCATOR_LENGTH, allow_blank=True, help_text="Empty to let Reproof choose again."
    )
    seen = serializers.CharField(
        max_length=MAX_LOCATOR_LENGTH,
        allow_blank=True,
        required=False,
        help_text="The revision's `write_up`, as you last read it.",
    )


class NewPaper(JsonInputSerializer):
    paper = serializers.CharField(max_length=200, help_text="An arXiv id, an OpenReview id or a DOI.")


class Metric(OutputSerializer):
    """A named number in a revision's result files or logs."""

    at = serializers.CharField(help_text="A locator.")
    key = MaskedField()
    value = serializers.CharField(help_text="Spelled as in its file.")


class MetricFilters(InputSerializer):
    q = serializers.CharField(
        max_length=200, default="", allow_blank=True, help_text="Words that its file's path or its key holds."
    )


class Binding(OutputSerializer):
    """The value that a reviewer chose for an anchor. All but `anchor` and `seen` are null if none did."""

    anchor = serializers.CharField(help_text="Its key.")
    at = TextOrNullField(source="binding.at", help_text="A locator.")
    key = TextOrNullField(source="binding.metric_key", help_text="The metric's. Null for a typed value.")
    value = TextOrNullField(source="binding.value")
    unit = ChoiceOrNullField(models.Binding.Unit.values, source="binding.unit")
    seen = serializers.CharField(help_text="Send this with another choice.")


class NewBinding(JsonInputSerializer):
    anchor = serializers.CharField(max_length=200, help_text="Its key.")
    seen = serializers.CharField(max_length=100, help_text="The binding's `seen`, as you last read it.")
    at = serializers.CharField(max_length=MAX_LOCATOR_LENGTH, default="", help_text="Where the value stands.")
    key = serializers.CharField(
        max_length=MAX_LOCATOR_LENGTH,
        default="",
        help_text="A metric's, with its `at`. Or else type `value`.",
    )
    value = serializers.CharField(
        max_length=200, default="", help_text="A number, as text. With `key`, it says which of several."
    )
    unit = serializers.ChoiceField(
        models.Binding.Unit.values, required=False, help_text="`ratio`: 0.05 is 5%. `percent`: 5 is 5%."
    )
    clear = serializers.BooleanField(default=False, help_text="Let the anchor read its own metric again.")


class MadeClaimsEndpoint(Endpoint):
    @operation("make_claim", CaseInFull, body=NewClaim, status=201)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Make a claim from a place in the files.

        Returns its case. The revision must be the latest, and its paper must have no official claims.
        """
        case = correcting.make_claim(self.user, self.get_revision(id), **body)
        return get_case_view(self.user, case.pk)


class WordingEndpoint(Endpoint):
    @operation("reword_claim", CaseInFull, body=NewWording)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Reword a claim that a reviewer made.

        Its verdicts go stale. If one is someone else's, only an organizer can, with `despite_verdicts`.
        """
        correcting.reword_claim(self.user, get_visible_case(self.user, id), **body)
        return get_case_view(self.user, id)


class TargetsEndpoint(Endpoint):
    @operation("add_target", CaseInFull, body=NewTarget, status=201)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Add a place in the files to a case's targets."""
        correcting.add_target(self.user, get_visible_case(self.user, id), **body)
        return get_case_view(self.user, id)


class LinksEndpoint(Endpoint):
    @operation("link_targets", CaseInFull, body=NewLinks)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Say which of the revision's targets address a claim."""
        correcting.replace_targets(
            self.user, get_visible_case(self.user, id), body["targets"], seen=body["seen"]
        )
        return get_case_view(self.user, id)


class MetricsEndpoint(Endpoint):
    @operation("list_metrics", Metric, query=MetricFilters, many=True)
    def get(self, id: int, query: dict[str, Any]) -> Pageable:
        """The numbers to which an anchor can be bound, those of targets first."""
        revision = self.get_revision(id)
        access.require_reviewer(self.user, revision.submission)

        def read_page(after: int, limit: int) -> CursorPage:
            found = revision.workspace.metrics.search(query["q"])
            far_enough = min(after + limit + 1, sys.maxsize)  # one more tells whether there is a next page
            return take_page(list(islice(found, far_enough)), after, limit)

        return read_page


class BindingsEndpoint(Endpoint):
    @operation("list_bindings", Binding, many=True)
    def get(self, id: int) -> Pageable:
        """For each anchor of a revision, the value that a reviewer chose."""
        revision = self.get_revision(id)
        access.require_reviewer(self.user, revision.submission)
        chosen = observations.latest_bindings(revision)
        keys = revision.observations.order_by("anchor__key").values_list("anchor__key", flat=True)
        return [
            {
                "anchor": key,
                "binding": chosen.get(key),
                "seen": guards.seal_record_id(chosen[key].pk if key in chosen else 0),
            }
            for key in keys
        ]

    @operation("bind_anchor", RevisionInFull, body=NewBinding)
    def post(self, id: int, body: dict[str, Any]) -> models.Revision:
        """Say which value an anchor measures.

        Pick a metric by its `at` and `key`, type a `value` with the place that it comes from, or `clear` the
        choice. Returns the revision, whose `observations` have the outcome.
        """
        revision = self.get_revision(id)
        access.require_reviewer(self.user, revision.submission)
        observation = revision.observations.filter(anchor__key=body["anchor"]).first()
        if observation is None:
            raise ActionError("This revision has no such anchor.", "anchor")
        anchor = observation.anchor
        current = observations.latest_bindings(revision).get(anchor.key)
        seen = guards.record_id_seen(body["seen"], current.pk if current else 0)
        choice = {"at": body["at"], "value": body["value"], "unit": body.get("unit", ""), "seen": seen}
        if body["clear"]:
            bindings.clear_binding(self.user, revision, anchor, seen=seen)
        elif body["key"]:
            bindings.bind_to_metric(self.user, revision, anchor, key=body["key"], **choice)
        elif body["value"]:
            bindings.bind_to_typed_value(self.user, revision, anchor, **choice)
        else:
            raise ActionError("Give a metric's `key`, a `value`, or `clear`.")
        return self.get_revision(id)


class SetAsideEndpoint(Endpoint):
    @operation("set_case_aside", CaseInFull, body=NewSetAside)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Set a target or a made claim aside.

        If someone else has reviewed it, only an organizer can, with `despite_verdicts`. Nobody can while it
        has a released result.
        """
        correcting.set_aside(self.user, get_visible_case(self.user, id), **body)
        return get_case_view(self.user, id)


class BringBackEndpoint(Endpoint):
    @operation("bring_case_back", CaseInFull, body=CaseCorrection)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Bring back a case that was set aside, with its verdicts."""
        correcting.bring_back(self.user, get_visible_case(self.user, id), **body)
        return get_case_view(self.user, id)


class WriteUpEndpoint(Endpoint):
    @operation("choose_write_up", RevisionInFull, body=NewWriteUp)
    def post(self, id: int, body: dict[str, Any]) -> models.Revision:
        """Choose a repository's write-up.

        The latest revision is read again, and later ones keep the choice. A target that has a verdict stays.
        """
        write_ups.choose_write_up(self.user, self.get_revision(id), **body)
        return self.get_revision(id)


class PaperOfSubmissionEndpoint(Endpoint):
    @operation("set_paper", Submission, body=NewPaper)
    def post(self, id: int, body: dict[str, Any]) -> models.Submission:
        """Say which paper a submission reproduces.

        Anyone who sees it can name a missing one. Only an organizer can move it from a listed paper.
        """
        refiling.set_paper(self.user, self.get_submission(id), body["paper"])
        return visible_submissions(self.user).get(pk=id)
